"""The E-step of any network, by its circuits."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, padded
from core.inference.bundle import Bundle, bundle_bytes, bundle_of
from core.inference.passes import Expectation, Passes, Weighting
from core.inference.plan import CELL_BYTES, BoundFactors, Plan
from core.inference.propagation import Flows, Inputs, add_counts
from core.inference.runner import Runner
from core.inference.slab import Shard, Slab
from core.inference.structure import REGIONS
from core.lanes import LANES

_NOTHING = np.empty((0, 0))
_MOST_BUNDLED_WORK = 20_000_000  # multiply-adds of a pass. Beside more than this, Python costs nothing.


class RowResults(NamedTuple):
    rows: slice
    loglik: Floats
    posteriors: Floats  # row × cell of the row factors


class _Task(NamedTuple):
    slab: int
    rows: slice
    shards: list[Shard]


def _weights(task: _Task, shard: Shard, weightings: Sequence[Weighting]) -> Floats:
    return np.array([one.roots[task.slab][shard.roots] for one in weightings]) if weightings else shard.weights


class Expector(Passes):
    def __init__(self, plan: Plan) -> None:
        super().__init__(plan.team, plan.work, plan.memory_bytes // (2 * CELL_BYTES * max(1, plan.most_cells)))
        self.plan, self._runner = plan, Runner()
        self._bundle: Bundle | None = None

    def weighting(self, weights: Floats) -> Weighting:
        slabs = self.plan.slabs(with_terms=True)
        return Weighting(weights, [slab.root_weights(weights[rows]) for rows, slab in slabs])

    def bundle(self, vectors: int, weightings: Sequence[Weighting]) -> Bundle | None:
        work = self.work * math.ceil(vectors / LANES)
        if self.plan.factors or not self.plan.is_kept or self._widest < LANES or work > _MOST_BUNDLED_WORK:
            return None
        tasks = list(self._tasks())
        shards = [task.shards[0] for task in tasks]
        if self._bundle is None or self._bundle.flows.shape[1] < vectors:
            self._bundle = None
            if bundle_bytes(shards, vectors) > self.plan.memory_bytes // 16:
                return None
            self._bundle = bundle_of(shards, self.plan.structure.row_width, vectors, self._team.threads)
        if not weightings:
            return self._bundle
        return self._bundle._replace(weights=padded([_weights(task, task.shards[0], weightings) for task in tasks]))

    def expect(
        self, thetas: Floats, *, barren: bool = True, hard: bool = False, weightings: Sequence[Weighting] = ()
    ) -> Expectation:
        structure = self.plan.structure
        row_best, shares = self._best_states(thetas) if hard else (_NOTHING, thetas if barren else _NOTHING)
        factors = [kind.at(thetas) for kind in self.plan.factors]

        def run(task: _Task) -> tuple[_Task, list[Flows], Expectation | None]:
            logs, offsets = self._row_logs(factors, task.rows, len(thetas)) if factors else (_NOTHING, _NOTHING)
            passes = []
            for shard in task.shards:
                inputs = Inputs(thetas, row_best, logs, _weights(task, shard, weightings))
                passes.append(self._runner.run(shard.circuit, inputs))
            if not factors:
                return task, passes, None
            statistics, flows, first = np.zeros(thetas.shape), self._row_flows(task, passes, len(thetas)), 0
            for factor in factors:
                factor.absorb(task.rows, flows[:, :, first : first + factor.cells], statistics)
                first += factor.cells
            weights = [one.rows[task.rows] for one in weightings] or self.plan.sample.weights[task.rows]
            return task, passes, Expectation((offsets * weights).sum(axis=1), statistics)

        loglik, counts = np.zeros(len(thetas)), np.zeros(thetas.shape)
        for task, passes, of_factors in self._each(run, self._tasks(), len(thetas)):
            for shard, flows in zip(task.shards, passes, strict=True):
                loglik += flows.loglik[:, 0]
                add_counts(shard.circuit.inputs, flows.counts, shares, structure.row_width, counts)
            if of_factors:
                loglik += of_factors.loglik
                counts += of_factors.counts
        return Expectation(loglik, counts)

    def by_row(self, theta: Floats, hard: bool = False) -> Iterator[RowResults]:
        thetas = theta[None]
        row_best = self._best_states(thetas)[0] if hard else _NOTHING
        factors = [kind.at(thetas) for kind in self.plan.factors]

        def run(stretch: tuple[slice, Slab]) -> RowResults:
            rows, slab = stretch
            logs, offsets = self._row_logs(factors, rows, 1)
            passes = [self._runner.run(s.circuit, Inputs(thetas, row_best, logs, s.weights), True) for s in slab.shards]
            root_logs = np.concatenate([np.empty(0), *(flows.root_logs[0] for flows in passes)])
            loglik = offsets[0] + np.bincount(slab.term_row, root_logs[slab.term_root], offsets.size)
            flows = self._row_flows(_Task(0, rows, slab.shards), passes, 1)[0]
            return RowResults(rows, loglik, flows / self.plan.sample.weights[rows, None])

        return self._each(run, self.plan.slabs(with_terms=True), 1)

    def _tasks(self) -> Iterator[_Task]:
        """Row factors are computed a slab at a time. Without them each circuit is a task."""
        for number, (rows, slab) in enumerate(self.plan.slabs()):
            for shards in [slab.shards] if self.plan.factors else ([shard] for shard in slab.shards):
                yield _Task(number, rows, shards)

    def _row_logs(self, factors: Sequence[BoundFactors], rows: slice, vectors: int) -> tuple[Floats, Floats]:
        """The row factors' cells, and what was taken out of each row to keep them at most 1."""
        count, first = rows.stop - rows.start, 0
        logs, offsets = np.zeros((vectors, count, self.plan.structure.row_cells)), np.zeros((vectors, count))
        for factor in factors:
            factor.fill(rows, logs[:, :, first : first + factor.cells], offsets)
            first += factor.cells
        return logs.reshape(vectors, -1), offsets

    def _row_flows(self, task: _Task, passes: list[Flows], vectors: int) -> Floats:
        """As vector × row × cell."""
        structure, count = self.plan.structure, task.rows.stop - task.rows.start
        first_cell, by_cell = REGIONS * structure.parameters + 1, np.zeros((vectors, count * structure.row_cells))
        for shard, flows in zip(task.shards, passes, strict=True):
            first = np.searchsorted(shard.circuit.inputs, first_cell)
            by_cell[:, shard.circuit.inputs[first:] - first_cell] = flows.counts[:, first:]
        return by_cell.reshape(vectors, count, structure.row_cells)

    def _best_states(self, thetas: Floats) -> tuple[Floats, Floats]:
        """Each table row's largest entry in all its cells, and a 1 at the first cell that has it."""
        starts, cells = self.plan.network.row_starts, np.arange(thetas.shape[1])
        best = np.repeat(np.maximum.reduceat(thetas, starts[:-1], axis=1), np.diff(starts), axis=1)
        chosen = np.zeros(thetas.shape)
        firsts = np.minimum.reduceat(np.where(thetas == best, cells, len(cells)), starts[:-1], axis=1)
        np.put_along_axis(chosen, firsts, 1.0, axis=1)
        return best, chosen
