"""Puts the HTTP application together."""

from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI, Request
from starlette.types import ASGIApp, Receive, Scope, Send

from app import problems
from app.access import authenticate, refuse_other_sites
from app.openapi import add_request_schemas
from app.pages import add_pages
from app.requests import refuse_unknown_parameters
from app.routes import datasets, fits, monitoring, networks, predictions, results
from app.service import Service
from core.errors import CliquefitError


class _Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        if self.openapi_schema is None:
            add_request_schemas(super().openapi())
        return super().openapi()


def create_app(service: Service) -> FastAPI:
    app = _Api(
        title="cliquefit",
        version=version("cliquefit"),
        summary="Fits probabilistic models to incomplete data by exact EM.",
        lifespan=lambda _: service.waiters.running(),
        responses=problems.documented(403),
        generate_unique_id_function=lambda route: route.name,
        separate_input_output_schemas=False,
        docs_url=None,
        redoc_url=None,
    )
    app.state.service = service
    problems.install_handlers(app)
    if not (service.settings.api_keys or service.settings.behind_gateway):
        app.add_middleware(_local_only)

    checks = [Depends(authenticate), Depends(refuse_unknown_parameters)]
    for router in (fits.router, results.router, predictions.router, datasets.router, networks.router):
        app.include_router(router, dependencies=checks, responses=problems.documented(401, 422, 503))
    app.include_router(monitoring.router)
    add_pages(app)
    return app


def _local_only(app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        handler = app
        if scope["type"] == "http":
            try:
                refuse_other_sites(Request(scope))
            except CliquefitError as error:
                handler = problems.respond(error)
        await handler(scope, receive, send)

    return guarded
