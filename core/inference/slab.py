"""Plans one stretch of rows: cuts it, merges it, counts its cost, and only then compiles it."""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints, cuts_by_cost, starts_of
from core.inference.circuit import Cases, Circuit, Programs, compile_circuit, lookup_circuit
from core.inference.contraction import Layouts, Steps, contract
from core.inference.elimination import order_variables
from core.inference.layouts import distinct_layouts, joined, measure, spell_out
from core.inference.pieces import Pieces, cut_rows, merge_equal, weigh_cells
from core.inference.structure import REGIONS, Structure
from core.team import Team

# Work, in multiply-adds before equal steps merge. Larger circuits merge more; more circuits use more threads.
_LEAST_TO_SPLIT = 100_000
_CIRCUIT_WORK = 4_000_000
_BATCH_FAMILIES = 30_000
_BYTES_PER_TILE = 32


class Budget(NamedTuple):
    piece_cells: int  # of working memory, for one piece
    slab_bytes: int


class PieceTooLargeError(Exception):
    def __init__(self, clique: Ints) -> None:
        super().__init__()
        self.clique = clique


class Shard(NamedTuple):
    """A circuit with the weight of the rows behind each root: the unit of work for a thread."""

    circuit: Circuit
    roots: slice  # of the slab's
    weights: Floats  # 1 × root


class Slab(NamedTuple):
    shards: list[Shard]
    work: float  # about the multiply-adds of one pass
    # Row `term_row[i]` has as a factor of its likelihood the root `term_root[i]`.
    term_row: Ints
    term_root: Ints

    def packed(self) -> "Slab":
        """With its circuits' inputs as runs. Row factors' cells, listed singly, would grow as rows × states."""
        return self._with_inputs(_as_runs)

    def unpacked(self) -> "Slab":
        return self._with_inputs(_from_runs)

    def _with_inputs(self, change: Callable[[Ints], Ints]) -> "Slab":
        shards = [s._replace(circuit=s.circuit._replace(inputs=change(s.circuit.inputs))) for s in self.shards]
        return self._replace(shards=shards)

    def root_weights(self, row_weights: Floats) -> Floats:
        return np.bincount(self.term_root, row_weights[self.term_row]).astype(np.float64, copy=False)

    @property
    def size(self) -> int:
        """In bytes."""
        arrays = [self.term_row, self.term_root, *(s.weights for s in self.shards)]
        arrays += [array for shard in self.shards for array in shard.circuit[:-1]]
        return sum({id(array): array.nbytes for array in arrays}.values())


def _as_runs(ascending: Ints) -> Ints:
    """For each run of consecutive numbers, how far they stand above their positions, and its length."""
    above = ascending - np.arange(len(ascending), dtype=np.uint32)
    return np.array(np.unique(above, return_counts=True), np.uint32)


def _from_runs(runs: Ints) -> Ints:
    above = np.repeat(runs[0], runs[1])
    above += np.arange(len(above), dtype=np.uint32)
    return above


def plan_slab(
    structure: Structure, cells: Ints, weights: Floats, budget: Budget, team: Team, with_terms: bool
) -> Slab | None:
    """`cells` is variable × row. None where several rows together would pass the budget."""
    pieces, direct = cut_rows(structure, cells)
    first_result = REGIONS * structure.parameters + 1 + len(weights) * structure.row_cells
    shape_of, shapes = merge_equal(pieces.start, pieces.family, np.zeros_like(pieces.row))
    case_of, cases = merge_equal(pieces.start, pieces.address, shape_of)
    # Neighbours in this order have the most steps in common.
    order = np.lexsort((shape_of[cases], pieces.family[pieces.start[cases]]))
    cases, root_of = cases[order], np.argsort(order)[case_of]

    circuits: list[Circuit] | None = []
    if len(cases):
        ranges = np.stack([pieces.start[cases], pieces.start[cases + 1]], axis=1)
        distinct = Cases(shape_of[cases], ranges, pieces.address)
        limit = budget if len(weights) > 1 else budget._replace(slab_bytes=2**63)
        circuits = _compile(structure, pieces, shapes, distinct, first_result, limit, team)
    if circuits is None:
        return None
    root_weights = np.bincount(root_of, weights[pieces.row], len(cases))

    direct_weights = weigh_cells(direct, weights, first_result)
    if len(addresses := np.flatnonzero(direct_weights)):
        circuits.append(lookup_circuit(addresses, first_result))
        root_weights = np.concatenate([root_weights, direct_weights[addresses]])

    bounds = itertools.pairwise(starts_of([len(circuit.roots) for circuit in circuits]).tolist())
    spans = [slice(*pair) for pair in bounds]
    shards = [
        Shard(c, span, np.array([root_weights[span]], np.float64)) for c, span in zip(circuits, spans, strict=True)
    ]
    term_row = term_root = np.empty(0, np.int32)
    if with_terms:
        observed = np.flatnonzero(direct >= 0)
        direct_row = observed % len(weights)
        direct_root = len(cases) + np.searchsorted(addresses, direct.take(observed))
        term_row = np.concatenate([pieces.row, direct_row], dtype=np.int32)
        term_root = np.concatenate([root_of, direct_root], dtype=np.int32)
    return Slab(shards, sum(map(_work, circuits)), term_row, term_root)


def _work(circuit: Circuit) -> float:
    first, end, cells, terms, _ = circuit.runs.T.astype(np.float64)
    return float(((end - first) * (cells * terms + 2)).sum()) + 4 * len(circuit.roots) + len(circuit.inputs)


def _compile(
    structure: Structure, pieces: Pieces, shapes: Ints, cases: Cases, first_result: int, budget: Budget, team: Team
) -> list[Circuit] | None:
    def steps_of(span: tuple[int, int]) -> tuple[Steps, Layouts]:
        batch = shapes[slice(*span)]
        order, clique = order_variables(structure, pieces, batch, float(budget.piece_cells))
        if not len(order):
            raise PieceTooLargeError(clique)
        return distinct_layouts(*contract(structure, pieces, batch, order))

    families = np.diff(pieces.start)[shapes]
    steps, layouts = joined(team.map(steps_of, cuts_by_cost(families, math.ceil(families.sum() / _BATCH_FAMILIES))))
    sizes = measure(layouts)

    def per_shape(per_layout: Ints) -> Ints:
        return np.add.reduceat(per_layout[steps.layout], steps.start[:-1])

    result_cells = sizes.tile_cells * sizes.tiles
    if (needed := per_shape(result_cells)).max() > budget.piece_cells:
        raise PieceTooLargeError(order_variables(structure, pieces, shapes[[needed.argmax()]], math.inf)[1])
    offset_start = starts_of(sizes.tile_cells + 1)
    if _BYTES_PER_TILE * per_shape(sizes.tiles)[cases.shape].sum() + 8 * offset_start[-1] > budget.slab_bytes:
        return None

    offsets = spell_out(layouts, offset_start)
    programs = Programs(steps, layouts, sizes, offset_start, offsets, REGIONS * structure.parameters, first_result)
    work = per_shape(result_cells * sizes.terms + 2)[cases.shape]
    # The count depends on the work alone, so that sums are taken in the same order on any number of threads.
    parts = 1 if work.sum() < _LEAST_TO_SPLIT else 2 * math.ceil(work.sum() / (2 * _CIRCUIT_WORK))

    def circuit_of(span: tuple[int, int]) -> Circuit:
        part = slice(*span)
        return compile_circuit(programs, Cases(cases.shape[part], cases.span[part], cases.address))

    return team.map(circuit_of, cuts_by_cost(work, min(parts, len(work))))
