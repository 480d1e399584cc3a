"""A hidden Markov chain, as `workloads.chain` lays it out, by the faster of hmmlearn's two implementations."""

import numpy as np
from hmmlearn.hmm import CategoricalHMM

from benchmarks.peers import Peer


class Fitter(Peer):
    def __init__(self, *problem):
        super().__init__(*problem)
        self.start = {variable["name"]: np.array(variable["cpt"]) for variable in self.variables}
        self.sequences = self.cells.reshape(-1, 1), [len(self.names)] * len(self.cells)

    def iterate(self, iterations):
        chain = self._chain(n_iter=iterations, tol=-np.inf, init_params="")
        chain.startprob_, chain.transmat_, chain.emissionprob_ = self.start["h0"][0], self.start["h1"], self.start["x0"]
        return self._fitted(chain.fit(*self.sequences))

    def converge(self, starts, tolerance):
        # Its default of 10 iterations is far too few.
        chains = [self._chain(n_iter=1000, tol=tolerance, random_state=seed) for seed in range(starts)]
        return self._fitted(max(chains, key=lambda chain: chain.fit(*self.sequences).monitor_.history[-1]))

    def _chain(self, **options):
        size, symbols = self.start["x0"].shape
        return CategoricalHMM(size, n_features=symbols, implementation="scaling", **options)

    def _fitted(self, chain):
        return self.with_tables({"h0": chain.startprob_[None], "h1": chain.transmat_, "x0": chain.emissionprob_})
