"""One Gaussian variable's M-step. Each method writes that variable's part of the arrays that it is given."""

from typing import NamedTuple

import numpy as np

from core.arrays import Flags, Floats, Ints
from core.distributions.steps import EmSteps, Slope
from core.gaussian_rows import GaussianRows
from core.knowledge import Knowledge

# The least variance in any direction, in standard units. Lower, and rounding would show in the likelihood.
VARIANCE_FLOOR = 1e-8
_SPIKE_RATIO = 0.01
_MOST_LOG_LEAP = 2.0


class Collapse(NamedTuple):
    configurations: Flags
    in_data: bool  # constant or collinear columns put every configuration on the floor alike


class Gaussian:
    def __init__(self, layout: GaussianRows, known: Knowledge) -> None:
        self.layout, self._given = layout, known.given
        self._means_move = bool(layout.means(known.free).any())
        self._covariances_move = bool(layout.covariances(known.free).any())

    @property
    def free_parameters(self) -> int:
        spec, (configurations, columns) = self.layout.spec, self.layout.means(self._given).shape
        each = {"full": columns * (columns + 1) // 2, "diagonal": columns, "spherical": 1}[spec.covariance]
        covariances = each * (1 if spec.tied else configurations)
        return int(configurations * columns * self._means_move + covariances * self._covariances_move)

    def maximise(self, thetas: Floats, steps: EmSteps) -> None:
        self._update(thetas, steps.counts, steps.update)
        for vector in range(len(steps.gain_in_q)):
            steps.gain_in_q[vector] += self._gain_in_q(steps.counts[vector], thetas[vector], steps.update[vector])
        if len(steps.slope.position):
            self._write_slopes(thetas, steps.counts, steps.update, steps.slope)

    def _update(self, thetas: Floats, statistics: Floats, updates: Floats) -> None:
        layout = self.layout
        weights = layout.weights(statistics)[..., None]
        reached = weights > 1e-200
        weights = np.where(reached, weights, 1.0)
        shift = layout.means(statistics) / weights * self._means_move
        layout.means(updates)[:] = np.where(reached, layout.means(thetas) + shift, layout.means(self._given))
        squared = shift[..., None, :] * (shift[..., None] if layout.is_full else shift[..., None, :])
        covariances = layout.covariances(statistics) / weights[..., None] - squared
        layout.covariances(updates)[:] = np.where(reached[..., None], covariances, layout.covariances(self._given))
        self.constrain(updates, layout.weights(statistics) + 1e-300)

    def constrain(self, thetas: Floats, weights: Floats | None = None) -> None:
        """Make `thetas` admissible, in the way that loses the least likelihood."""
        layout = self.layout
        layout.weights(thetas)[:] = 0
        if not self._means_move:
            layout.means(thetas)[:] = layout.means(self._given)
        covariances = layout.covariances(thetas)
        if not self._covariances_move:
            covariances[:] = layout.covariances(self._given)
            return
        if layout.spec.tied:
            each = None if weights is None else np.broadcast_to(weights[..., None, None], covariances.shape)
            covariances[:] = np.average(covariances, axis=-3, weights=each, keepdims=True)
        if layout.spec.covariance == "spherical":
            covariances[:] = covariances.mean(axis=-1, keepdims=True)
        if layout.is_full:
            _raise_to_floor(covariances)
        else:
            np.maximum(covariances, VARIANCE_FLOOR, out=covariances)

    def _gain_in_q(self, statistics: Floats, old: Floats, new: Floats) -> float:
        layout = self.layout
        weights, sums, products = layout.weights(statistics), layout.means(statistics), layout.covariances(statistics)

        def q(theta: Floats) -> float:
            shift, covariances = layout.means(theta) - layout.means(old), layout.covariances(theta)
            cross = shift[:, :, None] * (weights[:, None] * shift / 2 - sums)[:, None, :]
            if not layout.is_full:
                scatter = products[:, 0] + 2 * cross.diagonal(axis1=1, axis2=2)
                return -float((weights[:, None] * np.log(covariances[:, 0]) + scatter / covariances[:, 0]).sum()) / 2
            misfit = np.linalg.solve(covariances, products + cross + cross.swapaxes(1, 2)).trace(axis1=1, axis2=2)
            return -float(weights @ np.linalg.slogdet(covariances)[1] + misfit.sum()) / 2

        return q(new) - q(old)

    def _write_slopes(self, thetas: Floats, statistics: Floats, updates: Floats, slope: Slope) -> None:
        """The coordinates are means, log variances and correlations, each with its information if independent."""
        layout = self.layout
        self._coordinates(thetas, slope.position)
        self._coordinates(updates, slope.direction)
        layout.rows(slope.direction)[:] -= layout.rows(slope.position)
        weights = layout.weights(statistics)[..., None]
        layout.weights(slope.metric)[:] = 0
        layout.means(slope.metric)[:] = weights / (4 * layout.variances(thetas))
        weights = weights.mean(axis=-2, keepdims=True) if layout.spec.tied else weights
        layout.covariances(slope.metric)[:] = weights[..., None] / 8

    def leap(self, position: Floats, update: Floats, theta: Floats) -> None:
        layout = self.layout
        expected = np.log(layout.variances(update))
        variances = np.exp(layout.variances(position).clip(expected - _MOST_LOG_LEAP, expected + _MOST_LOG_LEAP))
        layout.means(theta)[:] = layout.means(position)
        if layout.is_full:
            correlations = np.where(np.eye(layout.columns), 1.0, layout.covariances(position).clip(-1, 1))
            layout.covariances(theta)[:] = correlations * np.sqrt(variances[..., None] * variances[..., None, :])
        else:
            layout.covariances(theta)[..., 0, :] = variances
        self.constrain(theta)

    def collapse(self, theta: Floats, cases: Floats) -> Collapse:
        """`cases` is how many stand behind each configuration."""
        if not self._covariances_move or not cases.any():
            return Collapse(np.zeros(len(cases), np.bool_), in_data=False)
        layout, means = self.layout, self.layout.means(theta)
        covariances = layout.covariances(theta)
        pooled = np.average(covariances, axis=0, weights=cases)
        offsets = (means - np.average(means, axis=0, weights=cases))[:, None, :]
        between = np.average(offsets * (offsets.swapaxes(1, 2) if layout.is_full else offsets), axis=0, weights=cases)
        between = between.mean() if layout.spec.covariance == "spherical" else between
        flat_in_data = self._flat_directions((pooled + between)[None])[0]
        collapsed = self._flat_directions(covariances) > flat_in_data
        return Collapse((collapsed | self._spikes(means, covariances, pooled, cases)) & (cases > 0), bool(flat_in_data))

    def _spikes(self, means: Floats, covariances: Floats, pooled: Floats, cases: Floats) -> Flags:
        """Short of the floor, a component far narrower than the rest is chance if it rests on a handful of cases,
        or on a few more that lie inside another component."""
        is_full, columns = self.layout.is_full, self.layout.columns
        least_cases = (columns if is_full else 1) + 1
        spikes = np.zeros(len(cases), np.bool_)
        for one in np.flatnonzero((cases > 0) & (cases < 5 * least_cases)):
            offsets = means[one] - means
            if is_full:
                ratios = np.linalg.eigvals(np.linalg.solve(pooled, covariances[one])).real
                pulls = np.linalg.solve(covariances, offsets[:, :, None])[:, :, 0]
            else:
                ratios, pulls = covariances[one] / pooled, offsets / covariances[:, 0]
            is_inside = ((offsets * pulls).sum(axis=1) < (columns**0.5 + 2) ** 2)[cases > cases[one]].any()
            spikes[one] = ratios.min() < _SPIKE_RATIO and (is_inside or cases[one] < 2 * least_cases + 0.5)
        return spikes

    def _flat_directions(self, covariances: Floats) -> Ints:
        spreads = np.linalg.eigvalsh(covariances) if self.layout.is_full else covariances[:, 0]
        return np.asarray((spreads < 2 * VARIANCE_FLOOR).sum(axis=1))

    def _coordinates(self, thetas: Floats, position: Floats) -> None:
        layout, variances = self.layout, self.layout.variances(thetas)[..., None, :]
        layout.rows(position)[:] = layout.rows(thetas)
        if layout.is_full:
            correlations = layout.covariances(thetas) / np.sqrt(variances * variances.swapaxes(-1, -2))
            layout.covariances(position)[:] = np.where(np.eye(layout.columns), np.log(variances), correlations)
        else:
            layout.covariances(position)[:] = np.log(variances)


def _raise_to_floor(covariances: Floats) -> None:
    """Clipping eigenvalues is the constrained maximum, so EM still climbs."""
    identity = np.eye(covariances.shape[-1])
    # Past this ratio to the variances a direction is lost in rounding, as with a far outlier.
    margin = identity * (VARIANCE_FLOOR + 1e-14 * covariances)
    if _is_positive_definite(covariances - margin):
        return
    for index in np.ndindex(covariances.shape[:-2]):  # one at a time, so that none depends on its neighbours
        if not _is_positive_definite(covariances[index] - margin[index]):
            values, vectors = np.linalg.eigh(covariances[index])
            raised = (vectors * np.maximum(values, VARIANCE_FLOOR)) @ vectors.T
            covariances[index] = (raised + raised.T) / 2 * (1 + 1e-13 * identity)


def _is_positive_definite(matrices: Floats) -> bool:
    try:
        np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        return False
    return True
