"""Puts hidden states in a meaningful order, by permutations that leave the objective as it is."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from core.arrays import Flags, Floats, Ints
from core.fitting.hidden import Hidden
from core.fitting.model import Model
from core.fitting.raters import rating_cells
from core.knowledge import Knowledge

Axis = tuple[int, int]  # a table's owner, and a member of its family
_SHARES_WEIGHT = 1e-3


class Relabelled(NamedTuple):
    theta: Floats
    arbitrary: list[Hidden]  # those that nothing but their probabilities put in order


def relabel(model: Model, hidden: Sequence[Hidden], theta: Floats) -> Relabelled:
    known, options = model.parameters.known, model.options
    if not options.max_iterations:
        return Relabelled(theta, [])
    is_textbook = options.restarts == 1 and not options.accelerate
    movable = [one for one in hidden if one.is_declared and not (is_textbook and one.is_given(known))]
    described = [one for one in movable if _is_described(one, known)]
    others = [one for one in movable if not _is_described(one, known)]
    order, arbitrary = np.arange(len(theta)), []
    if others:
        counts, informative = model.counts(theta), model.counts(theta, barren=False)
    for one in others:
        if (cells := rating_cells(one)) is not None:
            costs = _disagreements(informative[order], cells)
        else:
            costs = np.outer(counts[order][one.own_cells].sum(axis=1), np.arange(one.size))
            if len(set(_kinds(one, known).tolist())) < one.size:
                arbitrary.append(one)
        _permute(order, one, costs, known)
    theta = theta[order]
    return Relabelled(theta[alignment(described, theta, known.given, known.is_given, known)], arbitrary)


def alignment(hidden: Sequence[Hidden], theta: Floats, target: Floats, counted: Flags, known: Knowledge) -> Ints:
    """The order of parameters that puts the states of `theta` nearest to the `counted` parts of `target`."""
    order, unsettled = np.arange(len(theta)), {axis for one in hidden for axis in one.axes}
    for _ in range(2 if len(hidden) > 1 else 1):  # the second time, its neighbours are in order
        for one in hidden:
            by_children, by_shares = (
                _distances(one, axes, theta[order], target, counted, unsettled) for axes in (one.uses, one.own_axes)
            )
            # What a state means is what it does to its children; how common it is only breaks ties.
            _permute(order, one, by_children + _SHARES_WEIGHT * by_shares, known)
            unsettled -= set(one.axes)
    return order


def is_stuck_out_of_order(one: Hidden, theta: Floats, counts: Floats, known: Knowledge) -> bool:
    """Whether its states mean the wrong things, and a prior or a fixed row forbids putting them right."""
    if not one.is_declared or not one.uses or not (kinds := _kinds(one, known)).any():
        return False
    if _differ(one, list(one.uses), known):
        costs = _distances(one, one.uses, theta, known.given, known.is_given, set())
    elif (cells := rating_cells(one)) is not None:
        costs = _disagreements(counts, cells)
    else:
        return False
    allowed = np.where(kinds[:, None] == kinds, costs, np.inf)
    best, best_allowed = (float(own[_cheapest(own), np.arange(one.size)].sum()) for own in (costs, allowed))
    return best_allowed > best + 1e-6 * abs(best)


def _disagreements(counts: Floats, rating_cells: Ints) -> Floats:
    return np.asarray(-np.where(rating_cells >= 0, counts[rating_cells], 0).sum(axis=2))


def _distances(
    one: Hidden, axes: Iterable[Axis], theta: Floats, target: Floats, counted: Flags, unsettled: set[Axis]
) -> Floats:
    """Half the squared distance from each state to each state of `target`, but for what no order changes."""
    costs, moving = np.zeros((one.size, one.size)), unsettled.union(one.axes)
    for owner, axis in axes:
        cells = one.network.cells_along(owner, axis)
        cells = cells[:, counted[cells[0]]]
        ours, theirs = theta[cells], target[cells]
        if any((owner, other) in moving for other in range(len(one.network.parents[owner]) + 1) if other != axis):
            ours, theirs = np.sort(ours), np.sort(theirs)  # what no order of another axis changes
        costs -= ours @ theirs.T
    return costs


def _is_described(one: Hidden, known: Knowledge) -> bool:
    """Whether the given tables tell its states apart. A guess at their shares does not overrule raters."""
    return _differ(one, one.axes if rating_cells(one) is None else list(one.uses), known)


def _differ(one: Hidden, axes: list[Axis], known: Knowledge) -> bool:
    given = _by_state(one, axes, lambda cells: known.given[cells])
    return bool(np.ptp(given, axis=0).max() > 0.01 + 1e-9)  # 0.33, 0.33, 0.34 means no more than thirds


def _constraints(known: Knowledge, cells: Ints) -> Floats:
    return np.where(known.free[cells], known.pseudocounts[cells], -1 - known.given[cells])


def _kinds(one: Hidden, known: Knowledge) -> Ints:
    """Equal for states that fixed values and priors might allow to change places."""
    if not known.is_constrained:
        return np.zeros(one.size, np.int64)
    numbers: dict[bytes, int] = {}
    constraints = _by_state(one, one.axes, lambda cells: _constraints(known, cells))
    return np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in constraints])


def _by_state(one: Hidden, axes: list[Axis], values_at: Callable[[Ints], Floats]) -> Floats:
    """A row of values for each state. They are sorted where the states index a table twice, as in a chain."""
    uses = Counter(owner for owner, _ in one.axes)
    parts = ((uses[owner], values_at(one.network.cells_along(owner, axis))) for owner, axis in axes)
    return np.hstack([np.sort(values) if count > 1 else values for count, values in parts])


def _permute(order: Ints, one: Hidden, costs: Floats, known: Knowledge) -> None:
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
        order[places] = order[origins]


def _cheapest(costs: Floats) -> Ints:
    """For each place, its state in the cheapest assignment. Ties leave states where they are."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and only hidden variables need it

    staying = 1e-12 * np.abs(costs[np.isfinite(costs)]).max() * np.eye(len(costs))
    return np.asarray(linear_sum_assignment((costs - staying).T)[1])
