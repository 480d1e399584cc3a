"""BIF, as JavaBayes, bnlearn, aGrUM and pgmpy write it."""

import itertools
import re
from collections.abc import Callable, Collection, Iterator
from functools import cache, partial

import numpy as np
from lark import Lark, ParseTree, Token

from core.arrays import Floats, Ints
from core.errors import quote, quote_all
from core.formats.draft import Definition, Draft, Node
from core.formats.export import CONTROLS, Alphabet, Export, ExportedNode, export_of
from core.formats.faults import Passage, at_line, unsupported_node
from core.formats.layout import layout_of_properties, network_meta, split_property
from core.formats.names import NAMES_PROPERTY
from core.formats.syntax import STRING, encoded, parse, passage_of, text_of, tokens_of, unquoted, without_comments
from core.formats.tables import Family, by_states, finite_numbers, numbers, spelled, spelled_rows
from core.limits import Limits
from core.spec import NetworkModel

_LABELS = rf'(?:[^;"{{}}()]++|{STRING})*+'
_CELLS = r'[^;"{}()]*+'
# The second form of label is for bare intervals, such as (0_5].
_ROW = rf'\(({_LABELS}|[^;"{{}}\n]*)\)({_CELLS});'
_PROPERTY = rf'property\b(?:[^;"{{}}]++|{STRING}|\{{[^;"{{}}\n]*+\}})*+'

# Rows and numbers are taken many to a token: a token for each would be many times slower.
# For the same reason, the commonest tokens take the space after them.
_GRAMMAR = rf"""
start: network? (variable | probability)*
network: _NETWORK NAME? _OPEN PROPERTY* _CLOSE _END?
variable: VARIABLE NAME _OPEN PROPERTY* _type PROPERTY* _CLOSE _END?
_type: _TYPE KIND COUNT? (_OPEN STATES _CLOSE)? _END
probability: PROBABILITY FAMILY _OPEN (ROWS | TABLE | DEFAULT | PROPERTY)* _CLOSE _END?

_NETWORK: /network\b/i
VARIABLE: /variable\b\s*/i
PROBABILITY: /probability\b\s*/i
_TYPE: /type\b\s*/i
_OPEN: /\{{\s*/
_CLOSE: /\}}\s*/
_END: /;\s*/
KIND: /\w+/
COUNT: /\[\s*+[0-9]{{1,9}}\s*+\]\s*/
NAME: /{STRING}|[^\s;"{{}}][^;"{{}}\n]*+/
STATES: /(?=\S)(?:[^;"{{}}]++|{STRING})++/
FAMILY: /\((?:[^;"{{}}]++|{STRING})++/
ROWS: /(?:{_ROW}\s*+){{1,1000}}/
TABLE: /table\b{_CELLS};/i
DEFAULT: /default\b{_CELLS};/i
PROPERTY: /{_PROPERTY};/i
%ignore /\s+/
"""
_COMMENT = re.compile(rf"{STRING}?|\b{_PROPERTY}|(?P<comment>//[^\n]*+|/\*[\s\S]*?\*/)|/\*[\s\S]*+")
_ROWS = re.compile(_ROW)
_WORD = re.compile(rf'{STRING}|[^\s,|"]++')

# aGrUM reads no quoted or non-ASCII names, no keywords, and no numbers but whole ones as states.
_IDENTIFIER = r"(?!(?:network|variable|probability|property|type|discrete|default|table)$)(?:\d+_|[A-Za-z_])[\w.-]*"
_ALPHABET = Alphabet(
    name=re.compile(_IDENTIFIER, re.ASCII),
    state=re.compile(rf"-?\d+|\d+[A-DF-Za-df-z]\w*|{_IDENTIFIER}", re.ASCII),
    not_in_text=re.compile(rf'[{CONTROLS}"\\;={{}}]'),
)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")


