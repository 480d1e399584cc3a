"""Hit rate against cost on hard problems: a default fit against plain restarts with ten times its E-steps.

    python -m benchmarks.search [--networks FOLDER] [--seeds 5] [NAME ...]

Plain restarts are textbook EM from independent starts, each run until its gain is under 1e-4. The best of them is
then run to its optimum free of charge. A hit is within 0.01 of the best log-likelihood that any run found.
FOLDER holds alarm.bif.gz and hailfinder.bif.gz, from the bnlearn repository.
"""

import argparse
import itertools

import numpy as np

from benchmarks import report, workloads
from benchmarks.peers import CORES
from core.data.table import NumberColumn, Table

HIT = 0.01
ALARM_HIDDEN = ["LVEDVOLUME", "CO", "HR", "VENTLUNG", "VENTALV", "INTUBATION", "TPR"]
HAILFINDER_HIDDEN = ["Scenario", "CldShadeOth", "AMInstabMt", "AreaMeso_ALS"]


def problems(folder):
    """Name → (variables, rows, share missing)."""
    random = np.random.default_rng(2027)
    found = {
        "12 classes": (workloads.latent_classes(random, 12, 14, 2), 1500, 0.1),
        "20 classes": (workloads.latent_classes(random, 20, 10, 4), 1500, 0.1),
        "chain of 6 states": (workloads.chain(random, 25, 6, 8), 100, 0.05),
        "chain of 10 states": (workloads.chain(random, 20, 10, 14), 100, 0.05),
    }
    if folder:
        found["alarm"] = (workloads.hide(workloads.load(folder, "alarm"), ALARM_HIDDEN), 1000, 0.1)
        found["hailfinder"] = (workloads.hide(workloads.load(folder, "hailfinder"), HAILFINDER_HIDDEN), 400, 0.1)
    return found


def e_steps(result):
    return sum(restart.e_steps for restart in result.restarts)


def plain_restarts(model, table, seed, budget):
    results = []
    for batch in itertools.count(1):
        options = {"restarts": 8, "accelerate": False, "tolerance": 1e-4, "seed": 10_000 * batch + seed}
        results.append(workloads.fit(model, table, CORES, **options))
        if sum(map(e_steps, results)) >= budget:
            break
    best = max(results, key=lambda result: result.loglik)
    return workloads.fit(best.model.model_dump(), table, restarts=1).loglik


def acceleration():
    """Mean E-steps to convergence from the same ten starts, with and without acceleration."""
    random = np.random.default_rng(0)
    classes = workloads.latent_classes(random, 4, 8, 2)
    shapes = np.eye(4) + 0.4 * random.normal(size=(4, 4, 4))
    own = random.integers(4, size=2000)
    points = 0.8 * random.normal(size=(4, 4))[own] + np.einsum("rij,rj->ri", shapes[own], random.normal(size=(2000, 4)))
    numbers = Table(2000, [NumberColumn(name, column.copy()) for name, column in zip("wxyz", points.T, strict=True)])
    mixture = {"type": "mixture", "components": 4, "continuous": list("wxyz")}
    cases = {"4 latent classes": (workloads.without_tables(classes), workloads.sample(random, classes, 2000, 0.1))}
    for shape in ({"covariance": "full"}, {"covariance": "diagonal"}, {"tied": True}):
        cases[f"4 Gaussians, {shape}"] = mixture | shape, numbers
    for name, case in cases.items():
        plain, fast = (
            [workloads.fit(*case, restarts=1, accelerate=on, seed=s) for s in range(10)] for on in (False, True)
        )
        gain = np.mean([one.loglik for one in fast]) - np.mean([one.loglik for one in plain])
        steps = [np.mean([*map(e_steps, results)]) for results in (plain, fast)]
        print(f"{name}: {steps[0]:.0f} E-steps plain, {steps[1]:.0f} accelerated, loglik {gain:+.2f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--networks")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("names", nargs="*")
    arguments = parser.parse_args()
    acceleration()
    report.header("Problem", "E-steps", "Default: hits, mean shortfall", "Plain restarts: hits, mean shortfall")
    for name, (variables, rows, missing) in problems(arguments.networks).items():
        if arguments.names and name not in arguments.names:
            continue
        model = workloads.without_tables(variables)
        table = workloads.sample(np.random.default_rng(1), variables, rows, missing)
        defaults = [workloads.fit(model, table, CORES, seed=seed) for seed in range(arguments.seeds)]
        plain = [plain_restarts(model, table, seed, 10 * e_steps(result)) for seed, result in enumerate(defaults)]
        logliks = np.array([[result.loglik for result in defaults], plain])
        scores = [f"{(gaps < HIT).sum()} of {len(gaps)}, {gaps.mean():.2f}" for gaps in logliks.max() - logliks]
        report.row(name, f"{np.mean([*map(e_steps, defaults)]):,.0f}", *scores)


if __name__ == "__main__":
    main()
