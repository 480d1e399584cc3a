"""The probability tables of a network, as one vector."""

import numpy as np

from core.arrays import Floats, Ints
from core.compiled import kernel
from core.network import Network

# EM never moves a zero, so a starting one is raised to this share of its row's uniform value.
_LIFT = 1e-3
# Probabilities on their way to zero stop here, short of the subnormal numbers that processors are slow on.
_FLOOR = 1e-100


class Tables:
    def __init__(self, network: Network) -> None:
        self.network = network
        self._widths = np.diff(network.row_starts)
        self._is_given = np.zeros(len(network.given), np.bool_)
        for v, variable in enumerate(network.variables):
            self._is_given[network.cells(v)] = variable.cpt is not None

    @property
    def free_parameters(self) -> int:
        return int((self._widths - 1).sum())

    def row_sums(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.network.row_starts[:-1])

    def normalised(self, values: Floats) -> Floats:
        return values / np.repeat(self.row_sums(values), self._widths)

    def maximise(self, counts: Floats) -> Floats:
        """The M-step, for vector × parameter."""
        return _normalise_rows(counts, self.network.row_starts, self.network.given)

    def random(self, random: np.random.Generator) -> Floats:
        return self.normalised(random.gamma(2.0, size=len(self.network.given)))

    def with_given(self, theta: Floats, lift: bool) -> Floats:
        """`theta` with the caller's starting tables in place of its own."""
        theta = np.where(self._is_given, self.network.given, theta)
        if lift and (zeros := theta == 0).any():
            lifted = self.normalised(np.where(zeros, _LIFT / np.repeat(self._widths, self._widths), theta))
            theta = np.where(np.repeat(self.row_sums(zeros * 1.0) > 0, self._widths), lifted, theta)
        return theta

    def gain_in_q(self, counts: Floats, old: Floats, new: Floats) -> float:
        seen = counts > 0
        return float((counts[seen] * np.log(new[seen] / old[seen])).sum())


@kernel
def _normalise_rows(counts: Floats, row_starts: Ints, unreached: Floats) -> Floats:
    thetas = np.empty_like(counts)
    for vector in range(len(counts)):
        own, theta = counts[vector], thetas[vector]
        for row in range(len(row_starts) - 1):
            cells, total = range(np.uint64(row_starts[row]), np.uint64(row_starts[row + 1])), 0.0
            for cell in cells:
                total += own[cell]
            for cell in cells:
                if total > 0:
                    theta[cell] = max(own[cell] / total, _FLOOR) if own[cell] > 0 else 0.0
                else:
                    theta[cell] = unreached[cell]
    return thetas
