"""Other tools behind one interface. Each has a module here, which imports it and defines a `Fitter`."""

import contextlib
import functools
import importlib
import importlib.metadata
import os
import subprocess
import time
import warnings

import numpy as np
from loky import cpu_count

from benchmarks.memory import alone

NAMES = ["pyAgrum", "pgmpy", "poLCA", "StepMix", "hmmlearn", "scikit-learn", "pomegranate"]
CORES = cpu_count()


class Peer:
    """A model with starting values, and its data as row × name: numbers, or states counted from 0 with -1 missing.

    A subclass puts the data in its tool's form when it is made, off the clock. Both ways to fit return the model with
    its fitted values, for cliquefit to score.
    """

    def __init__(self, model, names, cells):
        self.model, self.names, self.cells = model, names, cells
        self.variables = model.get("variables")  # k-means has none
        self.stopped_after = None  # the last fit's iterations, from a tool that cannot be made to run them all

    def iterate(self, iterations):
        """This many EM iterations from the starting values."""
        raise NotImplementedError

    def converge(self, starts, tolerance):
        """The best of this many starts, each run until the tool's own measure of gain is under `tolerance`."""
        raise NotImplementedError

    def close(self):
        """Ends any process that the tool has started."""

    def with_tables(self, tables):
        return {"variables": [v | {"cpt": tables[v.get("same_as") or v["name"]].tolist()} for v in self.variables]}

    def with_gaussians(self, shares, means, covariances):
        """For `workloads.mixture`. A diagonal covariance may be given as its diagonal."""
        hidden, gaussian = self.variables
        matrices = [(np.diag(own) if own.ndim == 1 else (own + own.T) / 2).tolist() for own in covariances]
        return {
            "variables": [
                hidden | {"cpt": [shares.tolist()]},
                gaussian | {"means": means.tolist(), "covariances": matrices},
            ]
        }


@functools.cache
def version(name):
    """None if it is not installed."""
    with contextlib.suppress(importlib.metadata.PackageNotFoundError, OSError, subprocess.CalledProcessError):
        if name == "poLCA":
            command = ["Rscript", "-e", 'cat(format(packageVersion("poLCA")))']
            return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
        return importlib.metadata.version(name)
    return None


def time_iteration(name, problem, iterations):
    """The seconds of one iteration, the model after `iterations`, and peak memory."""
    (seconds, model), peak = alone(_time_iteration, name, problem, iterations)
    return seconds, model, peak


def time_convergence(name, problem, starts, tolerance):
    """The seconds of a whole fit, its model, and peak memory."""
    (seconds, model), peak = alone(_time_convergence, name, problem, starts, tolerance)
    return seconds, model, peak


def _time_iteration(name, problem, iterations):
    """The difference between a longer and a shorter fit leaves out what a fit costs once."""
    with _loaded(name, problem) as fitter:
        short, _ = _fastest(fitter.iterate, 1)
        long, model = _fastest(fitter.iterate, iterations)
    return (long - short) / ((fitter.stopped_after or iterations) - 1), model


def _time_convergence(name, problem, starts, tolerance):
    with _loaded(name, problem) as fitter:
        return _fastest(fitter.converge, starts, tolerance)


@contextlib.contextmanager
def _loaded(name, problem):
    warnings.simplefilter("ignore")
    os.environ["PYTHONWARNINGS"] = "ignore"  # for the processes that it starts
    module = importlib.import_module(f"{__name__}.{name.lower().replace('-', '_')}")
    with contextlib.closing(module.Fitter(*problem)) as fitter:
        fitter.iterate(1)  # what it loads at first use is no part of a fit
        yield fitter


def _fastest(fit, *arguments):
    """A quick fit is repeated, so that a hiccup of the machine does not count against the peer."""
    times = []
    while len(times) < 5 and sum(times) < 1:
        began = time.perf_counter()
        model = fit(*arguments)
        times.append(time.perf_counter() - began)
    return min(times), model
