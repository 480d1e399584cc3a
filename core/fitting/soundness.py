"""What a higher objective cannot make up for: a collapsed Gaussian, or hidden states that have lost their meaning."""

from collections.abc import Sequence

import numpy as np

from core.arrays import Floats
from core.distributions.gaussian import Collapse
from core.fitting.hidden import Hidden
from core.fitting.model import Model
from core.fitting.relabel import is_stuck_out_of_order

_EMPTY_SHARE = 1e-9
# A start that avoids a collapse only by wasting a state is a smaller model, and deserves no precedence.
_WASTED_STATE = 10**9


def count_flaws(model: Model, hidden: Sequence[Hidden], theta: Floats, counts: Floats) -> int:
    flaws = sum(
        is_stuck_out_of_order(one, theta, counts, model.parameters.known) for one in hidden if model.is_constrained
    )
    if not model.can_collapse:
        return flaws
    wasted = any(one.gaussian_cells and (empty_states(one, counts) or one.alike(theta)) for one in hidden)
    collapsed = sum(int(collapse.configurations.sum()) for collapse in collapses(model, theta, counts).values())
    return flaws + collapsed + _WASTED_STATE * wasted


def collapses(model: Model, theta: Floats, counts: Floats) -> dict[int, Collapse]:
    """By Gaussian variable. Where weights are small, a row counts as a case."""
    case = min(1.0, model.sample.mean_weight)
    return {g.layout.variable: g.collapse(theta, g.layout.weights(counts) / case) for g in model.parameters.gaussians}


def empty_states(one: Hidden, counts: Floats) -> list[int]:
    weights = np.sum([counts[cells[:, :, 0]].sum(axis=1) for _, cells in one.gaussian_cells], axis=0)
    return [int(state) for state in np.flatnonzero(weights < _EMPTY_SHARE * weights.sum())]
