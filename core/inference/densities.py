"""Gaussian log densities and weighted sums, a block of rows at a time with rows in vector lanes.

A missing cell is set to its conditional mean under each component. The density of the completed row is then that of
the observed cells but for a constant, and the sums lack only the conditional covariance, so that one code serves
complete and incomplete rows.
"""

import math
from typing import NamedTuple

import numpy as np

from core.arrays import Flags, Floats
from core.compiled import inlined, kernel
from core.inference.points import BLOCK_ROWS, STRIDE, Points, gather_weights
from core.lanes import (
    Lanes,
    exp,
    if_less,
    lane_sum,
    lanes_of_width,
    larger,
    load,
    log_scaled,
    multiply_add,
    splat,
    store,
)

TILE = 4  # columns handled at once; matrices are padded to a multiple
_FOUR, _EIGHT = lanes_of_width(4), lanes_of_width(8)
_LOG_TWO_PI = math.log(2 * math.pi)
_NEGLIGIBLE = 1e-150  # a smaller share would only bring slow subnormal numbers
_Tile = tuple[Lanes, Lanes, Lanes, Lanes]


class Components(NamedTuple):
    """As vector × configuration × …. Unless `is_full`, the matrices have one row: their diagonal."""

    means: Floats
    whitening: Floats  # the inverse of the covariance's Cholesky factor, padded
    precision: Floats
    log_norm: Floats  # the log density at the mean
    is_full: bool


class _Work(NamedTuple):
    """All but the last have rows of STRIDE values."""

    deviations: Floats  # of a block from one mean
    spare: Floats
    positions: Floats  # 0, 1, 2, …
    weights: Floats  # a row per configuration: log densities, then the weight of each point there
    small: Floats  # the conditional covariance of a segment's missing cells


@kernel
def _new_work(columns: int, configurations: int) -> _Work:
    padded = (columns + TILE - 1) // TILE * TILE
    rows, positions = np.zeros((2 * padded + configurations, STRIDE)), np.arange(STRIDE).astype(np.float64)
    return _Work(rows[:padded], rows[padded : 2 * padded], positions, rows[2 * padded :], np.empty((columns, columns)))


@inlined
def _invert(matrix: Floats, size: int) -> float:
    """In place, for a positive definite corner. Gives the log determinant that it had."""
    log_determinant = 0.0
    for k in range(size):
        pivot = matrix[k, k]
        log_determinant, matrix[k, k] = log_determinant + math.log(pivot), 1.0
        for j in range(size):
            matrix[k, j] /= pivot
        for i in range(size):
            if i != k:
                factor, matrix[i, k] = matrix[i, k], 0.0
                for j in range(size):
                    matrix[i, j] -= factor * matrix[k, j]
    return log_determinant


@inlined
def _complete(
    points: Points, segment: int, first: int, end: int, precision: Floats, is_full: bool, work: _Work
) -> float:
    """Set the segment's missing deviations, and `work.small`. Gives what to add to its log densities."""
    missing, deviations = (
        points.missing[points.missing_start[segment] : points.missing_start[segment + 1]],
        work.deviations,
    )
    if not is_full:
        log_determinant = 0.0
        for column in missing:
            log_determinant += math.log(precision[0, column])
            deviations[column, first:end] = 0.0
        return (len(missing) * _LOG_TWO_PI - log_determinant) / 2

    for a in range(len(missing)):
        for b in range(len(missing)):
            work.small[a, b] = precision[missing[a], missing[b]]
    log_determinant = _invert(work.small, len(missing))
    for at in range(first, end, 4):  # one Newton step is exact, whatever the cells held
        for a, column in enumerate(missing):
            pull = splat(0.0, _FOUR)
            for j in range(precision.shape[1]):
                pull = multiply_add(load(deviations, j * STRIDE + at, _FOUR), precision[column, j], pull)
            store(work.spare, 4 * a, if_less(load(work.positions, at, _FOUR), float(end), pull, 0.0))
        for a, column in enumerate(missing):
            value = load(deviations, column * STRIDE + at, _FOUR)
            for b in range(len(missing)):
                value = multiply_add(load(work.spare, 4 * b, _FOUR), -work.small[a, b], value)
            store(deviations, column * STRIDE + at, value)
    return (len(missing) * _LOG_TWO_PI - log_determinant) / 2


@inlined
def _deviate(points: Points, block: int, count: int, mean: Floats, deviations: Floats) -> None:
    values = points.blocks[block]
    for column in range(len(mean)):
        centre = mean[column]
        for at in range(column * STRIDE, column * STRIDE + count, 8):
            store(deviations, at, load(values, at, _EIGHT) - centre)


