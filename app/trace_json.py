"""Writes a trace as JSON a piece at a time, since a whole one can be hundreds of megabytes."""

import itertools
from collections.abc import Iterable, Iterator
from operator import attrgetter

from pydantic_core import to_json

from core.result import Reply, TraceItem, TraceSegment

_PIECE_BYTES = 256 * 1024


class Trace(Reply):
    items: list[TraceItem]
    """One per restart."""
    cursor: str
    """Send it as `after` to get only what is new."""


def trace_json(segments: Iterable[TraceSegment], cursor: int) -> Iterator[bytes]:
    piece = bytearray()
    for fragment in _fragments(segments, cursor):
        piece += fragment
        if len(piece) >= _PIECE_BYTES:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece)


def _fragments(segments: Iterable[TraceSegment], cursor: int) -> Iterator[bytes]:
    yield b'{"items":['
    for number, (restart, group) in enumerate(itertools.groupby(segments, attrgetter("restart"))):
        run = list(group)
        yield b"," if number else b""
        yield b'{"restart":%d,"first_iteration":%d' % (restart, run[0].first_iteration)
        for field in ("loglik", "objective"):
            yield b',"%s":[' % field.encode()
            for position, values in enumerate(filter(len, map(attrgetter(field), run))):
                yield b"," if position else b""
                yield to_json(values.tolist())[1:-1]
            yield b"]"
        yield b"}"
    yield b'],"cursor":"%d"}' % cursor
