"""A network bound to its data: the E-step and the M-step that the EM loop alternates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.arrays import Floats
from core.distributions.categorical import Tables
from core.errors import CliquefitError, refusal
from core.inference.plan import Plan
from core.problem import Problem
from core.team import Team


class Step(NamedTuple):
    """What one pass over the data says of one parameter vector."""

    loglik: float
    objective: float
    counts: Floats
    update: Floats  # where the M-step goes from here


class Model:
    def __init__(self, problem: Problem, team: Team) -> None:
        self.network, self.sample, self.options = problem.network, problem.sample, problem.options
        self.tables = Tables(self.network)
        self.plan = Plan(self.network, self.sample, problem.limits.fit_memory_bytes, team)

    def step(self, thetas: Sequence[Floats]) -> list[Step]:
        def of_group(group: slice) -> list[Step]:
            # Barren families' counts only echo the current tables: they slow EM and move no fixed point.
            loglik, counts = self.plan.expect(np.array(thetas[group]), barren=not self.options.accelerate)
            return list(map(Step, loglik.tolist(), loglik.tolist(), counts, self.tables.maximise(counts)))

        return [step for steps in self.plan.in_groups(of_group, len(thetas)) for step in steps]

    def impossible_rows(self, theta: Floats) -> CliquefitError:
        rows = self.sample.row_numbers[np.isinf(self.plan.row_logliks(theta))].tolist()
        listed = ", ".join(map(str, rows[:20])) + (f" and {len(rows) - 20:,} more" if len(rows) > 20 else "")
        detail = f"The zeros in the given tables make these rows impossible: {listed}. Correct the rows or the tables."
        return refusal("impossible_rows", "/data", detail)
