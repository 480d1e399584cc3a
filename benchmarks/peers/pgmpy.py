"""Hidden variables only: it drops rows with missing cells."""

import logging
import math

import numpy as np
import pandas as pd
from joblib.externals.loky import get_reusable_executor
from pgmpy.estimators import ExpectationMaximization
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from benchmarks.peers import CORES, Peer

logging.getLogger("pgmpy").setLevel(logging.ERROR)


class Fitter(Peer):
    def __init__(self, *problem):
        super().__init__(*problem)
        self.sizes = {v["name"]: len(v["states"]) for v in self.variables}
        self.hidden = {name: size for name, size in self.sizes.items() if name not in self.names}
        self.frame = pd.DataFrame(self.cells, columns=self.names)
        # It shares out batches of distinct rows, and by default these few would all go to one core.
        self.batch = math.ceil(len(self.frame.drop_duplicates()) / CORES)

    def iterate(self, iterations):
        # A table with no start, and no hidden variable in it, is counted once and not in every iteration.
        unknown = [v for v in self.variables if self.hidden.keys() & {v["name"], *v["parents"]}]
        start = {variable["name"]: self._start(variable) for variable in unknown}
        return self.with_tables(self._fit(init_cpds=start, max_iter=iterations, atol=0))

    def converge(self, starts, tolerance):
        return self.with_tables(max((self._fit(seed=seed, atol=tolerance) for seed in range(starts)), key=self._loglik))

    def close(self):
        get_reusable_executor().shutdown()  # or its idle processes hold this one open for minutes

    def _start(self, variable):
        name, parents = variable["name"], variable["parents"]
        sizes = [self.sizes[parent] for parent in parents]
        return TabularCPD(name, self.sizes[name], np.transpose(variable["cpt"]), parents or None, sizes or None)

    def _fit(self, **options):
        arcs = [(parent, v["name"]) for v in self.variables for parent in v["parents"]]
        states = {name: list(range(self.sizes[name])) for name in self.names}
        network = DiscreteBayesianNetwork(arcs, latents=set(self.hidden))
        estimator = ExpectationMaximization(network, self.frame, state_names=states)
        cpds = estimator.get_parameters(
            self.hidden, n_jobs=CORES, batch_size=self.batch, show_progress=False, **options
        )
        fitted, tables = {cpd.variable: cpd for cpd in cpds}, {}
        for variable in self.variables:
            name = variable["name"]
            axes = [fitted[name].variables.index(own) for own in (*variable["parents"], name)]
            tables[name] = fitted[name].values.transpose(axes).reshape(-1, self.sizes[name])
        return tables

    def _loglik(self, tables):
        """To choose among starts: it reports none."""
        total = 0
        for completion in np.ndindex(*self.hidden.values()):
            values = dict(zip([*self.names, *self.hidden], [*self.cells.T, *completion], strict=True))
            joint = 1
            for variable in self.variables:
                family = [*variable["parents"], variable["name"]]
                table = tables[variable["name"]].reshape([self.sizes[name] for name in family])
                joint = joint * table[tuple(values[name] for name in family)]
            total = total + joint
        return np.log(total).sum()
