"""Reading tables and networks, and computing posteriors, through HTTP: beside pandas and pyAgrum."""

import contextlib
import json
import statistics
import threading
import time
from functools import partial

import httpx
import numpy as np
import pandas as pd

from benchmarks import peers, report, serving, workloads
from benchmarks.interfaces import Material
from benchmarks.timing import shown, timed

RUNS = 3
LOOP_ROWS = 200  # that pyAgrum's posteriors are timed on
# Variables, states of each, parents of each, and decimals: about 1 MB of BIF.
BIF_SHAPES = {
    "16 states a row": (24, 16, 2, 8),
    "2 states a row": (70, 2, 8, 4),
    "17 digits a number": (180, 4, 3, 17),
    "3,500 small tables": (3500, 2, 2, 4),
}


def side_by_side(ours, theirs):
    """The medians of alternating runs, after one of ours that may start a helper process. `theirs` may be None."""
    ours()
    mine, its = zip(*((timed(ours), theirs and timed(theirs)) for _ in range(RUNS)), strict=True)
    return statistics.median(mine), theirs and statistics.median(its)


def beside(ours, theirs, mark=""):
    if theirs is None:
        return shown(ours), report.NOTHING, report.NOTHING
    return shown(ours), shown(theirs) + mark, report.ratio(theirs / ours)


def pyagrum():
    """Our adapter, if it is installed."""
    if peers.version("pyAgrum"):
        from benchmarks.peers import pyagrum

        return pyagrum
    return None


@contextlib.contextmanager
def watched(service):
    """Samples the memory of all the service's processes together, and how long it takes to list fits."""
    memory, waits, done = [], [], threading.Event()

    def watch():
        with httpx.Client(base_url=service.api.base_url, trust_env=False) as other:
            while True:
                memory.append(sum(process.memory_info().rss for process in serving.processes(service)))
                waits.append(timed(other.get, "/fits?limit=1"))
                if done.wait(0.02):
                    return

    (thread := threading.Thread(target=watch)).start()
    try:
        yield memory, waits
    finally:
        done.set()
        thread.join()


def sampled(service, variables, rows):
    table = workloads.sample(np.random.default_rng(0), variables, rows, 0.2)
    return Material(service, variables, table, restarts=1, max_iterations=1)


def table_file(service, material):
    path, uploads = material.csv, []

    def to_first_iteration():
        began = time.perf_counter()
        dataset = serving.upload_file(service.api, path)
        uploads.append(time.perf_counter() - began)
        serving.fit(service.api, material.request(dataset))

    whole, pandas = side_by_side(to_first_iteration, partial(pd.read_csv, path))
    times = beside(statistics.median(uploads[1:]), pandas)
    with watched(service) as (memory, waits):
        to_first_iteration()
    size = f"{material.table.rows:,}", f"{path.stat().st_size / 1e6:,.1f} MB"
    report.row(*size, *times, shown(whole), f"{max(memory) / 1e6:,.0f} MB", shown(max(waits)))


def table_files(service, inputs):
    name, variables = inputs.network()
    report.section(
        "Table files",
        f"""A CSV file ({name}, 20% missing) is uploaded, which also stores it, and fitted for one iteration. Times are
        medians of {RUNS} runs that alternate with pandas, and the ratio is its time over the upload's. Memory is that
        of all the service's processes together, in one more run, while another caller keeps listing fits.""",
    )
    under_load = "Peak memory", "Slowest other request"
    report.header("Rows", "File", "Upload", "`pandas.read_csv`", "Ratio", "Upload and one iteration", *under_load)
    for rows in 100_000, 1_000_000:
        table_file(service, sampled(service, variables, inputs.rows(rows)))


def network_files(service, inputs):
    def post(content):
        service.api.post("/networks/import?format=bif", content=content).raise_for_status()

    files = {name: workloads.network_file(inputs.networks, name) for name in ("alarm", "pathfinder") if inputs.networks}
    for name, (*shape, decimals) in BIF_SHAPES.items():
        files[name] = workloads.as_bif(workloads.random_network(np.random.default_rng(0), *shape), decimals)
    about = f"An import through HTTP, answered as JSON, beside a load in pyAgrum's own process: medians of {RUNS}."
    report.section("Network files", about, ["pyAgrum"])
    report.header("BIF file", "Size", "cliquefit", "pyAgrum", "Ratio")
    for name, content in files.items():
        (path := service.folder / "network.bif").write_bytes(content)
        times = side_by_side(partial(post, content), pyagrum() and partial(pyagrum().load, path))
        report.row(name, f"{len(content) / 1e6:.2f} MB", *beside(*times))


def posteriors_of(api, material, targets, ignored):
    data, answers = workloads.inline(material.table), {}
    body = json.dumps({"data": data, "targets": targets, "ignore_columns": ignored}, separators=(",", ":"))
    rows, path = material.table.rows, f"/fits/{material.fit_id}"
    evidence = [
        {name: cell for name, cell in zip(data["columns"], row, strict=True) if cell and name not in ignored}
        for row in data["rows"][:LOOP_ROWS]
    ]

    def ours():
        answers["ours"] = api.post(f"{path}/predict", content=body).raise_for_status()

    if not pyagrum():
        return *beside(*side_by_side(ours, None)), report.NOTHING
    infer = pyagrum().posteriors(api.read(f"{path}/result")["model"]["variables"], targets)
    mine, loop = side_by_side(ours, lambda: answers.update(theirs=[infer(row) for row in evidence]))
    found = [
        [p for name in targets for p in row["posteriors"][name].values()]
        for row in answers["ours"].json()["rows"][:LOOP_ROWS]
    ]
    gap = np.abs(np.subtract(found, answers["theirs"])).max()
    return *beside(mine, loop * rows / len(evidence), report.scaled(len(evidence), rows)), f"{gap:.0e}"


def posteriors(service, inputs):
    name, variables = inputs.network()
    material = sampled(service, variables, inputs.rows(10_000))
    report.section(
        "Posteriors",
        f"""{material.table.rows:,} rows ({name}, 20% missing), sent and answered as JSON, beside a loop over one
        `LazyPropagation` in pyAgrum: medians of {RUNS}. The causes are the variables with the fewest parents.""",
        ["pyAgrum"],
    )
    report.header("Targets", "cliquefit", "pyAgrum", "Ratio", "Largest difference")
    names = [variable["name"] for variable in sorted(variables, key=lambda variable: len(variable["parents"]))]
    for title, targets, ignored in (
        ("1 cause, its column ignored", names[:1], names[:1]),
        ("7 causes, their columns ignored", names[:7], names[:7]),
        (f"All {len(names)} variables", names, []),
    ):
        report.row(title, *posteriors_of(service.api, material, targets, ignored))


def run(inputs):
    for part in table_files, network_files, posteriors:
        with serving.fresh_service() as service:
            part(service, inputs)
