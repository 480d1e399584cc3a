"""Each stage of a fit as a caller meets it over HTTP, and the service's first start: `python -m benchmarks.stages`."""

import json
import statistics
import tempfile

import numpy as np

from benchmarks import workloads
from benchmarks.timing import shown, timed
from tests.support.deployment import WAIT, Deployment


def request(variables, rows, missing, **options):
    table = workloads.sample(np.random.default_rng(1), variables, rows, missing)
    return json.dumps(
        {"model": workloads.without_tables(variables), "data": workloads.inline(table), "options": options}
    )


def fit(api, body):
    fit_id = api.post("/fits", content=body, headers=WAIT).json()["id"]
    api.get(f"/fits/{fit_id}/result").raise_for_status()
    return fit_id


def report(title, action, *arguments):
    print(f"| {title} | {shown(statistics.median(timed(action, *arguments) for _ in range(3)))} |", flush=True)


def stages(api):
    random = np.random.default_rng(0)
    network, large = workloads.random_network(random, 40, 3), workloads.random_network(random, 1000, 4)
    classes = workloads.latent_classes(random, 4, 12, 3)
    for title, body in {
        "40 variables, 10,000 inline rows: read, plan and score": request(network, 10_000, 0.2, max_iterations=0),
        "The same, a default fit": request(network, 10_000, 0.2),
        "4 latent classes, 2,000 rows: a default fit": request(classes, 2000, 0.1),
        "The same, with 500 bootstrap refits": request(classes, 2000, 0.1, bootstrap=500),
    }.items():
        report(title, fit, api, body)

    def get(path):
        api.get(path).raise_for_status()

    trace = f"/fits/{fit(api, request(classes, 100, 0, restarts=32, max_iterations=3125, tolerance=0))}/trace"
    report("A trace of 100,000 iterations", get, trace)
    report("A poll of it with nothing new", get, f"{trace}?after={api.read(trace)['cursor']}")
    fitted = f"/fits/{fit(api, request(large, 100, 0.1, max_iterations=0))}"
    for part in ("result", "cpts", "model?format=bif"):
        report(f"`/{part}` of 1,000 variables and 64,000 probabilities", get, f"{fitted}/{part}")


def first_result(cache):
    with tempfile.TemporaryDirectory() as folder, Deployment(folder) as service:
        body = request(workloads.latent_classes(np.random.default_rng(0), 2, 3, 2), 10, 0)

        def start_and_fit():
            service.serve(variables={"NUMBA_CACHE_DIR": cache})
            fit(service.api, body)

        return timed(start_and_fit)


def main():
    with tempfile.TemporaryDirectory() as folder, Deployment(folder) as service:
        stages(service.start().api)
    with tempfile.TemporaryDirectory() as cache:
        print(f"| The very first start of `serve`, to a first result | {shown(first_result(cache))} |")
        print(f"| A later start | {shown(statistics.median(first_result(cache) for _ in range(3)))} |")


if __name__ == "__main__":
    main()
