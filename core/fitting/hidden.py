"""The variables that no row or hardly any observes, and where their states lie among the parameters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from core.arrays import Floats, Ints
from core.data.encoding import Sample
from core.gaussian_rows import GaussianRows
from core.knowledge import Knowledge
from core.network import Network

SAME_PROBABILITY = 1e-4


@dataclass(frozen=True)
class Hidden:
    """One such variable, or several that shared tables give the same states."""

    network: Network
    members: list[int]
    uses: dict[tuple[int, int], list[int]]  # (table's owner, axis) → the children that use that table
    is_unseen: bool  # no row observes it, so its states can change places

    @property
    def size(self) -> int:
        return len(self.network.states[self.members[0]])

    @property
    def name(self) -> str:
        return self.network.names[self.members[0]]

    @property
    def is_declared(self) -> bool:
        """False where only empty cells hide it."""
        return all(self.network.variables[v].hidden for v in self.members)

    @cached_property
    def own_axes(self) -> list[tuple[int, int]]:
        owners = dict.fromkeys(self.network.owners[v] for v in self.members)
        return [(owner, len(self.network.parents[owner])) for owner in owners]

    @property
    def axes(self) -> list[tuple[int, int]]:
        """Every (table's owner, axis) that its states index."""
        return [*self.own_axes, *self.uses]

    @cached_property
    def gaussian_cells(self) -> list[tuple[GaussianRows, Ints]]:
        """For each Gaussian child, its parameters as state × other parents' configuration × cell."""
        layouts = {layout.variable: layout for layout in self.network.gaussians}
        return [
            (layouts[v], self.network.cells_along(v, axis).reshape(self.size, -1, self.network.widths[v]))
            for v, axis in self.uses
            if v in layouts
        ]

    @cached_property
    def table_uses(self) -> dict[tuple[int, int], list[int]]:
        return {use: children for use, children in self.uses.items() if self.network.states[use[0]]}

    @cached_property
    def table_cells(self) -> Ints:
        """As `child_cells`, of its categorical children alone."""
        return self._cells(list(self.table_uses)) if self.gaussian_cells else self.child_cells

    @cached_property
    def own_cells(self) -> Ints:
        """State × the parameters that give its probability."""
        return self._cells(self.own_axes)

    @cached_property
    def child_cells(self) -> Ints:
        """State × the parameters of its children in that state, use after use."""
        return self._cells(list(self.uses))

    def _cells(self, axes: list[tuple[int, int]]) -> Ints:
        return np.hstack([np.empty((self.size, 0), np.int64), *(self.network.cells_along(*axis) for axis in axes)])

    def alike(self, theta: Floats) -> tuple[int, int] | None:
        """Two states that its children's tables do not tell apart."""
        profiles = theta[self.child_cells]
        # Alike profiles have close projections, so each needs comparing only with its neighbours in this order.
        projections = profiles @ np.linspace(0, 1, profiles.shape[1]) ** 2
        order, reach = np.argsort(projections).tolist(), SAME_PROBABILITY * profiles.shape[1]
        for rank, a in enumerate(order):
            for b in order[rank + 1 :]:
                if projections[b] - projections[a] > reach:
                    break
                if np.abs(profiles[a] - profiles[b]).max(initial=0) < SAME_PROBABILITY:
                    return min(a, b), max(a, b)
        return None

    def is_given(self, known: Knowledge) -> bool:
        """Whether the caller gave its table, and all its children's tables or means."""
        return all(known.is_given[self.network.cells(owner)][:2].any() for owner, _ in self.axes)


def hidden_in(network: Network, sample: Sample) -> list[Hidden]:
    found = []
    for group in network.groups:
        if len(network.states[group[0]]) > 1 and any(_is_mostly_unknown(network, sample, v) for v in group):
            uses: dict[tuple[int, int], list[int]] = {}
            for v in group:
                for child in network.children[v]:
                    uses.setdefault((network.owners[child], network.parents[child].index(v)), []).append(child)
            is_unseen = all(v not in sample.columns or sample.columns[v].max() < 0 for v in group)
            found.append(Hidden(network, group, uses, is_unseen))
    return found


def _is_mostly_unknown(network: Network, sample: Sample, v: int) -> bool:
    """Whether the data's frequencies say too little of its states to start from, as with a few labelled rows."""
    if v not in sample.columns:
        return True
    if not network.children[v] or not (missing := np.count_nonzero(sample.columns[v] < 0)):
        return False
    is_mostly_missing = bool(2 * missing > sample.rows)
    has_gaussian_child = not all(network.states[child] for child in network.children[v])
    if is_mostly_missing == has_gaussian_child:
        return is_mostly_missing
    # With one of those two signs, it depends on whether some state is never seen.
    return not np.bincount(sample.columns[v].astype(np.int32) + 1, minlength=len(network.states[v]) + 1)[1:].all()
