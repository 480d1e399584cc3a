import math
import pickle
import sys

import pandas as pd
import pytest
from pytest import approx

from cliquefit_client import Client, FitCancelledError, FitFailedError, RefusedError, network
from tests.support import workloads
from tests.support.servers import eventually

LAWN, DAYS = network([("rain", "grass")]), workloads.tiny()["data"]


def submit(client, request):
    return client.submit(request["model"], request["data"], **request["options"])


def test_a_fit_has_its_numbers_and_frames(client):
    seen = []
    fit = client.fit(LAWN, DAYS, name="lawn", on_progress=seen.append)
    assert fit.loglik == approx(math.log(0.2 * 0.8**4 * (2 / 3) ** 2 / 3))
    assert fit.cpts["grass"].loc["no", "wet"] == approx(1 / 3, abs=1e-4)
    assert fit.cpts["rain"].to_dict("records") == [approx({"no": 0.8, "yes": 0.2})]
    assert fit.trace[0]["loglik"][-1] == fit.loglik == seen[-1]["best_loglik"]
    assert client.fit(fit.model, DAYS, max_iterations=0).loglik == approx(fit.loglik)
    assert next(job for job in client.jobs("succeeded") if job.name == "lawn").id == fit.id


def test_two_parents_index_a_frame_in_their_order(client):
    records = [{"a": a, "b": b, "c": a and not b} for a in (False, True) for b in (False, True)]
    table = client.fit(network([("a", "c"), ("b", "c")]), records).cpts["c"]
    assert table.index.names == ["a", "b"]
    assert table["true"].idxmax() == ("true", "false")


def test_without_pandas_tables_are_dicts(client, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    assert client.fit(LAWN, DAYS).cpts["rain"]["rows"][0]["probabilities"] == approx({"no": 0.8, "yes": 0.2})


def test_other_sizes_and_gaussians_are_at_hand(client):
    values = [{"x": x} for x in (-1, 0, 1, 99, 100, 101, 100)]
    fit = client.fit({"type": "mixture", "components": range(1, 3), "continuous": ["x"]}, values, restarts=4)
    assert [row["means"]["x"] for row in fit.gaussians["continuous"]["rows"]] == approx([100, 0], abs=1e-6)
    assert fit.candidate(1).gaussians["continuous"]["rows"][0]["means"]["x"] == approx(400 / 7)


@pytest.mark.parametrize("name", ["lawn.json", "lawn.bif", "lawn.bifxml", "lawn.net", "lawn.XDSL"])
def test_a_saved_model_is_a_start(client, tmp_path, name):
    fit = client.fit(LAWN, DAYS)
    fit.save(tmp_path / name)
    assert client.fit(tmp_path / name, DAYS, max_iterations=0).loglik == approx(fit.loglik)
    assert client.read_model(tmp_path / name, hidden=["rain"])["variables"][0]["hidden"] is True


def test_predictions_line_up_with_the_frame_across_requests(client, monkeypatch, tmp_path):
    monkeypatch.setattr("cliquefit_client.fit._PREDICTED_AT_ONCE", 2)
    fit = client.fit(LAWN, DAYS)
    days = pd.DataFrame({"grass": ["wet", "dry", None]}, index=["mon", "tue", "wed"])
    prediction = fit.predict(days, targets=["rain"], impute=True)
    frame = prediction.to_pandas()
    assert frame["P(rain=yes)"].to_dict() == approx({"mon": 3 / 7, "tue": 0, "wed": 0.2}, abs=1e-4)
    assert frame.loc["wed", "imputed(grass)"] == "dry"
    assert prediction.loglik == approx(math.log(7 / 15 * 8 / 15), abs=1e-4)
    (tmp_path / "days.csv").write_text("grass\nwet\ndry\n")
    assert fit.predict(tmp_path / "days.csv").loglik == approx(prediction.loglik)
    assert fit.predict([{}], targets=["rain"]).rows[0]["posteriors"] == {"rain": approx({"no": 0.8, "yes": 0.2})}
    with pytest.raises(RefusedError, match="gras"):
        fit.predict([{"gras": "wet"}])


def test_a_job_is_waited_for_stopped_and_deleted(client):
    job = submit(client, workloads.endless())
    with pytest.raises(TimeoutError) as timeout:
        job.wait(0.2)
    assert job.id in timeout.value.__notes__[0]
    eventually(lambda: job.refresh() == "running" and job.progress["iterations"])
    assert client.job(job.id).stop().result["stop_reason"] == "stopped"
    job.delete()
    with pytest.raises(RefusedError) as refusal:
        client.job(job.id)
    assert refusal.value.code == "not_found"


def test_a_cancelled_or_failed_fit_raises(client):
    job = submit(client, workloads.endless())
    job.cancel()
    with pytest.raises(FitCancelledError):
        job.wait()
    with pytest.raises(FitFailedError) as failure:
        submit(client, workloads.entangled(causes=12, states=10)).wait()
    assert pickle.loads(pickle.dumps(failure.value)).code == "too_complex"


def test_a_misspelt_option_is_refused_in_the_services_words(client):
    with pytest.raises(RefusedError, match="/options/restart: Unknown field") as refusal:
        client.fit(LAWN, DAYS, restart=3)
    assert (refusal.value.status, refusal.value.errors[0]["pointer"]) == (422, "/options/restart")


def test_a_key_is_sent_and_a_body_over_the_limit_goes_as_a_file(deploy):
    url = str(deploy(api_keys="owner:sesame", max_body_bytes=1000, workers=1).start().api.base_url)
    with pytest.raises(RefusedError, match="API key"):
        Client(url).fit(LAWN, DAYS)
    assert Client(url, "sesame\n").fit(LAWN, DAYS | {"rows": DAYS["rows"] * 100}).result["data"]["rows"] == 500


def test_edges_make_a_network():
    model = network([("h", "a"), ("h", "b"), ("a", "b")], hidden={"h": range(2, 4)}, states={"a": ("lo", "hi")})
    assert model["variables"] == [
        {"name": "h", "parents": [], "hidden": True, "cardinality": [2, 3]},
        {"name": "a", "parents": ["h"], "states": ["lo", "hi"]},
        {"name": "b", "parents": ["h", "a"]},
    ]
    with pytest.raises(ValueError, match="'H'"):
        network([("h", "a")], hidden={"H": 2})
