"""One restart's climb, a pass over the data at a time. No step that lowers the objective is accepted."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from core.arrays import Floats
from core.fitting.acceleration import Accelerator
from core.fitting.model import Model, Step
from core.result import StopReason

_AIM = 1e-6  # what plain EM's automatic tolerance lets be left to gain, by its own estimate
_AUTOMATIC = {"loglik": 1e-8, "parameters": 1e-8, "q": 1e-10}
_ROUNDING = 4e-16
_NOISE = 1e-10
_PLAIN_STEPS = 3  # before the first leap
_CALM_STEPS = 3  # one short leap says little
_RETREAT = 0.3


def _nothing() -> Floats:
    return np.empty(0)


@dataclass(slots=True)
class Climb:
    restart: int
    trial: Floats  # the parameters that the next pass scores
    trial_kind: Literal["update", "leap", "hop", "revival"] = "update"
    theta: Floats = field(default_factory=_nothing)  # the last accepted, to which the scores belong
    update: Floats = field(default_factory=_nothing)
    counts: Floats = field(default_factory=_nothing)
    loglik: float = -math.inf
    objective: float = -math.inf
    iterations: int = -1
    e_steps: int = 0
    stop_reason: StopReason | Literal["abandoned"] | None = None
    gain: float = math.inf
    gain_in_q: float = math.inf  # from `theta` to `update`
    calm_steps: int = 0
    flaws: int = 0  # as last judged: collapsed components and the like
    accelerator: Accelerator | None = None

    def take(self, step: Step, model: Model) -> bool:
        """Move on, given the pass over `trial`. True if that was accepted, as an iteration."""
        self.e_steps += 1
        least_gain = _AIM / 10 if self.trial_kind == "revival" else 0.0
        if self.trial_kind != "update" and not step.objective >= self.objective + least_gain:
            self._retreat()
            return False

        if step.objective < self.objective - _NOISE * (1 + 1e-4 * abs(self.objective)) and model.options.tolerance != 0:
            self.stop_reason = "converged"  # EM cannot fall, so all that is left is rounding
            return False

        converged = self.iterations >= 0 and self._has_converged(step, model)
        self.gain, self.iterations = step.objective - self.objective, self.iterations + 1
        self.theta, self.update, self.loglik, self.objective = self.trial, step.update, step.loglik, step.objective
        self.counts = step.counts
        if model.options.stop_on == "q":
            self.gain_in_q = model.parameters.gain_in_q(step.counts, self.theta, self.update)
        if self.iterations >= model.options.max_iterations:
            self.stop_reason = "converged" if converged else "max_iterations"
        elif converged:
            self._finish(model)
        else:
            self._choose_trial(step, model)
        return True

    def record(self) -> "Climb":
        """Its scores, without the memory."""
        return replace(self, trial=_nothing(), theta=_nothing(), update=_nothing(), counts=_nothing(), accelerator=None)

    def _choose_trial(self, step: Step, model: Model) -> None:
        self.trial, self.trial_kind = self.update, "update"
        if step.slope is None:
            return
        if self.accelerator is None:
            self.accelerator = Accelerator.at(step.slope)
            return
        position = self.accelerator.guess(step.slope)
        if self.iterations >= _PLAIN_STEPS:
            self.trial, self.trial_kind = (
                model.parameters.leap(position, step.slope.metric, self.theta, self.update),
                "leap",
            )

    def _retreat(self) -> None:
        assert self.accelerator
        self.accelerator.stretch = 1.0
        if self.trial_kind == "revival":
            self.stop_reason = "converged"
        elif self.trial_kind == "leap":
            self.trial, self.trial_kind = self.update + _RETREAT * (self.trial - self.update), "hop"
        else:
            self.trial, self.trial_kind, self.accelerator.pairs = self.update, "update", 0

    def _finish(self, model: Model) -> None:
        thorough = self.accelerator and model.options.tolerance is None
        if thorough and (revived := model.parameters.revived(self.theta, self.update)) is not None:
            self.trial, self.trial_kind, self.calm_steps = revived, "revival", 0
        else:
            self.stop_reason = "converged"

    def _has_converged(self, step: Step, model: Model) -> bool:
        rule, tolerance = model.options.stop_on, model.options.tolerance
        if tolerance == 0:
            return False
        gain, noise = step.objective - self.objective, _ROUNDING * abs(step.objective)
        if rule == "loglik":
            # Hard EM ends at a fixed point, and an inertia's gains have units.
            calm = gain < tolerance if tolerance else gain <= (noise if model.is_hard else max(_AUTOMATIC[rule], noise))
        else:
            change = float(np.abs(self.trial - self.theta).max()) if rule == "parameters" else self.gain_in_q
            calm = change < (tolerance or _AUTOMATIC[rule])
        self.calm_steps = self.calm_steps + 1 if calm else 0
        if not calm or (self.trial_kind == "update" and gain <= noise):
            return calm
        if model.leaps:
            return self.calm_steps >= _CALM_STEPS
        if rule != "loglik" or tolerance:
            return True
        # Near an optimum plain EM's gains shrink geometrically, and the rest of that series is what is left.
        return gain < self.gain and gain * gain / (self.gain - gain) < _AIM
