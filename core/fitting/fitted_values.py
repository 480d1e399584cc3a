"""A vector of parameters put back into the caller's terms."""

import numpy as np

from core.arrays import Floats
from core.distributions.categorical import FLOOR
from core.fitting.bootstrap import Bootstrap
from core.gaussian_rows import GaussianRows
from core.knowledge import Knowledge
from core.network import Network
from core.result import TableStatistics
from core.spec import AnyModel, CategoricalVariable, FittedModel, GaussianVariable, KMeansModel, NetworkModel, Variable


def filled_in(model: AnyModel, network: Network, known: Knowledge, theta: Floats) -> FittedModel:
    gaussians = {layout.variable: _gaussian(layout, theta) for layout in network.gaussians}
    if isinstance(model, KMeansModel):
        return model.model_copy(update={"centers": gaussians[network.gaussians[0].variable].means})
    variables = [gaussians.get(v) or _categorical(network, v, known, theta) for v in range(len(network.names))]
    return NetworkModel.model_construct(variables=variables, meta=model.meta)


def _categorical(network: Network, v: int, known: Knowledge, theta: Floats) -> Variable:
    variable, owner, table = network.variables[v], network.variables[network.owners[v]], network.table(v, theta)
    if isinstance(owner, CategoricalVariable) and owner.keep_zeros:
        # Posted again, a zero that was only learnt would become an impossible event.
        table = np.maximum(table, FLOOR * network.table(v, known.free))
    cardinality = len(network.states[v]) if variable.cardinality else None
    return variable.model_copy(update={"states": network.states[v], "cardinality": cardinality, "cpt": table.tolist()})


def _gaussian(layout: GaussianRows, theta: Floats) -> GaussianVariable:
    spec, (means, covariances) = layout.spec, layout.in_own_units(theta)
    values = {"columns": spec.column_names, "means": means.tolist(), "covariances": covariances.tolist()}
    # Posted again with both filled in, a plain true would hold both.
    fixed = next(iter(spec.held)) if len(spec.held) == 1 else spec.fixed
    # Fixed values stay as sent, without the rounding of a change of units.
    return spec.model_copy(update=values | spec.model_dump(include=spec.held) | {"fixed": fixed})


def statistics_of(
    network: Network, known: Knowledge, row_counts: Floats, bootstrap: Bootstrap | None
) -> dict[str, TableStatistics]:
    statistics = []
    for v in range(len(network.names)):
        pseudocounts = network.table(v, known.pseudocounts)
        prior_counts = pseudocounts.sum(axis=1).tolist() if pseudocounts.any() else None
        statistics.append(
            TableStatistics(expected_counts=row_counts[network.rows(v)].tolist(), prior_counts=prior_counts)
        )
    if bootstrap and len(bootstrap.deviations) > 1:
        errors, bounds = bootstrap.spread()
        layouts = {layout.variable: layout for layout in network.gaussians}
        for v, own in enumerate(statistics):
            if v in layouts:
                _add_gaussian_spread(own, layouts[v], errors, bounds)
            else:  # a probability that no refit speaks of could be anything
                own.standard_errors = np.nan_to_num(network.table(v, errors), nan=0.5).tolist()
                ends = [np.nan_to_num(network.table(v, bounds[end]), nan=end).clip(0, 1) for end in (0, 1)]
                own.intervals = [_pairs(*row) for row in zip(*ends, strict=True)]
    return dict(zip(network.names, statistics, strict=True))


def _add_gaussian_spread(own: TableStatistics, layout: GaussianRows, errors: Floats, bounds: Floats) -> None:
    of_means, of_covariances = layout.means(errors) * layout.scale.spread, layout.in_own_units(errors)[1]
    lows, highs = (layout.in_own_units(bound)[0] for bound in bounds)
    rows = list(enumerate(np.isfinite(layout.rows(errors).sum(axis=1))))
    own.standard_errors = [of_means[row].tolist() if is_known else None for row, is_known in rows]
    own.covariance_errors = [of_covariances[row].tolist() if is_known else None for row, is_known in rows]
    own.intervals = [_pairs(lows[row], highs[row]) if is_known else None for row, is_known in rows]


def _pairs(lows: Floats, highs: Floats) -> list[tuple[float, float]]:
    return list(zip(lows.tolist(), highs.tolist(), strict=True))
