"""What a fit gives back."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from core.spec import NetworkModel

StopReason = Literal["converged", "max_iterations", "time_limit", "stopped"]


class Reply(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, use_attribute_docstrings=True)


class Progress(Reply):
    restarts_done: int = 0
    restarts_planned: int = 0
    iterations: int = 0
    """Over all restarts."""
    best_loglik: float | None = None


class TraceItem(Reply):
    """Consecutive iterations of one restart. Iteration 0 is its start."""

    restart: int
    first_iteration: int
    loglik: list[float]
    objective: list[float]


class RestartSummary(Reply):
    restart: int
    loglik: float
    objective: float
    iterations: int
    e_steps: int
    """Every pass over the data, rejected ones too."""
    stop_reason: StopReason


class DataSummary(Reply):
    rows: int
    """The rows used: those with a positive weight and an observed cell."""
    weight: float
    missing_cells: int
    missing_markers: list[str]
    ignored_columns: list[str]


class FitResult(Reply):
    model: NetworkModel
    """The model as sent, with its states and fitted values filled in. It can be posted as a start."""
    loglik: float
    """Of exactly that model, on the observed data."""
    objective: float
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
    data: DataSummary


class TableStatistics(Reply):
    """What is known of one fitted table besides its probabilities."""

    expected_counts: list[float]


class Fitted(Reply):
    """One fitted model: all that must be kept to answer for it later."""

    candidate: int | None = None
    """Its size, where the request listed several."""
    chosen: bool = True
    result: FitResult
    statistics: dict[str, TableStatistics]


class CptRow(Reply):
    given: dict[str, str]
    probabilities: dict[str, float]
    expected_count: float


class Cpt(Reply):
    variable: str
    states: list[str]
    parents: list[str]
    rows: list[CptRow]


class Cpts(Reply):
    cpts: list[Cpt]
