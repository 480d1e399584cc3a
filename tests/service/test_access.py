import json
import secrets

import pytest

from tests.support import workloads


def test_keys_keep_owners_apart_and_stay_out_of_the_log(deploy):
    ann, ann_too, bob = (secrets.token_urlsafe() for _ in range(3))
    service = deploy(api_keys=f"ann:{ann}, ann:{ann_too},bob:{bob}", workers=1, log_level="debug").start()
    api = service.api
    for credentials in ("", "Bearer", f"Bearer {ann}x", f"Basic {ann}", "Bearer é".encode()):
        for path in ("/fits", "/metrics", "/fits/x/result"):
            refusal = api.get(path, headers={"Authorization": credentials})
            assert (refusal.status_code, refusal.headers["www-authenticate"]) == (401, "Bearer")
    assert api.post("/fits", json=workloads.tiny()).json()["code"] == "unauthorized"
    assert api.get("/healthz", headers={"Host": "fits.example"}).status_code == 200

    api.headers["Authorization"] = f"Bearer {ann}"
    fit_id = api.submit(workloads.tiny(name="confidential"))
    api.headers["Authorization"] = f"Bearer {ann_too}"
    api.outcome(fit_id)
    api.headers["Authorization"] = f"Bearer {bob}"
    assert api.read("/fits")["items"] == []
    reads = [api.get(f"/fits/{fit_id}{part}") for part in ("", "/trace", "/result", "/cpts", "/model")]
    writes = [
        api.post(f"/fits/{fit_id}/stop"),
        api.post(f"/fits/{fit_id}/cancel"),
        api.delete(f"/fits/{fit_id}"),
    ]
    assert {response.status_code for response in reads + writes} == {404}

    events = [json.loads(line) for line in service.log().splitlines()]
    assert {"fit accepted", "fit claimed"} <= {event["event"] for event in events if event.get("fit") == fit_id}
    assert [word for word in (ann, bob, "confidential", "grass") if word in service.log()] == []


@pytest.mark.parametrize(
    "headers, status",
    [
        ({"Host": "fits.example"}, 403),
        ({"Host": "localhost.fits.example"}, 403),
        ({"Host": "[broken"}, 403),
        ({"Origin": "https://fits.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:8000", "Origin": "http://localhost:3000"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Host": "[::1]:8000"}, 202),
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000", "Sec-Fetch-Site": "same-origin"}, 202),
    ],
)
def test_without_keys_other_sites_are_refused(api, headers, status):
    assert api.post("/fits", json=workloads.tiny(), headers=headers).status_code == status


def test_without_keys_a_foreign_host_name_reads_nothing(api):
    assert api.get("/fits", headers={"Host": "fits.example"}).json()["code"] == "forbidden"


def test_behind_a_gateway_any_host_name_will_do(deploy):
    api = deploy(behind_gateway=True, workers=1).start().api
    assert api.get("/fits", headers={"Host": "fits.example"}).status_code == 200
