"""Whole fits beside each peer: the time from request to result, how good the result is, and peak memory."""

import io
import json
import statistics
import time
from typing import NamedTuple

import numpy as np
from pyarrow import parquet

from benchmarks import peers, report, serving, workloads
from benchmarks.peers.polca import election
from benchmarks.timing import shown
from cliquefit_client.data import INLINE_CELLS
from core.data.table import Table

TITLE = "Time to the best optimum"
SEEDS = 5
ABOUT = f"""Ours is a default fit through a running service, from the POST that holds the data to the result: the median
time of {SEEDS} seeds, and the worst of their shortfalls. A peer is called in its own process, with its data and
libraries already loaded, and runs its starts one after another. Its tolerance is in its own units, and is its default
unless marked *. The ratio is its time over ours. cliquefit scores every result, and a shortfall is the log-likelihood
(for k-means, half the inertia) lost against the best that any of them found. Peak memory is that of the largest
process; in brackets is the sum over all of the service's."""
HIT = 0.1  # the chart marks a shortfall above this


class Rival(NamedTuple):
    name: str
    starts: int
    tolerance: float
    is_default: bool = True

    def setting(self):
        return f"{self.starts}, {self.tolerance:g}{'' if self.is_default else '*'}"

    def label(self):
        tolerance = "" if self.is_default else f", tolerance {self.tolerance:g}"
        return f"{self.name}, {self.starts} start{'s' * (self.starts > 1)}{tolerance}"


PYAGRUM = Rival("pyAgrum", 1, 0.1, is_default=False)
PGMPY = Rival("pgmpy", 3, 1e-8)
POLCA = Rival("poLCA", 20, 1e-10)
STEPMIX = Rival("StepMix", 20, 1e-10)
HMMLEARN = Rival("hmmlearn", 10, 0.01)
# By default scikit-learn stops well short of an optimum, so it is also run to one.
MIXTURE_RIVALS = [
    Rival("scikit-learn", 10, 1e-3),
    Rival("scikit-learn", 10, 1e-6, is_default=False),
    Rival("pomegranate", 10, 0.1),
]
KMEANS_RIVALS = [
    Rival("scikit-learn", 1, 1e-4),
    Rival("scikit-learn", 10, 1e-4),
    Rival("scikit-learn", 10, 0, is_default=False),
]


class Case(NamedTuple):
    title: str
    model: dict  # with starting values, which only a comparison from the same start uses
    table: Table
    rivals: list
    same_start: bool = False


class Outcome(NamedTuple):
    seconds: float
    logliks: list
    memory: str


def cases(inputs):
    def categorical(title, truth, rows, missing, rivals, **more):
        return Case(title, *workloads.start_and_table(truth, missing, inputs.rows(rows)), rivals, **more)

    def continuous(title, kind, count, rows, columns, rivals, skew=0):
        table = workloads.blobs(np.random.default_rng(1), inputs.rows(rows), columns, count, apart=4, skew=skew)
        return Case(f"{title}, {columns} columns", workloads.mixture(kind, count, table), table, rivals)

    random = np.random.default_rng(0)
    name, network = inputs.network()
    rows = 2000 if inputs.networks else 1000  # pyAgrum takes twice as long a row on the generated network
    yield categorical(f"{name}, 20% missing", network, rows, 0.2, [PYAGRUM], same_start=True)
    # On a larger network pgmpy takes minutes for each start.
    small = workloads.hide(workloads.random_network(random, 8, 2), ["v0"])
    yield categorical("8 variables, one hidden", small, 1000, 0, [PGMPY])
    classes = workloads.latent_classes(random, 4, 12, 3)
    yield categorical("4 classes, 12 items, 10% missing", classes, 2000, 0.1, [POLCA, STEPMIX])
    if peers.version("poLCA"):
        yield from (election_case(size) for size in (3, 6))
    yield categorical("3-state chain of 100 steps", workloads.chain(random, 100, 3, 4), 100, 0, [HMMLEARN])
    yield continuous("5 full Gaussians", "full", 5, 5000, 4, MIXTURE_RIVALS, skew=0.4)
    yield continuous("10 diagonal Gaussians", "diagonal", 10, 10_000, 10, MIXTURE_RIVALS)
    yield continuous("k-means of 5", "k-means", 5, 2000, 4, KMEANS_RIVALS)
    yield continuous("k-means of 20", "k-means", 20, 100_000, 10, KMEANS_RIVALS)


