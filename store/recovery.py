"""Takes fits back from workers that are gone, and removes fits past their retention."""

import structlog
from sqlalchemy import ColumnElement, and_, select, update

from core.errors import CliquefitError
from store import lifecycle, tallies
from store.database import Database, Now
from store.fits import erase
from store.leases import Holder
from store.queue import IS_HELD
from store.tables import fits

log = structlog.get_logger()

MAX_LOST_WORKERS = 3
_ERASED_AT_ONCE = 100


def reclaim_expired(database: Database) -> int:
    """Returns how many leases had run out."""
    return _reclaim(database, fits.c.lease_expires_at < Now())


def reclaim_from(database: Database, holder: Holder) -> None:
    """For a worker known to be dead, there is no need to wait for its lease."""
    _reclaim(database, and_(fits.c.worker_host == holder.host, fits.c.worker_pid == holder.pid))


def _reclaim(database: Database, abandoned: ColumnElement[bool]) -> int:
    query = select(fits.c.id, fits.c.lost_workers + 1).where(IS_HELD, abandoned)
    with database.write() as connection:
        losses = connection.execute(query.with_for_update(skip_locked=True)).all()
        for fit_id, lost in losses:
            connection.execute(update(fits).where(fits.c.id == fit_id).values(lost_workers=lost))
            tallies.record(connection, "lost_worker")
            if lost < MAX_LOST_WORKERS:
                lifecycle.requeue(connection, fit_id)
            else:
                detail = (
                    f"The fit's worker died or fell silent {lost} times. The usual cause is a lack of "
                    "memory: fit a smaller model, or give the workers more."
                )
                lifecycle.end(connection, fit_id, "failed", CliquefitError("worker_lost", detail))
    for fit_id, lost in losses:
        log.warning("fit lost its worker", fit=fit_id, times=lost, retried=lost < MAX_LOST_WORKERS)
    return len(losses)


def erase_finished(database: Database, *, older_than_seconds: float) -> None:
    """A batch at a time, so that no transaction holds up others for long."""
    expired = select(fits.c.id).where(fits.c.finished_at < Now() - older_than_seconds).limit(_ERASED_AT_ONCE)
    with database.write() as connection:
        if fit_ids := connection.scalars(expired.with_for_update(skip_locked=True)).all():
            erase(connection, fit_ids)
