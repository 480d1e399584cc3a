"""Arrow's columns of text become a table's."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from core.arrays import Floats, Ints
from core.data.table import MANY_NUMBERS, AnyColumn, Column, NumberColumn, code_type

# Without `02`, which is a code, and whole numbers too long for a float, which are identifiers.
_PLAIN_NUMBER = r"^-?((0|[1-9]\d{0,14})(\.\d*)?|\.\d+)([eE][+-]?\d{1,2})?$"
_EXACT_DIGITS = 15
_MOST_WORDS = 50


class Texts(NamedTuple):
    """Row `i` holds `labels[codes[i]]`, or `labels[i]` without codes. A label may be listed twice."""

    name: str
    labels: pa.Array
    codes: Ints | None

    @property
    def rows(self) -> int:
        return len(self.labels if self.codes is None else self.codes)

    def is_blank(self) -> bool:
        return not pc.any(pc.not_equal(pc.utf8_trim_whitespace(self.labels), "")).as_py()


def texts_of(name: str, cells: pa.ChunkedArray) -> Texts:
    """From large strings, or a dictionary of them, with no nulls."""
    whole = cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
    if not pa.types.is_dictionary(whole.type):
        return Texts(name, whole, None)
    return Texts(name, whole.dictionary, whole.indices.to_numpy().astype(code_type(len(whole.dictionary))))


def joined(parts: Sequence[Texts]) -> Texts:
    """One column from its stretches of rows."""
    if len(parts) == 1:
        return parts[0]
    name, labels = parts[0].name, pa.concat_arrays([part.labels for part in parts])
    if parts[0].codes is None:
        return Texts(name, labels, None)
    numbered = labels.dictionary_encode()
    new_codes = numbered.indices.to_numpy().astype(code_type(len(numbered.dictionary)))
    by_part = np.split(new_codes, np.cumsum([len(part.labels) for part in parts[:-1]]))
    codes = [own.take(part.codes) for own, part in zip(by_part, parts, strict=True) if part.codes is not None]
    return Texts(name, numbered.dictionary, np.concatenate(codes))


def column_of(texts: Texts) -> AnyColumn:
    return (len(texts.labels) > MANY_NUMBERS and _as_numbers(texts)) or _as_labels(texts)


def _as_labels(texts: Texts) -> Column:
    name, labels, codes = texts
    if codes is None:
        numbered = labels.dictionary_encode()
        labels, codes = numbered.dictionary, numbered.indices.to_numpy()
    return Column(name, labels.to_pylist(), codes.astype(code_type(len(labels)), copy=False))


def is_varied(values: Floats) -> bool:
    return any(len(np.unique(part)) > MANY_NUMBERS for part in (values[: 4 * MANY_NUMBERS], values))


def _as_numbers(texts: Texts) -> NumberColumn | None:
    """None unless every label is a number that a float keeps apart from the others, or one of a few words."""
    labels = pc.ascii_trim_whitespace(texts.labels)
    for part in (labels[:MANY_NUMBERS], labels):
        is_number = pc.match_substring_regex(part, _PLAIN_NUMBER)
        words = part.filter(pc.invert(is_number)).unique()
        if len(words) > _MOST_WORDS or pc.any(pc.match_substring_regex(words, r"\pN")).as_py():
            return None
    values: Floats = pc.if_else(is_number, labels, "nan").cast(pa.float64()).to_numpy()
    long = (pc.binary_length(labels).to_numpy() > _EXACT_DIGITS) & ~np.isnan(values)
    distinct = len(np.unique(values[long]))
    if not is_varied(values) or (distinct < long.sum() and distinct < len(labels.filter(long).unique())):
        return None
    rows = slice(None) if texts.codes is None else texts.codes
    if not any(words.to_pylist()):
        return NumberColumn(texts.name, values[rows])
    others = _as_labels(Texts(texts.name, pc.if_else(is_number, "", labels), None))
    return NumberColumn(texts.name, values[rows], replace(others, codes=others.codes[rows]))


def release_memory() -> None:
    """Arrow keeps what it has freed, and a process that has read a file may go on to other work."""
    pa.default_memory_pool().release_unused()
