"""The two state changes that callers, workers and the sweeper all make. The row must be locked."""

from sqlalchemy import Connection, bindparam, update

from core.errors import CliquefitError
from store import tallies
from store.chunks import checkpoints
from store.database import Now
from store.job import Ending, Problem
from store.tables import fits

_LET_GO = (
    update(fits).where(fits.c.id == bindparam("fit")).values(lease_expires_at=None, worker_host=None, worker_pid=None)
)
_REQUEUE = _LET_GO.values(waiting_since=Now())
_END = _LET_GO.values(waiting_since=None, finished_at=Now()).returning(fits.c.used_seconds)


def requeue(connection: Connection, fit_id: str) -> None:
    connection.execute(_REQUEUE, {"fit": fit_id})


def end(connection: Connection, fit_id: str, status: Ending, error: CliquefitError | None = None) -> None:
    problem = Problem.of(error).model_dump_json() if error else None
    used_seconds = connection.execute(_END, {"fit": fit_id, "status": status, "error": problem}).scalar_one()
    checkpoints.remove(connection, fit_id)
    tallies.record(connection, status, used_seconds)
