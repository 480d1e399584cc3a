"""A network bound to its data: the E-step and the M-step that the EM loop alternates."""

from collections.abc import Sequence

import numpy as np

from core.arrays import Floats
from core.distributions.parameters import Parameters
from core.distributions.steps import EmSteps, Slope
from core.errors import CliquefitError, refusal
from core.fitting.climb import history_length
from core.fitting.em import Rules
from core.inference.choice import choose_passes
from core.inference.passes import Expectation, Weighting
from core.inference.probes import posteriors
from core.problem import Problem
from core.team import Team

_SAME_OBJECTIVE, _SAME_INERTIA = 1e-3, 1e-5


class Model:
    def __init__(self, problem: Problem, candidate: int, team: Team) -> None:
        self.network, known = problem.candidates[candidate]
        self.sample, self.options, self.team = problem.sample, problem.options, team
        self.memory_bytes = problem.limits.fit_memory_bytes
        self.parameters = Parameters(self.network, known)
        self.is_hard = self.network.is_kmeans or self.options.assignment == "hard"
        self.rules = Rules.of(self.options, self.is_hard)
        self.is_constrained = known.is_constrained and not self.network.is_kmeans
        self.can_collapse = bool(self.network.gaussians) and not self.network.is_kmeans
        self.unpruned, self.for_climbs = choose_passes(
            self.network,
            self.sample,
            self.memory_bytes,
            team,
            hard=self.is_hard,
            may_prune=self.rules.leaps and self.options.max_iterations > 0,
            reweighted=self.options.bootstrap > 0,
        )

    def resolution(self, objective: float) -> float:
        """Objectives closer than this are one optimum's. An inertia has units, so there it is relative."""
        return _SAME_INERTIA * abs(objective) if self.network.is_kmeans else _SAME_OBJECTIVE

    @property
    def bytes_per_climb(self) -> int:
        parameters = len(self.parameters.known.given)
        # Its state twice over, as when a sprint stacks it, and its part of a step.
        return 8 * parameters * (12 + 2 * history_length(parameters) if self.rules.leaps else 10)

    def step(self, thetas: Floats, weightings: Sequence[Weighting] = ()) -> EmSteps:
        """An E-step and an M-step, for one group."""
        # Barren families' counts only echo the current tables: they slow EM and move no fixed point.
        found = self.for_climbs.expect(thetas, barren=not self.rules.leaps, hard=self.is_hard, weightings=weightings)
        steps = self.maximise(thetas, found)
        if self.is_hard and not self.network.is_kmeans:
            steps.loglik[:] = self.for_climbs.expect(thetas, weightings=weightings).loglik
        return steps

    def maximise(self, thetas: Floats, found: Expectation) -> EmSteps:
        steps = self.blank_steps(len(thetas))
        steps.loglik[:], steps.objective[:], steps.counts[:] = found.loglik, found.loglik, found.counts
        self.parameters.maximise(thetas, steps)
        return steps

    def blank_steps(self, vectors: int) -> EmSteps:
        width = len(self.parameters.known.given)
        loglik, objective = np.empty((2, vectors))
        counts, update = np.empty((2, vectors, width))
        slope = Slope._make(np.empty((3, vectors * self.rules.leaps, width)))
        return EmSteps(loglik, objective, counts, update, np.empty(vectors * self.rules.stops_on_q), slope)

    def counts(self, theta: Floats, barren: bool = True) -> Floats:
        return np.asarray(self.unpruned.expect(theta[None], barren=barren, hard=self.is_hard).counts[0])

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
