"""The search, the choice of size, the order of hidden states, notices and the bootstrap."""

import math
from contextlib import closing

import numpy as np
import pytest
from pytest import approx

from core.fitting.fit import Fit
from core.fitting.model import Model
from core.team import Team
from tests.core import oracle
from tests.core.helpers import TEXTBOOK, class_data, classes, fit, network, problem, variable, words


def codes(result):
    return {notice.code for notice in result.notices}


def e_steps(result):
    return sum(restart.e_steps for restart in result.restarts)


def test_acceleration_reaches_the_same_optimum_in_far_fewer_passes():
    data = class_data(seed=1, rows=500, items=5, size=3, sharpness=1.5)
    start = fit(classes(data["columns"], 3), data, restarts=1, max_iterations=30, accelerate=False).again
    plain, fast = fit(start, data, **TEXTBOOK), fit(start, data, restarts=1)
    assert fast.loglik == approx(plain.loglik, abs=1e-5) and 4 * e_steps(fast) < e_steps(plain)


def test_the_search_grows_with_the_problem_and_beats_more_plain_restarts():
    easy, hard = class_data(2, 300, 8, 2), class_data(3, 400, 8, 10, states=3)
    assert len(fit(classes(easy["columns"], 2), easy).restarts) == 64
    model = classes(hard["columns"], 10)
    found = fit(model, hard)
    assert len(found.restarts) > 200 and "abandoned" in {restart.stop_reason for restart in found.restarts}
    plain = fit(model, hard, restarts=120, accelerate=False, tolerance=1e-4)
    assert e_steps(plain) > e_steps(found) and found.loglik > plain.loglik + 0.1


def test_among_equal_optima_the_first_restart_wins():
    result = fit(classes("Y", 2), words("Y", "a a b"), restarts=6)
    assert (result.best_restart, result.best_found) == (0, 6)


def test_each_candidate_is_the_fit_of_that_size_alone():
    data = class_data(4, 400, 7, 3, states=3)
    result = fit(classes(data["columns"], [4, 1, 3]), data)
    assert [(c.cardinality, c.chosen) for c in result.candidates] == [(4, False), (1, False), (3, True)]
    assert [restart.restart for restart in result.restarts] == list(result.trace) == list(range(len(result.trace)))
    for fitted in result.fitted:
        assert fitted.result.model == fit(classes(data["columns"], fitted.candidate), data).model
    assert result.candidates[1].relative_entropy is None and "best_at_edge" not in codes(result)
    assert "best_at_edge" in codes(fit(classes(data["columns"], [1, 2]), data))


def test_entropy_and_shares_equal_enumeration():
    data = class_data(5, 60, 4, 3)
    result = fit(classes(data["columns"], 3), data, restarts=2)
    assignments, _, probabilities = oracle.joint_table(result.again)
    records = [
        dict(zip(data["columns"], [c if c is None else str(c) for c in row], strict=True)) for row in data["rows"]
    ]
    joint = np.array(
        [np.bincount(assignments[:, 0], probabilities * oracle.agreeing(result.again, r, assignments)) for r in records]
    )
    posterior = joint / joint.sum(axis=1, keepdims=True)
    entropy = -(posterior * np.log(posterior + 1e-300)).sum(axis=1).mean()
    (candidate,) = result.candidates
    assert candidate.relative_entropy == approx(1 - entropy / math.log(3))
    assert candidate.smallest_share == approx(posterior.mean(axis=0).min())


RATINGS = words("XYZW", "aaaa " * 5 + "bbbb " * 20 + "cccc " * 10 + "abbb bcbb bbab cccb cacc aaab baaa ccbc")


@pytest.mark.parametrize("seed", range(4))
def test_raters_fix_the_meaning_of_states_whatever_their_own_order(seed):
    raters = [variable(name, states, ["T"]) for name, states in zip("XYZW", ["cba", "bac", None, "abc"], strict=True)]
    result = fit(network(variable("T", "cab", hidden=True), *raters), RATINGS, seed=seed)
    assert result.tables["W"].argmax(axis=1).tolist() == [2, 0, 1] and "arbitrary_labels" not in codes(result)


@pytest.mark.parametrize("seed", range(4))
def test_one_given_table_fixes_the_meaning_of_states(seed):
    anchor = variable("X", "abc", "T", cpt=[[0.2, 0.2, 0.6], [0.6, 0.2, 0.2], [0.2, 0.6, 0.2]])
    result = fit(
        network(variable("T", "pqr", hidden=True), anchor, *(variable(n, None, "T") for n in "YZW")), RATINGS, seed=seed
    )
    assert len(result.restarts) > 1 and result.tables["W"].argmax(axis=1).tolist() == [2, 0, 1]


def test_a_wrong_guess_at_the_shares_does_not_swap_the_raters_labels():
    truth = variable("T", "abc", hidden=True, cpt=[[0.6, 0.1, 0.3]])
    result = fit(network(truth, *(variable(name, None, "T") for name in "XYZW")), RATINGS)
    assert result.tables["W"].argmax(axis=1).tolist() == [0, 1, 2]