def election_case(size):
    """Real answers, which no number of classes fits exactly."""
    cells = election()
    variables = workloads.latent_classes(np.random.default_rng(0), size, cells.shape[1], cells.max() + 1)
    table = Table(len(cells), [workloads.column_of(*pair) for pair in zip(variables[1:], cells.T, strict=True)])
    return Case(f"{size} classes of poLCA's election survey", {"variables": variables}, table, [POLCA])


def sender(api, model, table, **options):
    """A fit that is ready to send. As from the client, a large table goes first, as Parquet."""
    request = {"model": model, "options": options}
    if table.rows * len(table.columns) <= INLINE_CELLS:
        body = json.dumps(request | {"data": workloads.inline(table)})
        return lambda: serving.fit(api, body)
    parquet.write_table(workloads.as_arrow(table), file := io.BytesIO())
    return lambda: serving.fit(api, json.dumps(request | {"data": serving.upload(api, file.getvalue())}))


def ours(model, table, **options):
    with serving.fresh_service() as service:
        fits = [sender(service.api, model, table, seed=seed, **options) for seed in range(SEEDS)]
        for _ in range(serving.WORKERS):  # as a peer does, each worker first loads what it needs
            sender(service.api, model, table, restarts=1, max_iterations=1)()
        times, results = [], []
        for fit in fits:
            began = time.perf_counter()
            results.append(fit()[1].json())
            times.append(time.perf_counter() - began)
        peaks = serving.peaks(service)
    logliks = [workloads.score(result["model"], table) for result in results]
    return Outcome(statistics.median(times), logliks, f"{max(peaks):,.0f} ({sum(peaks):,.0f})")


def theirs(rival, case):
    problem = workloads.for_peer(case.model, case.table)
    seconds, fitted, peak = peers.time_convergence(rival.name, problem, rival.starts, rival.tolerance)
    return Outcome(seconds, [workloads.score(fitted, case.table)], f"{peak:,.0f}")


def compare(case):
    """Prints its rows, and returns its ratios."""
    own = {case.title: ours(workloads.without_start(case.model), case.table)}
    if case.same_start:
        own[f"{case.title}, from the same start"] = ours(case.model, case.table, restarts=1)
    others = {rival: theirs(rival, case) for rival in case.rivals if peers.version(rival.name)}
    best = max(loglik for outcome in (own | others).values() for loglik in outcome.logliks)
    ratios = {}
    for title, mine in own.items():
        left, my_shortfall = (title, f"{case.table.rows:,}", shown(mine.seconds)), best - min(mine.logliks)
        if not others:
            report.row(*left, *[report.NOTHING] * 4, f"{my_shortfall:,.2f}", f"{mine.memory} MB")
        for rival, its in others.items():
            ratio, shortfall = its.seconds / mine.seconds, best - min(its.logliks)
            times = shown(its.seconds), report.ratio(ratio)
            shortfalls, memory = f"{my_shortfall:,.2f} and {shortfall:,.2f}", f"{mine.memory} and {its.memory} MB"
            report.row(*left, rival.name, rival.setting(), *times, shortfalls, memory)
            ratios[f"{title}: {rival.label()}{verdict(shortfall - my_shortfall)}"] = ratio
    return ratios


def verdict(its_loss):
    """So that the chart does not pass off a worse result as a faster one."""
    return "" if abs(its_loss) <= HIT else f" ({abs(its_loss):,.1f} {'worse' if its_loss > 0 else 'better'})"


def run(inputs):
    report.section(TITLE, ABOUT, peers.NAMES)
    both = "Shortfall, ours and its", "Peak memory, ours and its"
    report.header("Model", "Rows", "cliquefit", "Peer", "Its starts and tolerance", "Its time", "Ratio", *both)
    return {TITLE: {label: ratio for case in cases(inputs) for label, ratio in compare(case).items()}}
