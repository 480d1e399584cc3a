"""Puts hidden states in a meaningful order, by permutations that leave the objective as it is."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.arrays import Element, Flags, Floats, Ints
from core.fitting.hidden import Hidden
from core.fitting.model import Model
from core.fitting.raters import rating_cells
from core.knowledge import Knowledge


class Relabelled(NamedTuple):
    theta: Floats
    arbitrary: list[Hidden]  # those that nothing but their probabilities put in order


def relabel(model: Model, hidden: Sequence[Hidden], theta: Floats) -> Relabelled:
    known, options = model.parameters.known, model.options
    if not options.max_iterations:
        return Relabelled(theta, [])
    is_textbook = options.restarts == 1 and not options.accelerate
    movable = [one for one in hidden if one.is_declared and not (is_textbook and one.is_given(known))]
    described = [one for one in movable if _tells_apart(one, known)]
    others = [one for one in movable if not any(one is own for own in described)]
    order, arbitrary = np.arange(len(theta)), []
    if others:
        counts, informative = model.counts(theta), model.counts(theta, barren=False)
    for one in others:
        if (cells := rating_cells(one)) is not None:
            costs = -np.where(cells >= 0, informative[order][cells], 0).sum(axis=2)
        else:
            shares = counts[order][one.own_cells].sum(axis=1)
            costs = np.outer(shares, np.arange(one.size))
            if len(set(_kinds(one, known).tolist())) < one.size:
                arbitrary.append(one)
        _permute(order, one, costs, known)
    return Relabelled(align(described, theta[order], known.given, known.is_given, known), arbitrary)


def align(hidden: Sequence[Hidden], theta: Floats, target: Floats, counted: Flags, known: Knowledge) -> Floats:
    """`theta` with its states in the order nearest to the `counted` parts of `target`."""
    theta = theta.copy()
    unsettled = {axis for one in hidden for axis in one.axes}
    for _ in range(2 if len(hidden) > 1 else 1):  # the second time, its neighbours are in order
        for one in hidden:
            costs = np.zeros((one.size, one.size))
            for owner, axis in one.axes:
                cells = one.network.cells_along(owner, axis)
                if (cells := cells[:, counted[cells[0]]]).size:
                    ours, theirs = theta[cells], target[cells]
                    others = [(owner, a) for a in range(len(one.network.parents[owner]) + 1) if a != axis]
                    if any(other in unsettled or other in one.axes for other in others):
                        ours, theirs = np.sort(ours), np.sort(theirs)  # what no order of another axis changes
                    costs -= ours @ theirs.T
            _permute(theta, one, costs, known)
            unsettled -= set(one.axes)
    return theta


def _tells_apart(one: Hidden, known: Knowledge) -> bool:
    """Whether the given tables differ between some of its states. A guess at their shares does not overrule raters."""
    axes = one.axes if rating_cells(one) is None else list(one.uses)
    given = _by_state(one, axes, lambda cells: known.given[cells])
    return bool(np.ptp(given, axis=0).max() > 0.01 + 1e-9)  # 0.33, 0.33, 0.34 means no more than thirds


def _constraints(known: Knowledge, cells: Ints) -> Floats:
    return np.where(known.free[cells], known.pseudocounts[cells], -1 - known.given[cells])


def _kinds(one: Hidden, known: Knowledge) -> Ints:
    """Equal for states that fixed values and priors might allow to change places."""
    numbers: dict[bytes, int] = {}
    constraints = _by_state(one, one.axes, lambda cells: _constraints(known, cells))
    return np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in constraints])


def _by_state(one: Hidden, axes: list[tuple[int, int]], values_at: Callable[[Ints], Floats]) -> Floats:
    """A row of values for each state. They are sorted where the states index a table twice, as in a chain."""
    uses = Counter(owner for owner, _ in one.axes)
    parts = ((uses[owner], values_at(one.network.cells_along(owner, axis))) for owner, axis in axes)
    return np.hstack([np.sort(values) if count > 1 else values for count, values in parts])


def _permute(values: NDArray[Element], one: Hidden, costs: Floats, known: Knowledge) -> None:
    """Move state i to place j where `costs[i, j]` is least in all, if the constraints look the same after."""
    kinds = _kinds(one, known)
    states = _cheapest(np.where(kinds[:, None] == kinds, costs, np.inf))
    if (states == np.arange(one.size)).all():
        return
    source: dict[int, Ints] = {}
    for owner, axis in one.axes:
        first = one.network.cells(owner).start
        cells = one.network.cells_along(owner, axis) - first
        own = source.setdefault(owner, first + np.arange(cells.size))
        own[cells] = own[cells[states]]
    origins = np.concatenate(list(source.values()))
    places = np.concatenate([np.sort(own) for own in source.values()])
    if (_constraints(known, origins) == _constraints(known, places)).all():
        values[places] = values[origins]


def _cheapest(costs: Floats) -> Ints:
    """For each place, its state in the cheapest assignment. Ties leave states where they are."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and only hidden variables need it

    staying = 1e-12 * np.abs(costs[np.isfinite(costs)]).max() * np.eye(len(costs))
    return np.asarray(linear_sum_assignment((costs - staying).T)[1])
