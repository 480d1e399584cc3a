"""A `cliquefit serve` of the benchmark's own, with default settings, on loopback."""

import contextlib
import tempfile

import psutil

from benchmarks.memory import peak_of
from tests.support.deployment import START_SECONDS, WAIT, Deployment
from tests.support.servers import eventually
from worker.settings import Settings

WORKERS = Settings.model_fields["workers"].default_factory()


@contextlib.contextmanager
def fresh_service():
    with tempfile.TemporaryDirectory() as folder, Deployment(folder) as service:
        restart(service)
        yield service


def restart(service):
    """New processes on the same database. Waits for every worker, since one that is loading takes a core."""
    if service.server:
        service.kill(service.server)
    (service.folder / "log").write_text("")
    service.serve()
    eventually(lambda: service.log().count("worker ready") == WORKERS, START_SECONDS)


def processes(service):
    server = psutil.Process(service.server.pid)
    return [server, *server.children(recursive=True)]


def peaks(service):
    """Of each of its processes, in MB."""
    return [peak_of(process.pid) for process in processes(service)]


def upload(api, content):
    """Returns the `data` for a request."""
    return {"dataset_id": api.post("/datasets", content=content).raise_for_status().json()["id"]}


def upload_file(api, path):
    with path.open("rb") as file:
        return upload(api, iter(lambda: file.read(2**20), b""))


def fit(api, body):
    """From POST to result. Returns the fit's id and the result, not yet decoded."""
    job = api.post("/fits", content=body, headers=WAIT).raise_for_status().json()
    if not job["finished_at"]:
        api.ended(job["id"])
    return job["id"], api.get(f"/fits/{job['id']}/result").raise_for_status()
