"""Reading a request strictly."""

from fastapi import Request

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
    known = [parameter.alias for parameter in request.scope["route"].dependant.query_params]
    for name in request.query_params:
        if name not in known:
            detail = f"Unknown query parameter {quote(name)}. This route takes {', '.join(known) or 'none'}."
            raise refusal("invalid_request", "/query", detail)
