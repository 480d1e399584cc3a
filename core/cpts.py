"""A fitted model's tables with every number labelled."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from core.result import Cpts, TableStatistics
from core.shorthand import CLUSTER, as_network
from core.spec import CategoricalVariable, FittedModel, GaussianVariable, KMeansModel

_Json = dict[str, Any]


def labelled_tables(model: FittedModel, statistics: Mapping[str, TableStatistics]) -> Cpts:
    return Cpts.model_validate(labelled_document(model, statistics))


def labelled_document(model: FittedModel, statistics: Mapping[str, TableStatistics]) -> _Json:
    """The same as plain JSON values, which spares a download an object for each row."""
    variables = as_network(model).variables
    states = {variable.name: variable.states or [] for variable in variables}
    if isinstance(model, KMeansModel):
        states[CLUSTER] = list(map(str, range(model.clusters)))
    document: _Json = {"cpts": []}
    for variable in variables:
        configurations = itertools.product(*([(parent, s) for s in states[parent]] for parent in variable.parents))
        rows: list[_Json] = [{"given": dict(own)} for own in configurations]
        if isinstance(variable, GaussianVariable):
            document.setdefault("gaussians", []).append(_gaussian(variable, rows, statistics[variable.name]))
        elif not isinstance(model, KMeansModel):
            document["cpts"].append(_table(variable, rows, statistics[variable.name]))
    return document


def _table(variable: CategoricalVariable, rows: list[_Json], known: TableStatistics) -> _Json:
    states = variable.states or []
    _add_labelled(rows, "probabilities", states, variable.cpt)
    _add_support(rows, states, known)
    return {"variable": variable.name, "states": states, "parents": variable.parents, "rows": rows}


def _gaussian(variable: GaussianVariable, rows: list[_Json], known: TableStatistics) -> _Json:
    columns = variable.column_names
    _add_labelled(rows, "means", columns, variable.means)
    for number, row in enumerate(rows):
        row["covariances"] = variable.covariances and variable.covariances[number]
        if variable.covariances and known.covariance_errors and (errors := known.covariance_errors[number]):
            row["covariance_errors"] = errors
    _add_support(rows, columns, known)
    return {"variable": variable.name, "columns": columns, "parents": variable.parents, "rows": rows}


def _add_support(rows: list[_Json], labels: list[str], known: TableStatistics) -> None:
    for row, count in zip(rows, known.expected_counts, strict=True):
        row["expected_count"] = count
    _add_labelled(rows, "standard_errors", labels, known.standard_errors)
    _add_labelled(rows, "intervals", labels, known.intervals)


def _add_labelled(rows: list[_Json], key: str, labels: list[str], table: Sequence[Sequence[Any] | None] | None) -> None:
    for row, values in zip(rows, table or (), strict=False):
        if values:
            row[key] = dict(zip(labels, values, strict=True))
