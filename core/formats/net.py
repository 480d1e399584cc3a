"""Hugin's NET language, as Hugin, UnBBayes, bnlearn, aGrUM and pgmpy write it."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial

import numpy as np
from lark import Lark, ParseTree, Token

from core.arrays import Floats
from core.errors import quote
from core.formats.draft import Definition, Draft, Node
from core.formats.export import CONTROLS, Alphabet, Export, ExportedNode, export_of
from core.formats.faults import Passage, at_line, unsupported_node
from core.formats.layout import Layout, network_meta, point_in
from core.formats.names import NAMES_PROPERTY, interval_names, named_states, point_names
from core.formats.syntax import STRING, encoded, parse, passage_of, text_of, tokens_of, unquoted, without_comments
from core.formats.tables import Family, by_rows, numbers, spelled, spelled_rows
from core.limits import Limits
from core.spec import NetworkModel

_NAME = r'[^\s;"{}()|=,:]++'

# An attribute is one token, table and all: a token per number would be many times slower.
_GRAMMAR = rf"""
start: net? _block* | class
net: _NET "{{" ATTRIBUTE* "}}"
class: _CLASS NAME "{{" (ATTRIBUTE | _block)* "}}"
_block: node | potential | FOREIGN
node: NODE NAME "{{" ATTRIBUTE* "}}"
potential: POTENTIAL "(" NAME+ ("|" parents)? ")" "{{" ATTRIBUTE* "}}"
parents: (NAME ","?)*

_NET: /net\b/
_CLASS: /class\b/
NODE: /(discrete\s++)?node\b/
POTENTIAL: /potential\b/
FOREIGN: /(discrete\s++)?(continuous|decision|utility|function|instance|temporal)\s++(node\s++)?{_NAME}/
NAME: /{_NAME}/
ATTRIBUTE.2: /model_data\s*+=(?:[^;"{{}}]++|{STRING})*+;|[\w.-]++\s*+=(?:[^;"{{}}=]++|{STRING})*+;/
%ignore /\s+/
"""
_COMMENT = re.compile(rf"{STRING}?|(?P<comment>%[^\n]*+)")
_STRING = re.compile(STRING)
_WORD = re.compile(rf'{STRING}|[^\s,()"]++')

_KEYWORDS = "net|class|node|potential|discrete|continuous|decision|utility|function|instance|temporal|data|states"
_NOT_IN_STRING = rf'{CONTROLS}"\\'  # Hugin has escapes for these, but aGrUM does not
_ALPHABET = Alphabet(
    name=re.compile(rf"(?!(?:{_KEYWORDS})$)[A-Za-z_]\w*", re.ASCII),
    state=re.compile(rf"[^{_NOT_IN_STRING}]+"),
    not_in_text=re.compile(rf"[{_NOT_IN_STRING}]"),
)


def _refuse(heading: Token) -> Token:
    *kind, name = heading.split()
    raise unsupported_node(passage_of(heading).line, name, " ".join(kind).removesuffix(" node"))


@cache
def _parser() -> Lark:
    # Other kinds of node have a syntax of their own, so they are refused at their first words.
    return Lark(_GRAMMAR, parser="lalr", lexer_callbacks={"FOREIGN": _refuse})


class _Attributes:
    def __init__(self, block: ParseTree) -> None:
        self._values: dict[str, list[Passage]] = {}
        for attribute in map(passage_of, tokens_of(block, "ATTRIBUTE")):
            key, _, value = attribute.text[:-1].partition("=")
            self._values.setdefault(key.strip(), []).append(Passage(value, attribute.line_at(len(key))))

    def get(self, key: str) -> Passage | None:
        if key not in self._values:
            return None
        value, *others = self._values[key]
        if others and key in ("states", "data", "experience"):
            raise at_line(others[0].line, f"`{key}` is given twice. Keep one.")
        bare = _STRING.sub("", value.text)
        if bare.count("(") != bare.count(")"):
            raise at_line(value.line, f"The parentheses of `{key}` do not match.")
        return value

    def words(self, key: str) -> list[str]:
        value = self.get(key)
        return list(map(unquoted, _WORD.findall(value.text))) if value else []

    def text(self, key: str) -> str:
        return " ".join(self.words(key))


def read(content: bytes, limits: Limits) -> Draft:
    text = without_comments(text_of(content), _COMMENT)
    tree = parse(_parser(), text, limits, once_per_variable=("NODE", "POTENTIAL"), language="NET")
    nodes = [_node(block) for block in tree.find_data("node")]
    definitions = [_definition(block) for block in tree.find_data("potential")]
    header = next(tree.find_pred(lambda block: block.data in ("net", "class")), tree)
    attributes = _Attributes(header)
    label = attributes.text("label") or attributes.text("name") or "".join(tokens_of(header, "NAME"))
    return Draft(nodes, definitions, network_meta(label, point_in(attributes.text("node_size"))))


def _node(block: ParseTree) -> Node:
    [(name, line)], attributes = map(passage_of, tokens_of(block, "NAME")), _Attributes(block)
    subtype, values = attributes.text("subtype"), attributes.words("state_values")
    implied = {"boolean": ["false", "true"], "interval": interval_names(values)}.get(subtype, point_names(values))
    states = named_states(attributes.words("states") or implied, implied)
    layout = Layout(attributes.text("label"), point_in(attributes.text("position")))
    return Node(line, name, states, layout, attributes.text(NAMES_PROPERTY))


def _definition(block: ParseTree) -> Definition:
    (name, line), *others = map(passage_of, tokens_of(block, "NAME"))
    if others:
        detail = f"The potential of {quote(name)} is joint with other nodes. Put `|` before its parents."
        raise at_line(line, detail, "unsupported")
    parents = [token.value for listed in block.find_data("parents") for token in tokens_of(listed, "NAME")]
    attributes = _Attributes(block)
    experience = attributes.get("experience")
    confidence = partial(_confidence, experience) if experience else None
    return Definition(line, name, parents, partial(_table, attributes, line), confidence)


def _table(attributes: _Attributes, line: int, family: Family) -> Floats:
    # Hugin fills a table with ones until it is given or generated.
    data = attributes.get("data")
    table = by_rows(data, family) if data else np.ones((family.rows, len(family.states)))
    if attributes.words("model_data") and (table == 1).all():
        detail = f"The table of {quote(family.name)} is only an expression. Generate it in Hugin, and save again."
        raise at_line(line, detail, "unsupported")
    # Hugin rescales every row. Whole numbers are plainly weights; other rows far from 1 are more likely slips.
    weights = ((table >= 0) & (table < 2**53) & (table == table.round())).all(axis=1) & table.any(axis=1)
    table[weights] /= table[weights].sum(axis=1, keepdims=True)
    return table


def _confidence(experience: Passage, family: Family) -> list[float]:
    """A count of zero or less turns Hugin's learning off for that row, and stands for no cases."""
    counts: list[float] = numbers(experience, family.rows, f"The experience of {quote(family.name)}").clip(0).tolist()
    return counts


