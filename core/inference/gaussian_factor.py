"""A Gaussian variable as inference sees it: in each row, a factor over its parents."""

import math

import numpy as np

from core.arrays import Flags, Floats
from core.data.encoding import Sample
from core.gaussian_rows import GaussianRows
from core.inference.densities import TILE, Components, add_sums, log_densities
from core.inference.points import BLOCK_ROWS, Points, points_of
from core.network import Network


def components_of(layout: GaussianRows, thetas: Floats) -> Components:
    covariances, columns = layout.covariances(thetas), layout.columns
    if layout.is_full:
        inverse = np.tril(np.linalg.inv(np.linalg.cholesky(covariances)))
        whitening = np.zeros((*inverse.shape[:2], math.ceil(columns / TILE) * TILE, columns))
        whitening[:, :, :columns] = inverse
        precision, diagonal = inverse.swapaxes(2, 3) @ inverse, inverse.diagonal(axis1=2, axis2=3)
    else:
        precision = 1 / covariances
        whitening = np.sqrt(precision)
        diagonal = whitening[:, :, 0]
    log_norm = np.log(diagonal).sum(axis=2) - columns * math.log(2 * math.pi) / 2
    return Components(layout.means(thetas).copy(), whitening, precision, log_norm, layout.is_full)


def mirror_products(layout: GaussianRows, statistics: Floats) -> None:
    """The kernels fill the lower half of each matrix."""
    if layout.is_full:
        products = layout.covariances(statistics)
        products += np.tril(products, -1).swapaxes(-1, -2)


class GaussianFactor:
    def __init__(self, network: Network, sample: Sample, layout: GaussianRows) -> None:
        self.layout, self._network, self._sample = layout, network, sample
        self.scopes = [network.parents[layout.variable]]
        self._columns = sample.numbers[layout.variable]
        self._stretches: dict[tuple[int, int], tuple[Points, Flags]] = {}

    def present(self, rows: slice) -> Flags:
        return np.reshape(np.any([~np.isnan(column[rows]) for column in self._columns], axis=0), (-1, 1))

    def at(self, thetas: Floats) -> "_Bound":
        return _Bound(self, components_of(self.layout, thetas))

    def stretch(self, rows: slice) -> tuple[Points, Flags]:
        """Its points, and for each block the configurations that their observed parents allow."""
        if (key := (rows.start, rows.stop)) not in self._stretches:
            parents, columns = self.scopes[0], self._sample.columns
            seen = {parent: columns[parent][rows] for parent in parents if parent in columns}
            points = points_of([column[rows] for column in self._columns], self.layout.scale, 0.0, list(seen.values()))
            needed = np.ones((len(points.blocks), 1), np.bool_)
            for parent in parents:
                allowed = np.ones((len(needed), len(self._network.states[parent]) + 1), np.bool_)
                if parent in seen:  # the last place stands for a missing cell, which allows every state
                    allowed[:] = False
                    allowed[np.arange(len(points.row)) // BLOCK_ROWS, seen[parent][points.row]] = True
                allowed = allowed[:, :-1] | allowed[:, -1:]
                pairs = needed[:, :, None] & allowed[:, None, :]
                needed = pairs.reshape(len(needed), needed.shape[1] * allowed.shape[1])
            self._stretches[key] = points, needed
        return self._stretches[key]


class _Bound:
    def __init__(self, factor: GaussianFactor, components: Components) -> None:
        self._factor, self._components = factor, components
        self.cells = components.means.shape[1]

    def fill(self, rows: slice, logs: Floats, offsets: Floats) -> None:
        points, needed = self._factor.stretch(rows)
        own = np.zeros(logs.shape)
        log_densities(points, self._components, needed, own, offsets)
        logs[:] = own

    def absorb(self, rows: slice, flows: Floats, statistics: Floats) -> None:
        (points, needed), layout = self._factor.stretch(rows), self._factor.layout
        sums = np.zeros(layout.rows(statistics).shape)
        add_sums(points, self._components, needed, np.ascontiguousarray(flows), sums)
        layout.rows(statistics)[:] = sums
        mirror_products(layout, statistics)


def gaussian_factors(network: Network, sample: Sample) -> list[GaussianFactor]:
    return [GaussianFactor(network, sample, layout) for layout in network.gaussians]
