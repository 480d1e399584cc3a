"""Liveness, readiness and metrics."""

from typing import Literal

from fastapi import APIRouter, Depends, Response
from fastapi.responses import PlainTextResponse

from app import metrics
from app.access import authenticate
from app.problems import documented
from app.service import CurrentService
from core.errors import CliquefitError
from core.result import Reply
from store import schema, tallies

router = APIRouter(tags=["monitoring"])


class Health(Reply):
    status: Literal["ok"]


@router.get("/healthz")
async def check_liveness() -> Health:
    """The process answers."""
    return Health(status="ok")


@router.get("/readyz", responses=documented(503))
def check_readiness(service: CurrentService) -> Health:
    """The database answers with the right schema, and a worker of the service's own, if it has any, is up."""
    schema.check(service.database)
    if not service.dispatcher.is_ready():
        raise CliquefitError("unavailable", "The workers are starting. The first start compiles their kernels.")
    return Health(status="ok")


@router.get(
    "/metrics",
    response_class=PlainTextResponse,
    responses=documented(401, 503),
    dependencies=[Depends(authenticate)],
)
def get_metrics(service: CurrentService) -> Response:
    """For Prometheus. The figures cover the whole deployment, whichever process answers."""
    return Response(metrics.render(tallies.snapshot(service.database)), media_type=metrics.MEDIA_TYPE)
