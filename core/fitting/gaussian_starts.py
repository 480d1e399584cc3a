"""Starting values for the Gaussian children of a hidden variable, in the manner of k-means++."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from core.arrays import Floats, Ints
from core.data.encoding import Sample
from core.fitting.hidden import Hidden
from core.fitting.seeding import nearest_centres, seed_centres
from core.gaussian_rows import GaussianRows

_POOL_ROWS, _POOL_ROWS_PER_STATE = 400, 40
_TRIALS = 3
_LEAST_VARIANCE = 1e-4


def state_means(theta: Floats, one: Hidden) -> Floats:
    """State × the columns of all its Gaussian children, averaged over their other parents."""
    means = [theta[cells[:, :, 1 : 1 + own.columns]].sum(axis=1) / cells.shape[1] for own, cells in one.gaussian_cells]
    return np.concatenate([np.empty((one.size, 0)), *means], axis=1)


def seed_means(theta: Floats, one: Hidden, states: slice, sample: Sample, random: Generator) -> Ints:
    """Centre each of these states on a row that is likely to be far from the other states. Gives those rows."""
    (rows, points), before, seeded = _pool(one, sample, random), state_means(theta, one), range(one.size)[states]
    means = before.copy()
    chosen, variances = seed_centres(points, means, seeded.start, random.random((len(seeded), _TRIALS)))
    _shift_means(theta, one, means - before)
    for layout, cells, own in _by_child(one, variances + _LEAST_VARIANCE):
        theta[cells[states, :, 1 + layout.columns :]] = np.diag(own).ravel() if layout.is_full else own
    return rows[chosen]


def part_means(theta: Floats, one: Hidden, a: int, b: int, sample: Sample, random: Generator) -> None:
    """Move two states that have one mean apart, toward and away from one of their rows."""
    (_, points), means = _pool(one, sample, random), state_means(theta, one)
    _, nearest = nearest_centres(points, means, 0, 0)
    point, shifts = points[:, ((nearest == a) | (nearest == b)).argmax()], np.zeros(means.shape)
    shifts[a] = np.where(np.isnan(point), 0.0, point - means[a]) / 2
    shifts[b] = -shifts[a]
    _shift_means(theta, one, shifts)


def _pool(one: Hidden, sample: Sample, random: Generator) -> tuple[Ints, Floats]:
    """Some rows, and their numbers in standard units, as column × row."""
    rows, parts = sample.draw_rows(random, _POOL_ROWS + _POOL_ROWS_PER_STATE * one.size), []
    for layout, _ in one.gaussian_cells:
        points = np.array([column.take(rows) for column in sample.numbers[layout.variable]])
        parts.append((points - layout.scale.centre[:, None]) / layout.scale.spread[:, None])
    return rows, np.concatenate(parts)


def _by_child(one: Hidden, values: Floats) -> Iterator[tuple[GaussianRows, Ints, Floats]]:
    """Each Gaussian child, its cells, and its columns of `values`."""
    for layout, cells in one.gaussian_cells:
        yield layout, cells, values[..., : layout.columns]
        values = values[..., layout.columns :]


def _shift_means(theta: Floats, one: Hidden, shifts: Floats) -> None:
    """Keeps the differences that other parents make."""
    for layout, cells, own in _by_child(one, shifts):
        theta[cells[:, :, 1 : 1 + layout.columns]] += own[:, None, :]
