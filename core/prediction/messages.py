"""What a caller asks of a fitted model, and the shape of the answer."""

from pydantic import Field

from core.result import Reply
from core.spec import MAX_COLUMNS, Data, Items, Name, Spec, Text


class PredictRequest(Spec):
    data: Data
    """An absent column is missing in every row. `missing` defaults to the fit's."""
    targets: Items[Name] | None = None
    """The categorical variables whose posteriors are wanted. Default: the hidden ones, or `cluster`."""
    impute: bool = False
    ignore_columns: Items[Text] = Field(default=[], max_length=MAX_COLUMNS)
    """Columns to read as if they were absent. Any other that neither the model nor its data had is an error."""


class PredictedRow(Reply):
    """Null throughout, where the model gives the row probability zero."""

    loglik: float | None
    posteriors: dict[str, dict[str, float]] | None
    most_probable: dict[str, str] | None
    """Of each target on its own."""
    imputed: dict[str, str | float] | None
    """The most probable joint completion, and each missing number's posterior mean. Empty without `impute`."""


class Prediction(Reply):
    loglik: float | None
    """The sum over the rows, each times its weight. Null if any row's is."""
    ignored_columns: list[str]
    rows: list[PredictedRow]
