"""K-means' pass over the data: each point goes to the centre nearest in the columns that it observes."""

import math

import numpy as np

from core.arrays import Floats
from core.compiled import inlined, kernel
from core.inference.points import STRIDE, Points, gather_weights
from core.lanes import Lanes, if_less, lanes_of_width, load, multiply_add, splat, store

_EIGHT = lanes_of_width(8)


@inlined
def _add_square(total: Lanes, difference: Lanes, has_gaps: bool) -> Lanes:
    if has_gaps:
        difference = if_less(difference, math.inf, difference, 0.0)  # NaN is less than nothing
    return multiply_add(difference, difference, total)


@inlined
def _assign(values: Floats, count: int, centres: Floats, has_gaps: bool, distances: Floats, nearest: Floats) -> None:
    zeros, last = splat(0.0, _EIGHT), len(centres) - 1
    for at in range(0, count, 8):
        least, chosen = zeros + math.inf, zeros
        for a in range(0, len(centres), 4):  # four at once keep the processor busy
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            tile = (zeros, zeros, zeros, zeros)
            for j in range(centres.shape[1]):
                x = load(values, j * STRIDE + at, _EIGHT)
                tile = (
                    _add_square(tile[0], x - centres[a, j], has_gaps),
                    _add_square(tile[1], x - centres[b, j], has_gaps),
                    _add_square(tile[2], x - centres[c, j], has_gaps),
                    _add_square(tile[3], x - centres[d, j], has_gaps),
                )
            for i in range(4):
                least, chosen = if_less(tile[i], least, tile[i], least), if_less(tile[i], least, float(a + i), chosen)
        store(distances, at, least)
        store(nearest, at, chosen)


@kernel
def nearest_pass(points: Points, centres: Floats, weights: Floats, sums: Floats) -> Floats:
    """Gives each vector's inertia. `centres` is vector × centre × column, and `weights` as for `mixture_pass`.

    A row of `sums` gets a centre's weight, its points' sums, and for each column the weight that lacks it.
    """
    vectors, _, columns = centres.shape
    inertia, own, distances, nearest = np.zeros(vectors), np.zeros(STRIDE), np.zeros(STRIDE), np.zeros(STRIDE)
    for vector in range(vectors):
        for block, values in enumerate(points.blocks):
            count, subtotal = gather_weights(points, block, weights[min(vector, len(weights) - 1)], own), 0.0
            segments = points.block_segments[block], points.block_segments[block + 1]
            has_gaps = points.missing_start[segments[1]] > points.missing_start[segments[0]]
            if has_gaps:
                _assign(values, count, centres[vector], True, distances, nearest)
            else:
                _assign(values, count, centres[vector], False, distances, nearest)
            into = sums[vector]
            for at in range(np.uint64(count)):
                centre, weight = np.uint64(nearest[at]), own[at]
                subtotal += weight * distances[at]
                into[centre, 0] += weight
                for j in range(np.uint64(columns)):
                    if has_gaps and math.isnan(values[j, at]):
                        into[centre, np.uint64(1 + columns) + j] += weight
                    else:
                        into[centre, np.uint64(1) + j] += weight * values[j, at]
            inertia[vector] += subtotal
    return inertia
