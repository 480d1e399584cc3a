"""What a spreadsheet leaves below its table: empty rows, and a row of totals."""

import re
from dataclasses import replace

import numpy as np

from core.arrays import Flags
from core.data.files.faults import unreadable
from core.data.table import AnyColumn, Column, NumberColumn, Table, text_part
from core.errors import quote

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)


def without_margins(table: Table) -> Table:
    """Empty rows between others stay, so that predictions line up with the file."""
    if table.rows and not any(_filled(column, slice(-1, None))[0] for column in table.columns):
        filled = np.zeros(table.rows, np.bool_)
        for column in table.columns:
            filled |= _filled(column, slice(None))
        rows = int(np.flatnonzero(filled).max(initial=-1)) + 1
        table = Table(rows, [_first_rows(column, rows) for column in table.columns])
    if table.rows > 1:
        _refuse_totals(list(filter(None, map(text_part, table.columns))), len(table.columns))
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


def _refuse_totals(columns: list[Column], width: int) -> None:
    last_cells = [(column, column.labels[column.codes[-1]].strip()) for column in columns]
    words = [(column, text) for column, text in last_cells if any(map(str.isalpha, text))]
    if width > 1 and len(words) == 1:
        column, text = words[0]
        if _TOTAL.fullmatch(text) and column.first_row(int(column.codes[-1])) == len(column.codes) - 1:
            raise unreadable(
                f"The last row, {quote(text)}, seems to hold totals. Remove it or, if it is data, move it up."
            )
