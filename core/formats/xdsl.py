"""XDSL, as GeNIe, SMILE, aGrUM and pgmpy write it."""

import re
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from lxml import etree

from core.arrays import Floats, starts_of
from core.errors import quote
from core.formats import genie_diagram, markup
from core.formats.draft import Definition, Draft, Node
from core.formats.export import Alphabet, Export, ExportedNode, export_of
from core.formats.faults import at_line, check_count, unsupported_node
from core.formats.layout import Layout
from core.formats.markup import Element, add, attribute, line_of, only, texts
from core.formats.names import NAMES_PROPERTY, interval_names, named_states, point_names
from core.formats.noisy_max import noisy_max_table
from core.formats.tables import Family, by_rows, numbers, spelled_rows
from core.limits import Limits
from core.spec import NetworkModel

_IDENTIFIER = re.compile(r"[^\W\d_]\w*")  # GeNIe's begin with a letter, of any script
_ALPHABET = Alphabet(name=_IDENTIFIER, state=_IDENTIFIER, not_in_text=markup.NOT_IN_XML)
_HOLDERS = ("nodes", "submodel")
_LAST_AGRUM_CHECKED = (3, 3, 1)  # tests/formats/test_peers.py checks the installed one


def read(content: bytes, limits: Limits) -> Draft:
    root = markup.parse(content)
    if root.tag != "smile":
        raise at_line(
            line_of(root), "The file does not begin with <smile>, so it is not XDSL. Check the format asked for."
        )
    for element in root.iterfind("dynamic/*"):
        raise unsupported_node(line_of(element), attribute(element, "id"), "temporal")
    layouts, writer = genie_diagram.node_layouts(root), genie_diagram.heading(root, "app")
    nodes, definitions = [], []
    for count, element in enumerate(_node_elements(root), 1):
        line, name, kind = line_of(element), attribute(element, "id"), str(element.tag)
        check_count(count, line, limits)
        if attribute(element, "dynamic") not in ("", "contemporal"):
            kind = "temporal"
        if kind not in _TABLES:
            raise unsupported_node(line, name, kind)
        properties = {attribute(entry, "id"): entry.text or "" for entry in element.iterchildren("property")}
        nodes.append(
            Node(line, name, _states(element), layouts.get(name, Layout()), properties.get(NAMES_PROPERTY, ""))
        )
        table = partial(_TABLES[kind], element)
        definitions.append(Definition(line, name, _parents(element, writer), table, fixed=kind == "deterministic"))
    return Draft(nodes, definitions, genie_diagram.diagram_meta(root))


def _node_elements(root: Element) -> Iterator[Element]:
    for element in root.iterfind("nodes//*"):
        if next(element.iterancestors()).tag in _HOLDERS and element.tag not in (*_HOLDERS, "name", "property"):
            yield element


def _parents(element: Element, writer: str) -> list[str]:
    """In the order of the table, the last changing fastest. aGrUM, unlike GeNIe, lists them the other way round."""
    parents = _words(element, "parents")
    if len(parents) < 2 or not writer.startswith("aGrUM"):
        return parents
    if tuple(map(int, re.findall("[0-9]{1,9}", writer)[:3])) > _LAST_AGRUM_CHECKED:
        detail = (
            f"aGrUM has ordered XDSL tables unlike GeNIe, and the order of {quote(writer)} is unknown. Save as BIF."
        )
        raise at_line(line_of(element), detail, "unsupported")
    return parents[::-1]


def _words(element: Element, tag: str) -> list[str]:
    return " ".join(texts(element, tag)).split()


def _states(element: Element) -> list[str]:
    implied = interval_names(_words(element, "intervals")) or point_names(_words(element, "pointvalues"))
    return named_states([attribute(state, "id") for state in element.iterchildren("state")], implied)


def _plain(element: Element, family: Family) -> Floats:
    return by_rows(only(element, "probabilities"), family)


def _deterministic(element: Element, family: Family) -> Floats:
    text, line = only(element, "resultingstates")
    name, results = quote(family.name), text.split()
    if len(results) != family.rows:
        raise at_line(line, f"{name} has {len(results):,} resulting states; it needs {family.rows:,}.")
    number = {state: s for s, state in enumerate(family.states)}
    for result in results:
        if result not in number:
            raise at_line(line, f"{name} results in {quote(result)}, which is not one of its states.")
    table = np.zeros((family.rows, len(family.states)))
    table[np.arange(family.rows), [number[result] for result in results]] = 1
    return table


def _noisy_max(element: Element, family: Family) -> Floats:
    """`parameters` has a distribution for each state of each parent, in the order of `strengths`, then the leak's."""
    name, width = quote(family.name), len(family.states)
    starts = starts_of([len(states) for states in family.parents.values()]).tolist()
    listed = only(element, "parameters")
    parameters = numbers(listed, (starts[-1] + 1) * width, f"The <parameters> of {name}").reshape(-1, width)
    # The sums are checked on the full table, which a fault here carries into.
    if parameters.min() < 0 or parameters.max() > 1 + 1e-9:
        raise at_line(listed.line, f"The <parameters> of {name} must be probabilities, from 0 to 1.")
    ranked = only(element, "strengths") if family.parents else listed._replace(text="")
    strengths = numbers(ranked, starts[-1], f"The <strengths> of {name}")
    effects = []
    for parent, first, end in zip(family.parents, starts, starts[1:], strict=False):
        if sorted(strengths[first:end]) != list(range(end - first)):
            raise at_line(ranked.line, f"The <strengths> of {name} must number each state of {quote(parent)} once.")
        effects.append(parameters[first:end][strengths[first:end].argsort()])
    return noisy_max_table(effects, parameters[-1])


_TABLES: dict[str, Callable[[Element, Family], Floats]] = {
    "cpt": _plain,
    "deterministic": _deterministic,
    "noisymax": _noisy_max,
}


def write(model: NetworkModel) -> bytes:
    export = export_of(model, _ALPHABET)
    root = etree.Element("smile", version="1.0", id=export.name, numsamples="10000")
    nodes = add(root, "nodes")
    for v in export.order:
        _write_node(nodes, export, export.nodes[v])
    genie_diagram.draw(root, export, model.meta or {}, _ALPHABET)
    return markup.serialized(root)


def _write_node(nodes: Element, export: Export, node: ExportedNode) -> None:
    deterministic = node.fixed and all(1 in row and row.count(0) == len(row) - 1 for row in node.cpt)
    element = add(nodes, "deterministic" if deterministic else "cpt", attributes={"id": node.name})
    for state in node.states:
        add(element, "state", attributes={"id": state})
    if node.parents:
        add(element, "parents", " ".join(parent.name for parent in export.parents(node)))
    if deterministic:
        add(element, "resultingstates", " ".join(node.states[row.index(1)] for row in node.cpt))
    else:
        add(element, "probabilities", " ".join(spelled_rows(node.cpt)))
    if node.names_property:
        add(element, "property", node.names_property, {"id": NAMES_PROPERTY})
