"""Refusals of a table file, and the checks that every kind of file must pass."""

from collections import Counter
from collections.abc import Sequence

from core.errors import CliquefitError, quote, refusal
from core.limits import Limits
from core.spec import MAX_TEXT

# The least that a filled cell takes as text. Empty cells, and Parquet, can pack far more into a file.
_BYTES_PER_CELL = 2


def unreadable(detail: str) -> CliquefitError:
    return refusal("invalid_data", "", detail)


def ragged(line: int, cells: int, expected: int) -> CliquefitError:
    return unreadable(
        f"Line {line:,} has {cells:,} cell{'s' * (cells != 1)}, but the table has {expected:,}. Give each row a cell "
        "per column, put cells that hold the separator in double quotes, and remove any notes below the table."
    )


def past_limit(limit: int, unit: str) -> CliquefitError:
    detail = f"The table passes the limit of {limit:,} {unit}. Leave out columns, or merge equal rows under a weight."
    return refusal("too_large", "", detail)


def check_shape(rows: int, columns: int, limits: Limits) -> None:
    if columns > limits.dataset_columns:
        raise past_limit(limits.dataset_columns, "columns")
    if rows * columns > (most := limits.dataset_bytes // _BYTES_PER_CELL):
        raise past_limit(most, "cells")


def check_names(names: Sequence[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise unreadable(f"The header names {quote(name)} {count:,} times. Give each column a name of its own.")
        if len(name) > MAX_TEXT or "\0" in name:
            raise unreadable(
                f"{quote(name)} is no column name: names have at most {MAX_TEXT:,} characters, and no NUL."
            )
