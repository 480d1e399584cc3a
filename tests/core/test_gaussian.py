"""Gaussian variables against scikit-learn and enumeration, and on data that invite trouble."""

import itertools
import math

import numpy as np
import pytest
from pytest import approx
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

from core.cpts import labelled_tables
from core.fitting.fit import Fit
from core.fitting.model import Model
from core.team import Team
from tests.core.helpers import TEXTBOOK, fit, network, problem, refused, variable

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning", "error::RuntimeWarning")


def blobs(seed, rows, columns, size, apart=2.0, missing=0.0):
    random = np.random.default_rng(seed)
    own = random.integers(size, size=rows)
    shapes = np.eye(columns) + 0.3 * random.normal(size=(size, columns, columns))
    points = apart * random.normal(size=(size, columns))[own]
    points += np.einsum("rij,rj->ri", shapes[own], random.normal(size=(rows, columns)))
    return np.where(random.random(points.shape) < missing, np.nan, points)


def table(points, **more):
    points = np.asarray(points, float).reshape(len(points), -1)
    names = [f"x{j}" for j in range(points.shape[1])]
    return {"columns": names, "rows": np.where(np.isnan(points), None, points).tolist(), **more}


def mixture(size, data, **more):
    return {"type": "mixture", "components": size, "continuous": data["columns"], **more}


def kmeans(size, data, **more):
    return {"type": "kmeans", "clusters": size, "columns": data["columns"], **more}


def started(data, means, covariances, shares=None, **more):
    shares = [1 / len(means)] * len(means) if shares is None else shares
    values = {"means": np.asarray(means).tolist(), "covariances": np.asarray(covariances).tolist()}
    return network(
        variable("K", hidden=True, cardinality=len(means), cpt=[shares]),
        variable("G", None, "K", kind="gaussian", columns=data["columns"], **values, **more),
    )


def codes(result):
    return {notice.code for notice in result.notices}


@pytest.mark.parametrize("columns", [1, 3, 9])
@pytest.mark.parametrize(
    "theirs, ours",
    [
        ("full", {}),
        ("tied", {"tied": True}),
        ("diag", {"covariance": "diagonal"}),
        ("spherical", {"covariance": "spherical"}),
    ],
)
def test_each_step_equals_scikit_learns(theirs, ours, columns):
    points = blobs(0, 4700, columns, 3) * np.arange(1, columns + 1) + 7
    data, identity = table(points), np.array([np.eye(columns)] * 3)
    precisions = {"full": identity, "tied": identity[0], "diag": np.ones((3, columns)), "spherical": np.ones(3)}
    start = {"means_init": points[:3], "weights_init": [1 / 3] * 3, "precisions_init": precisions[theirs] / 4}
    peer = GaussianMixture(3, covariance_type=theirs, reg_covar=0, tol=0, max_iter=6, **start).fit(points)
    result = fit(started(data, points[:3], 4 * identity, **ours), data, max_iterations=6, tolerance=0, **TEXTBOOK)
    assert result.trace[0].loglik[:-1] == approx(np.multiply(peer.lower_bounds_, len(points)), rel=1e-11)
    assert np.array(result.variables["G"].means) == approx(peer.means_, rel=1e-9)
    assert result.bic == approx(peer.bic(points), rel=1e-11)
    if theirs == "full":
        assert np.array(result.variables["G"].covariances) == approx(peer.covariances_, rel=1e-8)


def mixed_request(seed):
    random = np.random.default_rng(seed)
    sizes = {"H": 2, "A": 3, "B": 2}
    variables = [
        variable(name, "abc"[:size], parents, hidden=name == "H", cpt=random.dirichlet(np.ones(size), rows).tolist())
        for (name, size), parents, rows in zip(sizes.items(), ["", "H", "A"], [1, 2, 3], strict=True)
    ]
    variables = variables[:1] if seed % 3 == 0 else variables
    gaussians = [("G", "pqrst", "H")] if seed % 3 == 0 else [("G", "pqr", "BH"), ("F", "st", "A"), ("E", "u", "")]
    for name, columns, parents in gaussians:
        count, kind = math.prod(sizes[parent] for parent in parents), random.choice(["full", "diagonal"])
        shapes = random.normal(size=(count, len(columns), 2 * len(columns) + 2))
        matrices = shapes @ shapes.swapaxes(1, 2) / 4 * (1 if kind == "full" else np.eye(len(columns)))
        values = {"means": random.normal(size=(count, len(columns))).tolist(), "covariances": matrices.tolist()}
        variables.append(
            variable(name, None, parents, kind="gaussian", columns=list(columns), covariance=str(kind), **values)
        )
    records = [
        {"A": "abc"[random.integers(3)], "B": "ab"[random.integers(2)]} | {c: 3 * random.normal() for c in "pqrstu"}
        for _ in range(70)
    ]
    records = [{key: x for key, x in record.items() if random.random() > 0.3} for record in records]
    records = [record | {"weight": random.uniform(0.5, 2)} for record in records]
    return network(*variables[::-1]), {"records": records, "weight_column": "weight"}


