"""The probability tables of a network, as one vector."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.arrays import Element, Flags, Floats, Ints
from core.compiled import kernel
from core.knowledge import Knowledge
from core.network import Network

# EM never moves a zero, so a starting one is raised to this share of its row's uniform value.
_LIFT = 1e-3
# Probabilities on their way to zero stop here, short of the subnormal numbers that processors are slow on.
FLOOR = 1e-100
# A leap goes no lower than this unless EM does, since the way back up is long.
_LEAP_FLOOR = 1e-10
_DORMANT, _REVIVED, _STIRRING = 1e-5, 1e-4, 1.001


class Slope(NamedTuple):
    """EM's step as a gradient step, in coordinates where the optimum is near quadratic even at an edge."""

    position: Floats
    direction: Floats
    metric: Floats  # direction × metric is the objective's gradient, up to one factor for all


class Tables:
    """The tables come first in a vector. What follows them in a result is left for `Parameters` to write."""

    def __init__(self, network: Network, known: Knowledge) -> None:
        self.known, self.table_rows, self._all_starts = known, network.table_rows, network.row_starts
        self._starts, self._widths = network.row_starts[: self.table_rows + 1], np.diff(network.row_starts)
        self.cells = slice(int(self._starts[-1]))
        self._with_prior = np.flatnonzero(known.pseudocounts)
        self.tables_move_freely = known.free[self.cells].all() and not len(self._with_prior)
        self._in_free_row = self.spread(self.row_sums(known.free) > 0)

    @property
    def free_parameters(self) -> int:
        return int(np.maximum(self.row_sums(self.known.free)[: self.table_rows] - 1, 0).sum())

    def row_sums(self, values: Floats | Flags) -> Floats:
        return np.add.reduceat(values, self._all_starts[:-1], dtype=np.float64)

    def spread(self, by_row: NDArray[Element]) -> NDArray[Element]:
        return np.repeat(by_row, self._widths)

    def admissible(self, values: Floats) -> Floats:
        """Tables in proportion to `values`, but for what is fixed."""
        return _normalise_rows((values * self.known.free)[None], self._starts, self.known.given).ravel()

    def with_prior(self, counts: Floats) -> Floats:
        """The counts that the M-step goes by, for vector × parameter."""
        if self.tables_move_freely:
            return counts
        counts = counts + self.known.pseudocounts
        counts[..., self.cells] *= self.known.free[self.cells]
        return counts

    def maximise(self, thetas: Floats, counts: Floats) -> Floats:
        """The M-step, for vector × parameter. A row without counts takes its given values."""
        return _normalise_rows(counts, self._starts, self.known.given)

    def objectives(self, thetas: Floats, logliks: Floats) -> Floats:
        if not len(self._with_prior):
            return logliks
        with np.errstate(divide="ignore"):
            terms = np.log(thetas.take(self._with_prior, axis=1)) * self.known.pseudocounts[self._with_prior]
        return np.asarray(logliks + terms.sum(axis=1))

    def gain_in_q(self, counts: Floats, old: Floats, new: Floats) -> float:
        seen = np.flatnonzero(((counts > 0) & (old > 0))[self.cells])
        return float((counts[seen] * np.log(new[seen] / old[seen])).sum())

    def with_given(self, theta: Floats, lift: bool) -> Floats:
        """`theta` with the caller's starting tables in place of its own."""
        theta = np.where(self.known.is_given, self.known.given, theta)
        zeros = (theta == 0) & self.known.free
        zeros[self.cells.stop :] = False
        if lift and zeros.any():
            lifted = self.admissible(np.where(zeros, _LIFT / self.spread(self._widths), theta))
            theta = np.where(self.spread(self.row_sums(zeros) > 0), lifted, theta)
        return theta

    def unreached(self, counts: Floats, negligible: float = 0) -> Flags:
        """The parameters in rows that could move, but that neither these counts nor a prior speak of."""
        return self._in_free_row & ~self.spread(self.row_sums(self.with_prior(counts)) > negligible)

    def slopes(self, thetas: Floats, counts: Floats, updates: Floats) -> Slope:
        return _slopes(thetas, counts, updates, self._starts)

    def leap(self, position: Floats, metric: Floats, theta: Floats, update: Floats) -> Floats:
        """The tables at `position`, a guess at where EM is heading from `theta` by way of `update`."""
        return _leap(position, metric, theta, update, self._starts)

    def revived(self, theta: Floats, update: Floats) -> Floats | None:
        """Raises probabilities that EM would grow, but from so low that its gains are too small to see."""
        stirring = (theta < _DORMANT) & (update > _STIRRING * theta)
        stirring[self.cells.stop :] = False
        return self.admissible(np.where(stirring, _REVIVED, update)) if stirring.any() else None


@kernel
def _normalise_rows(counts: Floats, row_starts: Ints, unreached: Floats) -> Floats:
    thetas = np.empty_like(counts)
    for vector in range(len(counts)):
        own, theta = counts[vector], thetas[vector]
        for row in range(len(row_starts) - 1):
            cells, total = range(np.uint64(row_starts[row]), np.uint64(row_starts[row + 1])), 0.0
            for cell in cells:
                total += own[cell]
            for cell in cells:
                if total > 0:
                    theta[cell] = max(own[cell] / total, FLOOR) if own[cell] > 0 else 0.0
                else:
                    theta[cell] = unreached[cell]
    return thetas


@kernel
def _slopes(thetas: Floats, counts: Floats, updates: Floats, row_starts: Ints) -> Slope:
    """The coordinates are square roots, in which a row's information is its count in every direction."""
    slope = Slope(np.empty_like(thetas), np.empty_like(thetas), np.empty_like(thetas))
    for vector in range(len(thetas)):
        for row in range(len(row_starts) - 1):
            cells, total = range(np.uint64(row_starts[row]), np.uint64(row_starts[row + 1])), 0.0
            for cell in cells:
                total += counts[vector, cell]
            for cell in cells:
                theta, update = thetas[vector, cell], updates[vector, cell]
                root = math.sqrt(theta)
                # Far below its update a probability's gradient overshoots, so EM's own step bounds it.
                step = (update - theta) / (2 * root) if update < 9 * theta else 2 * (math.sqrt(update) - root)
                slope.position[vector, cell], slope.direction[vector, cell] = root, step
                slope.metric[vector, cell] = total
    return slope


@kernel
def _leap(position: Floats, metric: Floats, theta: Floats, update: Floats, row_starts: Ints) -> Floats:
    tables = update.copy()
    for row in range(len(row_starts) - 1):
        cells, total = range(np.uint64(row_starts[row]), np.uint64(row_starts[row + 1])), 0.0
        if metric[row_starts[row]] > 0:
            for cell in cells:
                floor = _LEAP_FLOOR if update[cell] > theta[cell] else min(_LEAP_FLOOR, update[cell])
                tables[cell] = max(position[cell] ** 2, floor) if update[cell] > 0 else 0.0
                total += tables[cell]
            for cell in cells:
                tables[cell] /= total
    return tables
