"""The installed `cliquefit` command as real processes, and a caller to talk to them."""

import contextlib
import os
import signal
import subprocess
import sys
from pathlib import Path

import httpx
from sqlalchemy import select

from store.queue import IS_HELD
from store.tables import fits
from tests.support.servers import eventually, free_port
from worker.settings import Settings

COMMAND = str(Path(sys.executable).with_name("cliquefit"))
WAIT = {"Prefer": "wait=60"}
# Long enough for the very first start, which compiles the kernels.
START_SECONDS = 300

# The processes below are in sessions of their own, so a run that is told to end must unwind and kill them.
signal.signal(signal.SIGTERM, signal.default_int_handler)


def environment(**settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("CLIQUEFIT_")}
    return inherited | {f"CLIQUEFIT_{name.upper()}": str(value) for name, value in settings.items()}


class Caller(httpx.Client):
    def submit(self, request):
        response = self.post("/fits", json=request)
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def job(self, fit_id):
        return self.read(f"/fits/{fit_id}")

    def read(self, path, **options):
        response = self.get(path, **options)
        assert response.status_code == 200, response.text
        return response.json()

    def ended(self, fit_id):
        def job_if_ended():
            job = self.read(f"/fits/{fit_id}", headers=WAIT)
            return job["finished_at"] and job

        return eventually(job_if_ended, 120)

    def outcome(self, fit_id):
        """The result and the trace: all that a disturbed fit must share with an undisturbed one."""
        job = self.ended(fit_id)
        assert job["status"] == "succeeded", job
        return self.read(f"/fits/{fit_id}/result"), self.read(f"/fits/{fit_id}/trace")["items"]

    def fit(self, request):
        return self.outcome(self.submit(request))[0]

    def start(self, request):
        """Submit a fit, and return once it has saved a checkpoint."""
        fit_id = self.submit(request)
        eventually(lambda: self.job(fit_id)["progress"]["iterations"])
        return fit_id

    def is_ready(self):
        with contextlib.suppress(httpx.TransportError):
            return self.get("/readyz").status_code == 200


class Deployment(contextlib.AbstractContextManager):
    """Each process leads a process group of its own, and all of them log to one file."""

    def __init__(self, folder, command=COMMAND, **settings):
        self.folder, self.command, self.settings = Path(folder), command, {"data_dir": folder, **settings}
        self.port = free_port()
        self.api = Caller(base_url=f"http://127.0.0.1:{self.port}", timeout=120, trust_env=False)
        self.server, self.workers, self._processes = None, [], []
        self.database = Settings(data_dir=folder, database_url=settings.get("database_url")).open_database()

    def launch(self, *arguments, variables=None, **settings):
        with (self.folder / "log").open("ab") as log:
            process = subprocess.Popen(
                [self.command, *arguments],
                env=environment(**self.settings | settings) | (variables or {}),
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._processes.append(process)
        return process

    def start(self, celery_workers=1):
        if "database_url" in self.settings:
            assert self.launch("migrate").wait() == 0, self.log()
        if "broker_url" in self.settings:
            for _ in range(celery_workers):
                self.add_worker()
        self.serve()
        return self

    def serve(self, **settings):
        self.server = self.launch("serve", "--port", str(self.port), **settings)
        self.await_ready()

    def await_ready(self):
        eventually(lambda: self.server.poll() is not None or self.api.is_ready(), START_SECONDS)
        assert self.server.poll() is None, self.log()

    def add_worker(self, **settings):
        self.workers.append(self.launch("worker", **settings))
        return self.workers[-1]

    def holder(self, fit_id):
        """The id of the process that is running a fit, if any is."""
        with self.database.read() as connection:
            return connection.scalar(select(fits.c.worker_pid).where(fits.c.id == fit_id, IS_HELD))

    def kill(self, process):
        """With all its children, as when its machine dies."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        self._processes.remove(process)

    def log(self):
        return (self.folder / "log").read_text()

    def __exit__(self, *_):
        for process in list(self._processes):
            self.kill(process)
        self.api.close()
        self.database.close()
        # Pytest shows it if a test has failed.
        with contextlib.suppress(FileNotFoundError):
            if "PYTEST_CURRENT_TEST" in os.environ:
                print(self.log()[-6000:])
