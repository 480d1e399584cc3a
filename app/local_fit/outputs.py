"""Writes a result to files: checked before the fit, and never lost after it."""

import os
import tempfile
import uuid
from argparse import Namespace
from pathlib import Path

from pydantic_core import to_json

from app.local_fit.inputs import EXTENSIONS, is_json
from core.accumulate import accumulated
from core.cpts import labelled_document
from core.errors import CliquefitError
from core.formats import format_of, write_network
from core.result import Fitted
from core.shorthand import as_network
from core.spec import AnyModel


def check_outputs(arguments: Namespace) -> None:
    for path in arguments.output:
        if fault := _fault(path, arguments.data_file or arguments.model_file):
            raise CliquefitError("invalid_request", f"Cannot write {path}: {fault}.")


def _fault(path: Path, data_file: Path) -> str | None:
    folder = path.resolve().parent
    if not (is_json(path) or format_of(path)):
        return f"its name must end in one of {EXTENSIONS}"
    if not folder.is_dir():
        return "its folder does not exist"
    if path.exists() and not path.is_file():
        return "it is not a file"
    if path.exists() and path.samefile(data_file):
        return "it holds the data"
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        return "permission denied"
    return None


def check_model_suits(model: AnyModel, arguments: Namespace) -> None:
    needs_tables = [f"write {path}" for path in arguments.output if not is_json(path)]
    if arguments.accumulate:
        needs_tables.append("accumulate")
    if needs_tables and any(variable.kind == "gaussian" for variable in as_network(model).variables):
        raise CliquefitError("unsupported", f"Cannot {needs_tables[0]}: that takes a model with no continuous columns.")


def with_counts_as_confidence(fitted: Fitted) -> Fitted:
    model = accumulated(fitted.result.model, fitted.statistics)
    return fitted.model_copy(update={"result": fitted.result.model_copy(update={"model": model})})


def result_json(fitted: Fitted) -> bytes:
    """The API's `/result` and `/cpts` in one document."""
    return to_json(fitted.result.model_dump() | labelled_document(fitted.result.model, fitted.statistics)) + b"\n"


def write_outputs(fitted: Fitted, paths: list[Path]) -> None:
    faults = []
    for path in paths:
        format = format_of(path)
        try:
            content = write_network(as_network(fitted.result.model), format) if format else result_json(fitted)
            _replace(path.resolve(), content)
        except (OSError, CliquefitError) as error:
            faults.append(f"Cannot write {path}: {getattr(error, 'strerror', None) or str(error).rstrip('.')}.")
    if faults:
        with tempfile.NamedTemporaryFile(prefix="cliquefit-", suffix=".json", delete=False) as rescue:
            rescue.write(result_json(fitted))
        raise CliquefitError("invalid_request", f"{' '.join(faults)} The result is kept in {rescue.name}")


def _replace(path: Path, content: bytes) -> None:
    """A write that fails half-way leaves the old file, which may be the model that the fit began from."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        draft.touch(path.stat().st_mode if path.exists() else 0o666)
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
