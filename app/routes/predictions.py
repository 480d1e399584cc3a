"""Putting a fitted model to work."""

from functools import partial

from anyio import to_thread
from fastapi import APIRouter, Request, Response

from app.access import Owner
from app.negotiation import CSV, JSON, PrefersCsv
from app.offload import offload_inference
from app.openapi import PREDICT_REQUEST_BODY, also_as
from app.predicting import DatasetNeeded, Question, answer
from app.problems import documented
from app.requests import read_body
from app.routes.results import Stored
from app.scratch import dataset_file
from app.service import CurrentService
from core.prediction.messages import Prediction
from store import fits

router = APIRouter(tags=["results"], responses=documented(404, 409, 413) | also_as(CSV))


@router.post("/fits/{fit_id}/predict", response_model=Prediction, openapi_extra=PREDICT_REQUEST_BODY)
async def predict(
    fit_id: str, request: Request, stored: Stored, service: CurrentService, owner: Owner, as_csv: PrefersCsv
) -> Response:
    """Score, classify and complete new rows. With `Accept: text/csv`, as a table."""
    settings = service.settings
    body = await read_body(request, settings.max_body_bytes)
    spec = await to_thread.run_sync(partial(fits.spec_of, service.database, fit_id, owner=owner))
    question = Question(body, stored.result, spec, as_csv, settings.limits(), settings.threads)
    seconds, at_once = settings.prediction_seconds, settings.workers
    content = await offload_inference(answer, question, None, seconds=seconds, at_once=at_once)
    if isinstance(content, DatasetNeeded):
        async with dataset_file(service, content.id, owner) as table:
            content = await offload_inference(answer, question, table, seconds=seconds, at_once=at_once)
    return Response(content, media_type=CSV if as_csv else JSON)
