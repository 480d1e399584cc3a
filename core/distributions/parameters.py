"""All of a network's parameters as one vector: its tables, and after them its Gaussian variables."""

import numpy as np

from core.arrays import Flags, Floats
from core.distributions.categorical import Tables
from core.distributions.gaussian import Gaussian
from core.distributions.steps import EmSteps
from core.knowledge import Knowledge
from core.network import Network


class Parameters(Tables):
    def __init__(self, network: Network, known: Knowledge) -> None:
        super().__init__(network, known)
        self.gaussians = [Gaussian(layout, known) for layout in network.gaussians]

    @property
    def free_parameters(self) -> int:
        return super().free_parameters + sum(gaussian.free_parameters for gaussian in self.gaussians)

    def even(self) -> Floats:
        """Uniform tables but for what is fixed, and standard normal Gaussians."""
        values = np.ones(len(self.known.given))
        for layout in (gaussian.layout for gaussian in self.gaussians):
            layout.means(values)[:], layout.covariances(values)[:] = 0, np.eye(layout.columns) if layout.is_full else 1
        return self.admissible(values)

    def admissible(self, values: Floats) -> Floats:
        theta = super().admissible(values)
        for gaussian in self.gaussians:
            theta[gaussian.layout.cells] = values[gaussian.layout.cells]
            gaussian.constrain(theta)
        return theta

    def maximise(self, thetas: Floats, steps: EmSteps) -> None:
        super().maximise(thetas, steps)
        for gaussian in self.gaussians:
            gaussian.maximise(thetas, steps)

    def with_given(self, theta: Floats, lift: bool) -> Floats:
        theta = super().with_given(theta, lift)
        for gaussian in self.gaussians if lift else ():
            gaussian.constrain(theta)
        return theta

    def unreached(self, counts: Floats, negligible: float = 0) -> Flags:
        unreached = super().unreached(counts, negligible)
        for layout in (gaussian.layout for gaussian in self.gaussians):
            moves = layout.rows(self.known.free).any()
            layout.rows(unreached)[:] = moves & (layout.weights(counts) <= negligible)[:, None]
            if layout.spec.tied:
                layout.covariances(unreached)[:] = False
        return unreached

    def row_counts(self, counts: Floats) -> Floats:
        """The weight of the data in each row of each variable."""
        return np.concatenate(
            [self.row_sums(counts)[: self.table_rows], *(g.layout.weights(counts) for g in self.gaussians)]
        )