@inlined
def _add_column(tile: _Tile, values: Lanes, matrix: Floats, row: int, column: int) -> _Tile:
    return (
        multiply_add(values, matrix[row, column], tile[0]),
        multiply_add(values, matrix[row + 1, column], tile[1]),
        multiply_add(values, matrix[row + 2, column], tile[2]),
        multiply_add(values, matrix[row + 3, column], tile[3]),
    )


@kernel
def _block_densities(points: Points, block: int, parts: Components, vector: int, part: int, work: _Work) -> None:
    """Into `work.weights[part]`."""
    start, zeros = block * BLOCK_ROWS, splat(0.0, _EIGHT)
    count, columns = min(BLOCK_ROWS, len(points.row) - start), parts.means.shape[2]
    whitening, precision, out = parts.whitening[vector, part], parts.precision[vector, part], work.weights[part]
    _deviate(points, block, count, parts.means[vector, part], work.deviations)
    for segment in range(points.block_segments[block], points.block_segments[block + 1]):
        first, end = points.segment_start[segment] - start, points.segment_start[segment + 1] - start
        peak = parts.log_norm[vector, part] + _complete(points, segment, first, end, precision, parts.is_full, work)
        for at in range(first, end, 8):
            store(out, at, zeros + peak)
    for at in range(0, count, 8):
        distance = zeros
        if parts.is_full:
            for row in range(0, columns, TILE):
                tile = (zeros, zeros, zeros, zeros)
                for j in range(min(row + TILE, columns)):
                    tile = _add_column(tile, load(work.deviations, j * STRIDE + at, _EIGHT), whitening, row, j)
                distance = distance + multiply_add(tile[0], tile[0], tile[1] * tile[1])
                distance = distance + multiply_add(tile[2], tile[2], tile[3] * tile[3])
        else:
            for j in range(columns):
                deviation = load(work.deviations, j * STRIDE + at, _EIGHT)
                distance = multiply_add(deviation * precision[0, j], deviation, distance)
        store(out, at, multiply_add(distance, -0.5, load(out, at, _EIGHT)))


@inlined
def _add_products(tile: _Tile, values: Lanes, rows: Floats, at: int) -> _Tile:
    return (
        multiply_add(values, load(rows, at, _FOUR), tile[0]),
        multiply_add(values, load(rows, at + STRIDE, _FOUR), tile[1]),
        multiply_add(values, load(rows, at + 2 * STRIDE, _FOUR), tile[2]),
        multiply_add(values, load(rows, at + 3 * STRIDE, _FOUR), tile[3]),
    )


@inlined
def _add_lower_products(weighted: Floats, deviations: Floats, count: int, columns: int, products: Floats) -> None:
    zeros = splat(0.0, _FOUR)
    for row in range(0, columns, TILE):
        for j in range(0, min(row + TILE, columns), 2):
            left = right = (zeros, zeros, zeros, zeros)
            for at in range(0, count, 4):
                left = _add_products(left, load(deviations, j * STRIDE + at, _FOUR), weighted, row * STRIDE + at)
                right = _add_products(
                    right, load(deviations, (j + 1) * STRIDE + at, _FOUR), weighted, row * STRIDE + at
                )
            for i in range(TILE):
                if j <= row + i < columns:
                    products[(row + i) * columns + j] += lane_sum(left[i])
                if j < row + i < columns:
                    products[(row + i) * columns + j + 1] += lane_sum(right[i])


