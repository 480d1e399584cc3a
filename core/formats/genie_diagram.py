"""The drawing in an XDSL file: each node's box and display name, and the submodels that they stand in."""

import json
from collections import Counter
from dataclasses import replace

from pydantic import JsonValue

from core.formats.export import Alphabet, Export
from core.formats.layout import Layout, Point, layout_in, network_meta, points_in
from core.formats.markup import Element, add, attribute
from core.formats.names import stand_ins
from core.formats.tables import spelled
from core.spec import MAX_META_BYTES

_DEFAULT_SIZE = (100, 50)
_GRID = (140, 110)
_MAX_DEPTH = 100  # of submodels; XML readers refuse much more


def heading(root: Element, name: str) -> str:
    return next((attribute(genie, name) for genie in root.iterfind("extensions/genie")), "")


def node_layouts(root: Element) -> dict[str, Layout]:
    return _layouts(root, "node")


def diagram_meta(root: Element) -> dict[str, JsonValue]:
    meta = network_meta(heading(root, "name") or attribute(root, "id"))
    boxes: dict[str, JsonValue] = {name: layout.as_meta() for name, layout in _layouts(root, "submodel").items()}
    whole = meta | {"submodels": boxes}
    # Past the limit only the submodels' own boxes are lost: each node still names its submodel.
    return whole if boxes and len(json.dumps(whole)) <= MAX_META_BYTES else meta


def _layouts(root: Element, tag: str) -> dict[str, Layout]:
    return {attribute(element, "id"): _layout(element) for element in root.iterfind(f"extensions/genie//{tag}")}


def _layout(element: Element) -> Layout:
    around = element.getparent()
    submodel = attribute(around, "id") if around is not None and around.tag == "submodel" else None
    layout = Layout(element.findtext("name", "").strip(), submodel=submodel)
    match points_in(element.findtext("position", "")):
        case [(left, top), (right, bottom)]:
            size = (right - left, bottom - top)
            return replace(layout, position=(left, top), size=None if size == _DEFAULT_SIZE else size)
    return layout


def draw(root: Element, export: Export, meta: dict[str, JsonValue], alphabet: Alphabet) -> None:
    attributes = {"version": "1.0", "app": "cliquefit", "name": export.layout.label or export.name}
    genie = add(add(root, "extensions"), "genie", attributes=attributes)
    canvases = _draw_submodels(genie, export, meta.get("submodels"), alphabet)
    for v, place in _places(export).items():
        node = export.nodes[v]
        _draw_box(canvases.get(node.layout.submodel or "", genie), "node", node.name, node.layout, place)


def _draw_submodels(genie: Element, export: Export, known: JsonValue, alphabet: Alphabet) -> dict[str, Element]:
    layouts = {name: layout_in(box) for name, box in known.items()} if isinstance(known, dict) else {}
    for node in export.nodes:
        if node.layout.submodel:
            layouts.setdefault(node.layout.submodel, Layout())
    ids = dict(zip(layouts, stand_ins(list(layouts), alphabet.name), strict=True))
    canvases: dict[str, Element] = {}
    for name in layouts:
        undrawn: list[str] = []  # from this one outward
        while name in layouts and name not in canvases and name not in undrawn and len(undrawn) < _MAX_DEPTH:
            undrawn.append(name)
            name = layouts[name].submodel or ""
        canvas = canvases.get(name, genie)
        for inner in reversed(undrawn):
            layout = replace(layouts[inner], label=alphabet.text(layouts[inner].label or inner))
            canvas = canvases[inner] = _draw_box(canvas, "submodel", ids[inner], layout, (_GRID[0] * len(canvases), 0))
    return canvases


def _places(export: Export) -> dict[int, Point]:
    """GeNIe needs a position for every node. These are for nodes with none: each a row below its parents."""
    depths: dict[int, int] = {}
    filled: Counter[int] = Counter()
    places: dict[int, Point] = {}
    for v in export.order:
        depth = depths[v] = 1 + max((depths[parent] for parent in export.nodes[v].parents), default=0)
        filled[depth] += 1
        places[v] = (_GRID[0] * filled[depth], _GRID[1] * depth)
    return places


def _draw_box(canvas: Element, tag: str, name: str, layout: Layout, place: Point) -> Element:
    box = add(canvas, tag, attributes={"id": name})
    (left, top), (width, height) = layout.position or place, layout.size or _DEFAULT_SIZE
    add(box, "name", layout.label)
    add(box, "interior", attributes={"color": "e5f6f7"})
    add(box, "outline", attributes={"color": "000080"})
    add(box, "font", attributes={"color": "000000", "name": "Arial", "size": "8"})
    add(box, "position", spelled(map(round, (left, top, left + width, top + height))))
    return box