def read(content: bytes, limits: Limits) -> Draft:
    text = text_of(content)
    if "//" in text or "/*" in text:
        text = without_comments(text, _COMMENT)
    tree = parse(_parser(), text, limits, once_per_variable=("VARIABLE", "PROBABILITY"), language="BIF")
    nodes = [_node(block) for block in tree.find_data("variable")]
    declared = {node.name for node in nodes}
    definitions = [_definition(block, declared) for block in tree.find_data("probability")]
    label = next((_properties(block).get("label") or _name(block) for block in tree.find_data("network")), None)
    return Draft(nodes, definitions, network_meta(label))


def _name(block: ParseTree) -> str:
    return "".join(unquoted(token.strip()) for token in tokens_of(block, "NAME"))


def _properties(block: ParseTree) -> dict[str, str]:
    """JavaBayes quotes a whole property, and others its value."""
    texts = (unquoted(token[len("property") : -1].strip()) for token in tokens_of(block, "PROPERTY"))
    return {key: unquoted(value) for key, value in map(split_property, texts)}


def _labels(text: str, fit: Callable[[list[str]], bool]) -> list[str]:
    """Spaces, commas and bars all separate. Where that does not fit, spaces are part of the names, as in pgmpy."""
    words = list(map(unquoted, _WORD.findall(text)))
    if fit(words):
        return words
    phrases = [phrase.strip() for phrase in text.replace("|", ",").split(",")]
    return phrases if fit(phrases) else words


def _node(block: ParseTree) -> Node:
    name, [kind] = _name(block), tokens_of(block, "KIND")
    line = passage_of(kind).line
    if kind.lower() != "discrete":
        raise unsupported_node(line, name, kind)
    counts = [int(token.strip()[1:-1].strip()) for token in tokens_of(block, "COUNT")]
    states = _labels("".join(tokens_of(block, "STATES")), lambda labels: counts in ([], [len(labels)]))
    if counts and counts[0] != len(states):
        raise at_line(line, f"{quote(name)} declares {counts[0]:,} states, but lists {len(states):,}.")
    properties = _properties(block)
    return Node(line, name, states, layout_of_properties(properties), properties.get(NAMES_PROPERTY, ""))


def _definition(block: ParseTree, declared: Collection[str]) -> Definition:
    [heading] = map(passage_of, tokens_of(block, "FAMILY"))
    text = heading.text.rstrip()
    names = _labels(text[1:-1], lambda labels: all(label in declared for label in labels))
    if not names or not text.endswith(")"):
        raise at_line(heading.line, "A probability block must begin like `probability (child | parent, parent)`.")
    return Definition(heading.line, names[0], names[1:], partial(_table, block, heading.line))


def _table(block: ParseTree, line: int, family: Family) -> Floats:
    """Labelled rows come first, then `table`, and then `default`."""
    name = quote(family.name)
    table = np.full((family.rows, len(family.states)), np.nan)
    if default := _only(block, "DEFAULT", name):
        table[:] = numbers(default, len(family.states), f"The default row of {name}")
    if whole := _only(block, "TABLE", name):
        table[:] = by_states(whole, family)
    if runs := tokens_of(block, "ROWS"):
        positions, rows = _regular_rows(runs, family) or _checked_rows(runs, family)
        table[positions] = rows
    if (missing := np.isnan(table[:, 0])).any():
        given = _configuration(family, int(missing.argmax()))
        raise at_line(line, f"The table of {name} has no row for ({quote_all(given)}). Add it, or a default row.")
    return table


def _only(block: ParseTree, kind: str, name: str) -> Passage | None:
    entries = [Passage(entry.text[len(kind) : -1], entry.line) for entry in map(passage_of, tokens_of(block, kind))]
    if len(entries) > 1:
        # JavaBayes lists the corners of a set of distributions this way.
        raise at_line(entries[1].line, f"{name} has a second `{kind.lower()}` entry. Keep one.", "unsupported")
    return next(iter(entries), None)


def _state_numbers(family: Family) -> list[dict[str, int]]:
    return [{state: s for s, state in enumerate(states)} for states in family.parents.values()]


