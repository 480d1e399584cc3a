"""One restart's climb, a pass over the data at a time."""

import math
from dataclasses import dataclass, field

import numpy as np

from core.arrays import Floats
from core.fitting.model import Model, Step
from core.result import RestartSummary, StopReason

_AIM = 1e-6  # what the automatic tolerance lets be left to gain, by its own estimate
_AUTOMATIC = {"parameters": 1e-8, "q": 1e-9}
_ROUNDING = 4e-16


@dataclass
class Climb:
    restart: int
    trial: Floats  # the parameters that the next pass scores
    theta: Floats = field(default_factory=lambda: np.empty(0))  # the last accepted, to which the scores belong
    loglik: float = -math.inf
    objective: float = -math.inf
    iterations: int = -1
    e_steps: int = 0
    stop_reason: StopReason | None = None
    gain: float = math.inf
    promised_q: float = math.inf  # the M-step's gain in Q from `theta` to `trial`

    def take(self, step: Step, model: Model) -> None:
        """Accept `trial`, whose pass gave `step`."""
        options = model.options
        converged = self.iterations >= 0 and self._has_converged(step, model)
        self.gain = step.objective - self.objective
        self.theta, self.loglik, self.objective = self.trial, step.loglik, step.objective
        self.iterations, self.e_steps, self.trial = self.iterations + 1, self.e_steps + 1, step.update
        if options.stop_on == "q":
            self.promised_q = model.tables.gain_in_q(step.counts, self.theta, step.update)
        if converged:
            self.stop_reason = "converged"
        elif self.iterations >= options.max_iterations:
            self.stop_reason = "max_iterations"

    def _has_converged(self, step: Step, model: Model) -> bool:
        rule, tolerance = model.options.stop_on, model.options.tolerance
        gain = step.objective - self.objective
        if tolerance == 0:
            return False
        if rule == "parameters":
            return float(np.abs(self.trial - self.theta).max()) < (tolerance or _AUTOMATIC[rule])
        if rule == "q":
            return self.promised_q < (tolerance or _AUTOMATIC[rule])
        if tolerance:
            return gain < tolerance
        if gain <= _ROUNDING * abs(step.objective):
            return True
        # Near an optimum the gains shrink geometrically, and the rest of that series is what is left.
        rate = gain / self.gain
        return gain < _AIM / 100 and rate < 1 and gain * rate / (1 - rate) < _AIM

    def summary(self) -> RestartSummary:
        assert self.stop_reason
        return RestartSummary(
            restart=self.restart,
            loglik=self.loglik,
            objective=self.objective,
            iterations=self.iterations,
            e_steps=self.e_steps,
            stop_reason=self.stop_reason,
        )