@kernel
def _block_sums(
    points: Points, block: int, parts: Components, vector: int, part: int, work: _Work, row: Floats
) -> None:
    """Add to a `row` of statistics, by `work.weights[part]`. Of a full matrix, only the lower half."""
    start, zeros = block * BLOCK_ROWS, splat(0.0, _EIGHT)
    count, columns = min(BLOCK_ROWS, len(points.row) - start), parts.means.shape[2]
    weights, precision, products = work.weights[part], parts.precision[vector, part], row[1 + columns :]
    weights[count:] = 0.0
    _deviate(points, block, count, parts.means[vector, part], work.deviations)
    for segment in range(points.block_segments[block], points.block_segments[block + 1]):
        first, end = points.segment_start[segment] - start, points.segment_start[segment + 1] - start
        _complete(points, segment, first, end, precision, parts.is_full, work)
        inside = zeros
        for at in range(first, end, 8):
            inside = inside + if_less(load(work.positions, at, _EIGHT), float(end), load(weights, at, _EIGHT), 0.0)
        weight = lane_sum(inside)
        row[0] += weight
        missing = points.missing[points.missing_start[segment] : points.missing_start[segment + 1]]
        for a, column in enumerate(missing):
            if parts.is_full:
                for b in range(a + 1):
                    products[column * columns + missing[b]] += weight * work.small[a, b]
            else:
                products[column] += weight / precision[0, column]
    for j in range(columns):
        sums, squares = zeros, zeros
        for at in range(0, count, 8):
            deviation = load(work.deviations, j * STRIDE + at, _EIGHT)
            weighted = deviation * load(weights, at, _EIGHT)
            if parts.is_full:
                store(work.spare, j * STRIDE + at, weighted)
            sums, squares = sums + weighted, multiply_add(weighted, deviation, squares)
        row[1 + j] += lane_sum(sums)
        if not parts.is_full:
            products[j] += lane_sum(squares)
    if parts.is_full:
        _add_lower_products(work.spare, work.deviations, count, columns, products)


@kernel
def log_densities(points: Points, parts: Components, needed: Flags, logs: Floats, offsets: Floats) -> None:
    """Into `logs` (vector × row × configuration), less each row's largest, which is added to `offsets`.

    `needed` is block × configuration: where the observed parents allow it.
    """
    vectors, configurations, columns = parts.means.shape
    work = _new_work(columns, configurations)
    for vector in range(vectors):
        for block in range(len(points.blocks)):
            for part in range(configurations):
                if needed[block, part]:
                    _block_densities(points, block, parts, vector, part, work)
                else:
                    work.weights[part] = -math.inf
            for at, row in enumerate(points.row[block * BLOCK_ROWS : (block + 1) * BLOCK_ROWS]):
                peak = -math.inf
                for part in range(configurations):
                    peak = max(peak, work.weights[part, at])
                for part in range(configurations):
                    logs[vector, row, part] = work.weights[part, at] - peak
                offsets[vector, row] += peak + points.log_unit[block * BLOCK_ROWS + at]


@kernel
def add_sums(points: Points, parts: Components, needed: Flags, flows: Floats, statistics: Floats) -> None:
    """`flows` is vector × row × configuration, and `statistics` vector × configuration × cell."""
    vectors, configurations, columns = parts.means.shape
    work = _new_work(columns, configurations)
    for vector in range(vectors):
        for block in range(len(points.blocks)):
            for part in range(configurations):
                if needed[block, part]:
                    for at, row in enumerate(points.row[block * BLOCK_ROWS : (block + 1) * BLOCK_ROWS]):
                        work.weights[part, at] = flows[vector, row, part]
                    _block_sums(points, block, parts, vector, part, work, statistics[vector, part])


@kernel
def mixture_pass(points: Points, parts: Components, weights: Floats, statistics: Floats) -> Floats:
    """The whole E-step of a plain mixture, whose `log_norm` includes the components' shares. Gives log-likelihoods.

    `weights` is vector × row, or one row for all vectors.
    """
    vectors, configurations, columns = parts.means.shape
    work, loglik, own = _new_work(columns, configurations), np.zeros(vectors), np.zeros(STRIDE)
    zeros, shares = splat(0.0, _EIGHT), work.weights
    for vector in range(vectors):
        for block in range(len(points.blocks)):
            count, subtotal = gather_weights(points, block, weights[min(vector, len(weights) - 1)], own), zeros
            for part in range(configurations):
                _block_densities(points, block, parts, vector, part, work)
            for at in range(0, count, 8):
                cells, peak, total = range(at, configurations * STRIDE, STRIDE), zeros - math.inf, zeros
                for cell in cells:
                    peak = larger(peak, load(shares, cell, _EIGHT))
                for cell in cells:
                    share = exp(load(shares, cell, _EIGHT) - peak)
                    share = if_less(share, _NEGLIGIBLE, 0.0, share)
                    store(shares, cell, share)
                    total = total + share
                weight = load(own, at, _EIGHT)
                subtotal = subtotal + if_less(0.0, weight, weight * (peak + log_scaled(total, zeros)), 0.0)
                weight = weight / total
                for cell in cells:
                    store(shares, cell, load(shares, cell, _EIGHT) * weight)
            units = 0.0
            for at in range(count):
                units += own[at] * points.log_unit[block * BLOCK_ROWS + at]
            loglik[vector] += lane_sum(subtotal) + units
            for part in range(configurations):
                _block_sums(points, block, parts, vector, part, work, statistics[vector, part])
    return loglik
