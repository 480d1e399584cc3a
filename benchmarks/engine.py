"""The engine alone, as the problem grows: planning, time per textbook iteration, and peak memory."""

from functools import partial

import numpy as np

from benchmarks import report, workloads
from benchmarks.memory import alone
from benchmarks.timing import engine_seconds, shown
from benchmarks.workloads import chain, random_network, raters
from core.fitting.warm_up import warm_up

BASE = partial(random_network, size=40, states=3)
# Name, model, rows, and the share of cells missing.
GENERATED = [
    *(("40 variables of 3 states", BASE, 10**power, 0.2) for power in range(2, 7)),
    *(("40 variables of 3 states", BASE, 10_000, missing) for missing in (0, 0.5, 0.8)),
    *((f"{size:,} variables of 3 states", partial(BASE, size=size), 10_000, 0.2) for size in (5, 1000)),
    *((f"A tree of 40 with {n} states", partial(BASE, states=n, parents=1), 10_000, 0.2) for n in (2, 10, 100)),
    *((f"A chain of up to {n:,} steps", partial(chain, steps=n, states=3, symbols=4), 2000, 0) for n in (200, 2000)),
    ("300 raters of 4 labels", partial(raters, count=300, labels=4), 20_000, 0.98),
]
FROM_FILES = [("hepar2", 100_000, 0.3), ("pathfinder", 20_000, 0.2), ("munin1", 10_000, 0.2), ("link", 10_000, 0.2)]


def from_file(folder, name, random):
    return workloads.load(folder, name)


def measure(name, model, rows, missing):
    random = np.random.default_rng(0)
    variables = model(random)
    table = workloads.sample(random, variables, rows, missing)
    if "chain" in name:
        table = workloads.cut_short(random, table)
    warm_up(everything=True)
    (planning, one), (_, many) = (engine_seconds(workloads.without_tables(variables), table, n) for n in (1, 16))
    return planning, one, many


def run(inputs):
    from_files = [(name, partial(from_file, inputs.networks, name), *rest) for name, *rest in FROM_FILES]
    report.section("As problems grow", "The engine alone, with no HTTP. An iteration is one of textbook EM.")
    report.header("Model", "Rows", "Missing", "Planning", "An iteration", "Per restart, of 16", "Peak memory")
    for name, model, full_rows, missing in GENERATED + (from_files if inputs.networks else []):
        rows = inputs.rows(full_rows)
        times, peak = alone(measure, name, model, rows, missing)
        report.row(name, f"{rows:,}", f"{missing:.0%}", *map(shown, times), f"{peak:,.0f} MB")
