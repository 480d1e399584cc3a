"""One textbook EM iteration beside each peer, on the same data, cores and start."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks import peers, report, workloads
from benchmarks.memory import alone
from benchmarks.timing import engine_seconds, shown
from benchmarks.workloads import start_and_table

TITLE = "Time per iteration"
ABOUT = """One textbook EM iteration on the same data, cores and start. A peer's time is the difference between a longer
and a shorter fit, and the ratio is its time over ours. Each tool runs in a process of its own, whose peak memory is
given; where a time is scaled up, the memory is that of the fewer rows. cliquefit scores every result. StepMix takes no
starting values. poLCA leaves missing cells out of its M-step, where textbook EM fills in their expected counts, so it
takes other steps to the same optimum. No peer is run on mixtures with missing cells."""
COMPONENTS = 10


class Case(NamedTuple):
    title: str
    problem: Callable  # rows → the starting model and the table
    rows: int
    iterations: int
    peers: dict  # name → the rows that it is timed on; fewer than all, and its time is scaled up


def from_equal_classes(truth, missing, rows):
    """poLCA can start from no other shares."""
    model, table = start_and_table(truth, missing, rows)
    size = len(truth[0]["states"])
    model["variables"][0]["cpt"] = [[1 / size] * size]
    return model, table


def continuous(kind, columns, missing, rows):
    table = workloads.blobs(np.random.default_rng(0), rows, columns, COMPONENTS, missing=missing)
    return workloads.mixture(kind, COMPONENTS, table), table


def cases(inputs):
    name, network = inputs.network()
    random = np.random.default_rng(0)
    one_hidden = workloads.hide(network, [min(parent for variable in network for parent in variable["parents"])])
    classes = partial(from_equal_classes, workloads.latent_classes(random, 5, 30, 3), 0.1)
    chain = partial(start_and_table, workloads.chain(random, 200, 3, 4), 0)
    yield Case(f"{name}, 20% missing", partial(start_and_table, network, 0.2), 10_000, 3, {"pyAgrum": 400})
    yield Case(f"{name}, one hidden", partial(start_and_table, one_hidden, 0), 1000, 4, {"pgmpy": 1000})
    yield Case("5 classes, 30 items, 10% missing", classes, 100_000, 11, {"poLCA": 100_000, "StepMix": 20_000})
    yield Case("3-state chain of 200 steps", chain, 10_000, 3, {"hmmlearn": 10_000})
    for kind in ("full", "diagonal", "k-means"):
        if kind == "k-means":
            title, rivals, iterations = f"k-means of {COMPONENTS}", ["scikit-learn"], 26
        else:
            title, rivals, iterations = f"{COMPONENTS} {kind} Gaussians", ["scikit-learn", "pomegranate"], 4
        for rows, columns, missing in (200_000, 10, 0), (200_000, 10, 0.1), (30_000, 64, 0):
            yield Case(
                f"{title}, {columns} columns" + (f", {missing:.0%} missing" if missing else ""),
                partial(continuous, kind, columns, missing),
                rows,
                iterations,
                {} if missing else dict.fromkeys(rivals, rows),
            )


def own_seconds(model, table):
    return engine_seconds(model, table)[1]


def loglik_after(iterations, model, table):
    options = {"restarts": 1, "accelerate": False, "tolerance": 0, "max_iterations": iterations}
    return workloads.fit(model, table, peers.CORES, **options).loglik


def compare(case, inputs):
    """Prints its rows, and returns its ratios."""
    rows, ratios = inputs.rows(case.rows), {}
    own, own_peak = alone(own_seconds, *case.problem(rows))
    ours = case.title, f"{rows:,}", shown(own)
    installed = {name: inputs.rows(its_rows) for name, its_rows in case.peers.items() if peers.version(name)}
    if not installed:
        report.row(*ours, *[report.NOTHING] * 3, f"{own_peak:,.0f} MB", report.NOTHING)
    for name, its_rows in installed.items():
        start, table = case.problem(its_rows)
        seconds, fitted, peak = peers.time_iteration(name, workloads.for_peer(start, table), case.iterations)
        seconds *= rows / its_rows
        if seconds > 0:  # on few rows, noise can outweigh the longer fit's iterations
            ratios[f"{case.title}: {name}{' (scaled up)' * (its_rows < rows)}"] = seconds / own
            times = shown(seconds) + report.scaled(its_rows, rows), report.ratio(seconds / own)
        else:
            times = "too quick to time", report.NOTHING
        gap = workloads.score(fitted, table) - loglik_after(case.iterations, start, table)
        agreement = "own start" if name == "StepMix" else f"{gap:.2g}"
        report.row(*ours, name, *times, f"{own_peak:,.0f} and {peak:,.0f} MB", agreement)
    return ratios


def run(inputs):
    report.section(TITLE, ABOUT, peers.NAMES)
    report.header(
        "Model", "Rows", "cliquefit", "Peer", "Its time", "Ratio", "Peak memory, ours and its", "Its loglik less ours"
    )
    return {TITLE: {label: ratio for case in cases(inputs) for label, ratio in compare(case, inputs).items()}}
