"""Observed children that have a hidden variable's own labels, and so rate it."""

import numpy as np

from core.arrays import Ints
from core.fitting.hidden import Hidden


def rating_cells(hidden: Hidden) -> Ints | None:
    """As true state × label × cell, the parameters in which raters give that label; -1 pads. None without raters.

    A rater whose states come from its column need not have used every label, so long as some rater did.
    """
    network = hidden.network
    labels = {label: state for state, label in enumerate(network.states[hidden.members[0]])}
    parts, covered = [], set()
    for (owner, axis), children in hidden.table_uses.items():
        own = network.states[owner]
        is_observed = not all(network.variables[child].hidden for child in children)
        if is_observed and set(own) <= labels.keys() and (len(own) == len(labels) or not network.declared[owner]):
            cells = network.cells_along(owner, axis).reshape(hidden.size, -1, len(own)).swapaxes(1, 2)
            parts.append(np.full((hidden.size, hidden.size, cells.shape[2]), -1))
            parts[-1][:, [labels[label] for label in own]] = cells
            covered |= set(own)
    return np.concatenate(parts, axis=2) if len(covered) == len(labels) else None
