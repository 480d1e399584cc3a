"""When two spellings are the same label."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Context, Decimal

Cell = str | int | float | bool | None

DEFAULT_MISSING = ("?", "*", "NA", "N/A", "NaN", "null")

_NUMBER = re.compile(r"[+-]?(\d{1,400}(\.\d{0,400})?|\.\d{1,400})([eE][+-]?\d{1,3})?", re.ASCII)
_PADDED = re.compile(r"[+-]?0\d")
_EXACT = Context(prec=800)


def cell_text(cell: Cell) -> str:
    """A JSON cell as a file would hold it."""
    if cell is None:
        return ""
    if isinstance(cell, bool):
        return "true" if cell else "false"
    return _shortest(repr(cell)) if isinstance(cell, float) else str(cell)


def _shortest(text: str) -> str:
    """A number's one spelling; other text as it is. Decimal keeps long identifiers apart."""
    if not _NUMBER.fullmatch(text):
        return text
    number = Decimal(text).normalize(_EXACT)
    if number.is_zero():
        return "0"
    return format(number, "f" if -7 < number.adjusted() < 21 else "e")


def tidy(text: str) -> str:
    """The label that a cell stands for where no states are declared. `02` is a code, not a number."""
    text = unicodedata.normalize("NFC", text.strip())
    if text.lower() in ("true", "false"):
        return text.lower()
    return text if _PADDED.match(text) else _shortest(text)


def loose(text: str) -> str:
    """What is left of a label without its spaces, letter case and way of writing a number."""
    return _shortest(unicodedata.normalize("NFC", text.strip()).casefold())


def in_natural_order(labels: Iterable[str]) -> list[str]:
    """Numbers in numeric order, then text sorted."""
    return sorted(labels, key=lambda x: (0, Decimal(x), x) if _NUMBER.fullmatch(x) else (1, 0, x))


class Matcher:
    """Finds a text among labels: exactly, or failing that ever more loosely."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = labels
        self._exact: dict[str, list[int]] = defaultdict(list)
        self._loose: dict[str, list[int]] = defaultdict(list)
        for position, label in enumerate(labels):
            self._exact[label].append(position)

    def exactly(self, text: str) -> list[int]:
        return self._exact.get(text) or self._exact.get(text.strip()) or []

    def find(self, text: str) -> list[int]:
        """The positions of the labels that match best. More than one is an ambiguity."""
        if found := self.exactly(text):
            return found
        if not self._loose:
            for position, label in enumerate(self._labels):
                self._loose[loose(label)].append(position)
        return self._loose.get(loose(text), [])
