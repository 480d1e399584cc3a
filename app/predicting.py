"""A prediction, as a helper process makes it."""

from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from core.data.inline import table_from_inline
from core.data.table import Table
from core.limits import Limits
from core.parsing import parse
from core.prediction.messages import PredictRequest
from core.result import FitResult
from core.spec import DataOptions


class Question(NamedTuple):
    body: bytes
    result: bytes
    spec: bytes
    as_csv: bool
    limits: Limits
    threads: int


class DatasetNeeded(NamedTuple):
    """Only the helper parses the body, and only the API reads the database."""

    id: str


class _HowDataWereRead(BaseModel):
    data: DataOptions = DataOptions()


def answer(question: Question, dataset: Path | None) -> bytes | DatasetNeeded:
    request = parse(PredictRequest, question.body, question.limits)
    if request.data.dataset_id and dataset is None:
        return DatasetNeeded(request.data.dataset_id)
    table = Table.from_bytes(dataset.read_bytes()) if dataset else table_from_inline(request.data)

    # The API's own process imports this module, and must not load the engine.
    from core.prediction.predict import predict

    result = FitResult.model_validate_json(question.result)
    fitted_on = _HowDataWereRead.model_validate_json(question.spec).data
    return predict(result, fitted_on, request, table, question.limits, threads=question.threads, as_csv=question.as_csv)
