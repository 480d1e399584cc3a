"""The API's heavy work, as pure functions for `app.offload`. Nothing here imports the web framework."""

from pathlib import Path
from typing import Literal

from pydantic_core import to_json

from core.accumulate import accumulated
from core.cpts import labelled_document, labelled_tables
from core.data.description import described
from core.data.files import read_table
from core.data.files.hints import Hints
from core.data.inline import table_from_inline
from core.data.table import Table
from core.formats import Format, read_network, write_network
from core.limits import Limits
from core.parsing import parse
from core.problem import prepare
from core.shorthand import as_network
from core.spec import FitRequest, FitSpec
from store.records import Contents, StoredResult, Submission


def check_request(body: bytes, limits: Limits) -> Submission:
    request = parse(FitRequest, body, limits)
    spec = request.without_cells()
    spec_json = spec.model_dump_json(exclude_unset=True).encode()
    if request.data.dataset_id:
        return Submission(request.name, spec_json, b"", request.data.dataset_id)
    table = table_from_inline(request.data)
    prepare(spec, table, limits)
    return Submission(request.name, spec_json, table.to_bytes())


def check_against_dataset(spec: bytes, table: Path, limits: Limits) -> None:
    prepare(FitSpec.model_validate_json(spec), Table.from_bytes(table.read_bytes()), limits)


def convert_upload(file: Path, limits: Limits, hints: Hints) -> Contents:
    """Replaces a table file with the table's stored form."""
    table = read_table(file, limits, hints)
    file.unlink()
    file.write_bytes(table.to_bytes())
    return Contents(table.rows, to_json([described(column) for column in table.columns]), file)


def import_network(content: bytes, format: Format, limits: Limits) -> bytes:
    return read_network(content, format, limits).model_dump_json().encode()


def cpts_json(stored: StoredResult) -> bytes:
    fitted = stored.fitted()
    return to_json(labelled_document(fitted.result.model, fitted.statistics))


def cpts_csv(stored: StoredResult) -> bytes:
    from core.cpts_csv import cpts_as_csv  # only a helper should load Arrow

    fitted = stored.fitted()
    return cpts_as_csv(labelled_tables(fitted.result.model, fitted.statistics))


def model_file(stored: StoredResult, format: Literal["json"] | Format, accumulate: bool) -> bytes:
    fitted = stored.fitted()
    model = accumulated(fitted.result.model, fitted.statistics) if accumulate else fitted.result.model
    return model.model_dump_json().encode() if format == "json" else write_network(as_network(model), format)