def enumerated_step(model, data, hard=False):
    """The log-likelihood, and each Gaussian's next means and covariances, by the textbook's formulas."""
    tables = {v["name"]: v for v in model["variables"] if "cpt" in v}
    gaussians = [v for v in model["variables"] if "means" in v]
    moments = {v["name"]: [[] for _ in v["means"]] for v in gaussians}

    def row_of(one, states):
        parents = one["parents"]
        return (
            np.ravel_multi_index([states[p] for p in parents], [len(tables[p]["states"]) for p in parents])
            if parents
            else 0
        )

    loglik = 0
    for record in data["records"]:
        choices = [
            [v["states"].index(record[n])] if n in record else range(len(v["states"])) for n, v in tables.items()
        ]
        cases = []
        for states in (dict(zip(tables, own, strict=True)) for own in itertools.product(*choices)):
            log, completions = sum(math.log(v["cpt"][row_of(v, states)][states[n]]) for n, v in tables.items()), []
            for one in gaussians:
                x, row = np.array([record.get(c, np.nan) for c in one["columns"]]), row_of(one, states)
                if (seen := ~np.isnan(x)).any():
                    mean, matrix = np.array(one["means"][row]), np.array(one["covariances"][row])
                    log += multivariate_normal(mean[seen], matrix[seen][:, seen]).logpdf(x[seen])
                    gain = matrix[:, seen] @ np.linalg.inv(matrix[seen][:, seen])
                    completions.append((one["name"], row, mean + gain @ (x - mean)[seen], matrix - gain @ matrix[seen]))
            cases.append((log, completions))
        cases = [max(cases, key=lambda case: case[0])] if hard else cases
        total = logsumexp([log for log, _ in cases])
        loglik += record["weight"] * total
        for log, completions in cases:
            for name, row, mean, matrix in completions:
                moments[name][row].append((record["weight"] * math.exp(log - total), mean, matrix))
    updates = {}
    for one in gaussians:
        for row, terms in enumerate(moments[one["name"]]):
            if len(terms) > 2 * len(one["columns"]):
                weights, means, matrices = map(np.array, zip(*terms, strict=True))
                matrix = np.atleast_2d(np.cov(means.T, aweights=weights, ddof=0)) + np.average(matrices, 0, weights)
                matrix = matrix if one["covariance"] == "full" else np.diag(matrix.diagonal())
                updates[one["name"], row] = np.average(means, 0, weights), matrix
    return loglik, updates


@pytest.mark.parametrize("assignment", ["soft", "hard"])
@pytest.mark.parametrize("seed", range(1, 7))
def test_a_step_on_a_mixed_network_with_missing_cells_equals_enumeration(seed, assignment):
    model, data = mixed_request(seed)
    used = {c for v in model["variables"] for c in v.get("columns", [v["name"]])}
    data["records"] = [record for record in data["records"] if used & record.keys()]
    objective, updates = enumerated_step(model, data, assignment == "hard")
    result = fit(model, data, max_iterations=1, assignment=assignment, **TEXTBOOK)
    assert result.trace[0].objective[0] == approx(objective, rel=1e-11) and updates
    for (name, row), (mean, matrix) in updates.items():
        assert result.variables[name].means[row] == approx(mean, abs=1e-9)
        assert np.array(result.variables[name].covariances[row]) == approx(matrix, abs=1e-8)


@pytest.mark.parametrize("stop_on", ["loglik", "parameters", "q"])
@pytest.mark.parametrize("seed", [0, 1])
def test_an_accelerated_search_climbs_to_a_fixed_point_of_em(seed, stop_on):
    model, data = mixed_request(seed)
    for one in model["variables"]:
        one |= {"tied": True, "covariances": None} if "means" in one else {}
    result = fit(model, data, restarts=5, stop_on=stop_on)
    assert all(np.diff(one.objective).min() > -1e-9 for one in result.trace.values())
    again = fit(result.again, data, tolerance=0, max_iterations=300, **TEXTBOOK)
    assert again.trace[0].loglik[0] == approx(result.loglik, rel=1e-11) and again.loglik < result.loglik + 1e-5


