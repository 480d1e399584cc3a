"""Standard errors and intervals, from refits on resampled rows.

A resample is only another set of row weights, so refits share the compiled plan and run side by side in lanes.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from core.arrays import Floats
from core.fitting.ascent import Ascent
from core.fitting.climb import Climb
from core.fitting.hidden import Hidden
from core.fitting.model import Model
from core.fitting.relabel import alignment
from core.inference.passes import Weighting

_AT_ONCE = 32
_STREAM = 1  # apart from the restarts' random numbers
_NEGLIGIBLE_CASES = 1e-4  # a row whose parents' probability is on its way to zero has no estimate either
_CHILL = 0.01  # a start right on an edge would keep every refit there


@dataclass(slots=True)
class Bootstrap:
    estimate: Floats
    started: int = 0
    running: list[Climb] = field(default_factory=list)
    deviations: list[NDArray[np.float32]] = field(default_factory=list)  # of each finished refit from the estimate

    def advance(self, model: Model, hidden: Sequence[Hidden], ascent: Ascent, weightings: dict[int, Weighting]) -> None:
        """Move on the refits under way. `weightings` is a cache that need not be saved."""
        weighting_bytes = 8 * model.sample.rows * (1 + len(model.network.names) // 2)
        at_once = max(1, min(_AT_ONCE, model.memory_bytes // 8 // (model.bytes_per_climb + weighting_bytes)))
        while len(self.running) < at_once and self.started < model.options.bootstrap:
            start, tables = self.estimate.copy(), model.parameters.cells
            start[tables] += _CHILL * (model.parameters.even() - start)[tables]
            self.running.append(
                Climb.at(self.started, model.parameters.admissible(start), model.rules.leaps, with_counts=True)
            )
            self.started += 1
        for climb in self.running:
            if climb.restart not in weightings:
                weightings[climb.restart] = model.for_climbs.weighting(_resample(model, climb.restart))

        ascent.advance(self.running, sys.maxsize, [weightings[climb.restart] for climb in self.running])
        for climb in self.running:
            if climb.stop_reason:
                self.deviations.append(self._deviation(climb, model, hidden))
                del weightings[climb.restart]
        self.running = [climb for climb in self.running if not climb.stop_reason]

    def spread(self) -> tuple[Floats, Floats]:
        """Each parameter's standard error, and its 95% percentile interval as 2 × parameter. NaN where unknown."""
        deviations = np.sort(self.deviations, axis=0)  # NaN goes last
        counts = np.isfinite(deviations).sum(axis=0)
        errors, bounds = np.full(len(counts), np.nan), np.full((2, len(counts)), np.nan)
        for count in np.unique(counts[counts > 1]):
            own = deviations[:count, counts == count]
            errors[counts == count] = own.std(axis=0, ddof=1, dtype=np.float64)
            bounds[:, counts == count] = np.quantile(own, [0.025, 0.975], axis=0, method="median_unbiased")
        return errors, self.estimate + bounds

    def _deviation(self, climb: Climb, model: Model, hidden: Sequence[Hidden]) -> NDArray[np.float32]:
        """NaN in the rows that its resample says nothing of."""
        unseen, everything = [one for one in hidden if one.is_unseen], np.ones(len(self.estimate), np.bool_)
        order = alignment(unseen, climb.theta, self.estimate, everything, model.parameters.known)
        unreached = model.parameters.unreached(climb.counts, _NEGLIGIBLE_CASES * min(1.0, model.sample.mean_weight))
        theta = np.where(unreached, np.nan, climb.theta)
        return np.asarray(theta[order] - self.estimate, np.float32)


def _resample(model: Model, number: int) -> Floats:
    """A row's weight is that many cases."""
    weights = model.sample.weights
    total = float(weights.sum())
    cases = min(max(2, round(total)), 2**62)
    random = np.random.default_rng([model.options.seed, number, _STREAM])
    return random.multinomial(cases, weights / total).astype(np.float64) * (total / cases)
