"""The web page and the API browser: files that hold no data, and so need no key."""

from pathlib import Path

from fastapi import FastAPI, Request, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

_HEADERS = {
    # Nothing inline and nothing from another site, so that a name in a model can never run as code.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # A browser asks whether its copy is current, so that an upgrade never mixes old scripts with new.
    "Cache-Control": "no-cache",
}


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        return response


def add_pages(app: FastAPI) -> None:
    files = _Files(directory=Path(__file__).with_name("web"))

    async def home(request: Request) -> Response:
        return await files.get_response("index.html", request.scope)

    async def api_browser(request: Request) -> Response:
        return await files.get_response("docs.html", request.scope)

    app.add_route("/", home, include_in_schema=False)
    app.add_route("/docs", api_browser, include_in_schema=False)
    app.mount("/static", files)
