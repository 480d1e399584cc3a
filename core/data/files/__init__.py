"""Table files: delimited text or Parquet, gzipped or not."""

import gzip
import io
import re
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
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
_BLOCK_BYTES = 2**18


def read_table(path: Path, limits: Limits, hints: Hints | None = None) -> Table:
    """A fault in the file's content raises `CliquefitError`."""
    # Arrow is slow to load, and most processes never read a file.
    from core.data.files import arrow_columns, delimited, parquet

    with _unpacked(path, limits) as file:
        if file.seek(0, io.SEEK_END) > limits.dataset_bytes:
            raise past_limit(limits.dataset_bytes, "bytes when unpacked")
        file.seek(0)
        head = file.read(_BLOCK_BYTES)
        file.seek(0)
        if head.startswith(_WORKBOOKS):
            raise unreadable("This is a workbook or a zip archive. Save the one sheet as CSV, and send that.")
        if _FORM.match(head):
            raise unreadable("This is a form with the file inside. Send the file itself, as `curl --data-binary` does.")
        # A header may begin with these letters too.
        is_parquet = head.startswith(_PARQUET) and b"\0" in head
        table = parquet.read(file, limits) if is_parquet else delimited.read(file, limits, hints or Hints())
    arrow_columns.release_memory()
    if not (table.rows and table.columns):
        raise unreadable("The file has no rows below its header.")
    return table


@contextmanager
def _unpacked(path: Path, limits: Limits) -> Iterator[BinaryIO]:
    """A packed file or a pipe goes to disk first, and only to just past the limit: it may have no end."""
    with path.open("rb") as file:
        is_packed = file.peek().startswith(_GZIP)
        if file.seekable() and not is_packed:
            yield file
            return
        source = gzip.GzipFile(fileobj=file) if is_packed else file
        with tempfile.TemporaryFile() as copy:
            try:
                while copy.tell() <= limits.dataset_bytes and (block := source.read(_BLOCK_BYTES)):
                    copy.write(block)
            except (gzip.BadGzipFile, EOFError, zlib.error):
                raise unreadable("The gzip file is damaged or cut short. Pack it again.") from None
            yield copy
