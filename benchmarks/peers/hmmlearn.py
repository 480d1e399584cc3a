"""A hidden Markov chain, as `workloads.chain` lays it out."""

import numpy as np
from hmmlearn.hmm import CategoricalHMM


def fitter(variables, names, cells):
    start = {variable["name"]: np.array(variable["cpt"]) for variable in variables}

    def fit(iterations):
        size, symbols = start["x0"].shape
        chain = CategoricalHMM(
            size, n_features=symbols, n_iter=iterations, tol=-np.inf, init_params="", implementation="scaling"
        )
        chain.startprob_, chain.transmat_, chain.emissionprob_ = start["h0"][0], start["h1"], start["x0"]
        chain.fit(cells.reshape(-1, 1), [cells.shape[1]] * len(cells))
        return {"h0": chain.startprob_[None], "h1": chain.transmat_, "x0": chain.emissionprob_}

    return fit
