"""Latent classes. It takes no starting values, so its likelihood is from a start of its own."""

import numpy as np
from stepmix.stepmix import StepMix


def fitter(variables, names, cells):
    hidden, points = variables[0], np.where(cells < 0, np.nan, cells)
    size = len(hidden["states"])

    def fit(iterations):
        options = {"max_iter": iterations, "abs_tol": 0, "rel_tol": 0, "verbose": 0, "progress_bar": 0}
        found = StepMix(size, measurement="categorical_nan", random_state=0, **options).fit(points).get_parameters()
        profiles = found["measurement"]["pis"].reshape(size, len(names), -1).swapaxes(0, 1)
        return {hidden["name"]: found["weights"][None], **dict(zip(names, profiles, strict=True))}

    return fit
