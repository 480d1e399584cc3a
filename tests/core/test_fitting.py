"""The EM loop, restarts, and a fit's life."""

import math

import numpy as np
import pytest
from pytest import approx

from core.fitting import checkpoint, sprint
from core.fitting.fit import Fit
from core.limits import Limits
from tests.core import oracle
from tests.core.helpers import (
    TEXTBOOK,
    class_data,
    classes,
    fit,
    gather,
    network,
    problem,
    refused,
    variable,
    words,
)

DATA = class_data(seed=0, rows=400, items=6, size=3)
MODEL = classes(DATA["columns"], 3)


@pytest.mark.parametrize("accelerate", [False, True])
def test_the_objective_never_falls_and_belongs_to_the_returned_model(accelerate):
    for seed in range(400, 430):
        model, data = oracle.random_request(seed, zeros=seed % 2)
        result = fit(model, data, restarts=3, max_iterations=60, accelerate=accelerate)
        assert all(np.diff(one.objective).min(initial=0) > -1e-10 for one in result.trace.values())
        assert result.loglik == approx(oracle.e_step(result.again, data)[0], abs=1e-9)
        assert result.loglik == approx(max(one.loglik for one in result.restarts), abs=1e-6)


@pytest.mark.parametrize("accelerate", [False, True])
@pytest.mark.parametrize("stop_on", ["loglik", "parameters", "q"])
def test_automatic_tolerances_stop_close_to_the_optimum(stop_on, accelerate):
    result = fit(MODEL, DATA, restarts=1, stop_on=stop_on, accelerate=accelerate)
    further = fit(result.again, DATA, tolerance=0, max_iterations=5000, **TEXTBOOK)
    assert result.converged and further.loglik - result.loglik < 1e-5


def test_each_rule_stops_at_the_first_step_below_its_tolerance():
    model, data = oracle.random_request(12)
    measures = {"loglik": [], "parameters": [], "q": []}
    current = model
    for _ in range(25):
        loglik, counts = oracle.e_step(current, data)
        after = oracle.m_step(current, counts)
        old, new = (np.concatenate([v["cpt"] for v in m["variables"]], axis=None) for m in (current, after))
        counts = np.concatenate(counts, axis=None)
        measures["loglik"].append(oracle.e_step(after, data)[0] - loglik)
        measures["parameters"].append(np.abs(new - old).max())
        measures["q"].append(counts[counts > 0] @ np.log(new[counts > 0] / old[counts > 0]))
        current = after
    for rule, values in measures.items():
        tolerance = float(values[-1]) * 1.001
        expected = 1 + next(i for i, value in enumerate(values) if value < tolerance)
        assert expected > 2
        assert fit(model, data, stop_on=rule, tolerance=tolerance, **TEXTBOOK).iterations == expected


def test_complete_data_give_exact_frequencies_from_one_start():
    result = fit(network(variable("A"), variable("B", None, "A")), words("AB", "00 01 01 01 10"))
    assert result.tables["B"].tolist() == [[0.25, 0.75], [1, 0]]
    assert result.statistics["B"].expected_counts == [4, 1]
    assert (len(result.restarts), result.parameters, result.converged) == (1, 3, True)
    assert result.bic == approx(3 * math.log(5) - 2 * result.loglik)


def test_the_iteration_cap_is_not_convergence():
    result = fit(MODEL, DATA, restarts=2, max_iterations=3, tolerance=0)
    assert (result.converged, result.stop_reason, result.iterations) == (False, "max_iterations", 3)


def test_a_restart_depends_on_the_seed_and_its_number_alone():
    options = {"accelerate": False, "max_iterations": 20}
    few, many = fit(MODEL, DATA, restarts=2, **options), fit(MODEL, DATA, restarts=21, threads=2, **options)
    assert few.trace[1] == many.trace[1] != many.trace[2]
    assert few.trace[1] != fit(MODEL, DATA, restarts=2, seed=1, **options).trace[1]


def test_a_starting_zero_is_lifted_unless_it_is_only_scored():
    model, data = network(variable("A", "01", cpt=[[1, 0]])), words("A", "0 1 0 1 1")
    assert fit(model, data).tables["A"] == approx(np.array([[0.4, 0.6]]))
    error = refused(model, data, max_iterations=0)
    assert error.code == "impossible_rows" and "1, 3, 4" in error.detail


@pytest.mark.parametrize(
    "options", [{}, {"restarts": 2, "bootstrap": 20}, {"restarts": 20, "accelerate": False, "max_iterations": 40}]
)
def test_a_fit_resumed_again_and_again_ends_as_an_undisturbed_one(options, monkeypatch):
    whole, prepared = fit(MODEL, DATA, **options), problem(MODEL, DATA, **options)
    monkeypatch.setattr(sprint, "_SPRINT_WORK", 50_000)
    saved, trace, fitted = None, {}, None
    while fitted is None:
        with Fit(prepared, threads=2, checkpoint=saved) as running:
            assert running.resumed == (saved is not None)
            for _ in range(7):
                if not running.done:
                    running.advance()
            fitted = running.outcome() if running.done else None
            gather(trace, running.take_trace())
            saved = running.checkpoint()
    assert (fitted, trace) == (whole.fitted, whole.trace)


def test_an_interrupted_step_changes_nothing():
    calls = []

    def interrupt():
        calls.append(None)
        if armed and math.sqrt(len(calls)).is_integer():
            raise InterruptedError

    armed, interruptions = False, 0
    with Fit(problem(MODEL, DATA, restarts=3), interrupt=interrupt) as running:
        armed = True
        while not running.done:
            try:
                running.advance()
            except InterruptedError:
                interruptions += 1
        armed = False
        assert interruptions and running.outcome() == fit(MODEL, DATA, restarts=3).fitted


def test_a_fit_ended_early_keeps_its_best_model():
    with Fit(problem(MODEL, DATA, restarts=100, tolerance=0)) as running:
        assert not running.has_model
        for _ in range(5):
            running.advance()
        best = running.progress().best_loglik
        running.end_early("stopped")
        assert running.done
        result = running.outcome()[0].result
    assert (result.loglik, result.stop_reason, result.converged) == (approx(best, abs=1e-9), "stopped", False)


def test_a_full_trace_ends_the_fit_as_its_time_limit_does():
    result = fit(MODEL, DATA, Limits(trace_iterations=50), tolerance=0, **TEXTBOOK)
    assert (result.stop_reason, result.iterations) == ("time_limit", 50)


def test_a_checkpoint_of_another_engine_is_set_aside():
    with Fit(problem(MODEL, DATA)) as running:
        saved = running.checkpoint()
    with Fit(problem(MODEL, DATA), checkpoint=bytes([saved[0] ^ 1]) + saved[1:]) as running:
        assert not running.resumed


def test_a_checkpoint_builds_nothing_but_state():
    with pytest.raises(Exception, match="no part of a fit's state"):
        checkpoint.restore(checkpoint.save(print))
