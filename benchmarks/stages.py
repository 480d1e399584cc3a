"""Each stage of a fit through HTTP, the client and the command line, small and large, cold and warm."""

import statistics

import numpy as np

from benchmarks import report, serving, workloads
from benchmarks.interfaces import CommandLine, Http, Material, PythonClient
from benchmarks.timing import shown, timed
from cliquefit_client import Client

WARM_RUNS = 3
ABOUT = f"""Cold is the first request to a service that has just been restarted, with its kernels cached, and warm is
the median of the next {WARM_RUNS}. Fits are timed to their result, on rows uploaded beforehand unless they are inline;
a plan is a fit of no iterations. HTTP leaves out encoding and decoding. The client goes from frames to frames, and each
of its downloads also fetches the job and the result. The command line is always cold, and its times are of whole
commands, which also start, read their files and plan."""
NO_ITERATIONS = {"restarts": 1, "max_iterations": 0}


def stages(service, inputs):
    """Each one's title, its method in `interfaces`, and its small and large material by size."""

    def material(variables, rows, **options):
        return Material(service, variables, workloads.sample(np.random.default_rng(1), variables, rows, 0.2), **options)

    def by_rows(variables, sizes, **options):
        return {f"{rows:,} rows": material(variables, rows, **options) for rows in map(inputs.rows, sizes)}

    def traced(restarts, iterations):
        options = {"restarts": restarts, "max_iterations": iterations, "tolerance": 0, "accelerate": False}
        return {f"{restarts * iterations:,} iterations": material(classes, 100, **options)}

    def modelled(size):
        variables = workloads.random_network(random, size, 4)
        cells = sum(np.size(variable["cpt"]) for variable in variables)
        return {f"{size:,} variables, {cells:,} probabilities": material(variables, 100, **NO_ITERATIONS)}

    random = np.random.default_rng(0)
    network, classes = workloads.random_network(random, 20, 3), workloads.latent_classes(random, 4, 12, 3)
    tables = by_rows(network, (100, 1_000_000), **NO_ITERATIONS)
    traces, models = traced(1, 100) | traced(32, inputs.rows(3125)), modelled(10) | modelled(1000)
    return [
        ("Upload a CSV file of 20 columns", "upload", tables),
        ("Upload a pandas frame", "upload_pandas", dict([*tables.items()][-1:])),
        ("Upload a Polars frame", "upload_polars", dict([*tables.items()][-1:])),
        ("Plan 20 variables, 20% missing", "fit", tables),
        ("The same, inline", "fit_inline", by_rows(network, (100, 10_000), **NO_ITERATIONS)),
        ("Search for 4 latent classes", "fit", by_rows(classes, (500, 50_000))),
        ("Search, and 200 bootstrap refits", "fit", by_rows(classes, (500, 10_000), bootstrap=200)),
        ("Download a trace", "trace", traces),
        ("Poll it, with nothing new", "poll", traces),
        ("Download the result", "result", models),
        ("Download labelled tables", "tables", models),
        ("Download a BIF file", "export", models),
        ("Import a BIF file", "import_network", models),
        ("Predict one variable of 20", "predict", by_rows(network, (100, 100_000), restarts=1, max_iterations=1)),
    ]


def cold_and_warm(service, interface, method, material):
    if not hasattr(interface, method):
        return report.NOTHING, report.NOTHING
    action = getattr(interface, method)(material)
    serving.restart(service)
    return shown(timed(action)), shown(statistics.median(timed(action) for _ in range(WARM_RUNS)))


def run(inputs):
    report.section("Stage by stage", ABOUT)
    report.header("Stage", "Size", "HTTP, cold", "HTTP, warm", "Client, cold", "Client, warm", "Command line")
    with serving.fresh_service() as service, Client(str(service.api.base_url)) as client:
        served, command = (Http(service.api), PythonClient(client)), CommandLine()
        for title, method, materials in stages(service, inputs):
            for size, material in materials.items():
                times = [time for one in served for time in cold_and_warm(service, one, method, material)]
                local = shown(timed(getattr(command, method)(material))) if hasattr(command, method) else report.NOTHING
                report.row(title, size, *times, local)
