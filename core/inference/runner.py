"""Runs one circuit, on the narrowest kind of number that is exact for it."""

import math
import threading

import numpy as np

from core.arrays import Floats, aligned
from core.inference.arithmetic import Best, Number, Plain, Wide
from core.inference.circuit import Circuit
from core.inference.propagation import Flows, Inputs, propagate
from core.lanes import WIDTHS, lanes_of_width


class Runner:
    """Holds each thread's working memory."""

    def __init__(self) -> None:
        self._scratch = threading.local()

    def run(self, circuit: Circuit, inputs: Inputs, with_logs: bool = False) -> Flows:
        """Sum over unknown values or, given `row_best`, take the most probable."""
        vectors = len(inputs.thetas)
        lanes = lanes_of_width(next(width for width in WIDTHS if width >= vectors))
        flows = self._propagate(Best(lanes) if len(inputs.row_best) else Plain(lanes), circuit, inputs, with_logs)
        if any(map(math.isnan, flows.loglik.flat)):
            lost = np.isnan(flows.loglik[:, 0])
            again = self._propagate(Wide(lanes, lanes), circuit, inputs, with_logs)
            for mine, wide in zip(flows, again, strict=True):
                if len(mine):
                    mine[lost] = wide[lost]
        return flows

    def _propagate(self, like: Number, circuit: Circuit, inputs: Inputs, with_logs: bool) -> Flows:
        vectors = len(inputs.thetas)
        logs = np.empty((vectors if with_logs else 0, len(circuit.roots)))
        flows = Flows(np.empty((vectors, 1)), np.empty((vectors, len(circuit.inputs))), logs)
        propagate(like, circuit, inputs, self._memory(2 * circuit.cells * like.floats()), flows)
        return flows

    def _memory(self, floats: int) -> Floats:
        if len(getattr(self._scratch, "memory", ())) < floats:
            self._scratch.memory = None
            self._scratch.memory = aligned(1, floats)[0]
        memory: Floats = self._scratch.memory
        return memory
