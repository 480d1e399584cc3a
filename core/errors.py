"""The one exception that callers are meant to see."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

Code = Literal[
    "invalid_request",
    "invalid_model",
    "missing_column",
    "unknown_state",
    "ambiguous_labels",
    "invalid_data",
    "impossible_rows",
    "unsupported",
    "too_large",
    "too_complex",
    "unauthorized",
    "forbidden",
    "not_found",
    "conflict",
    "overloaded",
    "unavailable",
    "worker_lost",
    "internal",
]

MAX_FAULTS = 20
_QUOTED_LENGTH = 60


class Fault(NamedTuple):
    """One thing wrong with a request, and the JSON pointer to where it stands."""

    pointer: str
    message: str


class CliquefitError(Exception):
    """A refusal with a stable code, and a detail that names the cause and the cure."""

    def __init__(self, code: Code, detail: str, faults: Sequence[Fault] = ()) -> None:
        super().__init__(code, detail, faults)
        self.code = code
        self.detail = detail
        self.faults = tuple(faults[:MAX_FAULTS])

    def __str__(self) -> str:
        return self.detail


def refusal(code: Code, pointer: str, detail: str) -> CliquefitError:
    """The error for a single fault in a request."""
    return CliquefitError(code, detail, [Fault(pointer, detail)])


def model_fault(variable: int, field: str, detail: str) -> CliquefitError:
    return refusal("invalid_model", f"/model/variables/{variable}/{field}", detail)


def quote(text: str) -> str:
    """A caller's text for a message: escaped, and cut so that no error echoes a request."""
    return repr(text if len(text) <= _QUOTED_LENGTH else text[:_QUOTED_LENGTH] + "…")


def quote_all(texts: Sequence[str], most: int = 10, separator: str = ", ") -> str:
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return separator.join(map(quote, texts[:most])) + rest
