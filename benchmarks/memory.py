"""Peak memory, in MB. Nothing of cliquefit is imported here: numba would count against a peer."""

import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path


def peak_of(pid="self"):
    # Unlike getrusage, this starts afresh in a new process.
    line = next(line for line in Path(f"/proc/{pid}/status").read_text().splitlines() if line.startswith("VmHWM"))
    return _megabytes(int(line.split()[1]))


def alone(action, *arguments):
    """Its result from a process of its own, and the peak of that process or its largest child."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_with_peak, action, *arguments).result()


def _with_peak(action, *arguments):
    result = action(*arguments)
    return result, max(peak_of(), _megabytes(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))


def _megabytes(kibibytes):
    return kibibytes * 1024 / 1e6
