"""A fitted model that remembers how many cases stand behind it, for a later fit on new cases alone."""

from collections.abc import Mapping

import numpy as np

from core.result import TableStatistics
from core.spec import NetworkModel


def accumulated(model: NetworkModel, statistics: Mapping[str, TableStatistics]) -> NetworkModel:
    variables = []
    for variable in model.variables:
        known, confidence = statistics[variable.name], None
        if variable.same_as is None:  # a shared table's counts are pooled, and its sharers inherit them
            confidence = np.add(known.expected_counts, variable.confidence or known.confidence).tolist()
        variables.append(variable.model_copy(update={"confidence": confidence}))
    return model.model_copy(update={"variables": variables})
