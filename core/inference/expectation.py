"""The E-step of a whole data set. Only here is work dealt out to lanes and threads."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from core.arrays import Floats
from core.inference.plan import CELL_BYTES, Plan
from core.inference.propagation import Flows, Inputs, add_counts
from core.inference.runner import LANES, Runner
from core.inference.slab import Shard
from core.inference.structure import REGIONS

_LEAST_FOR_THREADS = 60_000  # multiply-adds; waking a thread costs about as much
_NOTHING = np.empty((0, 0))

_Result = TypeVar("_Result")


class Expectation(NamedTuple):
    loglik: Floats  # per parameter vector
    counts: Floats  # vector × parameter


class Weighting(NamedTuple):
    """Other weights than the sample's own."""

    rows: Floats
    roots: list[Floats]  # per slab


class RowResults(NamedTuple):
    rows: slice
    loglik: Floats
    posteriors: Floats  # row × cell of the row factors


class Expector:
    def __init__(self, plan: Plan) -> None:
        self.plan, self._team, self._runner = plan, plan.team, Runner()
        lanes_that_fit = plan.memory_bytes // (2 * CELL_BYTES * max(1, plan.most_cells))
        self._widest = LANES if lanes_that_fit >= LANES * self._team.threads else 1
        self._threads = max(1, min(self._team.threads, lanes_that_fit))

    def in_groups(self, work: Callable[[slice], _Result], vectors: int) -> list[_Result]:
        """Do `work` for each group of parameter vectors that `expect` can take at once."""
        groups = [slice(first, first + self._widest) for first in range(0, vectors, self._widest)]
        return self._team.map(work, groups, self._hands(vectors) if self._threads == self._team.threads else 1)

    def weighting(self, weights: Floats) -> Weighting:
        slabs = self.plan.slabs(with_terms=True)
        return Weighting(weights, [slab.root_weights(weights[rows]) for rows, slab in slabs])

    def expect(
        self, thetas: Floats, *, barren: bool = True, hard: bool = False, weightings: Sequence[Weighting] = ()
    ) -> Expectation:
        """One pass for one group.

        Without `barren`, only families that bear on an observed cell are counted. With `hard`, each row is
        completed with its most probable values.
        """
        row_best, shares = self._best_states(thetas) if hard else (_NOTHING, thetas if barren else _NOTHING)

        def run(task: tuple[int, Shard]) -> Flows:
            slab, shard = task
            weights = np.array([one.roots[slab][shard.roots] for one in weightings]) if weightings else shard.weights
            return self._runner.run(shard.circuit, Inputs(thetas, row_best, _NOTHING, weights))

        loglik, counts = np.zeros(len(thetas)), np.zeros(thetas.shape)
        tasks = ((number, shard) for number, (_, slab) in enumerate(self.plan.slabs()) for shard in slab.shards)
        while batch := list(itertools.islice(tasks, 8 * self._threads)):
            for (_, shard), flows in zip(batch, self._team.map(run, batch, self._hands(len(thetas))), strict=True):
                loglik += flows.loglik[:, 0]
                add_counts(shard.circuit.inputs, flows.counts, shares, self.plan.structure.row_width, counts)
        return Expectation(loglik, counts)

    def by_row(self, theta: Floats, hard: bool = False) -> Iterator[RowResults]:
        thetas, structure = theta[None], self.plan.structure
        row_best, first_cell = self._best_states(thetas)[0] if hard else _NOTHING, REGIONS * structure.parameters + 1
        for rows, slab in self.plan.slabs(with_terms=True):
            weights = self.plan.sample.weights[rows]
            row_logs = np.zeros((1, len(weights) * structure.row_cells))

            def run(shard: Shard, row_logs: Floats = row_logs) -> Flows:
                return self._runner.run(shard.circuit, Inputs(thetas, row_best, row_logs, shard.weights), True)

            logs, flows_by_cell = [np.empty(0)], np.zeros(row_logs.size)
            for shard, flows in zip(slab.shards, self._team.map(run, slab.shards, self._hands(1)), strict=True):
                logs.append(flows.root_logs[0])
                first = np.searchsorted(shard.circuit.inputs, first_cell)
                flows_by_cell[shard.circuit.inputs[first:] - first_cell] = flows.counts[0, first:]
            loglik = np.bincount(slab.term_row, np.concatenate(logs)[slab.term_root], len(weights)).astype(np.float64)
            yield RowResults(rows, loglik, flows_by_cell.reshape(len(weights), -1) / weights[:, None])

    def _hands(self, vectors: int) -> int:
        return self._threads if self.plan.work * max(1, vectors / 3) >= _LEAST_FOR_THREADS else 1

    def _best_states(self, thetas: Floats) -> tuple[Floats, Floats]:
        """Each table row's largest entry in all its cells, and a 1 at the first cell that has it."""
        starts, cells = self.plan.network.row_starts, np.arange(thetas.shape[1])
        best = np.repeat(np.maximum.reduceat(thetas, starts[:-1], axis=1), np.diff(starts), axis=1)
        chosen = np.zeros(thetas.shape)
        firsts = np.minimum.reduceat(np.where(thetas == best, cells, len(cells)), starts[:-1], axis=1)
        np.put_along_axis(chosen, firsts, 1.0, axis=1)
        return best, chosen
