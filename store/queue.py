"""Whose turn is next."""

from sqlalchemy import ColumnElement, Connection, Select, delete, func, insert, select

from store.database import Database, Now
from store.tables import fits, recent_usage

# How long an owner's use of the workers counts against it.
USAGE_WINDOW_SECONDS = 60

IS_WAITING = fits.c.waiting_since.is_not(None)
IS_HELD = fits.c.lease_expires_at.is_not(None)

_CHARGE = insert(recent_usage).values(used_at=Now())


def first_in_line(among: ColumnElement[bool]) -> Select[str]:
    """A fit that only needs stopping; else the least-run fit of the owner who has used least lately."""
    usage = (
        select(recent_usage.c.owner, func.sum(recent_usage.c.seconds).label("seconds"))
        .group_by(recent_usage.c.owner)
        .subquery()
    )
    owner_usage = func.coalesce(usage.c.seconds, 0)
    return (
        select(fits.c.id)
        .outerjoin(usage, usage.c.owner == fits.c.owner)
        .where(among)
        .order_by(fits.c.stop_requested.desc(), owner_usage, fits.c.used_seconds, fits.c.created_at)
        .limit(1)
    )


def count_waiting(database: Database) -> int:
    with database.read() as connection:
        return connection.execute(select(func.count()).where(IS_WAITING)).scalar_one()


def charge(connection: Connection, owner: str, seconds: float) -> None:
    connection.execute(_CHARGE, {"owner": owner, "seconds": seconds})


def forget_old_usage(database: Database) -> None:
    with database.write() as connection:
        connection.execute(delete(recent_usage).where(recent_usage.c.used_at < Now() - USAGE_WINDOW_SECONDS))
