"""From the bytes of a JSON document to a checked model, or to an error that says where it is wrong."""

import codecs
from collections.abc import Iterable, Sequence
from typing import TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails, from_json

from core.errors import MAX_FAULTS, CliquefitError, Fault, refusal
from core.limits import Limits

_Model = TypeVar("_Model", bound=BaseModel)

_MAX_LISTED_ERRORS = 10_000
_MAX_KEY_LENGTH = 60
_MAX_MESSAGE_LENGTH = 200

# Pydantic's own words for these speak of Python.
_MESSAGES = {
    "extra_forbidden": "Unknown field; check its spelling and its place",
    "model_type": "Input should be a JSON object",
    "model_attributes_type": "Input should be a JSON object",
    "dict_type": "Input should be a JSON object",
    "list_type": "Input should be a JSON array",
}


def parse(model: type[_Model], content: bytes, limits: Limits) -> _Model:
    try:
        document = from_json(content.removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
    except ValueError as error:
        raise refusal("invalid_request", "", f"This is not valid JSON in UTF-8: {error}.") from None
    _check_size(document, limits)
    try:
        return model.model_validate(document)
    except ValidationError as error:
        if error.error_count() > _MAX_LISTED_ERRORS:
            detail = f"The document has {error.error_count():,} unknown or invalid fields."
            raise refusal("invalid_request", "", detail) from None
        errors = error.errors(include_url=False, include_context=False, include_input=False)[:MAX_FAULTS]
        raise invalid_request([fault(_path_in(document, e), e) for e in errors]) from None


def fault(path: Iterable[str | int], error: ErrorDetails) -> Fault:
    keys = (_cut(str(key), _MAX_KEY_LENGTH).replace("~", "~0").replace("/", "~1") for key in path)
    message = _MESSAGES.get(error["type"]) or error["msg"].removeprefix("Value error, ")
    return Fault("".join(f"/{key}" for key in keys), _cut(message, _MAX_MESSAGE_LENGTH))


def invalid_request(faults: Sequence[Fault]) -> CliquefitError:
    first, others = faults[0], len(faults) - 1
    detail = f"At {first.pointer or 'the top level'}: {first.message}."
    return CliquefitError("invalid_request", detail + (f" And {others} more." if others else ""), faults)


def _check_size(document: object, limits: Limits) -> None:
    """Before validation, which for millions of variables or states would take gigabytes and many seconds."""
    match document:
        case {"model": {"variables": list(variables)}}:
            _check_count(len(variables), "variables", limits.variables)
            declared = (variable.get("states") for variable in variables if isinstance(variable, dict))
            _check_count(sum(len(own) for own in declared if isinstance(own, list)), "states", limits.table_cells)


def _check_count(count: int, what: str, limit: int) -> None:
    if count > limit:
        raise refusal("too_large", "/model/variables", f"The model has {count:,} {what}, and the limit is {limit:,}.")


def _path_in(document: object, error: ErrorDetails) -> list[str | int]:
    """An error's location without the steps that pydantic adds for the members of a union."""
    path: list[str | int] = []
    missing = error["loc"][-1:] if error["type"] == "missing" else ()
    for key in error["loc"][: len(error["loc"]) - len(missing)]:
        if isinstance(document, dict) and key in document:
            document = document[key]
        elif isinstance(document, list) and isinstance(key, int):
            document = document[int(key)]
        else:
            continue
        path.append(key)
    return [*path, *missing]


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"
