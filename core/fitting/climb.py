"""One restart: the arrays that kernels move it on in, and the scores that the search goes by."""

import math
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from core.arrays import Floats
from core.result import StopReason

UPDATE, LEAP, HOP, REVIVAL = range(4)  # kinds of trial
CLIMBING, CONVERGED, AT_LIMIT, UNSCORABLE = range(4)
_REASONS: dict[int, StopReason] = {CONVERGED: "converged", AT_LIMIT: "max_iterations"}
_FIRST_STATUS = {
    "loglik": -math.inf,
    "objective": -math.inf,
    "iterations": -1,
    "e_steps": 0,
    "end": CLIMBING,
    "trial_kind": UPDATE,
    "gain": math.inf,
    "gain_in_q": math.inf,  # from `theta` to `update`
    "calm_steps": 0,
    "pairs": 0,  # ever stored
    "stretch": 1.0,
}
_STATUS = np.array([tuple(_FIRST_STATUS.values())], [(name, type(value)) for name, value in _FIRST_STATUS.items()])
_reported = itemgetter(*map(list(_FIRST_STATUS).index, ("loglik", "objective", "iterations", "e_steps", "end")))


class ClimbState(NamedTuple):
    status: NDArray[Any]  # one record
    trial: Floats  # the parameters that the next pass scores
    theta: Floats  # the last accepted, to which the scores belong
    counts: Floats  # empty where nothing judges by them
    # The rest is the acceleration's, and empty without it: what it falls back on, where it last stood, and a ring of
    # pairs with two numbers for each.
    update: Floats
    last_position: Floats
    last_gradient: Floats
    moves: NDArray[np.float32]
    falls: NDArray[np.float32]  # of the gradient, over each move
    curvatures: Floats
    shares: Floats


_NO_STATE = ClimbState._make([np.empty(0)] * len(ClimbState._fields))


def history_length(parameters: int) -> int:
    return 8 if parameters <= 5_000 else 4 if parameters <= 1_000_000 else 2


@dataclass(slots=True)
class Climb:
    restart: int
    state: ClimbState
    loglik: float = -math.inf
    objective: float = -math.inf
    iterations: int = -1
    e_steps: int = 0
    stop_reason: StopReason | Literal["abandoned"] | None = None
    flaws: int = 0  # as last judged: collapsed components and the like

    @classmethod
    def at(cls, restart: int, start: Floats, leaps: bool, with_counts: bool) -> Self:
        pairs, width = history_length(len(start)), len(start) * leaps
        own = _STATUS.copy(), start.copy(), start.copy(), np.zeros(len(start) * with_counts)
        ring = *np.zeros((2, pairs, width), np.float32), *np.zeros((2, pairs))
        return cls(restart, ClimbState._make([*own, *np.zeros((3, width)), *ring]))

    @property
    def theta(self) -> Floats:
        return self.state.theta

    @property
    def counts(self) -> Floats:
        return self.state.counts

    def read_status(self) -> int:
        """Catch up with what kernels did. Gives how it ended, if it has."""
        self.loglik, self.objective, self.iterations, self.e_steps, end = _reported(self.state.status.item())
        self.stop_reason = _REASONS.get(end)
        return int(end)

    def record(self, with_theta: bool = False) -> Self:
        """Its scores, without the memory."""
        return replace(self, state=_NO_STATE._replace(theta=self.theta.copy()) if with_theta else _NO_STATE)
