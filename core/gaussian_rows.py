"""A Gaussian variable's place among the parameters.

It has a row for each configuration of its parents: a first cell that only statistics use, the mean, and then the
covariance matrix or, unless that is full, just the variances. All are in the standard units of its `Scale`.
A row of statistics holds the weight of the data, then their sums and sums of products, taken about the mean.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from core.arrays import Element, Floats
from core.data.scale import Scale
from core.errors import model_fault, quote
from core.spec import GaussianVariable

_ROUNDING = 1e-9
_MOST_DECADES = 60


@dataclass(frozen=True)
class GaussianRows:
    variable: int
    spec: GaussianVariable
    cells: slice
    scale: Scale

    @cached_property
    def columns(self) -> int:
        return len(self.scale.centre)

    @cached_property
    def is_full(self) -> bool:
        return self.spec.covariance == "full"

    @cached_property
    def _width(self) -> int:
        return row_width(self.spec)

    def rows(self, parameters: NDArray[Element]) -> NDArray[Element]:
        """This and the next three are views, and keep any leading axes."""
        return parameters[..., self.cells].reshape(*parameters.shape[:-1], -1, self._width)

    def weights(self, statistics: Floats) -> Floats:
        return self.rows(statistics)[..., 0]

    def means(self, parameters: NDArray[Element]) -> NDArray[Element]:
        return self.rows(parameters)[..., 1 : 1 + self.columns]

    def covariances(self, parameters: NDArray[Element]) -> NDArray[Element]:
        """As configuration × column × column, or configuration × 1 × column unless full."""
        own = self.rows(parameters)[..., 1 + self.columns :]
        return own.reshape(*own.shape[:-1], -1, self.columns)

    def variances(self, parameters: Floats) -> Floats:
        own = self.covariances(parameters)
        return own.diagonal(axis1=-2, axis2=-1) if self.is_full else own[..., 0, :]

    def in_own_units(self, parameters: Floats) -> tuple[Floats, Floats]:
        """The means, and the covariances as matrices."""
        centre, spread = self.scale
        matrices = self.covariances(parameters) * (1.0 if self.is_full else np.eye(self.columns))
        return centre + spread * self.means(parameters), matrices * np.outer(spread, spread)

    def read_means(self, given: list[list[float]], configurations: int) -> Floats:
        if len(given) != configurations or {len(mean) for mean in given} != {self.columns}:
            raise self._fault(
                "means", f"need {configurations:,} rows, one per parent configuration, of {self.columns} values"
            )
        return np.asarray((np.array(given) - self.scale.centre) / self.scale.spread)

    def read_covariances(self, given: list[list[list[float]]], configurations: int) -> Floats:
        sizes = {size for matrix in given for size in (len(matrix), *map(len, matrix))}
        if len(given) != configurations or sizes != {self.columns}:
            shape = f"{self.columns} × {self.columns}"
            raise self._fault(
                "covariances", f"need {configurations:,} matrices, one per parent configuration, each {shape}"
            )
        matrices = np.array(given)
        variances = matrices.diagonal(axis1=1, axis2=2)
        if variances.min() <= 0 or np.abs(matrices).max() > variances.max():
            raise self._fault("covariances", "must be positive definite")
        deviations = np.sqrt(variances)
        if np.abs(np.log10(deviations) - np.log10(self.scale.spread)).max() > _MOST_DECADES:
            raise self._fault("covariances", "are out of all proportion to the data")
        correlations = matrices / deviations[:, :, None] / deviations[:, None, :]
        if not np.allclose(correlations, correlations.swapaxes(1, 2), rtol=0, atol=_ROUNDING):
            raise self._fault("covariances", "must be symmetric")
        if self.is_full and np.linalg.eigvalsh(correlations).min() <= 1e-15:
            raise self._fault("covariances", "must be positive definite")
        if not self.is_full and not np.allclose(correlations, np.eye(self.columns), rtol=0, atol=_ROUNDING):
            raise self._fault("covariances", f"must be zero off the diagonal, as they are {self.spec.covariance}")
        if self.spec.covariance == "spherical" and not np.allclose(variances, variances[:, :1], rtol=_ROUNDING, atol=0):
            raise self._fault("covariances", "must each have one variance for all columns, as they are spherical")
        if self.spec.tied and not np.allclose(matrices, matrices[0], rtol=_ROUNDING, atol=0):
            raise self._fault("covariances", "must all be equal, as they are tied")
        spread = self.scale.spread
        if self.is_full:
            return np.asarray((matrices + matrices.swapaxes(1, 2)) / 2 / np.outer(spread, spread))
        return np.asarray((variances / spread**2)[:, None])

    def _fault(self, field: str, need: str) -> Exception:
        return model_fault(self.variable, field, f"The {field} of {quote(self.spec.name)} {need}.")


def row_width(spec: GaussianVariable) -> int:
    columns = len(spec.column_names)
    return 1 + columns + (columns * columns if spec.covariance == "full" else columns)
