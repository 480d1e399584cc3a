"""The API's heavy work, as pure functions for `app.offload`. Nothing here imports the web framework."""

from core.accumulate import accumulated
from core.cpts import labelled_tables
from core.data.inline import table_from_inline
from core.limits import Limits
from core.parsing import parse
from core.problem import prepare
from core.spec import FitRequest
from store.fits import Submission
from store.results import StoredResult


def check_request(body: bytes, limits: Limits) -> Submission:
    request = parse(FitRequest, body, limits)
    spec, table = request.without_cells(), table_from_inline(request.data)
    prepare(spec, table, limits)
    return Submission(request.name, spec.model_dump_json(exclude_unset=True).encode(), table.to_bytes())


def cpts_json(stored: StoredResult) -> bytes:
    fitted = stored.fitted()
    return labelled_tables(fitted.result.model, fitted.statistics).model_dump_json(exclude_none=True).encode()


def model_json(stored: StoredResult, accumulate: bool) -> bytes:
    fitted = stored.fitted()
    model = accumulated(fitted.result.model, fitted.statistics) if accumulate else fitted.result.model
    return model.model_dump_json().encode()
