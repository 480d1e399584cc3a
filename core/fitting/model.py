"""A network bound to its data: the E-step and the M-step that the EM loop alternates."""

from collections.abc import Sequence

import numpy as np

from core.arrays import Floats
from core.distributions.categorical import Slope, Steps
from core.distributions.parameters import Parameters
from core.errors import CliquefitError, refusal
from core.fitting.climb import history_length
from core.fitting.em import Rules
from core.inference.direct import MixturePasses, NearestPasses, is_plain_mixture
from core.inference.expectation import Expector
from core.inference.gaussian_factor import gaussian_factors
from core.inference.passes import Expectation, Passes, Weighting
from core.inference.plan import Plan
from core.inference.probes import posteriors
from core.problem import Problem
from core.team import Team

_SAME_OBJECTIVE, _SAME_INERTIA = 1e-3, 1e-5
_WORTH_PRUNING = 0.5


class Model:
    def __init__(self, problem: Problem, candidate: int, team: Team) -> None:
        self.network, known = problem.candidates[candidate]
        self.sample, self.options, self.team = problem.sample, problem.options, team
        self.memory_bytes = problem.limits.fit_memory_bytes
        self.parameters = Parameters(self.network, known)
        self.is_hard = self.network.is_kmeans or self.options.assignment == "hard"
        self.rules = Rules.of(self.options, self.is_hard)
        has_fixed_gaussian = any(layout.spec.fixed for layout in self.network.gaussians)
        self.is_constrained = has_fixed_gaussian or not (self.parameters.rows.move_freely or self.network.is_kmeans)
        self.can_collapse = bool(self.network.gaussians) and not self.network.is_kmeans
        self.whole = self._whole_passes()
        self.passes = self._pruned_passes() or self.whole
        """What climbs run on. Unlike `whole`, it may know nothing of barren families."""

    def _whole_passes(self) -> Passes:
        arguments = self.network, self.sample, self.memory_bytes, self.team
        if self.network.is_kmeans:
            return NearestPasses(*arguments)
        if is_plain_mixture(self.network) and not self.is_hard:
            return MixturePasses(*arguments)
        return self._circuits(prune=False)

    def _pruned_passes(self) -> Passes | None:
        """A second plan pays only where much is barren, as with sparse ratings."""
        has_room = isinstance(self.whole, Expector) and self.whole.plan.size < self.memory_bytes // 16
        if self.rules.leaps and self.options.max_iterations and has_room and self._barren_share() > _WORTH_PRUNING:
            return self._circuits(prune=True)
        return None

    def _circuits(self, prune: bool) -> Expector:
        arguments = self.network, self.sample, self.memory_bytes, self.team, gaussian_factors(self.network, self.sample)
        return Expector(Plan(*arguments, prune=prune, with_terms=self.options.bootstrap > 0))

    def _barren_share(self) -> float:
        """Of the cells in some evenly spaced rows, those with nothing observed at or below them."""
        network, rows = self.network, slice(None, None, 1 + self.sample.rows // 200)
        informed = np.zeros((len(network.names), len(self.sample.weights[rows])), np.bool_)
        for v in reversed(network.order):
            informed[v] |= self.sample.columns[v][rows] >= 0 if v in self.sample.columns else v in self.sample.numbers
            informed[network.parents[v]] |= informed[v]
        return 1 - float(informed.mean())

    def resolution(self, objective: float) -> float:
        """Objectives closer than this are one optimum's. An inertia has units, so there it is relative."""
        return _SAME_INERTIA * abs(objective) if self.network.is_kmeans else _SAME_OBJECTIVE

    @property
    def bytes_per_climb(self) -> int:
        parameters = len(self.parameters.known.given)
        return 8 * parameters * (12 + 2 * history_length(parameters))

    def step(self, thetas: Floats, weightings: Sequence[Weighting] = ()) -> Steps:
        """An E-step and an M-step, for one group."""
        # Barren families' counts only echo the current tables: they slow EM and move no fixed point.
        found = self.passes.expect(thetas, barren=not self.rules.leaps, hard=self.is_hard, weightings=weightings)
        steps = self.maximise(thetas, found)
        if self.is_hard and not self.network.is_kmeans:
            steps.loglik[:] = self.passes.expect(thetas, weightings=weightings).loglik
        return steps

    def maximise(self, thetas: Floats, found: Expectation) -> Steps:
        steps = self.blank_steps(len(thetas))
        steps.loglik[:], steps.objective[:], steps.counts[:] = found.loglik, found.loglik, found.counts
        self.parameters.maximise(thetas, steps)
        return steps

    def blank_steps(self, vectors: int) -> Steps:
        width = len(self.parameters.known.given)
        loglik, objective = np.empty((2, vectors))
        counts, update = np.empty((2, vectors, width))
        slope = Slope._make(np.empty((3, vectors * self.rules.leaps, width)))
        return Steps(loglik, objective, counts, update, np.empty(vectors * self.rules.stops_on_q), slope)

    def counts(self, theta: Floats, barren: bool = True) -> Floats:
        return np.asarray(self.whole.expect(theta[None], barren=barren, hard=self.is_hard).counts[0])

    def unscorable(self, theta: Floats) -> CliquefitError:
        """Why the objective of a start is minus infinity."""
        parts = posteriors(self.network, self.sample, theta, [], self.memory_bytes, self.team)
        logliks = np.concatenate([part.loglik for part in parts])
        if not (rows := self.sample.row_numbers[np.isinf(logliks)].tolist()):
            detail = (
                "A given zero is impossible under the prior, so it cannot be scored. Keep zeros, or drop the prior."
            )
            return refusal("invalid_model", "/options/prior", detail)
        listed = ", ".join(map(str, rows[:20])) + (f" and {len(rows) - 20:,} more" if len(rows) > 20 else "")
        detail = (
            f"Zeros in the given tables make these rows impossible (the first row is 0): {listed}. "
            f"Correct the rows, or let the tables move."
        )
        return refusal("impossible_rows", "/data", detail)