def test_a_kept_plan_does_not_grow_with_rows_times_components():
    def kept_bytes(size):
        data = table(np.column_stack([blobs(0, 20_000, 1, 2), np.arange(20_000) % 2]))
        prepared = problem({"type": "mixture", "components": size, "continuous": ["x0"], "categorical": ["x1"]}, data)
        return sum(slab.size for _, slab in Model(prepared, 0, Team()).unpruned.plan._kept)

    assert kept_bytes(100) < 1.5 * kept_bytes(4)


def test_densities_far_beyond_underflow_are_exact():
    data = table([0.0, 100.0]) | {"rows": [[0.0, "a"], [100.0, "b"]], "columns": ["x0", "B"]}
    model = started({"columns": ["x0"]}, [[0], [100]], [[[1]], [[1]]])
    model["variables"].append(variable("B", "ab", "K", cpt=[[0, 1], [1, 0]], fixed=True))
    assert fit(model, data, max_iterations=0).loglik == approx(2 * (math.log(0.5) - 5000) - math.log(2 * math.pi))


@pytest.mark.parametrize("covariance", ["full", "diagonal"])
def test_units_and_origin_change_nothing(covariance):
    points = blobs(1, 300, 2, 3, missing=0.1).round(3)
    factors, data = np.array([1e-12, 1e6]), table(points)
    plain = fit(mixture(3, data, covariance=covariance), data)
    moved = fit(mixture(3, data, covariance=covariance), table((points + np.array([0, 1e6])) * factors))
    assert moved.loglik + np.isfinite(points).sum(axis=0) @ np.log(factors) == approx(plain.loglik, abs=1e-5)
    means = np.array(moved.variables["continuous"].means) / factors - [0, 1e6]
    assert means == approx(np.array(plain.variables["continuous"].means), abs=1e-3)


def test_weights_equal_repeated_rows():
    points, counts = blobs(2, 80, 2, 2, apart=4), np.arange(80) % 3
    data = table(np.column_stack([points, counts]), weight_column="x2")
    repeated = table(points.repeat(counts, axis=0))
    for model in (mixture(2, repeated), kmeans(3, repeated)):
        assert fit(model, data).loglik == approx(fit(model, repeated).loglik, abs=1e-5)


def test_bic_finds_the_components_even_when_they_are_tiny_beside_their_distance():
    data = table(blobs(3, 300, 2, 3, apart=1e6))
    result = fit(mixture([2, 3, 4], data), data, restarts=8)
    assert [c.cardinality for c in result.candidates if c.chosen] == [3] and "collapsed_component" not in codes(result)


@pytest.mark.parametrize("data_seed", [30, 31, 57])
def test_a_small_basin_is_found_though_many_starts_agree_on_a_worse_optimum(data_seed):
    random = np.random.default_rng(data_seed)
    shapes, own = np.eye(4) + 0.4 * random.normal(size=(4, 4, 4)), random.integers(4, size=1000)
    points = 0.8 * random.normal(size=(4, 4))[own] + np.einsum("rij,rj->ri", shapes[own], random.normal(size=(1000, 4)))
    data = table(points)
    model = mixture(4, data, tied=True)
    best_of_many = fit(model, data, restarts=1000).loglik
    assert min(fit(model, data, seed=seed).loglik for seed in range(8)) > best_of_many - 0.01


def test_a_size_that_wins_only_by_a_collapse_is_passed_over_and_said_to_be():
    data = table([0, 1, 2, 3, 4, 5, 50, 50, 50])
    result = fit(mixture([1, 2], data), data)
    assert result.candidates[0].chosen and "passed over" in result.notices[0].message


def test_a_few_labelled_rows_leave_the_other_states_to_be_found():
    data = {"columns": ["x", "A"], "rows": [[x, "a" if x < 2 else None] for x in (0, 1, 2, 10, 11, 12, 20, 21, 22)]}
    means = fit(network(variable("A", "abc"), variable("x", None, "A", kind="gaussian")), data).variables["x"].means
    assert means[0] == approx([1]) and sorted(np.ravel(means)) == approx([1, 11, 21])


