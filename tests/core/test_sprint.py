"""Sprints are only a quicker way along the same course."""

import pytest

from core.fitting.sprint import Sprinter
from core.inference.bundle import fewer_lanes_at
from tests.core import oracle
from tests.core.helpers import class_data, classes, fit, network, variable, words


def same_without_sprints(monkeypatch, model, data, threads=1, **options):
    """Gives how often a sprint was made, and how often one could not be."""
    made, run = [], Sprinter.run

    def counted(*arguments):
        made.append(run(*arguments))
        return made[-1]

    with monkeypatch.context() as patch:
        patch.setattr(Sprinter, "run", counted)
        quick = fit(model, data, threads=threads, **options)
        patch.setattr(Sprinter, "run", lambda *_: None)
        slow = fit(model, data, **options)
    assert (quick.fitted, quick.trace) == (slow.fitted, slow.trace)
    declined = sum(one is None for one in made)
    return len(made) - declined, declined


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"restarts": 11, "accelerate": False, "max_iterations": 50},
        {"restarts": 3, "stop_on": "q", "prior": {"type": "dirichlet", "pseudocount": 0.5}},
        {"restarts": 1, "stop_on": "parameters", "bootstrap": 40},
    ],
)
def test_random_networks_take_the_same_course(monkeypatch, options):
    for seed in range(500, 506):
        made, _ = same_without_sprints(monkeypatch, *oracle.random_request(seed, zeros=seed % 2), **options)
        assert made


@pytest.mark.parametrize("threads", [2, 5])
@pytest.mark.parametrize("restarts", [1, 20])
def test_threads_that_share_a_sprint_change_nothing(monkeypatch, threads, restarts):
    data = class_data(seed=1, rows=3000, items=20, size=3, states=3)
    made, declined = same_without_sprints(monkeypatch, classes(data["columns"], 4), data, threads, restarts=restarts)
    assert made and not declined


def test_a_pass_that_underflows_is_made_on_wider_numbers(monkeypatch):
    unlikely = [[1, 1e-150], [1, 1e-160]]
    children = [variable(name, "01", "H", cpt=unlikely) for name in "AB"]
    model = network(variable("H", "01", hidden=True, cpt=[[0.5, 0.5]]), *children)
    made, declined = same_without_sprints(monkeypatch, model, words("AB", "00 11 11 01"), restarts=3)
    assert made and declined


def test_a_sprint_ends_when_its_climbs_fit_in_fewer_lanes():
    assert [fewer_lanes_at(n) for n in (1, 2, 4, 5, 8, 9, 10, 16, 32)] == [0, 1, 1, 4, 4, 8, 9, 12, 28]
