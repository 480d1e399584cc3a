"""A table of cells, held compactly and not yet tied to any model."""

import io
import json
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Column:
    """Row `i` holds the text `labels[codes[i]]`. An empty text is an empty cell."""

    name: str
    labels: list[str]
    codes: NDArray[np.unsignedinteger]

    def first_row(self, label: int) -> int:
        return int(np.argmax(self.codes == label))


@dataclass(frozen=True)
class Table:
    rows: int
    columns: list[Column]

    def to_bytes(self) -> bytes:
        """The stored form: a line of JSON, then each column's codes, little-endian."""
        header = {
            "version": 1,
            "rows": self.rows,
            "columns": [{"name": column.name, "labels": column.labels} for column in self.columns],
        }
        codes = (np.asarray(c.codes, code_type(len(c.labels))).tobytes() for c in self.columns)
        return b"".join([json.dumps(header).encode(), b"\n", *codes])

    @classmethod
    def from_bytes(cls, stored: bytes) -> "Table":
        line = io.BytesIO(stored).readline()
        header, offset, columns = json.loads(line), len(line), []
        for column in header["columns"]:
            codes = np.frombuffer(stored, code_type(len(column["labels"])), header["rows"], offset)
            columns.append(Column(column["name"], column["labels"], codes))
            offset += codes.nbytes
        return cls(header["rows"], columns)


def code_type(labels: int) -> np.dtype[np.unsignedinteger]:
    return np.dtype("<u1" if labels <= 2**8 else "<u2" if labels <= 2**16 else "<u4")
