"""Each row's likelihood, and its posterior over chosen variables.

Rows that merge share their counts. A row factor of ones changes no probability, but belongs to one row alone,
so the weight that passes through its cells is that row's posterior.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from core.arrays import Flags, Floats
from core.data.encoding import Sample
from core.inference.expectation import Expector, RowResults
from core.inference.gaussian_factor import gaussian_factors
from core.inference.plan import Plan, RowFactors
from core.network import Network
from core.team import Team


@dataclass(frozen=True)
class _Probes:
    scopes: Sequence[Sequence[int]]
    cells: int
    needed: Sequence[Flags]

    def present(self, rows: slice) -> Flags:
        if self.needed:
            return np.stack([own[rows] for own in self.needed], axis=1)
        return np.ones((rows.stop - rows.start, len(self.scopes)), np.bool_)

    def at(self, thetas: Floats) -> "_Probes":
        return self

    def fill(self, rows: slice, logs: Floats, offsets: Floats) -> None:
        """Their logarithms are the zeros already there."""

    def absorb(self, rows: slice, flows: Floats, statistics: Floats) -> None:
        """They have no parameters."""


def posteriors(
    network: Network,
    sample: Sample,
    theta: Floats,
    scopes: Sequence[Sequence[int]],
    memory_bytes: int,
    team: Team,
    hard: bool = False,
    *,
    needed: Sequence[Flags] = (),
    prune: bool = False,
) -> Iterator[RowResults]:
    """The joint posterior of each scope, side by side. With `hard`, all of it is on the most probable completion.

    `needed` gives each scope the rows to answer for, and the others get zeros. `prune` leaves out the families that
    neither the evidence nor a scope depends on, which is exact for sums but not for `hard`.
    """
    probes = _Probes(scopes, sum(math.prod(len(network.states[v]) for v in scope) for scope in scopes), needed)
    factors: list[RowFactors] = [probes, *gaussian_factors(network, sample)]
    plan = Plan(network, sample, memory_bytes, team, factors, prune=prune, with_terms=True)
    for part in Expector(plan).by_row(theta, hard):
        yield part._replace(posteriors=part.posteriors[:, : probes.cells])
