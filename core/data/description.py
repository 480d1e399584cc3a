"""What each column of a table holds, so that a caller sees how a file was read."""

import math
from collections import Counter

import numpy as np

from core.data.labels import DEFAULT_MISSING, in_natural_order
from core.data.table import AnyColumn, Column, text_part
from core.result import Reply
from core.spec import Omissible

_FEW_LABELS = 16
_LISTED_LABELS = 100
_LISTED_LENGTH = 200
_MISSING = {"", *(marker.casefold() for marker in DEFAULT_MISSING)}


class ColumnDescription(Reply):
    name: str
    missing: int
    """Cells that are empty or hold a default missing marker. A fit may choose other markers."""
    distinct: int
    """The different values in the other cells."""
    labels: Omissible[list[str]] = None
    """Up to 100 of them, as written. Of a column of more numbers than that, only the words among them."""
    minimum: Omissible[float] = None
    """Of a column of numbers."""
    maximum: Omissible[float] = None


def described(column: AnyColumn) -> ColumnDescription:
    labels, observed = _observed(texts) if (texts := text_part(column)) else ([], 0)
    if isinstance(column, Column):
        rows, distinct, numbers = len(column.codes), len(labels), _numbers(labels)
        labels = [] if numbers and distinct > _LISTED_LABELS else labels
    else:
        present = column.values[~np.isnan(column.values)]
        values, observed = np.unique(present), observed + len(present)
        rows, distinct, numbers = len(column.values), len(labels) + len(values), [*values[:1], *values[-1:]]
    return ColumnDescription(
        name=column.name,
        missing=rows - observed,
        distinct=distinct,
        labels=[label[:_LISTED_LENGTH] for label in in_natural_order(labels[:_LISTED_LABELS])] or None,
        minimum=min(numbers, default=None),
        maximum=max(numbers, default=None),
    )


def _observed(column: Column) -> tuple[list[str], int]:
    """The labels that are not missing markers, and how many cells hold them."""
    counts: Counter[str] = Counter()
    for label, count in zip(column.labels, _counts(column), strict=True):
        if count and (text := label.strip()).casefold() not in _MISSING:
            counts[text] += count
    return list(counts), counts.total()


def _counts(column: Column) -> list[int]:
    if len(column.labels) <= _FEW_LABELS:  # a comparison for each is then several times faster
        return [int(np.count_nonzero(column.codes == code)) for code in range(len(column.labels))]
    return list(np.bincount(column.codes, minlength=len(column.labels)).tolist())


def _numbers(labels: list[str]) -> list[float]:
    """Empty unless all are finite numbers."""
    try:
        numbers = [math.nan if "_" in label else float(label) for label in labels]
    except ValueError:
        return []
    return numbers if all(map(math.isfinite, numbers)) else []
