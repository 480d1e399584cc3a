"""What can go wrong, under one root."""

from collections.abc import Mapping
from typing import Any

from cliquefit_client.shapes import Fault


class CliquefitError(Exception):
    """The root of the client's own errors."""


class UnreachableError(CliquefitError):
    """No answer came, even after retries."""


class FitCancelledError(CliquefitError):
    """The fit was cancelled, and so has no model."""


class _ProblemError(CliquefitError):
    """Act on `code`, such as `unknown_state`. `errors` point into the request."""

    def __init__(self, problem: Mapping[str, Any]) -> None:
        super().__init__(problem)
        self.status: int = problem["status"]
        self.code: str = problem["code"]
        self.detail: str = problem["detail"]
        self.errors: list[Fault] = problem.get("errors", [])

    def __str__(self) -> str:
        others = (f"  {own['pointer']}: {own['message']}" for own in self.errors if own["message"] not in self.detail)
        return "\n".join([self.detail, *others])


class RefusedError(_ProblemError):
    """The service refused a request."""


class FitFailedError(_ProblemError):
    """The fit was accepted, and failed as it ran."""
