"""What the two XML formats share: a safe reader that knows each element's line, and a writer."""

import re
from collections.abc import Mapping

from lxml import etree

from core.errors import quote, refusal
from core.formats.export import CONTROLS
from core.formats.faults import Passage, at_line

Element = etree._Element

NOT_IN_XML = re.compile(f"[{CONTROLS}]")

# Neither is XML: blank lines before the declaration, and the declaration that JavaBayes writes in capitals.
_LOOSE_START = re.compile(rb"(\s*+)(?:<\?XML[^>\n]*+>|(<\?xml[^>]*+>))")


def parse(content: bytes) -> Element:
    """The root, with every tag in lower case and without its namespace. Nothing is fetched, and no entity is used."""
    if start := _LOOSE_START.match(content):
        content = (start[2] or b"") + start[1] + content[start.end() :]
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, load_dtd=False, huge_tree=True, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        reason = quote(re.sub(r", line \d+, column \d+$", "", error.msg))
        raise at_line(error.lineno or 1, f"This is not well-formed XML: {reason}.") from None
    dtd = root.getroottree().docinfo.internalDTD
    if (dtd is not None and dtd.entities()) or any(True for _ in root.iter(etree.Entity)):
        raise refusal("invalid_model", "", "The file uses XML entities of its own, which are unsafe. Write them out.")
    for element in root.iter():
        element.tag = str(element.tag).rpartition("}")[2].lower()
    return root


def line_of(element: Element) -> int:
    return element.sourceline or 1


def attribute(element: Element, name: str) -> str:
    return next((value for key, value in element.items() if key.lower() == name), "")


def passage_of(element: Element) -> Passage:
    if len(element):
        raise at_line(line_of(element[0]), f"The element {quote(str(element.tag))} may hold only text.")
    return Passage(element.text or "", line_of(element))


def texts(parent: Element, *tags: str) -> list[str]:
    return [passage_of(child).text.strip() for child in parent.iterchildren(*tags)]


def only(parent: Element, tag: str) -> Passage:
    found = list(parent.iterchildren(tag))
    if len(found) != 1:
        raise at_line(line_of(parent), f"This <{parent.tag!s}> needs one <{tag}>, but has {len(found):,}.")
    return passage_of(found[0])


def add(parent: Element, tag: str, text: str | None = None, attributes: Mapping[str, str] | None = None) -> Element:
    child = etree.SubElement(parent, tag, attributes)
    child.text = text
    return child


def serialized(root: Element) -> bytes:
    return b'<?xml version="1.0" encoding="UTF-8"?>\n' + etree.tostring(root, encoding="utf-8", pretty_print=True)
