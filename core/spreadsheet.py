"""CSV that is safe to open in a spreadsheet."""

import codecs
import io
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_SIGNED_NUMBER = r"^[+-]\d+(\.\d+)?$"


def csv_of(columns: Sequence[tuple[str, pa.Array]]) -> bytes:
    """Text is quoted, numbers keep every digit, and null is an empty cell."""
    names = _inert(pa.array([name for name, _ in columns])).to_pylist()
    csv.write_csv(pa.Table.from_arrays([_inert(cells) for _, cells in columns], names), file := io.BytesIO())
    content = file.getvalue()
    # Without the mark, Excel reads UTF-8 in the local code page.
    return content if content.isascii() else codecs.BOM_UTF8 + content


def _inert(cells: pa.Array) -> pa.Array:
    """An apostrophe goes before text that a spreadsheet would run as a formula."""
    if pa.types.is_dictionary(cells.type):
        return pa.DictionaryArray.from_arrays(cells.indices, _inert(cells.dictionary))
    if not pa.types.is_string(cells.type):
        return cells
    runs = pc.and_not(pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _SIGNED_NUMBER))
    return pc.if_else(runs, pc.binary_join_element_wise("'", cells, ""), cells)
