"""A fitted model that remembers how many cases stand behind it, for a later fit on new cases alone."""

from collections.abc import Mapping

import numpy as np

from core.errors import CliquefitError
from core.result import TableStatistics
from core.spec import CategoricalVariable, FittedModel, NetworkModel


def accumulated(model: FittedModel, statistics: Mapping[str, TableStatistics]) -> NetworkModel:
    tables = (
        [v for v in model.variables if isinstance(v, CategoricalVariable)] if isinstance(model, NetworkModel) else []
    )
    if not isinstance(model, NetworkModel) or len(tables) < len(model.variables):
        detail = (
            "Means and covariances have no confidence, so a fit on new cases would forget the old. Refit on all cases."
        )
        raise CliquefitError("unsupported", detail)
    variables = []
    for variable in tables:
        known, confidence = statistics[variable.name], None
        if variable.same_as is None:  # a shared table's counts are pooled, and its sharers inherit them
            before = np.maximum(known.prior_counts or 0, variable.confidence or 0)  # a fixed row has no prior counts
            confidence = (before + known.expected_counts).tolist()
        variables.append(variable.model_copy(update={"confidence": confidence}))
    return model.model_copy(update={"variables": variables})
