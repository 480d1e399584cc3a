"""Rows that are not data: units below the header, the header again, and totals, notes or empty rows at the end.

Read as data, each would become a state of any variable that declares none. Only empty rows are dropped, since the
others could be data after all.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.arrays import Flags
from core.data.files.faults import unreadable
from core.data.files.layout import NUMBER, Row
from core.data.labels import DEFAULT_MISSING
from core.data.table import AnyColumn, Column, NumberColumn, Table, text_part
from core.errors import quote

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
_NOTE = re.compile(r"\S+: .*|\S+( \S+){3,}", re.DOTALL)
_BRACKETED = re.compile(r"\(.*\)|\[.*\]")
_MISSING = {"", *(marker.casefold() for marker in DEFAULT_MISSING)}
_MOST_UNIT_ROWS = 5
_ROWS_PER_LABEL = 4


def refuse_units(rows: Sequence[Row]) -> None:
    """Among the first rows below the header. A survey tool may write several such rows."""
    count = 0
    while count < min(len(rows) - 1, _MOST_UNIT_ROWS) and _describes(rows[count], rows[count + 1 :]):
        count += 1
    if count:
        line, example = rows[0].first_line, next(filter(None, rows[0].cells))
        raise unreadable(
            f"Line {line}, with {quote(example)}, seems to hold units or descriptions. Remove it, or give `data_line`: "
            f"{rows[count].first_line} to begin below, or {line} if it is data."
        )


def _describes(row: Row, below: Sequence[Row]) -> bool:
    """Whether it has only words that never come again, and those stand out in their columns."""
    signs = 0
    for position, cell in enumerate(row.cells):
        if cell.casefold() in _MISSING:
            continue
        if NUMBER.fullmatch(cell):
            return False
        column = (own.cells[position] for own in below if position < len(own.cells))
        others = Counter(text for text in column if text.casefold() not in _MISSING)
        if cell in others:
            if any(map(str.isalnum, cell)):  # a dash may mean both no unit and no value
                return False
            continue
        numbers = sum(count for text, count in others.items() if NUMBER.fullmatch(text))
        is_only_bracketed = _BRACKETED.fullmatch(cell) and not any(map(_BRACKETED.fullmatch, others))
        if is_only_bracketed or numbers > max(1, others.total() / 2):
            signs += 2
        elif others.total() >= _ROWS_PER_LABEL * max(len(others), 1):
            signs += 1  # alone, it may be a rare label
    return signs > 1


def without_margins(table: Table) -> Table:
    """Empty rows between others stay, so that predictions line up with the file."""
    if table.rows and not any(_filled(column, slice(-1, None))[0] for column in table.columns):
        filled = np.zeros(table.rows, np.bool_)
        for column in table.columns:
            filled |= _filled(column, slice(None))
        rows = int(np.flatnonzero(filled).max(initial=-1)) + 1
        table = Table(rows, [_first_rows(column, rows) for column in table.columns])
    if table.rows > 1 and len(table.columns) > 1:
        _refuse_footer(table)
        _refuse_second_header(table)
    return table


def _filled(column: AnyColumn, rows: slice) -> Flags:
    if isinstance(column, Column):
        return np.array([bool(label.strip()) for label in column.labels], np.bool_).take(column.codes[rows])
    return ~np.isnan(column.values[rows]) | (_filled(column.words, rows) if column.words else False)


def _first_rows(column: AnyColumn, rows: int) -> AnyColumn:
    def cut(texts: Column) -> Column:
        return replace(texts, codes=texts.codes[:rows])

    if isinstance(column, Column):
        return cut(column)
    return NumberColumn(column.name, column.values[:rows], column.words and cut(column.words))


def _refuse_footer(table: Table) -> None:
    last_cells = [(own, own.labels[own.codes[-1]].strip()) for own in filter(None, map(text_part, table.columns))]
    words = [(column, text) for column, text in last_cells if any(map(str.isalpha, text))]
    if len(words) != 1:
        return
    [(column, text)] = words
    if _TOTAL.fullmatch(text):
        kind = "totals"
    elif _NOTE.fullmatch(text) and not any(_filled(own, slice(-1, None))[0] for own in table.columns[1:]):
        kind = "a note"
    else:
        return
    if column.first_row(int(column.codes[-1])) == table.rows - 1:
        raise unreadable(f"The last row, {quote(text)}, seems to hold {kind}. Remove it or, if it is data, move it up.")


def _refuse_second_header(table: Table) -> None:
    """As where files were joined end to end. The first column may be an index, or begin with a byte order mark."""
    repeats = np.ones(table.rows, np.bool_)
    for column in table.columns[len(table.columns) > 2 :]:
        texts = text_part(column)
        if not texts or NUMBER.fullmatch(column.name) or column.name not in map(str.strip, texts.labels):
            return
        repeats &= np.array([label.strip() == column.name for label in texts.labels]).take(texts.codes)
    if repeats.any():
        raise unreadable(f"Row {int(repeats.argmax()):,} repeats the header. Keep only the one at the top.")
