"""What each column of a table holds, so that a caller sees how a file was read."""

import math

import numpy as np

from core.data.labels import DEFAULT_MISSING, in_natural_order
from core.data.table import AnyColumn, Column
from core.result import Reply
from core.spec import Omissible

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
    """Up to 100 of them, as written. Left out for more numbers than that."""
    minimum: Omissible[float] = None
    """Where every value is a number."""
    maximum: Omissible[float] = None


def described(column: AnyColumn) -> ColumnDescription:
    labels: list[str] = []
    if isinstance(column, Column):
        counts = np.bincount(column.codes, minlength=len(column.labels))
        texts = [label.strip() for label in column.labels]
        observed = [bool(count) and text.casefold() not in _MISSING for text, count in zip(texts, counts, strict=True)]
        labels = list(dict.fromkeys(text for text, kept in zip(texts, observed, strict=True) if kept))
        missing, distinct, numbers = len(column.codes) - int(counts[observed].sum()), len(labels), _numbers(labels)
    else:
        present = column.values[~np.isnan(column.values)]
        values = np.unique(present)
        missing, distinct, numbers = (
            len(column.values) - len(present),
            len(values),
            values[[0, -1]].tolist() if len(values) else [],
        )
    listed = [label[:_LISTED_LENGTH] for label in in_natural_order(labels[:_LISTED_LABELS])]
    return ColumnDescription(
        name=column.name,
        missing=missing,
        distinct=distinct,
        labels=None if numbers and distinct > len(listed) else listed,
        minimum=min(numbers, default=None),
        maximum=max(numbers, default=None),
    )


def _numbers(labels: list[str]) -> list[float]:
    """Empty unless all are finite numbers."""
    try:
        numbers = [math.nan if "_" in label else float(label) for label in labels]
    except ValueError:
        return []
    return numbers if all(map(math.isfinite, numbers)) else []
