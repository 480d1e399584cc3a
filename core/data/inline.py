"""Cells sent as JSON become a `Table`."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from core.arrays import Ints
from core.data.labels import Cell, cell_text
from core.data.table import MANY_NUMBERS, AnyColumn, Column, NumberColumn, Table, code_type
from core.errors import CliquefitError, quote, refusal
from core.spec import MAX_COLUMNS, Data

# Records may name few of their columns, so a short body can stand for a vast table.
_FREE_CELLS, _CELLS_PER_VALUE, _MOST_CELLS = 20_000_000, 1000, 500_000_000


def table_from_inline(data: Data) -> Table:
    if data.columns is not None:
        return _from_rows(data.columns, _listed(data.rows, "rows", list, "a list of cells"))
    return _from_records(_listed(data.records, "records", dict, "an object"))


def _listed(items: object, field: str, kind: type, described: str) -> list[Any]:
    if not isinstance(items, list):
        raise refusal("invalid_request", f"/data/{field}", f"The {field} must be a list.")
    if set(map(type, items)) - {kind}:
        row = next(row for row, item in enumerate(items) if type(item) is not kind)
        raise refusal("invalid_request", f"/data/{field}/{row}", f"Row {row} of the data must be {described}.")
    return items


def _from_rows(names: list[str], rows: list[list[Cell]]) -> Table:
    if set(map(len, rows)) - {len(names)}:
        row = next(row for row, cells in enumerate(rows) if len(cells) != len(names))
        detail = f"Row {row} has {len(rows[row]):,} cells, but there are {len(names):,} columns. Pad it with null."
        raise refusal("invalid_request", f"/data/rows/{row}", detail)

    def fault(position: int) -> CliquefitError:
        row, column = divmod(position, len(names))
        return _bad_cell(f"/data/rows/{row}/{column}", row, names[column])

    distinct, codes = _numbered(lambda: itertools.chain.from_iterable(rows), len(rows) * len(names), fault)
    by_column = np.ascontiguousarray(codes.reshape(len(rows), len(names)).T)
    return Table(len(rows), [distinct.column(name, own) for name, own in zip(names, by_column, strict=True)])


def _from_records(records: list[dict[str, Cell]]) -> Table:
    sizes = np.fromiter(map(len, records), np.int64, len(records))
    row_of = np.repeat(np.arange(len(records)), sizes)
    names, column_of = _number_items(itertools.chain.from_iterable(records), len(row_of))
    most = min(_FREE_CELLS + _CELLS_PER_VALUE * len(row_of), _MOST_CELLS)
    if len(records) * len(names) > most or len(names) > MAX_COLUMNS:
        detail = f"{len(records):,} records with {len(names):,} different keys make too large a table. Use fewer keys."
        raise refusal("too_large", "/data/records", detail)

    def fault(position: int) -> CliquefitError:
        return _bad_cell(f"/data/records/{row_of[position]}", int(row_of[position]), names[column_of[position]])

    distinct, codes = _numbered(lambda: itertools.chain.from_iterable(map(dict.values, records)), len(row_of), fault)
    order = np.argsort(column_of, kind="stable")
    columns = []
    for name, own in zip(names, np.split(order, np.cumsum(np.bincount(column_of))), strict=False):
        filled = np.full(len(records), len(distinct.cells) - 1, codes.dtype)
        filled[row_of[own]] = codes[own]
        columns.append(distinct.column(name, filled))
    return Table(len(records), columns)


def _bad_cell(pointer: str, row: int, column: str) -> CliquefitError:
    detail = f"The cell in row {row}, column {quote(column)} must be text, a finite number, true, false or null."
    return refusal("invalid_request", pointer, detail)


def _number_items(items: Iterable[Any], count: int) -> tuple[list[Any], Ints]:
    """The distinct items, and each item's place among them. The loop runs in C."""
    numbers: dict[Any, int] = defaultdict(itertools.count().__next__)
    codes = np.fromiter(map(numbers.__getitem__, items), np.uint32, count)
    return list(numbers), codes


class _Distinct:
    """The distinct cells of a table. Only those that a column of labels needs are spelled out."""

    def __init__(self, cells: list[Cell]) -> None:
        self.cells = cells
        self.numbers = np.array([_exact_number(cell) for cell in cells], np.float64)

    def column(self, name: str, codes: Ints) -> AnyColumn:
        if len(self.cells) > MANY_NUMBERS and not np.isinf(values := self.numbers[codes]).any():
            return NumberColumn(name, values)
        if len(self.cells) > 4 * len(codes):
            used, own = np.unique(codes, return_inverse=True)
        else:
            present = np.bincount(codes, minlength=1) > 0
            used, own = np.flatnonzero(present), (np.cumsum(present) - 1).take(codes)
        return Column(name, [cell_text(self.cells[code]) for code in used.tolist()], own.astype(code_type(len(used))))


def _exact_number(cell: Cell) -> float:
    """NaN for an empty cell, and infinity for what a float cannot stand for."""
    if type(cell) is float or (type(cell) is int and abs(cell) < 2**53):
        return cell
    return math.nan if cell is None else math.inf


def _is_cell(cell: object) -> bool:
    return math.isfinite(cell) if isinstance(cell, float) else cell is None or isinstance(cell, str | int)


def _numbered(
    cells: Callable[[], Iterator[Cell]], count: int, fault: Callable[[int], CliquefitError]
) -> tuple[_Distinct, Ints]:
    """The distinct cells, the last of them empty, and each cell's place among them."""
    try:
        distinct, codes = _number_items(cells(), count)
    except TypeError:  # a list or an object cannot be a key
        distinct = [cells]
    if not all(map(_is_cell, distinct)):
        raise fault(next(position for position, cell in enumerate(cells()) if not _is_cell(cell)))
    # Python takes True for 1 and False for 0, as keys too.
    if (0 in distinct or 1 in distinct) and bool in set(map(type, cells())):
        distinct, codes = _number_items((cell_text(x) if type(x) is bool else x for x in cells()), count)
    return _Distinct([*distinct, None]), codes.astype(code_type(len(distinct) + 1))
