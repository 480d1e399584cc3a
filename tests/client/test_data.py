"""Every kind of table gives the same fit, sent in the request or uploaded."""

import math
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pytest import approx

from cliquefit_client import RefusedError
from cliquefit_client.models import format_of
from core.formats import FORMATS

AWKWARD = 'a,"b";\nc'
COLUMNS = {
    "whole": [1, None, 2, 2],
    "real": [1.0, 2.0, math.nan, 2.0],
    "flag": [True, False, False, None],
    "label": [None, AWKWARD, "None", "None"],
    "day": [date(2026, 1, 1), None, date(2026, 1, 2), date(2026, 1, 2)],
}
THIRDS = [("1", "2"), ("1", "2"), ("true", "false"), (AWKWARD, "None"), ("2026-01-01", "2026-01-02")]
MODEL = {"variables": [{"name": name} for name in COLUMNS]}
ROWS = list(zip(*COLUMNS.values(), strict=True))
NULLABLE = pd.DataFrame(COLUMNS, index=[9, 7, 7, 0]).astype({"whole": "Int64", "flag": "boolean", "label": "category"})
KINDS = {
    "rows": {"columns": list(COLUMNS), "rows": ROWS},
    "records": [{name: cell for name, cell in zip(COLUMNS, row, strict=True) if cell is not None} for row in ROWS],
    "pandas": pd.DataFrame(COLUMNS),
    "nullable": NULLABLE,
    "no objects": NULLABLE.astype({"day": "string"}),
    "numpy scalars": [{name: NULLABLE[name].iloc[row] for name in COLUMNS} for row in range(4)],
    "polars": pl.DataFrame(COLUMNS, schema_overrides={"label": pl.Categorical, "real": pl.Float32}),
}


@pytest.fixture(params=["inline", "uploaded"])
def route(request, monkeypatch, api):
    if request.param == "uploaded":
        monkeypatch.setattr("cliquefit_client.data.INLINE_CELLS", 1)
    before = api.read("/datasets")["items"]
    yield
    assert api.read("/datasets")["items"] == before


@pytest.mark.parametrize("kind", KINDS)
def test_cells_keep_their_meaning(client, route, kind):
    fit = client.fit(MODEL, KINDS[kind], restarts=1)
    found = [table["rows"][0]["probabilities"] for table in fit.tables.values()]
    assert found == [approx({once: 1 / 3, twice: 2 / 3}, abs=1e-3) for once, twice in THIRDS]
    assert fit.result["data"]["missing_cells"] == 5


def test_weights_markers_and_numbers_arrive_exactly(client, route):
    frame = pd.DataFrame({0: [0.1 + 0.2, -99, 1e-7], "n": np.array([3, 1, 1], np.int8)})
    model = {"type": "kmeans", "clusters": np.int64(2), "columns": ["0"]}
    fit = client.fit(model, frame, weight_column="n", missing=[-99], restarts=4)
    assert sorted(fit.model["centers"]) == [approx([1e-7], abs=1e-15), approx([0.1 + 0.2], abs=1e-15)]
    assert fit.result["data"]["weight"] == 4


def test_a_refusal_leaves_no_upload(client, route):
    with pytest.raises(RefusedError, match="'absent'"):
        client.fit({"variables": [{"name": "absent"}]}, NULLABLE)


def test_a_file_is_uploaded_for_one_fit_or_kept_for_many(client, api, tmp_path):
    NULLABLE.to_parquet(path := tmp_path / "table.parquet", index=False)
    kept = client.upload(path)
    assert client.fit(MODEL, str(path)).loglik == client.fit(MODEL, kept).loglik == client.fit(MODEL, kept).loglik
    client.delete_upload(kept)
    assert api.get(f"/datasets/{kept['dataset_id']}").status_code == 404


def test_a_first_row_that_looks_like_units_is_data(client, route):
    rows = [{"size\nin cm": size} for size in ("none", 1, 2, 2)]
    fit = client.fit({"variables": [{"name": "size\nin cm"}]}, rows)
    assert fit.tables["size\nin cm"]["rows"][0]["probabilities"] == approx({"1": 0.25, "2": 0.5, "none": 0.25})


def test_every_extension_of_the_service_is_known():
    for name, kind in FORMATS.items():
        assert {format_of(Path(f"model{own}")) for own in (kind.extension, *kind.other_extensions)} == {name}


def test_a_files_layout_can_be_given(client, tmp_path):
    (path := tmp_path / "answers.txt").write_bytes("x\nщи\n".encode("cp1251"))
    fit = client.fit({"variables": [{"name": "x"}]}, client.upload(path, encoding="cp1251"))
    assert fit.tables["x"]["states"] == ["щи"]


@pytest.mark.parametrize(
    "data, error, named",
    [
        (pd.DataFrame({"x": [math.inf]}), ValueError, "'x' holds inf"),
        (pd.DataFrame([[1, 2]], columns=["x", "x"]), ValueError, "named 'x'"),
        ([{"x": [1]}], TypeError, "'x' holds a list"),
        ([[1, 2]], TypeError, "records"),
        ({"columns": ["x"], "rows": [[1], [1, 2]]}, ValueError, "Row 1 has 2 cells"),
        (np.eye(2), TypeError, "ndarray"),
        ("absent.csv", FileNotFoundError, "absent.csv"),
        (pd.DataFrame({"x": []}), RefusedError, "rows?"),
    ],
)
def test_bad_data_are_named(client, data, error, named):
    with pytest.raises(error, match=named):
        client.fit({"variables": [{"name": "x"}]}, data)
