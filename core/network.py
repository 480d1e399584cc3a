"""A model whose states are all known, and the place of its tables in one vector of parameters."""

import math
from dataclasses import dataclass

import numpy as np

from core.arrays import Floats, Ints, starts_of
from core.errors import quote, refusal
from core.graph import Graph, model_fault
from core.limits import Limits

_ROW_SUM_SLACK = 0.01 + 1e-9


@dataclass(frozen=True)
class Network(Graph):
    """The parameters are the tables end to end, each row by row, with its last parent changing fastest."""

    states: list[list[str]]
    first_row: Ints  # for each variable, a range of table rows
    row_starts: Ints  # for each table row, a range of parameters
    given: Floats  # the parameters as sent, and uniform where no table was

    def rows(self, variable: int) -> slice:
        return slice(int(self.first_row[variable]), int(self.first_row[variable + 1]))

    def cells(self, variable: int) -> slice:
        rows = self.rows(variable)
        return slice(int(self.row_starts[rows.start]), int(self.row_starts[rows.stop]))

    def table(self, variable: int, parameters: Floats) -> Floats:
        """A view of one variable's part, as row × state."""
        return parameters[self.cells(variable)].reshape(-1, len(self.states[variable]))


def network_of(graph: Graph, seen: dict[int, list[str]], limits: Limits) -> Network:
    """`seen` holds the states of the observed variables."""
    sizes = [len(seen.get(v) or x.states or ()) or x.cardinality or 0 for v, x in enumerate(graph.variables)]
    row_counts = [math.prod(sizes[parent] for parent in parents) for parents in graph.parents]
    _check_size(graph, [rows * size for rows, size in zip(row_counts, sizes, strict=True)], limits)
    widths = np.repeat(sizes, row_counts)
    network = Network(
        **vars(graph),
        states=[seen.get(v) or x.states or list(map(str, range(sizes[v]))) for v, x in enumerate(graph.variables)],
        first_row=starts_of(row_counts),
        row_starts=starts_of(widths),
        given=np.repeat(1 / widths, widths),
    )
    for v, variable in enumerate(graph.variables):
        if variable.cpt is not None:
            network.table(v, network.given)[:] = _checked_table(network, v, variable.cpt)
    return network


def _check_size(graph: Graph, cells: list[int], limits: Limits) -> None:
    if sum(cells) > limits.table_cells:
        v = cells.index(max(cells))
        raise refusal(
            "too_large",
            f"/model/variables/{v}",
            f"The tables pass the limit of {limits.table_cells:,} cells. The largest is that of "
            f"{quote(graph.names[v])}, with about 10^{math.log10(cells[v]):.0f}. Give it fewer parents or states.",
        )


def _checked_table(network: Network, v: int, cpt: list[list[float]]) -> Floats:
    name = quote(network.names[v])
    for member in (v, *network.parents[v]):
        if network.variables[member].states is None and not network.variables[member].hidden:
            detail = f"The cpt of {name} needs the states of {quote(network.names[member])} declared, in order."
            raise model_fault(member, "states", detail)
    rows, width = network.table(v, network.given).shape
    if len(cpt) != rows:
        detail = f"The cpt of {name} has {len(cpt):,} rows; it needs {rows:,}, one per parent configuration."
        raise model_fault(v, "cpt", detail)
    for row, values in enumerate(cpt):
        if len(values) != width:
            detail = f"Row {row} of the cpt of {name} has {len(values):,} values; it needs {width:,}, one per state."
            raise model_fault(v, f"cpt/{row}", detail)
    table = np.array(cpt, np.float64)
    sums = table.clip(-2, 2).sum(axis=1, keepdims=True)
    if table.min() < 0:
        row = int(table.min(axis=1).argmin())
        raise model_fault(v, f"cpt/{row}", f"Row {row} of the cpt of {name} has a negative probability.")
    if (errors := np.abs(sums - 1)).max() > _ROW_SUM_SLACK:
        row = int(errors.argmax())
        detail = f"Row {row} of the cpt of {name} sums to {sum(cpt[row]):.6g}; it must sum to 1."
        raise model_fault(v, f"cpt/{row}", detail)
    # A row that is off only by rounding stays as sent, so a result posted again scores the same.
    return np.where(errors > 1e-14, table / sums, table)
