"""Measures cliquefit beside the peers that are installed, and prints Markdown.

parts:
  iterations  time per iteration and peak memory, beside the peers
  optimum     time from request to the best optimum and peak memory, beside the peers
  engine      the engine alone, as problems grow
  growth      what ten times the rows cost
  stages      each stage through HTTP, the client and the command line, cold and warm
  files       reading tables and networks, and posteriors, beside pandas and pyAgrum
  page        drawing a fit on the web page
  startup     from starting a command to its first result
"""

import argparse
import importlib
from pathlib import Path

from benchmarks import chart, report
from benchmarks.workloads import Inputs
from core.fitting.warm_up import warm_up

# Each is a module with `run(inputs)`, which may return panels for the chart.
PARTS = ["iterations", "optimum", "engine", "growth", "stages", "files", "page", "startup"]
NETWORK_FILES = [f"{name}.bif.gz" for name in ("alarm", "hepar2", "link", "munin1", "pathfinder")]


def arguments():
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="all of them, if none is named")
    parser.add_argument("--networks", type=Path, metavar="FOLDER", help=f"holds bnlearn's {', '.join(NETWORK_FILES)}")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the peers' ratios, as .svg or .png")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the numbers of rows, for a quicker look")
    given = parser.parse_args()
    if unknown := [part for part in given.parts if part not in PARTS]:
        parser.error(f"{unknown[0]} is not one of {', '.join(PARTS)}")
    if given.networks and (absent := [name for name in NETWORK_FILES if not (given.networks / name).is_file()]):
        parser.error(f"{given.networks} lacks {', '.join(absent)}")
    return given


def main():
    given, panels = arguments(), {}
    report.machine()
    warm_up(everything=True)  # so that no time below includes compiling, unless it says so
    for part in given.parts or PARTS:
        panels |= importlib.import_module(f"benchmarks.{part}").run(Inputs(given.networks, given.scale)) or {}
    if given.chart and (panels := {title: ratios for title, ratios in panels.items() if ratios}):
        chart.draw(panels, given.chart)


if __name__ == "__main__":
    main()
