"""A fit as its owner sees it."""

from datetime import datetime
from http import HTTPStatus
from typing import Literal, Self

from core.errors import CliquefitError, Code
from core.result import Progress, Reply

Ending = Literal["succeeded", "failed", "cancelled"]
Status = Literal["queued", "running", Ending]

_HTTP_STATUS: dict[Code, int] = {
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "conflict": 409,
    "overloaded": 429,
    "internal": 500,
    "worker_lost": 500,
    "unavailable": 503,
}


class ProblemFault(Reply):
    pointer: str
    """A JSON pointer into the body, or the name of a parameter as `/query/limit`."""
    message: str


class Problem(Reply):
    """An RFC 9457 problem: the answer to a refused request, and the `error` of a failed fit."""

    title: str
    status: int
    code: Code
    detail: str
    errors: list[ProblemFault]

    @classmethod
    def of(cls, error: CliquefitError, status: int | None = None) -> Self:
        status = status or _HTTP_STATUS.get(error.code, 422)
        faults = [ProblemFault(pointer=pointer, message=message) for pointer, message in error.faults]
        title = HTTPStatus(status).phrase
        return cls(title=title, status=status, code=error.code, detail=error.detail, errors=faults)


class Job(Reply):
    id: str
    name: str | None
    status: Status
    """A fit that has started stays `running` while it waits for its next turn."""
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    attempts: int
    """1 plus the workers lost."""
    progress: Progress
    error: Problem | None


class JobPage(Reply):
    items: list[Job]
    next: str | None
    """Send it as `after` for the next page."""
