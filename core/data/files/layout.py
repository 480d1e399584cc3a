"""Where the table stands in a text file, judged from its first lines.

The libraries' own sniffers take rows of another width for a title and drop them, where a caller must be told.
"""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from core.data.files.faults import check_shape, ragged, unreadable
from core.data.files.hints import SEPARATORS, Hints
from core.limits import Limits

_HEAD_ROWS = 1200
_TITLE_ROWS = 30
# Labels hold spaces too, so spaces separate only where most lines agree.
_AGREEMENT_ON_SPACES = 0.7
NUMBER = re.compile(r"[+-]?\d[\d.,]*([eE][+-]?\d+)?")
_COMMA_NUMBER = re.compile(r"^[+-]?\d+,\d+$", re.MULTILINE)


class Row(NamedTuple):
    first_line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> set[int]:
        return {position for position, cell in enumerate(self.cells) if cell}


class Layout(NamedTuple):
    separator: str
    names: list[str]  # one per cell of a row; empty where the header gives none
    data_line: int  # where the data begin
    sample: Sequence[Row]  # the first rows of data


def layout_of(head: str, limits: Limits, hints: Hints) -> Layout:
    layout = _found_layout(head, limits, hints)
    if not (line := hints.data_line):
        return layout
    if line < layout.data_line:
        raise unreadable(f"The header ends in line {layout.data_line - 1}, so `data_line` must come after that.")
    return layout._replace(data_line=line, sample=[row for row in layout.sample if row.first_line >= line])


def _found_layout(head: str, limits: Limits, hints: Hints) -> Layout:
    separator = SEPARATORS[hints.separator] if hints.separator else _separator(head, hints.header_line or 1)
    rows = _rows(head, separator, hints.header_line or 1)
    if not rows:
        raise unreadable("The file is empty, or has no line of column names near its top.")
    width = _usual_width(rows)[0]
    check_shape(0, width, limits)
    if _has_row_names(rows, width, separator):
        return Layout(separator, ["", *rows[0].cells], rows[0].last_line + 1, rows[1:])
    position = 0 if hints.header_line else _header_position(rows, width)
    header, sample = rows[position], rows[position + 1 :]
    # A separator may end the header alone, or the rows alone.
    if max(header.filled) >= width or any(max(row.filled) >= len(header.cells) for row in sample):
        width = len(header.cells)
    check_shape(0, width, limits)
    return Layout(separator, (header.cells + [""] * width)[:width], header.last_line + 1, sample)


def _rows(head: str, separator: str, from_line: int) -> list[Row]:
    """Those that are not blank."""
    lines = itertools.islice(io.StringIO(head), from_line - 1, None)
    reader = csv.reader(
        (line.strip(" \n") for line in lines) if separator == " " else lines, delimiter=separator, skipinitialspace=True
    )
    rows: list[Row] = []
    line = from_line
    try:
        while len(rows) < _HEAD_ROWS and (cells := next(reader, None)) is not None:
            first_line, line = line, from_line + reader.line_num
            if any(cells := [cell.strip() for cell in cells]):
                rows.append(Row(first_line, line - 1, cells))
    except csv.Error:
        pass  # a vast cell, or a quote left open: the rows above it are enough to judge by
    return rows


def _usual_width(rows: Sequence[Row]) -> tuple[int, float]:
    """With the share of rows that have it. Titles are single cells, so those count for less."""
    counts = Counter(len(row.cells) for row in rows)
    width = max(counts, key=lambda width: counts[width] / (2.5 if width == 1 else 1), default=1)
    return width, counts[width] / max(len(rows), 1)


def _separator(head: str, from_line: int) -> str:
    shares: dict[str, float] = {}
    for separator in SEPARATORS.values():
        if separator not in head:
            continue
        rows = _rows(head, separator, from_line)
        width, share = _usual_width(rows)
        if _has_row_names(rows, width, separator):
            return separator
        if width == 1 or (separator in ", " and _is_one_column(rows, width, separator)):
            continue
        if separator == " " and (share < _AGREEMENT_ON_SPACES or set("".join(rows[0].cells)) & set(shares)):
            continue
        shares[separator] = share
    # One column is read under a separator too, so that a stray second cell is noticed.
    return max(shares, key=shares.__getitem__, default=";" if _COMMA_NUMBER.search(head) else ",")


def _is_one_column(rows: Sequence[Row], width: int, separator: str) -> bool:
    """Whether the separator only splits labels at their spaces, or numbers at their decimal commas."""
    first = next(position for position, row in enumerate(rows) if len(row.cells) > 1)
    return first > 0 and _is_data(rows, first) and (separator == " " or width == 2)


def _has_row_names(rows: Sequence[Row], width: int, separator: str) -> bool:
    """R numbers its rows, and writes no cell in the header above the numbers."""
    if len(rows) < 3 or len(rows[0].cells) != width - 1 or (width == 2 and separator in ", "):
        return False
    numbers = [row.cells[0] for row in rows[1:] if len(row.cells) == width]
    return len(numbers) == len(rows) - 1 and all(map(str.isdecimal, numbers)) and len(set(numbers)) == len(numbers)


def _is_data(rows: Sequence[Row], position: int) -> bool:
    """Names are not numbers, and do not come again in their own column."""
    cells = rows[position].cells
    return any(map(NUMBER.fullmatch, cells)) or any(
        cell and cell == other for row in rows[position + 1 :] for cell, other in zip(cells, row.cells, strict=False)
    )


def _header_position(rows: Sequence[Row], width: int) -> int:
    """The first row that names every column in use. The first column may be an index, with no name."""
    used = set().union(*(row.filled for row in rows[len(rows) // 2 :] if len(row.cells) == width))
    top = range(min(len(rows), _TITLE_ROWS))
    position = next((n for n in top if used - {0} <= rows[n].filled and max(rows[n].filled) < width), 0)

    def heads_data(n: int) -> bool:
        return n + 1 < len(rows) and not _is_data(rows, n) and _is_data(rows, n + 1)

    # A title as wide as the table is known by the blank line below it.
    for n in top[position + 1 :]:
        if _is_data(rows, n - 1) and not _is_remark(rows, n - 1):
            break
        if rows[n].first_line > rows[n - 1].last_line + 1 and used - {0} <= rows[n].filled and heads_data(n):
            return n
    if not position or heads_data(position):
        return position
    above, row = rows[position - 1], rows[position]
    is_title = len(above.filled) == 1 or row.first_line > above.last_line + 1
    if is_title and not _is_data(rows, position):
        return position
    if not is_title and len(above.cells) != len(row.cells):
        raise ragged(row.first_line, len(row.cells), len(above.cells))
    raise unreadable(
        f"It is unclear which line is the header: line {above.first_line} does not name every column, and line "
        f"{row.first_line} may hold data. Name every column, or give `header_line`."
    )


def _is_remark(rows: Sequence[Row], position: int) -> bool:
    """Such as `Year,2026`: it begins with a word that no later row begins with."""
    word = rows[position].cells[0]
    return not NUMBER.fullmatch(word) and all(row.cells[0] != word for row in rows[position + 1 :])
