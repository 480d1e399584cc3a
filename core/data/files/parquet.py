"""Parquet files. A typed cell becomes the label that it would be if it were sent as JSON."""

from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import parquet

from core.data.files import arrow_columns
from core.data.files.arrow_columns import Texts
from core.data.files.faults import check_names, check_shape, past_limit, unreadable
from core.data.table import AnyColumn, Column, NumberColumn, Table, code_type
from core.errors import quote
from core.limits import Limits

_NUMBER_BYTES = 8


def read(file: BinaryIO, limits: Limits) -> Table:
    try:
        return _read(pa.py_buffer(file.read()), limits)
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise unreadable(f"The Parquet file is damaged or cut short: {quote(str(error))}. Write it again.") from None


def _read(content: pa.Buffer, limits: Limits) -> Table:
    metadata = parquet.read_metadata(pa.BufferReader(content))
    schema = metadata.schema.to_arrow_schema()
    check_shape(metadata.num_rows, len(schema), limits)
    check_names(schema.names)
    unpacked = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
    if max(unpacked, _NUMBER_BYTES * metadata.num_rows) > limits.dataset_bytes:
        raise past_limit(limits.dataset_bytes, "bytes when unpacked")
    if nested := next((field.name for field in schema if pa.types.is_nested(field.type)), None):
        raise unreadable(f"The column {quote(nested)} holds lists or records. Leave it out, or flatten it.")

    # Column by column, and text as a dictionary: a few bytes of Parquet can stand for a vast column.
    file = parquet.ParquetFile(pa.BufferReader(content), metadata=metadata, read_dictionary=range(len(schema)))
    columns, size = [], 0
    for position, name in enumerate(schema.names):
        cells = file.reader.read_column(position)
        if len(cells) != metadata.num_rows:
            raise ValueError("its columns differ in length")
        columns.append(column := _column(name, cells))
        size += column.codes.nbytes if isinstance(column, Column) else column.values.nbytes
        if size > limits.dataset_bytes:
            raise past_limit(limits.dataset_bytes, "bytes when unpacked")
    return Table(metadata.num_rows, columns)


def _column(name: str, cells: pa.ChunkedArray) -> AnyColumn:
    if pa.types.is_float64(cells.type):
        values = cells.to_numpy()
        if not np.isinf(values).any() and arrow_columns.is_varied(values):
            return NumberColumn(name, values)
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    try:
        # Through text, so that a 32-bit 0.1 stays 0.1.
        texts = _texts(name, cells.dictionary_encode().combine_chunks())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise unreadable(f"The column {quote(name)} holds neither text nor numbers. Leave it out.") from None
    return arrow_columns.column_of(texts)


def _texts(name: str, cells: pa.DictionaryArray) -> Texts:
    """Null is an empty cell. A categorical column may list labels that no row holds, and those are not states."""
    labels = pa.concat_arrays([cells.dictionary.cast(pa.large_string()).fill_null(""), pa.array([""], "large_string")])
    codes = cells.indices.cast(pa.int32()).fill_null(len(labels) - 1).to_numpy()
    used = np.bincount(codes, minlength=len(labels)) > 0
    return Texts(name, labels.filter(used), (np.cumsum(used) - 1).astype(code_type(len(labels))).take(codes))
