"""Values of Python, NumPy, pandas and Polars as the cells that JSON can hold."""

import math
from datetime import date, time
from decimal import Decimal
from enum import Enum
from typing import Any

Cell = str | int | float | bool | None

_ALWAYS_CELLS = {str, int, bool, type(None)}
# By name, since the client does not import pandas.
_PANDAS_MISSING = ("NAType", "NaTType")


def cells_of(values: list[Any], column: str) -> list[Cell]:
    kinds = set(map(type, values))
    if kinds <= _ALWAYS_CELLS or (kinds <= {float, type(None)} and all(map(math.isfinite, filter(None, values)))):
        return values
    return [value if type(value) in _ALWAYS_CELLS else _cell(value, column) for value in values]


def plain(value: Any) -> Any:
    """NumPy's numbers and arrays as Python's own, and a range or other collection as a list."""
    return value.tolist() if hasattr(value, "tolist") else list(value)


def _cell(value: Any, column: str) -> Cell:
    if isinstance(value, float):
        if math.isinf(value):
            raise ValueError(f"The column {column!r} holds {value}. Make such cells finite, or missing.")
        return None if math.isnan(value) else float(value)
    if type(value).__name__ in _PANDAS_MISSING:
        return None
    if isinstance(value, Enum):
        return _cell(value.value, column)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Decimal | date | time) or type(value).__name__ == "Interval":  # as from `pandas.cut`
        return str(value)
    if getattr(value, "ndim", None) == 0:
        return _cell(value.item(), column)
    raise TypeError(f"The column {column!r} holds a {type(value).__name__}, where text or a number is needed.")
