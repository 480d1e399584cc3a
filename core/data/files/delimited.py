"""Text with a separator between its cells. Arrow parses it, and retypes nothing."""

import io
import itertools
import re
from collections.abc import Iterator

import pyarrow as pa
from pyarrow import csv

from core.data.files import arrow_columns
from core.data.files.decimals import with_decimal_points
from core.data.files.faults import check_names, check_shape, unreadable
from core.data.files.hints import Hints
from core.data.files.layout import Layout, layout_of, ragged
from core.data.files.margins import without_margins
from core.data.table import Table
from core.errors import CliquefitError
from core.limits import Limits
from core.text import decoded

_HEAD_BYTES = 256 * 1024
_HEAD_LINES = 40
_MOST_HEAD_BYTES = 8 * 2**20
_BLOCK_BYTES = 2**20
_PART_BLOCKS = 16
_BLOCK_BYTES_PER_COLUMN = 2048
# Each one costs a call from Arrow into Python.
_MAX_PADDED_LINES = 100_000
_MOST_CELL_LINES = 10_000


def as_utf8(content: bytes, hints: Hints) -> bytes:
    # The usual large file would come back unchanged, after two copies.
    if hints.encoding or b"\r" in content or not content.isascii():
        try:
            # Replacing letters could make two labels one.
            content = decoded(content, hints.encoding, strict=True).removeprefix("\ufeff").encode()
        except UnicodeError:
            raise _not_text("it is not in UTF-8, UTF-16 or Windows-1252") from None
    if (nul := content.find(b"\0")) >= 0:
        raise _not_text(f"line {_line_at(content, nul):,} holds a NUL character")
    return content if content.endswith(b"\n") else content + b"\n"


def read(content: bytes, limits: Limits, hints: Hints) -> Table:
    # Whole lines, and enough of them to judge a wide table by.
    head_end = max(content.rfind(b"\n", 0, _HEAD_BYTES) + 1, _after_lines(content, _HEAD_LINES))
    layout = layout_of(content[: min(head_end, _MOST_HEAD_BYTES)].decode(errors="ignore"), limits, hints)
    check_names([name for name in layout.names if name])
    # Only a file of nearly empty cells can pass the limit, and no other is worth counting.
    if 2 * len(content) > limits.dataset_bytes:
        check_shape(content.count(b"\n"), len(layout.names), limits)
    names = [name or f"column {position + 1}" for position, name in enumerate(layout.names)]
    rows, parts = 0, []
    for cells in _parsed(_without_padding(content, layout.separator), layout):
        rows += cells.num_rows
        parts.append(list(map(arrow_columns.texts_of, names, cells.columns)))
    texts = list(map(arrow_columns.joined, zip(*parts, strict=True)))
    del parts
    texts = [own for name, own in zip(layout.names, texts, strict=True) if name or not own.is_blank()]
    check_names([own.name for own in texts])
    columns = [arrow_columns.column_of(own) for own in with_decimal_points(texts, layout.separator, hints)]
    return without_margins(Table(rows, columns))


def _not_text(sign: str) -> CliquefitError:
    return unreadable(
        f"The file is neither text nor Parquet: {sign}. Save it as CSV in UTF-8, or give its `encoding`. "
        "The only packing that is read is gzip."
    )


def _line_at(content: bytes, offset: int) -> int:
    return content.count(b"\n", 0, offset) + 1


def _after_lines(content: bytes, lines: int) -> int:
    offset = 0
    for _ in range(lines):
        offset = content.find(b"\n", offset) + 1 or len(content)
    return offset


def _without_padding(content: bytes, separator: str) -> bytes:
    """Arrow takes each space in a run for a separator, and a quote after a space for a letter."""
    if b" " not in content:
        return content
    mark = re.escape(separator)
    if separator == " ":
        signs, padding = [b"  ", b" \n", b"\n "], r"(?<![^ \n]) ++| ++(?=\n)"
    else:
        signs, padding = [f'{separator} "'.encode(), b'  "'], rf'(?<={mark}) ++(?=")'
    if not any(sign in content for sign in signs):
        return content
    pattern = re.compile(rf'((?<![^{mark} \n])"(?:[^"]++|"")*+")|{padding}'.encode())
    return b"".join(pattern.sub(rb"\1", rows) for rows in _whole_rows(content))


