"""Network files: BIF, XMLBIF, Hugin NET and GeNIe XDSL."""

from collections.abc import Callable
from pathlib import PurePath
from typing import Literal, NamedTuple

from core.formats import bif, net, xdsl, xmlbif
from core.formats.draft import Draft, model_of
from core.limits import Limits
from core.spec import NetworkModel

Format = Literal["bif", "xmlbif", "net", "xdsl"]


class FileType(NamedTuple):
    media_type: str
    extension: str
    read: Callable[[bytes, Limits], Draft]
    write: Callable[[NetworkModel], bytes]
    other_extensions: tuple[str, ...] = ()


FORMATS: dict[Format, FileType] = {
    "bif": FileType("text/plain; charset=utf-8", ".bif", bif.read, bif.write),
    "xmlbif": FileType("application/xml", ".bifxml", xmlbif.read, xmlbif.write, (".xmlbif", ".xml", ".xbif")),
    "net": FileType("text/plain; charset=utf-8", ".net", net.read, net.write, (".hugin", ".oobn")),
    "xdsl": FileType("application/xml", ".xdsl", xdsl.read, xdsl.write),
}


def read_network(content: bytes, format: Format, limits: Limits) -> NetworkModel:
    """The file's network, checked as a fit would check it. Raises only `CliquefitError`."""
    return model_of(FORMATS[format].read(content, limits), limits)


def write_network(model: NetworkModel, format: Format) -> bytes:
    """A file of a model that has states and a cpt on every variable, as a fitted one does."""
    return FORMATS[format].write(model)


def format_of(file_name: str | PurePath) -> Format | None:
    """The format that a file's extension stands for, if any."""
    extension = PurePath(file_name).suffix.lower()
    return next((name for name, kind in FORMATS.items() if extension in (kind.extension, *kind.other_extensions)), None)
