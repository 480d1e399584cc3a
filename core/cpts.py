"""A fitted model's tables with every number labelled."""

import itertools
from collections.abc import Mapping, Sequence
from typing import TypeVar

from core.result import Cpt, CptRow, Cpts, TableStatistics
from core.spec import NetworkModel

_Value = TypeVar("_Value")


def labelled_tables(model: NetworkModel, statistics: Mapping[str, TableStatistics]) -> Cpts:
    states = {variable.name: variable.states or [] for variable in model.variables}
    tables = []
    for variable in model.variables:
        own, known = states[variable.name], statistics[variable.name]
        rows = [
            CptRow(
                given=dict(zip(variable.parents, given, strict=True)),
                probabilities=_by_state(own, variable.cpt, row) or {},
                expected_count=known.expected_counts[row],
                standard_errors=_by_state(own, known.standard_errors, row),
                intervals=_by_state(own, known.intervals, row),
            )
            for row, given in enumerate(itertools.product(*(states[parent] for parent in variable.parents)))
        ]
        tables.append(Cpt(variable=variable.name, states=own, parents=variable.parents, rows=rows))
    return Cpts(cpts=tables)


def _by_state(states: list[str], table: Sequence[Sequence[_Value]] | None, row: int) -> dict[str, _Value] | None:
    return None if table is None else dict(zip(states, table[row], strict=True))
