"""A text file as runs of whole rows, so that it is never all in memory, and every core can parse some."""

import io
import itertools
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from core.data.files.faults import unreadable
from core.text import decoded

_BLOCK_BYTES = 2**18
_MOST_CELL_LINES = 10_000


class Part(NamedTuple):
    text: bytes  # in UTF-8, every line ending in a line feed
    first_line: int

    def line_at(self, offset: int) -> int:
        return self.first_line + self.text.count(b"\n", 0, offset)

    def from_line(self, line: int) -> "Part":
        skipped = max(0, line - self.first_line)
        lines = self.text.split(b"\n", skipped)
        return Part(lines[-1], self.first_line + len(lines) - 1)


def as_utf8(file: BinaryIO, encoding: str | None) -> BinaryIO:
    """Decoding takes the whole file into memory, and would leave ASCII as it is."""
    is_ascii = not encoding and all(block.isascii() for block in iter(lambda: file.read(_BLOCK_BYTES), b""))
    file.seek(0)
    return file if is_ascii else io.BytesIO(decoded(file.read(), encoding).removeprefix("\ufeff").encode())


def parts_of(file: BinaryIO, size: int) -> Iterator[Part]:
    """From the start of a file in UTF-8, each of at least `size` bytes but the last."""
    file.seek(0)
    line = 1
    while text := _whole_rows(file, size):
        if b"\r" in text or not text.endswith(b"\n"):
            text = b"\n".join([*text.splitlines(), b""])
        part = Part(text, line)
        if (nul := text.find(b"\0")) >= 0:
            raise unreadable(
                f"The file is neither text nor Parquet: line {part.line_at(nul):,} holds a NUL character. "
                "Save it as CSV in UTF-8, or give its `encoding`. The only packing that is read is gzip."
            )
        yield part
        line += _count(text, b"\n")


def _whole_rows(file: BinaryIO, size: int) -> bytes:
    pieces = [file.read(size), file.readline()]
    # A quoted cell goes on in the next lines, unless the quote is a stray one.
    if sum(_count(piece, b'"') for piece in pieces) % 2:
        for line in itertools.islice(file, _MOST_CELL_LINES):
            pieces.append(line)
            if line.count(b'"') % 2:
                break
    return b"".join(pieces)


def _count(text: bytes, byte: bytes) -> int:
    """Several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(byte))) if byte in text else 0
