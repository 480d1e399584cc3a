"""Priors, fixed and shared tables, hard assignment, and updating a model."""

import math

import numpy as np
import pytest
from pytest import approx

from core.accumulate import accumulated
from tests.core import oracle
from tests.core.helpers import TEXTBOOK, fit, network, refused, variable, words


def flat(model):
    return np.concatenate([one["cpt"] for one in model["variables"]], axis=None)


def test_a_step_adds_pseudocounts_and_respects_what_is_fixed():
    for seed in range(500, 540):
        random, (model, data) = np.random.default_rng(seed), oracle.random_request(seed, zeros=True)
        loglik, counts = oracle.e_step(model, data)
        expected, objective, parameters = {}, loglik, 0
        for one, own in zip(model["variables"], counts, strict=True):
            given = np.array(one["cpt"])
            fixed, confidence = random.random(len(given)) < 0.3, random.integers(0, 5, len(given))
            one |= {"keep_zeros": True, "fixed": np.flatnonzero(fixed).tolist(), "confidence": confidence.tolist()}
            free = (given > 0) & ~fixed[:, None]
            pseudo = (confidence[:, None] * given + 2 / given.size) * free
            expected[one["name"]] = np.where(fixed[:, None], given, own + pseudo)
            objective += pseudo[free] @ np.log(given[free])
            parameters += free.sum() - (~fixed).sum()
        prior = {"type": "bdeu", "equivalent_sample_size": 2}
        result = fit(model, data, max_iterations=1, prior=prior, **TEXTBOOK)
        assert (result.trace[0].objective[0], result.parameters) == (approx(objective), parameters)
        for name, table in expected.items():
            assert result.tables[name] == approx(table / table.sum(axis=1, keepdims=True), abs=1e-12)


@pytest.mark.parametrize("options", [{}, {"assignment": "hard"}, {"prior": {"type": "dirichlet", "pseudocount": 0.5}}])
def test_constraints_hold_in_every_restart_and_the_objective_never_falls(options):
    for seed in range(600, 620):
        model, data = oracle.random_request(seed, zeros=True)
        model["variables"][0]["fixed"] = True
        for one in model["variables"]:
            one["keep_zeros"] = True
        result = fit(model, data, restarts=4, seed=seed, **options)
        assert all(np.diff(one.objective).min(initial=0) > -1e-9 for one in result.trace.values())
        assert result.again["variables"][0]["cpt"] == model["variables"][0]["cpt"]
        assert not flat(result.again)[flat(model) == 0].any()
        assert result.loglik == approx(oracle.e_step(result.again, data)[0], abs=1e-9)


def test_a_hard_step_counts_each_rows_most_probable_completion():
    for seed in range(700, 760):
        model, data = oracle.random_request(seed)
        assignments, cells, probabilities = oracle.joint_table(model)
        objective, weights = 0, np.zeros(len(assignments))
        for record in data["records"]:
            if (allowed := oracle.agreeing(model, record, assignments)) is not None:
                best = np.argmax(probabilities * allowed)
                objective += record["weight"] * math.log(probabilities[best])
                weights[best] += record["weight"]
        tables = [np.array(one["cpt"]) for one in model["variables"]]
        counts = [np.bincount(c, weights, t.size).reshape(t.shape) for c, t in zip(cells, tables, strict=True)]
        result = fit(model, data, assignment="hard", max_iterations=1, **TEXTBOOK)
        assert result.trace[0].objective[0] == approx(objective, abs=1e-10)
        assert result.trace[0].loglik[0] == approx(oracle.e_step(model, data)[0], abs=1e-10)
        assert flat(result.again) == approx(flat(oracle.m_step(model, counts)), abs=1e-12)


def test_a_shared_table_pools_counts_and_takes_its_prior_once():
    move, show = [[0.7, 0.3], [0.2, 0.8]], [[0.9, 0.1], [0.4, 0.6]]
    apart = [variable("h0", "ab", hidden=True, cpt=[[0.5, 0.5]])]
    apart += [variable(f"h{t}", "ab", [f"h{t - 1}"], hidden=True, cpt=move) for t in (1, 2, 3)]
    apart += [variable(f"x{t}", "01", [f"h{t}"], cpt=show) for t in range(4)]
    rows = ["0011", "01..", "1.11", "000."]
    data = {"records": [{f"x{t}": c for t, c in enumerate(row) if c != "."} for row in rows]}
    counts = oracle.e_step(network(*apart), data)[1]
    owners = {"h2": "h1", "h3": "h2", "x1": "x0", "x2": "x0", "x3": "x0"}
    shared = [
        v | {"cpt": None, "states": None, "same_as": owners[v["name"]]} if v["name"] in owners else v for v in apart
    ]
    result = fit(network(*shared), data, max_iterations=1, prior={"type": "dirichlet", "pseudocount": 1}, **TEXTBOOK)
    for name, pooled in (("h3", sum(counts[1:4]) + 1), ("x2", sum(counts[4:]) + 1)):
        assert result.tables[name] == approx(pooled / pooled.sum(axis=1, keepdims=True))
    assert result.parameters == 5
    assert fit(result.again, data, max_iterations=0).loglik == approx(result.loglik)


