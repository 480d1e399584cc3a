"""What the texts in a column mean: states, numbers, or missing cells."""

import math
from collections.abc import Sequence

import numpy as np

from core.arrays import Flags, Floats, Ints
from core.data.labels import DEFAULT_MISSING, Matcher, in_natural_order, loose, tidy
from core.data.table import AnyColumn, Column
from core.errors import MAX_FAULTS, CliquefitError, Code, Fault, quote, quote_all, refusal
from core.spec import MAX_NUMBER, MAX_TEXT

MAX_LABELS = 100_000
MAX_WEIGHT = 1e15
_NO_NUMBER = f"is not a number within ±{MAX_NUMBER:g}. Correct it, or list it in data.missing"


class CellReader:
    """Reads columns under one set of missing markers, and remembers those that it meets."""

    def __init__(self, missing: Sequence[str] | None) -> None:
        self._markers = {loose(marker) for marker in (DEFAULT_MISSING if missing is None else missing)}
        self.markers_seen: set[str] = set()

    def _is_missing(self, text: str) -> bool:
        if not (text := text.strip()):
            return True
        if marked := loose(text) in self._markers:
            self.markers_seen.add(text)
        return marked

    def states_in(self, columns: Sequence[Column]) -> list[str]:
        """The states of a variable that declares none."""
        states: dict[str, str] = {}
        for column in columns:
            if len(column.labels) > MAX_LABELS:
                detail = (
                    f"The column {quote(column.name)} has over {MAX_LABELS:,} different labels. If it holds "
                    f"measurements, make its variable Gaussian; if identifiers, leave it out."
                )
                raise refusal("too_large", "/data", detail)
            for label, text in enumerate(column.labels):
                if self._is_missing(text):
                    continue
                state = tidy(text)
                if len(state) > MAX_TEXT or "\0" in state:
                    reason = f"is no label: labels have at most {MAX_TEXT:,} characters, and no NUL"
                    raise _bad_cells("invalid_data", column, [label], reason)
                if (other := states.setdefault(state.casefold(), state)) != state:
                    reason = (
                        f"differs from {quote(other)} only in letter case. Declare the variable's states: "
                        f"both if they differ in meaning, one if they do not"
                    )
                    raise _bad_cells("ambiguous_labels", column, [label], reason)
        return in_natural_order(states.values())

    def state_numbers(self, column: Column, states: Sequence[str], declared: bool) -> Ints:
        """Each row's state, and -1 where it is missing."""
        matcher, numbers, unknown = Matcher(states), [], []
        for label, text in enumerate(column.labels):
            if declared:
                found = matcher.find(text) if text else []
            else:
                found = [] if self._is_missing(text) else matcher.exactly(tidy(text))
            if len(found) != 1 and not self._is_missing(text):
                unknown.append(label)
            numbers.append(found[0] if len(found) == 1 else -1)
        if unknown:
            reason = (
                f"does not match exactly one of the states {quote_all(states)}. Correct it, declare it as a "
                f"state, or list it in data.missing"
            )
            raise _bad_cells("unknown_state", column, unknown, reason)
        return np.array(numbers, np.min_scalar_type(-max(len(states), 1))).take(column.codes)

    def numbers(self, column: AnyColumn) -> Floats:
        """Each row's number, and NaN where it is missing."""
        if isinstance(column, Column):
            missing = np.array([self._is_missing(text) for text in column.labels], np.bool_)
            values = np.array([_number(text) for text in column.labels], np.float64)
            if len(bad := np.flatnonzero(~missing & ~(np.abs(values) <= MAX_NUMBER))):
                raise _bad_cells("invalid_data", column, bad.tolist(), _NO_NUMBER)
            return np.where(missing, np.nan, values).take(column.codes)
        if column.words:
            self.numbers(column.words)  # refuses any that is no missing marker
        values = column.values
        for marker in self._markers:
            if not math.isnan(code := _number(marker)) and (marked := values == code).any():
                self.markers_seen.add(marker)
                values = np.where(marked, np.nan, values)
        _refuse_any(np.abs(values) > MAX_NUMBER, column, _NO_NUMBER)
        return values

    def weights(self, column: AnyColumn, needed: Flags) -> Floats:
        """Rows that are not `needed` may leave their weight out."""
        values = self.numbers(column)
        usable = (values >= 0) & (values <= MAX_WEIGHT)
        _refuse_any(needed & ~usable, column, f"is not a weight: a number from 0 to {MAX_WEIGHT:g}")
        return np.where(needed, values, 0.0)


def _refuse_any(bad_rows: Flags, column: AnyColumn, reason: str) -> None:
    if bad_rows.any():
        row, labelled = int(bad_rows.argmax()), column.labelled()
        raise refusal("invalid_data", "/data", _describe(labelled.labels[labelled.codes[row]], row, column, reason))


def _describe(text: str, row: int, column: AnyColumn, reason: str) -> str:
    return f"{quote(text)} in row {row}, column {quote(column.name)} {reason}."


def _number(text: str) -> float:
    try:
        return math.nan if "_" in text else float(text)
    except ValueError:
        return math.nan


def _bad_cells(code: Code, column: Column, labels: Sequence[int], reason: str) -> CliquefitError:
    found = sorted((column.first_row(label), column.labels[label]) for label in labels[:MAX_FAULTS])
    faults = [Fault("/data", _describe(text, row, column, reason)) for row, text in found]
    return CliquefitError(code, faults[0].message, faults)
