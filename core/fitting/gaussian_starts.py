"""Starting values for the Gaussian children of a hidden variable, in the manner of k-means++."""

import numpy as np
from numpy.random import Generator

from core.arrays import Floats, Ints
from core.data.encoding import Sample
from core.fitting.hidden import Hidden

_POOL_ROWS, _POOL_ROWS_PER_STATE = 400, 40
_TRIALS = 3
_LEAST_VARIANCE = 1e-4


def state_means(theta: Floats, one: Hidden) -> Floats:
    """State × the columns of all its Gaussian children, averaged over their other parents."""
    means = (theta[cells[:, :, 1 : 1 + layout.columns]].mean(axis=1) for layout, cells in one.gaussian_cells)
    return np.hstack([np.empty((one.size, 0)), *means])


def seed_means(theta: Floats, one: Hidden, states: slice, sample: Sample, random: Generator) -> Ints:
    """Centre each of these states on a row that is likely to be far from the other states. Gives those rows."""
    rows, points = _pool(one, sample, random)
    means, seeded = state_means(theta, one), range(one.size)[states]
    distances = np.full(len(rows), np.inf)
    for state in set(range(one.size)) - set(seeded):
        np.minimum(distances, _distances(points, means[state]), out=distances)
    chosen, filled = [], _filled(points)
    for state in seeded:
        running = distances.cumsum()
        if 0 < running[-1] < np.inf:
            trials = running[:-1].searchsorted(random.random(_TRIALS) * running[-1], side="right")
        else:
            trials = random.integers(len(rows), size=1)
        after = np.minimum(distances, _distances(points, filled[trials]))
        best = after.sum(axis=1).argmin()
        distances, means[state] = after[best], filled[trials[best]]
        chosen.append(rows[trials[best]])
    _move_means(theta, one, means)

    squares = (points - means[_nearest(points, means)]) ** 2
    variances = _filled(squares).sum(axis=0) / np.maximum(np.isfinite(squares).sum(axis=0), 1) + _LEAST_VARIANCE
    for (layout, cells), own in zip(one.gaussian_cells, _by_child(one, variances), strict=True):
        theta[cells[states, :, 1 + layout.columns :]] = np.diag(own).ravel() if layout.is_full else own
    return np.array(chosen)


def part_means(theta: Floats, one: Hidden, a: int, b: int, sample: Sample, random: Generator) -> None:
    """Move two states that have one mean apart, toward and away from one of their rows."""
    (_, points), means = _pool(one, sample, random), state_means(theta, one)
    own = np.isin(_nearest(points, means), (a, b))
    step = _filled(points[own.argmax()] - means[a]) / 2
    means[a], means[b] = means[a] + step, means[b] - step
    _move_means(theta, one, means)


def _pool(one: Hidden, sample: Sample, random: Generator) -> tuple[Ints, Floats]:
    """Some rows, and their numbers in standard units."""
    rows = sample.draw_rows(random, _POOL_ROWS + _POOL_ROWS_PER_STATE * one.size)
    points = [
        (column[rows] - centre) / spread
        for layout, _ in one.gaussian_cells
        for column, centre, spread in zip(sample.numbers[layout.variable], *layout.scale, strict=True)
    ]
    return rows, np.array(points).T


def _filled(points: Floats) -> Floats:
    return np.where(np.isnan(points), 0.0, points)


def _distances(points: Floats, means: Floats) -> Floats:
    """To one mean or several: squared, over the cells that are not missing."""
    return np.asarray(np.fmax((points.T - means[..., None]) ** 2, 0).sum(axis=-2))


def _nearest(points: Floats, means: Floats) -> Ints:
    partial = np.isfinite(points) @ (means**2).T - 2 * _filled(points) @ means.T
    return np.asarray(partial.argmin(axis=1))


def _by_child(one: Hidden, values: Floats) -> list[Floats]:
    return np.split(values, np.cumsum([layout.columns for layout, _ in one.gaussian_cells])[:-1], axis=-1)


def _move_means(theta: Floats, one: Hidden, means: Floats) -> None:
    """Keeps the differences that other parents make."""
    for (layout, cells), shift in zip(one.gaussian_cells, _by_child(one, means - state_means(theta, one)), strict=True):
        theta[cells[:, :, 1 : 1 + layout.columns]] += shift[:, None, :]
