import contextlib
import os
import shutil

import pytest

pytest.register_assert_rewrite("tests.support")

from tests.support import servers  # noqa: E402
from tests.support.deployment import Deployment  # noqa: E402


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


@pytest.fixture(scope="session")
def chromium():
    found = shutil.which("chromium") or shutil.which("google-chrome")
    _need(found, "Chromium")
    return found


@pytest.fixture(scope="session")
def shared_service(tmp_path_factory):
    """With default settings, for the tests that harm nothing."""
    with Deployment(tmp_path_factory.mktemp("service")) as deployment:
        yield deployment.start()


@pytest.fixture
def api(shared_service):
    yield shared_service.api
    for status in ("queued", "running"):
        for job in shared_service.api.read("/fits", params={"status": status})["items"]:
            shared_service.api.post(f"/fits/{job['id']}/cancel")


@pytest.fixture
def deploy(tmp_path):
    with contextlib.ExitStack() as stack:
        yield lambda **settings: stack.enter_context(Deployment(tmp_path, **settings))
