"""What finished searches tell the caller."""

from collections.abc import Sequence
from typing import Literal

from core.arrays import Floats
from core.fitting import notices
from core.fitting.bootstrap import Bootstrap
from core.fitting.em import Climb
from core.fitting.estimate import Estimate, chosen_candidate
from core.fitting.search import Search
from core.network import Network
from core.problem import Problem
from core.result import Candidate, FitResult, Fitted, RestartSummary, TableStatistics
from core.spec import AnyModel, CategoricalVariable, FittedModel, KMeansModel, NetworkModel

EarlyEnd = Literal["stopped", "time_limit"]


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
        statistics = _statistics(network, estimate, problem.options.confidence, bootstrap if number == best else None)
        outcome.append(Fitted(candidate=network.candidate, chosen=number == best, result=result, statistics=statistics))
    return outcome


def _summary(climb: Climb, candidate: int | None) -> RestartSummary:
    own = {name: getattr(climb, name) for name in RestartSummary.model_fields if name != "candidate"}
    return RestartSummary(candidate=candidate, **own)


def _filled_in(model: AnyModel, network: Network, theta: Floats) -> FittedModel:
    updates: dict[int, dict[str, object]] = {}
    for layout in network.gaussians:
        for field, values in zip(("means", "covariances"), layout.in_own_units(theta), strict=True):
            as_sent = (
                getattr(layout.spec, field) if layout.spec.fixed else None
            )  # without the rounding of a change of units
            updates.setdefault(layout.variable, {"columns": layout.spec.column_names})[field] = (
                as_sent or values.tolist()
            )
    if isinstance(model, KMeansModel):
        return model.model_copy(update={"centers": updates[network.gaussians[0].variable]["means"]})
    variables = []
    for v, variable in enumerate(network.variables):
        update = updates.get(v) or {
            "states": network.states[v],
            "cardinality": len(network.states[v]) if variable.cardinality else None,
            "cpt": network.table(v, theta).tolist(),
        }
        variables.append(variable.model_copy(update=update))
    return NetworkModel.model_construct(variables=variables, meta=model.meta)


def _statistics(
    network: Network, estimate: Estimate, confidence: float, bootstrap: Bootstrap | None
) -> dict[str, TableStatistics]:
    statistics = []
    for v, variable in enumerate(network.variables):
        takes_default = isinstance(variable, CategoricalVariable) and variable.cpt and variable.confidence is None
        counts = estimate.row_counts[network.rows(v)].tolist()
        statistics.append(TableStatistics(expected_counts=counts, confidence=confidence if takes_default else 0))
    if bootstrap and len(bootstrap.deviations) > 1:
        _add_spread(network, statistics, *bootstrap.spread())
    return dict(zip(network.names, statistics, strict=True))


def _add_spread(network: Network, statistics: list[TableStatistics], errors: Floats, bounds: Floats) -> None:
    layouts = {layout.variable: layout for layout in network.gaussians}
    for v, own in enumerate(statistics):
        if layout := layouts.get(v):
            own.standard_errors = (layout.means(errors) * layout.scale.spread).tolist()
            own.covariance_errors = layout.in_own_units(errors)[1].tolist()
            low, high = (layout.in_own_units(bound)[0].tolist() for bound in bounds)
        else:
            own.standard_errors = network.table(v, errors).tolist()
            low, high = (network.table(v, bound).clip(0, 1).tolist() for bound in bounds)
        own.intervals = [list(zip(*row, strict=True)) for row in zip(low, high, strict=True)]
