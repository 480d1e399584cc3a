"""What a fit that succeeded has to give."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal

from anyio import to_thread
from fastapi import APIRouter, Depends, Query, Response

from app.access import Owner
from app.conversions import cpts_csv, cpts_json, model_file
from app.negotiation import CSV, JSON, PrefersCsv
from app.offload import SMALL_BYTES, offload
from app.openapi import also_as
from app.problems import documented
from app.service import CurrentService
from core.formats import FORMATS, Format
from core.result import Cpts, FitResult
from core.spec import FittedModel
from store import results
from store.records import StoredResult

router = APIRouter(tags=["results"], responses=documented(404, 409))
_NETWORK_FILES = also_as(*(kind.media_type for kind in FORMATS.values()))

Candidate = Annotated[int | None, Query(ge=1, lt=2**31, description="Another size than the chosen one.")]
Accumulate = Annotated[bool, Query(description="Add each row's expected count to its confidence.")]


async def _stored_result(
    fit_id: str, service: CurrentService, owner: Owner, candidate: Candidate = None
) -> StoredResult:
    return await to_thread.run_sync(partial(results.get, service.database, fit_id, owner=owner, candidate=candidate))


Stored = Annotated[StoredResult, Depends(_stored_result)]


@router.get("/fits/{fit_id}/result", response_model=FitResult)
async def get_result(stored: Stored) -> Response:
    """The fitted model with its statistics."""
    return Response(stored.result, media_type=JSON)


@router.get("/fits/{fit_id}/cpts", response_model=Cpts, responses=also_as(CSV))
async def get_cpts(fit_id: str, stored: Stored, as_csv: PrefersCsv) -> Response:
    """The fitted tables, every number labelled. With `Accept: text/csv`, as one table."""
    if as_csv:
        return await _download(cpts_csv, stored, f"cpts-{fit_id}.csv", CSV)
    return await _download(cpts_json, stored, f"cpts-{fit_id}.json")


@router.get("/fits/{fit_id}/model", response_model=FittedModel, responses=_NETWORK_FILES)
async def get_model(
    fit_id: str, stored: Stored, format: Literal["json", Format] = "json", accumulate: Accumulate = False
) -> Response:
    """The fitted model alone. As JSON, it can be posted again as a start."""
    convert = partial(model_file, format=format, accumulate=accumulate)
    if format == "json":
        return await _download(convert, stored, f"model-{fit_id}.json")
    return await _download(convert, stored, f"model-{fit_id}{FORMATS[format].extension}", FORMATS[format].media_type)


async def _download(
    convert: Callable[[StoredResult], bytes], stored: StoredResult, name: str, media_type: str = JSON
) -> Response:
    content = await offload(convert, stored, small=len(stored.result) <= SMALL_BYTES and media_type != CSV)
    headers = {"Content-Disposition": f'attachment; filename="{name}"', "Vary": "Accept"}
    return Response(content, headers=headers, media_type=media_type)
