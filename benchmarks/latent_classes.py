"""A default latent class fit, from POST to result, beside poLCA with 20 starts.

    python -m benchmarks.latent_classes FILE.csv COLUMNS CLASSES [CLASSES ...]

It fits the file's first COLUMNS columns, keeping incomplete rows. `Rscript`, with poLCA, must be on the PATH.
"""

import csv
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.deployment import WAIT, Deployment

SEEDS = 5
POLCA = """
suppressMessages(library(poLCA)); given <- commandArgs(TRUE); set.seed(given[4])
data <- data.frame(lapply(read.csv(given[1], na.strings = c("", "NA", "?"))[, 1:given[2]], factor))
items <- as.formula(paste0("cbind(", paste(names(data), collapse = ","), ") ~ 1"))
size <- as.integer(given[3])
took <- system.time(fit <- poLCA(items, data, size, nrep = 20, na.rm = FALSE, verbose = FALSE, calc.se = FALSE))
cat(took[["elapsed"]], format(fit$llik, digits = 12))
"""


def polca(path, columns, classes, seed):
    printed = subprocess.check_output(["Rscript", "-e", POLCA, path, columns, classes, str(seed)], text=True)
    return tuple(map(float, printed.split()))


def ours(api, data, classes, seed):
    variables = [{"name": "class", "hidden": True, "cardinality": int(classes)}]
    variables += [{"name": name, "parents": ["class"]} for name in data["columns"]]
    body = json.dumps({"model": {"variables": variables}, "data": data, "options": {"seed": seed}})
    began = time.perf_counter()
    result = api.read(f"/fits/{api.post('/fits', content=body, headers=WAIT).json()['id']}/result")
    return time.perf_counter() - began, result["loglik"]


def main(path, columns, *sizes):
    header, *rows = (row[: int(columns)] for row in csv.reader(Path(path).read_text().splitlines()))
    data = {"columns": header, "rows": rows}
    with tempfile.TemporaryDirectory() as folder, Deployment(folder) as service:
        service.start()
        for _ in range(4):
            ours(service.api, data, 2, 0)
        for classes in sizes:
            runs = [
                (ours(service.api, data, classes, seed), polca(path, columns, classes, seed)) for seed in range(SEEDS)
            ]
            for name, own in zip(("cliquefit", "poLCA"), zip(*runs, strict=True), strict=True):
                seconds, logliks = zip(*own, strict=True)
                print(
                    f"{classes} classes, {name}: median {statistics.median(seconds):.3f} s,",
                    *(f"{x:.3f}" for x in logliks),
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
