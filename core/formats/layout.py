"""What a file says of the diagram, and its form in `meta`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from pydantic import JsonValue

from core.formats.tables import finite_numbers

Point = tuple[float, float]

UNNAMED = "unknown"  # what other tools call a network with no name
_FARTHEST = 1e9  # other tools keep coordinates in 32 bits
_PROPERTY = re.compile(r"\s*(\w*)\s*=?(.*)", re.DOTALL)


@dataclass(frozen=True)
class Layout:
    """Of a variable, a GeNIe submodel or a whole network."""

    label: str | None = None
    position: Point | None = None
    size: Point | None = None
    submodel: str | None = None  # the one that it is drawn in

    def as_meta(self) -> dict[str, JsonValue]:
        return {key: _as_json(value) for key, value in vars(self).items() if value}


def network_meta(label: str | None, size: Point | None = None) -> dict[str, JsonValue]:
    return Layout(None if label == UNNAMED else label, size=size).as_meta()


def layout_in(meta: JsonValue) -> Layout:
    """`meta` is the caller's own, so a key that holds something else is passed over."""
    if not isinstance(meta, dict):
        return Layout()
    label, submodel = (text if isinstance(text := meta.get(key), str) else None for key in ("label", "submodel"))
    return Layout(label, _point(meta.get("position")), _point(meta.get("size")), submodel)


def points_in(text: str) -> list[Point]:
    """The coordinates in `(10, 20)` or `10 20 80 60`. A fault in a drawing is no reason to refuse a network."""
    values = finite_numbers(text)
    if values is None or len(values) not in (2, 4) or abs(values).max() > _FARTHEST:
        return []
    return [
        (int(x) if x.is_integer() else x, int(y) if y.is_integer() else y) for x, y in values.reshape(-1, 2).tolist()
    ]


def point_in(text: str) -> Point | None:
    return next(iter(points_in(text)), None)


def split_property(text: str) -> tuple[str, str]:
    """The key and the value of a BIF or XMLBIF property."""
    key, value = next(_PROPERTY.finditer(text)).groups()
    return key.lower(), value.strip()


def layout_of_properties(properties: Mapping[str, str]) -> Layout:
    label = properties.get("label") or properties.get("description")
    return Layout(label, point_in(properties.get("position", "")))


def _as_json(value: str | Point) -> JsonValue:
    return value if isinstance(value, str) else list(value)


def _point(value: JsonValue) -> Point | None:
    match value:
        case [int(x) | float(x), int(y) | float(y)] if max(abs(x), abs(y)) <= _FARTHEST:
            return +x, +y  # a boolean becomes a number
    return None
