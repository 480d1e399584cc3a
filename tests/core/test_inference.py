"""The E-step against enumeration and closed forms."""

import math

import numpy as np
import pytest
from pytest import approx

from core.inference.expectation import Expector
from core.inference.plan import Plan
from core.lanes import LANES
from core.limits import Limits
from core.team import Team
from tests.core import oracle
from tests.core.helpers import TEXTBOOK, fit, network, problem, refused, variable


def plan_of(model, data, memory=2**30, threads=1):
    prepared = problem(model, data)
    ((own, known),) = prepared.candidates
    return Expector(Plan(own, prepared.sample, memory, Team(threads))), known.given


@pytest.mark.parametrize("zeros", [False, True])
def test_the_e_step_equals_enumeration(zeros):
    for seed in range(150):
        model, data = oracle.random_request(seed, zeros)
        loglik, counts = oracle.e_step(model, data)
        planned, theta = plan_of(model, data)
        found = planned.expect(theta[None])
        assert found.loglik[0] == approx(loglik, rel=1e-12, abs=1e-12), seed
        assert found.counts[0] == approx(np.concatenate(counts, axis=None), rel=1e-11, abs=1e-13), seed


def test_em_takes_the_textbook_steps():
    for seed in range(200, 230):
        model, data = oracle.random_request(seed)
        result = fit(model, data, max_iterations=3, tolerance=0, **TEXTBOOK)
        for loglik in result.trace[0].loglik[:-1]:
            expected, counts = oracle.e_step(model, data)
            assert loglik == approx(expected, rel=1e-11, abs=1e-11)
            model = oracle.m_step(model, counts)
        for one, counts in zip(model["variables"], oracle.e_step(model, data)[1], strict=True):
            assert result.tables[one["name"]] == approx(np.array(one["cpt"]), abs=1e-10)
            assert result.statistics[one["name"]].expected_counts == approx(counts.sum(axis=1), abs=1e-9)


def test_the_order_of_variables_states_and_rows_does_not_matter():
    for seed in range(300, 320):
        model, data = oracle.random_request(seed)
        mirrored = [
            one | {"states": one["states"][::-1], "cpt": np.flip(one["cpt"]).tolist()} for one in model["variables"]
        ]
        options = {"max_iterations": 5, "tolerance": 0, **TEXTBOOK}
        one = fit(model, data, **options)
        other = fit(network(*mirrored[::-1]), data | {"records": data["records"][::-1]}, **options)
        assert other.loglik == approx(one.loglik, abs=1e-9)
        for name, table in one.tables.items():
            assert np.flip(other.tables[name]) == approx(table, abs=1e-9)


def ladder(rows, length=24, states=3, missing=0.4):
    random = np.random.default_rng(0)
    variables = []
    for v in range(length):
        parents = [f"v{p}" for p in (v - 1, v - 3) if p >= 0]
        table = random.dirichlet(np.ones(states), states ** len(parents)).tolist()
        variables.append(variable(f"v{v}", map(str, range(states)), parents, cpt=table))
    cells = np.where(random.random((rows, length)) < missing, None, random.integers(0, states, (rows, length)))
    return network(*variables), {"columns": [one["name"] for one in variables], "rows": cells.tolist()}


def test_lanes_and_threads_change_no_bit():
    model, data = ladder(3000)
    alone, theta = plan_of(model, data)
    together, _ = plan_of(model, data, threads=3)
    thetas = theta ** np.linspace(1, 2, LANES)[:, None]
    singly = [alone.expect(one[None]) for one in thetas]
    for vectors in (3, LANES):
        found = together.expect(thetas[:vectors])
        assert found.loglik.tolist() == [one.loglik[0] for one in singly[:vectors]]
        assert (found.counts == [one.counts[0] for one in singly[:vectors]]).all()


def test_many_rows_together_equal_each_row_alone():
    """Only large data have several blocks and kept steps."""
    model, data = ladder(600)
    planned, theta = plan_of(model, data)
    assert max(len(s.circuit.block_runs) for _, one in planned.plan.slabs() for s in one.shards) > 4
    singly = [plan_of(model, data | {"rows": [row]})[0].expect(theta[None]) for row in data["rows"]]
    assert next(planned.by_row(theta)).loglik == approx([one.loglik[0] for one in singly], rel=1e-12)
    assert planned.expect(theta[None]).counts == approx(sum(one.counts for one in singly), rel=1e-11)


def test_past_its_memory_budget_a_plan_is_compiled_again_on_each_pass():
    model, data = ladder(4000)
    roomy, theta = plan_of(model, data)
    tight, _ = plan_of(model, data, memory=2_500_000)
    assert any(kept is None for _, kept in tight.plan._kept)
    for found, expected in zip(tight.expect(theta[None]), roomy.expect(theta[None]), strict=True):
        assert found == approx(expected, rel=1e-12)


