"""Refusals that point at a line of a network file."""

from typing import NamedTuple

from core.errors import CliquefitError, Code, quote, refusal
from core.limits import Limits


class Passage(NamedTuple):
    """A piece of a file, and the line on which it begins."""

    text: str
    line: int

    def line_at(self, offset: int) -> int:
        return self.line + self.text.count("\n", 0, offset)


def at_line(line: int, detail: str, code: Code = "invalid_model") -> CliquefitError:
    return refusal(code, "", f"At line {line}: {detail}")


def unsupported_node(line: int, name: str, kind: str) -> CliquefitError:
    detail = (
        f"The node {quote(name)} is of the kind {quote(kind)}, which cannot be imported. "
        "Remove it, or turn it into a discrete chance node with a table."
    )
    return at_line(line, detail, "unsupported")


def check_count(count: int, line: int, limits: Limits) -> None:
    """Called as variables are met, so that the rest of an oversized file is never read."""
    if count > limits.variables:
        raise at_line(line, f"The file passes the limit of {limits.variables:,} variables.", "too_large")
