import csv
import io
import itertools
import math
from types import SimpleNamespace

import numpy as np
import pytest
from pydantic import TypeAdapter
from pytest import approx
from scipy.stats import multivariate_normal

from core.data.inline import table_from_inline
from core.errors import CliquefitError
from core.limits import Limits
from core.prediction.messages import Prediction, PredictRequest
from core.prediction.predict import predict
from core.spec import DataOptions, FittedModel
from tests.core import oracle

COINS = {
    "variables": [
        {"name": "A", "states": ["0", "1"], "cpt": [[0.7, 0.3]]},
        {"name": "B", "states": ["0", "1"], "parents": ["A"], "cpt": [[1, 0], [0.1, 0.9]]},
    ]
}


def content(model, records, *, fitted_on=None, limits=None, as_csv=False, data=None, **query):
    request = PredictRequest.model_validate({"data": {"records": records, **(data or {})}, **query})
    result = SimpleNamespace(
        model=TypeAdapter(FittedModel).validate_python(model), data=SimpleNamespace(ignored_columns=["id"])
    )
    reading, table = DataOptions(**fitted_on or {}), table_from_inline(request.data)
    return predict(result, reading, request, table, limits or Limits(), threads=2, as_csv=as_csv)


def ask(model, records, **more):
    return Prediction.model_validate_json(content(model, records, **more))


def refusal(model, records, **more):
    with pytest.raises(CliquefitError) as caught:
        ask(model, records, **more)
    return caught.value


@pytest.mark.parametrize("seed", range(120))
def test_against_enumeration(seed):
    model, data = oracle.random_request(seed, zeros=seed % 2)
    random, variables = np.random.default_rng(seed), model["variables"]
    absent = {variable["name"] for variable in variables if random.random() < 0.2}
    records = [{key: cell for key, cell in record.items() if key not in absent} for record in data["records"]]
    # Rows that the model did not generate, some of them impossible.
    records += [{v["name"]: str(random.choice([*v["states"], ""])) or None for v in variables} for _ in range(5)]
    targets = [variable["name"] for variable in variables if random.random() < 0.4]
    answer = ask(model, records, targets=targets, impute=True, ignore_columns=["weight"])

    assignments, _, probabilities = oracle.joint_table(model)
    for record, row in zip(records, answer.rows, strict=True):
        allowed = oracle.agreeing(model, record, assignments)
        joint = probabilities if allowed is None else probabilities * allowed
        if not joint.sum():
            assert set(row.model_dump().values()) == {None} and answer.loglik is None
            continue
        assert row.loglik == approx(math.log(joint.sum()), abs=1e-12)
        assert list(row.posteriors) == targets
        for at, variable in enumerate(variables):
            if (name := variable["name"]) in targets:
                expected = np.bincount(assignments[:, at], joint) / joint.sum()
                assert row.posteriors[name] == approx(dict(zip(variable["states"], expected, strict=True)), abs=1e-12)
                assert row.posteriors[name][row.most_probable[name]] == approx(expected.max())
        assert set(row.imputed) == {v["name"] for v in variables if v["hidden"] or record.get(v["name"]) is None}
        completion = [v["states"].index((record | row.imputed)[v["name"]]) for v in variables]
        assert joint[(assignments == completion).all(axis=1)] == approx([joint.max()])


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
@pytest.mark.parametrize("parents", [["B", "A"], []])
def test_gaussians_against_scipy(covariance, parents):
    random, count = np.random.default_rng(0), 2 ** len(parents)
    means, roots = 1000 + random.normal(size=(count, 3)), random.normal(size=(count, 3, 5))
    matrices = roots @ roots.swapaxes(1, 2) * (1 if covariance == "full" else np.eye(3))
    gaussian = {"kind": "gaussian", "name": "g", "columns": list("xyz"), "parents": parents, "covariance": covariance}
    model = {"variables": [gaussian | {"means": means.tolist(), "covariances": matrices.tolist()}, *COINS["variables"]]}
    cells = {"A": "1", "B": "0", "x": 1000.5, "y": 999.0, "z": 1002.0}
    records = [dict(own) for size in range(6) for own in itertools.combinations(cells.items(), size)]

    assignments, _, probabilities = oracle.joint_table(COINS)
    for record, row in zip(records, ask(model, records, targets=["A"], impute=True).rows, strict=True):
        allowed = oracle.agreeing(COINS, record, assignments)
        joint, expected = probabilities * (1 if allowed is None else allowed), np.zeros((4, 3))
        seen = np.array([name in record for name in "xyz"])
        point = np.array([cells[name] for name in "xyz"])[seen]
        for at, (a, b) in enumerate(assignments):
            mean, matrix = means[(2 * b + a) % count], matrices[(2 * b + a) % count]
            expected[at] = mean
            if seen.any():
                joint[at] *= multivariate_normal(mean[seen], matrix[seen][:, seen]).pdf(point)
                expected[at] += matrix[:, seen] @ np.linalg.inv(matrix[seen][:, seen]) @ (point - mean[seen])
        assert row.loglik == approx(math.log(joint.sum()), abs=1e-9)
        assert row.posteriors["A"]["1"] == approx(joint[2:].sum() / joint.sum())
        best = dict(zip("AB", map(str, assignments[joint.argmax()]), strict=True))
        filled = best | dict(zip("xyz", joint @ expected / joint.sum(), strict=True))
        assert row.imputed == approx({name: filled[name] for name in filled if name not in record}, abs=1e-9)


