import json
from math import log
from pathlib import Path

import pytest
from pytest import approx

from tests.support import workloads
from tests.support.deployment import WAIT

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_a_fit_from_submission_to_tables(api):
    response = api.post("/fits", json=workloads.tiny(name="lawn"), headers=WAIT)
    job, url = response.json(), response.headers["location"]
    assert (response.status_code, job["status"], job["name"], job["attempts"]) == (
        202,
        "succeeded",
        "lawn",
        1,
    )
    assert api.read(url) == job == api.read("/fits", params={"limit": 1})["items"][0]
    assert job["created_at"].endswith("Z")

    loglik = log(1 / 5) + 4 * log(4 / 5) + 2 * log(2 / 3) + log(1 / 3)
    assert api.read(f"{url}/result")["loglik"] == approx(loglik, abs=1e-4)
    assert job["progress"]["best_loglik"] == approx(loglik, abs=1e-4)
    download = api.get(f"{url}/cpts")
    assert download.headers["content-disposition"] == f'attachment; filename="cpts-{job["id"]}.json"'
    no_rain = download.json()["cpts"][1]["rows"][0]
    assert (no_rain["given"], no_rain["expected_count"]) == ({"rain": "no"}, approx(4))
    assert no_rain["probabilities"] == approx({"dry": 2 / 3, "wet": 1 / 3}, abs=1e-2)


def test_the_fitted_model_keeps_its_meta_and_can_be_posted_again(api):
    request = workloads.tiny()
    request["model"]["meta"] = meta = {"z": None, "a": [1, "\0", {"<b>": None}]}
    fit_id = api.submit(request)
    result, _ = api.outcome(fit_id)
    model = api.read(f"/fits/{fit_id}/model")
    assert model == result["model"]
    assert list(model["meta"].items()) == list(meta.items())
    again = api.fit(request | {"model": model, "options": {"restarts": 1, "max_iterations": 0}})
    assert again["loglik"] == approx(result["loglik"], rel=1e-12)


def test_a_large_body_gives_the_same_fit_and_the_same_refusals(api):
    """It is read in another process."""
    body, padding = json.dumps(workloads.tiny()), " " * 2**20
    fit_id = api.post("/fits", content=body + padding).json()["id"]
    assert api.outcome(fit_id)[0] == api.fit(workloads.tiny())
    bad = body.replace('"rows"', '"rowz"')
    assert api.post("/fits", content=bad + padding).json() == api.post("/fits", content=bad).json()


def test_a_short_body_with_large_tables_is_fitted_and_labelled(api):
    hidden = [{"name": name, "hidden": True, "cardinality": 500} for name in "ab"]
    variables = [hidden[0], hidden[1] | {"parents": ["a"]}, {"name": "rain", "parents": ["b"]}]
    fit_id = api.submit(workloads.tiny(model={"variables": variables}, options={"restarts": 1, "max_iterations": 1}))
    result, _ = api.outcome(fit_id)
    last_row = api.read(f"/fits/{fit_id}/cpts")["cpts"][1]["rows"][-1]
    assert list(last_row["probabilities"].values()) == result["model"]["variables"][1]["cpt"][-1]


def test_the_pieces_of_a_live_trace_make_up_the_whole(api, reference):
    fit_id, cursor, pieces, ended = api.submit(reference.request), "0", [], False
    while not ended:
        ended = api.read(f"/fits/{fit_id}", headers={"Prefer": "wait=0.2"})["finished_at"]
        page = api.read(f"/fits/{fit_id}/trace", params={"after": cursor})
        cursor, pieces = page["cursor"], pieces + page["items"]
    whole = {item["restart"]: [] for item in reference.outcome[1]}
    assert len(pieces) > len(whole)
    for piece in pieces:
        assert piece["first_iteration"] == len(whole[piece["restart"]])
        whole[piece["restart"]] += piece["loglik"]
    assert whole == {item["restart"]: item["loglik"] for item in reference.outcome[1]}
    assert {len(values) for values in whole.values()} == {reference.request["options"]["max_iterations"] + 1}


def test_the_examples_of_the_schema_run(api):
    body = api.read("/openapi.json")["paths"]["/fits"]["post"]["requestBody"]
    results = [api.fit(example["value"]) for example in body["content"]["application/json"]["examples"].values()]
    assert [result["converged"] for result in results] == [True, True]
    assert "swagger" in api.get("/docs").text


@pytest.mark.parametrize(
    "example, variable, expected",
    [("three_coins", 1, [0.5368, 0.6432]), ("pump_diagnosis", 2, approx([0.9, 0.15], abs=0.03))],
)
def test_the_example_files_give_what_they_should(api, example, variable, expected):
    result = api.fit(json.loads((EXAMPLES / f"{example}.json").read_text()))
    assert [round(row[0], 4) for row in result["model"]["variables"][variable]["cpt"]] == expected