def _whole_rows(content: bytes) -> Iterator[bytes]:
    """About a block at a time, since a substitution takes many times the memory of its text."""
    file = io.BytesIO(content)
    while lines := file.readlines(_BLOCK_BYTES):
        quotes = sum(line.count(b'"') for line in lines)
        # A quoted cell goes on in the next lines, unless the quote is a stray one.
        for line in itertools.islice(file, _MOST_CELL_LINES * (quotes % 2)):
            lines.append(line)
            if line.count(b'"') % 2:
                break
        yield b"".join(lines)


def _parsed(content: bytes, layout: Layout) -> Iterator[pa.Table]:
    """In parts, since Arrow takes four bytes a cell where a table takes one."""
    start, types = _after_lines(content, layout.lines_above), _types(layout)
    faults: list[CliquefitError] = []
    padded_lines = 0

    def on_other_width(row: csv.InvalidRow) -> str:
        nonlocal padded_lines
        if row.text.replace(layout.separator, "").strip():
            line = _line_at(content, content.find(f"\n{row.text}".encode() + b"\n", start - 1) + 1)
            spans_lines = "\n" in row.text and row.text.count('"') % 2
            faults.append(_open_quote(content) if spans_lines else ragged(line, row.actual_columns, len(types)))
        elif (padded_lines := padded_lines + 1) > _MAX_PADDED_LINES:
            faults.append(unreadable(f"Over {_MAX_PADDED_LINES:,} lines hold only spaces or separators. Remove them."))
        return "error" if faults else "skip"

    # Only a quoted cell can span lines. Allowing for that keeps Arrow to one thread, and the file to one part.
    has_quotes = content.find(b'"', start) >= 0
    block_bytes = max(_BLOCK_BYTES, _BLOCK_BYTES_PER_COLUMN * len(types))
    options = (
        csv.ReadOptions(column_names=list(types), block_size=block_bytes),
        csv.ParseOptions(delimiter=layout.separator, newlines_in_values=has_quotes, invalid_row_handler=on_other_width),
        csv.ConvertOptions(column_types=types, check_utf8=False),
    )
    if start == len(content):
        yield pa.schema(types).empty_table()
    while start < len(content):
        end = (
            len(content) if has_quotes else content.find(b"\n", start + _PART_BLOCKS * block_bytes) + 1 or len(content)
        )
        try:
            cells = csv.read_csv(pa.BufferReader(pa.py_buffer(content)[start:end]), *options)
        except pa.ArrowInvalid:
            detail = f"A row is longer than {block_bytes:,} bytes. Look for a double quote that is never closed."
            raise faults[0] if faults else unreadable(detail) from None
        # Arrow lets a quote that is open in the last column take in the rest of the file.
        if cells.num_rows and cells.columns[-1][-1].as_py().endswith("\n") and not content.rstrip().endswith(b'\n"'):
            raise _open_quote(content)
        yield cells
        start = end


def _types(layout: Layout) -> dict[str, pa.DataType]:
    """Numbering the labels while parsing is fastest, except where few of them repeat."""
    types = {}
    for position in range(len(layout.names)):
        distinct = {row.cells[position] for row in layout.sample if position < len(row.cells)}
        varied = len(distinct) > max(len(layout.sample) // 2, _HEAD_LINES)
        types[str(position)] = pa.string() if varied else pa.dictionary(pa.int32(), pa.string())
    return types


def _open_quote(content: bytes) -> CliquefitError:
    line = _line_at(content, content.rfind(b'"'))
    return unreadable(f"A double quote in line {line:,} or above is never closed. Close it, or remove it.")
