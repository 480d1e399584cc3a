"""A network bound to its data: the E-step and the M-step that the EM loop alternates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.distributions.categorical import Slope
from core.distributions.parameters import Parameters
from core.errors import CliquefitError, refusal
from core.fitting.acceleration import history_length
from core.inference.direct import MixturePasses, NearestPasses, is_plain_mixture
from core.inference.expectation import Expector
from core.inference.gaussian_factor import gaussian_factors
from core.inference.passes import Passes, Weighting
from core.inference.plan import Plan
from core.inference.probes import posteriors
from core.problem import Problem
from core.team import Team

_SAME_OBJECTIVE, _SAME_INERTIA = 1e-3, 1e-5


class Step(NamedTuple):
    """What one pass over the data says of one parameter vector."""

    loglik: float
    objective: float
    counts: Floats  # with the prior's
    update: Floats  # where the M-step goes from here
    slope: Slope | None  # where EM is to be accelerated


class Model:
    def __init__(self, problem: Problem, candidate: int, team: Team) -> None:
        self.network, known = problem.candidates[candidate]
        self.sample, self.options, self.team = problem.sample, problem.options, team
        self.memory_bytes = problem.limits.fit_memory_bytes
        self.parameters = Parameters(self.network, known)
        self.is_hard = self.network.is_kmeans or self.options.assignment == "hard"
        self.leaps = self.options.accelerate and not self.is_hard
        has_fixed_gaussian = any(layout.spec.fixed for layout in self.network.gaussians)
        self.is_constrained = has_fixed_gaussian or not (self.parameters.tables_move_freely or self.network.is_kmeans)
        self.can_collapse = bool(self.network.gaussians) and not self.network.is_kmeans
        self.passes = self._passes()

    def _passes(self) -> Passes:
        arguments = self.network, self.sample, self.memory_bytes, self.team
        if self.network.is_kmeans:
            return NearestPasses(*arguments)
        if is_plain_mixture(self.network) and not self.is_hard:
            return MixturePasses(*arguments)
        factors = gaussian_factors(self.network, self.sample)
        return Expector(Plan(*arguments, factors, with_terms=self.options.bootstrap > 0))

    def resolution(self, objective: float) -> float:
        """Objectives closer than this are one optimum's. An inertia has units, so there it is relative."""
        return _SAME_INERTIA * abs(objective) if self.network.is_kmeans else _SAME_OBJECTIVE

    @property
    def bytes_per_climb(self) -> int:
        parameters = len(self.parameters.known.given)
        return 8 * parameters * (10 + history_length(parameters))

    def step(self, all_thetas: Sequence[Floats], weightings: Sequence[Weighting] = ()) -> list[Step]:
        def of_group(group: slice) -> list[Step]:
            thetas, own = np.array(all_thetas[group]), weightings[group]
            # Barren families' counts only echo the current tables: they slow EM and move no fixed point.
            score, counts = self.passes.expect(thetas, barren=not self.leaps, hard=self.is_hard, weightings=own)
            loglik = (
                self.passes.expect(thetas, weightings=own).loglik
                if self.is_hard and not self.network.is_kmeans
                else score
            )
            counts = self.parameters.with_prior(counts)
            updates = self.parameters.maximise(thetas, counts)
            slopes = (
                map(Slope, *self.parameters.slopes(thetas, counts, updates)) if self.leaps else [None] * len(thetas)
            )
            objectives = self.parameters.objectives(thetas, score)
            return list(map(Step, loglik.tolist(), objectives.tolist(), counts, updates, slopes))

        return [step for steps in self.passes.in_groups(of_group, len(all_thetas)) for step in steps]

    def counts(self, theta: Floats, barren: bool = True) -> Floats:
        return np.asarray(self.passes.expect(theta[None], barren=barren, hard=self.is_hard).counts[0])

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
