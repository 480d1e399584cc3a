"""The parts of the OpenAPI schema that FastAPI cannot see, because the routes parse their own bodies."""

from typing import Any

from pydantic.json_schema import models_json_schema

from core.prediction.messages import PredictRequest
from core.spec import FitRequest

_REFERENCE = "#/components/schemas/{model}"

_EXAMPLES = {
    "missing_cells": {
        "summary": "Rain and wet grass, with cells missing",
        "value": {
            "name": "wet grass",
            "model": {"variables": [{"name": "rain"}, {"name": "grass", "parents": ["rain"]}]},
            "data": {
                "columns": ["rain", "grass"],
                "rows": [
                    ["yes", "wet"],
                    ["yes", None],
                    ["no", "dry"],
                    ["no", "wet"],
                    ["no", "dry"],
                    ["?", "wet"],
                ],
            },
        },
    },
    "hidden_class": {
        "summary": "Two hidden classes behind three answers, from counts",
        "value": {
            "name": "survey",
            "model": {
                "variables": [
                    {"name": "class", "hidden": True, "cardinality": 2},
                    *({"name": question, "parents": ["class"]} for question in ("q1", "q2", "q3")),
                ]
            },
            "data": {
                "records": [
                    {"q1": "yes", "q2": "yes", "q3": "yes", "people": 31},
                    {"q1": "yes", "q2": "no", "q3": "yes", "people": 8},
                    {"q1": "no", "q2": "yes", "people": 5},
                    {"q1": "no", "q2": "no", "q3": "yes", "people": 9},
                    {"q1": "no", "q2": "no", "q3": "no", "people": 47},
                ],
                "weight_column": "people",
            },
            "options": {"restarts": 8},
        },
    },
}

_PREDICT_EXAMPLES = {
    "query": {
        "summary": "Did it rain, given wet grass?",
        "value": {"data": {"records": [{"grass": "wet"}]}, "targets": ["rain"]},
    }
}


def _json_body(model: str, examples: dict[str, Any]) -> dict[str, Any]:
    content = {"schema": {"$ref": _REFERENCE.format(model=model)}, "examples": examples}
    return {"requestBody": {"required": True, "content": {"application/json": content}}}


FIT_REQUEST_BODY = _json_body("FitRequest", _EXAMPLES)
PREDICT_REQUEST_BODY = _json_body("PredictRequest", _PREDICT_EXAMPLES)
FILE_BODY = {
    "requestBody": {
        "required": True,
        "description": "The file itself, not a form. Its `Content-Type` does not matter.",
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


def also_as(*media_types: str) -> dict[int | str, dict[str, Any]]:
    """For the `responses` of a route that answers in other forms than JSON too."""
    return {200: {"content": {media_type: {"schema": {"type": "string"}} for media_type in media_types}}}


def add_request_schemas(document: dict[str, Any]) -> None:
    _, schemas = models_json_schema(
        [(FitRequest, "validation"), (PredictRequest, "validation")], ref_template=_REFERENCE
    )
    document["components"]["schemas"] |= schemas["$defs"]