def test_sharers_pool_the_labels_of_their_columns():
    model = network(variable("a"), variable("b", None, "a"), variable("c", None, "b", same_as="b"))
    result = fit(model, words("abc", "xyz yyz"))
    assert result.variables["a"].states == ["x", "y", "z"]
    assert result.tables["c"][:2] == approx(np.array([[0, 1, 0], [0, 1 / 3, 2 / 3]]))


@pytest.mark.parametrize(
    "first", [{"confidence": 4}, {"confidence": 2, "prior": {"type": "dirichlet", "pseudocount": 1}}]
)
def test_updating_month_by_month_equals_one_fit_on_all_cases(first):
    model = network(variable("A", "01", cpt=[[0.5, 0.5]]), variable("B", "01", "A", cpt=[[0.9, 0.1], [0.2, 0.8]]))
    months, current, options = ["00 01 11", "11 11 10 00", "01"], model, first
    for month in months:
        result = fit(current, words("AB", month), **options)
        current, options = accumulated(result.model, result.statistics).model_dump(), {}
    assert flat(current) == approx(flat(fit(model, words("AB", " ".join(months)), **first).again))
    assert current["variables"][1]["confidence"] == approx([8, 8])


@pytest.mark.parametrize("accelerate", [False, True])
def test_a_row_that_only_missing_cells_reach_is_not_left_random(accelerate):
    model = network(variable("A"), variable("B", None, "A"), variable("C", None, "B"))
    result = fit(model, words("ABC", "000 011 0.1 1.. 1.."), restarts=5, accelerate=accelerate)
    assert result.tables["B"][1].tolist() == [0.5, 0.5]
    assert [n.variable for n in result.notices if n.code == "no_data_for_row"] == ["B"]


def test_a_zero_that_was_only_learnt_is_not_kept_when_the_result_is_posted_again():
    result = fit(network(variable("A", "abc", cpt=[[0.5, 0.5, 0]], keep_zeros=True)), words("A", "a a"))
    assert fit(result.again, words("A", "a b")).tables["A"].tolist() == [[0.5, 0.5, 0]]


def test_impossible_rows_are_named_by_their_place_in_the_request():
    model = network(variable("A", "01"), variable("B", "01", "A", cpt=[[1, 0], [1, 0]], fixed=True))
    error = refused(model, words("AB", ".. 00 .1 10 01"))
    assert error.code == "impossible_rows" and ": 2, 4." in error.detail


GIVEN = variable("a", "01", cpt=[[0.5, 0.5]])


@pytest.mark.parametrize(
    "variables, named",
    [
        ([variable("a", "01", fixed=True)], "no cpt"),
        ([GIVEN | {"fixed": [1]}], "0 to 0"),
        ([GIVEN | {"confidence": [1, 2]}], "2 values"),
        ([variable("a", same_as="a")], "back to it"),
        ([variable("a", same_as="z")], "'z'"),
        ([GIVEN, variable("b", None, "a", same_as="a")], "0 parents"),
        ([GIVEN, variable("b", "10", same_as="a")], "other states"),
        ([GIVEN, variable("b", same_as="a", cpt=[[1, 0]])], "another cpt"),
        ([GIVEN, variable("b", same_as="a", fixed=True)], "another fixed"),
        ([GIVEN, variable("h", hidden=True, cardinality=3, same_as="a")], "2 and 3 states"),
        ([GIVEN, variable("h", hidden=True, cardinality=[2, 2])], "twice"),
        ([GIVEN, *(variable(h, hidden=True, cardinality=[1, 2]) for h in "gh")], "Only one"),
    ],
)
def test_contradictory_knowledge_is_refused(variables, named):
    error = refused(network(*variables), words("ab", "01"))
    assert error.code == "invalid_model" and named in error.detail
