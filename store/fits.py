"""What an owner does with fits: submit, read, list, stop, cancel and delete."""

from collections.abc import Collection
from datetime import UTC, datetime

from sqlalchemy import Connection, bindparam, delete, exc, func, insert, select, update

from core.errors import CliquefitError, quote
from core.result import Progress
from store import lifecycle
from store.chunks import dataset_contents
from store.database import Database, Now
from store.datasets import hold
from store.job import Job, JobPage, Problem, Status
from store.keys import ID, AnyRow, new_id, page_of
from store.queue import IS_WAITING
from store.records import Submission
from store.tables import datasets, fits, specs

# The statements on the path from a request to its result are built once: that is most of their cost.
_OWNED = select(fits).where(fits.c.owner == bindparam("owner"))
_BY_ID = _OWNED.where(fits.c.id == bindparam("fit"))
_BY_KEY = _OWNED.where(fits.c.idempotency_key == bindparam("key"))
_COUNT_WAITING = select(func.count()).where(fits.c.owner == bindparam("owner"), IS_WAITING)
_INSERT_DATASET = insert(datasets)
_INSERT_SPEC = insert(specs)
_INSERT_FIT = (
    insert(fits)
    .values(
        status="queued",
        created_at=Now(),
        waiting_since=Now(),
        token=0,
        lost_workers=0,
        stop_requested=False,
        used_seconds=0,
        trace_end=0,
        progress=Progress().model_dump_json(),
    )
    .returning(fits)
)


def submit(database: Database, submission: Submission, *, owner: str, key: str | None = None, max_waiting: int) -> Job:
    """Queue a fit, or return the one that `key` already stands for."""
    digest = None if key is None else submission.digest()
    try:
        return _submit(database, submission, owner, key, digest, max_waiting)
    except exc.IntegrityError:
        # A concurrent repeat committed first, so this time the key is found.
        return _submit(database, submission, owner, key, digest, max_waiting)


def _submit(
    database: Database, submission: Submission, owner: str, key: str | None, digest: str | None, limit: int
) -> Job:
    with database.write() as connection:
        # Counted before the key is looked up, so that a repeat is never refused on account of its twin.
        waiting = connection.execute(_COUNT_WAITING, {"owner": owner}).scalar_one()
        if key is not None and (earlier := connection.execute(_BY_KEY, {"owner": owner, "key": key}).first()):
            if earlier.request_digest != digest:
                detail = "This Idempotency-Key was used with a different request. Use a new key for a new fit."
                raise CliquefitError("conflict", detail)
            return _job(earlier)
        if waiting >= limit:
            detail = f"You have {waiting:,} fits waiting, which is the limit. Try again when some have run."
            raise CliquefitError("overloaded", detail)
        fit_id, dataset_id = new_id(), submission.dataset_id or new_id()
        if submission.dataset_id:
            hold(connection, dataset_id, owner)
        else:
            connection.execute(_INSERT_DATASET, {"id": dataset_id})
            dataset_contents.put(connection, dataset_id, submission.table)
        values = {
            "id": fit_id,
            "owner": owner,
            "name": submission.name,
            "idempotency_key": key,
            "request_digest": digest,
            "dataset_id": dataset_id,
        }
        row = connection.execute(_INSERT_FIT, values).one()
        connection.execute(_INSERT_SPEC, {"fit_id": fit_id, "content": submission.spec})
        return _job(row)


def get(database: Database, fit_id: str, *, owner: str) -> Job:
    with database.read() as connection:
        return _job(find(connection, fit_id, owner))


def spec_of(database: Database, fit_id: str, *, owner: str) -> bytes:
    with database.read() as connection:
        find(connection, fit_id, owner)
        spec: bytes | None = connection.scalar(select(specs.c.content).where(specs.c.fit_id == fit_id))
    if spec is None:
        raise not_found(fit_id)
    return spec


def page(
    database: Database, *, owner: str, limit: int, status: Status | None = None, after: str | None = None
) -> JobPage:
    query = _OWNED.where(fits.c.status == status) if status else _OWNED
    with database.read() as connection:
        rows, following = page_of(connection, query, owner=owner, limit=limit, after=after)
    return JobPage(items=[_job(row) for row in rows], next=following)


def unfinished_among(database: Database, fit_ids: Collection[str]) -> set[str]:
    possible = [fit_id for fit_id in fit_ids if ID.fullmatch(fit_id)]
    query = select(fits.c.id).where(fits.c.id.in_(possible), fits.c.finished_at.is_(None))
    with database.read() as connection:
        return set(connection.scalars(query))


def stop(database: Database, fit_id: str, *, owner: str) -> Job:
    """Ask for the best model so far. Only a worker can make it, so a started fit ends a moment later."""
    with database.write() as connection:
        status = find(connection, fit_id, owner, lock=True).status
        if status == "queued":
            lifecycle.end(connection, fit_id, "cancelled")
        elif status == "running":
            connection.execute(update(fits).where(fits.c.id == fit_id).values(stop_requested=True))
        return _job(find(connection, fit_id, owner))


def cancel(database: Database, fit_id: str, *, owner: str) -> Job:
    with database.write() as connection:
        _cancel(connection, fit_id, owner)
        return _job(find(connection, fit_id, owner))


def remove(database: Database, fit_id: str, *, owner: str) -> None:
    with database.write() as connection:
        _cancel(connection, fit_id, owner)
        erase(connection, [fit_id])


def erase(connection: Connection, fit_ids: Collection[str]) -> None:
    """Delete fits with all their parts and their inline data."""
    used = connection.scalars(delete(fits).where(fits.c.id.in_(fit_ids)).returning(fits.c.dataset_id)).all()
    connection.execute(delete(datasets).where(datasets.c.id.in_(used), datasets.c.owner.is_(None)))


def find(connection: Connection, fit_id: str, owner: str, *, lock: bool = False) -> AnyRow:
    """Another owner's fit is not found, just as one that never was."""
    query = _BY_ID.with_for_update() if lock else _BY_ID
    if ID.fullmatch(fit_id) and (row := connection.execute(query, {"fit": fit_id, "owner": owner}).first()):
        return row
    raise not_found(fit_id)


def not_found(fit_id: str) -> CliquefitError:
    return CliquefitError("not_found", f"There is no fit {quote(fit_id)}. GET /fits lists yours.")


def _cancel(connection: Connection, fit_id: str, owner: str) -> None:
    if find(connection, fit_id, owner, lock=True).finished_at is None:
        lifecycle.end(connection, fit_id, "cancelled")


def _job(row: AnyRow) -> Job:
    return Job(
        id=row.id,
        name=row.name,
        status=row.status,
        created_at=datetime.fromtimestamp(row.created_at, UTC),
        started_at=row.started_at and datetime.fromtimestamp(row.started_at, UTC),
        finished_at=row.finished_at and datetime.fromtimestamp(row.finished_at, UTC),
        attempts=1 + row.lost_workers,
        progress=Progress.model_validate_json(row.progress),
        error=row.error and Problem.model_validate_json(row.error),
    )
