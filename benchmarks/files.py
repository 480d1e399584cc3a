"""Uploads, imports and predictions through HTTP, beside pandas and pyAgrum: `python -m benchmarks.files PART FOLDER`.

The folder holds `alarm.bif.gz` and `pathfinder.bif.gz` from the bnlearn repository. pyAgrum must be installed.
"""

import argparse
import contextlib
import gzip
import json
import statistics
import tempfile
import threading
import time
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import psutil
import pyagrum
import pyarrow as pa
from pyarrow import csv

from benchmarks import network_import, workloads
from benchmarks.timing import timed
from tests.support.deployment import Deployment

RUNS = 3
LOOP_ROWS = 500  # that pyAgrum is timed on


def side_by_side(ours, theirs):
    """Our first run, which may start a helper process, and then the medians of alternating runs."""
    first = timed(ours)
    return first, *map(statistics.median, zip(*((timed(ours), timed(theirs)) for _ in range(RUNS)), strict=True))


def alarm(folder, rows):
    variables = workloads.load(folder, "alarm")
    table = workloads.sample(np.random.default_rng(0), variables, rows, 0.2)
    return variables, pa.table({c.name: pa.array([*c.labels[:-1], None]).take(c.codes) for c in table.columns})


@contextlib.contextmanager
def watched(service):
    """Samples the memory of all the service's processes together, and how long it takes to list fits."""
    memory, waits, done = [], [], threading.Event()

    def watch():
        server = psutil.Process(service.server.pid)
        with httpx.Client(base_url=service.api.base_url, trust_env=False) as other:
            while not done.wait(0.02):
                memory.append(sum(own.memory_info().rss for own in [server, *server.children(recursive=True)]))
                waits.append(timed(other.get, "/fits?limit=1"))

    (thread := threading.Thread(target=watch)).start()
    try:
        yield memory, waits
    finally:
        done.set()
        thread.join()


def upload(service, folder, rows):
    api, path = service.api, service.folder / "alarm.csv"
    variables, table = alarm(folder, rows)
    csv.write_csv(table, path, csv.WriteOptions(quoting_style="none"))
    stages = []

    def to_first_iteration():
        began = time.perf_counter()
        with path.open("rb") as file:
            dataset = api.post("/datasets", content=iter(lambda: file.read(2**20), b"")).json()["id"]
        uploaded = time.perf_counter()
        # A trace is saved in batches, so the first iteration is seen soonest by making it the last.
        options = {"restarts": 1, "max_iterations": 1}
        fit = api.submit(
            {"model": workloads.without_tables(variables), "data": {"dataset_id": dataset}, "options": options}
        )
        submitted = time.perf_counter()
        assert api.ended(fit)["progress"]["iterations"] == 1
        stages.append((uploaded - began, submitted - uploaded, time.perf_counter() - submitted))

    first, ours, theirs = side_by_side(to_first_iteration, lambda: pd.read_csv(path))
    print(f"{rows:,} rows, {path.stat().st_size / 1e6:.0f} MB: {ours:.2f} s, the first time {first:.2f} s")
    print(f"pandas {pd.__version__}: {theirs:.2f} s; ratio {ours / theirs:.2f}")
    print("upload {:.2f} s, submit {:.2f} s, fit {:.2f} s".format(*np.median(stages[1:], axis=0)))
    with watched(service) as (memory, waits):
        to_first_iteration()
    print(f"peak {max(memory) / 1e9:.2f} GB; slowest other request {max(waits) * 1000:.0f} ms")


def imports(service, folder, _):
    files = {name: network_import.generated(*shape) for name, shape in network_import.SHAPES.items()}
    files["pathfinder"] = gzip.decompress((folder / "pathfinder.bif.gz").read_bytes())
    for name, content in files.items():
        (path := service.folder / "network.bif").write_bytes(content)
        _, ours, theirs = side_by_side(
            lambda: service.api.post("/networks/import?format=bif", content=content).raise_for_status(),  # noqa: B023
            lambda: pyagrum.loadBN(str(path)),
        )
        print(f"{name}, {len(content) / 1e6:.2f} MB: {ours * 1000:.0f} ms; pyAgrum {theirs * 1000:.0f} ms")


def posteriors(service, folder, rows):
    variables, table = alarm(folder, rows)
    records, names = table.to_pylist(), table.column_names
    data = {"columns": names, "rows": [list(record.values()) for record in records]}
    request = {"model": {"variables": variables}, "data": data, "options": {"restarts": 1, "max_iterations": 0}}
    fit = service.api.ended(service.api.submit(request))["id"]
    (path := service.folder / "alarm.bif").write_bytes(gzip.decompress((folder / "alarm.bif.gz").read_bytes()))
    network = pyagrum.loadBN(str(path))

    def compare(targets, left_out):
        body = json.dumps({"data": data, "targets": targets, "ignore_columns": left_out}, separators=(",", ":"))
        evidence = [{k: cell for k, cell in row.items() if cell and k not in left_out} for row in records[:LOOP_ROWS]]
        engine, answers = pyagrum.LazyPropagation(network), {}
        engine.setNumberOfThreads(1)  # threads have little to share on a network this small
        engine.setTargets(set(targets))

        def ours():
            answers["ours"] = service.api.post(f"/fits/{fit}/predict", content=body).raise_for_status()

        def theirs():
            answers["theirs"] = []
            for row in evidence:
                engine.setEvidence(row)
                answers["theirs"] += [p for name in targets for p in engine.posterior(name).tolist()]

        first, mine, loop = side_by_side(ours, theirs)
        loop *= rows / len(evidence)
        found = [
            p
            for row in answers["ours"].json()["rows"][:LOOP_ROWS]
            for own in row["posteriors"].values()
            for p in own.values()
        ]
        gap = np.abs(np.subtract(found, answers["theirs"])).max()
        print(f"{len(targets)} targets: {mine:.3f} s, the first time {first:.2f} s; pyAgrum {loop:.2f} s", end="; ")
        print(f"ratio {loop / mine:.0f}; largest difference {gap:.0e}")

    causes = ["HYPOVOLEMIA", "LVFAILURE", "ANAPHYLAXIS", "INSUFFANESTH", "PULMEMBOLUS", "INTUBATION", "KINKEDTUBE"]
    compare(causes[:1], causes[:1])
    compare(causes, causes)
    compare(names, [])


def main():
    parts = {part.__name__: part for part in (upload, imports, posteriors)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=10_000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, Deployment(scratch) as service:
        service.start()
        time.sleep(2)  # until every worker has loaded its kernels
        parts[given.part](service, given.folder, given.rows)


if __name__ == "__main__":
    main()
