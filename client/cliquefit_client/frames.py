"""Answers as pandas frames. Only this module imports pandas, and it is loaded only when a frame is wanted."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from cliquefit_client.shapes import PredictedRow, Table


def of_table(table: Table) -> pd.DataFrame:
    rows, parents, states = table["rows"], table["parents"], table["states"]
    levels = [pd.Index([row["given"][parent] for row in rows], name=parent) for parent in parents]
    index = pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else next(iter(levels), None)
    cells = [[row["probabilities"][state] for state in states] for row in rows]
    return pd.DataFrame(cells, index, pd.Index(states, name=table["variable"]))


def of_predictions(rows: Sequence[PredictedRow], index: Any) -> pd.DataFrame:
    def flat(row: PredictedRow) -> dict[str, Any]:
        cells: dict[str, Any] = {"loglik": row["loglik"], **(row["most_probable"] or {})}
        for target, posterior in (row["posteriors"] or {}).items():
            cells |= {f"P({target}={state})": probability for state, probability in posterior.items()}
        return cells | {f"imputed({column})": value for column, value in (row["imputed"] or {}).items()}

    return pd.DataFrame([flat(row) for row in rows], index)
