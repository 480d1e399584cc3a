"""Which column of a table each name in a model means."""

import difflib
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from core.data.labels import Matcher
from core.data.table import AnyColumn, Column, Table, code_type
from core.errors import quote, quote_all, refusal


class ColumnFinder:
    """Gives each column to the one name that it matches, so that no two names share it by a loose match."""

    def __init__(self, table: Table, names: Sequence[str]) -> None:
        self._table = table
        self._names = list(dict.fromkeys(names))
        self._matcher = Matcher(self._names)
        self._used: set[int] = set()
        self._claims: dict[str, list[int]] = defaultdict(list)
        for position, column in enumerate(table.columns):
            if len(found := self._matcher.find(column.name)) == 1:
                self._claims[self._names[found[0]]].append(position)

    def find(self, name: str) -> AnyColumn | None:
        positions = self._claims.get(name, [])
        columns = [self._table.columns[position] for position in positions]
        if len(columns) > 1 and (merged := _merged([column.labelled() for column in columns])):
            columns = [merged]
        elif len(columns) > 1:
            positions = [position for position in positions if self._table.columns[position].name == name]
            if len(positions) != 1:
                detail = f"The columns {quote_all([c.name for c in columns])} all match {quote(name)}. Keep one."
                raise refusal("invalid_data", "/data", detail)
            columns = [self._table.columns[positions[0]]]
        self._used.update(positions)
        return columns[0] if columns else None

    def require(self, name: str, pointer: str, cure: str) -> AnyColumn:
        if column := self.find(name):
            return column
        spare = [c.name for c in self._table.columns[:1000] if not self._matcher.exactly(c.name)]
        close = difflib.get_close_matches(name[:100], [text[:100] for text in spare], 1)
        hint = f" Is it {quote(close[0])}?" if close else ""
        raise refusal("missing_column", pointer, f"The data have no column {quote(name)}.{hint} {cure}")

    def unused(self) -> list[str]:
        return [column.name for position, column in enumerate(self._table.columns) if position not in self._used]


def _merged(columns: list[Column]) -> Column | None:
    """One column, where records spell its name in several ways: no row then fills two of them."""
    labels, codes = [""], np.zeros(len(columns[0].codes), np.int64)
    for column in columns:
        filled = np.array([bool(label) for label in column.labels], np.bool_)[column.codes]
        if codes[filled].any():
            return None
        codes[filled] = column.codes[filled].astype(np.int64) + len(labels)
        labels += column.labels
    return Column(columns[0].name, labels, codes.astype(code_type(len(labels))))
