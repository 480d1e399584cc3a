"""What a caller should know before trusting a fit, each with what to do about it."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from core.arrays import Flags, Floats
from core.errors import quote, quote_all
from core.fitting.hidden import Hidden
from core.fitting.identifiability import undetermined_parameters
from core.fitting.model import Model
from core.fitting.search import Search
from core.fitting.soundness import collapses, empty_states
from core.network import Network
from core.result import DataSummary, Notice

_MOST_OF_A_KIND = 10


def of_search(search: Search) -> Iterator[Notice]:
    if search.winner.stop_reason == "max_iterations":
        message = (
            f"The best restart reached max_iterations ({search.winner.iterations:,}) before it converged. "
            f"Raise that limit, or post the fitted model again as a start."
        )
        yield Notice(code="not_converged", message=message)
    if len(search.finished) > 1 and search.best_found == 1:
        message = (
            f"Of {search.independent:,} independent starts no two reached the best optimum, so there may be a better "
            f"one. Fit again with another seed or more restarts, and compare the objectives."
        )
        yield Notice(code="best_found_once", message=message)


def ended_early(reason: str, left_undone: str) -> Notice:
    cause = "was stopped" if reason == "stopped" else "reached its limit of time or of iterations in all"
    message = f"The fit {cause} before it had finished {left_undone}. This is its best model so far; give it longer."
    return Notice(code="not_converged", message=message)


def best_at_edge(name: str, size: int) -> Notice:
    message = f"The largest size tried for {quote(name)}, {size}, has the lowest BIC. Try larger sizes too."
    return Notice(code="best_at_edge", message=message, variable=name)


def passed_over(size: int) -> Notice:
    message = f"Size {size} has a lower BIC, but only because a component collapsed, so it was passed over."
    return Notice(code="collapsed_component", message=message)


def small_weights(data: DataSummary) -> Notice:
    message = (
        f"A weight is a number of cases, so to BIC and the bootstrap these {data.rows:,} rows are {data.weight:.3g} "
        f"cases. If the weights are only relative, scale them to sum to the number of rows."
    )
    return Notice(code="small_weights", message=message)


def of_model(
    model: Model,
    hidden: Sequence[Hidden],
    theta: Floats,
    counts: Floats,
    arbitrary: Sequence[Hidden],
    unreached: Flags,
    thorough: bool,
) -> Iterator[Notice]:
    network = model.network
    yield from _summarised(_arbitrary_labels(one) for one in arbitrary if network.declared[one.members[0]])
    yield from _summarised(_identical(one, pair) for one in hidden if one.uses and (pair := one.alike(theta)))
    if lacking := undetermined_parameters(model, thorough):
        message = (
            f"However many rows there were, they leave {lacking:,} of the {model.parameters.free_parameters:,} free "
            f"parameters undetermined: other tables fit exactly as well. Use fewer hidden states, observe more "
            f"variables together, or fix or share some tables."
        )
        yield Notice(code="not_identified", message=message, variable=hidden[0].name if len(hidden) == 1 else None)
    yield from _summarised(_collapses(model, hidden, theta, counts))
    by_row = unreached[network.row_starts[:-1]]
    lacking_rows = ((v, by_row[rows]) for v, rows in enumerate(network.row_ranges))
    yield from _summarised(_no_data(network, v, rows) for v, rows in lacking_rows if rows.any())


def _summarised(notices: Iterator[Notice]) -> Iterator[Notice]:
    yield from itertools.islice(notices, _MOST_OF_A_KIND)
    if rest := list(notices):
        message = f"The same holds for {len(rest):,} more variables: {quote_all([n.variable or '' for n in rest])}."
        yield Notice(code=rest[0].code, message=message)


def _arbitrary_labels(one: Hidden) -> Notice:
    message = (
        f"Nothing ties the states of {quote(one.name)} to their names, so they run from most to least probable. "
        f"To give them meaning, send a rough cpt for one of its children."
    )
    return Notice(code="arbitrary_labels", message=message, variable=one.name)


def _identical(one: Hidden, pair: tuple[int, int]) -> Notice:
    states = quote_all([one.network.states[one.members[0]][state] for state in pair], separator=" and ")
    message = (
        f"The states {states} of {quote(one.name)} have the same effect on its children. "
        f"Use fewer states, or start from tables that tell them apart, or allow more restarts."
    )
    return Notice(code="identical_states", message=message, variable=one.name)


def _collapses(model: Model, hidden: Sequence[Hidden], theta: Floats, counts: Floats) -> Iterator[Notice]:
    network = model.network
    for v, collapse in collapses(model, theta, counts).items():
        name = network.names[v]
        if collapse.in_data:
            message = (
                f"The columns of {quote(name)} are constant or collinear, so a variance rests on its floor and the "
                f"likelihood is inflated. Leave out the columns that add nothing."
            )
            yield Notice(code="collapsed_component", message=message, variable=name)
        if collapse.configurations.any():
            message = (
                f"For {quote(name)}, {_some_rows(network, v, collapse.configurations)} collapsed onto a few or equal "
                f"points, which inflates the likelihood. Use fewer components or a tied covariance, or remove outliers."
            )
            yield Notice(code="collapsed_component", message=message, variable=name)
    for one in hidden:
        if one.gaussian_cells and (empty := empty_states(one, counts)):
            states = quote_all([network.states[one.members[0]][state] for state in empty])
            message = f"No rows belong to the states {states} of {quote(one.name)}. Use fewer, or another start."
            yield Notice(code="collapsed_component", message=message, variable=one.name)


def _no_data(network: Network, v: int, rows: Flags) -> Notice:
    message = (
        f"For {quote(network.names[v])}, no data reach {_some_rows(network, v, rows)}. Given values stand there, or "
        f"else {'uniform ones' if network.states[v] else 'the centre and spread of all the data'}. Add such cases."
    )
    return Notice(code="no_data_for_row", message=message, variable=network.names[v])


def _some_rows(network: Network, v: int, rows: Flags) -> str:
    if not (parents := network.parents[v]):
        return "its one distribution"
    states = np.unravel_index(rows.argmax(), [len(network.states[parent]) for parent in parents])
    given = [f"{network.names[p]} = {network.states[p][state]}" for p, state in zip(parents, states, strict=True)]
    return f"{rows.sum():,} of its {len(rows):,} distributions (the first given {quote_all(given)})"
