import numpy as np
import pandas as pd
import pyagrum as gum

from benchmarks.timing import THREADS


def fitter(variables, names, cells):
    network, states = gum.BayesNet(), {v["name"]: v["states"] for v in variables}
    for variable in variables:
        network.add(gum.LabelizedVariable(variable["name"], "", variable["states"]))
    for variable in variables:
        for parent in reversed(variable["parents"]):  # a table's first axis changes fastest
            network.addArc(parent, variable["name"])
        network.cpt(variable["name"]).fillWith(np.ravel(variable["cpt"]).tolist())
    frame = pd.DataFrame({name: np.array([*states[name], "?"])[own] for name, own in zip(names, cells.T, strict=True)})

    def fit(iterations, gain=1e-300):
        learner = gum.BNLearner(frame, network, ["?"])
        learner.setNumberOfThreads(THREADS)
        learner.useSmoothingPrior(1e-9)  # it refuses a table row without counts
        learner.useEMWithDiffCriterion(gain, 0)
        learner.EMsetMaxIter(iterations)
        fitted = learner.learnParameters(network)
        tables = {}
        for variable in variables:
            table = fitted.cpt(variable["name"]).reorganize([variable["name"], *reversed(variable["parents"])])
            tables[variable["name"]] = table.toarray().reshape(-1, len(variable["states"]))
        return tables

    return fit
