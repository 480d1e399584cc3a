"""Numeric columns are fitted in standard units, so that neither their own units nor their origin matter."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.arrays import Floats

_MOST_ROWS = 20_000
_LEVELS = np.linspace(0, 1, 129)[1:-1]
_NORMAL_SPAN = 3.1  # so that a normal column's spread is about its standard deviation
_LEAST_SPREAD = 1e-100
_WIDEST_RATIO = 1e50  # of a value to the spread, so that squares stay finite


class Scale(NamedTuple):
    """Per column."""

    centre: Floats
    spread: Floats


def scale_of(columns: Sequence[Floats], weights: Floats, common: bool) -> Scale:
    """With `common`, for models that compare columns with each other, all get the same spread."""
    centres, spreads = np.array([_centre_and_spread(column, weights) for column in columns]).T.copy()
    if common:
        spreads[:] = np.sqrt(np.mean(spreads**2))
    return Scale(centres, np.where(spreads > 0, spreads, 1.0))


def _centre_and_spread(column: Floats, all_weights: Floats) -> tuple[float, float]:
    """From the usual gap between quantiles, which neither a far outlier nor the space between clusters moves."""
    seen = ~np.isnan(column)
    if not seen.any():
        return 0.0, 0.0
    values, weights = column[seen], all_weights[seen]
    some = slice(None, None, 1 + len(values) // _MOST_ROWS)
    quantiles = np.quantile(values[some], _LEVELS, weights=weights[some], method="inverted_cdf")
    centre, gaps = float(quantiles[len(_LEVELS) // 2]), np.diff(np.unique(quantiles))
    farthest = float(max(values.max() - centre, centre - values.min()))
    spread = float(np.quantile(gaps, 0.5, method="lower")) * len(gaps) / _NORMAL_SPAN if len(gaps) else farthest
    return centre, max(spread, farthest / _WIDEST_RATIO, _LEAST_SPREAD) if farthest else 0.0
