"""E-steps that need no circuit: one Gaussian variable under one hidden parent, and nothing else."""

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from core.arrays import Floats
from core.data.encoding import Sample
from core.inference.densities import mixture_pass
from core.inference.gaussian_factor import components_of, mirror_products
from core.inference.nearest import nearest_pass
from core.inference.passes import Expectation, Passes, Weighting
from core.inference.points import Points, points_of
from core.lanes import LANES
from core.network import Network
from core.team import Team

_STRETCH_WORK = 20_000_000  # multiply-adds
_LEAST_ROWS = 2_000
# In a light pass the M-step's calls to numpy are most of the time, and one call serves a whole group.
_LIGHT_WORK, _WIDEST = 500_000, 32


def is_plain_mixture(network: Network) -> bool:
    if len(network.names) != 2 or len(network.gaussians) != 1:
        return False
    return any(network.variables[parent].hidden for parent in network.parents[network.gaussians[0].variable])


class _Direct(Passes):
    _GAP = 0.0

    def __init__(self, network: Network, sample: Sample, memory_bytes: int, team: Team) -> None:
        (self._layout,) = network.gaussians
        self._shares, self._weights = network.cells(network.parents[self._layout.variable][0]), sample.weights
        cells = self._layout.cells.stop - self._layout.cells.start
        work = sample.rows * cells / 2
        super().__init__(team, work, memory_bytes // (1000 * cells), _WIDEST if work < _LIGHT_WORK else LANES)
        parts = min(2 * math.ceil(self.work / _STRETCH_WORK), math.ceil(sample.rows / _LEAST_ROWS))
        stretches = [slice(*pair) for pair in itertools.pairwise(sample.rows * n // parts for n in range(parts + 1))]

        def laid_out(rows: slice) -> tuple[slice, Points]:
            columns = [column[rows] for column in sample.numbers[self._layout.variable]]
            return rows, points_of(columns, self._layout.scale, self._GAP)

        self._stretches = team.map(laid_out, stretches)

    def _sum(
        self, kernel: Callable[[Points, Floats, Floats], Floats], thetas: Floats, weightings: Sequence[Weighting]
    ) -> Expectation:
        def run(stretch: tuple[slice, Points]) -> tuple[Floats, Floats]:
            rows, points = stretch
            weights = np.array([one.rows[rows] for one in weightings]) if weightings else self._weights[None, rows]
            sums = np.zeros(self._layout.rows(thetas).shape)
            return kernel(points, weights, sums), sums

        scores, counts = np.zeros(len(thetas)), np.zeros(thetas.shape)
        for score, sums in self._each(run, self._stretches, len(thetas)):
            scores += score
            self._layout.rows(counts)[:] += sums
        counts[:, self._shares] = self._layout.weights(counts)
        return Expectation(scores, counts)


class MixturePasses(_Direct):
    def expect(
        self, thetas: Floats, *, barren: bool = True, hard: bool = False, weightings: Sequence[Weighting] = ()
    ) -> Expectation:
        parts = components_of(self._layout, thetas)
        with np.errstate(divide="ignore"):
            parts.log_norm[:] += np.log(thetas[:, self._shares])
        found = self._sum(lambda points, weights, sums: mixture_pass(points, parts, weights, sums), thetas, weightings)
        mirror_products(self._layout, found.counts)
        return found


class NearestPasses(_Direct):
    """Always hard. Its log-likelihood is minus half the inertia."""

    _GAP = math.nan

    def expect(
        self, thetas: Floats, *, barren: bool = True, hard: bool = False, weightings: Sequence[Weighting] = ()
    ) -> Expectation:
        layout = self._layout
        centres = layout.means(thetas).copy()
        inertia, counts = self._sum(
            lambda points, weights, sums: nearest_pass(points, centres, weights, sums), thetas, weightings
        )
        # Restated as sums about the centres, such that the M-step gives each column's mean where it was observed.
        weights, sums = layout.weights(counts)[..., None], layout.means(counts)
        seen = weights - layout.variances(counts)
        means = np.divide(sums, seen, out=centres.copy(), where=seen > 1e-12 * weights)
        sums[:] = weights * (means - centres)
        layout.covariances(counts)[:] = 0
        return Expectation(-inertia * layout.scale.spread[0] ** 2 / 2, counts)
