"""The API, Celery workers, PostgreSQL and Redis, each harmed in mid-fit."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import workloads
from tests.support.deployment import START_SECONDS, WAIT, Deployment
from tests.support.servers import eventually
from worker import broker


@pytest.fixture(scope="module")
def redis(start_redis):
    with start_redis() as server:
        yield server


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, postgres, redis):
    """Two workers of one process each. Every test leaves it whole."""
    settings = {"database_url": postgres.new_database(), "broker_url": redis.url, "workers": 1}
    with Deployment(tmp_path_factory.mktemp("cluster"), lease_seconds=2, **settings) as deployment:
        deployment.start(celery_workers=2)
        eventually(lambda: deployment.log().count("worker ready") == 2, START_SECONDS)
        yield deployment


@pytest.fixture
def fit(cluster, reference):
    return cluster.api.start(reference.request)


@pytest.fixture
def attempts(cluster, reference):
    """How many attempts a fit took, once it has given the undisturbed result."""

    def attempts(fit_id):
        assert cluster.api.outcome(fit_id) == reference.outcome
        return cluster.api.job(fit_id)["attempts"]

    return attempts


def replace_worker_of(cluster, fit_id):
    (worker,) = (worker for worker in cluster.workers if worker.pid == os.getpgid(cluster.holder(fit_id)))
    cluster.workers.remove(worker)
    cluster.add_worker()
    return worker


def test_a_pool_child_is_killed(cluster, fit, attempts):
    os.kill(cluster.holder(fit), signal.SIGKILL)
    assert attempts(fit) == 2


def test_a_whole_worker_is_killed(cluster, fit, attempts):
    cluster.kill(replace_worker_of(cluster, fit))
    assert attempts(fit) == 2


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["its main process", "all its processes"])
def test_a_worker_told_to_end_hands_its_fit_over(cluster, send):
    fit_id = cluster.api.start(workloads.endless())
    worker = replace_worker_of(cluster, fit_id)
    send(worker.pid, signal.SIGTERM)
    assert worker.wait(30) == 0
    eventually(lambda: cluster.holder(fit_id))
    cluster.api.post(f"/fits/{fit_id}/stop")
    assert (cluster.api.ended(fit_id)["status"], cluster.api.job(fit_id)["attempts"]) == ("succeeded", 1)


def test_a_worker_is_frozen_past_its_lease_and_thawed(cluster, fit, attempts):
    frozen = cluster.holder(fit)
    group = os.getpgid(frozen)
    os.killpg(group, signal.SIGSTOP)
    try:
        eventually(lambda: cluster.holder(fit) not in (frozen, None))
    finally:
        os.killpg(group, signal.SIGCONT)
    assert attempts(fit) == 2
    eventually(lambda: any(fit in line and "dropped" in line for line in cluster.log().splitlines()))


def test_the_api_is_killed(cluster, fit, attempts):
    cluster.kill(cluster.server)
    cluster.serve()
    assert attempts(fit) == 1


@pytest.mark.parametrize("harm, cure", [("close", "start"), ("freeze", "thaw")])
def test_fits_are_accepted_and_finished_while_redis_is_away(cluster, redis, fit, attempts, harm, cure):
    getattr(redis, harm)()
    try:
        accepted = cluster.api.submit(workloads.tiny())
        assert cluster.api.is_ready()
        assert attempts(fit) == 1
        cluster.api.outcome(accepted)
        unannounced = cluster.api.submit(workloads.tiny())
    finally:
        getattr(redis, cure)()
    assert cluster.api.outcome(unannounced) == cluster.api.outcome(accepted)


def test_postgres_is_away_for_longer_than_a_lease(cluster, postgres, fit, attempts):
    postgres.stop()
    try:
        refusal = cluster.api.post("/fits", json=workloads.tiny())
        assert (refusal.status_code, cluster.api.is_ready()) == (503, False)
        assert cluster.api.get("/healthz").status_code == 200
        # Three sweepers and the worker complain about nine times a second.
        complaints = cluster.log().count("database unavailable")
        eventually(lambda: cluster.log().count("database unavailable") > complaints + 25)
    finally:
        postgres.start()
    assert attempts(fit) == 1


def test_repeated_messages_run_nothing_twice(cluster, redis, fit, attempts):
    with broker.make_celery(redis.url) as celery:
        for _ in range(20):
            celery.send_task(broker.TASK, ignore_result=True)
    assert attempts(fit) == 1
    assert sum(fit in line and "fit claimed" in line for line in cluster.log().splitlines()) == 1


def test_waiting_requests_hold_no_connections(cluster, postgres):
    """Far more wait than the pool has connections, and the service still answers."""
    api = cluster.api
    key = {"Idempotency-Key": "crowd"}
    request = workloads.endless(rows=50)
    fit_id = api.post("/fits", json=request, headers=key).json()["id"]
    with ThreadPoolExecutor(60) as pool:
        waiting = [pool.submit(api.post, "/fits", json=request, headers=key | WAIT) for _ in range(60)]
        eventually(lambda: sum(fit_id in line and "accepted" in line for line in cluster.log().splitlines()) > 60)
        ((connections,),) = postgres.execute("SELECT count(*) FROM pg_stat_activity WHERE datname LIKE 'test%'")
        assert connections < 30
        api.post(f"/fits/{fit_id}/cancel")
        assert {answer.result().json()["status"] for answer in waiting} == {"cancelled"}
