"""What a fit gives back."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from core.arrays import Floats
from core.spec import FittedModel, Omissible

StopReason = Literal["converged", "max_iterations", "time_limit", "stopped"]
NoticeCode = Literal[
    "not_converged",
    "best_found_once",
    "best_at_edge",
    "arbitrary_labels",
    "not_identified",
    "identical_states",
    "collapsed_component",
    "no_data_for_row",
    "small_weights",
]


class Reply(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, use_attribute_docstrings=True)


class Progress(Reply):
    restarts_done: int = 0
    restarts_planned: int = 0
    iterations: int = 0
    """Over all restarts."""
    best_loglik: float | None = None
    refits_done: int = 0
    """Of the bootstrap."""


class TraceItem(Reply):
    """Consecutive iterations of one restart. Iteration 0 is its start."""

    restart: int
    first_iteration: int
    loglik: list[float]
    objective: list[float]


class TraceSegment(NamedTuple):
    """A `TraceItem` as the engine and the store pass it on."""

    restart: int
    first_iteration: int
    loglik: Floats
    objective: Floats


class RestartSummary(Reply):
    restart: int
    candidate: int | None
    """The size that it fitted, where the model has candidates."""
    loglik: float
    objective: float
    iterations: int
    e_steps: int
    """Every pass over the data, rejected ones too."""
    stop_reason: StopReason | Literal["abandoned"]


class Candidate(Reply):
    """One size of the hidden variable."""

    cardinality: int
    loglik: float
    parameters: int
    aic: float
    bic: float
    relative_entropy: float | None
    """1 − mean posterior entropy / ln(size): 1 where every row's state is certain. Null for size 1."""
    smallest_share: float
    best_found: int
    chosen: bool


class Notice(Reply):
    code: NoticeCode
    message: str
    variable: str | None = None


class DataSummary(Reply):
    rows: int
    """The rows used: those with a positive weight and an observed cell."""
    weight: float
    missing_cells: int
    missing_markers: list[str]
    ignored_columns: list[str]


class FitResult(Reply):
    model: FittedModel
    """The model as sent, with its states and fitted values filled in. It can be posted as a start."""
    loglik: float
    """Of exactly that model, on the observed data."""
    objective: float
    inertia: Omissible[float] = None
    """For k-means: the weighted sum of squared distances to the nearest centre."""
    parameters: int
    aic: float
    bic: float
    converged: bool
    stop_reason: StopReason
    iterations: int
    best_restart: int
    best_found: int
    """How many independent starts reached the winner's optimum."""
    restarts: list[RestartSummary]
    candidates: list[Candidate]
    data: DataSummary
    notices: list[Notice]


class TableStatistics(Reply):
    """What is known of one variable besides its fitted values. A Gaussian's errors and intervals are its means'."""

    expected_counts: list[float]
    prior_counts: list[float] | None = None
    """What each row was worth before the fit: its confidence and its share of the prior."""
    standard_errors: list[list[float] | None] | None = None
    intervals: list[list[tuple[float, float]] | None] | None = None
    covariance_errors: list[list[list[float]] | None] | None = None


class Fitted(Reply):
    """One fitted model: all that must be kept to answer for it later."""

    candidate: int | None = None
    """Its size, where the model has candidates."""
    chosen: bool = True
    result: FitResult
    statistics: dict[str, TableStatistics]


class CptRow(Reply):
    given: dict[str, str]
    probabilities: dict[str, float]
    expected_count: float
    standard_errors: dict[str, float] | None = None
    intervals: dict[str, tuple[float, float]] | None = None
    """95%, from the bootstrap's percentiles."""


class Cpt(Reply):
    variable: str
    states: list[str]
    parents: list[str]
    rows: list[CptRow]


class GaussianRow(Reply):
    given: dict[str, str]
    means: dict[str, float]
    covariances: list[list[float]] | None
    """In the order of `columns`. K-means has none."""
    expected_count: float
    standard_errors: dict[str, float] | None = None
    """Of the means, as are `intervals`."""
    intervals: dict[str, tuple[float, float]] | None = None
    covariance_errors: list[list[float]] | None = None


class GaussianTable(Reply):
    variable: str
    columns: list[str]
    parents: list[str]
    rows: list[GaussianRow]


class Cpts(Reply):
    cpts: list[Cpt]
    gaussians: list[GaussianTable] | None = None
