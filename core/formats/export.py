"""A model in the names that one format can hold, ready for its writer."""

import re
from dataclasses import dataclass, replace

from core.errors import quote, refusal
from core.formats.layout import UNNAMED, Layout, layout_in
from core.formats.names import Role, identifier, names_property, stand_ins
from core.graph import graph_of
from core.limits import Limits
from core.spec import CategoricalVariable, NetworkModel

# For a character class: what XML forbids, and what would end a line.
CONTROLS = r"\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff"


@dataclass(frozen=True)
class Alphabet:
    """What a format, and the tools that read it, can hold."""

    name: re.Pattern[str]
    state: re.Pattern[str]
    not_in_text: re.Pattern[str]

    def text(self, text: str) -> str:
        return self.not_in_text.sub(" ", text).strip()


@dataclass(frozen=True)
class ExportedNode:
    name: str
    states: list[str]
    parents: list[int]
    cpt: list[list[float]]
    confidence: list[float] | None  # per row
    fixed: bool
    layout: Layout
    names_property: str


@dataclass(frozen=True)
class Export:
    name: str  # an identifier
    layout: Layout
    nodes: list[ExportedNode]
    order: list[int]  # parents first

    def parents(self, node: ExportedNode) -> list[ExportedNode]:
        return [self.nodes[parent] for parent in node.parents]


def export_of(model: NetworkModel, alphabet: Alphabet) -> Export:
    variables = [variable for variable in model.variables if isinstance(variable, CategoricalVariable)]
    graph = graph_of(model, Limits(variables=len(model.variables)))
    for v in graph.gaussian_specs():
        detail = f"{quote(graph.names[v])} is Gaussian, and network files hold only tables. Download the model as JSON."
        raise refusal("unsupported", f"/model/variables/{v}", detail)
    nodes = []
    for v, (variable, name) in enumerate(zip(variables, stand_ins(graph.names, alphabet.name), strict=True)):
        owner, true_states = variables[graph.owners[v]], graph.declared[v]
        if true_states is None or owner.cpt is None:
            detail = f"{quote(variable.name)} needs states and a cpt to be written to a network file. Fit it first."
            raise refusal("unsupported", f"/model/variables/{v}", detail)
        states, layout = stand_ins(true_states, alphabet.state), layout_in(variable.meta)
        true_label = layout.label or variable.name
        label = alphabet.text(true_label) or name
        changes: list[tuple[Role, str, str]] = [("name", name, variable.name), ("label", label, true_label)]
        changes += [("state", *pair) for pair in zip(states, true_states, strict=True)]
        cases = owner.confidence
        per_row = cases if isinstance(cases, list) else [cases] * len(owner.cpt) if cases else None
        layout, fixed = replace(layout, label=label), owner.fixed is True
        nodes.append(
            ExportedNode(name, states, graph.parents[v], owner.cpt, per_row, fixed, layout, names_property(changes))
        )

    layout = layout_in(model.meta)
    title = alphabet.text(layout.label or "") or UNNAMED
    in_order = all(parent < v for v, parents in enumerate(graph.parents) for parent in parents)
    order = list(range(len(nodes))) if in_order else graph.order
    return Export(identifier(title, alphabet.name), replace(layout, label=title), nodes, order)
