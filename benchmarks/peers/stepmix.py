"""Latent classes. It takes no starting values, so even `iterate` is from a start of its own."""

import numpy as np
from stepmix.stepmix import StepMix

from benchmarks.peers import Peer


class Fitter(Peer):
    def __init__(self, *problem):
        super().__init__(*problem)
        self.points = np.where(self.cells < 0, np.nan, self.cells)

    def iterate(self, iterations):
        return self._fit(max_iter=iterations, abs_tol=0)

    def converge(self, starts, tolerance):
        return self._fit(n_init=starts, abs_tol=tolerance)

    def _fit(self, **options):
        hidden = self.variables[0]
        size = len(hidden["states"])
        mixture = StepMix(size, measurement="categorical_nan", random_state=0, verbose=0, progress_bar=0, **options)
        found = mixture.fit(self.points).get_parameters()
        profiles = found["measurement"]["pis"].reshape(size, len(self.names), -1).swapaxes(0, 1)
        return self.with_tables(
            {hidden["name"]: found["weights"][None], **dict(zip(self.names, profiles, strict=True))}
        )
