"""From the command's files and flags to the request that the API would have been sent."""

import codecs
import contextlib
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json, to_json

from app.local_fit.arguments import OPTIONS
from core.data.files import read_table
from core.data.files.hints import Hints
from core.data.inline import table_from_inline
from core.errors import CliquefitError, quote
from core.formats import FORMATS, format_of, read_network
from core.limits import Limits
from core.parsing import parse
from core.problem import Problem, prepare
from core.spec import FitRequest, FitSpec

EXTENSIONS = ", ".join([".json", *(kind.extension for kind in FORMATS.values())])
_CELLS = ("columns", "rows", "records", "dataset_id")


def is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def read_problem(arguments: Namespace, limits: Limits) -> Problem:
    with _naming(arguments.model_file):
        request = _read_request(arguments.model_file, limits)
        _hide(request["model"], arguments.hidden)
    request["options"] |= _given(arguments, *OPTIONS) | dict(arguments.set)
    request["data"] |= _given(arguments, "weight_column", "missing")
    if arguments.data_file is None:
        if not request["data"].keys() & {"rows", "records"}:
            raise CliquefitError("invalid_request", "The model's file holds no data. Name a DATA_FILE after it.")
        whole = parse(FitRequest, _as_json(request), limits)
        return prepare(whole.without_cells(), table_from_inline(whole.data), limits)
    request.pop("name", None)
    request["data"] = {field: value for field, value in request["data"].items() if field not in _CELLS}
    spec, hints = parse(FitSpec, _as_json(request), limits), _hints(arguments)
    with _naming(arguments.data_file):
        table = read_table(arguments.data_file, limits, hints)
    return prepare(spec, table, limits)


def _read_request(path: Path, limits: Limits) -> dict[str, Any]:
    blank: dict[str, Any] = {"data": {}, "options": {}}
    if format := format_of(path):
        return blank | {"model": read_network(path.read_bytes(), format, limits).model_dump()}
    if not is_json(path):
        raise CliquefitError("invalid_request", f"The model comes first, and its name ends in one of {EXTENSIONS}.")
    try:
        document = from_json(path.read_bytes().removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
    except ValueError as error:
        raise CliquefitError("invalid_request", f"This is not valid JSON in UTF-8: {error}.") from None
    match document:
        case {"model": model, "loglik": _}:
            return blank | {"model": model}
        case {"model": _} if all(isinstance(document.get(part, {}), dict) for part in blank):
            return blank | dict(document)
        case {"model": _}:
            raise CliquefitError("invalid_request", "The request's data and options must be JSON objects.")
    return blank | {"model": document}


def _hide(model: Any, names: list[str]) -> None:
    variables = model.get("variables") if isinstance(model, dict) else None
    listed = [own for own in variables if isinstance(own, dict)] if isinstance(variables, list) else []
    for name in names:
        if not (found := next((variable for variable in listed if variable.get("name") == name), None)):
            raise CliquefitError("invalid_model", f"There is no variable {quote(name)} to hide.")
        found["hidden"] = True


def _as_json(request: dict[str, Any]) -> bytes:
    """A flag's NaN goes as text, so that the error names the option."""
    return to_json(request, inf_nan_mode="strings")


def _hints(arguments: Namespace) -> Hints:
    try:
        return TypeAdapter(Hints).validate_python(_given(arguments, *Hints._fields))
    except ValidationError as invalid:
        error = invalid.errors()[0]
        flag = str(error["loc"][0]).replace("_", "-")
        raise CliquefitError("invalid_request", f"--{flag}: {error['msg']}.") from None


def _given(arguments: Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except CliquefitError as error:
        raise CliquefitError(error.code, f"{path}: {error.detail}") from None
