"""Categorical models beside the tools that are installed, on the same data, cores and start.

    python -m benchmarks.compare [--networks FOLDER] [--chart FILE.svg]

A peer's time per iteration is the difference between a longer and a shorter fit. Every result is scored by
cliquefit, since peers report different things as their likelihood. FOLDER holds alarm.bif.gz; without it the
network is generated.
"""

import argparse
import importlib
import json
import statistics
import tempfile
import time
import warnings
from typing import NamedTuple

import numpy as np

from benchmarks import workloads
from benchmarks.timing import THREADS, alone, engine_seconds, shown, timed
from core.fitting.warm_up import warm_up
from tests.support.deployment import WAIT, Deployment


class Case(NamedTuple):
    title: str
    truth: list
    rows: int
    missing: float
    iterations: int
    peers: dict  # name → the rows that it is timed on; fewer than all, and its time is scaled up


def cases(network):
    random = np.random.default_rng(0)
    with_children = sorted({parent for variable in network for parent in variable["parents"]})
    classes, chain = workloads.latent_classes(random, 5, 30, 3), workloads.chain(random, 200, 3, 4)
    return [
        Case("Network, 20% missing", network, 10_000, 0.2, 3, {"pyAgrum": 400}),
        Case("Network, one hidden", workloads.hide(network, with_children[:1]), 1000, 0, 3, {"pgmpy": 1000}),
        Case("5 classes, 30 items, 10% missing", classes, 100_000, 0.1, 11, {"poLCA": 100_000, "StepMix": 20_000}),
        Case("3-state chain of 200 steps", chain, 10_000, 0, 3, {"hmmlearn": 10_000}),
    ]


def problem(case, rows):
    table = workloads.sample(np.random.default_rng(1), case.truth, rows, case.missing)
    start = workloads.with_random_tables(np.random.default_rng(2), case.truth)
    if "poLCA" in case.peers:  # it can start from no other shares
        start[0]["cpt"] = np.full_like(start[0]["cpt"], 1 / len(start[0]["states"])).tolist()
    return start, table


def fitter(peer, start, table):
    warnings.simplefilter("ignore")
    module = importlib.import_module(f"benchmarks.peers.{peer.lower()}")
    return module.fitter(start, [column.name for column in table.columns], workloads.state_numbers(table))


def score(start, tables, table):
    variables = [v | {"cpt": tables[v.get("same_as") or v["name"]].tolist()} for v in start]
    return workloads.fit({"variables": variables}, table, max_iterations=0).loglik


def peer_run(peer, case, rows):
    fit = fitter(peer, *problem(case, rows))
    fit(1)  # what it loads at first use is no part of an iteration
    short, began, tables = timed(fit, 1), time.perf_counter(), fit(case.iterations)
    return (time.perf_counter() - began - short) / (case.iterations - 1), tables


def own_run(case):
    warm_up()
    start, table = problem(case, case.rows)
    return engine_seconds({"variables": start}, table)[1]


def per_iteration(network):
    print("| Model | Rows | cliquefit | Peer | Its time | Ratio | Peak memory, ours and its | Its loglik less ours |")
    ratios = {}
    for case in cases(network):
        own, own_peak = alone(own_run, case)
        for peer, rows in case.peers.items():
            try:
                (seconds, tables), peak = alone(peer_run, peer, case, rows)
            except ImportError as error:
                print(f"{peer} is left out: {error}")
                continue
            start, table = problem(case, rows)
            options = {"restarts": 1, "accelerate": False, "tolerance": 0, "max_iterations": case.iterations}
            gap = score(start, tables, table) - workloads.fit({"variables": start}, table, THREADS, **options).loglik
            seconds, scaled = seconds * case.rows / rows, f" (scaled from {rows:,} rows)" * (rows < case.rows)
            ratios[f"{case.title}: {peer}"] = seconds / own
            cells = [case.title, f"{case.rows:,}", shown(own), peer, shown(seconds) + scaled, f"{seconds / own:,.0f}"]
            print("|", " | ".join([*cells, f"{own_peak:,.0f} and {peak:,.0f} MB", f"{gap:.2g}"]), "|", flush=True)
    return ratios


def whole_fit(network):
    """From request to result, beside pyAgrum run until it gains under 0.1 an iteration."""
    start, table = problem(Case("", network, 2000, 0.2, 0, {}), 2000)
    try:
        fit = fitter("pyAgrum", start, table)
    except ImportError:
        return
    began, tables = time.perf_counter(), fit(1000, 0.1)
    theirs = time.perf_counter() - began
    print(f"A whole fit by pyAgrum: {shown(theirs)}, loglik {score(start, tables, table):.2f}")
    with tempfile.TemporaryDirectory() as folder, Deployment(folder) as service:
        api, data = service.start().api, workloads.inline(table)
        for title, request in (
            ("from the same start", {"model": {"variables": start}, "options": {"restarts": 1}}),
            ("by default", {"model": workloads.without_tables(start)}),
        ):
            body = json.dumps(request | {"data": data})

            def post(body=body):
                return api.read(f"/fits/{api.post('/fits', content=body, headers=WAIT).json()['id']}/result")

            ours = statistics.median(timed(post) for _ in range(9))
            print(
                f"cliquefit {title}: {shown(ours)}, {theirs / ours:,.0f} times as fast, loglik {post()['loglik']:.2f}"
            )


def draw(ratios, path):
    from matplotlib import pyplot

    pyplot.rcParams |= {"svg.fonttype": "none", "axes.spines.top": False, "axes.spines.right": False}
    figure, axes = pyplot.subplots(figsize=(8, 2.6), layout="constrained")
    axes.bar_label(axes.barh(list(ratios), list(ratios.values()), log=True), fmt="{:,.0f}×", padding=3)
    axes.set(xlabel="The peer's time per iteration over cliquefit's", xlim=(1, 8 * max(ratios.values())))
    axes.invert_yaxis()
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--networks")
    parser.add_argument("--chart")
    arguments = parser.parse_args()
    generated = workloads.random_network(np.random.default_rng(0), 37, 3)
    network = workloads.load(arguments.networks, "alarm") if arguments.networks else generated
    ratios = per_iteration(network)
    if arguments.chart:
        draw(ratios, arguments.chart)
    whole_fit(network)


if __name__ == "__main__":
    main()
