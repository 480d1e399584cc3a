"""K-means' pass over the data: each point goes to the centre nearest in the columns that it observes."""

import math

import numpy as np

from core.arrays import Floats
from core.compiled import inlined, kernel, signed
from core.inference.points import STRIDE, Points, gather_weights
from core.lanes import Lanes, if_less, lane, lane_sum, lanes_of_width, load, multiply_add, splat, store, with_lane

_ONE, _FOUR, _EIGHT = map(lanes_of_width, (1, 4, 8))
_Best = tuple[Lanes, Lanes]  # the least distance so far, and its centre


@inlined
def _add_square(total: Lanes, difference: Lanes, has_gaps: bool) -> Lanes:
    if has_gaps:
        difference = if_less(difference, math.inf, difference, 0.0)  # NaN is less than nothing
    return multiply_add(difference, difference, total)


@inlined
def _nearer(values: Floats, at: int, centres: Floats, first: int, many: int, has_gaps: bool, best: _Best) -> _Best:
    """Try `many` centres at once, up to four, which keeps the processor busy."""
    zeros = splat(0.0, _EIGHT)
    tile, (least, chosen) = (zeros, zeros, zeros, zeros), best
    for j in range(centres.shape[1]):
        x = load(values, j * STRIDE + at, _EIGHT)
        tile = (
            _add_square(tile[0], x - centres[first, j], has_gaps),
            _add_square(tile[1], x - centres[first + 1, j], has_gaps) if many > 1 else zeros,
            _add_square(tile[2], x - centres[first + 2, j], has_gaps) if many > 2 else zeros,
            _add_square(tile[3], x - centres[first + 3, j], has_gaps) if many > 2 else zeros,
        )
    for i in range(many):
        least, chosen = if_less(tile[i], least, tile[i], least), if_less(tile[i], least, float(first + i), chosen)
    return least, chosen


@inlined
def _assign(values: Floats, count: int, centres: Floats, has_gaps: bool, weights: Floats, nearest: Floats) -> float:
    """Gives the block's inertia."""
    inertia = zeros = splat(0.0, _EIGHT)
    for at in range(0, count, 8):
        best = zeros + math.inf, zeros
        for first in range(0, len(centres) - 3, 4):
            best = _nearer(values, at, centres, first, signed(4), has_gaps, best)
        if len(centres) & 2:
            best = _nearer(values, at, centres, len(centres) & ~3, signed(2), has_gaps, best)
        if len(centres) & 1:
            best = _nearer(values, at, centres, len(centres) - 1, signed(1), has_gaps, best)
        inertia = multiply_add(best[0], load(weights, at, _EIGHT), inertia)
        store(nearest, at, best[1])
    return lane_sum(inertia)


@inlined
def _add_points(values: Floats, count: int, weights: Floats, nearest: Floats, sums: Floats) -> None:
    """Four points by four columns at a time, turned so that each point's columns share a vector."""
    columns, width = len(values), sums.shape[1]
    for at in range(0, count, 4):
        rows = load(nearest, at, _FOUR) * float(width)
        starts = signed(lane(rows, 0)), signed(lane(rows, 1)), signed(lane(rows, 2)), signed(lane(rows, 3))
        own = load(weights, at, _FOUR)
        for j in range(0, columns - 3, 4):
            a, b = load(values, j * STRIDE + at, _FOUR), load(values, (j + 1) * STRIDE + at, _FOUR)
            c, d = load(values, (j + 2) * STRIDE + at, _FOUR), load(values, (j + 3) * STRIDE + at, _FOUR)
            for i in range(4):
                point = with_lane(
                    with_lane(with_lane(splat(lane(a, i), a), lane(b, i), 1), lane(c, i), 2), lane(d, i), 3
                )
                cell = starts[i] + 1 + j
                store(sums, cell, multiply_add(point, lane(own, i), load(sums, cell, _FOUR)))
        for j in range(columns & ~3, columns):
            _add_each(sums, starts, 1 + j, load(values, j * STRIDE + at, _FOUR) * own)
        _add_each(sums, starts, 0, own)


@inlined
def _add_each(sums: Floats, starts: tuple[int, int, int, int], column: int, values: Lanes) -> None:
    for i in range(4):
        store(sums, starts[i] + column, load(sums, starts[i] + column, _ONE) + lane(values, i))


@inlined
def _add_incomplete_points(values: Floats, count: int, weights: Floats, nearest: Floats, sums: Floats) -> None:
    for at in range(count):
        centre = signed(nearest[at])
        sums[centre, 0] += weights[at]
        for j in range(len(values)):
            if math.isnan(values[j, at]):
                sums[centre, 1 + len(values) + j] += weights[at]
            else:
                sums[centre, 1 + j] += weights[at] * values[j, at]


@kernel
def nearest_pass(points: Points, centres: Floats, weights: Floats, sums: Floats) -> Floats:
    """Gives each vector's inertia. `centres` is vector × centre × column, and `weights` as for `mixture_pass`.

    A row of `sums` gets a centre's weight, its points' sums, and for each column the weight that lacks it.
    """
    inertia, own, nearest = np.zeros(len(centres)), np.zeros(STRIDE), np.zeros(STRIDE)
    for block, values in enumerate(points.blocks):
        segments = points.block_segments[block], points.block_segments[block + 1]
        for vector in range(len(centres)):
            count = gather_weights(points, block, weights[min(vector, len(weights) - 1)], own)
            if points.missing_start[segments[1]] > points.missing_start[segments[0]]:
                inertia[vector] += _assign(values, count, centres[vector], True, own, nearest)
                _add_incomplete_points(values, count, own, nearest, sums[vector])
            else:
                inertia[vector] += _assign(values, count, centres[vector], False, own, nearest)
                _add_points(values, count, own, nearest, sums[vector])
    return inertia
