"""Shared tables: whose table each variable uses, and which variables must therefore mean the same states."""

from collections.abc import Sequence

from core.errors import model_fault, quote
from core.spec import CategoricalVariable, Variable

_INHERITED = ("cpt", "fixed", "keep_zeros", "confidence")


def table_owners(variables: Sequence[Variable], number: dict[str, int]) -> list[int]:
    """For each variable, the one at the end of its `same_as` chain."""
    owners = [v if variable.same_as is None else -1 for v, variable in enumerate(variables)]
    for v in range(len(variables)):
        chain: dict[int, None] = {}
        while owners[v] < 0:
            name, target = quote(variables[v].name), variables[v].same_as or ""
            if v in chain:
                raise model_fault(
                    v, "same_as", f"same_as leads from {name} back to it. One variable must own the table."
                )
            if target not in number:
                raise model_fault(v, "same_as", f"{name} is the same_as {quote(target)}, which is not a variable.")
            chain[v], v = None, number[target]
        for sharer in chain:
            owners[sharer] = owners[v]
            _check_sharer(sharer, variables[sharer], variables[owners[v]])
    return owners


def _check_sharer(v: int, sharer: Variable, owner: Variable) -> None:
    shares = f"{quote(sharer.name)} shares the table of {quote(owner.name)}"
    if not isinstance(owner, CategoricalVariable):
        raise model_fault(v, "same_as", f"{shares}, which is Gaussian and has none.")
    if len(sharer.parents) != len(owner.parents):
        raise model_fault(v, "parents", f"{shares}, so it needs {len(owner.parents)} parents as that has.")
    for field in _INHERITED:
        own, shared = getattr(sharer, field), getattr(owner, field)
        if own is not None and own != shared and (own or shared):
            raise model_fault(v, field, f"{shares}, but gives another {field}. Give it on {quote(owner.name)} alone.")
    if sharer.states and owner.states and sharer.states != owner.states:
        raise model_fault(v, "states", f"{shares}, but lists other states. Leave them out, or list the same.")


def axis_groups(parents: list[list[int]], owners: list[int]) -> list[list[int]]:
    """The variables in groups: those that index the same axis of a shared table belong together."""
    group_of = [[v] for v in range(len(owners))]
    for v, owner in enumerate(owners):
        for a, b in zip((*parents[v], v), (*parents[owner], owner), strict=True):
            smaller, larger = sorted((group_of[a], group_of[b]), key=len)
            if smaller is not larger:
                larger += smaller
                for member in smaller:
                    group_of[member] = larger
    return [sorted(group) for group in {id(group): group for group in group_of}.values()]
