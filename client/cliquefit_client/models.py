"""Models from edges and from files."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from cliquefit_client.connection import Connection
from cliquefit_client.shapes import Format, Json

Model = Mapping[str, Any] | str | os.PathLike[str]

_FORMATS: dict[str, Format] = {
    ".json": "json",
    ".bif": "bif",
    ".bifxml": "xmlbif",
    ".xmlbif": "xmlbif",
    ".xbif": "xmlbif",
    ".xml": "xmlbif",
    ".net": "net",
    ".hugin": "net",
    ".oobn": "net",
    ".xdsl": "xdsl",
}


def network(
    edges: Iterable[tuple[str, str]],
    *,
    hidden: Mapping[str, int | Sequence[int]] | None = None,
    states: Mapping[str, Sequence[str | float]] | None = None,
) -> Json:
    """A network model from (parent, child) pairs.

    `hidden` gives each hidden variable its number of states, or a list of numbers to choose among.
    `states` gives labels, in order. Any other variable takes the labels in its column.
    """
    parents: dict[str, list[str]] = {}
    for parent, child in edges:
        parents.setdefault(parent, [])
        parents.setdefault(child, []).append(parent)
    hidden, states = hidden or {}, states or {}
    if unknown := [name for name in (*hidden, *states) if name not in parents]:
        raise ValueError(f"No edge has the variable {unknown[0]!r}.")
    variables: dict[str, Json] = {name: {"name": name, "parents": own} for name, own in parents.items()}
    for name, labels in states.items():
        variables[name]["states"] = list(labels)
    for name, size in hidden.items():
        variables[name] |= {"hidden": True, "cardinality": list(size) if isinstance(size, Sequence) else size}
    return {"type": "network", "variables": list(variables.values())}


def read_model(connection: Connection, path: Path, hidden: Iterable[str] = ()) -> Json:
    format, content = format_of(path), path.read_bytes()
    if format == "json":
        document: Json = json.loads(content)
        model: Json = document.get("model", document)  # a result holds its model
    else:
        model = connection.send("POST", "networks/import", content, params={"format": format}).json()
    variables = {variable["name"]: variable for variable in model.get("variables", [])}
    for name in hidden:
        if name not in variables:
            raise ValueError(f"{path.name} has no variable {name!r} to hide.")
        variables[name]["hidden"] = True
    return model


def format_of(path: Path) -> Format:
    if (format := _FORMATS.get(path.suffix.lower())) is None:
        raise ValueError(f"The name of a model's file must end in one of {', '.join(_FORMATS)}: {path.name!r}.")
    return format
