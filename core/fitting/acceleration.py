"""Guesses where EM is heading: L-BFGS, with EM's own step as the preconditioned gradient.

The pass that scores a point also gives the gradient there, so a guess costs no more than an EM step.
"""

from core.compiled import inlined
from core.distributions.steps import Slope
from core.fitting.climb import ClimbState
from core.lanes import copy, dot

_MOST_SCALE = 100.0
_LEAST_METRIC = 1e-9


@inlined
def guess(state: ClimbState, slope: Slope) -> None:
    """Learn from the move to `slope`, and write the next position in `state.trial`."""
    status, step, length = state.status[0], state.trial, len(state.moves)
    if status.iterations:
        _learn(state, slope)
    known, scale = min(status.pairs, length), 1.0
    if known:
        newest = (status.pairs - 1) % length
        fall = state.falls[newest]
        for i in range(len(step)):
            step[i] = fall[i] / (slope.metric[i] + _LEAST_METRIC)
        scale = min(max(state.curvatures[newest] / (dot(fall, step) + 1e-300), 1.0), _MOST_SCALE)
    for i in range(len(step)):
        step[i] = slope.direction[i] * slope.metric[i]
    copy(slope.position, state.last_position)
    copy(step, state.last_gradient)

    for age in range(known):
        pair = (status.pairs - 1 - age) % length
        fall, share = state.falls[pair], dot(state.moves[pair], step) / state.curvatures[pair]
        state.shares[pair] = share
        for i in range(len(step)):
            step[i] -= share * fall[i]
    for i in range(len(step)):
        step[i] *= scale / (slope.metric[i] + _LEAST_METRIC)
    for age in range(known - 1, -1, -1):
        pair = (status.pairs - 1 - age) % length
        move, share = state.moves[pair], state.shares[pair] - dot(state.falls[pair], step) / state.curvatures[pair]
        for i in range(len(step)):
            step[i] += share * move[i]
    stretch = status.stretch
    for i in range(len(step)):
        step[i] = slope.position[i] + stretch * step[i]


@inlined
def _learn(state: ClimbState, slope: Slope) -> None:
    """Where the objective curves upward, as it does off a saddle, nothing is learnt and the step is stretched."""
    status, move, fall, pull = state.status[0], state.last_position, state.last_gradient, state.trial
    for i in range(len(move)):
        move[i] = slope.position[i] - move[i]
        pull[i] = move[i] * slope.metric[i]
    for i in range(len(fall)):
        fall[i] -= slope.direction[i] * slope.metric[i]
    if not dot(move, fall) > 1e-8 * dot(move, pull):
        status.stretch *= 2
        return
    pair = status.pairs % len(state.moves)
    copy(move, state.moves[pair])
    copy(fall, state.falls[pair])
    state.curvatures[pair] = dot(state.moves[pair], state.falls[pair]) + 1e-300
    status.pairs, status.stretch = status.pairs + 1, 1.0
