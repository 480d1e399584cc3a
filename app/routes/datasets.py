"""Table files, uploaded once for many fits."""

from functools import partial
from typing import Annotated

import structlog
from anyio import to_thread
from fastapi import APIRouter, Depends, Query, Request, Response

from app.access import Owner
from app.conversions import convert_upload
from app.negotiation import JSON
from app.offload import offload
from app.openapi import FILE_BODY
from app.problems import documented
from app.requests import After, PageSize, stream_body
from app.scratch import fill, scratch_file
from app.service import CurrentService
from core.data.files.hints import CodePage, DecimalMark, Hints, Line, Separator
from core.spec import Text
from store import datasets
from store.datasets import Dataset, DatasetPage, DatasetSummary

log = structlog.get_logger()

router = APIRouter(tags=["datasets"])


async def _hints(
    separator: Annotated[Separator | None, Query(description="Default: the one that fits the first lines.")] = None,
    header_line: Annotated[Line | None, Query(description="The line that names the columns, counted from 1.")] = None,
    data_line: Annotated[Line | None, Query(description="The first line of data, such as below units.")] = None,
    decimal: Annotated[DecimalMark | None, Query(description="The mark before a number's fraction.")] = None,
    encoding: Annotated[CodePage | None, Query(description="Other than UTF-8, UTF-16 or Windows-1252.")] = None,
) -> Hints:
    return Hints(separator, header_line, data_line, decimal, encoding)


@router.post("/datasets", status_code=201, response_model=Dataset, responses=documented(413), openapi_extra=FILE_BODY)
async def upload_dataset(
    request: Request,
    service: CurrentService,
    owner: Owner,
    hints: Annotated[Hints, Depends(_hints)],
    name: Annotated[Text | None, Query(description="A label for people.")] = None,
) -> Response:
    """Store a table file: delimited text or Parquet, gzipped or not. The answer shows how it was read."""
    limits = service.settings.limits()
    async with scratch_file() as path:
        await fill(path, stream_body(request, limits.dataset_bytes, "Leave out columns, or merge equal rows."))
        # However short it is: it may unpack to the limit.
        contents = await offload(convert_upload, path, limits, hints, small=False)
        summary = await to_thread.run_sync(partial(datasets.add, service.database, contents, owner=owner, name=name))
    log.info("dataset stored", dataset=summary.id, owner=owner, rows=summary.rows)
    headers = {"Location": f"/datasets/{summary.id}"}
    return Response(_json(summary, contents.columns), 201, headers, JSON)


@router.get("/datasets")
def list_datasets(service: CurrentService, owner: Owner, limit: PageSize = 50, after: After = None) -> DatasetPage:
    """Your datasets, newest first, without their columns."""
    return datasets.page(service.database, owner=owner, limit=limit, after=after)


@router.get("/datasets/{dataset_id}", response_model=Dataset, responses=documented(404))
def get_dataset(dataset_id: str, service: CurrentService, owner: Owner) -> Response:
    return Response(_json(*datasets.get(service.database, dataset_id, owner=owner)), media_type=JSON)


@router.delete("/datasets/{dataset_id}", status_code=204, responses=documented(404, 409))
def delete_dataset(dataset_id: str, service: CurrentService, owner: Owner) -> None:
    """Remove it, unless an unfinished fit uses it. Finished fits keep their results."""
    datasets.remove(service.database, dataset_id, owner=owner)
    log.info("dataset deleted", dataset=dataset_id)


def _json(summary: DatasetSummary, columns: bytes) -> bytes:
    """The columns are JSON already, and can be many megabytes."""
    return b'%b,"columns":%b}' % (summary.model_dump_json().encode().removesuffix(b"}"), columns)
