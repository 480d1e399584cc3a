"""A fitted model's tables with every number labelled."""

import itertools
from collections.abc import Mapping

from core.result import Cpt, CptRow, Cpts, TableStatistics
from core.spec import NetworkModel


def labelled_tables(model: NetworkModel, statistics: Mapping[str, TableStatistics]) -> Cpts:
    states = {variable.name: variable.states or [] for variable in model.variables}
    tables = []
    for variable in model.variables:
        own = states[variable.name]
        configurations = itertools.product(*(states[parent] for parent in variable.parents))
        counts = statistics[variable.name].expected_counts
        rows = [
            CptRow(
                given=dict(zip(variable.parents, given, strict=True)),
                probabilities=dict(zip(own, probabilities, strict=True)),
                expected_count=count,
            )
            for given, probabilities, count in zip(configurations, variable.cpt or [], counts, strict=True)
        ]
        tables.append(Cpt(variable=variable.name, states=own, parents=variable.parents, rows=rows))
    return Cpts(cpts=tables)
