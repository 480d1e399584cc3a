"""What a finished search tells the caller."""

import math

from core.fitting.model import Model
from core.fitting.search import SAME_OPTIMUM, Search
from core.problem import Problem
from core.result import FitResult, Fitted, TableStatistics


def report(problem: Problem, model: Model, search: Search) -> Fitted:
    winner, network = search.leaders[0], model.network
    assert winner.stop_reason
    variables = [
        variable.model_copy(update={"states": network.states[v], "cpt": network.table(v, winner.theta).tolist()})
        for v, variable in enumerate(network.variables)
    ]
    parameters = model.tables.free_parameters
    result = FitResult(
        model=problem.model.model_copy(update={"variables": variables}),
        loglik=winner.loglik,
        objective=winner.objective,
        parameters=parameters,
        aic=2 * parameters - 2 * winner.loglik,
        bic=parameters * math.log(problem.summary.weight) - 2 * winner.loglik,
        converged=winner.stop_reason == "converged",
        stop_reason=winner.stop_reason,
        iterations=winner.iterations,
        best_restart=winner.restart,
        best_found=sum(climb.objective >= winner.objective - SAME_OPTIMUM for climb in search.finished),
        restarts=[climb.summary() for climb in sorted(search.finished, key=lambda climb: climb.restart)],
        data=problem.summary,
    )
    counts = model.tables.row_sums(model.plan.expect(winner.theta[None]).counts[0])
    statistics = {
        name: TableStatistics(expected_counts=counts[network.rows(v)].tolist()) for v, name in enumerate(network.names)
    }
    return Fitted(result=result, statistics=statistics)
