"""The engine alone: planning, time per iteration and peak memory, on rows sampled from network files.

    python -m benchmarks.engine FOLDER NETWORK,ROWS,MISSING [...]

FOLDER holds NETWORK.bif.gz, as in the bnlearn repository. Iterations are textbook EM, on all cores.
"""

import os
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from benchmarks import workloads
from core.fitting.fit import Fit
from core.fitting.warm_up import warm_up
from core.limits import Limits
from core.problem import prepare
from core.spec import FitSpec


def seconds(variables, table, restarts):
    """Of planning, and of one iteration of one restart."""
    options = {"restarts": restarts, "accelerate": False, "tolerance": 0}
    spec = FitSpec.model_validate({"model": workloads.without_tables(variables), "options": options})
    began = time.perf_counter()
    with Fit(prepare(spec, table, Limits()), os.cpu_count()) as fit:
        planning = time.perf_counter() - began
        fit.advance()
        began, steps = time.perf_counter(), 0
        while (spent := time.perf_counter() - began) < 0.5:
            fit.advance()
            steps += 1
    return planning, spent / steps / restarts


def measure(folder, workload):
    name, rows, missing = workload.split(",")
    variables = workloads.load(folder, name)
    table = workloads.sample(np.random.default_rng(0), variables, int(rows), float(missing))
    warm_up()
    (planning, one), (_, many) = (seconds(variables, table, restarts) for restarts in (1, 16))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    times = f"{planning * 1e3:,.0f} ms | {one * 1e3:,.2f} ms | {many * 1e3:,.2f} ms"
    return f"| {name} | {int(rows):,} | {float(missing):.0%} | {times} | {peak:,.0f} MB |"


def main(folder, *listed):
    print("| Network | Rows | Missing | Planning | An iteration | Per restart, of 16 | Peak memory |")
    for workload in listed:
        with ProcessPoolExecutor(1) as alone:  # a process of its own, for its peak memory
            print(alone.submit(measure, folder, workload).result(), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
