"""From starting a command to its first result."""

import json
import statistics
import tempfile
from pathlib import Path

from benchmarks import report, serving
from benchmarks.interfaces import fit_command
from benchmarks.timing import shown, timed
from tests.support.deployment import Deployment
from tests.support.workloads import latent_classes

EXAMPLES = Path(__file__).parents[1] / "examples"
COMMANDS = {
    "`fit --help`": ["--help"],
    "`fit`, three coins": [EXAMPLES / "three_coins.json"],
    "`fit`, the survey with 1 to 4 classes": [EXAMPLES / "survey_model.json", EXAMPLES / "survey.csv"],
}


def first_result(kernel_cache):
    body = json.dumps(latent_classes(rows=10, items=3, classes=2))
    with tempfile.TemporaryDirectory() as folder, Deployment(folder) as service:

        def start_and_fit():
            service.serve(variables={"NUMBA_CACHE_DIR": kernel_cache})
            serving.fit(service.api, body)

        return timed(start_and_fit)


def run(_):
    report.section(
        "Start to first result", "Medians of three, but for the very first start, which compiles the kernels."
    )
    report.header("Command", "Time")
    with tempfile.TemporaryDirectory() as cache:
        report.row("`serve` and a small fit, the very first time", shown(first_result(cache)))
        report.row("`serve` and a small fit, later", shown(statistics.median(first_result(cache) for _ in range(3))))
    for title, arguments in COMMANDS.items():
        report.row(title, shown(statistics.median(timed(fit_command, *arguments) for _ in range(3))))
