"""Moves climbs on together: by a sprint where that is possible, and otherwise by one pass over the data."""

from collections.abc import Sequence

import numpy as np

from core.arrays import Floats
from core.distributions.steps import EmSteps
from core.fitting.climb import LEAP, UNSCORABLE, Climb, ClimbState
from core.fitting.em import take
from core.fitting.model import Model
from core.fitting.sprint import Sprinter
from core.inference.passes import Weighting


class Ascent:
    def __init__(self, model: Model) -> None:
        self._model, self._sprinter = model, Sprinter(model)

    def advance(self, climbs: Sequence[Climb], most_passes: int, weightings: Sequence[Weighting] = ()) -> list[Floats]:
        """Each climb's new iterations, as rows of loglik and objective. If interrupted, it changes nothing."""
        traces = self._sprinter.run(climbs, most_passes, weightings) or self._pass(climbs, weightings)
        for climb in climbs:
            if climb.read_status() == UNSCORABLE:
                raise self._model.unscorable(climb.state.trial)
        return traces

    def _pass(self, climbs: Sequence[Climb], weightings: Sequence[Weighting]) -> list[Floats]:
        def score(group: slice) -> tuple[Sequence[Climb], EmSteps]:
            trials = np.array([climb.state.trial for climb in climbs[group]])
            return climbs[group], self._model.step(trials, weightings[group])

        scored = self._model.for_climbs.in_groups(score, len(climbs))
        return [trace for group, steps in scored for trace in self._take(group, steps)]

    def _take(self, climbs: Sequence[Climb], steps: EmSteps) -> list[Floats]:
        rules, parameters = self._model.rules, self._model.parameters
        accepted = [take(climb.state, steps, vector, rules, parameters.rows) for vector, climb in enumerate(climbs)]
        if rules.leaps and parameters.gaussians:
            self._finish_leaps({v: climb.state for v, climb in enumerate(climbs) if accepted[v]}, steps)
        scores = np.array([steps.loglik, steps.objective]).T
        return [scores[vector : vector + count] for vector, count in enumerate(accepted)]

    def _finish_leaps(self, moved: dict[int, ClimbState], steps: EmSteps) -> None:
        """Turn the Gaussians' positions into parameters."""
        if leaping := [vector for vector, state in moved.items() if state.status["trial_kind"][0] == LEAP]:
            trials = np.array([moved[vector].trial for vector in leaping])
            positions = np.where(steps.slope.metric[leaping] > 0, trials, 0.0)
            for gaussian in self._model.parameters.gaussians:
                gaussian.leap(positions, steps.update[leaping], trials)
            for vector, trial in zip(leaping, trials, strict=True):
                moved[vector].trial[:] = trial
