"""Reading a request strictly."""

from fastapi import Request
from fastapi.dependencies.models import Dependant

from app.problems import BodyTooLargeError
from core.errors import quote, refusal


async def read_body(request: Request, limit: int) -> bytes:
    """Starlette's own limit answers in plain text, where callers expect a problem."""
    if int(request.headers.get("content-length", 0)) > limit:
        raise BodyTooLargeError(limit)
    chunks, size = [], 0
    async for chunk in request.stream():
        size += len(chunk)
        if size > limit:
            raise BodyTooLargeError(limit)
        chunks.append(chunk)
    return b"".join(chunks)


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
