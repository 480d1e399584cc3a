import csv
import gzip
import io
import math

import pytest
from pytest import approx

from core.formats import FORMATS
from tests.support import workloads

CSV = {"Accept": "text/csv"}
TINY = "rain;grass\nyes;wet\nno;dry\nno;dry\nno;wet\nno;\n"


def upload(api, content, **options):
    response = api.post("/datasets", content=content, **options)
    assert response.status_code == 201, response.text
    return response.json()


def problem(response):
    return response.status_code, response.json()["code"]


def fitted(api, request):
    job = api.ended(api.submit(request))
    assert job["status"] == "succeeded", job
    return f"/fits/{job['id']}"


def test_a_file_gives_the_fit_of_the_same_cells_inline(api):
    request = workloads.latent_classes(rows=300, restarts=2)
    csv.writer(file := io.StringIO()).writerows([request["data"]["columns"], *request["data"]["rows"]])
    dataset = upload(api, gzip.compress(file.getvalue().encode()))
    assert api.fit(request | {"data": {"dataset_id": dataset["id"]}}) == api.fit(request)


def test_an_upload_says_how_it_was_read(api):
    dataset = upload(api, "a;x\nyes;1,5\nNA;-2\nno;\nyes;10\n", params={"name": "trial"})
    assert (dataset["name"], dataset["rows"]) == ("trial", 4)
    assert dataset["columns"] == [
        {"name": "a", "missing": 1, "distinct": 2, "labels": ["no", "yes"]},
        {"name": "x", "missing": 1, "distinct": 3, "labels": ["-2", "1.5", "10"], "minimum": -2, "maximum": 10},
    ]
    assert api.read(f"/datasets/{dataset['id']}") == dataset
    numbers = upload(api, "x\n" + "".join(f"{n}.5\n" for n in range(2000)))
    assert numbers["columns"] == [{"name": "x", "missing": 0, "distinct": 2000, "minimum": 0.5, "maximum": 1999.5}]
    page = api.read("/datasets", params={"limit": 1})
    assert page["items"][0]["id"] == numbers["id"]
    assert api.read("/datasets", params={"after": page["next"]})["items"][0]["id"] == dataset["id"]


def test_a_fit_is_checked_against_its_dataset_at_once(api):
    data = {"dataset_id": upload(api, TINY.replace("grass", "gras"))["id"]}
    assert problem(api.post("/fits", json=workloads.tiny(data=data))) == (422, "missing_column")
    assert problem(api.post("/fits", json=workloads.tiny(data={"dataset_id": "0" * 32}))) == (404, "not_found")
    assert problem(api.post("/datasets", content="a,a\n1,2\n")) == (422, "invalid_data")


@pytest.mark.parametrize("format", FORMATS)
def test_a_fitted_network_goes_out_and_comes_back(api, format):
    fit = fitted(api, workloads.tiny())
    exported = api.get(f"{fit}/model", params={"format": format})
    assert exported.headers["content-disposition"].endswith(f'{FORMATS[format].extension}"')
    back = api.post("/networks/import", params={"format": format}, content=exported.content).json()
    assert [own["cpt"] for own in back["variables"]] == [own["cpt"] for own in api.read(f"{fit}/model")["variables"]]
    assert problem(api.post("/networks/import", params={"format": format}, content="{")) == (422, "invalid_model")


def test_predictions_and_tables_as_json_and_csv(api):
    fit = fitted(api, workloads.tiny())
    query = {"data": {"dataset_id": upload(api, "grass\nwet\n?\n")["id"]}, "targets": ["rain"]}
    rows = api.post(f"{fit}/predict", json=query).json()["rows"]
    assert [row["posteriors"]["rain"]["yes"] for row in rows] == approx([3 / 7, 1 / 5], abs=1e-3)
    table = list(csv.DictReader(api.post(f"{fit}/predict", json=query, headers=CSV).text.splitlines()))
    assert [float(row["P(rain=yes)"]) for row in table] == [row["posteriors"]["rain"]["yes"] for row in rows]

    cells = list(csv.DictReader(api.get(f"{fit}/cpts", headers=CSV).text.splitlines()))
    assert list(cells[3].values())[:3] == ["grass", "rain=no", "wet"]
    assert float(cells[3]["probability"]) == approx(1 / 3, abs=1e-3)
    assert "cpts" in api.read(f"{fit}/cpts", headers={"Accept": "text/csv;q=0.5, application/json"})


@pytest.mark.parametrize(
    "model",
    [
        {"type": "kmeans", "clusters": 2, "columns": ["x", "y"]},
        {"type": "mixture", "components": 2, "continuous": ["x", "y"], "categorical": ["c"]},
    ],
    ids=["kmeans", "mixture"],
)
def test_predicting_the_fitted_rows_gives_the_fits_likelihood(api, model):
    rows = [[n % 2 * 9 + math.sin(n), math.cos(3 * n) if n % 7 else None, n % 3, 1 + n % 4] for n in range(60)]
    data = {"columns": ["x", "y", "c", "n"], "rows": rows, "weight_column": "n"}
    fit = fitted(api, {"model": model, "data": data, "options": {"restarts": 1, "bootstrap": 3}})
    assert api.post(f"{fit}/predict", json={"data": data}).json()["loglik"] == approx(
        api.read(f"{fit}/result")["loglik"]
    )
    cells = csv.DictReader(api.get(f"{fit}/cpts", headers=CSV).text.splitlines())
    first = api.read(f"{fit}/cpts")["gaussians"][0]["rows"][0]
    cell = next(cell for cell in cells if cell["mean"])
    assert (float(cell["mean"]), float(cell["upper"])) == (first["means"]["x"], first["intervals"]["x"][1])
    assert problem(api.get(f"{fit}/model", params={"format": "bif"})) == (422, "unsupported")


def test_owners_and_limits(deploy):
    api = deploy(api_keys="ann:a,bob:b", max_dataset_bytes=1000, prediction_seconds=0.001, workers=1).start().api
    api.headers["Authorization"], bob = "Bearer a", {"Authorization": "Bearer b"}
    request = workloads.tiny(data={"dataset_id": upload(api, TINY)["id"]})
    query = {"data": request["data"]}
    fit = fitted(api, request)
    assert api.post("/fits", json=request, headers=bob).status_code == 404
    assert api.post(f"{fit}/predict", json=query, headers=bob).status_code == 404

    assert problem(api.post("/datasets", content=iter([b"a\n" * 400] * 2))) == (413, "too_large")
    assert problem(api.post("/datasets", content=gzip.compress(b"a\n" * 800))) == (422, "too_large")
    assert problem(api.post(f"{fit}/predict", json=query)) == (422, "too_complex")
