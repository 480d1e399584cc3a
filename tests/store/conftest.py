import contextlib

import pytest

from store import fits, leases, schema
from store.leases import Holder
from store.records import Submission
from worker.settings import Settings


@pytest.fixture(params=["sqlite", "postgresql"])
def settings(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    return Settings(data_dir=tmp_path, database_url=url)


@pytest.fixture
def empty_database(settings):
    with contextlib.closing(settings.open_database()) as database:
        yield database


@pytest.fixture
def database(empty_database):
    schema.migrate(empty_database)
    return empty_database


@pytest.fixture
def submit(database):
    def submit(owner="ann", *, name=None, table=b"table", key=None, max_waiting=1000):
        submission = Submission(name, b"{}", table)
        return fits.submit(database, submission, owner=owner, key=key, max_waiting=max_waiting).id

    return submit


@pytest.fixture
def claim(database):
    """A lease of negative length has expired already."""
    return lambda seconds=60, pid=1: leases.claim(database, Holder("host", pid), seconds=seconds)


@pytest.fixture
def job(database):
    return lambda fit_id, owner="ann": fits.get(database, fit_id, owner=owner)
