"""Many iterations in one call, for models so quick to score that Python between the passes would be most of the time.

It runs the kernels that a single pass runs, in the same order, so a climb's course is the same either way.
"""

import math
from collections.abc import Sequence
from operator import is_
from typing import NamedTuple

import numpy as np

from core import crew
from core.arrays import Floats, Ints
from core.compiled import inlined, lean_kernel, pasted, signed
from core.distributions.categorical import TableRows, maximise_tables
from core.distributions.steps import EmSteps, Slope
from core.fitting.climb import CLIMBING, Climb, ClimbState
from core.fitting.em import Rules, take
from core.fitting.model import Model
from core.inference.bundle import Bundle, count_tasks, fewer_lanes_at, run_task, total_counts, total_loglik
from core.inference.passes import Weighting

# In multiply-adds. A sprint cannot be interrupted, so it is kept to some hundredths of a second.
_SPRINT_WORK = 10_000_000
_WORK_PER_PARAMETER, _WORK_PER_CLIMB = 2, 100
_WORK_PER_THREAD = 8_000  # of a pass; with less, they mostly wait for each other


class _Sprint(NamedTuple):
    climbs: ClimbState  # each array with a row per climb
    bundle: Bundle
    steps: EmSteps  # a row for each thread that may take a step
    rules: Rules
    rows: TableRows
    board: Ints
    trace: Floats  # climb × pass × (loglik, objective), of the passes that were accepted
    accepted: Ints
    enough_left: int  # it ends when only so many are climbing


class Sprinter:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._states: list[ClimbState] = []
        self._stacked: ClimbState | None = None
        self._steps = model.blank_steps(0)

    def run(self, climbs: Sequence[Climb], most_passes: int, weightings: Sequence[Weighting]) -> list[Floats] | None:
        """Each climb's new iterations. None, with nothing changed, if the next pass is not one for a sprint."""
        model = self._model
        if model.rules.is_hard or (bundle := model.for_climbs.bundle(len(climbs), weightings)) is None:
            return None
        work = model.for_climbs.cost(len(climbs))
        work += len(climbs) * (_WORK_PER_CLIMB + _WORK_PER_PARAMETER * len(climbs[0].theta))
        passes, tasks = min(most_passes, math.ceil(_SPRINT_WORK / work)), len(bundle.lengths) * len(climbs)
        hands = min(model.team.threads, tasks, math.ceil(work / _WORK_PER_THREAD))
        if len(self._steps.loglik) < (stepping := min(hands, len(climbs))):
            self._steps = model.blank_steps(stepping)
        model.team.interrupt()
        sprint = _Sprint(
            self._stack(climbs),
            bundle,
            self._steps,
            model.rules,
            model.parameters.rows,
            crew.new_board(tasks),
            trace=np.empty((len(climbs), passes, 2)),
            accepted=np.zeros(len(climbs), np.int64),
            enough_left=fewer_lanes_at(len(climbs)),
        )
        model.team.together(lambda: _join(sprint, hands), hands)
        if climbs[0].state.status["e_steps"] == climbs[0].e_steps:
            return None  # its very first pass underflowed
        return [trace[:count].copy() for trace, count in zip(sprint.trace, sprint.accepted, strict=True)]

    def _stack(self, climbs: Sequence[Climb]) -> ClimbState:
        """Move their states into common arrays, where they stay for as long as the same climbs run together."""
        states = [climb.state for climb in climbs]
        if self._stacked is None or len(states) != len(self._states) or not all(map(is_, states, self._states)):
            self._stacked, self._states = None, []  # which frees those of climbs that have ended
            self._stacked = ClimbState._make(np.array(list(own), own[0].dtype) for own in zip(*states, strict=True))
            self._states = list(map(ClimbState, *self._stacked))
            for climb, state in zip(climbs, self._states, strict=True):
                climb.state = state
        return self._stacked


@lean_kernel
def _join(sprint: _Sprint, hands: int) -> None:
    """Odd phases are passes over the data, and in even ones each climb takes its step."""
    board, climbs = sprint.board, len(sprint.accepted)
    hand, phase = crew.arrive(board), 0
    while True:
        if hand:
            phase = crew.await_phase(board, phase)
        else:
            crew.await_tasks(board)
            phase = phase + 1 if _goes_on(sprint, phase) else crew.DISMISSED
        tasks = count_tasks(sprint.bundle, climbs) if phase % 2 else climbs
        if not hand:
            crew.announce(board, phase, tasks)
        if phase == crew.DISMISSED:
            return
        for turn in range(tasks if hand < tasks else 0):
            task = (turn + hand * tasks // min(hands, tasks)) % tasks  # each begins with what its cache still holds
            if crew.claim(board, phase, task):
                if phase % 2:
                    run_task(sprint.bundle, sprint.climbs.trial, task, hand)
                else:
                    _step(sprint, task, hand)
                crew.finish_task(board)


@inlined
def _goes_on(sprint: _Sprint, phase: int) -> bool:
    climbing = 0
    for climb in range(len(sprint.accepted)):
        if phase % 2 and math.isnan(total_loglik(sprint.bundle, climb)):
            return False
        climbing += sprint.climbs.status[climb, 0].end == CLIMBING
    return climbing > sprint.enough_left and phase < 2 * sprint.trace.shape[1]


@pasted
def _step(sprint: _Sprint, climb: int, hand: int) -> None:
    state, steps = _state_of(sprint.climbs, climb), _steps_of(sprint.steps, hand, hand + 1)
    if state.status[0].end != CLIMBING:
        return
    thetas = sprint.climbs.trial[climb : climb + 1]
    steps.loglik[0] = steps.objective[0] = total_loglik(sprint.bundle, climb)
    total_counts(sprint.bundle, climb, thetas[:0] if sprint.rules.leaps else thetas, steps.counts)
    maximise_tables(sprint.rows, thetas, steps)
    if take(state, steps, signed(0), sprint.rules, sprint.rows):
        scores = sprint.trace[climb, sprint.accepted[climb]]
        scores[0], scores[1] = steps.loglik[0], steps.objective[0]
        sprint.accepted[climb] += 1


@inlined
def _state_of(stacked: ClimbState, row: int) -> ClimbState:
    status, trial, theta, counts, update, position, gradient, moves, falls, curvatures, shares = stacked
    return ClimbState(
        status[row], trial[row], theta[row], counts[row], update[row],
        position[row], gradient[row], moves[row], falls[row], curvatures[row], shares[row],
    )  # fmt: skip


@inlined
def _steps_of(steps: EmSteps, first: int, end: int) -> EmSteps:
    loglik, objective, counts, update, gain_in_q, (position, direction, metric) = steps
    return EmSteps(
        loglik[first:end], objective[first:end], counts[first:end], update[first:end], gain_in_q[first:end],
        Slope(position[first:end], direction[first:end], metric[first:end]),
    )  # fmt: skip
