"""A model whose states are all known, and the place of its distributions in one vector of parameters."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from core.arrays import Element, Ints, starts_of
from core.data.scale import Scale
from core.errors import CliquefitError, model_fault, quote, refusal
from core.gaussian_rows import GaussianRows, row_width
from core.graph import Graph
from core.limits import Limits

_SMALL_TABLE = 500


@dataclass(frozen=True)
class Network(Graph):
    """The parameters are the tables end to end, each row by row with its last parent changing fastest, and then the
    Gaussian variables in the same way."""

    states: list[list[str]]  # a Gaussian variable has none
    widths: list[int]  # of each variable's rows
    row_ranges: list[slice]
    row_starts: Ints  # for each row, a range of parameters
    table_rows: int  # those after them are Gaussian
    scales: Mapping[int, Scale]

    @property
    def candidate(self) -> int | None:
        return None if self.sized is None else len(self.states[self.sized])

    @cached_property
    def gaussians(self) -> list[GaussianRows]:
        return [GaussianRows(v, spec, self.cells(v), self.scales[v]) for v, spec in self.gaussian_specs().items()]

    def rows(self, variable: int) -> slice:
        return self.row_ranges[self.owners[variable]]

    def cells(self, variable: int) -> slice:
        return self._cell_ranges[self.owners[variable]]

    @cached_property
    def _cell_ranges(self) -> list[slice]:
        return [slice(int(self.row_starts[rows.start]), int(self.row_starts[rows.stop])) for rows in self.row_ranges]

    def table(self, variable: int, parameters: NDArray[Element]) -> NDArray[Element]:
        """A view of one variable's part, as row × state."""
        return parameters[self.cells(variable)].reshape(-1, self.widths[variable])

    def cells_along(self, variable: int, axis: int) -> Ints:
        """The positions of its parameters, with a row for each state of one member of its family."""
        if (found := self._small_axes.get((variable, axis))) is None:
            sizes, cells = [self.widths[member] for member in (*self.parents[variable], variable)], self.cells(variable)
            positions = np.arange(cells.start, cells.stop).reshape(math.prod(sizes[:axis]), sizes[axis], -1)
            found = positions.swapaxes(0, 1).reshape(sizes[axis], -1)
            if found.size <= _SMALL_TABLE:  # each refit of a bootstrap asks again
                self._small_axes[variable, axis] = found
        return found

    @cached_property
    def _small_axes(self) -> dict[tuple[int, int], Ints]:
        return {}


def networks_of(
    graph: Graph, seen: dict[int, list[str]], limits: Limits, scales: Mapping[int, Scale] | None = None
) -> list[Network]:
    """One for each candidate size. `seen` holds the observed variables' states, and `scales` the Gaussians' units."""
    listed = None if graph.sized is None else graph.variables[graph.sized].cardinality
    gaussians, variables = graph.gaussian_specs(), range(len(graph.names))
    laid_out = sorted(variables, key=gaussians.__contains__)
    networks, room = [], limits.table_cells
    for candidate in listed if isinstance(listed, list) else [0]:
        widths = [row_width(gaussians[v]) if v in gaussians else _size(graph, seen, v, candidate) for v in variables]
        _check_groups(graph, widths)
        rows = [math.prod(widths[p] for p in graph.parents[v]) * (v == graph.owners[v]) for v in variables]
        # A result spells out every covariance as a matrix.
        cells = [
            rows[v] * (len(gaussians[v].column_names) ** 2 + 2 if v in gaussians else widths[v]) for v in variables
        ]
        if (room := room - sum(cells)) < 0:
            raise _too_many_cells(graph, cells, limits)
        counts = [rows[v] for v in laid_out]
        bounds = itertools.pairwise(starts_of(counts).tolist())
        ranges = {v: slice(*pair) for v, pair in zip(laid_out, bounds, strict=True)}
        networks.append(
            Network(
                **vars(graph),
                states=[[] if v in gaussians else _states(graph, seen, v, widths[v]) for v in variables],
                widths=widths,
                row_ranges=[ranges[v] for v in variables],
                row_starts=starts_of(np.repeat([widths[v] for v in laid_out], counts)),
                table_rows=sum(rows) - sum(rows[v] for v in gaussians),
                scales=scales or {},
            )
        )
    return networks


def _states(graph: Graph, seen: dict[int, list[str]], v: int, size: int) -> list[str]:
    return seen.get(v) or graph.declared[v] or seen.get(graph.owners[v]) or list(map(str, range(size)))


def _size(graph: Graph, seen: dict[int, list[str]], v: int, candidate: int) -> int:
    if (cardinality := graph.variables[v].cardinality) is not None:
        return candidate if isinstance(cardinality, list) else cardinality
    states = seen.get(v) or graph.declared[v]
    return len(states) if states else _size(graph, seen, graph.owners[v], candidate)


def _check_groups(graph: Graph, sizes: list[int]) -> None:
    for first, *others in graph.groups:
        for v in others:
            if sizes[v] != sizes[first]:
                detail = (
                    f"{quote(graph.names[first])} and {quote(graph.names[v])} have the same place in a shared table, "
                    f"but {sizes[first]:,} and {sizes[v]:,} states. Give them the same number."
                )
                raise model_fault(v, "states", detail)


def _too_many_cells(graph: Graph, cells: list[int], limits: Limits) -> CliquefitError:
    v = cells.index(max(cells))
    return refusal(
        "too_large",
        f"/model/variables/{v}",
        f"The tables pass the limit of {limits.table_cells:,} cells. The largest is that of "
        f"{quote(graph.names[v])}, with about 10^{math.log10(cells[v]):.0f}. Give it fewer parents or states.",
    )
