"""Each row's posterior over chosen variables.

Rows that merge share their counts. A row factor of ones changes no probability, but belongs to one row alone,
so the weight that passes through its cells is that row's posterior.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from core.arrays import Flags, Floats
from core.data.encoding import Sample
from core.inference.expectation import Expector, RowResults
from core.inference.plan import Plan
from core.network import Network
from core.team import Team


@dataclass(frozen=True)
class _Probes:
    scopes: Sequence[Sequence[int]]

    def present(self, rows: slice) -> Flags:
        return np.ones((rows.stop - rows.start, len(self.scopes)), np.bool_)


def posteriors(
    network: Network,
    sample: Sample,
    theta: Floats,
    scopes: Sequence[Sequence[int]],
    memory_bytes: int,
    team: Team,
    hard: bool = False,
) -> Iterator[RowResults]:
    """The joint posterior of each scope, side by side. With `hard`, all of it is on the most probable completion."""
    plan = Plan(network, sample, memory_bytes, team, [_Probes(scopes)], with_terms=True)
    return Expector(plan).by_row(theta, hard)
