"""Which kind of E-step a problem gets."""

from typing import NamedTuple

import numpy as np

from core.data.encoding import Sample
from core.inference.direct import MixturePasses, NearestPasses, is_plain_mixture
from core.inference.expectation import Expector
from core.inference.gaussian_factor import gaussian_factors
from core.inference.passes import Passes
from core.inference.plan import Plan
from core.network import Network
from core.team import Team

# Merging makes barren cells cheap, so a plan without them pays only where nearly all are, as with sparse ratings.
_WORTH_PRUNING = 0.9


class Chosen(NamedTuple):
    unpruned: Passes
    for_climbs: Passes  # the same, or one that knows nothing of barren families


def choose_passes(
    network: Network, sample: Sample, memory_bytes: int, team: Team, *, hard: bool, may_prune: bool, reweighted: bool
) -> Chosen:
    arguments = network, sample, memory_bytes, team
    if network.is_kmeans or (is_plain_mixture(network) and not hard):
        direct = NearestPasses(*arguments) if network.is_kmeans else MixturePasses(*arguments)
        return Chosen(direct, direct)
    factors = gaussian_factors(network, sample)
    unpruned = Expector(Plan(*arguments, factors, with_terms=reweighted))
    if may_prune and unpruned.plan.size < memory_bytes // 16 and _barren_share(network, sample) > _WORTH_PRUNING:
        return Chosen(unpruned, Expector(Plan(*arguments, factors, prune=True, with_terms=reweighted)))
    return Chosen(unpruned, unpruned)


def _barren_share(network: Network, sample: Sample) -> float:
    """Of the cells in some evenly spaced rows, those with nothing observed at or below them."""
    rows = slice(None, None, 1 + sample.rows // 200)
    informed = np.zeros((len(network.names), len(sample.weights[rows])), np.bool_)
    for v in reversed(network.order):
        informed[v] |= sample.columns[v][rows] >= 0 if v in sample.columns else v in sample.numbers
        informed[network.parents[v]] |= informed[v]
    return 1 - float(informed.mean())
