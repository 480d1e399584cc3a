"""Uploaded tables, which many fits share. A fit's inline data are a dataset too, with no owner."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Select, bindparam, delete, insert, select

from core.data.description import ColumnDescription
from core.errors import CliquefitError, quote
from core.result import Reply
from store.chunks import dataset_contents
from store.database import Database, Now
from store.keys import ID, AnyRow, new_id, page_of
from store.records import Contents
from store.tables import datasets, fits

_SUMMARY = datasets.c.id, datasets.c.name, datasets.c.created_at, datasets.c.row_count, datasets.c.stored_bytes
_OWNED = select(*_SUMMARY).where(datasets.c.owner == bindparam("owner"))
_BY_ID = _OWNED.where(datasets.c.id == bindparam("dataset"))


class DatasetSummary(Reply):
    id: str
    name: str | None
    created_at: datetime
    rows: int
    stored_bytes: int


class Dataset(DatasetSummary):
    columns: list[ColumnDescription]


class DatasetPage(Reply):
    items: list[DatasetSummary]
    next: str | None
    """Send it as `after` for the next page."""


def add(database: Database, contents: Contents, *, owner: str, name: str | None) -> DatasetSummary:
    statement = insert(datasets).values(
        id=new_id(),
        owner=owner,
        name=name,
        created_at=Now(),
        row_count=contents.rows,
        stored_bytes=contents.table.stat().st_size,
        description=contents.columns,
    )
    with database.write() as connection, contents.table.open("rb") as table:
        row = connection.execute(statement.returning(*_SUMMARY)).one()
        dataset_contents.put_from(connection, row.id, table)
        return _summary(row)


def get(database: Database, dataset_id: str, *, owner: str) -> tuple[DatasetSummary, bytes]:
    """With the JSON that describes its columns."""
    with database.read() as connection:
        row = _find(connection, _BY_ID.add_columns(datasets.c.description), dataset_id, owner)
    return _summary(row), row.description


def page(database: Database, *, owner: str, limit: int, after: str | None = None) -> DatasetPage:
    with database.read() as connection:
        rows, following = page_of(connection, _OWNED, owner=owner, limit=limit, after=after)
    return DatasetPage(items=[_summary(row) for row in rows], next=following)


def copy_table(database: Database, dataset_id: str, target: Path, *, owner: str) -> None:
    with database.read() as connection, target.open("wb") as file:
        size = _find(connection, _BY_ID, dataset_id, owner).stored_bytes
        file.writelines(dataset_contents.each(connection, dataset_id))
        if file.tell() != size:  # it was deleted meanwhile
            raise _not_found(dataset_id)


def hold(connection: Connection, dataset_id: str, owner: str) -> None:
    """Keeps it from being deleted until the transaction ends."""
    _find(connection, _BY_ID.with_for_update(read=True), dataset_id, owner)


def remove(database: Database, dataset_id: str, *, owner: str) -> None:
    users = select(fits.c.id).where(fits.c.dataset_id == dataset_id, fits.c.finished_at.is_(None)).limit(1)
    with database.write() as connection:
        _find(connection, _BY_ID.with_for_update(), dataset_id, owner)
        if fit_id := connection.scalar(users):
            raise CliquefitError("conflict", f"The fit {fit_id} is using this dataset. Wait for it, or cancel it.")
        connection.execute(delete(datasets).where(datasets.c.id == dataset_id))


def _find(connection: Connection, query: Select[*tuple[Any, ...]], dataset_id: str, owner: str) -> AnyRow:
    """Another owner's dataset is not found, just as one that never was."""
    if ID.fullmatch(dataset_id) and (row := connection.execute(query, {"dataset": dataset_id, "owner": owner}).first()):
        return row
    raise _not_found(dataset_id)


def _not_found(dataset_id: str) -> CliquefitError:
    return CliquefitError("not_found", f"There is no dataset {quote(dataset_id)}. GET /datasets lists yours.")


def _summary(row: AnyRow) -> DatasetSummary:
    created_at = datetime.fromtimestamp(row.created_at, UTC)
    return DatasetSummary(
        id=row.id, name=row.name, created_at=created_at, rows=row.row_count, stored_bytes=row.stored_bytes
    )