def test_a_start_that_no_row_is_near_is_scored_as_it_is():
    data, hidden = table([1, 1.1, 1.2, 10, 10.1, 10.2]), variable("H", "ab", hidden=True)
    result = fit(
        network(hidden, variable("x0", None, "H", kind="gaussian", means=[[3], [3000]])), data, max_iterations=0
    )
    assert fit(result.again, data, max_iterations=0).loglik == approx(result.loglik)


def test_an_unrelated_gaussian_does_not_hide_that_tables_are_unidentified():
    model = network(variable("H", hidden=True, cardinality=3), variable("y", None, "H"), variable("x", kind="gaussian"))
    assert "not_identified" in codes(fit(model, {"columns": ["x", "y"], "rows": [[1, "a"], [2, "b"], [4, "a"]]}))


def test_the_bootstrap_of_a_rare_group_rests_on_that_group():
    data = {"columns": ["A", "x"], "rows": [["a", n % 5] for n in range(50)] + [["b", x] for x in (99, 100, 101)]}
    model = network(variable("A", "abc"), variable("x", None, "A", kind="gaussian"))
    assert fit(model, data, bootstrap=300).statistics["x"].intervals[1:] == [[approx((99, 101))], None]


def test_a_spike_on_repeated_points_does_not_win():
    random = np.random.default_rng(4)
    data = table(np.concatenate([random.normal(0, 1, 60), random.normal(5, 1, 60), [2.0] * 3, [-1.5, -1.50001]]))
    result = fit(mixture(3, data), data)
    assert max(restart.loglik for restart in result.restarts) > result.loglik + 5
    assert np.min(result.variables["continuous"].covariances) > 0.01 and "collapsed_component" not in codes(result)


LINE = np.linspace(0, 1, 40) ** 2
TROUBLE = {
    "a constant column": np.column_stack([LINE, np.full(40, 3.0)]),
    "collinear columns": np.column_stack([LINE, 2 * LINE + 1]),
    "two distinct points": np.array([[0, 1], [1, 5]] * 10),
    "one point": np.array([[2, 2]]),
    "far outliers": np.vstack([blobs(5, 50, 2, 1), [[1e12, 1e12], [-1e90, 3]]]),
}


@pytest.mark.parametrize("more", [{}, {"tied": True}, {"covariance": "diagonal"}, {"covariance": "spherical"}])
@pytest.mark.parametrize("name", TROUBLE)
def test_degenerate_data_give_a_finite_fit_that_can_be_scored_again(name, more):
    data = table(TROUBLE[name])
    result = fit(mixture(3, data, **more), data, restarts=8)
    assert all(np.diff(one.objective).min(initial=0) > -1e-8 for one in result.trace.values())
    assert fit(result.again, data, max_iterations=0).loglik == approx(result.loglik, rel=1e-4)
    assert more or "collapsed_component" in codes(result)


def test_kmeans_steps_equal_scikit_learns():
    points = blobs(6, 5000, 5, 7) + 1000
    data, peer = table(points), KMeans(7, init=points[:7], n_init=1, tol=0, max_iter=1000).fit(points)
    result = fit(kmeans(7, data, centers=points[:7].tolist()), data, **TEXTBOOK)
    assert result.inertia == approx(peer.inertia_, rel=1e-10) and result.loglik == -result.inertia / 2
    assert np.array(result.model.centers) == approx(peer.cluster_centers_, abs=1e-9)
    (centres,) = labelled_tables(result.model, result.statistics).gaussians
    assert [row.expected_count for row in centres.rows] == np.bincount(peer.labels_).tolist()


def test_kmeans_is_hard_em_on_equal_gaussians_of_unit_variance():
    points = blobs(7, 400, 3, 4)
    data, model = table(points), started(table(points), points[:4], [np.eye(3)] * 4)
    model["variables"][0]["fixed"] = True
    model["variables"][1] |= {"means": None, "fixed": True}
    hard = fit(model, data, assignment="hard")
    result = fit(kmeans(4, data), data)
    assert hard.objective + 400 * (math.log(4) + 1.5 * math.log(2 * math.pi)) == approx(result.loglik)
    assert np.array(hard.variables["G"].means) == approx(np.array(result.model.centers))


