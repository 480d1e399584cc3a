"""The suite's output: Markdown, a row at a time as it is measured."""

import os
import platform
import re
import textwrap
from importlib.metadata import version
from pathlib import Path

import psutil

from benchmarks import peers

NOTHING = "–"


def machine():
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    versions = [f"{name} {version(name)}" for name in ("cliquefit", "numba", "numpy", "pandas")]
    versions += [f"{name} {peers.version(name)}" for name in peers.NAMES if peers.version(name)]
    # These can change a peer's speed several times over.
    tuning = [f"{name}={value}" for name, value in os.environ.items() if name.startswith(("OPENBLAS_", "OMP_", "MKL_"))]
    print(
        f"{peers.CORES} cores of {named[1] if named else platform.machine()},",
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()};",
        ", ".join([f"Python {platform.python_version()}", *versions, *tuning]) + ".",
    )


def section(title, text, needs=()):
    """`needs` names the peers that it measures."""
    print(f"\n## {title}")
    paragraph(text)
    for name in peers.NAMES:
        if name in needs and not peers.version(name):
            left_out(name)


def paragraph(text):
    print(f"\n{textwrap.fill(' '.join(text.split()), 120, break_on_hyphens=False)}", flush=True)


def left_out(name):
    paragraph(f"{name} is not installed, and is left out.")


def header(*titles):
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def ratio(value):
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}" if value >= 1 else f"{value:.2g}"


def scaled(measured_rows, rows):
    """The mark on a time that was scaled up."""
    return f" (scaled from {measured_rows:,} rows)" if measured_rows < rows else ""
