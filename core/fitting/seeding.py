"""K-means++ on a pool of points, given as column × point. NaN is a missing cell."""

import math

import numpy as np

from core.arrays import Floats, Ints
from core.compiled import inlined, kernel
from core.lanes import dot


@kernel
def seed_centres(points: Floats, centres: Floats, first: int, draws: Floats) -> tuple[Ints, Floats]:
    """Put the centres from `first` on points that are likely to be far from the other centres.

    `draws` has a row of uniform numbers for each: the best of so many trials is kept. Gives the chosen points, and
    each column's variance about the nearest centres.
    """
    columns, count = points.shape
    least, nearest = nearest_centres(points, centres, first, first + len(draws))
    chosen, own, ones = np.zeros(len(draws), np.int64), np.empty(count), np.ones(count)
    for number in range(len(draws)):
        centre, total, best = centres[first + number], dot(least, ones), math.inf
        for draw in draws[number]:
            trial = _pick(least, draw * total) if 0 < total < math.inf else int(draw * count)
            _move_to(points, trial, centre)
            _measure(points, centre, own)
            for point in range(count):
                own[point] = min(own[point], least[point])
            if dot(own, ones) < best:
                chosen[number], best = trial, dot(own, ones)
        _move_to(points, chosen[number], centre)
        _attract(points, centres, first + number, own, least, nearest)

    variances = np.empty(columns)
    for column in range(columns):
        squares, seen = 0.0, 0
        for point, value in enumerate(points[column]):
            if not math.isnan(value):
                offset = value - centres[nearest[point], column]
                squares, seen = squares + offset * offset, seen + 1
        variances[column] = squares / max(seen, 1)
    return chosen, variances


@kernel
def nearest_centres(points: Floats, centres: Floats, skipped_from: int, skipped_to: int) -> tuple[Floats, Ints]:
    """Each point's least squared distance, and to which centre."""
    count = points.shape[1]
    least, nearest, own = np.full(count, math.inf), np.zeros(count, np.int64), np.empty(count)
    for centre in range(len(centres)):
        if not skipped_from <= centre < skipped_to:
            _attract(points, centres, centre, own, least, nearest)
    return least, nearest


@inlined
def _attract(points: Floats, centres: Floats, centre: int, own: Floats, least: Floats, nearest: Ints) -> None:
    _measure(points, centres[centre], own)
    for point in range(len(own)):
        nearest[point] = centre if own[point] < least[point] else nearest[point]
        least[point] = min(own[point], least[point])


@inlined
def _measure(points: Floats, centre: Floats, distances: Floats) -> None:
    for point in range(len(distances)):
        distances[point] = 0.0
    for column in range(len(centre)):
        values, middle = points[column], centre[column]
        for point in range(len(distances)):
            square = (values[point] - middle) * (values[point] - middle)
            distances[point] += square if square > 0 else 0.0


@inlined
def _move_to(points: Floats, point: int, centre: Floats) -> None:
    for column in range(len(centre)):
        centre[column] = 0.0 if math.isnan(points[column, point]) else points[column, point]


@inlined
def _pick(weights: Floats, level: float) -> int:
    for point in range(len(weights) - 1):
        level -= weights[point]
        if level < 0:
            return point
    return len(weights) - 1
