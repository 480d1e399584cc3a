"""A table of cells, held compactly and not yet tied to any model."""

import io
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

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
    """Many different finite numbers, which as labels would be slow and large. NaN is an empty cell."""

    name: str
    values: Floats

    def labelled(self) -> Column:
        distinct, codes = np.unique(self.values, return_inverse=True)
        labels = ["" if math.isnan(value) else cell_text(value) for value in distinct.tolist()]
        return Column(self.name, labels, codes.astype(code_type(len(labels))))


AnyColumn = Column | NumberColumn


@dataclass(frozen=True)
class Table:
    rows: int
    columns: Sequence[AnyColumn]

    def to_bytes(self) -> bytes:
        """The stored form: a line of JSON, then each column's codes or numbers, little-endian."""
        described = [{"name": c.name, "labels": c.labels if isinstance(c, Column) else None} for c in self.columns]
        header = json.dumps({"version": 1, "rows": self.rows, "columns": described}).encode()
        arrays = (
            np.ascontiguousarray(c.codes, code_type(len(c.labels)))
            if isinstance(c, Column)
            else np.ascontiguousarray(c.values, "<f8")
            for c in self.columns
        )
        return b"".join([header, b"\n", *(array.data for array in arrays)])

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Table":
        line = io.BytesIO(stored).readline()
        header, offset = json.loads(line), len(line)
        columns: list[AnyColumn] = []
        for column in header["columns"]:
            name, labels = column["name"], column["labels"]
            array: Any = np.frombuffer(
                stored, "<f8" if labels is None else code_type(len(labels)), header["rows"], offset
            )
            columns.append(NumberColumn(name, array) if labels is None else Column(name, labels, array))
            offset += array.nbytes
        return cls(header["rows"], columns)


def code_type(labels: int) -> np.dtype[np.unsignedinteger]:
    return np.dtype("<u1" if labels <= 2**8 else "<u2" if labels <= 2**16 else "<u4")
