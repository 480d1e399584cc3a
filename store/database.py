"""Connections and transactions: the one place where SQLite and PostgreSQL differ."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager

import structlog
from sqlalchemy import URL, Connection, Double, create_engine, event, exc
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from core.errors import CliquefitError

log = structlog.get_logger()

# Without these, a server that vanishes from the network is waited on for many minutes.
_POSTGRES_TIMEOUTS = {"connect_timeout": "5", "keepalives_idle": "10", "tcp_user_timeout": "30000"}
_SQLITE_BUSY_SECONDS = 20


class UnavailableError(CliquefitError):
    """The database cannot be used just now. A write that raised this is either whole or absent."""

    def __init__(self) -> None:
        super().__init__("unavailable", "The database is unreachable, busy or full. Try again shortly.")


class Now(FunctionElement[float]):
    """Seconds since 1970 by the database's clock, so that leases do not depend on the hosts' clocks."""

    type = Double()
    inherit_cache = True


@compiles(Now, "postgresql")
def _postgres_now(*_: object, **__: object) -> str:
    return "date_part('epoch', statement_timestamp())"


@compiles(Now, "sqlite")
def _sqlite_now(*_: object, **__: object) -> str:
    return "epoch_now()"


def _set_up_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.create_function("epoch_now", 0, time.time)
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute(f"PRAGMA journal_size_limit = {64 * 2**20}")


class Database:
    def __init__(self, url: URL, *, stall_seconds: float = 30) -> None:
        """PostgreSQL ends a transaction that is silent for `stall_seconds`, which frees its locks."""
        self.is_sqlite = url.get_backend_name() == "sqlite"
        if self.is_sqlite:
            defaults = {"timeout": str(_SQLITE_BUSY_SECONDS)}
            # A deferred transaction that reads and then writes fails at once if another writer came between.
            self._begin = "BEGIN IMMEDIATE"
        else:
            url, defaults = url.set(drivername="postgresql+psycopg"), _POSTGRES_TIMEOUTS
            self._begin = (
                "BEGIN ISOLATION LEVEL READ COMMITTED; "
                f"SET LOCAL idle_in_transaction_session_timeout = {round(stall_seconds * 1000)}"
            )
        self.engine = create_engine(
            url.set(query=defaults | dict(url.query)),
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,
            pool_pre_ping=not self.is_sqlite,
        )
        if self.is_sqlite:
            event.listen(self.engine, "connect", _set_up_sqlite)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection on which each statement stands alone."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError) as error:
            # Only the first line: later ones can quote the values of a row.
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            log.warning("database unavailable", cause=cause)
            raise UnavailableError from error

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction, committed unless the block raises."""
        with self.read() as connection, connection.begin():
            connection.exec_driver_sql(self._begin)
            yield connection

    def close(self) -> None:
        self.engine.dispose()