def test_otherwise_states_run_from_most_to_least_probable():
    result = fit(network(variable("T", "pqr", hidden=True), *(variable(n, None, "T") for n in "XYZW")), RATINGS)
    assert result.tables["W"].argmax(axis=1).tolist() == [1, 2, 0] and "arbitrary_labels" in codes(result)
    assert "arbitrary_labels" not in codes(fit(classes("XYZW", 3), RATINGS))


def test_a_state_that_a_fixed_row_pins_stays_in_place():
    pinned = variable("X", "abc", "T", cpt=[[0.8, 0.1, 0.1]] + [[0.2, 0.4, 0.4]] * 2, fixed=[0])
    result = fit(network(variable("T", "pqr", hidden=True), pinned, *(variable(n, None, "T") for n in "YZW")), RATINGS)
    assert result.tables["X"][0].tolist() == [0.8, 0.1, 0.1]
    assert result.tables["W"].argmax(axis=1).tolist() == [0, 1, 2]


def test_the_slices_of_a_chain_are_relabelled_together():
    random, steps = np.random.default_rng(6), 12
    states = np.zeros((150, steps), int)
    for t in range(1, steps):
        states[:, t] = random.random(150) < np.where(states[:, t - 1], 0.95, 0.3)
    symbols = np.where(random.random(states.shape) < 0.9, states, 1 - states)
    variables = []
    for t in range(steps):
        shared = {"same_as": "h1"} if t > 1 else {"cardinality": 2}
        variables.append(variable(f"h{t}", None, [f"h{t - 1}"] if t else [], hidden=True, **shared))
        variables.append(variable(f"x{t}", None, [f"h{t}"], **({"same_as": "x0"} if t else {})))
    data = {"columns": [f"x{t}" for t in range(steps)], "rows": np.array(["low", "up"])[symbols].tolist()}
    for seed in range(3):
        result = fit(network(*variables), data, seed=seed)
        assert result.tables["h5"] == approx(np.array([[0.95, 0.05], [0.3, 0.7]]), abs=0.05)
        assert result.tables["h0"][0, 1] > 0.9 and not result.notices


@pytest.mark.parametrize(
    "items, size, states, identified",
    [(3, 2, 2, True), (2, 2, 3, False), (4, 3, 2, False), (5, 3, 2, True), (3, 3, 3, True), (12, 6, 4, True)],
)
def test_identifiability_matches_the_known_latent_class_cases(items, size, states, identified):
    """Four binary items and three classes pass a count of parameters, and are not identified (Goodman, 1974)."""
    data = class_data(7, 300, items, size, states, sharpness=2)
    assert ("not_identified" in codes(fit(classes(data["columns"], size), data, restarts=1))) != identified


def test_variables_never_seen_together_are_not_identified():
    model = network(variable("A"), variable("B", None, "A"))
    assert "not_identified" in codes(fit(model, words("AB", "0. 1. .0 .1 .1")))
    assert "not_identified" not in codes(fit(model, words("AB", "0. 1. .0 .1 01 10")))


def test_notices_about_many_variables_are_summarised():
    names = [f"x{i}" for i in range(50)]
    model = network(variable("A", "01"), *(variable(name, "01", "A") for name in names))
    result = fit(model, {"columns": ["A", *names], "rows": [[0] * 51]})
    assert len(result.notices) == 11 and "'A = 1'" in result.notices[0].message
    assert "40 more variables" in result.notices[-1].message


def test_an_unfinished_climb_says_so():
    assert "not_converged" in codes(fit(classes("XYZW", 3), RATINGS, max_iterations=1))


def test_bootstrap_errors_equal_the_binomial_ones():
    data = {
        "columns": ["A", "B", "n"],
        "rows": [[0, 0, 150], [0, 1, 50], [1, 0, 80], [1, 1, 120]],
        "weight_column": "n",
    }
    model = network(variable("A", "01", cpt=[[0.5, 0.5]], fixed=True), variable("B", None, "A"))
    statistics = fit(model, data, bootstrap=600).statistics
    assert [row[0] for row in statistics["B"].standard_errors] == approx([0.0306, 0.0346], rel=0.1)
    assert statistics["A"].intervals == [[(0.5, 0.5)] * 2] and statistics["A"].standard_errors == [[0, 0]]


def test_bootstrap_intervals_cover_the_truth_of_a_hidden_model():
    shares, profiles = np.array([0.65, 0.35]), np.array([[0.8, 0.7, 0.85, 0.3], [0.2, 0.25, 0.3, 0.75]])
    model, covered = classes("WXYZ", 2), []
    for seed in range(30):
        random = np.random.default_rng(seed)
        yes = random.random((600, 4)) < profiles[random.choice(2, 600, p=shares)]
        data = {"columns": list("WXYZ"), "rows": np.where(yes, "y", "n").tolist()}
        statistics = fit(model, data, restarts=2, bootstrap=100, seed=seed).statistics
        for item, name in enumerate("WXYZ"):
            covered += [
                row[1][0] <= p <= row[1][1]
                for row, p in zip(statistics[name].intervals, profiles[:, item], strict=True)
            ]
    assert 0.9 <= np.mean(covered) <= 0.99


