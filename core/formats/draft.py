"""What a reader found in a file, and the checks that make a model of it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from pydantic import JsonValue, ValidationError

from core.arrays import Floats
from core.errors import CliquefitError, quote, refusal
from core.formats.faults import at_line
from core.formats.layout import Layout
from core.formats.names import TrueNames
from core.formats.tables import Family
from core.graph import graph_of
from core.knowledge import knowledge_of
from core.limits import Limits
from core.network import networks_of
from core.spec import CategoricalVariable, NetworkModel, Options

_VARIABLE_POINTER = re.compile(r"/model/variables/(\d+)(/states|/name)?")


@dataclass(frozen=True)
class Node:
    line: int
    name: str
    states: list[str]
    layout: Layout
    names_property: str


@dataclass(frozen=True)
class Definition:
    """A node's parents and table. A few bytes can describe a vast table, so it is built once its size has passed."""

    line: int
    name: str
    parents: list[str]
    table: Callable[[Family], Floats]  # row × state
    confidence: Callable[[Family], list[float]] | None = None
    fixed: bool = False


@dataclass(frozen=True)
class Draft:
    nodes: list[Node]
    definitions: list[Definition]
    meta: dict[str, JsonValue] = field(default_factory=dict)


def model_of(draft: Draft, limits: Limits) -> NetworkModel:
    definitions = _in_order_of(draft.nodes, draft.definitions)
    model = _structure(draft, definitions)

    def located(error: CliquefitError) -> CliquefitError:
        """The model's checks point into JSON, but the caller has a file."""
        if not (found := _VARIABLE_POINTER.match(error.faults[0].pointer)):
            return error
        return at_line((draft.nodes if found[2] else definitions)[int(found[1])].line, error.detail, error.code)

    try:
        [network] = networks_of(graph_of(model, limits), {}, limits)
    except CliquefitError as error:
        raise located(error) from None
    for variable, node, definition, parents in zip(
        model.variables, draft.nodes, definitions, network.parents, strict=True
    ):
        assert isinstance(variable, CategoricalVariable)
        family = Family(node.name, node.states, {draft.nodes[p].name: draft.nodes[p].states for p in parents})
        variable.cpt = definition.table(family).tolist()
        if definition.confidence:
            variable.confidence = _variable(
                definition.line, node.name, confidence=definition.confidence(family)
            ).confidence
    try:
        knowledge_of(network, Options())
    except CliquefitError as error:
        raise located(error) from None
    return model


def _in_order_of(nodes: list[Node], definitions: Iterable[Definition]) -> list[Definition]:
    if not nodes:
        raise refusal("invalid_model", "", "The file declares no variables. Check the file, and the format asked for.")
    declared = {node.name for node in nodes}
    found: dict[str, Definition] = {}
    for definition in definitions:
        for name in definition.name, *definition.parents:
            if name not in declared:
                raise at_line(definition.line, f"A table names {quote(name)}, which is not declared as a variable.")
        if found.setdefault(definition.name, definition) is not definition and len(declared) == len(nodes):
            raise at_line(definition.line, f"{quote(definition.name)} has a second table. Remove one.")
    for node in nodes:
        if node.name not in found:
            raise at_line(node.line, f"{quote(node.name)} has no table. Add one, or check that the file is complete.")
    return [found[node.name] for node in nodes]


def _structure(draft: Draft, definitions: list[Definition]) -> NetworkModel:
    """The model under its true names, still without tables."""
    true_names = [TrueNames(node.names_property) for node in draft.nodes]
    names = {node.name: true.of("name", node.name) for node, true in zip(draft.nodes, true_names, strict=True)}
    variables = []
    for node, true, definition in zip(draft.nodes, true_names, definitions, strict=True):
        name, label = names[node.name], true.of("label", node.layout.label or "")
        fields = {
            "states": [true.of("state", state) for state in node.states],
            "parents": [names[parent] for parent in definition.parents],
            "fixed": definition.fixed,
            "meta": replace(node.layout, label=None if label == name else label).as_meta(),
        }
        given = {key: value for key, value in fields.items() if value or key in ("states", "parents")}
        variables.append(_variable(node.line, name, **given))
    try:
        return NetworkModel(variables=[*variables], meta=draft.meta or None)
    except ValidationError as error:
        raise refusal("invalid_model", "", f"The network's name is not valid: {_reason(error)}.") from None


def _variable(line: int, name: str, **fields: object) -> CategoricalVariable:
    try:
        return CategoricalVariable.model_validate({"name": name, **fields})
    except ValidationError as error:
        raise at_line(line, f"{quote(name)} has invalid {error.errors()[-1]['loc'][0]}: {_reason(error)}.") from None


def _reason(error: ValidationError) -> str:
    """The last, since a union reports its plain member before its list."""
    return error.errors()[-1]["msg"].removeprefix("Value error, ")
