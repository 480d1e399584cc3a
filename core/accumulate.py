"""A fitted model that remembers how many cases stand behind it, for a later fit on new cases alone."""

from collections.abc import Mapping

import numpy as np

from core.errors import CliquefitError
from core.result import TableStatistics
from core.shorthand import as_network
from core.spec import FittedModel, GaussianVariable, NetworkModel


def accumulated(model: FittedModel, statistics: Mapping[str, TableStatistics]) -> NetworkModel:
    network, variables = as_network(model), []
    for variable in network.variables:
        if isinstance(variable, GaussianVariable):
            detail = "Means and covariances have no confidence, so a fit on new cases would forget the old."
            raise CliquefitError("unsupported", f"{detail} Refit on all cases.")
        known, confidence = statistics[variable.name], None
        if variable.same_as is None:  # a shared table's counts are pooled, and its sharers inherit them
            before = np.maximum(known.prior_counts or 0, variable.confidence or 0)  # a fixed row has no prior counts
            confidence = (before + known.expected_counts).tolist()
        variables.append(variable.model_copy(update={"confidence": confidence}))
    return network.model_copy(update={"variables": variables})
