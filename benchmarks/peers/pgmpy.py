"""Hidden variables only: it drops rows with missing cells."""

import numpy as np
import pandas as pd
from joblib.externals.loky import get_reusable_executor
from pgmpy.estimators import ExpectationMaximization
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from benchmarks.timing import THREADS


def fitter(variables, names, cells):
    sizes = {v["name"]: len(v["states"]) for v in variables}
    hidden = {name: size for name, size in sizes.items() if name not in names}
    arcs = [(parent, v["name"]) for v in variables for parent in v["parents"]]
    frame, states = pd.DataFrame(cells, columns=names), {name: list(range(sizes[name])) for name in names}

    def start(variable):
        name, parents = variable["name"], variable["parents"]
        return TabularCPD(
            name, sizes[name], np.transpose(variable["cpt"]), parents or None, [sizes[p] for p in parents] or None
        )

    def fit(iterations):
        estimator = ExpectationMaximization(
            DiscreteBayesianNetwork(arcs, latents=set(hidden)), frame, state_names=states
        )
        starts = {variable["name"]: start(variable) for variable in variables}
        options = {"max_iter": iterations, "atol": 0, "n_jobs": THREADS, "show_progress": False}
        fitted = {cpd.variable: cpd for cpd in estimator.get_parameters(hidden, init_cpds=starts, **options)}
        get_reusable_executor().shutdown()  # or its idle processes hold this one open for minutes
        tables = {}
        for variable in variables:
            cpd = fitted[variable["name"]]
            axes = [cpd.variables.index(name) for name in (*variable["parents"], variable["name"])]
            tables[variable["name"]] = cpd.values.transpose(axes).reshape(-1, sizes[variable["name"]])
        return tables

    return fit
