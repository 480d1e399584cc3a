"""A worker's hold on a fit. Every write is fenced, so a worker that has lost its fit changes nothing."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from sqlalchemy import Connection, Double, and_, bindparam, func, select, union_all, update

from core.errors import CliquefitError
from core.result import Progress, TraceSegment
from store import lifecycle, queue, results, tallies, traces
from store.chunks import checkpoints, dataset_contents
from store.database import Database, Now
from store.job import Ending
from store.keys import AnyRow
from store.queue import IS_HELD, IS_WAITING
from store.records import StoredResult
from store.tables import fits, specs

_POSITION_BYTES = 8  # a stored checkpoint begins with where the trace then ended

_EXPIRY = Now() + bindparam("lease_seconds", type_=Double)
_NEXT = queue.first_in_line(IS_WAITING).with_for_update(of=fits, skip_locked=True)
_CLAIM = (
    update(fits)
    .where(fits.c.id == _NEXT.correlate(None).scalar_subquery(), IS_WAITING)
    .values(
        status="running",
        started_at=func.coalesce(fits.c.started_at, Now()),
        waiting_since=None,
        lease_expires_at=_EXPIRY,
        token=fits.c.token + 1,
    )
    .returning(fits)
)
_FENCE = and_(fits.c.id == bindparam("fit"), fits.c.token == bindparam("held_token"), IS_HELD)
_RENEW = update(fits).where(_FENCE).values(lease_expires_at=_EXPIRY)
_ON_HOST = (
    select(func.count())
    .where(IS_HELD, fits.c.lease_expires_at > Now(), fits.c.worker_host == bindparam("host"))
    .correlate(None)
    .scalar_subquery()
)
_SPEC = select(specs.c.content, _ON_HOST).where(specs.c.fit_id == bindparam("fit"))
_STOP_WAITING = select(fits.c.id).where(IS_WAITING, fits.c.stop_requested).correlate(None).exists()
_NEWS = select(fits.c.stop_requested, _STOP_WAITING, _ON_HOST).where(_FENCE)
_contenders = union_all(select(fits.c.id).where(IS_WAITING), select(fits.c.id).where(_FENCE))
_NEXT_OR_HOLDER = queue.first_in_line(fits.c.id.in_(select(_contenders.subquery())))


class LeaseLostError(Exception):
    """The fit was cancelled, deleted, or taken from this worker."""


class Holder(NamedTuple):
    host: str
    pid: int


class Inputs(NamedTuple):
    spec: bytes
    table: bytes
    checkpoint: bytes | None
    fits_on_host: int


class News(NamedTuple):
    stop_requested: bool
    stop_waiting: bool
    """Another fit has been asked to stop, and needs a worker to make its result."""
    fits_on_host: int


class Lease:
    """Any method may be called again after `UnavailableError`, whether or not its write went through."""

    def __init__(self, database: Database, row: AnyRow, seconds: float) -> None:
        self.fit_id: str = row.id
        self.seconds = seconds
        self.stop_requested: bool = row.stop_requested
        self._database = database
        self._row = row
        self._keys = {"fit": row.id, "held_token": row.token}
        self._trace_end: int = row.trace_end
        self._checkpoint_trace_end = 0
        self._unconfirmed = False
        self._claimed_at = self._charged_until = time.monotonic()

    def used_seconds(self) -> float:
        """The fit's running time, over all its turns."""
        return float(self._row.used_seconds) + time.monotonic() - self._claimed_at

    def load(self) -> Inputs:
        with self._database.read() as connection:
            table = dataset_contents.get(connection, self._row.dataset_id)
            stored = checkpoints.get(connection, self.fit_id) if self._row.token > 1 else b""
            # Read last: if the fit still exists, so did the rest. Its dataset can go once it is cancelled.
            row = connection.execute(_SPEC, {"fit": self.fit_id, "host": self._row.worker_host}).first()
        if row is None or not table:
            raise LeaseLostError
        spec, fits_on_host = row
        self._checkpoint_trace_end = int.from_bytes(stored[:_POSITION_BYTES])
        return Inputs(spec, table, stored[_POSITION_BYTES:] or None, fits_on_host)

    def news(self) -> News:
        with self._database.read() as connection:
            row = connection.execute(_NEWS, self._keys | {"host": self._row.worker_host}).first()
        if row is None:
            raise LeaseLostError
        return News(*row)

    def is_outranked(self) -> bool:
        """Whether a waiting fit has a better claim to a worker than this one."""
        with self._database.read() as connection:
            return connection.scalar(_NEXT_OR_HOLDER, self._keys) != self.fit_id

    def renew(self) -> None:
        with self._fenced():
            pass

    def rewind(self, progress: Progress, *, resumed: bool) -> None:
        """Drop the part of the trace that the fit will make again: all that follows the checkpoint that it resumed."""
        if (start := self._checkpoint_trace_end if resumed else 0) < self._trace_end:
            with self._fenced(progress=progress.model_dump_json()) as connection:
                traces.clear(connection, self.fit_id, start)
                if not resumed:
                    checkpoints.remove(connection, self.fit_id)

    def save(self, trace: Sequence[TraceSegment], progress: Progress, checkpoint: bytes | None) -> None:
        with self._advanced(trace, progress) as connection:
            if checkpoint:
                checkpoints.remove(connection, self.fit_id)
                position = (self._trace_end + len(trace)).to_bytes(_POSITION_BYTES)
                checkpoints.put(connection, self.fit_id, position + checkpoint)

    def succeed(self, trace: Sequence[TraceSegment], progress: Progress, outcome: Sequence[StoredResult]) -> None:
        with self._advanced(trace, progress) as connection:
            results.put(connection, self.fit_id, outcome)
            lifecycle.end(connection, self.fit_id, "succeeded")

    def end_without_model(self, status: Ending, error: CliquefitError | None = None) -> None:
        with self._fenced() as connection:
            lifecycle.end(connection, self.fit_id, status, error)

    def release(self) -> None:
        """Hand the fit back to the queue, to go on from its last checkpoint."""
        with self._fenced() as connection:
            lifecycle.requeue(connection, self.fit_id)

    @contextmanager
    def _advanced(self, trace: Sequence[TraceSegment], progress: Progress) -> Iterator[Connection]:
        start, end = self._trace_end, self._trace_end + len(trace)
        repeated, self._unconfirmed = self._unconfirmed, True
        with self._fenced(progress=progress.model_dump_json(), trace_end=end) as connection:
            if repeated:
                # The last try may have been committed, with only its acknowledgement lost.
                traces.clear(connection, self.fit_id, start)
            traces.append(connection, self.fit_id, start, trace)
            yield connection
        self._trace_end, self._unconfirmed = end, False

    @contextmanager
    def _fenced(self, **changes: object) -> Iterator[Connection]:
        """A transaction that first locks the row, renews the lease and accounts for the time used."""
        with self._database.write() as connection:
            changes |= {"lease_seconds": self.seconds, "used_seconds": self.used_seconds()}
            if not connection.execute(_RENEW, self._keys | changes).rowcount:
                raise LeaseLostError
            since, self._charged_until = self._charged_until, time.monotonic()
            queue.charge(connection, self._row.owner, self._charged_until - since)
            yield connection


def claim(database: Database, holder: Holder, *, seconds: float) -> Lease | None:
    """Take the fit whose turn it is, if any waits."""
    values = {"worker_host": holder.host, "worker_pid": holder.pid, "lease_seconds": seconds}
    with database.write() as connection:
        row = connection.execute(_CLAIM, values).first()
        if row is None:
            return None
        if row.token == 1:
            tallies.record(connection, "waited", row.started_at - row.created_at)
    return Lease(database, row, seconds)
