"""What ten times the rows cost. The two sizes take turns, since a machine's speed drifts by more than the margin."""

import statistics
from functools import partial

import numpy as np

from benchmarks import report, workloads
from benchmarks.iterations import continuous
from benchmarks.memory import alone
from benchmarks.timing import seconds_per_iteration, textbook_fit, timed
from core.fitting.warm_up import warm_up
from core.limits import Limits

ABOUT = f"""The time for all the rows over that for a tenth of them, as the median of runs that take turns. One process
holds both fits, and each has a budget of {Limits().fit_memory_bytes / 1e6:,.0f} MB."""


def cases(inputs):
    """Each has a title, a function from rows to a model and a table, and the larger number of rows."""
    random = np.random.default_rng(0)
    name, network = inputs.network()
    for title, truth, missing, rows in (
        (f"{name}, 20% missing", network, 0.2, 1_000_000),
        ("40 variables of 3 states, 20% missing", workloads.random_network(random, 40, 3), 0.2, 1_000_000),
        ("5 classes, 30 items, 10% missing", workloads.latent_classes(random, 5, 30, 3), 0.1, 1_000_000),
        ("3-state chain of 200 steps", workloads.chain(random, 200, 3, 4), 0, 50_000),
    ):
        yield title, partial(workloads.start_and_table, truth, missing), rows
    yield "10 full Gaussians, 10 columns, 10% missing", partial(continuous, "full", 10, 0.1), 1_000_000


def median_ratio(clock, small, large, turns):
    return statistics.median(clock(large) / clock(small) for _ in range(turns))


def plan(problem):
    with textbook_fit(*problem):
        pass


def measure(problem, rows):
    small, large = problem(rows // 10), problem(rows)
    warm_up(everything=True)
    ratios = [median_ratio(partial(timed, plan), small, large, 3)]
    for restarts in (1, 16):
        with textbook_fit(*small, restarts) as few, textbook_fit(*large, restarts) as many:
            few.advance()
            many.advance()
            ratios.append(median_ratio(seconds_per_iteration, few, many, 9))
    return ratios


def run(inputs):
    report.section("Ten times the rows", ABOUT)
    report.header("Model", "Rows", "Planning", "An iteration", "With 16 restarts", "Peak memory")
    for title, problem, rows in cases(inputs):
        ratios, peak = alone(measure, problem, inputs.rows(rows))
        report.row(title, f"{inputs.rows(rows):,}", *(f"{ratio:.1f}" for ratio in ratios), f"{peak:,.0f} MB")
