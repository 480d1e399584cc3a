"""Numeric columns are fitted in standard units, so that neither their own units nor their origin matter."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.arrays import Floats

_MOST_ROWS = 20_000
_NORMAL_QUARTILE_RANGE = 1.349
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
    """From quartiles, which a far outlier does not move."""
    seen = ~np.isnan(column)
    if not seen.any():
        return 0.0, 0.0
    values, weights = column[seen], all_weights[seen]
    some = slice(None, None, 1 + len(values) // _MOST_ROWS)
    low, centre, high = np.quantile(values[some], [0.25, 0.5, 0.75], weights=weights[some], method="inverted_cdf")
    spread = (high - low) / _NORMAL_QUARTILE_RANGE or np.sqrt(np.average((values - centre) ** 2, weights=weights))
    return centre, max(spread, max(values.max() - centre, centre - values.min()) / _WIDEST_RATIO)
