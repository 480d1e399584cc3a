"""Latent classes, by R's poLCA, which uses one core. It takes the items' starting tables, and equal classes.

One R process serves every fit, so that R's start is off the clock, as the other peers' imports are.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.peers import Peer

# Each line of its input holds the options of a fit, and is answered by a line of the fitted numbers.
SCRIPT = """
suppressMessages(library(poLCA)); given <- as.integer(commandArgs(TRUE))
rows <- given[1]; count <- given[2]; size <- given[3]; states <- given[4]
data <- as.data.frame(matrix(readBin("cells", "integer", rows * count), rows)); data[data == 0] <- NA
start <- array(readBin("start", "double", count * size * states), c(states, size, count))
start <- lapply(seq_len(count), function(item) t(start[, , item]))
items <- as.formula(paste0("cbind(", paste(names(data), collapse = ","), ") ~ 1"))
run <- function(...) poLCA(items, data, size, na.rm = FALSE, verbose = FALSE, calc.se = FALSE, ...)
input <- file("stdin", "r")
while (length(options <- readLines(input, 1))) {
  set.seed(0); fit <- eval(str2lang(paste0("run(", options, ")")))
  cat(sprintf("%.17g", c(fit$P, unlist(lapply(fit$probs, t)))), "\\n"); flush(stdout())
}
"""


def election():
    """The twelve ratings of candidates in the survey that comes with poLCA, as row × item, with -1 missing."""
    script = 'data(election, package = "poLCA"); write.table(data.matrix(election[1:12]), na = "0", col.names = FALSE)'
    lines = subprocess.check_output(["Rscript", "-e", script], text=True).splitlines()
    return np.array([line.split()[1:] for line in lines], int) - 1


class Fitter(Peer):
    def __init__(self, *problem):
        super().__init__(*problem)
        start = np.array([variable["cpt"] for variable in self.variables[1:]])
        self.shape, self.scratch = start.shape, tempfile.TemporaryDirectory()
        folder = Path(self.scratch.name)
        (self.cells.T + 1).astype(np.int32).tofile(folder / "cells")
        start.tofile(folder / "start")
        (folder / "fit.R").write_text(SCRIPT)
        command = ["Rscript", "fit.R", *map(str, (len(self.cells), *self.shape))]
        self.r = subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def iterate(self, iterations):
        return self._fit(f"maxiter = {iterations}, tol = -Inf, probs.start = start")

    def converge(self, starts, tolerance):
        return self._fit(f"nrep = {starts}, tol = {tolerance}")

    def close(self):
        self.r.communicate()
        self.scratch.cleanup()

    def _fit(self, options):
        print(options, file=self.r.stdin, flush=True)
        shares, profiles = np.split(np.array(self.r.stdout.readline().split(), float), [self.shape[1]])
        tables = dict(zip(self.names, profiles.reshape(self.shape), strict=True))
        return self.with_tables(tables | {self.variables[0]["name"]: shares[None]})
