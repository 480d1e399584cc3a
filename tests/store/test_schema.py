import contextlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import CheckConstraint, exc, inspect, text, update

import migrations
from core.errors import CliquefitError
from store import schema, tables


def test_the_migrations_make_the_tables(database):
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
        head = ScriptDirectory.from_config(migrations.configuration(connection)).get_current_head()
        checks = {check["name"] for check in inspect(connection).get_check_constraints("fits")}
    assert head == schema.REVISION
    assert checks == {check.name for check in tables.fits.constraints if isinstance(check, CheckConstraint)}


def test_many_may_migrate_at_once(settings, empty_database):
    def migrate(_):
        with contextlib.closing(settings.open_database()) as database:
            schema.migrate(database)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(migrate, range(4)))
    with empty_database.read() as connection:
        assert connection.scalars(text("SELECT * FROM alembic_version")).all() == [schema.REVISION]


def test_an_older_schema_is_named(empty_database):
    with pytest.raises(CliquefitError, match=r"older.*cliquefit migrate"):
        schema.check(empty_database)


@pytest.mark.parametrize("action", [schema.check, schema.migrate])
def test_a_newer_schema_is_named(database, action):
    with database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(CliquefitError, match=r"9999.*newer"):
        action(database)


@pytest.mark.parametrize("change", [{"status": "succeeded"}, {"lease_expires_at": 1.0}, {"waiting_since": None}])
def test_the_database_refuses_a_fit_that_nobody_would_finish(database, submit, change):
    submit()
    with pytest.raises(exc.IntegrityError), database.write() as connection:
        connection.execute(update(tables.fits).values(change))
