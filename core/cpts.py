"""A fitted model's tables with every number labelled."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from core.result import Cpt, CptRow, Cpts, GaussianRow, GaussianTable, TableStatistics
from core.shorthand import CLUSTER, as_network
from core.spec import CategoricalVariable, FittedModel, GaussianVariable, KMeansModel

_Value = TypeVar("_Value")


def labelled_tables(model: FittedModel, statistics: Mapping[str, TableStatistics]) -> Cpts:
    variables = as_network(model).variables
    states = {variable.name: variable.states or [] for variable in variables}
    if isinstance(model, KMeansModel):
        states[CLUSTER] = list(map(str, range(model.clusters)))
    cpts, gaussians = [], []
    for variable in variables:
        configurations = itertools.product(*(states[parent] for parent in variable.parents))
        given = [dict(zip(variable.parents, own, strict=True)) for own in configurations]
        if isinstance(variable, GaussianVariable):
            gaussians.append(_gaussian(variable, given, statistics[variable.name]))
        elif not isinstance(model, KMeansModel):
            cpts.append(_table(variable, given, statistics[variable.name]))
    return Cpts(cpts=cpts, gaussians=gaussians or None)


def _table(variable: CategoricalVariable, given: list[dict[str, str]], known: TableStatistics) -> Cpt:
    states = variable.states or []
    rows = [
        CptRow(given=own, probabilities=_labelled(states, variable.cpt, row) or {}, **_support(states, known, row))
        for row, own in enumerate(given)
    ]
    return Cpt(variable=variable.name, states=states, parents=variable.parents, rows=rows)


def _gaussian(variable: GaussianVariable, given: list[dict[str, str]], known: TableStatistics) -> GaussianTable:
    columns = variable.column_names
    rows = [
        GaussianRow(
            given=own,
            means=_labelled(columns, variable.means, row) or {},
            covariances=variable.covariances[row] if variable.covariances else None,
            covariance_errors=known.covariance_errors[row]
            if known.covariance_errors and variable.covariances
            else None,
            **_support(columns, known, row),
        )
        for row, own in enumerate(given)
    ]
    return GaussianTable(variable=variable.name, columns=columns, parents=variable.parents, rows=rows)


def _support(labels: list[str], known: TableStatistics, row: int) -> dict[str, Any]:
    return {
        "expected_count": known.expected_counts[row],
        "standard_errors": _labelled(labels, known.standard_errors, row),
        "intervals": _labelled(labels, known.intervals, row),
    }


def _labelled(labels: list[str], table: Sequence[Sequence[_Value] | None] | None, row: int) -> dict[str, _Value] | None:
    values = table[row] if table else None
    return dict(zip(labels, values, strict=True)) if values else None
