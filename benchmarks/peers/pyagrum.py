"""Networks with missing cells, network files and posteriors."""

import numpy as np
import pandas as pd
import pyagrum as gum

from benchmarks.peers import CORES, Peer


def as_network(variables):
    network = gum.BayesNet()
    for variable in variables:
        network.add(gum.LabelizedVariable(variable["name"], "", variable["states"]))
    for variable in variables:
        for parent in reversed(variable["parents"]):  # a table's first axis changes fastest
            network.addArc(parent, variable["name"])
        network.cpt(variable["name"]).fillWith(np.ravel(variable["cpt"]).tolist())
    return network


def load(path):
    return gum.loadBN(str(path))


def posteriors(variables, targets):
    """A function from one row's evidence to the targets' probabilities, end to end."""
    engine = gum.LazyPropagation(as_network(variables))
    engine.setNumberOfThreads(1)  # threads have little to share on a small network
    engine.setTargets(set(targets))

    def infer(evidence):
        engine.setEvidence(evidence)
        return [p for name in targets for p in engine.posterior(name).tolist()]

    return infer


class Fitter(Peer):
    def __init__(self, *problem):
        super().__init__(*problem)
        self.network = as_network(self.variables)
        labels = {variable["name"]: np.array([*variable["states"], "?"]) for variable in self.variables}
        self.frame = pd.DataFrame({name: labels[name][own] for name, own in zip(self.names, self.cells.T, strict=True)})

    def iterate(self, iterations):
        return self._fit(iterations, 1e-300)

    def converge(self, starts, tolerance):
        """From the starting values: it has no restarts."""
        assert starts == 1
        return self._fit(1000, tolerance)

    def _fit(self, iterations, gain):
        learner = gum.BNLearner(self.frame, self.network, ["?"])
        learner.setNumberOfThreads(CORES)
        learner.useSmoothingPrior(1e-9)  # it refuses a table row without counts
        learner.useEMWithDiffCriterion(gain, 0)
        learner.EMsetMaxIter(iterations)
        fitted, tables = learner.learnParameters(self.network), {}
        for variable in self.variables:
            table = fitted.cpt(variable["name"]).reorganize([variable["name"], *reversed(variable["parents"])])
            tables[variable["name"]] = table.toarray().reshape(-1, len(variable["states"]))
        return self.with_tables(tables)
