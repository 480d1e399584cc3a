"""The types of what the service takes and gives. Its `/docs` says what each field means."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, TypedDict

Json = dict[str, Any]
Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Format = Literal["json", "bif", "xmlbif", "net", "xdsl"]


class Options(TypedDict, total=False):
    restarts: int | None
    seed: int
    max_iterations: int
    stop_on: Literal["loglik", "parameters", "q"]
    tolerance: float | None
    accelerate: bool
    assignment: Literal["soft", "hard"]
    prior: Mapping[str, str | float] | None
    confidence: float
    bootstrap: int
    time_limit_seconds: float | None


class Keywords(Options, total=False):
    """All that a fit takes besides its model and data."""

    name: str | None
    weight_column: str | None
    missing: Sequence[str | float] | None


class Layout(TypedDict, total=False):
    """How a text file is written, where its content leaves a doubt."""

    separator: Literal["comma", "semicolon", "tab", "bar", "space"]
    header_line: int
    data_line: int
    decimal: Literal["point", "comma"]
    encoding: str


class Progress(TypedDict):
    restarts_done: int
    restarts_planned: int
    iterations: int
    best_loglik: float | None
    refits_done: int


class Notice(TypedDict):
    code: str
    message: str
    variable: str | None


class Curve(TypedDict):
    restart: int
    first_iteration: int
    loglik: list[float]
    objective: list[float]


class TableRow(TypedDict):
    given: dict[str, str]
    probabilities: dict[str, float]
    expected_count: float
    standard_errors: NotRequired[dict[str, float]]
    intervals: NotRequired[dict[str, list[float]]]


class Table(TypedDict):
    variable: str
    states: list[str]
    parents: list[str]
    rows: list[TableRow]


class PredictedRow(TypedDict):
    """All null for a row of probability zero."""

    loglik: float | None
    posteriors: dict[str, dict[str, float]] | None
    most_probable: dict[str, str] | None
    imputed: dict[str, str | float] | None


class Fault(TypedDict):
    pointer: str
    message: str
