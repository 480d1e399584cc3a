"""The names, arcs and declared states of a model, checked before any data are read."""

import graphlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from core.errors import model_fault, quote, quote_all, refusal
from core.limits import Limits
from core.sharing import axis_groups, table_owners
from core.shorthand import as_network
from core.spec import AnyModel, GaussianVariable, KMeansModel, Variable


@dataclass(frozen=True)
class Graph:
    """Variables are numbered as the model lists them."""

    variables: Sequence[Variable]
    names: list[str]
    parents: list[list[int]]
    children: list[list[int]]
    order: list[int]  # parents first
    owners: list[int]  # whose table each uses
    groups: list[list[int]]  # of the categorical variables that shared tables give the same states
    declared: list[list[str] | None]  # its own states, or those that it takes from its group
    sized: int | None  # the hidden variable whose sizes are the candidates
    is_kmeans: bool

    def gaussian_specs(self) -> dict[int, GaussianVariable]:
        return {v: variable for v, variable in enumerate(self.variables) if isinstance(variable, GaussianVariable)}


def graph_of(model: AnyModel, limits: Limits) -> Graph:
    variables, is_kmeans = as_network(model).variables, isinstance(model, KMeansModel)
    if len(variables) > limits.variables:
        detail = f"The model has {len(variables):,} variables; the limit is {limits.variables:,}."
        raise refusal("too_large", "/model/variables", detail)
    number: dict[str, int] = {}
    for v, variable in enumerate(variables):
        if number.setdefault(variable.name, v) != v:
            raise model_fault(v, "name", f"Two variables are named {quote(variable.name)}. Rename one.")
        _check_states(v, variable)

    parents = [_parents(v, variable, number) for v, variable in enumerate(variables)]
    children: list[list[int]] = [[] for _ in parents]
    for v, own in enumerate(parents):
        for parent in own:
            children[parent].append(v)
    _check_gaussians(variables, children)
    names, owners = list(number), table_owners(variables, number)
    order, groups = _parents_first(names, parents), axis_groups(parents, owners)
    declared = _declared_states(variables, owners, groups)
    groups = [group for group in groups if not isinstance(variables[group[0]], GaussianVariable)]
    sized = None if is_kmeans else _sized(variables)
    return Graph(variables, names, parents, children, order, owners, groups, declared, sized, is_kmeans)


def _repeated(items: Sequence[str] | Sequence[int]) -> str | None:
    if len(set(items)) == len(items):
        return None
    return quote(str(Counter(items).most_common(1)[0][0]))


def _parents(v: int, variable: Variable, number: dict[str, int]) -> list[int]:
    name = quote(variable.name)
    if twice := _repeated(variable.parents):
        raise model_fault(v, "parents", f"{name} lists the parent {twice} twice. List it once.")
    for parent in variable.parents:
        if parent not in number:
            raise model_fault(v, "parents", f"{name} has the parent {quote(parent)}, which is not a variable.")
    return [number[parent] for parent in variable.parents]


def _parents_first(names: list[str], parents: list[list[int]]) -> list[int]:
    try:
        return list(graphlib.TopologicalSorter(dict(enumerate(parents))).static_order())
    except graphlib.CycleError as error:
        cycle = error.args[1]
        path = quote_all([names[v] for v in cycle], most=20, separator=" -> ")
        raise model_fault(cycle[0], "parents", f"The arcs form a cycle: {path}. Remove one of them.") from None


def _check_states(v: int, variable: Variable) -> None:
    name = quote(variable.name)
    if twice := _repeated(variable.states or []):
        raise model_fault(v, "states", f"{name} lists the state {twice} twice. List it once.")
    if any(not state.strip() for state in variable.states or ()):
        raise model_fault(v, "states", f"{name} has a blank state, but a blank cell is a missing one. Name it.")
    if variable.cardinality is None:
        if variable.hidden and variable.states is None and variable.same_as is None:
            raise model_fault(v, "states", f"The hidden variable {name} needs states or a cardinality.")
    elif not variable.hidden:
        raise model_fault(v, "cardinality", f"{name} has a cardinality but is not hidden. Give it states instead.")
    elif variable.states is not None and variable.cardinality != len(variable.states):
        raise model_fault(v, "cardinality", f"{name} has states and a different cardinality. Give one of them.")
    elif isinstance(variable.cardinality, list) and (twice := _repeated(variable.cardinality)):
        raise model_fault(v, "cardinality", f"{name} lists the size {twice} twice. List it once.")


def _check_gaussians(variables: Sequence[Variable], children: list[list[int]]) -> None:
    taken = {
        variable.name for variable in variables if not isinstance(variable, GaussianVariable) and not variable.hidden
    }
    for v, variable in enumerate(variables):
        if not isinstance(variable, GaussianVariable):
            continue
        if children[v]:
            detail = f"{quote(variable.name)} is Gaussian, so it cannot be a parent. Remove that arc."
            raise model_fault(children[v][0], "parents", detail)
        for column in variable.column_names:
            if column in taken:
                raise model_fault(v, "columns", f"The model uses the column {quote(column)} twice. Use it once.")
            taken.add(column)


def _declared_states(
    variables: Sequence[Variable], owners: list[int], groups: list[list[int]]
) -> list[list[str] | None]:
    declared = [variable.states or variables[owners[v]].states for v, variable in enumerate(variables)]
    for group in groups:
        first = next(filter(None, (declared[v] for v in group)), None)
        for v in group:
            if variables[v].cardinality is None:
                declared[v] = declared[v] or first
    return declared


def _sized(variables: Sequence[Variable]) -> int | None:
    listing = [v for v, variable in enumerate(variables) if isinstance(variable.cardinality, list)]
    if len(listing) > 1:
        names = quote_all([variables[v].name for v in listing])
        raise model_fault(listing[1], "cardinality", f"Only one variable may list several sizes, but {names} do.")
    hidden = [v for v, variable in enumerate(variables) if variable.hidden]
    return listing[0] if listing else hidden[0] if len(hidden) == 1 else None
