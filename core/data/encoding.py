"""A table read for one model: state numbers and weights, for the rows that carry information."""

import itertools
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from core.arrays import Floats, Ints
from core.data.cells import CellReader
from core.data.columns import ColumnFinder
from core.data.scale import Scale, scale_of
from core.data.table import Table
from core.errors import quote, refusal
from core.graph import Graph
from core.result import DataSummary
from core.spec import DataOptions, GaussianVariable


@dataclass(frozen=True)
class Sample:
    columns: dict[int, Ints]  # for each variable that is not hidden, its state in each row; -1 is missing
    weights: Floats
    row_numbers: Ints  # where these rows stood in the caller's table
    numbers: dict[int, list[Floats]] = field(default_factory=dict)  # each Gaussian variable's columns; NaN is missing

    @property
    def rows(self) -> int:
        return len(self.weights)

    @property
    def size(self) -> int:
        """In bytes."""
        numbers = sum(column.nbytes for columns in self.numbers.values() for column in columns)
        arrays = (*self.columns.values(), self.weights, self.row_numbers)
        return sum(array.nbytes for array in arrays) + 2 * numbers  # they are laid out again for lanes

    def draw_rows(self, random: np.random.Generator, count: int) -> Ints:
        """At random, by weight."""
        draws = random.random(count)
        if self._running_weight is None:
            return (draws * self.rows).astype(np.int64)
        return np.asarray(self._running_weight[:-1].searchsorted(draws * self._running_weight[-1], side="right"))

    @cached_property
    def mean_weight(self) -> float:
        return float(self.weights.mean())

    @cached_property
    def _running_weight(self) -> Floats | None:
        """None where all are equal."""
        return np.cumsum(self.weights) if np.ptp(self.weights) else None

    def states_of(self, variables: Ints, rows: slice) -> Ints:
        """As variable × row."""
        states = np.empty((len(variables), rows.stop - rows.start), np.int32)
        for position, variable in enumerate(variables.tolist()):
            states[position] = self.columns[variable][rows] if variable in self.columns else -1
        return states


@dataclass(frozen=True)
class Encoded:
    sample: Sample
    states: dict[int, list[str]]  # of each variable that is not hidden
    scales: dict[int, Scale]  # of each Gaussian variable
    summary: DataSummary


def encode(graph: Graph, table: Table, options: DataOptions) -> Encoded:
    if not table.rows:
        raise refusal("invalid_data", "/data", "The data have no rows.")
    gaussians = graph.gaussian_specs()
    names = [
        name for v, own in enumerate(graph.names) for name in (gaussians[v].column_names if v in gaussians else [own])
    ]
    finder = ColumnFinder(table, [*names, *filter(None, [options.weight_column])])
    reader = CellReader(options.missing)
    cure = "Add the column, or mark the variable as hidden."
    found = {
        v: finder.require(variable.name, f"/model/variables/{v}/name", cure).labelled()
        for v, variable in enumerate(graph.variables)
        if not variable.hidden and v not in gaussians
    }
    states, columns, used = {}, {}, np.zeros(table.rows, np.bool_)
    for group in graph.groups:
        pooled = reader.states_in([found[v] for v in group if v in found and graph.declared[v] is None])
        for v in filter(found.__contains__, group):
            states[v] = graph.declared[v] or pooled
            columns[v] = reader.state_numbers(found[v], states[v], graph.declared[v] is not None)
            used |= columns[v] >= 0
    numbers = {
        v: [
            reader.numbers(finder.require(name, f"/model/variables/{v}/columns", "Add it."))
            for name in spec.column_names
        ]
        for v, spec in gaussians.items()
    }
    for values in itertools.chain.from_iterable(numbers.values()):
        used |= ~np.isnan(values)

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
        numbers = {v: [values[used] for values in own] for v, own in numbers.items()}
    sample = Sample(columns, weights[used], np.flatnonzero(used), numbers)
    scales = {v: _scale(v, spec, sample) for v, spec in gaussians.items()}
    gaps = itertools.chain((c < 0 for c in columns.values()), (np.isnan(x) for own in numbers.values() for x in own))
    summary = DataSummary(
        rows=sample.rows,
        weight=float(sample.weights.sum()),
        missing_cells=sum(map(int, map(np.count_nonzero, gaps))),
        missing_markers=sorted(reader.markers_seen),
        ignored_columns=finder.unused(),
    )
    return Encoded(sample, states, scales, summary)


def _scale(v: int, spec: GaussianVariable, sample: Sample) -> Scale:
    for name, values in zip(spec.column_names, sample.numbers[v], strict=True):
        if not (spec.means and spec.covariances) and np.isnan(values).all():
            detail = f"Every cell of the column {quote(name)} is missing. Leave it out of the model."
            raise refusal("invalid_data", f"/model/variables/{v}/columns", detail)
    return scale_of(sample.numbers[v], sample.weights, common=spec.covariance == "spherical")
