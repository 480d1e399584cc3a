"""A fitted model as a network with its parameters, and new rows read for it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints
from core.data.cells import CellReader
from core.data.columns import ColumnFinder
from core.data.encoding import Sample
from core.data.labels import Matcher
from core.data.scale import Scale
from core.data.table import Table
from core.errors import quote_all, refusal
from core.graph import graph_of
from core.knowledge import knowledge_of
from core.limits import Limits
from core.network import Network, networks_of
from core.spec import DataOptions, FittedModel, GaussianVariable, Options


class Evidence(NamedTuple):
    sample: Sample  # every row, each of weight 1, and only the categorical variables that have a column
    weights: Floats
    ignored_columns: list[str]


def network_of(model: FittedModel, limits: Limits) -> tuple[Network, Floats]:
    graph = graph_of(model, limits)
    scales = {v: _scale(spec) for v, spec in graph.gaussian_specs().items()}
    (network,) = networks_of(graph, {}, limits, scales)
    return network, knowledge_of(network, Options()).given


def _scale(spec: GaussianVariable) -> Scale:
    """From the model and not from the new rows, so that no row's answer depends on the others."""
    centre = np.median(np.array(spec.means), axis=0)
    if spec.covariances is None:
        return Scale(centre, np.ones(len(centre)))
    return Scale(centre, np.sqrt(np.array(spec.covariances).diagonal(axis1=1, axis2=2).mean(axis=0)))


def evidence_of(
    network: Network, table: Table, options: DataOptions, ignored: Sequence[str], familiar: Sequence[str]
) -> Evidence:
    """`ignored` columns are left out even if the model uses them; `familiar` ones are merely no error."""
    if not table.rows:
        raise refusal("invalid_data", "/data", "The data have no rows. For a query with no evidence, send [{}].")
    unwanted, gaussians = Matcher(ignored), network.gaussian_specs()
    categorical = {v: name for v, name in enumerate(network.names) if v not in gaussians}
    names = [*categorical.values(), *(name for spec in gaussians.values() for name in spec.column_names)]
    # A name of the model's is ignored only by its exact spelling: it may differ from another in letter case alone.
    exact = set(names)
    left_out = [c.name for c in table.columns if (unwanted.exactly if c.name in exact else unwanted.find)(c.name)]
    dropped = set(left_out)
    wanted = Table(table.rows, [column for column in table.columns if column.name not in dropped])
    finder = ColumnFinder(wanted, [*names, *filter(None, [options.weight_column])])
    reader = CellReader(options.missing)

    columns: dict[int, Ints] = {}
    for v, name in categorical.items():
        if not network.variables[v].hidden and (column := finder.find(name)):
            columns[v] = reader.state_numbers(column.labelled(), network.states[v], declared=True)
    absent = np.full(table.rows, np.nan)
    numbers = {
        v: [reader.numbers(column) if (column := finder.find(name)) else absent for name in spec.column_names]
        for v, spec in gaussians.items()
    }
    weights = ones = np.ones(table.rows)
    if options.weight_column is not None:
        column = finder.require(options.weight_column, "/data/weight_column", "Add it, or name another.")
        weights = reader.weights(column, np.ones(table.rows, np.bool_))

    known = Matcher([*familiar, *(name for v, name in categorical.items() if network.variables[v].hidden)])
    if strange := [name for name in finder.unused() if not known.find(name)]:
        detail = (
            f"Neither the model nor the data that it was fitted to have {quote_all(strange)} as a column. "
            "Correct the name, or list it in ignore_columns."
        )
        raise refusal("invalid_data", "/data", detail)
    return Evidence(Sample(columns, ones, np.arange(table.rows), numbers), weights, left_out + finder.unused())
