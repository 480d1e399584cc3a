import json

import pytest

from tests.support import workloads
from tests.support.deployment import WAIT

TINY = workloads.tiny()


def problem(response, status):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert len(response.content) < 10_000
    assert response.json()["status"] == status
    return response.json()


def variables(*variables):
    return {"model": {"variables": list(variables)}}


@pytest.mark.parametrize(
    "change, code, pointer",
    [
        ({"option": {}}, "invalid_request", "/option"),
        ({"a/b~": 1}, "invalid_request", "/a~1b~0"),
        ({"x" * 100_000: 1}, "invalid_request", f"/{'x' * 60}…"),
        ({"name": "a\0b"}, "invalid_request", "/name"),
        ({"options": {"restarts": "3"}}, "invalid_request", "/options/restarts"),
        (variables({"name": "rain"}, {"parents": []}), "invalid_request", "/model/variables/1/name"),
        (variables({"name": "rain", "states": ["a", []]}), "invalid_request", "/model/variables/0/states/1"),
        (variables({"name": "snow"}), "missing_column", "/model/variables/0"),
        (variables({"name": "rain", "states": ["yes", "never"]}), "unknown_state", "/data"),
    ],
    ids=range(9),
)
def test_a_refusal_points_at_its_cause(api, change, code, pointer):
    refusal = problem(api.post("/fits", json=TINY | change), 422)
    assert refusal["code"] == code
    assert refusal["errors"][0]["pointer"].startswith(pointer)


@pytest.mark.parametrize(
    "body",
    [
        b"null",
        b"[1,",
        b'{"a":' * 50_000,
        b'{"options": {"tolerance": Infinity}}',
        json.dumps(TINY | {"options": {"tolerance": 7}}).replace("7", "1e999").encode(),
        json.dumps(TINY | {"name": "\udc00"}).encode(),
        json.dumps(TINY).encode("utf-16"),
        b"9" * 100_000,
        json.dumps(dict.fromkeys(map(str, range(200_000)))).encode(),
    ],
    ids=range(9),
)
def test_an_unreadable_body_is_an_invalid_request(api, body):
    assert problem(api.post("/fits", content=body), 422)["code"] == "invalid_request"


def test_a_byte_order_mark_is_allowed(api):
    assert api.post("/fits", content=json.dumps(TINY).encode("utf-8-sig")).status_code == 202


@pytest.mark.parametrize(
    "method, path, status, named",
    [
        ("GET", "/fits?limit=0", 422, "limit"),
        ("GET", "/fits?state=running", 422, "state"),
        ("GET", "/fits?after=yesterday", 422, "after"),
        ("GET", "/fits/x/trace?after=99999999999999999999", 422, "after"),
        ("GET", "/fits/x/result?size=2", 422, "takes candidate"),
        ("GET", "/fits/x/result?candidate=2", 404, "no fit"),
        ("GET", "/fits/%00", 404, "no fit"),
        ("GET", "/nowhere", 404, "/docs"),
        ("PUT", "/fits", 405, "Method"),
    ],
)
def test_a_bad_address_is_a_problem(api, method, path, status, named):
    assert named in problem(api.request(method, path), status)["detail"]


@pytest.mark.parametrize(
    "change, limit",
    [
        (variables(*({"name": f"v{n}"} for n in range(20_001))), "20,000"),
        (variables({"name": "rain"}, {"name": "h", "hidden": True, "cardinality": 10**12}), "10,000,000"),
        (variables({"name": "rain", "states": [0] * 10_000_001}), "10,000,000"),
        ({"options": {"restarts": 10_001}}, "10,000"),
        ({"options": {"max_iterations": 10**30}}, "10,000,000"),
    ],
    ids=["variables", "cells", "states", "restarts", "iterations"],
)
def test_a_request_past_a_limit_is_told_the_limit(api, change, limit):
    refusal = problem(api.post("/fits", json=TINY | change), 422)
    assert refusal["code"] == "too_large"
    assert limit in refusal["detail"]


@pytest.mark.parametrize("framing", [b"".join, iter], ids=["with a length", "chunked"])
def test_a_body_past_the_limit_is_refused(api, framing):
    assert problem(api.post("/fits", content=framing([b" " * 2**20] * 33)), 413)["code"] == "too_large"


def test_what_shows_only_in_the_run_fails_the_job(api):
    job = api.post("/fits", json=workloads.entangled(causes=24, states=5), headers=WAIT).json()
    assert (job["status"], job["error"]["code"], job["attempts"]) == ("failed", "too_complex", 1)
    assert problem(api.get(f"/fits/{job['id']}/result"), 409)["code"] == "conflict"


def test_limits_are_settings(deploy):
    api = deploy(workers=1, max_waiting_fits=1, max_restarts=3, time_limit_seconds=1).start().api
    assert problem(api.post("/fits", json=workloads.endless(restarts=4)), 422)["code"] == "too_large"
    first = api.start(workloads.endless(time_limit_seconds=3600))
    refused = [response for _ in range(4) if (response := api.post("/fits", json=workloads.endless())).is_error]
    assert problem(refused[0], 429)["code"] == "overloaded"
    assert int(refused[0].headers["retry-after"]) > 0
    assert api.outcome(first)[0]["stop_reason"] == "time_limit"
