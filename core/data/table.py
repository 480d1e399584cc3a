"""A table of cells, held compactly and not yet tied to any model."""

import io
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from core.arrays import Floats
from core.data.labels import cell_text

# Past this many different numbers, a column is held as numbers.
MANY_NUMBERS = 1000


@dataclass(frozen=True)
class Column:
    """Row `i` holds the text `labels[codes[i]]`. An empty text is an empty cell."""

    name: str
    labels: list[str]
    codes: NDArray[np.unsignedinteger]

    def first_row(self, label: int) -> int:
        return int(np.argmax(self.codes == label))

    def labelled(self) -> "Column":
        return self


@dataclass(frozen=True)
class NumberColumn:
    """Many different finite numbers, which as labels would be slow and large. NaN is a cell with no number."""

    name: str
    values: Floats
    words: Column | None = None  # what those cells hold, such as `NA`, unless all are empty

    def labelled(self) -> Column:
        distinct, codes = np.unique(self.values, return_inverse=True)
        labels = ["" if math.isnan(value) else cell_text(value) for value in distinct.tolist()]
        if self.words:
            codes = np.where(np.isnan(self.values), len(labels) + self.words.codes.astype(np.int64), codes)
            labels += self.words.labels
        return Column(self.name, labels, codes.astype(code_type(len(labels))))


AnyColumn = Column | NumberColumn


@dataclass(frozen=True)
class Table:
    rows: int
    columns: Sequence[AnyColumn]

    def to_bytes(self) -> bytes:
        """The stored form: a line of JSON, then each column's numbers and codes, little-endian."""
        described, arrays = [], []
        for column in self.columns:
            is_numeric, texts = isinstance(column, NumberColumn), text_part(column)
            described.append({"name": column.name, "numbers": is_numeric, "labels": texts and texts.labels})
            if isinstance(column, NumberColumn):
                arrays.append(np.ascontiguousarray(column.values, "<f8").data)
            if texts:
                arrays.append(np.ascontiguousarray(texts.codes, code_type(len(texts.labels))).data)
        header = json.dumps({"version": 1, "rows": self.rows, "columns": described}).encode()
        return b"".join([header, b"\n", *arrays])

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Table":
        line = io.BytesIO(stored).readline()
        header, offset = json.loads(line), len(line)

        def next_array(kind: DTypeLike) -> NDArray[Any]:
            nonlocal offset
            array = np.frombuffer(stored, kind, header["rows"], offset)
            offset += array.nbytes
            return array

        def next_column(name: str, numbers: bool, labels: list[str] | None) -> AnyColumn:
            if numbers:
                values = next_array("<f8")
                return NumberColumn(name, values, next_texts(name, labels) if labels else None)
            return next_texts(name, labels or [])

        def next_texts(name: str, labels: list[str]) -> Column:
            return Column(name, labels, next_array(code_type(len(labels))))

        return cls(header["rows"], [next_column(**column) for column in header["columns"]])


def text_part(column: AnyColumn) -> Column | None:
    return column if isinstance(column, Column) else column.words


def code_type(labels: int) -> np.dtype[np.unsignedinteger]:
    return np.dtype("<u1" if labels <= 2**8 else "<u2" if labels <= 2**16 else "<u4")
