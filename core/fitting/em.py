"""What a climb makes of a pass over the data. No step that lowers the objective is accepted."""

import math
from typing import NamedTuple, Self

from core.compiled import inlined, lean_kernel
from core.distributions.categorical import TableRows, leap_tables, revive_tables
from core.distributions.steps import EmSteps, slope_of
from core.fitting.acceleration import guess
from core.fitting.climb import AT_LIMIT, CONVERGED, HOP, LEAP, REVIVAL, UNSCORABLE, UPDATE, ClimbState
from core.lanes import copy
from core.spec import Options

_AIM = 1e-6  # what plain EM's automatic tolerance lets be left to gain, by its own estimate
_AUTOMATIC = {"loglik": 1e-8, "parameters": 1e-8, "q": 1e-10}
_ROUNDING = 4e-16
_NOISE = 1e-10
_PLAIN_STEPS = 3  # before the first leap
_CALM_STEPS = 3  # one short leap says little
_RETREAT = 0.3


class Rules(NamedTuple):
    max_iterations: int
    tolerance: float
    is_automatic: bool
    stops_on_parameters: bool
    stops_on_q: bool
    is_hard: bool
    leaps: bool

    @classmethod
    def of(cls, options: Options, is_hard: bool) -> Self:
        return cls(
            max_iterations=options.max_iterations,
            tolerance=_AUTOMATIC[options.stop_on] if options.tolerance is None else float(options.tolerance),
            is_automatic=options.tolerance is None,
            stops_on_parameters=options.stop_on == "parameters",
            stops_on_q=options.stop_on == "q",
            is_hard=is_hard,
            leaps=options.accelerate and not is_hard,
        )


@lean_kernel
def take(state: ClimbState, steps: EmSteps, vector: int, rules: Rules, rows: TableRows) -> bool:
    """Move on, given the pass over `state.trial`. True if that was accepted, as an iteration.

    A new leap leaves the Gaussians' part of the trial as a position, for the caller to turn into parameters.
    """
    status, objective = state.status[0], steps.objective[vector]
    status.e_steps += 1
    if status.e_steps == 1 and not math.isfinite(objective):
        status.end = UNSCORABLE
        return False
    least_gain = _AIM / 10 if status.trial_kind == REVIVAL else 0.0
    if status.trial_kind != UPDATE and not objective >= status.objective + least_gain:
        _retreat(state)
        return False
    if rules.tolerance and objective < status.objective - _NOISE * (1 + 1e-4 * abs(status.objective)):
        status.end = CONVERGED  # EM cannot fall, so all that is left is rounding
        return False

    converged = status.iterations >= 0 and rules.tolerance > 0 and _has_converged(state, objective, rules)
    status.gain, status.iterations = objective - status.objective, status.iterations + 1
    status.loglik, status.objective = steps.loglik[vector], objective
    if rules.stops_on_q:
        status.gain_in_q = steps.gain_in_q[vector]
    copy(state.trial, state.theta)
    copy(steps.counts[vector], state.counts)
    copy(steps.update[vector], state.update)

    if status.iterations >= rules.max_iterations:
        status.end = CONVERGED if converged else AT_LIMIT
        return True
    if rules.leaps and not converged:
        guess(state, slope_of(steps, vector))
        if status.iterations >= _PLAIN_STEPS:
            leap_tables(rows, steps.slope.metric[vector], state.theta, state.update, state.trial)
            status.trial_kind = LEAP
            return True
    copy(steps.update[vector], state.trial)
    status.trial_kind = UPDATE
    if converged and rules.leaps and rules.is_automatic and revive_tables(rows, state.theta, state.trial):
        status.trial_kind, status.calm_steps = REVIVAL, 0
    elif converged:
        status.end = CONVERGED
    return True


@inlined
def _retreat(state: ClimbState) -> None:
    status, trial, update = state.status[0], state.trial, state.update
    status.stretch = 1.0
    if status.trial_kind == REVIVAL:
        status.end = CONVERGED
    elif status.trial_kind == LEAP:
        for i in range(len(trial)):
            trial[i] = update[i] + _RETREAT * (trial[i] - update[i])
        status.trial_kind = HOP
    else:
        copy(update, trial)
        status.trial_kind, status.pairs = UPDATE, 0


@inlined
def _has_converged(state: ClimbState, objective: float, rules: Rules) -> bool:
    status = state.status[0]
    gain, noise = objective - status.objective, _ROUNDING * abs(objective)
    if rules.stops_on_parameters:
        calm = True
        for i in range(len(state.trial)):
            calm &= abs(state.trial[i] - state.theta[i]) < rules.tolerance
    elif rules.stops_on_q:
        calm = status.gain_in_q < rules.tolerance
    elif rules.is_automatic:
        # Hard EM ends at a fixed point, and an inertia's gains have units.
        calm = gain <= (noise if rules.is_hard else max(rules.tolerance, noise))
    else:
        calm = gain < rules.tolerance
    status.calm_steps = status.calm_steps + 1 if calm else 0
    if not calm or (status.trial_kind == UPDATE and gain <= noise):
        return calm
    if rules.leaps:
        return bool(status.calm_steps >= _CALM_STEPS)
    if rules.stops_on_parameters or rules.stops_on_q or not rules.is_automatic:
        return True
    # Near an optimum plain EM's gains shrink geometrically, and the rest of that series is what is left.
    return bool(gain < status.gain and gain * gain / (status.gain - gain) < _AIM)
