"""The tables. Times are seconds since 1970 by the database's clock; JSON is kept as the bytes served."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    text,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


def _part_of(parent: str) -> Column[str]:
    return Column(f"{parent}_id", Text, ForeignKey(f"{parent}s.id", ondelete="CASCADE"), primary_key=True)


def _position() -> Column[int]:
    return Column("position", Integer, primary_key=True, autoincrement=False)


def _index_where_set(marker: str, *columns: str) -> Index:
    condition = text(f"{marker} IS NOT NULL")
    return Index(None, *columns, marker, sqlite_where=condition, postgresql_where=condition)


# A fit's inline data have only an id, and go when the fit does.
datasets = Table(
    "datasets",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text),
    Column("name", Text),
    Column("created_at", Double),
    Column("row_count", BigInteger),
    Column("stored_bytes", BigInteger),
    Column("description", LargeBinary),
    Index(None, "owner", "created_at", "id"),
)

dataset_chunks = Table(
    "dataset_chunks",
    metadata,
    _part_of("dataset"),
    _position(),
    Column("content", LargeBinary, nullable=False),
)

# The job. It is polled, so everything large lives in the tables below.
fits = Table(
    "fits",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("name", Text),
    Column("idempotency_key", Text),
    Column("request_digest", Text),
    Column("dataset_id", Text, ForeignKey("datasets.id", ondelete="SET NULL"), index=True),
    Column("status", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("started_at", Double),
    # A fit waits for a turn, is held by a worker, or has ended: exactly one of these three is set.
    Column("waiting_since", Double),
    Column("lease_expires_at", Double),
    Column("finished_at", Double),
    # Raised by every claim. A worker writes only while the row is held under its own token.
    Column("token", Integer, nullable=False),
    Column("worker_host", Text),
    Column("worker_pid", Integer),
    Column("lost_workers", Integer, nullable=False),
    Column("stop_requested", Boolean, nullable=False),
    Column("used_seconds", Double, nullable=False),
    # The position of the next trace segment. It never falls, so no cursor is ever reused.
    Column("trace_end", Integer, nullable=False),
    Column("progress", Text, nullable=False),
    Column("error", Text),
    UniqueConstraint("owner", "idempotency_key"),
    CheckConstraint(
        "CAST(waiting_since IS NOT NULL AS INTEGER) + CAST(lease_expires_at IS NOT NULL AS INTEGER)"
        " + CAST(finished_at IS NOT NULL AS INTEGER) = 1",
        name="one_phase",
    ),
    CheckConstraint("(status IN ('queued', 'running')) = (finished_at IS NULL)", name="status_matches_phase"),
    CheckConstraint("dataset_id IS NOT NULL OR finished_at IS NOT NULL", name="has_data_until_finished"),
    Index(None, "owner", "created_at", "id"),
    _index_where_set("waiting_since", "owner"),
    _index_where_set("lease_expires_at"),
    _index_where_set("finished_at"),
)

specs = Table("specs", metadata, _part_of("fit"), Column("content", LargeBinary, nullable=False))

checkpoint_chunks = Table(
    "checkpoint_chunks",
    metadata,
    _part_of("fit"),
    _position(),
    Column("content", LargeBinary, nullable=False),
)

# Consecutive iterations of one restart, as little-endian doubles.
trace_segments = Table(
    "trace_segments",
    metadata,
    _part_of("fit"),
    _position(),
    Column("restart", Integer, nullable=False),
    Column("first_iteration", BigInteger, nullable=False),
    Column("loglik", LargeBinary, nullable=False),
    Column("objective", LargeBinary, nullable=False),
)

results = Table(
    "results",
    metadata,
    _part_of("fit"),
    _position(),
    Column("candidate", Integer),
    Column("chosen", Boolean, nullable=False),
    Column("statistics", LargeBinary, nullable=False),
    Column("result", LargeBinary, nullable=False),
)

# These two are only appended to, and tidied by the sweeper, so that workers share no row to lock.
recent_usage = Table(
    "recent_usage",
    metadata,
    Column("owner", Text, nullable=False),
    Column("used_at", Double, nullable=False),
    Column("seconds", Double, nullable=False),
)

tallies = Table(
    "tallies",
    metadata,
    Column("series", Text, nullable=False),
    Column("bucket", Integer, nullable=False),
    Column("events", BigInteger, nullable=False),
    Column("seconds", Double, nullable=False),
)
