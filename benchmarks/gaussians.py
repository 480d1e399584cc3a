"""Time per EM iteration of mixtures and k-means, beside scikit-learn and, if it is installed, pomegranate.

    env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE python -m benchmarks.gaussians

All start from the same values, in float64, on all cores. A time is the difference between a long and a short fit.
"""

import importlib.util
import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from benchmarks.timing import THREADS, engine_seconds, timed
from core.data.table import NumberColumn, Table

COMPONENTS = 10
SHAPES = [(200_000, 2), (200_000, 8), (200_000, 10), (30_000, 48), (30_000, 64)]


def blobs(rows, columns):
    random = np.random.default_rng(0)
    centres = random.normal(size=(COMPONENTS, columns)) * 2 / columns**0.5
    return centres[random.integers(COMPONENTS, size=rows)] + random.normal(size=(rows, columns))


def ours(kind, points, start):
    names = [f"x{j}" for j in range(points.shape[1])]
    model = {"type": "kmeans", "clusters": COMPONENTS, "columns": names, "centers": start.tolist()}
    if kind != "kmeans":
        values = {"means": start.tolist(), "covariances": [np.eye(len(names)).tolist()] * COMPONENTS}
        hidden = {"name": "k", "hidden": True, "cardinality": COMPONENTS, "cpt": [[1 / COMPONENTS] * COMPONENTS]}
        gaussian = {"kind": "gaussian", "name": "x", "parents": ["k"], "columns": names, "covariance": kind, **values}
        model = {"variables": [hidden, gaussian]}
    table = Table(
        len(points), [NumberColumn(name, column.copy()) for name, column in zip(names, points.T, strict=True)]
    )
    with threadpool_limits(1, "blas"):
        return engine_seconds(model, table)[1]


def scikit_learn(kind, points, start, iterations):
    if kind == "kmeans":
        assert KMeans(COMPONENTS, init=start, n_init=1, tol=0, max_iter=iterations).fit(points).n_iter_ == iterations
        return
    unit = np.array([np.eye(points.shape[1])] * COMPONENTS) if kind == "full" else np.ones(start.shape)
    given = {"means_init": start, "precisions_init": unit, "weights_init": np.full(COMPONENTS, 1 / COMPONENTS)}
    options = {"covariance_type": kind[:4], "tol": 0, "max_iter": iterations, "init_params": "random_from_data"}
    GaussianMixture(COMPONENTS, **options, **given).fit(points)


def pomegranate(kind, points, start, iterations):
    import torch
    from pomegranate.distributions import Normal
    from pomegranate.gmm import GeneralMixtureModel

    unit = torch.eye(points.shape[1]) if kind == "full" else torch.ones(points.shape[1])
    parts = [Normal(torch.tensor(mean), unit.double().clone(), covariance_type=kind[:4]) for mean in start]
    shares = torch.full((COMPONENTS,), 1 / COMPONENTS).double()
    GeneralMixtureModel(parts, shares, max_iter=iterations, tol=-np.inf, check_data=False).fit(torch.tensor(points))


def per_iteration(peer, kind, points, start):
    more = 25 if kind == "kmeans" else 3
    with threadpool_limits(THREADS):
        short, long = (min(timed(peer, kind, points, start, n) for _ in range(2)) for n in (1, 1 + more))
    return (long - short) / more


def main():
    warnings.simplefilter("ignore")
    print("| Model | Rows × columns | cliquefit | scikit-learn | pomegranate | Ratio to the faster |")
    for kind in ("full", "diagonal", "kmeans"):
        with_pomegranate = kind != "kmeans" and importlib.util.find_spec("pomegranate")
        for shape in SHAPES:
            points = blobs(*shape)
            own = ours(kind, points, start := points[:COMPONENTS].copy())
            peers = [
                per_iteration(peer, kind, points, start)
                for peer in (scikit_learn, pomegranate)[: 1 + bool(with_pomegranate)]
            ]
            times = [f"{1000 * seconds:.1f} ms" for seconds in (own, *peers)] + [""] * (not with_pomegranate)
            print(
                f"| {kind} | {shape[0]:,} × {shape[1]} |", " | ".join(times), f"| {min(peers) / own:.1f} |", flush=True
            )
            if shape[1] == 8:
                points[np.random.default_rng(1).random(shape) < 0.1] = np.nan
                print(f"  with 10% missing: {ours(kind, points, start) / own:.1f} times our complete-data time")


if __name__ == "__main__":
    main()
