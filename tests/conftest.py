import contextlib
import os

import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support import servers  # noqa: E402


def _need(found, name):
    if not found:
        (pytest.fail if os.environ.get("REQUIRE_SERVERS") else pytest.skip)(f"{name} is not installed")


@pytest.fixture(scope="session")
def postgres():
    _need(servers.find_postgres(), "PostgreSQL")
    with contextlib.closing(servers.Postgres()) as server:
        yield server


@pytest.fixture(scope="session")
def start_redis():
    """Each deployment needs a Redis of its own, or its workers would take another's wake-ups."""
    _need(servers.find_redis(), "Redis")
    return lambda *options: contextlib.closing(servers.Redis(*options))
