"""A fitted model's tables as one long table, with a row for each parameter."""

from collections.abc import Iterator

import pyarrow as pa

from core.result import CptRow, Cpts, GaussianRow
from core.spreadsheet import csv_of

_Record = dict[str, object]
_FIELDS = (
    *("variable", "given", "state", "probability", "column", "mean", "other_column", "covariance"),
    *("expected_count", "standard_error", "lower", "upper"),
)


def cpts_as_csv(tables: Cpts) -> bytes:
    """It has only the fields that some row fills."""
    records = list(_records(tables))
    used = set().union(*records)
    return csv_of([(name, pa.array([record.get(name) for record in records])) for name in _FIELDS if name in used])


def _records(tables: Cpts) -> Iterator[_Record]:
    for cpt in tables.cpts:
        for row in cpt.rows:
            place = _place(cpt.variable, row)
            for state, probability in row.probabilities.items():
                yield place | {"state": state, "probability": probability} | _uncertainty(row, state)
    for gaussian in tables.gaussians or []:
        for own in gaussian.rows:
            place = _place(gaussian.variable, own)
            for column, mean in own.means.items():
                yield place | {"column": column, "mean": mean} | _uncertainty(own, column)
            for i, line in enumerate(own.covariances or []):
                for j in range(i, len(line)):
                    pair = {"column": gaussian.columns[i], "other_column": gaussian.columns[j]}
                    error = {"standard_error": own.covariance_errors[i][j]} if own.covariance_errors else {}
                    yield place | pair | {"covariance": line[j]} | error


def _place(variable: str, row: CptRow | GaussianRow) -> _Record:
    given = ", ".join(f"{parent}={state}" for parent, state in row.given.items())
    return {"variable": variable, "given": given, "expected_count": row.expected_count}


def _uncertainty(row: CptRow | GaussianRow, label: str) -> _Record:
    if not (row.standard_errors and row.intervals):
        return {}
    lower, upper = row.intervals[label]
    return {"standard_error": row.standard_errors[label], "lower": lower, "upper": upper}
