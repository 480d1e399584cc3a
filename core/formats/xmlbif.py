"""XMLBIF 0.3, as Weka, AIspace, SamIam, aGrUM and pgmpy write it, and the 0.2 of JavaBayes."""

import re
from functools import partial

from lxml import etree

from core.errors import quote
from core.formats import markup
from core.formats.draft import Definition, Draft, Node
from core.formats.export import CONTROLS, Alphabet, export_of
from core.formats.faults import at_line, check_count, unsupported_node
from core.formats.layout import layout_of_properties, network_meta, split_property
from core.formats.markup import Element, add, attribute, line_of, only, texts
from core.formats.names import NAMES_PROPERTY
from core.formats.tables import by_rows, by_states, spelled, spelled_rows
from core.limits import Limits
from core.spec import NetworkModel

_TRIMMED = re.compile(rf"(?!\s)[^{CONTROLS}]+(?<!\s)")
_ALPHABET = Alphabet(name=_TRIMMED, state=_TRIMMED, not_in_text=markup.NOT_IN_XML)


def read(content: bytes, limits: Limits) -> Draft:
    root = markup.parse(content)
    networks = list(root.iter("network"))
    if not networks:
        raise at_line(line_of(root), "The file has no <NETWORK>, so it is not XMLBIF. Check the format asked for.")
    if len(networks) > 1:
        raise at_line(line_of(networks[1]), "The file holds a second network. Give each its own file.", "unsupported")
    nodes = []
    for count, element in enumerate(networks[0].iter("variable"), 1):
        check_count(count, line_of(element), limits)
        nodes.append(_node(element))
    version = attribute(root, "version")
    definitions = [_definition(element, version) for element in networks[0].iter("definition", "probability")]
    return Draft(nodes, definitions, network_meta("".join(texts(networks[0], "name"))))


def _node(element: Element) -> Node:
    name = only(element, "name").text.strip()
    for kind in attribute(element, "type"), *texts(element, "type"):
        if kind.lower() not in ("", "nature", "chance", "discrete"):
            raise unsupported_node(line_of(element), name, kind)
    states, properties = texts(element, "outcome", "value"), dict(map(split_property, texts(element, "property")))
    return Node(line_of(element), name, states, layout_of_properties(properties), properties.get(NAMES_PROPERTY, ""))


def _definition(element: Element, version: str) -> Definition:
    name = only(element, "for").text.strip()
    for entry in element.iterchildren("entry", "default"):
        raise at_line(
            line_of(entry), f"The table of {quote(name)} is in pieces. Give it as one <TABLE>.", "unsupported"
        )
    # Version 0.3 renamed the element, and turned its table round.
    order = by_states if element.tag == "probability" and version != "0.3" else by_rows
    return Definition(line_of(element), name, texts(element, "given"), partial(order, only(element, "table")))


def write(model: NetworkModel) -> bytes:
    export = export_of(model, _ALPHABET)
    root = etree.Element("BIF", VERSION="0.3")
    network = add(root, "NETWORK")
    add(network, "NAME", export.layout.label)
    for node in export.nodes:
        variable = add(network, "VARIABLE", attributes={"TYPE": "nature"})
        add(variable, "NAME", node.name)
        for state in node.states:
            add(variable, "OUTCOME", state)
        if node.layout.position:
            add(variable, "PROPERTY", f"position = ({spelled(node.layout.position, ', ')})")
        if node.layout.label != node.name:
            add(variable, "PROPERTY", f"label = {node.layout.label}")
        if node.names_property:
            add(variable, "PROPERTY", f"{NAMES_PROPERTY} = {node.names_property}")
    for node in export.nodes:
        definition = add(network, "DEFINITION")
        add(definition, "FOR", node.name)
        for parent in export.parents(node):
            add(definition, "GIVEN", parent.name)
        add(definition, "TABLE", "\n        ".join(spelled_rows(node.cpt)))
    return markup.serialized(root)
