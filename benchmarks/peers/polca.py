"""Latent classes, by R's poLCA. It takes the items' starting tables, and starts from equal classes."""

import shutil
import subprocess
import tempfile

import numpy as np

if not shutil.which("Rscript"):
    raise ImportError("Rscript is not on the PATH")

SCRIPT = """
suppressMessages(library(poLCA)); given <- as.integer(commandArgs(TRUE)); size <- given[1]
data <- as.data.frame(matrix(readBin("cells", "integer", given[2] * given[3]), given[2])); data[data == 0] <- NA
start <- array(readBin("start", "double", 1e7), c(given[4], size, given[3]))
start <- lapply(seq_len(given[3]), function(item) t(start[, , item]))
items <- as.formula(paste0("cbind(", paste(names(data), collapse = ","), ") ~ 1"))
fit <- poLCA(items, data, size, given[5], tol = -Inf, na.rm = FALSE,
             probs.start = start, verbose = FALSE, calc.se = FALSE)
writeBin(c(fit$P, unlist(lapply(fit$probs, t), use.names = FALSE)), "fitted")
"""


def fitter(variables, names, cells):
    start = np.array([variable["cpt"] for variable in variables[1:]])
    _, size, states = start.shape

    def fit(iterations):
        with tempfile.TemporaryDirectory() as folder:
            (cells.T + 1).astype(np.int32).tofile(f"{folder}/cells")
            start.tofile(f"{folder}/start")
            subprocess.run(
                ["Rscript", "-e", SCRIPT, *map(str, (size, *cells.shape, states, iterations))], cwd=folder, check=True
            )
            fitted = np.fromfile(f"{folder}/fitted")
        return {
            variables[0]["name"]: fitted[None, :size],
            **dict(zip(names, fitted[size:].reshape(start.shape), strict=True)),
        }

    return fit
