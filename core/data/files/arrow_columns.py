"""Arrow's columns of text become a table's."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from core.arrays import Floats, Ints
from core.data.table import MANY_NUMBERS, AnyColumn, Column, NumberColumn, code_type

# Without `02`, which is a code, and whole numbers too long for a float, which are identifiers.
_PLAIN_NUMBER = r"^(-?((0|[1-9]\d{0,14})(\.\d*)?|\.\d+)([eE][+-]?\d{1,2})?)?$"
_EXACT_DIGITS = 15


class Texts(NamedTuple):
    """Row `i` holds `labels[codes[i]]`, or `labels[i]` without codes. A label may be listed twice."""

    name: str
    labels: pa.Array
    codes: Ints | None

    def is_blank(self) -> bool:
        return not pc.any(pc.not_equal(pc.utf8_trim_whitespace(self.labels), "")).as_py()

    def without_unused_labels(self) -> "Texts":
        """A categorical column may list labels that no row holds, and those are not states."""
        if self.codes is None or (used := np.bincount(self.codes, minlength=len(self.labels)) > 0).all():
            return self
        return Texts(self.name, self.labels.filter(used), (np.cumsum(used) - 1)[self.codes])


def texts_of(name: str, cells: pa.ChunkedArray) -> Texts:
    """Null is an empty cell."""
    if not pa.types.is_dictionary(cells.type):
        return Texts(name, cells.cast(pa.large_string()).fill_null("").combine_chunks(), None)
    numbered = cells.combine_chunks()
    labels, codes = numbered.dictionary.cast(pa.large_string()).fill_null(""), numbered.indices
    if codes.null_count:
        codes = codes.cast(pa.int32()).fill_null(len(labels))
        labels = pa.concat_arrays([labels, pa.array([""], labels.type)])
    return Texts(name, labels, codes.to_numpy().astype(code_type(len(labels))))


def column_of(texts: Texts) -> AnyColumn:
    name, labels, codes = texts
    if len(labels) > MANY_NUMBERS and (values := _numbers(labels)) is not None and is_varied(values):
        return NumberColumn(name, values if codes is None else values[codes])
    if codes is None:
        numbered = labels.dictionary_encode()
        labels, codes = numbered.dictionary, numbered.indices.to_numpy()
    return Column(name, labels.to_pylist(), codes.astype(code_type(len(labels)), copy=False))


def is_varied(values: Floats) -> bool:
    return any(len(np.unique(part)) > MANY_NUMBERS for part in (values[: 4 * MANY_NUMBERS], values))


def _numbers(labels: pa.Array) -> Floats | None:
    """None unless every label is empty, or a number that a float keeps apart from the others."""
    labels = pc.ascii_trim_whitespace(labels)
    if not all(pc.all(pc.match_substring_regex(part, _PLAIN_NUMBER)).as_py() for part in (labels[:100], labels)):
        return None
    lengths = pc.binary_length(labels)
    values: Floats = pc.if_else(pc.equal(lengths, 0), "nan", labels).cast(pa.float64()).to_numpy()
    long = lengths.to_numpy() > _EXACT_DIGITS
    distinct = len(np.unique(values[long]))
    if distinct < long.sum() and distinct < len(labels.filter(long).unique()):
        return None
    return values
