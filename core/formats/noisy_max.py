"""The full table of a noisy-MAX node."""

from collections.abc import Sequence

import numpy as np

from core.arrays import Floats


def noisy_max_table(effects: Sequence[Floats], leak: Floats) -> Floats:
    """The distribution of the strongest of independent effects, with the last parent changing fastest.

    Each parent's effect is its state × the node's state, and the node's states run from strongest to absent.
    """
    table = leak[np.newaxis]
    # Parents with one state do not change the order of rows, and cost least while the table is small.
    for effect in sorted(effects, key=lambda effect: len(effect) > 1):
        so_far = table[:, np.newaxis]
        # Sums of products only: differences of cumulative sums would lose small probabilities.
        table = (so_far * (effect + _weaker(effect)) + _weaker(so_far) * effect).reshape(-1, len(leak))
    return table


def _weaker(distributions: Floats) -> Floats:
    """For each state, the probability of those after it."""
    after = np.zeros_like(distributions)
    after[..., :-1] = distributions[..., :0:-1].cumsum(axis=-1)[..., ::-1]
    return after