def test_kmeans_measures_over_the_observed_cells_in_any_units():
    points = blobs(8, 300, 3, 3, apart=5, missing=0.2)
    points = points[~np.isnan(points).all(axis=1)]
    result = fit(kmeans(3, table(points)), table(points))
    distances = np.nansum((points[:, None] - result.model.centers) ** 2, axis=2)
    assert result.inertia == approx(distances.min(axis=1).sum())
    for cluster, centre in enumerate(result.model.centers):
        assert centre == approx(np.nanmean(points[distances.argmin(axis=1) == cluster], axis=0))
    assert fit(kmeans(3, table(points)), table(points * 1e-9)).inertia == approx(
        result.inertia * 1e-18, rel=1e-9, abs=0
    )


def test_more_clusters_than_distinct_points_leave_some_empty():
    data = table(TROUBLE["two distinct points"])
    result = fit(kmeans(4, data), data)
    assert result.inertia == approx(0) and "collapsed_component" in codes(result)


def test_the_bootstrap_gives_the_standard_error_of_a_mean():
    random = np.random.default_rng(9)
    data = table(np.concatenate([random.normal(0, 2, 400), random.normal(50, 1, 100)]))
    for model in (mixture(2, data), kmeans(2, data)):
        result = fit(model, data, bootstrap=300)
        (gaussian,) = labelled_tables(result.model, result.statistics).gaussians
        assert [row.standard_errors["x0"] for row in gaussian.rows] == approx([0.1, 0.1], rel=0.2)
        assert all(row.intervals["x0"][0] < row.means["x0"] < row.intervals["x0"][1] for row in gaussian.rows)


@pytest.mark.parametrize("kind", [mixture, kmeans])
def test_threads_and_resumption_change_no_bit(kind):
    data = table(blobs(10, 4500, 3, 3, missing=0.1))
    options = {"restarts": 6, "max_iterations": 12}
    prepared, saved = problem(kind(3, data), data, **options), None
    while True:
        with Fit(prepared, threads=3, checkpoint=saved) as running:
            if running.done:
                assert running.outcome() == fit(kind(3, data), data, **options).fitted
                return
            running.advance()
            saved = running.checkpoint()


XY = {"columns": ["x", "y"], "rows": [[1, 2], [2, 1]]}
G = variable("G", kind="gaussian", columns=["x", "y"])


@pytest.mark.parametrize(
    "model, data, code, named",
    [
        (mixture(2, XY), XY | {"rows": [[1, 2], [3, "tall"]]}, "invalid_data", "'tall' in row 1, column 'y'"),
        (mixture(2, XY), XY | {"rows": [["inf", 2]]}, "invalid_data", "'inf' in row 0, column 'x'"),
        (mixture(2, XY), XY | {"rows": [[1, None]]}, "invalid_data", "column 'y'"),
        (mixture(2, XY, categorical=["x"]), XY, "invalid_model", "'x' twice"),
        (mixture(2, {"columns": []}), XY, "invalid_model", "needs columns"),
        (mixture(2, {"columns": ["z"]}), XY, "missing_column", "'z'"),
        (kmeans(2, XY, centers=[[0, 0]]), XY, "invalid_model", "2 rows"),
        (network(G, variable("b", None, "G")), XY, "invalid_model", "cannot be a parent"),
        (network(G | {"means": [[1]]}), XY, "invalid_model", "2 values"),
        (network(G | {"covariances": [[[1e308, 0], [0, 1]]]}), XY, "invalid_model", "proportion"),
        (network(G | {"fixed": True}), XY, "invalid_model", "no means"),
        (network(G | {"covariances": [[[1, 1], [1, 1]]]}), XY, "invalid_model", "positive definite"),
        (network(G | {"covariances": [[[1, 0.5], [0, 1]]]}), XY, "invalid_model", "symmetric"),
        (network(G | {"covariances": [[[1, 0], [0, 2]]], "covariance": "spherical"}), XY, "invalid_model", "spherical"),
    ],
)
def test_bad_input_names_its_cause(model, data, code, named):
    error = refused(model, data)
    assert error.code == code and named in error.detail


@pytest.mark.parametrize(("held", "values"), [("means", [[0.5]]), ("covariances", [[[4.0]]])])
def test_a_result_posted_again_holds_only_what_was_held(held, values):
    model = network({"kind": "gaussian", "name": "x", "fixed": True, held: values})
    first = fit(model, {"columns": ["x"], "rows": [[0], [1], [2]]})
    second = fit(first.again, {"columns": ["x"], "rows": [[-2.5], [3.5]]})
    expected = {"means": [[0.5]], "covariances": [[[9.0]]]} | {held: values}
    assert second.parameters == 1
    for name, own in expected.items():
        assert getattr(second.variables["x"], name) == approx(np.array(own))
