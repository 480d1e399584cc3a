"""What finished searches tell the caller."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from core.arrays import Floats
from core.fitting import notices
from core.fitting.bootstrap import Bootstrap
from core.fitting.em import Climb
from core.fitting.hidden import Hidden
from core.fitting.model import Model
from core.fitting.relabel import relabel
from core.fitting.search import Search
from core.inference.probes import posteriors
from core.network import Network
from core.problem import Problem
from core.result import Candidate, FitResult, Fitted, Notice, RestartSummary, TableStatistics
from core.spec import NetworkModel

EarlyEnd = Literal["stopped", "time_limit"]


@dataclass
class Estimate:
    """One candidate's best model, with all that takes a pass over the data to know of it."""

    theta: Floats
    loglik: float
    parameters: int
    aic: float
    bic: float
    row_counts: Floats
    relative_entropy: float | None
    smallest_share: float
    notices: list[Notice]


def conclude(model: Model, hidden: Sequence[Hidden], search: Search, thorough: bool) -> Estimate:
    """Unless `thorough`, it leaves out the one check that may take seconds."""
    winner, tables = search.winner, model.tables
    theta, arbitrary = relabel(model, hidden, winner.theta)
    # Whatever a random start left in rows that the likelihood does not depend on is no estimate.
    unreached = tables.unreached(model.counts(theta, barren=model.is_hard))
    if not model.options.accelerate and winner.restart == search.first_restart:
        # There a given row that has moved was reached, if by counts that have since dwindled to nothing.
        moved = tables.row_sums(np.abs(theta - tables.with_given(theta, lift=True))) > 1e-9
        unreached &= ~tables.spread(moved)
    if not model.is_hard:
        theta = np.where(unreached, tables.known.given, theta)
    (loglik,), (counts,) = model.expector.expect(theta[None])
    if not math.isclose(loglik, winner.loglik, rel_tol=1e-9, abs_tol=1e-9):
        if not model.is_hard:
            raise AssertionError("putting the states in order changed the likelihood")
        theta, arbitrary = winner.theta, []
    if model.is_hard:
        counts = model.counts(theta)
    found = [*notices.of_search(search), *notices.of_model(model, hidden, theta, arbitrary, unreached, thorough)]
    parameters, weight = tables.free_parameters, float(model.sample.weights.sum())
    entropy, share = _separation(model, theta)
    aic, bic = (penalty * parameters - 2 * winner.loglik for penalty in (2, math.log(weight)))
    return Estimate(theta, winner.loglik, parameters, aic, bic, tables.row_sums(counts), entropy, share, found)


def _separation(model: Model, theta: Floats) -> tuple[float | None, float]:
    """The relative entropy of the candidates' variable, and its smallest state's share of the rows."""
    network, weights = model.network, model.sample.weights
    if network.sized is None or (size := len(network.states[network.sized])) == 1:
        return None, 1.0
    entropy, shares = 0.0, np.zeros(size)
    for part in posteriors(network, model.sample, theta, [[network.sized]], model.memory_bytes, model.team):
        weighted = part.posteriors * weights[part.rows, None] / weights.sum()
        entropy -= float((weighted * np.log(np.maximum(part.posteriors, 1e-300))).sum())
        shares += weighted.sum(axis=0)
    return min(1.0, max(0.0, 1 - entropy / math.log(size))), float(shares.min())


def chosen_candidate(estimates: Sequence[Estimate]) -> int:
    return min(range(len(estimates)), key=lambda n: (round(estimates[n].bic, 6), estimates[n].parameters))


def report(
    problem: Problem,
    searches: Sequence[Search],
    estimates: Sequence[Estimate],
    bootstrap: Bootstrap | None,
    ended: EarlyEnd | None,
) -> list[Fitted]:
    networks = [network for network, _ in problem.candidates]
    fitted = list(zip(networks, searches, estimates, strict=False))  # a fit that ended early has not tried every size
    best = chosen_candidate(estimates)
    restarts = [
        _summary(climb, network.candidate)
        for network, search, _ in fitted
        for climb in sorted(search.finished, key=lambda climb: climb.restart)
    ]
    candidates = [
        Candidate(
            cardinality=network.candidate,
            best_found=search.best_found,
            chosen=number == best,
            **{name: value for name, value in vars(estimate).items() if name in Candidate.model_fields},
        )
        for number, (network, search, estimate) in enumerate(fitted)
        if network.candidate is not None
    ]
    overall = []
    if ended:
        undone = f"its bootstrap, at {len(bootstrap.deviations):,} refits" if bootstrap else "its search"
        overall.append(notices.ended_early(ended, undone))
    if len(candidates) > 1 and (size := candidates[best].cardinality) == max(c.cardinality for c in candidates):
        overall.append(notices.best_at_edge(networks[best].names[networks[best].sized or 0], size))

    outcome = []
    for number, (network, search, estimate) in enumerate(fitted):
        winner = search.winner
        reason = ended or winner.stop_reason
        assert reason and reason != "abandoned"
        result = FitResult(
            model=_filled_in(problem.model, network, estimate.theta),
            loglik=estimate.loglik,
            objective=winner.objective,
            parameters=estimate.parameters,
            aic=estimate.aic,
            bic=estimate.bic,
            converged=reason == "converged",
            stop_reason=reason,
            iterations=winner.iterations,
            best_restart=winner.restart,
            best_found=search.best_found,
            restarts=restarts,
            candidates=candidates,
            data=problem.summary,
            notices=overall + estimate.notices,
        )
        statistics = _statistics(network, estimate, problem.options.confidence, bootstrap if number == best else None)
        outcome.append(Fitted(candidate=network.candidate, chosen=number == best, result=result, statistics=statistics))
    return outcome


def _summary(climb: Climb, candidate: int | None) -> RestartSummary:
    return RestartSummary(
        candidate=candidate, **{k: v for k, v in vars(climb).items() if k in RestartSummary.model_fields}
    )


def _filled_in(model: NetworkModel, network: Network, theta: Floats) -> NetworkModel:
    variables = []
    for v, variable in enumerate(model.variables):
        update = {
            "states": network.states[v],
            "cardinality": len(network.states[v]) if variable.cardinality else None,
            "cpt": network.table(v, theta).tolist(),
        }
        variables.append(variable.model_copy(update=update))
    return model.model_copy(update={"variables": variables})


def _statistics(
    network: Network, estimate: Estimate, confidence: float, bootstrap: Bootstrap | None
) -> dict[str, TableStatistics]:
    spread = bootstrap.spread() if bootstrap and len(bootstrap.deviations) > 1 else None
    statistics = {}
    for v, variable in enumerate(network.variables):
        own = statistics[variable.name] = TableStatistics(expected_counts=estimate.row_counts[network.rows(v)].tolist())
        if variable.cpt is not None and variable.confidence is None:
            own.confidence = confidence
        if spread:
            errors, (low, high) = spread[0], (network.table(v, bound).clip(0, 1).tolist() for bound in spread[1].T)
            own.standard_errors = network.table(v, errors).tolist()
            own.intervals = [list(zip(*bounds, strict=True)) for bounds in zip(low, high, strict=True)]
    return statistics