def test_cliques_larger_than_a_tile():
    random, causes = np.random.default_rng(1), "abcdefg"
    variables = [variable(c, "012", hidden=True, cpt=[random.dirichlet(np.ones(3)).tolist()]) for c in causes]
    variables += [
        variable(a + b, "01", [a, b], cpt=random.dirichlet(np.ones(2), 9).tolist())
        for a in causes
        for b in causes
        if a < b
    ]
    record = {one["name"]: "1" for one in variables[len(causes) :]}
    planned, theta = plan_of(network(*variables), {"records": [record]})
    operands = [x for one in variables for x in (
        (np.array(one["cpt"])[:, 1].reshape(3, 3), [causes.index(p) for p in one["parents"]])
        if one["parents"] else (one["cpt"][0], [causes.index(one["name"])])
    )]  # fmt: skip
    marginal = np.einsum(*operands, [0])
    found = planned.expect(theta[None])
    assert found.loglik[0] == approx(math.log(marginal.sum()), rel=1e-12)
    assert found.counts[0, :3] == approx(marginal / marginal.sum(), rel=1e-12)


@pytest.mark.parametrize("restarts", [1, 3])
def test_evidence_that_swings_far_both_ways_does_not_underflow(restarts):
    """After half the children one state is 10^1996 times as likely; scaling whole messages would lose the other."""
    names = [f"x{i}" for i in range(2001)]
    children = [variable(name, "01", "H", cpt=[[0.99, 0.01], [0.01, 0.99]]) for name in names]
    model = network(variable("H", "01", hidden=True, cpt=[[0.5, 0.5]]), *children)
    data = {"columns": names, "rows": [[0] * 1000 + [1] * 1001]}
    result = fit(model, data, max_iterations=0, restarts=restarts)
    assert result.trace[0].loglik == approx([1000 * math.log(0.99 * 0.01) + math.log(0.5)], rel=1e-12)
    planned, theta = plan_of(model, data)
    assert planned.expect(theta[None]).counts[0, :2] == approx([0.01, 0.99], rel=1e-10)


def test_a_long_hidden_chain_equals_the_scaled_forward_algorithm():
    move, show = np.array([[0.9, 0.1], [0.3, 0.7]]), np.array([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]])
    seen = np.random.default_rng(2).integers(0, 3, 1500).tolist()
    variables, belief, loglik = [], np.array([0.5, 0.5]), 0.0
    for t, symbol in enumerate(seen):
        before = [f"h{t - 1}"] if t else []
        variables.append(variable(f"h{t}", "01", before, hidden=True, cpt=move.tolist() if t else [[0.5, 0.5]]))
        variables.append(variable(f"x{t}", "012", [f"h{t}"], cpt=show.tolist()))
        belief = (belief @ move if t else belief) * show[:, symbol]
        loglik, belief = loglik + math.log(belief.sum()), belief / belief.sum()
    data = {"columns": [f"x{t}" for t in range(len(seen))], "rows": [seen]}
    assert fit(network(*variables), data, max_iterations=0, **TEXTBOOK).loglik == approx(loglik, rel=1e-12)


def grid(side, hidden):
    def parents(row, column):
        return [f"g{r}_{c}" for r, c in ((row - 1, column), (row, column - 1)) if min(r, c) >= 0]

    cells = [(row, column) for row in range(side) for column in range(side)]
    variables = [variable(f"g{r}_{c}", "01", parents(r, c), hidden=hidden and r + c < 2 * side - 2) for r, c in cells]
    return network(*variables), [one["name"] for one in variables]


def test_a_network_too_wide_for_one_tree_fits_when_its_rows_cut_it():
    model, names = grid(40, hidden=False)
    random = np.random.default_rng(3)
    cells = np.where(random.random((20, len(names))) < 0.2, None, random.integers(0, 2, (20, len(names))))
    result = fit(model, {"columns": names, "rows": cells.tolist()}, max_iterations=2, **TEXTBOOK)
    assert result.trace[0].loglik == sorted(result.trace[0].loglik)


@pytest.mark.parametrize("side, memory", [(40, 2**32), (11, 2**20)])
def test_a_piece_that_cannot_fit_is_refused_with_its_clique(side, memory):
    model, names = grid(side, hidden=True)
    error = refused(model, {"records": [{names[-1]: 1}]}, Limits(fit_memory_bytes=memory))
    assert error.code == "too_complex" and error.detail.count("'g") > side / 2
