import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from app.waiting import seconds_to_wait
from tests.support import workloads
from tests.support.servers import eventually


def test_concurrent_repeats_of_a_post_are_one_fit(api):
    key = {"Idempotency-Key": str(uuid.uuid4())}
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: api.post("/fits", json=workloads.tiny(), headers=key), range(8)))
    assert len({(answer.status_code, answer.headers["location"]) for answer in answers}) == 1
    assert api.post("/fits", json=workloads.tiny(options={"seed": 1}), headers=key).status_code == 409


def test_stop_keeps_the_best_model(api):
    fit_id = api.start(workloads.endless())
    assert api.get(f"/fits/{fit_id}/cpts").status_code == 409
    assert api.post(f"/fits/{fit_id}/stop").status_code == 200
    result, trace = api.outcome(fit_id)
    assert (result["stop_reason"], result["converged"]) == ("stopped", False)
    assert trace[result["best_restart"]]["loglik"][-1] == pytest.approx(result["loglik"])


def test_even_the_shortest_time_limit_gives_a_model(api):
    assert api.fit(workloads.endless(time_limit_seconds=1e-9))["stop_reason"] == "time_limit"


@pytest.mark.parametrize("method, suffix, status", [("POST", "/cancel", 200), ("DELETE", "", 404)])
def test_cancel_and_delete_free_the_worker_and_the_waiters(shared_service, api, method, suffix, status):
    fit_id = api.start(workloads.endless())
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(api.get, f"/fits/{fit_id}", headers={"Prefer": "wait=60"})
        assert api.request(method, f"/fits/{fit_id}{suffix}").is_success
        answer = waiting.result(30)
    assert answer.status_code == status
    assert status == 404 or answer.json()["status"] == "cancelled"
    eventually(lambda: any(fit_id in line and "dropped" in line for line in shared_service.log().splitlines()))


def test_fits_take_turns_and_give_the_same_result(api, reference):
    long = [api.submit(workloads.endless(seed=seed)) for seed in range(5)]
    assert api.outcome(api.submit(reference.request)) == reference.outcome
    assert {(api.job(fit_id)["status"], api.job(fit_id)["attempts"]) for fit_id in long} == {("running", 1)}
    # More fits than workers, so one of them is stopped while it waits for its turn.
    for fit_id in long:
        api.post(f"/fits/{fit_id}/stop")
    assert {api.outcome(fit_id)[0]["stop_reason"] for fit_id in long} == {"stopped"}


def test_metrics_count_what_the_workers_did(api):
    def sample(name, **labels):
        families = text_string_to_metric_families(api.get("/metrics").text)
        return next(s.value for f in families for s in f.samples if (s.name, s.labels) == (name, labels))

    def counts():
        return [
            sample("cliquefit_fits_ended_total", status="succeeded"),
            sample("cliquefit_run_seconds_count", status="succeeded"),
            sample("cliquefit_wait_seconds_count"),
            sample("cliquefit_fits_running"),
        ]

    before = counts()
    api.fit(workloads.tiny())
    api.start(workloads.endless())
    eventually(lambda: [now - then for now, then in zip(counts(), before, strict=True)] == [1, 1, 2, 1])


@pytest.mark.parametrize(
    "header, seconds",
    [
        ("wait=5", 5),
        ('respond-async, Wait = "7"', 7),
        ("wait=" + "9" * 5000, 60),
        ("wait=-1", 0),
        ("await=3", 0),
    ],
    ids=range(5),
)
def test_the_wait_preference_is_read_leniently(header, seconds):
    assert seconds_to_wait(header) == seconds
