"""Requests of known sizes."""

import numpy as np


def latent_classes(*, rows, items=10, classes=3, seed=0, **options):
    """Answers of 0, 1 or 2 that depend on a hidden class, with a tenth of them missing."""
    random = np.random.default_rng(seed)
    profiles = random.dirichlet(np.ones(3), (classes, items)).cumsum(-1)
    answers = (random.random((rows, items, 1)) > profiles[random.integers(classes, size=rows), :, :2]).sum(-1)
    cells = np.where(random.random(answers.shape) < 0.1, None, answers)
    columns = [f"item{number}" for number in range(items)]
    children = [{"name": column, "states": ["0", "1", "2"], "parents": ["class"]} for column in columns]
    return {
        "model": {"variables": [{"name": "class", "hidden": True, "cardinality": classes}, *children]},
        "data": {"columns": columns, "rows": cells.tolist()},
        "options": {"seed": seed, **options},
    }


def counted(iterations, *, restarts=3, rows=2000, **more):
    """A fit that runs exactly this many iterations in each restart."""
    options = {"restarts": restarts, "max_iterations": iterations, "tolerance": 0, "accelerate": False}
    return latent_classes(rows=rows, **options, **more)


def endless(**more):
    return counted(10_000_000, **more)


def tiny(**fields):
    return {
        "model": {"variables": [{"name": "rain"}, {"name": "grass", "parents": ["rain"]}]},
        "data": {
            "columns": ["rain", "grass"],
            "rows": [["yes", "wet"], ["no", "dry"], ["no", "dry"], ["no", "wet"], ["no", None]],
        },
        **fields,
    }


def entangled(*, causes, states):
    """Every pair of hidden causes shares a sign, so inference needs a table over all of them."""
    hidden = [{"name": f"cause{n}", "hidden": True, "cardinality": states} for n in range(causes)]
    signs = [
        {"name": f"sign{a}.{b}", "states": ["off", "on"], "parents": [f"cause{a}", f"cause{b}"]}
        for a in range(causes)
        for b in range(a)
    ]
    return {
        "model": {"variables": hidden + signs},
        "data": {"records": [{sign["name"]: "on" for sign in signs}]},
        "options": {"restarts": 1, "max_iterations": 1},
    }


def wide_network(size, *, rows=20):
    """A tree in which every fifth variable has a second parent, with a tenth of the cells missing."""
    names, random = [f"v{number}" for number in range(size)], np.random.default_rng(0)
    variables = [
        {"name": name, "states": ["0", "1"], "parents": [names[(n - 1) // 2]] * (n > 0) + [names[n - 4]] * (n % 5 == 4)}
        for n, name in enumerate(names)
    ]
    cells = np.where(random.random((rows, size)) < 0.1, None, random.integers(2, size=(rows, size)))
    options = {"restarts": 1, "max_iterations": 20}
    return {"model": {"variables": variables}, "data": {"columns": names, "rows": cells.tolist()}, "options": options}
