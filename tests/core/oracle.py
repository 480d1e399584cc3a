"""Brute-force enumeration, and random small problems to hold the engine against it."""

import itertools
import math

import numpy as np


def random_request(seed, zeros=False, most_variables=7):
    """A model with starting tables, listed in no useful order, and weighted rows sampled from it."""
    random = np.random.default_rng(seed)
    count = random.integers(1, most_variables + 1)
    sizes = random.choice([1, 2, 2, 2, 3, 3, 4], count)
    variables, columns = [], {}
    rows = random.integers(1, 40)
    for v in range(count):
        parents = random.permutation(v)[: random.integers(0, 4)].tolist()
        shape = [sizes[parent] for parent in parents]
        table = random.dirichlet(np.ones(sizes[v]), math.prod(shape))
        if zeros:
            table[(random.random(table.shape) < 0.3) & (table < table.max(1, keepdims=True))] = 0
            table /= table.sum(1, keepdims=True)
        given = np.ravel_multi_index([columns[p] for p in parents], shape) if parents else np.zeros(rows, int)
        columns[v] = np.array([random.choice(sizes[v], p=table[row]) for row in given])
        variables.append(
            {
                "name": f"v{v}",
                "states": [f"s{state}" for state in range(sizes[v])],
                "parents": [f"v{parent}" for parent in parents],
                "hidden": bool(v < count - 1 and random.random() < 0.25),
                "cpt": table.tolist(),
            }
        )
    missing = random.choice([0, 0.2, 0.5, 0.8])
    records = [
        {f"v{v}": None if row and random.random() < missing else f"s{columns[v][row]}" for v in range(count)}
        | {"weight": float(random.choice([0.25, 1, 3]))}
        for row in range(rows)
    ]
    model = {"variables": [variables[v] for v in random.permutation(count)]}
    return model, {"records": records, "weight_column": "weight"}


def joint_table(model):
    """Every assignment of the variables, its cell in each table, and its probability."""
    variables = model["variables"]
    position = {variable["name"]: at for at, variable in enumerate(variables)}
    sizes = [len(variable["states"]) for variable in variables]
    assignments = np.array(list(itertools.product(*map(range, sizes))))
    cells, probabilities = [], np.ones(len(assignments))
    for variable in variables:
        family = [position[name] for name in (*variable.get("parents", []), variable["name"])]
        cells.append(np.ravel_multi_index(assignments[:, family].T, [sizes[member] for member in family]))
        probabilities *= np.ravel(variable["cpt"])[cells[-1]]
    return assignments, cells, probabilities


def agreeing(model, record, assignments):
    """Which assignments a record allows, or None if it observes nothing."""
    tests = [
        assignments[:, at] == variable["states"].index(record[variable["name"]])
        for at, variable in enumerate(model["variables"])
        if not variable.get("hidden") and record.get(variable["name"]) is not None
    ]
    return np.all(tests, axis=0) if tests else None


def e_step(model, data):
    """The log-likelihood, and each variable's expected counts as row × state."""
    assignments, cells, probabilities = joint_table(model)
    loglik, posterior = 0.0, np.zeros(len(assignments))
    for record in data["records"]:
        if (allowed := agreeing(model, record, assignments)) is not None:
            weight, joint = record.get("weight", 1), probabilities * allowed
            loglik += weight * math.log(joint.sum())
            posterior += weight * joint / joint.sum()
    return loglik, [
        np.bincount(own, posterior, np.size(variable["cpt"])).reshape(np.shape(variable["cpt"]))
        for own, variable in zip(cells, model["variables"], strict=True)
    ]


def m_step(model, counts):
    variables = []
    for variable, own in zip(model["variables"], counts, strict=True):
        table = [row / row.sum() if row.sum() else old for row, old in zip(own, variable["cpt"], strict=True)]
        variables.append(variable | {"cpt": np.array(table).tolist()})
    return {"variables": variables}
