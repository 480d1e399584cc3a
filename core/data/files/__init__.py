"""Table files: delimited text or Parquet, gzipped or not."""

import gzip
import io
import os
import re
import zlib
from pathlib import Path
from typing import BinaryIO

from core.data.files.faults import past_limit, unreadable
from core.data.files.hints import Hints
from core.data.table import Table
from core.limits import Limits

_GZIP = b"\x1f\x8b"
_FORM = re.compile(rb"--[^\r\n]{1,200}\r\ncontent-disposition: *form-data", re.IGNORECASE)
_PARQUET = b"PAR1"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(source: bytes | str | os.PathLike[str], limits: Limits, hints: Hints | None = None) -> Table:
    """`source` is a file's content or its path. A fault in the content raises `CliquefitError`."""
    # Arrow is slow to load, and most processes never read a file.
    from core.data.files import arrow_columns, delimited, parquet

    with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
        content = _unpacked(file, limits)
    if content.startswith(_WORKBOOKS):
        raise unreadable("This is a workbook or a zip archive. Save the one sheet as CSV, and send that.")
    if _FORM.match(content):
        raise unreadable("This is a form, with the file inside it. Send the file itself, as `curl --data-binary` does.")
    if content.startswith(_PARQUET) and b"\0" in content:
        table = parquet.read(content, limits)
    else:
        # Under the same name, so that the first copy is freed.
        content = delimited.as_utf8(content, hints or Hints())
        table = delimited.read(content, limits, hints or Hints())
    arrow_columns.release_memory()
    if not (table.rows and table.columns):
        raise unreadable("The file has no rows below its header.")
    return table


def _unpacked(file: BinaryIO, limits: Limits) -> bytes:
    """No further than the limit, since a small file can unpack without end."""
    is_packed = file.read(len(_GZIP)) == _GZIP
    file.seek(0)
    stream = gzip.GzipFile(fileobj=file) if is_packed else file
    try:
        content = stream.read(limits.dataset_bytes + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise unreadable("The gzip file is damaged or cut short. Pack it again.") from None
    if len(content) > limits.dataset_bytes:
        raise past_limit(limits.dataset_bytes, "bytes when unpacked")
    return content
