"""Every error leaves as an RFC 9457 problem."""

from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from core.errors import MAX_FAULTS, CliquefitError, Code
from core.parsing import fault, invalid_request
from store.job import Problem

MEDIA_TYPE = "application/problem+json"

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "10"}, 503: {"Retry-After": "2"}}
_MEANINGS = {
    401: "The API key is missing or wrong.",
    403: "The service has no API keys, and the request came by another host name or from another site.",
    404: "You have no such fit or dataset.",
    409: "The fit has not succeeded, the dataset is in use, or the idempotency key belongs to another request.",
    413: "The body is over the limit.",
    422: "The request is invalid; `code` and `errors` say how.",
    429: "You have too many fits waiting.",
    503: "The service cannot do this just now.",
}


class BodyTooLargeError(CliquefitError):
    def __init__(self, limit: int, cure: str) -> None:
        super().__init__("too_large", f"The body is over the limit of {limit:,} bytes. {cure}")


def respond(error: CliquefitError, status: int | None = None) -> Response:
    problem = Problem.of(error, 413 if isinstance(error, BodyTooLargeError) else status)
    return Response(problem.model_dump_json(), problem.status, _HEADERS.get(problem.status), MEDIA_TYPE)


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """For a route's `responses`."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": _MEANINGS[status], "content": content} for status in statuses}


def install_handlers(app: FastAPI) -> None:
    @app.exception_handler(CliquefitError)
    async def refusal(_: Request, error: CliquefitError) -> Response:
        return respond(error)

    @app.exception_handler(RequestValidationError)
    async def bad_parameter(_: Request, error: RequestValidationError) -> Response:
        return respond(invalid_request([fault(e["loc"], e) for e in error.errors()[:MAX_FAULTS]]))

    @app.exception_handler(HTTPException)
    async def bad_route(_: Request, error: HTTPException) -> Response:
        code: Code = "not_found" if error.status_code == 404 else "invalid_request"
        response = respond(CliquefitError(code, f"{error.detail}. /docs lists the routes."), error.status_code)
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(ClientDisconnect)
    async def cut_short(_: Request, __: ClientDisconnect) -> Response:
        return respond(CliquefitError("invalid_request", "The connection closed before the body's end."))

    @app.exception_handler(Exception)
    async def bug(_: Request, __: Exception) -> Response:
        # Starlette raises it again afterwards, and uvicorn logs it.
        return respond(CliquefitError("internal", "The request met a bug, which the service has logged."))
