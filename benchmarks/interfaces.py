"""What the client, the command line and the page cost, on small and large inputs: `python -m benchmarks.interfaces`."""

import itertools
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from playwright.sync_api import Page, sync_playwright

from benchmarks.timing import timed
from cliquefit_client import Client, network
from tests.support import workloads
from tests.support.deployment import COMMAND, Deployment

ROWS, COLUMNS = 1_000_000, 20
EXAMPLES = Path(__file__).parents[1] / "examples"
NAMES = [f"q{number}" for number in range(COLUMNS)]
# Quick to fit, so that the times are those of moving the data.
CHAIN = network(itertools.pairwise(NAMES))


def report(label: str, action: Callable[[], object], repeats: int = 3) -> None:
    print(f"{label:52}{statistics.median(timed(action) for _ in range(repeats)):8.3f} s", flush=True)


def large_table(folder: Path) -> pl.DataFrame:
    codes = np.random.default_rng(0).integers(3, size=(COLUMNS, ROWS))
    labels = pl.Series(["never", "sometimes", "often"])
    table = pl.DataFrame({name: labels.gather(own) for name, own in zip(NAMES, codes, strict=True)})
    table.write_csv(folder / "large.csv")
    return table


def time_client(folder: Path) -> None:
    table = large_table(folder)
    with Deployment(folder) as service, Client(str(service.start().api.base_url)) as client:
        tiny = workloads.tiny()
        report("5 rows, by bare HTTP", lambda: service.api.fit(tiny), 21)
        report("5 rows, by the client", lambda: client.fit(tiny["model"], tiny["data"]), 21)
        frame: pd.DataFrame = table.to_pandas()
        for kind, data in ("CSV file", folder / "large.csv"), ("pandas frame", frame), ("Polars frame", table):
            report(f"{ROWS:,} × {COLUMNS}, from a {kind}", partial(client.fit, CHAIN, data))
        fit, some = client.fit(CHAIN, table), frame.iloc[:100_000, 1:]
        report("predicting 100,000 rows, into a frame", lambda: fit.predict(some, targets=["q0"]).to_pandas())


def time_command(folder: Path) -> None:
    def fit(*arguments: object) -> None:
        subprocess.run([COMMAND, "fit", *map(str, arguments)], check=True, capture_output=True)

    large_table(folder)
    (folder / "chain.json").write_text(json.dumps(CHAIN))
    report("--help", partial(fit, "--help"))
    report("three coins", partial(fit, EXAMPLES / "three_coins.json"))
    report("the survey, 1 to 4 classes", partial(fit, EXAMPLES / "survey_model.json", EXAMPLES / "survey.csv"))
    report(f"{ROWS:,} × {COLUMNS}, from a CSV file", partial(fit, folder / "chain.json", folder / "large.csv"))


def time_page(folder: Path) -> None:
    def load(page: Page, fit_id: str) -> None:
        page.goto("about:blank")
        page.goto(f"/#/fits/{fit_id}")
        for selector in ".node", ".legend span":
            page.locator(selector).first.wait_for()

    with Deployment(folder) as service, sync_playwright() as playwright:
        api = service.start().api
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(base_url=str(api.base_url))
        for label, request in (
            ("2 variables", workloads.tiny()),
            ("1,000 restarts of 100 iterations", workloads.counted(100, restarts=1000, rows=100)),
            ("700 variables", workloads.wide_network(700)),
        ):
            report(f"a fit of {label}, drawn", partial(load, page, api.ended(api.submit(request))["id"]))
        page.get_by_label("All 700").check()
        report("all 700 laid out", page.locator(".node").nth(699).wait_for, 1)


if __name__ == "__main__":
    parts = {"client": time_client, "command": time_command, "page": time_page}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            print(name)
            parts[name](Path(scratch))
