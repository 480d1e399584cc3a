"""A data set compiled slab by slab, within a memory budget."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from core.arrays import Flags, Floats, Ints
from core.data.encoding import Sample
from core.errors import CliquefitError, quote_all
from core.inference.slab import Budget, PieceTooLargeError, Slab, plan_slab
from core.inference.structure import REGIONS, structure_of
from core.network import Network
from core.team import Team

# The most that a cell of a circuit takes in one lane: a value and its adjoint, each with an exponent.
CELL_BYTES = 32
_SLAB_CELLS = 2_000_000
_FACTOR_CELL_COST = 16  # a row factor's cells take working memory in every lane


class BoundFactors(Protocol):
    """Row factors at given parameter vectors. Their arrays are vector × row × cell."""

    @property
    def cells(self) -> int: ...

    def fill(self, rows: slice, logs: Floats, offsets: Floats) -> None:
        """Write their logarithms, of at most 0, and add to `offsets` what had to be taken out of each row for that."""

    def absorb(self, rows: slice, flows: Floats, statistics: Floats) -> None:
        """Write their sufficient statistics, given the weight that passed through each cell."""


class RowFactors(Protocol):
    """Tables over a few variables that each row has its own copy of."""

    @property
    def scopes(self) -> Sequence[Sequence[int]]: ...

    def present(self, rows: slice) -> Flags:
        """As row × factor."""

    def at(self, thetas: Floats) -> BoundFactors: ...


class Plan:
    """Half the memory keeps compiled slabs, and any that do not fit are compiled again on every pass."""

    def __init__(
        self,
        network: Network,
        sample: Sample,
        memory_bytes: int,
        team: Team,
        factors: Sequence[RowFactors] = (),
        *,
        prune: bool = False,
        with_terms: bool = False,
    ) -> None:
        self.network, self.sample, self.memory_bytes, self.team = network, sample, memory_bytes, team
        self.factors, self._with_terms = factors, with_terms
        self.structure = structure_of(network, [scope for kind in factors for scope in kind.scopes], prune)
        spare_cells = memory_bytes // (2 * CELL_BYTES) - REGIONS * self.structure.parameters
        self._budget = Budget(piece_cells=min(spare_cells, 2**30), slab_bytes=memory_bytes // 16)
        self._kept: list[tuple[slice, Slab | None]] = []
        self.work, self.most_cells, self.size = 0.0, 0, 0

        room = memory_bytes // 2 - sample.size - 2 * self._budget.slab_bytes
        for rows, slab in self._cut():
            kept = slab.packed() if factors else slab
            self.size += kept.size
            self._kept.append((rows, kept if self.size <= room else None))
            self.work += slab.work
            self.most_cells = max([self.most_cells, *(shard.circuit.cells for shard in slab.shards)])

    @property
    def is_kept(self) -> bool:
        return all(slab for _, slab in self._kept)

    def slabs(self, with_terms: bool = False) -> Iterator[tuple[slice, Slab]]:
        for rows, kept in self._kept:
            if kept and with_terms <= self._with_terms:
                yield rows, kept.unpacked() if self.factors else kept
            else:
                slab = self._compile(rows, with_terms)
                assert slab is not None
                yield rows, slab

    def _cut(self) -> Iterator[tuple[slice, Slab]]:
        most = _SLAB_CELLS // (len(self.structure.states) + _FACTOR_CELL_COST * self.structure.row_cells)
        parts = math.ceil(self.sample.rows / max(1, most))
        bounds = [self.sample.rows * part // parts for part in range(parts + 1)]
        return self._compiled([slice(*pair) for pair in itertools.pairwise(bounds)])

    def _compiled(self, stretches: list[slice]) -> Iterator[tuple[slice, Slab]]:
        """Two at a time, which the budget leaves room for. A stretch that passes it is halved."""
        for first in range(0, len(stretches), 2):
            pair = stretches[first : first + 2]
            slabs = self.team.map(lambda rows: self._compile(rows, self._with_terms), pair)
            for rows, slab in zip(pair, slabs, strict=True):
                if slab:
                    yield rows, slab
                else:
                    middle = (rows.start + rows.stop) // 2
                    yield from self._compiled([slice(rows.start, middle), slice(middle, rows.stop)])

    def _compile(self, rows: slice, with_terms: bool) -> Slab | None:
        self.team.interrupt()
        cells = self.sample.states_of(self.structure.variable, rows)
        if self.factors:
            cells = np.vstack([cells, *(kind.present(rows).T.astype(np.int32, "C") - 1 for kind in self.factors)])
        try:
            return plan_slab(self.structure, cells, self.sample.weights[rows], self._budget, self.team, with_terms)
        except PieceTooLargeError as error:
            raise self._too_complex(error.clique) from None

    def _too_complex(self, clique: Ints) -> CliquefitError:
        variables = sorted(self.structure.variable[clique].tolist())
        magnitude = sum(math.log10(len(self.network.states[v])) for v in variables)
        return CliquefitError(
            "too_complex",
            f"Exact inference does not fit in a fit's memory. In some row the unobserved variables "
            f"{quote_all([self.network.names[v] for v in variables], most=40)} must be summed together, in a "
            f"table of about 10^{magnitude:.0f} cells. Observe some of them, give them fewer states, or remove "
            f"arcs that join them.",
        )
