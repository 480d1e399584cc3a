"""Brings the database to this version's schema, or says why it cannot be used."""

from sqlalchemy import Connection, func, inspect, select, text

from core.errors import CliquefitError
from store.database import Database

# The newest migration. Revisions are numbered, so any version can tell older from newer.
REVISION = "0001"
_MIGRATION_LOCK = 0x636C6971


def check(database: Database) -> None:
    with database.read() as connection:
        if _is_behind(connection):
            detail = f"The database's schema is older than this version's ({REVISION}). Run `cliquefit migrate`."
            raise CliquefitError("unavailable", detail)


def migrate(database: Database) -> None:
    """Safe to run from several processes at once: they take turns, and the later ones find nothing to do."""
    if database.is_sqlite:
        _use_write_ahead_log(database)
    with database.write() as connection:
        if not database.is_sqlite:
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        if _is_behind(connection):
            # Imported late: most starts have nothing to migrate.
            from migrations import upgrade

            upgrade(connection)


def _use_write_ahead_log(database: Database) -> None:
    from filelock import FileLock

    # Two processes that change the journal mode at once do not wait for each other: one fails.
    with database.read() as connection, FileLock(f"{database.engine.url.database}.lock"):
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")


def _is_behind(connection: Connection) -> bool:
    if not inspect(connection).has_table("alembic_version"):
        return True
    found: str = connection.scalar(text("SELECT version_num FROM alembic_version")) or ""
    if found > REVISION:
        detail = f"The database's schema ({found}) is newer than this version's ({REVISION}). Upgrade cliquefit."
        raise CliquefitError("unavailable", detail)
    return found < REVISION
