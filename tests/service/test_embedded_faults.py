"""Real signals in mid-fit. Whatever happens, the result and the trace are those of an undisturbed run."""

import os
import resource
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from sqlalchemy import text

from tests.support import workloads
from tests.support.deployment import WAIT
from tests.support.servers import eventually

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it sets another process's limits")


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_killed_worker_is_replaced_without_waiting_for_its_lease(deploy, reference):
    service = deploy(workers=1, lease_seconds=3600).start()
    fit_id = service.api.start(reference.request)
    os.kill(service.holder(fit_id), signal.SIGKILL)
    assert service.api.outcome(fit_id) == reference.outcome
    assert service.api.job(fit_id)["attempts"] == 2


def test_a_fit_outlives_the_whole_service(deploy, reference):
    service = deploy(workers=1, lease_seconds=2).start()
    fit_id = service.api.start(reference.request)
    service.kill(service.server)
    service.serve(threads=1)
    assert service.api.outcome(fit_id) == reference.outcome
    assert service.api.job(fit_id)["attempts"] == 2


@pytest.mark.parametrize(
    "send, number",
    [(os.kill, signal.SIGTERM), (os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL)],
    ids=["SIGTERM", "Ctrl-C", "only the API is killed"],
)
def test_workers_hand_back_their_fits_and_exit_with_the_service(deploy, reference, send, number):
    service = deploy(workers=2, lease_seconds=3600).start()
    fit_id = service.api.start(reference.request)
    children = psutil.Process(service.server.pid).children()
    send(service.server.pid, number)
    service.server.wait(30)
    eventually(lambda: all(map(is_gone, children)))
    assert "fit ended" not in service.log()
    assert "Traceback" not in service.log()
    service.serve(workers=1)
    assert service.api.outcome(fit_id) == reference.outcome
    assert service.api.job(fit_id)["attempts"] == 1


def test_a_machine_that_sleeps_past_the_lease_loses_no_worker(deploy):
    service = deploy(workers=1, lease_seconds=2).start()
    fit_id = service.api.start(workloads.endless())
    os.killpg(service.server.pid, signal.SIGSTOP)
    time.sleep(3)
    # The sweeper wakes first, and finds the lease run out.
    os.kill(service.server.pid, signal.SIGCONT)
    service.api.read(f"/fits/{fit_id}", headers={"Prefer": "wait=0.3"})
    os.killpg(service.server.pid, signal.SIGCONT)
    service.api.post(f"/fits/{fit_id}/stop")
    assert (service.api.ended(fit_id)["status"], service.api.job(fit_id)["attempts"]) == ("succeeded", 1)


def test_a_fit_that_keeps_killing_its_worker_fails_alone(deploy):
    service = deploy(workers=2).start()
    api, killed = service.api, []
    bystander, killer = api.start(workloads.endless()), api.start(workloads.endless())
    while len(killed) < 3:
        killed.append(eventually(lambda: (pid := service.holder(killer)) not in killed and pid))
        os.kill(killed[-1], signal.SIGKILL)
    assert api.ended(killer)["error"]["code"] == "worker_lost"
    api.post(f"/fits/{bystander}/stop")
    assert (api.ended(bystander)["status"], api.job(bystander)["attempts"]) == ("succeeded", 1)


@linux_only
def test_a_fit_that_runs_out_of_memory_fails_alone(deploy):
    service = deploy(workers=1, threads=1).start()
    service.api.fit(workloads.tiny())
    (worker,) = psutil.Process(service.server.pid).children()
    worker.rlimit(resource.RLIMIT_AS, (worker.memory_info().vms + 2**26, resource.RLIM_INFINITY))
    job = service.api.ended(service.api.submit(workloads.entangled(causes=8, states=9)))
    assert (job["status"], job["error"]["code"], job["attempts"]) == ("failed", "too_complex", 1)
    assert "ran out of memory" in job["error"]["detail"]
    assert service.api.fit(workloads.tiny())["converged"]
    assert not is_gone(worker)


@linux_only
def test_a_full_disk_refuses_new_fits_and_loses_none(deploy, reference):
    service = deploy(workers=1).start()
    api, server = service.api, psutil.Process(service.server.pid)
    stored = api.submit(workloads.tiny())
    outcome, running = api.outcome(stored), api.start(reference.request)

    def limit_files_to(size):
        for process in (server, *server.children()):
            process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    limit_files_to((service.folder / "cliquefit.db-wal").stat().st_size)
    refusal = api.post("/fits", json=workloads.counted(1))
    assert (refusal.status_code, refusal.json()["code"]) == (503, "unavailable")
    assert "retry-after" in refusal.headers
    assert api.outcome(stored) == outcome
    eventually(lambda: service.log().count("database unavailable") > 3)

    limit_files_to(resource.RLIM_INFINITY)
    assert api.outcome(running) == reference.outcome
    assert [job["id"] for job in api.read("/fits")["items"]] == [running, stored]
    with service.database.read() as connection:
        assert connection.scalar(text("PRAGMA integrity_check")) == "ok"


def test_a_shutdown_answers_the_requests_that_wait(deploy):
    service = deploy(workers=1).start()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(service.api.post, "/fits", json=workloads.endless(), headers=WAIT)
        eventually(lambda: "fit claimed" in service.log())
        service.server.terminate()
        assert (waiting.result().status_code, waiting.result().json()["status"]) == (202, "running")
    assert service.server.wait(30) == 0
