"""The probability tables of a network, as one vector."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.arrays import Element, Flags, Floats, Ints
from core.compiled import inlined, lean_kernel
from core.distributions.steps import EmSteps, Slope, slope_of
from core.knowledge import Knowledge
from core.lanes import Lanes, if_less, lane_sum, lanes_of_width, larger, load, store
from core.network import Network

# EM never moves a zero, so a starting one is raised to this share of its row's uniform value.
_LIFT = 1e-3
# Probabilities on their way to zero stop here, short of the subnormal numbers that processors are slow on.
FLOOR = 1e-100
# A leap goes no lower than this unless EM does, since the way back up is long.
_LEAP_FLOOR = 1e-10
_DORMANT, _REVIVED, _STIRRING = 1e-5, 1e-4, 1.001
_ONE, _FOUR = lanes_of_width(1), lanes_of_width(4)
_LONG_ROW = 8


class TableRows(NamedTuple):
    """The tables, as kernels see them."""

    starts: Ints
    given: Floats
    free: Flags
    pseudocounts: Floats
    is_constrained: bool


class Tables:
    """The tables come first in a vector. What follows them in a result is left for `Parameters` to write."""

    def __init__(self, network: Network, known: Knowledge) -> None:
        self.known, self.table_rows, self._all_starts = known, network.table_rows, network.row_starts
        starts, self._widths = network.row_starts[: self.table_rows + 1], np.diff(network.row_starts)
        self.cells = slice(int(starts[-1]))
        self.rows = TableRows(starts, known.given, known.free, known.pseudocounts, known.is_constrained)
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
        theta = values * self.known.free
        _normalise_rows(self.rows, theta, theta)
        return theta

    def maximise(self, thetas: Floats, steps: EmSteps) -> None:
        """Complete `steps`, whose counts and objectives are the data's alone."""
        maximise_tables(self.rows, thetas, steps)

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
        cases = self.row_sums((counts + self.known.pseudocounts) * self.known.free)
        return self._in_free_row & ~self.spread(cases > negligible)


@inlined
def _cells(rows: TableRows, row: int) -> range:
    """Unsigned, which spares the check for negative indices."""
    return range(np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1]))


@inlined
def _sum(values: Floats, rows: TableRows, row: int) -> float:
    first, end, total = rows.starts[row], rows.starts[row + 1], 0.0
    if end - first >= _LONG_ROW:
        sums = load(values, first, _FOUR)
        for at in range(first + 4, end - 3, 4):
            sums = sums + load(values, at, _FOUR)
        first, total = end - (end - first) % 4, lane_sum(sums)
    for cell in range(np.uint64(first), np.uint64(end)):
        total += values[cell]
    return total


@lean_kernel
def _normalise_rows(rows: TableRows, counts: Floats, theta: Floats) -> None:
    """A row without counts takes its given values."""
    for row in range(len(rows.starts) - 1):
        at, end, total = rows.starts[row], rows.starts[row + 1], _sum(counts, rows, row)
        if not total > 0:
            for cell in _cells(rows, row):
                theta[cell] = rows.given[cell]
            continue
        while at + 4 <= end:
            store(theta, at, _share(load(counts, at, _FOUR), total))
            at += 4
        while at < end:
            store(theta, at, _share(load(counts, at, _ONE), total))
            at += 1


@inlined
def _share(count: Lanes, total: float) -> Lanes:
    return if_less(0.0, count, larger(count / total, FLOOR), 0.0)


@lean_kernel
def maximise_tables(rows: TableRows, thetas: Floats, steps: EmSteps) -> None:
    """The M-step."""
    for vector in range(len(thetas)):
        theta, counts, update = thetas[vector], steps.counts[vector], steps.update[vector]
        if rows.is_constrained:
            steps.objective[vector] += _add_prior(rows, theta, counts)
        _normalise_rows(rows, counts, update)
        if len(steps.gain_in_q):
            steps.gain_in_q[vector] = _gain_in_q(rows, counts, theta, update)
        if len(steps.slope.position):
            _write_slope(rows, theta, counts, update, slope_of(steps, vector))


@inlined
def _add_prior(rows: TableRows, theta: Floats, counts: Floats) -> float:
    """Make `counts` those that the M-step goes by, and give the prior's part of the objective."""
    log_prior = 0.0
    for cell in range(rows.starts[-1]):
        counts[cell] = (counts[cell] + rows.pseudocounts[cell]) * rows.free[cell]
        if rows.pseudocounts[cell]:
            log_prior += rows.pseudocounts[cell] * np.log(theta[cell])
    return log_prior


@inlined
def _gain_in_q(rows: TableRows, counts: Floats, old: Floats, new: Floats) -> float:
    gain = 0.0
    for cell in range(rows.starts[-1]):
        if counts[cell] > 0 and old[cell] > 0:
            gain += counts[cell] * np.log(new[cell] / old[cell])
    return gain


@inlined
def _write_slope(rows: TableRows, theta: Floats, counts: Floats, update: Floats, slope: Slope) -> None:
    """The coordinates are square roots, in which a row's information is its count in every direction."""
    for row in range(len(rows.starts) - 1):
        total = _sum(counts, rows, row)
        for cell in _cells(rows, row):
            slope.metric[cell] = total
    for cell in range(rows.starts[-1]):
        old, new, root = theta[cell], update[cell], math.sqrt(theta[cell])
        slope.position[cell] = root
        # Far below its update a probability's gradient overshoots, so EM's own step bounds it.
        slope.direction[cell] = (new - old) / (2 * root) if new < 9 * old else 2 * (math.sqrt(new) - root)


@inlined
def leap_tables(rows: TableRows, metric: Floats, theta: Floats, update: Floats, trial: Floats) -> None:
    """Turn the position in `trial` into tables. It is a guess at where EM is heading from `theta`, by `update`."""
    for row in range(len(rows.starts) - 1):
        if not metric[rows.starts[row]] > 0:
            for cell in _cells(rows, row):
                trial[cell] = update[cell]
            continue
        for cell in _cells(rows, row):
            floor = _LEAP_FLOOR if update[cell] > theta[cell] else min(_LEAP_FLOOR, update[cell])
            trial[cell] = max(trial[cell] * trial[cell], floor) if update[cell] > 0 else 0.0
        total = _sum(trial, rows, row)
        for cell in _cells(rows, row):
            trial[cell] /= total


@inlined
def revive_tables(rows: TableRows, theta: Floats, trial: Floats) -> bool:
    """Raise the probabilities that the update in `trial` grows, but from so low that the gain is too small to see.

    False if there are none.
    """
    any_stirring = False
    for cell in range(rows.starts[-1]):
        if theta[cell] < _DORMANT and trial[cell] > _STIRRING * theta[cell]:
            trial[cell], any_stirring = _REVIVED, True
        trial[cell] *= rows.free[cell]
    _normalise_rows(rows, trial, trial)
    return any_stirring
