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
    chosen = []
    for state in seeded:
        total = distances.sum()
        trials = (
            random.choice(len(rows), _TRIALS, p=distances / total)
            if 0 < total < np.inf
            else random.integers(len(rows), size=1)
        )
        after = [np.minimum(distances, _distances(points, np.nan_to_num(points[trial]))) for trial in trials]
        best = int(np.argmin(np.sum(after, axis=1)))
        distances, means[state] = after[best], np.nan_to_num(points[trials[best]])
        chosen.append(rows[trials[best]])
    _move_means(theta, one, means)

    squares = (points - means[_nearest(points, means)]) ** 2
    variances = np.nansum(squares, axis=0) / np.maximum(np.isfinite(squares).sum(axis=0), 1) + _LEAST_VARIANCE
    for (layout, cells), own in zip(one.gaussian_cells, _by_child(one, variances), strict=True):
        theta[cells[states, :, 1 + layout.columns :]] = np.diag(own).ravel() if layout.is_full else own
    return np.array(chosen)


def part_means(theta: Floats, one: Hidden, a: int, b: int, sample: Sample, random: Generator) -> None:
    """Move two states that have one mean apart, toward and away from one of their rows."""
    (_, points), means = _pool(one, sample, random), state_means(theta, one)
    own = np.isin(_nearest(points, means), (a, b))
    step = np.nan_to_num(points[own.argmax()] - means[a]) / 2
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


def _distances(points: Floats, mean: Floats) -> Floats:
    """Squared, over the cells that are not missing."""
    return np.asarray(np.fmax((points - mean) ** 2, 0).sum(axis=1))


def _nearest(points: Floats, means: Floats) -> Ints:
    partial = np.isfinite(points) @ (means**2).T - 2 * np.nan_to_num(points) @ means.T
    return np.asarray(partial.argmin(axis=1))


def _by_child(one: Hidden, values: Floats) -> list[Floats]:
    return np.split(values, np.cumsum([layout.columns for layout, _ in one.gaussian_cells])[:-1], axis=-1)


def _move_means(theta: Floats, one: Hidden, means: Floats) -> None:
    """Keeps the differences that other parents make."""
    for (layout, cells), shift in zip(one.gaussian_cells, _by_child(one, means - state_means(theta, one)), strict=True):
        theta[cells[:, :, 1 : 1 + layout.columns]] += shift[:, None, :]
