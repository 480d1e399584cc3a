"""Guesses where EM is heading: L-BFGS, with EM's own step as the preconditioned gradient.

The pass that scores a point also gives the gradient there, so a guess costs no more than an EM step.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.arrays import Floats
from core.compiled import summing_kernel
from core.distributions.categorical import Slope

_MOST_SCALE = 100.0


def history_length(parameters: int) -> int:
    return 8 if parameters <= 5_000 else 4 if parameters <= 1_000_000 else 2


@dataclass(slots=True)
class Accelerator:
    last: Floats  # the last position and gradient
    history: NDArray[np.float32]  # a ring of pairs: a move, and the fall in the gradient over it
    pairs: int = 0  # ever stored
    stretch: float = 1.0

    @classmethod
    def at(cls, slope: Slope) -> "Accelerator":
        history = np.zeros((history_length(len(slope.position)), 2, len(slope.position)), np.float32)
        return cls(np.array([slope.position, slope.direction * slope.metric]), history)

    def guess(self, slope: Slope) -> Floats:
        """Learn from the move to `slope`, and give the next position."""
        pairs, position = _guess(slope, self.last, self.history, self.pairs, 2 * self.stretch)
        self.stretch = 2 * self.stretch if pairs == self.pairs else 1.0
        self.pairs = pairs
        return position


@summing_kernel
def _guess(slope: Slope, last: Floats, history: NDArray[np.float32], pairs: int, stretch: float) -> tuple[int, Floats]:
    """Where the objective curves upward, as it does off a saddle, nothing is learnt and the step is stretched."""
    position, direction, metric = slope
    size, length = len(position), len(history)
    step, curvature, distance = np.empty(size), 0.0, 0.0
    for i in range(size):
        step[i], move = direction[i] * metric[i], position[i] - last[0, i]
        curvature += move * (last[1, i] - step[i])
        distance += move * move * metric[i]
    if curvature > 1e-8 * distance:
        for i in range(size):
            history[pairs % length, 0, i], history[pairs % length, 1, i] = (
                position[i] - last[0, i],
                last[1, i] - step[i],
            )
        pairs, stretch = pairs + 1, 1.0
    for i in range(size):
        last[0, i], last[1, i] = position[i], step[i]

    known, scale = min(pairs, length), 1.0
    shares, curvatures = np.empty(length), np.empty(length)
    for age in range(known):
        move, fall = history[(pairs - 1 - age) % length, 0], history[(pairs - 1 - age) % length, 1]
        along, curvature = 0.0, 1e-300
        for i in range(size):
            along += move[i] * step[i]
            curvature += np.float64(move[i]) * fall[i]
        shares[age], curvatures[age] = along / curvature, curvature
        share = shares[age]
        for i in range(size):
            step[i] -= share * fall[i]
        if age == 0:
            spread = 1e-300
            for i in range(size):
                spread += np.float64(fall[i]) * fall[i] / (metric[i] + 1e-9)
            scale = min(max(curvature / spread, 1.0), _MOST_SCALE)
    for i in range(size):
        step[i] *= scale / (metric[i] + 1e-9)
    for age in range(known - 1, -1, -1):
        move, fall = history[(pairs - 1 - age) % length, 0], history[(pairs - 1 - age) % length, 1]
        along = 0.0
        for i in range(size):
            along += fall[i] * step[i]
        share = shares[age] - along / curvatures[age]
        for i in range(size):
            step[i] += share * move[i]
    for i in range(size):
        step[i] = position[i] + stretch * step[i]
    return pairs, step
