"""The E-step of a whole data set, within a memory budget. Only this file knows of lanes and threads."""

import itertools
import math
import threading
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from core.arrays import Floats, Ints
from core.data.encoding import Sample
from core.errors import CliquefitError, quote_all
from core.inference.arithmetic import Number, Plain, Wide
from core.inference.propagation import Flows, add_counts, propagate
from core.inference.slab import Budget, PieceTooLargeError, Shard, Slab, plan_slab
from core.inference.structure import REGIONS, structure_of
from core.lanes import lanes_of_width
from core.network import Network
from core.team import Team

LANES = 8
_SLAB_CELLS = 2_000_000
_LEAST_FOR_THREADS = 60_000  # multiply-adds; waking a thread costs about as much
_CELL_BYTES = 16  # a plain value and its adjoint
_ALIGNMENT = 64

_Result = TypeVar("_Result")


class Expectation(NamedTuple):
    loglik: Floats  # per parameter vector
    counts: Floats  # vector × parameter


class Plan:
    """Half the memory budget keeps compiled slabs; the rest are compiled again on every pass."""

    def __init__(self, network: Network, sample: Sample, memory_bytes: int, team: Team) -> None:
        self._network, self._sample, self._team = network, sample, team
        self._structure = structure_of(network)
        self._working_bytes = memory_bytes // 2
        spare_cells = self._working_bytes // (2 * _CELL_BYTES) - REGIONS * self._structure.parameters
        self._budget = Budget(piece_cells=min(spare_cells, 2**30), slab_bytes=memory_bytes // 16)
        self._scratch = threading.local()
        self._slabs: list[tuple[slice, Slab | None]] = []
        self._work, self._most_cells = 0.0, 0

        room = memory_bytes // 2 - sample.size - 2 * self._budget.slab_bytes
        parts = math.ceil(sample.rows / max(1, _SLAB_CELLS // len(network.order)))
        bounds = [sample.rows * part // parts for part in range(parts + 1)]
        pending = [slice(*pair) for pair in itertools.pairwise(bounds)][::-1]
        while pending:
            rows = pending.pop()
            if (slab := self._plan(rows)) is None:
                middle = (rows.start + rows.stop) // 2
                pending += [slice(middle, rows.stop), slice(rows.start, middle)]
                continue
            room -= slab.size
            self._slabs.append((rows, slab if room >= 0 else None))
            self._work += slab.work
            self._most_cells = max(self._most_cells, *(shard.circuit.cells for shard in slab.shards))

        fitting = self._working_bytes // (2 * _CELL_BYTES * self._most_cells)
        self._widest = LANES if fitting >= LANES * team.threads else 1
        self._threads = max(1, min(team.threads, fitting))

    def in_groups(self, work: Callable[[slice], _Result], vectors: int) -> list[_Result]:
        """Do `work` for each group of parameter vectors that `expect` can take at once."""
        groups = [slice(first, first + self._widest) for first in range(0, vectors, self._widest)]
        return self._team.map(work, groups, self._hands(vectors) if self._threads == self._team.threads else 1)

    def expect(self, thetas: Floats, barren: bool = True) -> Expectation:
        """One pass for one group. Without `barren`, only families that bear on an observed cell are counted."""
        loglik, counts = np.zeros(len(thetas)), np.zeros(thetas.shape)
        shards = (shard for _, slab in self._each_slab() for shard in slab.shards)
        while batch := list(itertools.islice(shards, 8 * self._threads)):
            passes = self._team.map(lambda shard: self._run(shard, thetas), batch, self._hands(len(thetas)))
            for shard, flows in zip(batch, passes, strict=True):
                loglik += flows.loglik[:, 0]
                add_counts(shard.circuit.inputs, flows.counts, thetas, self._structure.row_width, barren, counts)
        return Expectation(loglik, counts)

    def row_logliks(self, theta: Floats) -> Floats:
        logliks = np.empty(self._sample.rows)
        for rows, slab in self._each_slab(with_terms=True):
            passes = self._team.map(lambda s: self._run(s, theta[None], True), slab.shards, self._hands(1))
            logs = np.concatenate([flows.root_logs[0] for flows in passes])
            logliks[rows] = np.bincount(slab.term_row, logs[slab.term_root], rows.stop - rows.start)
        return logliks

    def _hands(self, vectors: int) -> int:
        return self._threads if self._work * max(1, vectors / 3) >= _LEAST_FOR_THREADS else 1

    def _each_slab(self, with_terms: bool = False) -> Iterator[tuple[slice, Slab]]:
        for rows, kept in self._slabs:
            slab = kept if kept and not with_terms else self._plan(rows, with_terms)
            assert slab is not None
            yield rows, slab

    def _plan(self, rows: slice, with_terms: bool = False) -> Slab | None:
        self._team.interrupt()
        cells, weights = self._sample.states_of(self._structure.variable, rows), self._sample.weights[rows]
        try:
            return plan_slab(self._structure, cells, weights, self._budget, self._team, with_terms)
        except PieceTooLargeError as error:
            raise self._too_complex(error.clique) from None

    def _too_complex(self, clique: Ints) -> CliquefitError:
        variables = sorted(self._structure.variable[clique].tolist())
        magnitude = sum(math.log10(len(self._network.states[v])) for v in variables)
        return CliquefitError(
            "too_complex",
            f"Exact inference does not fit in a fit's memory. In some row the unobserved variables "
            f"{quote_all([self._network.names[v] for v in variables], most=40)} must be summed together, in a "
            f"table of about 10^{magnitude:.0f} cells. Observe some of them, give them fewer states, or remove "
            f"arcs that join them.",
        )

    def _run(self, shard: Shard, thetas: Floats, with_logs: bool = False) -> Flows:
        width = 1 if len(thetas) == 1 else LANES // 2 if len(thetas) <= LANES // 2 else LANES
        lanes = lanes_of_width(width)
        flows = self._propagate(Plain(lanes), shard, thetas, with_logs)
        if (lost := np.isnan(flows.loglik[:, 0])).any():
            again = self._propagate(Wide(lanes, lanes), shard, thetas, with_logs)
            for mine, wide in zip(flows, again, strict=True):
                if len(mine):
                    mine[lost] = wide[lost]
        if not len(shard.circuit.tiles):
            flows.counts[:] = shard.weights  # observed counts are known without rounding
        return flows

    def _propagate(self, like: Number, shard: Shard, thetas: Floats, with_logs: bool) -> Flows:
        circuit, vectors = shard.circuit, len(thetas)
        logs = np.empty((vectors if with_logs else 0, len(circuit.roots)))
        flows = Flows(np.empty((vectors, 1)), np.empty((vectors, len(circuit.inputs))), logs)
        memory = self._memory(2 * circuit.cells * like.floats())
        propagate(like, circuit, thetas, shard.weights, memory, flows)
        return flows

    def _memory(self, floats: int) -> Floats:
        """This thread's working memory, aligned so that no cell straddles two cache lines."""
        if len(getattr(self._scratch, "memory", ())) < floats:
            self._scratch.memory = None
            raw = np.empty(floats + _ALIGNMENT // 8)
            self._scratch.memory = raw[-raw.ctypes.data % _ALIGNMENT // 8 :]
        memory: Floats = self._scratch.memory
        return memory
