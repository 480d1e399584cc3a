"""The engine alone, as the problem grows: planning, time per textbook iteration, and peak memory."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks import report, workloads
from benchmarks.memory import alone
from benchmarks.timing import engine_seconds, shown
from benchmarks.workloads import chain, random_network, raters
from core.fitting.warm_up import warm_up


class Case(NamedTuple):
    name: str
    model: Callable
    rows: int
    missing: float
    is_ragged: bool = False


BASE, TREE = partial(random_network, size=40, states=3), partial(random_network, size=40, parents=1)
CHAIN = partial(chain, states=3, symbols=4)
GENERATED = [
    *(Case("40 variables of 3 states", BASE, 10**power, 0.2) for power in range(2, 7)),
    *(Case("40 variables of 3 states", BASE, 10_000, missing) for missing in (0, 0.5, 0.8)),
    *(Case(f"{size:,} variables of 3 states", partial(BASE, size=size), 10_000, 0.2) for size in (5, 1000)),
    *(Case(f"A tree of 40 with {n} states", partial(TREE, states=n), 10_000, 0.2) for n in (2, 10, 100)),
    Case("40 variables of 20 states", partial(BASE, states=20), 300, 0.05),
    *(Case(f"A chain of up to {n:,} steps", partial(CHAIN, steps=n), 2000, 0, is_ragged=True) for n in (200, 2000)),
    Case("300 raters of 4 labels", partial(raters, count=300, labels=4), 20_000, 0.98),
]
FROM_FILES = [("hepar2", 100_000, 0.3), ("pathfinder", 20_000, 0.2), ("munin1", 10_000, 0.2), ("link", 10_000, 0.2)]


def from_file(folder, name, random):
    return workloads.load(folder, name)


def measure(case, rows):
    random = np.random.default_rng(0)
    variables = case.model(random)
    table = workloads.sample(random, variables, rows, case.missing)
    if case.is_ragged:
        table = workloads.cut_short(random, table)
    warm_up(everything=True)
    (planning, one), (_, many) = (engine_seconds(workloads.without_tables(variables), table, n) for n in (1, 16))
    return planning, one, many


def run(inputs):
    from_files = [Case(name, partial(from_file, inputs.networks, name), *rest) for name, *rest in FROM_FILES]
    report.section("As problems grow", "The engine alone, with no HTTP. An iteration is one of textbook EM.")
    report.header("Model", "Rows", "Missing", "Planning", "An iteration", "Per restart, of 16", "Peak memory")
    for case in GENERATED + (from_files if inputs.networks else []):
        rows = inputs.rows(case.rows)
        times, peak = alone(measure, case, rows)
        report.row(case.name, f"{rows:,}", f"{case.missing:.0%}", *map(shown, times), f"{peak:,.0f} MB")
