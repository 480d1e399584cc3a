"""What finished searches tell the caller."""

from collections.abc import Sequence
from typing import Literal

from core.fitting import notices
from core.fitting.bootstrap import Bootstrap
from core.fitting.climb import Climb
from core.fitting.estimate import Estimate, chosen_candidate
from core.fitting.fitted_values import filled_in, statistics_of
from core.fitting.search import Search
from core.problem import Problem
from core.result import Candidate, FitResult, Fitted, RestartSummary

EarlyEnd = Literal["stopped", "time_limit"]
_SMALL_WEIGHT = 0.1


def report(
    problem: Problem,
    searches: Sequence[Search],
    estimates: Sequence[Estimate],
    bootstrap: Bootstrap | None,
    ended: EarlyEnd | None,
) -> list[Fitted]:
    networks, knowledge = zip(*problem.candidates, strict=True)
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
    lowest = min(range(len(estimates)), key=lambda number: estimates[number].bic)
    if lowest != best and estimates[lowest].flaws:
        overall.append(notices.passed_over(candidates[lowest].cardinality))
    if (len(candidates) > 1 or bootstrap) and problem.sample.mean_weight < _SMALL_WEIGHT:
        overall.append(notices.small_weights(problem.summary))

    outcome = []
    for number, (network, search, estimate) in enumerate(fitted):
        winner = search.winner
        reason = ended or winner.stop_reason
        assert reason and reason != "abandoned"
        result = FitResult(
            model=filled_in(problem.model, network, knowledge[number], estimate.theta),
            loglik=estimate.loglik,
            objective=winner.objective,
            inertia=abs(2 * estimate.loglik) if network.is_kmeans else None,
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
        statistics = statistics_of(
            network, knowledge[number], estimate.row_counts, bootstrap if number == best else None
        )
        outcome.append(Fitted(candidate=network.candidate, chosen=number == best, result=result, statistics=statistics))
    return outcome


def _summary(climb: Climb, candidate: int | None) -> RestartSummary:
    own = {name: getattr(climb, name) for name in RestartSummary.model_fields if name != "candidate"}
    return RestartSummary(candidate=candidate, **own)
