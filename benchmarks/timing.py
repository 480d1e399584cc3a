"""Clocks that the benchmarks share."""

import time

from benchmarks.peers import CORES
from core.fitting.fit import Fit
from core.limits import Limits
from core.problem import prepare
from core.spec import FitSpec


def timed(action, *arguments):
    began = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - began


def shown(seconds):
    scale, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 0.9995e-3 else (1e6, "µs")
    return f"{float(f'{seconds * scale:.3g}'):,g} {unit}"


def textbook_fit(model, table, restarts=1):
    """Planned, and it never ends."""
    options = {"restarts": restarts, "accelerate": False, "tolerance": 0, "max_iterations": 10**7}
    return Fit(prepare(FitSpec.model_validate({"model": model, "options": options}), table, Limits()), CORES)


def engine_seconds(model, table, restarts=1):
    """Of planning, and of one textbook iteration of one restart: the best of three stretches."""
    began = time.perf_counter()
    with textbook_fit(model, table, restarts) as fit:
        planning = time.perf_counter() - began
        fit.advance()
        best = min(seconds_per_iteration(fit) for _ in range(3))
    return planning, best


def seconds_per_iteration(fit):
    began, before = time.perf_counter(), fit.progress().iterations
    while (seconds := time.perf_counter() - began) < 0.1:
        fit.advance()
    return seconds / (fit.progress().iterations - before)
