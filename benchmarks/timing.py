"""Clocks and memory gauges that the benchmarks share."""

import multiprocessing
import os
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from core.fitting.fit import Fit
from core.limits import Limits
from core.problem import prepare
from core.spec import FitSpec

THREADS = os.cpu_count()


def timed(action, *arguments):
    began = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - began


def shown(seconds):
    return f"{seconds:,.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def _with_peak(action, *arguments):
    result = action(*arguments)
    # Unlike getrusage, this starts afresh in a new process.
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return result, max(int(peak.split()[1]), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) / 1000


def alone(action, *arguments):
    """Its result from a process of its own, and the peak memory in MB of that process or its largest child."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_with_peak, action, *arguments).result()


def engine_seconds(model, table, restarts=1):
    """Of planning, and of one textbook iteration of one restart: the best of three stretches."""
    options = {"restarts": restarts, "accelerate": False, "tolerance": 0, "max_iterations": 10**7}
    spec = FitSpec.model_validate({"model": model, "options": options})
    began = time.perf_counter()
    with Fit(prepare(spec, table, Limits()), THREADS) as fit:
        planning = time.perf_counter() - began
        fit.advance()
        best = min(_seconds_per_iteration(fit) for _ in range(3))
    return planning, best


def _seconds_per_iteration(fit):
    began, before = time.perf_counter(), fit.progress().iterations
    while (seconds := time.perf_counter() - began) < 0.1:
        fit.advance()
    return seconds / (fit.progress().iterations - before)
