"""A model whose states are all known, and the place of its tables in one vector of parameters."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.arrays import Element, Ints, starts_of
from core.errors import CliquefitError, model_fault, quote, refusal
from core.graph import Graph
from core.limits import Limits


@dataclass(frozen=True)
class Network(Graph):
    """The parameters are the tables end to end, each row by row, with its last parent changing fastest."""

    states: list[list[str]]
    first_row: Ints  # for each variable, a range of table rows; empty if it uses another's
    row_starts: Ints  # for each table row, a range of parameters

    @property
    def candidate(self) -> int | None:
        return None if self.sized is None else len(self.states[self.sized])

    def rows(self, variable: int) -> slice:
        owner = self.owners[variable]
        return slice(int(self.first_row[owner]), int(self.first_row[owner + 1]))

    def cells(self, variable: int) -> slice:
        rows = self.rows(variable)
        return slice(int(self.row_starts[rows.start]), int(self.row_starts[rows.stop]))

    def table(self, variable: int, parameters: NDArray[Element]) -> NDArray[Element]:
        """A view of one variable's part, as row × state."""
        return parameters[self.cells(variable)].reshape(-1, len(self.states[variable]))

    def cells_along(self, variable: int, axis: int) -> Ints:
        """The positions of its table's parameters, with a row for each state of one member of its family."""
        sizes, cells = (
            [len(self.states[member]) for member in (*self.parents[variable], variable)],
            self.cells(variable),
        )
        positions = np.arange(cells.start, cells.stop).reshape(math.prod(sizes[:axis]), sizes[axis], -1)
        return positions.swapaxes(0, 1).reshape(sizes[axis], -1)


def networks_of(graph: Graph, seen: dict[int, list[str]], limits: Limits) -> list[Network]:
    """One for each candidate size. `seen` holds the states of the observed variables."""
    listed = None if graph.sized is None else graph.variables[graph.sized].cardinality
    networks, room = [], limits.table_cells
    for candidate in listed if isinstance(listed, list) else [0]:
        sizes = [_size(graph, seen, v, candidate) for v in range(len(graph.names))]
        _check_groups(graph, sizes)
        row_counts = [
            math.prod(sizes[p] for p in graph.parents[v]) * (v == owner) for v, owner in enumerate(graph.owners)
        ]
        cells = [rows * size for rows, size in zip(row_counts, sizes, strict=True)]
        if (room := room - sum(cells)) < 0:
            raise _too_many_cells(graph, cells, limits)
        numbered = {size: list(map(str, range(size))) for size in set(sizes)}
        states = [
            seen.get(v) or graph.declared[v] or seen.get(graph.owners[v]) or numbered[size]
            for v, size in enumerate(sizes)
        ]
        row_starts = starts_of(np.repeat(sizes, row_counts))
        networks.append(Network(**vars(graph), states=states, first_row=starts_of(row_counts), row_starts=row_starts))
    return networks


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
