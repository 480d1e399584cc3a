"""Network files from other tools."""

from fastapi import APIRouter, Request, Response

from app.conversions import import_network
from app.negotiation import JSON
from app.offload import offload
from app.openapi import FILE_BODY
from app.problems import documented
from app.requests import read_body
from app.service import CurrentService
from core.formats import Format
from core.spec import NetworkModel

router = APIRouter(tags=["networks"])


@router.post("/networks/import", response_model=NetworkModel, responses=documented(413), openapi_extra=FILE_BODY)
async def import_network_file(request: Request, service: CurrentService, format: Format) -> Response:
    """Turn a network file into a model, tables included. Nothing is stored."""
    content = await read_body(request, service.settings.max_body_bytes, "Export a smaller network.")
    # However short it is: a default row or a noisy-MAX node can stand for a vast table.
    model = await offload(import_network, content, format, service.settings.limits(), small=False)
    return Response(model, media_type=JSON)
