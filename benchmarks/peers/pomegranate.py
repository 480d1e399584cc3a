"""Gaussian mixtures, in float64, on the processor."""

import contextlib

import numpy as np
import torch
from pomegranate.distributions import Normal
from pomegranate.gmm import GeneralMixtureModel

from benchmarks.peers import Peer


class Fitter(Peer):
    def __init__(self, *problem):
        super().__init__(*problem)
        self.points, self.shape = torch.tensor(self.cells), self.variables[1]["covariance"][:4]

    def iterate(self, iterations):
        hidden, gaussian = self.variables
        means, covariances = (torch.tensor(np.array(gaussian[field])) for field in ("means", "covariances"))
        parts = [
            Normal(mean, own if self.shape == "full" else own.diag(), covariance_type=self.shape, check_data=False)
            for mean, own in zip(means, covariances, strict=True)
        ]
        shares = torch.tensor(np.array(hidden["cpt"][0]))
        mixture = GeneralMixtureModel(parts, shares, max_iter=iterations, tol=-np.inf, check_data=False)
        return self._fitted(mixture.fit(self.points))

    def converge(self, starts, tolerance):
        mixtures = []
        for seed in range(starts):
            size = self.variables[0]["cardinality"]
            parts = [Normal(covariance_type=self.shape, check_data=False).double() for _ in range(size)]
            mixture = GeneralMixtureModel(parts, tol=tolerance, random_state=seed, check_data=False).double()
            with contextlib.suppress(torch.linalg.LinAlgError):  # a start that collapsed
                mixtures.append(mixture.fit(self.points))
        return self._fitted(max(mixtures, key=lambda own: own.log_probability(self.points).sum().nan_to_num(-np.inf)))

    def _fitted(self, mixture):
        means = np.array([part.means.numpy() for part in mixture.distributions])
        covariances = np.array([part.covs.numpy() for part in mixture.distributions])
        return self.with_gaussians(mixture.priors.numpy(), means, covariances)
