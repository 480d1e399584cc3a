"""The posterior means of a Gaussian variable's missing cells."""

import numpy as np

from core.arrays import Floats
from core.gaussian_rows import GaussianRows


def posterior_means(layout: GaussianRows, theta: Floats, values: Floats, shares: Floats) -> Floats:
    """`values` is row × column, and `shares` row × parent configuration. The result is NaN where `values` is not."""
    centre, spread = layout.scale
    means, lacking = layout.means(theta), np.isnan(values)
    expected = shares @ means
    if layout.is_full:
        # Each configuration's regression of the missing cells on the others, once for all rows that lack the same.
        covariances, standard = layout.covariances(theta), (values - centre) / spread
        partial = np.flatnonzero(lacking.any(axis=1) & ~lacking.all(axis=1))
        patterns, pattern_of = np.unique(np.packbits(lacking[partial], axis=1), axis=0, return_inverse=True)
        for pattern in range(len(patterns)):
            rows = partial[pattern_of == pattern]
            gaps = lacking[rows[0]]
            of_seen = covariances[:, ~gaps]
            slopes = np.linalg.solve(of_seen[:, :, ~gaps], of_seen[:, :, gaps])
            shifts = (standard[np.ix_(rows, ~gaps)] - means[:, None, ~gaps]) @ slopes
            expected[np.ix_(rows, gaps)] += np.einsum("rc,crg->rg", shares[rows], shifts)
    return np.where(lacking, centre + spread * expected, np.nan)