def _regular_rows(runs: list[Token], family: Family) -> tuple[Ints, Floats] | None:
    """All rows at once, a column at a time, if the labels are bare words and nothing is wrong."""
    labels, cells = zip(*_ROWS.findall("".join(runs)), strict=True)
    # A mark that no row can hold stands between rows, so one row's surplus cannot make up for another's lack.
    words, values = (" ; ".join(texts).replace(",", " ").split() for texts in (labels, cells))
    for items, width in (words, len(family.parents)), (values, len(family.states)):
        if len(items) != len(labels) * (width + 1) - 1 or set(items[width :: width + 1]) - {";"}:
            return None
        del items[width :: width + 1]
    positions: Ints = np.zeros(len(labels), np.int64)
    for p, number in enumerate(_state_numbers(family)):
        try:
            states = np.fromiter(map(number.__getitem__, words[p :: len(family.parents)]), np.int64)
        except KeyError:
            return None
        positions = positions * len(number) + states
    rows = finite_numbers(" ".join(values))
    if rows is None or np.bincount(positions).max() > 1:
        return None
    return positions, rows.reshape(len(labels), -1)


def _checked_rows(runs: list[Token], family: Family) -> tuple[Ints, Floats]:
    """A row at a time, to read any label and to name the line of a fault."""
    what, state_numbers = f"A row of {quote(family.name)}", _state_numbers(family)
    rows: dict[int, Floats] = {}
    for line, text, cells in _each_row(runs):
        labels = _labels(text, lambda labels: len(labels) == len(family.parents))
        if len(labels) != len(family.parents):
            raise at_line(line, f"{what} has {len(labels):,} labels; it needs {len(family.parents):,}, one per parent.")
        position = 0
        for label, parent, number in zip(labels, family.parents, state_numbers, strict=True):
            if label not in number:
                raise at_line(line, f"{what} is for {quote(label)}, which is not a state of {quote(parent)}.")
            position = position * len(number) + number[label]
        if position in rows:
            raise at_line(line, f"{what} repeats ({quote_all(labels)}). Keep one.")
        rows[position] = numbers(Passage(cells, line), len(family.states), what)
    return np.array(list(rows)), np.array(list(rows.values()))


def _each_row(runs: list[Token]) -> Iterator[tuple[int, str, str]]:
    for text, line in map(passage_of, runs):
        counted = 0
        for row in _ROWS.finditer(text):
            line, counted = line + text.count("\n", counted, row.start()), row.start()
            yield line, row[1], row[2]


def _configuration(family: Family, row: int) -> list[str]:
    labels = []
    for states in reversed(family.parents.values()):
        row, state = divmod(row, len(states))
        labels.append(states[state])
    return labels[::-1]


def write(model: NetworkModel) -> bytes:
    export = export_of(model, _ALPHABET)
    return encoded(
        [
            _network_block(export),
            *map(_variable_block, export.nodes),
            *map(partial(_probability_block, export), export.nodes),
        ]
    )


def _network_block(export: Export) -> Iterator[str]:
    yield f"network {export.name} {{"
    if export.layout.label != export.name:
        yield f'  property label = "{export.layout.label}";'
    yield "}"


def _variable_block(node: ExportedNode) -> Iterator[str]:
    yield f"variable {node.name} {{"
    yield f"  type discrete [ {len(node.states)} ] {{ {', '.join(node.states)} }};"
    if node.layout.label != node.name:
        yield f'  property label = "{node.layout.label}";'
    if node.layout.position:
        yield f"  property position = ({spelled(node.layout.position, ', ')});"
    if node.names_property:
        yield f'  property {NAMES_PROPERTY} = "{node.names_property}";'
    yield "}"


def _probability_block(export: Export, node: ExportedNode) -> Iterator[str]:
    rows = spelled_rows(node.cpt, ", ")
    if parents := export.parents(node):
        yield f"probability ( {node.name} | {', '.join(parent.name for parent in parents)} ) {{"
        for given, row in zip(itertools.product(*(parent.states for parent in parents)), rows, strict=True):
            yield f"  ({', '.join(given)}) {row};"
    else:
        yield f"probability ( {node.name} ) {{"
        yield f"  table {rows[0]};"
    yield "}"
