"""What the M-step makes of a pass, for tables and Gaussians alike."""

from typing import NamedTuple

from core.arrays import Floats
from core.compiled import inlined


class Slope(NamedTuple):
    """EM's step as a gradient step, in coordinates where the optimum is near quadratic even at an edge."""

    position: Floats
    direction: Floats
    metric: Floats  # direction × metric is the objective's gradient, up to one factor for all


class EmSteps(NamedTuple):
    """What one pass over the data says of some parameter vectors. Each array has a row per vector."""

    loglik: Floats
    objective: Floats
    counts: Floats  # with the prior's
    update: Floats  # where the M-step goes from here
    gain_in_q: Floats  # on the way there. This and the next have no rows where they are not wanted.
    slope: Slope


@inlined
def slope_of(steps: EmSteps, vector: int) -> Slope:
    return Slope(steps.slope.position[vector], steps.slope.direction[vector], steps.slope.metric[vector])
