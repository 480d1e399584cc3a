"""Likelihood traces, written in segments and read back a few at a time."""

from collections.abc import Iterator, Sequence

import numpy as np
from sqlalchemy import Connection, delete, insert, select

from core.result import TraceSegment
from store.database import Database
from store.fits import find, not_found
from store.tables import trace_segments

_DOUBLE = np.dtype("<f8")
_SEGMENTS_PER_READ = 256
_INSERT = insert(trace_segments)


def append(connection: Connection, fit_id: str, position: int, items: Sequence[TraceSegment]) -> None:
    rows = [
        {
            "fit_id": fit_id,
            "position": position + offset,
            "restart": item.restart,
            "first_iteration": item.first_iteration,
            "loglik": np.asarray(item.loglik, _DOUBLE).tobytes(),
            "objective": np.asarray(item.objective, _DOUBLE).tobytes(),
        }
        for offset, item in enumerate(items)
    ]
    if rows:
        connection.execute(_INSERT, rows)


def clear(connection: Connection, fit_id: str, start: int) -> None:
    column = trace_segments.c
    connection.execute(delete(trace_segments).where(column.fit_id == fit_id, column.position >= start))


def read(database: Database, fit_id: str, *, owner: str, after: int = 0) -> tuple[Iterator[TraceSegment], int]:
    """The segments since the cursor `after`, by restart and then by iteration, and the next cursor.

    A trace can be hundreds of megabytes, so the iterator reads as it goes. It holds no connection meanwhile.
    """
    column = trace_segments.c
    with database.read() as connection:
        end = find(connection, fit_id, owner).trace_end
        new = select(column.position).where(column.fit_id == fit_id, column.position.between(after, end - 1))
        positions = connection.scalars(new.order_by(column.restart, column.position)).all()
    return _segments(database, fit_id, positions), end


def _segments(database: Database, fit_id: str, positions: Sequence[int]) -> Iterator[TraceSegment]:
    for start in range(0, len(positions), _SEGMENTS_PER_READ):
        wanted = positions[start : start + _SEGMENTS_PER_READ]
        query = select(trace_segments).where(trace_segments.c.fit_id == fit_id, trace_segments.c.position.in_(wanted))
        with database.read() as connection:
            rows = {row.position: row for row in connection.execute(query)}
        if len(rows) < len(wanted):
            raise not_found(fit_id)
        for row in map(rows.__getitem__, wanted):
            loglik, objective = np.frombuffer(row.loglik, _DOUBLE), np.frombuffer(row.objective, _DOUBLE)
            yield TraceSegment(row.restart, row.first_iteration, loglik, objective)
