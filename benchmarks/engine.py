"""The engine alone, as the problem grows: planning, time per textbook iteration, and peak memory.

    python -m benchmarks.engine [--networks FOLDER]

FOLDER holds networks of the bnlearn repository, as NAME.bif.gz.
"""

import argparse
from functools import partial

import numpy as np

from benchmarks import workloads
from benchmarks.timing import alone, engine_seconds, shown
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


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--networks")
    folder = parser.parse_args().networks
    cases = GENERATED + [(name, partial(from_file, folder, name), *rest) for name, *rest in FROM_FILES if folder]
    print("| Model | Rows | Missing | Planning | An iteration | Per restart, of 16 | Peak memory |")
    for case in cases:
        times, peak = alone(measure, *case)
        print(
            f"| {case[0]} | {case[2]:,} | {case[3]:.0%} |",
            *(f"{shown(t)} |" for t in times),
            f"{peak:,.0f} MB |",
            flush=True,
        )


if __name__ == "__main__":
    main()
