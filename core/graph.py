"""The names and arcs of a model, checked before any data are read."""

import graphlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from core.errors import CliquefitError, quote, quote_all, refusal
from core.limits import Limits
from core.spec import CategoricalVariable, NetworkModel


@dataclass(frozen=True)
class Graph:
    """Variables are numbered as the model lists them."""

    variables: Sequence[CategoricalVariable]
    names: list[str]
    parents: list[list[int]]
    children: list[list[int]]
    order: list[int]  # parents first


def model_fault(variable: int, field: str, detail: str) -> CliquefitError:
    return refusal("invalid_model", f"/model/variables/{variable}/{field}", detail)


def graph_of(model: NetworkModel, limits: Limits) -> Graph:
    if len(model.variables) > limits.variables:
        detail = f"The model has {len(model.variables):,} variables; the limit is {limits.variables:,}."
        raise refusal("too_large", "/model/variables", detail)
    number: dict[str, int] = {}
    for v, variable in enumerate(model.variables):
        if number.setdefault(variable.name, v) != v:
            raise model_fault(v, "name", f"Two variables are named {quote(variable.name)}. Rename one.")
        _check_states(v, variable)

    parents = [_parents(v, variable, number) for v, variable in enumerate(model.variables)]
    children: list[list[int]] = [[] for _ in parents]
    for v, own in enumerate(parents):
        for parent in own:
            children[parent].append(v)
    names = list(number)
    try:
        order = list(graphlib.TopologicalSorter(dict(enumerate(parents))).static_order())
    except graphlib.CycleError as error:
        cycle = error.args[1]
        path = quote_all([names[v] for v in cycle], most=20, separator=" -> ")
        raise model_fault(cycle[0], "parents", f"The arcs form a cycle: {path}. Remove one of them.") from None
    return Graph(model.variables, names, parents, children, order)


def _repeated(texts: Sequence[str]) -> str | None:
    if len(set(texts)) == len(texts):
        return None
    return Counter(texts).most_common(1)[0][0]


def _parents(v: int, variable: CategoricalVariable, number: dict[str, int]) -> list[int]:
    name = quote(variable.name)
    if (twice := _repeated(variable.parents)) is not None:
        raise model_fault(v, "parents", f"{name} lists the parent {quote(twice)} twice. List it once.")
    for parent in variable.parents:
        if parent not in number:
            raise model_fault(v, "parents", f"{name} has the parent {quote(parent)}, which is not a variable.")
    return [number[parent] for parent in variable.parents]


def _check_states(v: int, variable: CategoricalVariable) -> None:
    name = quote(variable.name)
    if (twice := _repeated(variable.states or ())) is not None:
        raise model_fault(v, "states", f"{name} lists the state {quote(twice)} twice. List it once.")
    if any(not state.strip() for state in variable.states or ()):
        raise model_fault(v, "states", f"{name} has a blank state, but a blank cell is a missing one. Name it.")
    if variable.cardinality is None:
        if variable.hidden and variable.states is None:
            raise model_fault(v, "states", f"The hidden variable {name} needs states or a cardinality.")
    elif not variable.hidden:
        raise model_fault(v, "cardinality", f"{name} has a cardinality but is not hidden. Give it states instead.")
    elif variable.states is not None and variable.cardinality != len(variable.states):
        raise model_fault(v, "cardinality", f"{name} has states and a different cardinality. Give one of them.")