def test_kmeans_takes_the_nearest_centre():
    model = {"type": "kmeans", "clusters": 2, "columns": ["x", "y"], "centers": [[0, 0], [4, 10]]}
    rows = ask(model, [{"x": 3, "y": 1}, {"x": 3}, {}], impute=True).rows
    assert [row.loglik for row in rows] == [-5, -0.5, 0]
    assert [row.posteriors["cluster"]["1"] for row in rows] == [0, 1, 0.5]
    assert [row.imputed for row in rows[1:]] == [{"cluster": "1", "y": 10}, {"cluster": "0", "x": 2, "y": 5}]


def test_a_query_leaves_out_what_it_does_not_depend_on():
    causes = [{"name": f"c{n}", "states": ["0", "1"], "cpt": [[0.25, 0.75]]} for n in range(40)]
    signs = [
        {"name": f"s{a}.{b}", "states": ["0", "1"], "parents": [f"c{a}", f"c{b}"], "cpt": [[1, 0]] * 3 + [[0, 1]]}
        for a, b in itertools.combinations(range(40), 2)
    ]
    model = {"variables": causes + signs}
    assert ask(model, [{"s0.1": "0"}], targets=["c0"]).rows[0].posteriors["c0"]["1"] == approx(3 / 7)
    assert refusal(model, [{}], impute=True).code == "too_complex"


def test_many_rows_keep_their_order():
    records = [{"B": n % 3 % 2} if n % 3 < 2 else {"A": 0} for n in range(60_000)]
    rows = ask(COINS, records, targets=["A"]).rows
    assert np.allclose([row.posteriors["A"]["1"] for row in rows], [3 / 73, 1, 0] * 20_000)


def test_columns_weights_and_markers():
    assert refusal(COINS, [{"Bee": "1"}]).code == "invalid_data"
    assert refusal(COINS, [{"B": "2"}]).code == "unknown_state"
    assert refusal(COINS, [{}], targets=["C"]).faults[0].pointer == "/targets/0"
    assert refusal(COINS, [{}] * 100, limits=Limits(prediction_bytes=5000)).code == "too_large"
    record = {"A": "0", "b": "1", "id": 7, "n": 2, "note": "x"}
    answer = ask(COINS, [record], ignore_columns=["A", "note"], fitted_on={"weight_column": "n"})
    assert (answer.loglik, answer.ignored_columns) == (approx(math.log(0.27)), ["A", "note", "id", "n"])
    assert ask(COINS, [{"A": 0, "n": 2}], data={"weight_column": "n"}).loglik == approx(2 * math.log(0.7))
    assert ask(COINS, [{"A": -99}], fitted_on={"missing": ["-99"]}).loglik == 0


def test_awkward_labels_stay_text():
    states = ['=cmd("é",\n1)', "-1", "@x"]
    model = {"variables": [{"name": '+"v', "states": states, "cpt": [[0.75, 0.25, 0]]}]}
    records, query = [{}, {'+"v': -1}, {'+"v': "@x"}], {"targets": ['+"v'], "impute": True}
    assert ask(model, records, **query).rows[0].imputed == {'+"v': states[0]}
    header, *rows = csv.reader(io.StringIO(content(model, records, as_csv=True, **query).decode("utf-8-sig")))
    assert header == ["row", "loglik", 'most_probable(+"v)', *(f'P(+"v={state})' for state in states), 'imputed(+"v)']
    assert rows == [
        ["0", "0", f"'{states[0]}", "0.75", "0.25", "0", f"'{states[0]}"],
        ["1", repr(math.log(0.25)), "-1", "0", "1", "0", ""],
        ["2", "", "", "", "", "", ""],
    ]
