"""Reading a request strictly."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Query, Request
from fastapi.dependencies.models import Dependant

from app.problems import BodyTooLargeError
from core.errors import quote, refusal
from store.keys import CURSOR

PageSize = Annotated[int, Query(ge=1, le=1000)]
After = Annotated[str | None, Query(pattern=CURSOR, description="An earlier page's `next`.")]


async def stream_body(request: Request, limit: int, cure: str) -> AsyncIterator[bytes]:
    """Starlette's own limit answers in plain text, where callers expect a problem."""
    if int(request.headers.get("content-length", 0)) > limit:
        raise BodyTooLargeError(limit, cure)
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        if size > limit:
            raise BodyTooLargeError(limit, cure)
        yield chunk


async def read_body(request: Request, limit: int, cure: str = "Upload the table to /datasets instead.") -> bytes:
    return b"".join([chunk async for chunk in stream_body(request, limit, cure)])


async def refuse_unknown_parameters(request: Request) -> None:
    """A misspelt filter must not pass for no filter."""
    known = _query_names(request.scope["route"].dependant)
    for name in request.query_params:
        if name not in known:
            detail = f"Unknown query parameter {quote(name)}. This route takes {', '.join(known) or 'none'}."
            raise refusal("invalid_request", "/query", detail)


def _query_names(dependant: Dependant) -> list[str]:
    inherited = [name for dependency in dependant.dependencies for name in _query_names(dependency)]
    return [parameter.alias for parameter in dependant.query_params] + inherited
