from datetime import datetime
from typing import NamedTuple

import pytest

from tests.support import workloads


class Reference(NamedTuple):
    request: dict
    outcome: tuple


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
