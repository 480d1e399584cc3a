"""Fits, with their data, checkpoints, traces and results."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "datasets",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=True),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("created_at", sa.Double(), nullable=True),
        sa.Column("row_count", sa.BigInteger(), nullable=True),
        sa.Column("stored_bytes", sa.BigInteger(), nullable=True),
        sa.Column("description", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_datasets")),
    )
    op.create_index(op.f("ix_datasets_owner_created_at_id"), "datasets", ["owner", "created_at", "id"], unique=False)
    op.create_table(
        "recent_usage",
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("used_at", sa.Double(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
    )
    op.create_table(
        "tallies",
        sa.Column("series", sa.Text(), nullable=False),
        sa.Column("bucket", sa.Integer(), nullable=False),
        sa.Column("events", sa.BigInteger(), nullable=False),
        sa.Column("seconds", sa.Double(), nullable=False),
    )
    op.create_table(
        "dataset_chunks",
        sa.Column("dataset_id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["dataset_id"], ["datasets.id"], name=op.f("fk_dataset_chunks_dataset_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("dataset_id", "position", name=op.f("pk_dataset_chunks")),
    )
    op.create_table(
        "fits",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("idempotency_key", sa.Text(), nullable=True),
        sa.Column("request_digest", sa.Text(), nullable=True),
        sa.Column("dataset_id", sa.Text(), nullable=True),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("started_at", sa.Double(), nullable=True),
        sa.Column("waiting_since", sa.Double(), nullable=True),
        sa.Column("lease_expires_at", sa.Double(), nullable=True),
        sa.Column("finished_at", sa.Double(), nullable=True),
        sa.Column("token", sa.Integer(), nullable=False),
        sa.Column("worker_host", sa.Text(), nullable=True),
        sa.Column("worker_pid", sa.Integer(), nullable=True),
        sa.Column("lost_workers", sa.Integer(), nullable=False),
        sa.Column("stop_requested", sa.Boolean(), nullable=False),
        sa.Column("used_seconds", sa.Double(), nullable=False),
        sa.Column("trace_end", sa.Integer(), nullable=False),
        sa.Column("progress", sa.Text(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.CheckConstraint(
            "(status IN ('queued', 'running')) = (finished_at IS NULL)",
            name=op.f("ck_fits_status_matches_phase"),
        ),
        sa.CheckConstraint(
            "CAST(waiting_since IS NOT NULL AS INTEGER) + CAST(lease_expires_at IS NOT NULL AS INTEGER)"
            " + CAST(finished_at IS NOT NULL AS INTEGER) = 1",
            name=op.f("ck_fits_one_phase"),
        ),
        sa.CheckConstraint(
            "dataset_id IS NOT NULL OR finished_at IS NOT NULL", name=op.f("ck_fits_has_data_until_finished")
        ),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], name=op.f("fk_fits_dataset_id"), ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_fits")),
        sa.UniqueConstraint("owner", "idempotency_key", name=op.f("uq_fits_owner_idempotency_key")),
    )
    op.create_index(op.f("ix_fits_dataset_id"), "fits", ["dataset_id"], unique=False)
    op.create_index(
        op.f("ix_fits_finished_at"),
        "fits",
        ["finished_at"],
        unique=False,
        sqlite_where=sa.text("finished_at IS NOT NULL"),
        postgresql_where=sa.text("finished_at IS NOT NULL"),
    )
    op.create_index(
        op.f("ix_fits_lease_expires_at"),
        "fits",
        ["lease_expires_at"],
        unique=False,
        sqlite_where=sa.text("lease_expires_at IS NOT NULL"),
        postgresql_where=sa.text("lease_expires_at IS NOT NULL"),
    )
    op.create_index(op.f("ix_fits_owner_created_at_id"), "fits", ["owner", "created_at", "id"], unique=False)
    op.create_index(
        op.f("ix_fits_owner_waiting_since"),
        "fits",
        ["owner", "waiting_since"],
        unique=False,
        sqlite_where=sa.text("waiting_since IS NOT NULL"),
        postgresql_where=sa.text("waiting_since IS NOT NULL"),
    )
    op.create_table(
        "checkpoint_chunks",
        sa.Column("fit_id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["fit_id"], ["fits.id"], name=op.f("fk_checkpoint_chunks_fit_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("fit_id", "position", name=op.f("pk_checkpoint_chunks")),
    )
    op.create_table(
        "results",
        sa.Column("fit_id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("candidate", sa.Integer(), nullable=True),
        sa.Column("chosen", sa.Boolean(), nullable=False),
        sa.Column("statistics", sa.LargeBinary(), nullable=False),
        sa.Column("result", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["fit_id"], ["fits.id"], name=op.f("fk_results_fit_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("fit_id", "position", name=op.f("pk_results")),
    )
    op.create_table(
        "specs",
        sa.Column("fit_id", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["fit_id"], ["fits.id"], name=op.f("fk_specs_fit_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("fit_id", name=op.f("pk_specs")),
    )
    op.create_table(
        "trace_segments",
        sa.Column("fit_id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("restart", sa.Integer(), nullable=False),
        sa.Column("first_iteration", sa.BigInteger(), nullable=False),
        sa.Column("loglik", sa.LargeBinary(), nullable=False),
        sa.Column("objective", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["fit_id"], ["fits.id"], name=op.f("fk_trace_segments_fit_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("fit_id", "position", name=op.f("pk_trace_segments")),
    )
