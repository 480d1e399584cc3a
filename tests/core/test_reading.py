"""From a request's cells and model to what the engine is given, or to an error that names the cause."""

import pytest
from pytest import approx

from core.data.inline import table_from_inline
from core.data.table import Table
from core.limits import Limits
from core.spec import Data
from tests.core.helpers import column, fit, network, problem, refused, variable, words


def read(cells, states=None, **more):
    prepared = problem(network(variable("x", states)), column("x", *cells, **more))
    own = prepared.candidates[0][0].states[0]
    return own, [own[state] for state in prepared.sample.columns[0]]


@pytest.mark.parametrize(
    "cells, states, labels",
    [
        ([10, "2.0", 2, " 1e1", -0.0, 0.5], ["0", "0.5", "2", "10"], ["10", "2", "2", "10", "0", "0.5"]),
        (["02", "2", "None", "b ", "a"], ["02", "2", "None", "a", "b"], ["02", "2", "None", "b", "a"]),
        ([True, 1, "TRUE", False, 0], ["0", "1", "false", "true"], ["true", "1", "true", "false", "0"]),
        (["na", "?", "", None, " NULL", "x"], ["x"], ["x"]),
        (["e\u0301", "\u00e9"], ["\u00e9"], ["\u00e9", "\u00e9"]),
        ([2**63, str(2**63 + 1)], [str(2**63), str(2**63 + 1)], [str(2**63), str(2**63 + 1)]),
    ],
)
def test_undeclared_states_are_the_tidied_labels(cells, states, labels):
    assert read(cells) == (states, labels)


@pytest.mark.parametrize(
    "states, cells, labels",
    [
        (["Aa", "aa"], ["aa", " Aa"], ["aa", "Aa"]),
        (["Yes", "1.0", "TRUE"], ["yes ", 1, True], ["Yes", "1.0", "TRUE"]),
        (["NA", "EU"], ["NA", "na", "?", "N/A"], ["NA", "NA"]),
        ([0, 1], ["1", 0.0], ["1", "0"]),
    ],
)
def test_cells_match_declared_states(states, cells, labels):
    assert read(cells, states)[1] == labels


def test_own_missing_markers_replace_the_defaults():
    assert read([-99.0, "NA", "Unknown", None], missing=[-99, "unknown"]) == (["NA"], ["NA"])


def test_the_summary_says_how_the_data_were_read():
    data = {
        "columns": ["id", "a ", "B", "H", "n"],
        "rows": [[1, "x", "?", 0, 2], [2, "NA", None, 0, None], [3, "x", "y", 0, 0], [4, "x", "y", 0, "0.5"]],
        "weight_column": "N",
    }
    model = network(variable("A"), variable("B"), variable("H", "01", hidden=True))
    assert problem(model, data).summary.model_dump() == {
        "rows": 2,
        "weight": 2.5,
        "missing_cells": 1,
        "missing_markers": ["?", "NA"],
        "ignored_columns": ["id", "H"],
    }


def test_records_may_spell_a_key_in_several_ways():
    data = {"records": [{"Smoker": "y"}, {"smoker": "n"}, {"smoker ": "n", "other": 1}, {}]}
    assert fit(network(variable("smoker")), data).tables["smoker"][0] == approx([2 / 3, 1 / 3])


def test_a_stored_table_reads_back_whole():
    rows = [[f"r{row}", "é\n\0", row / 4 if row else None] for row in range(70_000)]
    table = table_from_inline(Data(columns=["many", "one", ""], rows=rows))
    for stored, own in zip(Table.from_bytes(table.to_bytes()).columns, table.columns, strict=True):
        assert type(stored) is type(own)
        stored, own = stored.labelled(), own.labelled()
        assert (stored.name, stored.labels, stored.codes.tolist()) == (own.name, own.labels, own.codes.tolist())
    assert [own.labels[code] for code in own.codes[:5]] == ["", "0.25", "0.5", "0.75", "1"]


