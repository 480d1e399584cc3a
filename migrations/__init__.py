"""The schema's history, run by Alembic."""

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection


def configuration(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "migrations:")
    return config


def upgrade(connection: Connection) -> None:
    """Run the missing migrations inside the caller's transaction."""
    command.upgrade(configuration(connection), "head")
