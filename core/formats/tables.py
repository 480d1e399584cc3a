"""Runs of numbers, and the tables that they fill."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic_core import to_json

from core.arrays import Floats
from core.errors import quote
from core.formats.faults import Passage, at_line

_SEPARATORS = str.maketrans(",()", "   ")
_WORD = re.compile(r"[^\s,()]+")


@dataclass(frozen=True)
class Family:
    """A variable with its parents, all named as the file names them."""

    name: str
    states: list[str]
    parents: dict[str, list[str]]  # the states of each

    @cached_property
    def rows(self) -> int:
        return math.prod(map(len, self.parents.values()))


def finite_numbers(text: str) -> Floats | None:
    """The numbers between spaces, commas and parentheses; None if there is anything else."""
    try:
        values = np.array(text.translate(_SEPARATORS).split(), np.float64)
    except ValueError:
        return None
    # Python would read 1_0 as ten.
    return values if "_" not in text and np.isfinite(values).all() else None


def numbers(passage: Passage, count: int, what: str) -> Floats:
    values = finite_numbers(passage.text)
    if values is None:
        word = _first_non_number(passage.text)
        raise at_line(passage.line_at(word.start()), f"{what} holds {quote(word[0])}, which is not a finite number.")
    if len(values) != count:
        raise at_line(passage.line, f"{what} has {len(values):,} numbers; it needs {count:,}.")
    return values


def _first_non_number(text: str) -> re.Match[str]:
    """By halving, since a test per word would take a minute on a large table."""
    words = list(_WORD.finditer(text))
    first, last = 0, len(words) - 1
    while first < last:
        middle = (first + last) // 2
        if finite_numbers(text[words[first].start() : words[middle].end()]) is None:
            last = middle
        else:
            first = middle + 1
    return words[first]


def by_rows(passage: Passage, family: Family) -> Floats:
    """A table listed with the variable's own state changing fastest, then its last parent."""
    cells = numbers(passage, family.rows * len(family.states), f"The table of {quote(family.name)}")
    return cells.reshape(family.rows, -1)


def by_states(passage: Passage, family: Family) -> Floats:
    """A table listed with the last parent changing fastest, and the variable's own state slowest."""
    return by_rows(passage, family).reshape(-1, family.rows).T


def spelled(values: Iterable[float], separator: str = " ") -> str:
    return spelled_rows([list(values)], separator)[0]


def spelled_rows(rows: Sequence[Sequence[float]], separator: str = " ") -> list[str]:
    """The shortest texts that read back as exactly these numbers. JSON's writer is several times as fast as `repr`."""
    return to_json(rows).decode()[2:-2].replace("],[", "\n").replace(",", separator).split("\n")
