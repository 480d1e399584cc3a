"""Answers as pandas frames. Only this module imports pandas, and it is loaded only when a frame is wanted."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cliquefit_client.shapes import PredictedRow, Table


def of_table(table: Table) -> pd.DataFrame:
    rows, states = table["rows"], table["states"]
    cells = np.array([[row["probabilities"][state] for state in states] for row in rows], float)
    return pd.DataFrame(cells, _given(table), pd.Index(states, name=table["variable"]))


def _given(table: Table) -> "pd.Index[Any] | None":
    """The rows run through the parents' states in order. Pandas is slow to find that out for itself."""
    parents = table["parents"]
    levels: list[Any] = [pd.Index(list({row["given"][p]: None for row in table["rows"]}), name=p) for p in parents]
    if len(levels) < 2:
        return next(iter(levels), None)
    codes: Any = np.unravel_index(range(len(table["rows"])), [len(level) for level in levels])
    return pd.MultiIndex(levels, codes, names=parents, verify_integrity=False)


def of_predictions(rows: Sequence[PredictedRow], index: Any) -> pd.DataFrame:
    def flat(row: PredictedRow) -> dict[str, Any]:
        cells: dict[str, Any] = {"loglik": row["loglik"], **(row["most_probable"] or {})}
        for target, posterior in (row["posteriors"] or {}).items():
            cells |= {f"P({target}={state})": probability for state, probability in posterior.items()}
        return cells | {f"imputed({column})": value for column, value in (row["imputed"] or {}).items()}

    return pd.DataFrame([flat(row) for row in rows], index)
