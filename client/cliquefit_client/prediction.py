"""What a fitted model says of new rows."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from cliquefit_client.shapes import PredictedRow

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Prediction:
    loglik: float | None
    """Of all rows. None if any has probability zero."""
    rows: list[PredictedRow] = field(repr=False)
    """One for each row sent, in order."""
    _index: Any = field(default=None, repr=False, compare=False)

    def to_pandas(self) -> "pd.DataFrame":
        """`loglik`, each target's most probable state, `P(target=state)` and `imputed(column)`.

        It has the index of the pandas frame that was sent, if one was.
        """
        from cliquefit_client import frames

        return frames.of_predictions(self.rows, self._index)