ONE = network(variable("x", "ab"))


@pytest.mark.parametrize(
    "model, data, code, named",
    [
        (network(variable("a", "01", "a")), words("a", "0"), "invalid_model", "'a' -> 'a'"),
        (network(variable("a"), variable("a")), words("a", "0"), "invalid_model", "Two variables are named 'a'"),
        (network(variable("a", "00")), words("a", "0"), "invalid_model", "state '0' twice"),
        (network(variable("a", "0 ")), words("a", "0"), "invalid_model", "blank"),
        (network(variable("a"), variable("b", None, "aa")), words("ab", "00"), "invalid_model", "parent 'a' twice"),
        (network(variable("a", hidden=True)), words("a", "0"), "invalid_model", "cardinality"),
        (network(variable("a", cardinality=2)), words("a", "0"), "invalid_model", "not hidden"),
        (network(variable("a", cpt=[[1]])), words("a", "0"), "invalid_model", "declared"),
        (network(variable("a", "01", cpt=[[1, 0]] * 2)), words("a", "0"), "invalid_model", "has 2 rows"),
        (network(variable("a", "01", cpt=[[1]])), words("a", "0"), "invalid_model", "has 1 values"),
        (network(variable("a", "01", cpt=[[1.5, -0.5]])), words("a", "0"), "invalid_model", "negative"),
        (network(variable("a", "01", cpt=[[1e308, 1e308]])), words("a", "0"), "invalid_model", "sums to"),
        (network(variable("fever")), column("fevre", 1), "missing_column", "Is it 'fevre'?"),
        (network(variable("a"), variable("A")), words("a", "0"), "missing_column", "'A'"),
        (network(variable("x", ["Aa", "aa"])), column("x", "aa", "AA"), "unknown_state", "'AA' in row 1, column 'x'"),
        (network(variable("x")), column("x", "a\0"), "invalid_data", "NUL"),
        (network(variable("x"), variable("y")), words("xy", "0."), "invalid_data", "Every cell of 'y'"),
        (ONE, words("xx", "ab"), "invalid_data", "all match 'x'"),
        (ONE, column("x"), "invalid_data", "no rows"),
        (ONE, words("xn", "a1 b.") | {"weight_column": "n"}, "invalid_data", "row 1, column 'n'"),
        (ONE, {"records": [{"x": "a", "n": -1}], "weight_column": "n"}, "invalid_data", "'-1' in row 0"),
        (ONE, column("x", "a", weight_column="n"), "missing_column", "'n'"),
        (ONE, column("x", "a", ["b"]), "invalid_request", "row 1, column 'x'"),
        (ONE, {"records": [{"x": "a"}, {"x": float("inf")}]}, "invalid_request", "row 1, column 'x'"),
        (ONE, {"columns": ["x"], "rows": ["a"]}, "invalid_request", "Row 0"),
        (ONE, {"records": 3}, "invalid_request", "list"),
        (network(variable("h", hidden=True, cardinality=10**30), variable("x")), words("x", "0"), "too_large", "'h'"),
    ],
)
def test_bad_input_names_its_cause(model, data, code, named):
    error = refused(model, data)
    assert error.code == code and named in error.detail and error.faults


def test_limits_are_enforced():
    data = words("xy", "ab")
    assert refused(network(variable("x"), variable("y")), data, Limits(variables=1)).code == "too_large"
    assert refused(network(variable("x")), column("x", *(f"id{n}" for n in range(100_001)))).code == "too_large"
    assert refused(ONE, {"records": [{f"key{n}": 1} for n in range(10_000)]}).code == "too_large"
    assert refused(ONE, data, restarts=10_001).code == "too_large"
    assert refused(ONE, data, max_iterations=10**7 + 1).code == "too_large"


def test_an_error_does_not_echo_a_long_cell():
    assert len(refused(ONE, column("x", "z" * 100_000)).detail) < 500
