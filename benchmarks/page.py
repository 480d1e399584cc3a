"""How long the web page takes to draw a fit."""

import shutil
import statistics

from playwright.sync_api import Error, sync_playwright

from benchmarks import report, serving
from benchmarks.timing import shown, timed
from tests.support import workloads


def load(page, fit_id):
    page.goto("about:blank")
    page.goto(f"/#/fits/{fit_id}")
    for selector in ".node", ".legend span":
        page.locator(selector).first.wait_for()


def measure(page, api):
    report.header("Fit", "Time")
    for title, request in (
        ("2 variables", workloads.tiny()),
        ("1,000 restarts of 100 iterations", workloads.counted(100, restarts=1000, rows=100)),
        ("700 variables", workloads.wide_network(700)),
    ):
        fit_id = api.ended(api.submit(request))["id"]
        report.row(title, shown(statistics.median(timed(load, page, fit_id) for _ in range(3))))
    page.get_by_label("All 700").check()
    report.row("Then laying out all 700, once", shown(timed(page.locator(".node").nth(699).wait_for)))


def run(_):
    report.section("The web page", "From opening a finished fit in Chromium until it is drawn: medians of three.")
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        except Error:
            report.left_out("Chromium")
            return
        with serving.fresh_service() as service:
            measure(browser.new_page(base_url=str(service.api.base_url)), service.api)
