"""Text with a separator between its cells. Arrow parses it, and retypes nothing."""

import itertools
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import BinaryIO

import pyarrow as pa
from pyarrow import csv

from core.data.files import arrow_columns
from core.data.files.arrow_columns import Texts
from core.data.files.decimals import with_decimal_points
from core.data.files.faults import check_names, check_shape, ragged, unreadable
from core.data.files.hints import Hints
from core.data.files.layout import Layout, layout_of
from core.data.files.margins import refuse_units, without_margins
from core.data.files.parts import Part, as_utf8, parts_of
from core.data.table import Table
from core.errors import CliquefitError
from core.limits import Limits

_HEAD_BYTES = 256 * 1024
_HEAD_LINES = 40
_MOST_HEAD_BYTES = 8 * 2**20
# Small parts stay in the processor's cache, but each of a part's columns costs some calls from Python.
_PART_BYTES_PER_COLUMN = 2**13
_LEAST_PART_BYTES, _MOST_PART_BYTES = 2**22, 2**25
_FEW_LABELS = 40
# Each one costs a call from Arrow into Python.
_MAX_PADDED_LINES = 100_000


def read(file: BinaryIO, limits: Limits, hints: Hints) -> Table:
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        with as_utf8(file, hints.encoding) as text:
            layout = layout_of(_head(text), limits, hints)
            check_names([name for name in layout.names if name])
            if not hints.data_line:
                refuse_units(layout.sample)
            rows, pieces = _columns_in_pieces(text, layout, limits, pool)
        texts = list(pool.map(arrow_columns.joined, (pieces.popleft() for _ in layout.names)))  # frees each when done
        texts = [own for name, own in zip(layout.names, texts, strict=True) if name or not own.is_blank()]
        check_names([own.name for own in texts])
        columns = list(pool.map(arrow_columns.column_of, with_decimal_points(texts, layout.separator, hints)))
    return without_margins(Table(rows, columns))


def _head(file: BinaryIO) -> str:
    """Whole lines, and enough of them to judge a wide table by."""
    head = b""
    for part in parts_of(file, _HEAD_BYTES):
        head += part.text
        if head.count(b"\n") >= _HEAD_LINES or len(head) >= _MOST_HEAD_BYTES:
            break
    return head[:_MOST_HEAD_BYTES].decode(errors="ignore")


def _columns_in_pieces(
    file: BinaryIO, layout: Layout, limits: Limits, pool: Executor
) -> tuple[int, deque[list[Texts]]]:
    """The number of rows, and for each column a piece from each part."""
    size = min(max(_PART_BYTES_PER_COLUMN * len(layout.names), _LEAST_PART_BYTES), _MOST_PART_BYTES)
    rows, pieces = 0, deque[list[Texts]]([] for _ in layout.names)
    for columns in _in_order(pool, _Parser(layout).columns_of, parts_of(file, size)):
        rows += columns[0].rows
        check_shape(rows, len(columns), limits)
        for own, column in zip(pieces, columns, strict=True):
            own.append(column)
    return rows, pieces


def _in_order(pool: Executor, parse: Callable[[Part], list[Texts]], parts: Iterable[Part]) -> Iterator[list[Texts]]:
    """As `pool.map`, which would read every part before it gave the first result."""
    waiting: deque[Future[list[Texts]]] = deque()
    for part in parts:
        waiting.append(pool.submit(parse, part))
        if len(waiting) > pa.cpu_count() + 1:
            yield waiting.popleft().result()
    yield from (future.result() for future in waiting)


class _Parser:
    """Shared by the threads."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._names = [name or f"column {position + 1}" for position, name in enumerate(layout.names)]
        self._types = {str(position): _type_of(position, layout) for position in range(len(layout.names))}
        self._padded_lines = itertools.count(1)

    def columns_of(self, part: Part) -> list[Texts]:
        part = _without_padding(part.from_line(self._layout.data_line), self._layout.separator)
        cells = self._cells(part) if part.text else pa.schema(self._types).empty_table()
        # Arrow lets a quote that is open in the last column take in all that follows.
        if cells.num_rows and cells.columns[-1][-1].as_py().endswith("\n") and not part.text.rstrip().endswith(b'\n"'):
            raise _open_quote(part)
        return list(map(arrow_columns.texts_of, self._names, cells.columns))

    def _cells(self, part: Part) -> pa.Table:
        separator = self._layout.separator
        faults: list[CliquefitError] = []

        def on_other_width(row: csv.InvalidRow) -> str:
            faults.extend(filter(None, [self._fault_of(row, part)]))
            return "error" if faults else "skip"

        try:
            return csv.read_csv(
                pa.BufferReader(part.text),
                csv.ReadOptions(column_names=list(self._types), block_size=2**30, use_threads=False),
                csv.ParseOptions(delimiter=separator, newlines_in_values=True, invalid_row_handler=on_other_width),
                csv.ConvertOptions(column_types=self._types, check_utf8=False),
            )
        except pa.ArrowInvalid:
            raise faults[0] if faults else _open_quote(part) from None

    def _fault_of(self, row: csv.InvalidRow, part: Part) -> CliquefitError | None:
        """A row of another width than the table's is harmless only if it is blank."""
        if not row.text.replace(self._layout.separator, "").strip():
            if next(self._padded_lines) > _MAX_PADDED_LINES:
                return unreadable(f"Over {_MAX_PADDED_LINES:,} lines hold only spaces or separators. Remove them.")
            return None
        if "\n" in row.text and row.text.count('"') % 2:
            return _open_quote(part)
        offset = (b"\n" + part.text).find(f"\n{row.text}\n".encode())
        return ragged(part.line_at(offset), row.actual_columns, len(self._names))


def _type_of(position: int, layout: Layout) -> pa.DataType:
    """Numbering the labels while parsing is fastest, except where few of them repeat."""
    distinct = {row.cells[position] for row in layout.sample if position < len(row.cells)}
    is_varied = len(distinct) > max(len(layout.sample) // 2, _FEW_LABELS)
    return pa.large_string() if is_varied else pa.dictionary(pa.int32(), pa.large_string())


def _without_padding(part: Part, separator: str) -> Part:
    """Arrow takes each space in a run for a separator, and a quote after a space for a letter."""
    if b" " not in part.text:
        return part
    mark = re.escape(separator)
    if separator == " ":
        signs, padding = [b"  ", b" \n", b"\n "], r"(?<![^ \n]) ++| ++(?=\n)"
    else:
        signs, padding = [f'{separator} "'.encode(), b'  "'], rf'(?<={mark}) ++(?=")'
    if not (part.text.startswith(b" ") or any(sign in part.text for sign in signs)):
        return part
    quoted_or_padding = rf'((?<![^{mark} \n])"(?:[^"]++|"")*+")|{padding}'.encode()
    return part._replace(text=re.sub(quoted_or_padding, rb"\1", part.text))


def _open_quote(part: Part) -> CliquefitError:
    line = part.line_at(part.text.rfind(b'"'))
    return unreadable(f"A double quote in line {line:,} or above is never closed. Close it, or remove it.")