def test_a_fit_stopped_anywhere_gives_a_sound_result():
    prepared = problem(classes("XYZW", [2, 3]), RATINGS, restarts=3, bootstrap=20)
    with Fit(prepared) as running:
        while not running.done:
            running.advance()
            with Fit(prepared, checkpoint=running.checkpoint()) as copy:
                copy.end_early("stopped")
                (chosen,) = [one.result for one in copy.outcome() if one.chosen]
            assert chosen.converged == running.done == ("not_converged" not in codes(chosen))
            assert chosen.loglik == approx(fit(chosen.model.model_dump(), RATINGS, max_iterations=0).loglik)


MOSTLY_YES = words("ABC", "yyy " * 14 + "nnn " * 4 + "yyn yny nyy nny nyn ynn")


@pytest.mark.parametrize("given", ["", "A", "AB"])
@pytest.mark.parametrize("confidence", [0, 2])
def test_a_prior_on_the_shares_does_not_invert_the_states(given, confidence):
    truth = variable("T", "ny", hidden=True, cpt=[[0.95, 0.05]], confidence=confidence)
    children = [variable(c, "ny", "T", cpt=[[0.6, 0.4], [0.4, 0.6]] if c in given else None) for c in "ABC"]
    assert fit(network(truth, *children), MOSTLY_YES).tables["C"].argmax(axis=1).tolist() == [0, 1]


def test_a_hidden_variable_that_shares_an_observed_table_is_searched():
    model = network(variable("B"), variable("H", hidden=True, same_as="B"), *(variable(x, None, "H") for x in "XYZ"))
    assert fit(model, words("BXYZ", "a000 b000 a111 b111")).loglik == approx(8 * math.log(0.5), abs=1e-5)


def test_a_refit_counts_only_for_the_rows_that_it_reaches():
    model = network(variable("A", "012"), variable("B", None, "A"))
    intervals = fit(model, words("AB", "00 01 " * 20 + "11 11"), bootstrap=200).statistics["B"].intervals
    assert intervals[1:] == [[(0, 0), (1, 1)], [(0, 1), (0, 1)]]


def test_a_row_whose_count_dwindles_away_has_no_interval():
    model = network(variable("A", "012"), variable("B", None, "A"))
    data = words("AB", "00 00 11 11 .0 .1 " * 10)
    assert fit(model, data, bootstrap=20).statistics["B"].intervals[2] == [(0, 1), (0, 1)]


def test_weights_that_are_no_counts_are_pointed_out():
    data = {"columns": ["X", "w"], "rows": [["a", 0.01], ["b", 0.02]], "weight_column": "w"}
    assert "small_weights" in codes(fit(network(variable("X")), data, bootstrap=10))


def test_leaving_barren_families_out_of_the_plan_changes_no_result(monkeypatch):
    data = class_data(seed=3, rows=600, items=12, size=2, missing=0.7)
    model, options = (
        classes(data["columns"], 2),
        {"restarts": 4, "bootstrap": 4, "prior": {"type": "dirichlet", "pseudocount": 0.5}},
    )
    monkeypatch.setattr("core.inference.choice._WORTH_PRUNING", 0.5)
    with closing(Team()) as team:
        planned = Model(problem(model, data), 0, team)
    assert planned.for_climbs.work < planned.unpruned.work
    pruned = fit(model, data, **options)
    monkeypatch.setattr("core.inference.choice._WORTH_PRUNING", 1)
    whole = fit(model, data, **options)
    assert pruned.objective == approx(whole.objective, abs=1e-6)
    for name, table in whole.tables.items():
        assert pruned.tables[name] == approx(table, abs=1e-4)
        for field in ("expected_counts", "standard_errors"):
            ours, theirs = (np.array(getattr(one.statistics[name], field)) for one in (pruned, whole))
            assert ours == approx(theirs, rel=1e-3, abs=1e-4)


def test_a_network_that_is_cheap_only_when_pruned_gets_no_rank_test(monkeypatch):
    def parents(row, column):
        return [f"{r},{c}" for r, c in ((row - 1, column), (row, column - 1)) if min(r, c) >= 0]

    grid = [variable(f"{r},{c}", "01", parents(r, c), hidden=r + c > 0) for r in range(13) for c in range(13)]
    monkeypatch.setattr("core.fitting.identifiability._lacking_rank", lambda *_: pytest.fail("it takes a minute"))
    result = fit(network(*grid), {"columns": ["0,0"], "rows": [[0], [1], [1]]}, restarts=1, max_iterations=5)
    assert result.tables["0,0"] == approx(np.array([[1 / 3, 2 / 3]]))
