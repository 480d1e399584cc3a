"""A fit's life: submit, watch, stop, cancel, delete."""

import asyncio
import contextlib
from dataclasses import replace
from functools import partial
from typing import Annotated

import structlog
from anyio import to_thread
from fastapi import APIRouter, Header, Query, Request, Response
from fastapi.responses import StreamingResponse

from app.access import Owner
from app.conversions import check_against_dataset, check_request
from app.negotiation import JSON
from app.offload import SMALL_BYTES, offload
from app.openapi import FIT_REQUEST_BODY
from app.problems import documented
from app.requests import After, PageSize, read_body
from app.scratch import dataset_file
from app.service import CurrentService, Service
from app.trace_json import Trace, trace_json
from app.waiting import MAX_WAIT_SECONDS, seconds_to_wait
from core.errors import CliquefitError
from core.limits import Limits
from store import fits, traces
from store.job import Job, JobPage, Status
from store.records import Submission

log = structlog.get_logger()

router = APIRouter(tags=["fits"])

_SMALL_TABLE_CELLS = 200_000

Prefer = Annotated[
    list[str],
    Header(
        default_factory=list,
        description=f"`wait=N` waits for the fit to end, for N seconds and at most {MAX_WAIT_SECONDS}.",
    ),
]
IdempotencyKey = Annotated[
    str | None,
    Header(pattern=r"^[ -~]{1,255}$", description="Repeating a request with the same key gives the same fit."),
]


@router.post("/fits", status_code=202, responses=documented(404, 409, 413, 429), openapi_extra=FIT_REQUEST_BODY)
async def submit_fit(
    request: Request,
    response: Response,
    service: CurrentService,
    owner: Owner,
    prefer: Prefer,
    idempotency_key: IdempotencyKey = None,
) -> Job:
    """Queue a fit."""
    job = await _accept(request, service, owner, idempotency_key)
    response.headers["Location"] = f"/fits/{job.id}"
    if seconds := seconds_to_wait(",".join(prefer)):
        # The fit is accepted whatever happens next, and its caller must learn the id.
        with contextlib.suppress(CliquefitError):
            return await _watch(service, job.id, owner, seconds)
    return job


@router.get("/fits")
def list_fits(
    service: CurrentService,
    owner: Owner,
    status: Status | None = None,
    limit: PageSize = 50,
    after: After = None,
) -> JobPage:
    """Your fits, newest first."""
    return fits.page(service.database, owner=owner, status=status, limit=limit, after=after)


@router.get("/fits/{fit_id}", responses=documented(404))
async def get_fit(fit_id: str, service: CurrentService, owner: Owner, prefer: Prefer) -> Job:
    return await _watch(service, fit_id, owner, seconds_to_wait(",".join(prefer)))


@router.get("/fits/{fit_id}/trace", response_model=Trace, responses=documented(404))
def get_trace(
    fit_id: str,
    service: CurrentService,
    owner: Owner,
    after: Annotated[str, Query(pattern=r"^[0-9]{1,9}$", description="An earlier answer's `cursor`.")] = "0",
) -> Response:
    """The likelihood of every iteration of every restart so far, also while the fit runs."""
    segments, cursor = traces.read(service.database, fit_id, owner=owner, after=int(after))
    return StreamingResponse(trace_json(segments, cursor), media_type=JSON)


@router.post("/fits/{fit_id}/stop", responses=documented(404))
def stop_fit(fit_id: str, service: CurrentService, owner: Owner) -> Job:
    """End the fit and keep its best model, which takes a moment. A fit with no model yet is cancelled."""
    job = fits.stop(service.database, fit_id, owner=owner)
    log.info("fit asked to stop", fit=job.id, status=job.status)
    if job.finished_at:
        service.waiters.notify(job.id)
    return job


@router.post("/fits/{fit_id}/cancel", responses=documented(404))
def cancel_fit(fit_id: str, service: CurrentService, owner: Owner) -> Job:
    """End the fit and keep no model. A finished fit stays as it is."""
    job = fits.cancel(service.database, fit_id, owner=owner)
    log.info("fit asked to cancel", fit=job.id, status=job.status)
    service.waiters.notify(job.id)
    return job


@router.delete("/fits/{fit_id}", status_code=204, responses=documented(404))
def delete_fit(fit_id: str, service: CurrentService, owner: Owner) -> None:
    """Cancel the fit if need be, and remove it with its inline data."""
    fits.remove(service.database, fit_id, owner=owner)
    log.info("fit deleted", fit=fit_id)
    service.waiters.notify(fit_id)


async def _accept(request: Request, service: Service, owner: str, key: str | None) -> Job:
    """Apart from the route, so that a request that goes on to wait no longer holds its body."""
    settings = service.settings
    submission = await _check(await read_body(request, settings.max_body_bytes), settings.limits())
    if submission.dataset_id:
        async with dataset_file(service, submission.dataset_id, owner) as table:
            await offload(check_against_dataset, submission.spec, table, settings.limits(), small=False)
    submit = partial(fits.submit, owner=owner, key=key, max_waiting=settings.max_waiting_fits)
    job = await to_thread.run_sync(submit, service.database, submission)
    service.dispatcher.wake()
    log.info("fit accepted", fit=job.id, owner=owner)
    return job


async def _check(body: bytes, limits: Limits) -> Submission:
    if len(body) <= SMALL_BYTES:
        # A short body can describe vast tables. Such a one trips these tighter limits, and goes to a helper.
        tighter = replace(limits, table_cells=min(limits.table_cells, _SMALL_TABLE_CELLS))
        try:
            return await offload(check_request, body, tighter, small=True)
        except CliquefitError as error:
            if error.code != "too_large":
                raise
    return await offload(check_request, body, limits, small=False)


async def _watch(service: Service, fit_id: str, owner: str, seconds: float) -> Job:
    read = partial(fits.get, service.database, fit_id, owner=owner)
    with service.waiters.watching(fit_id) as ended:
        job = await to_thread.run_sync(read)
        if job.finished_at or not seconds:
            return job
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(ended.wait(), seconds)
    return await to_thread.run_sync(read)
