import contextlib
from datetime import datetime
from typing import NamedTuple

import pytest

from tests.support import workloads
from tests.support.deployment import Deployment


class Reference(NamedTuple):
    request: dict
    outcome: tuple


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


@pytest.fixture(scope="session")
def reference(shared_service):
    """A fit long enough on this machine to be caught in the middle, and what it gives when left alone."""
    api, iterations = shared_service.api, 500
    while True:
        request = workloads.counted(iterations)
        job = api.ended(api.submit(request))
        took = datetime.fromisoformat(job["finished_at"]) - datetime.fromisoformat(job["started_at"])
        if took.total_seconds() >= 1.5:
            return Reference(request, api.outcome(job["id"]))
        iterations = round(iterations * min(10, 2 / took.total_seconds()))


@pytest.fixture
def deploy(tmp_path):
    with contextlib.ExitStack() as stack:
        yield lambda **settings: stack.enter_context(Deployment(tmp_path, **settings))