def write(model: NetworkModel) -> bytes:
    export = export_of(model, _ALPHABET)
    size = spelled(map(round, export.layout.size or (80, 40)))
    header = ["net", "{", f"    node_size = ({size});", f'    name = "{export.layout.label}";', "}"]
    return encoded([header, *map(_node_block, export.nodes), *map(partial(_potential_block, export), export.nodes)])


def _node_block(node: ExportedNode) -> Iterator[str]:
    states = " ".join(f'"{state}"' for state in node.states)
    yield f"\nnode {node.name}\n{{"
    yield f'    label = "{node.layout.label}";'
    if node.layout.position:
        yield f"    position = ({spelled(map(round, node.layout.position))});"
    yield f"    states = ({states});"
    if node.names_property:
        yield f'    {NAMES_PROPERTY} = "{node.names_property}";'
    yield "}"


def _potential_block(export: Export, node: ExportedNode) -> Iterator[str]:
    parents = export.parents(node)
    given = " | " + " ".join(parent.name for parent in parents) if parents else ""
    sizes = [len(parent.states) for parent in parents]
    yield f"\npotential ({node.name}{given})\n{{"
    yield f"    data = {_nested([f'({row})' for row in spelled_rows(node.cpt)], sizes)};"
    if node.confidence:
        yield f"    experience = {_nested(list(map(repr, node.confidence)), sizes)};"
    yield "}"


def _nested(items: list[str], sizes: Sequence[int]) -> str:
    """An item to a line, in a level of parentheses for each parent."""
    for size in reversed(sizes):
        items = ["(" + "\n        ".join(items[first : first + size]) + ")" for first in range(0, len(items), size)]
    return items[0]
