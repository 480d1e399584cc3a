"""A table read for one model: state numbers and weights, for the rows that carry information."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.arrays import Floats, Ints
from core.data.cells import CellReader
from core.data.columns import ColumnFinder
from core.data.table import Table
from core.errors import quote, refusal
from core.graph import Graph
from core.result import DataSummary
from core.spec import DataOptions


@dataclass(frozen=True)
class Sample:
    columns: dict[int, Ints]  # for each variable that is not hidden, its state in each row; -1 is missing
    weights: Floats
    row_numbers: Ints  # where these rows stood in the caller's table

    @property
    def rows(self) -> int:
        return len(self.weights)

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(array.nbytes for array in (*self.columns.values(), self.weights, self.row_numbers))

    def draw_rows(self, random: np.random.Generator, count: int) -> Ints:
        """At random, by weight."""
        drawn: Ints = np.searchsorted(
            self._running_weight[:-1], random.random(count) * self._running_weight[-1], side="right"
        )
        return drawn

    @cached_property
    def _running_weight(self) -> Floats:
        return np.cumsum(self.weights)

    def states_of(self, variables: Ints, rows: slice) -> Ints:
        """As row × variable."""
        kind = np.result_type(np.int8, *{column.dtype for column in self.columns.values()})
        states = np.full((len(variables), rows.stop - rows.start), -1, kind)
        for position, variable in enumerate(variables.tolist()):
            if variable in self.columns:
                states[position] = self.columns[variable][rows]
        return np.ascontiguousarray(states.T, np.int32)


@dataclass(frozen=True)
class Encoded:
    sample: Sample
    states: dict[int, list[str]]  # of each variable that is not hidden
    summary: DataSummary


def encode(graph: Graph, table: Table, options: DataOptions) -> Encoded:
    if not table.rows:
        raise refusal("invalid_data", "/data", "The data have no rows.")
    finder = ColumnFinder(table, [*graph.names, *filter(None, [options.weight_column])])
    reader = CellReader(options.missing)
    cure = "Add the column, or mark the variable as hidden."
    found = {
        v: finder.require(variable.name, f"/model/variables/{v}/name", cure).labelled()
        for v, variable in enumerate(graph.variables)
        if not variable.hidden
    }
    states, columns, used = {}, {}, np.zeros(table.rows, np.bool_)
    for group in graph.groups:
        pooled = reader.states_in([found[v] for v in group if v in found and graph.declared[v] is None])
        for v in filter(found.__contains__, group):
            states[v] = graph.declared[v] or pooled
            columns[v] = reader.state_numbers(found[v], states[v], graph.declared[v] is not None)
            used |= columns[v] >= 0

    weights = np.ones(table.rows)
    if options.weight_column is not None:
        column = finder.require(options.weight_column, "/data/weight_column", "Add it, or name another.")
        weights = reader.weights(column, used)
        used &= weights > 0
    if not used.any():
        raise refusal("invalid_data", "/data", "No row has both an observed cell and a positive weight.")
    for v, own in states.items():
        if not own:
            detail = f"Every cell of {quote(graph.names[v])} is missing, so its states are unknown. Declare them."
            raise refusal("invalid_data", f"/model/variables/{v}/states", detail)

    if not used.all():
        columns = {v: column[used] for v, column in columns.items()}
    sample = Sample(columns, weights[used], np.flatnonzero(used))
    summary = DataSummary(
        rows=sample.rows,
        weight=float(sample.weights.sum()),
        missing_cells=sum(int(np.count_nonzero(column < 0)) for column in columns.values()),
        missing_markers=sorted(reader.markers_seen),
        ignored_columns=finder.unused(),
    )
    return Encoded(sample, states, summary)
