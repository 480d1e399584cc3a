"""Gaussian mixtures and k-means, in float64."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

from benchmarks.peers import Peer


class Fitter(Peer):
    def iterate(self, iterations):
        if not self.variables:
            return self._kmeans(init=np.array(self.model["centers"]), n_init=1, tol=0, max_iter=iterations)
        hidden, gaussian = self.variables
        precisions = np.linalg.inv(gaussian["covariances"])
        return self._mixture(
            weights_init=hidden["cpt"][0],
            means_init=gaussian["means"],
            precisions_init=precisions if gaussian["covariance"] == "full" else precisions.diagonal(0, 1, 2),
            init_params="random_from_data",  # or it runs k-means, only to discard the result
            tol=0,
            max_iter=iterations,
        )

    def converge(self, starts, tolerance):
        return (self._mixture if self.variables else self._kmeans)(n_init=starts, tol=tolerance, max_iter=1000)

    def _kmeans(self, **options):
        found = KMeans(self.model["clusters"], random_state=0, **options).fit(self.cells)
        self.stopped_after = found.n_iter_
        return self.model | {"centers": found.cluster_centers_.tolist()}

    def _mixture(self, **options):
        hidden, gaussian = self.variables
        shape = gaussian["covariance"][:4]
        found = GaussianMixture(hidden["cardinality"], covariance_type=shape, random_state=0, **options).fit(self.cells)
        return self.with_gaussians(found.weights_, found.means_, found.covariances_)
