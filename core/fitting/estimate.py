"""A finished search's best model, with all that takes a pass over the data to know of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.arrays import Flags, Floats
from core.fitting import notices
from core.fitting.hidden import Hidden
from core.fitting.model import Model
from core.fitting.relabel import relabel
from core.fitting.search import Search
from core.inference.probes import posteriors
from core.result import Notice


@dataclass
class Estimate:
    theta: Floats
    loglik: float
    parameters: int
    aic: float
    bic: float
    flaws: int
    row_counts: Floats
    relative_entropy: float | None
    smallest_share: float
    notices: list[Notice]


def conclude(model: Model, hidden: Sequence[Hidden], search: Search, thorough: bool) -> Estimate:
    """Unless `thorough`, it leaves out the one check that may take seconds."""
    winner, parameters = search.winner, model.parameters
    theta, arbitrary = relabel(model, hidden, winner.theta)
    unreached = _unreached(model, search, theta)
    # What a random start left where the likelihood does not depend on it is no estimate. But a row whose counts
    # have only underflowed may matter again once it is reset, and then it stays.
    tidied = theta if model.is_hard else np.where(unreached, parameters.known.given, theta)
    for final, slack in ((tidied, 1e-11), (theta, 1e-6)):
        scored = model.unpruned.expect(final[None], hard=model.is_hard)
        (objective,) = model.maximise(final[None], scored).objective
        if math.isclose(objective, winner.objective, rel_tol=slack, abs_tol=slack):
            theta, (counts,) = final, scored.counts
            break
    else:
        raise AssertionError("putting the states in order changed the objective")

    found = [
        *notices.of_search(search),
        *notices.of_model(model, hidden, theta, counts, arbitrary, unreached, thorough),
    ]
    free, weight = parameters.free_parameters, float(model.sample.weights.sum())
    aic, bic = (penalty * free - 2 * winner.loglik for penalty in (2, math.log(weight)))
    row_counts = parameters.row_counts(counts)
    return Estimate(theta, winner.loglik, free, aic, bic, winner.flaws, row_counts, *_separation(model, theta), found)


def chosen_candidate(estimates: Sequence[Estimate]) -> int:
    """The lowest BIC, which a collapse cannot buy."""
    standings = [(one.flaws > 0, round(one.bic, 6), one.parameters) for one in estimates]
    return standings.index(min(standings))


def _unreached(model: Model, search: Search, theta: Floats) -> Flags:
    parameters = model.parameters
    unreached = parameters.unreached(model.counts(theta, barren=model.is_hard))
    if not model.options.accelerate and search.winner.restart == search.first_restart:
        # There a given row that has moved was reached, if by counts that have since dwindled to nothing.
        moved = parameters.row_sums(np.abs(theta - parameters.with_given(theta, lift=True))) > 1e-9
        unreached &= ~parameters.spread(moved)
    return unreached


def _separation(model: Model, theta: Floats) -> tuple[float | None, float]:
    """The relative entropy of the candidates' variable, and its smallest state's share of the rows."""
    network, weights = model.network, model.sample.weights / model.sample.weights.sum()
    if network.sized is None or (size := len(network.states[network.sized])) == 1:
        return None, 1.0
    entropy, shares = 0.0, np.zeros(size)
    for part in posteriors(network, model.sample, theta, [[network.sized]], model.memory_bytes, model.team):
        weighted = part.posteriors * weights[part.rows, None]
        entropy -= float((weighted * np.log(np.maximum(part.posteriors, 1e-300))).sum())
        shares += weighted.sum(axis=0)
    return min(1.0, max(0.0, 1 - entropy / math.log(size))), float(shares.min())
