"""Models and incomplete data to measure on: generated, or sampled from network files."""

import graphlib
import gzip
from pathlib import Path

import numpy as np

from core.data.table import Column, Table, code_type
from core.fitting.fit import Fit
from core.formats import read_network
from core.limits import Limits
from core.problem import prepare
from core.spec import FitSpec


def load(folder, name):
    """The variables of `name.bif.gz`."""
    content = gzip.decompress((Path(folder) / f"{name}.bif.gz").read_bytes())
    return read_network(content, "bif", Limits()).model_dump()["variables"]


def _variable(name, size, parents, cpt, **more):
    return {"name": name, "states": [f"s{i}" for i in range(size)], "parents": parents, "cpt": cpt, **more}


def latent_classes(random, classes, items, states):
    variables = [_variable("class", classes, [], [random.dirichlet(np.full(classes, 3.0))], hidden=True)]
    for item in range(items):
        table = random.dirichlet(np.full(states, 0.7), classes)
        variables.append(_variable(f"q{item}", states, ["class"], table) | {"states": list("abcdefgh"[:states])})
    return variables


def chain(random, steps, states, symbols):
    """A hidden Markov chain, unrolled with shared tables."""
    move = 0.3 * np.eye(states) + 0.7 * random.dirichlet(np.full(states, 0.3), states)
    show = random.dirichlet(np.full(symbols, 0.3), states)
    variables = []
    for t in range(steps):
        before, table = ([f"h{t - 1}"], move) if t else ([], [np.full(states, 1 / states)])
        variables.append(_variable(f"h{t}", states, before, table, hidden=True, same_as="h1" if t > 1 else None))
        shown = _variable(f"x{t}", symbols, [f"h{t}"], show, same_as="x0" if t else None)
        variables.append(shown | {"states": [f"o{i}" for i in range(symbols)]})
    return variables


def hide(variables, names):
    return [variable | {"hidden": variable["name"] in names} for variable in variables]


def sample(random, variables, rows, missing):
    """A table of the variables that are not hidden."""
    by_name, drawn, columns = {variable["name"]: variable for variable in variables}, {}, []
    for name in graphlib.TopologicalSorter({v["name"]: v["parents"] for v in variables}).static_order():
        variable, given = by_name[name], np.zeros(rows, np.int64)
        for parent in variable["parents"]:
            given = given * len(by_name[parent]["states"]) + drawn[parent]
        drawn[name] = (random.random((rows, 1)) > np.cumsum(variable["cpt"], axis=1)[:, :-1][given]).sum(axis=1)
        if not variable.get("hidden"):
            labels = [*variable["states"], ""]
            codes = np.where(random.random(rows) < missing, len(labels) - 1, drawn[name])
            columns.append(Column(name, labels, codes.astype(code_type(len(labels)))))
    return Table(rows, columns)


def without_tables(variables):
    return {"variables": [{key: value for key, value in variable.items() if key != "cpt"} for variable in variables]}


def fit(model, table, threads=1, **options):
    """Through the engine alone."""
    spec = FitSpec.model_validate({"model": model, "options": options})
    with Fit(prepare(spec, table, Limits()), threads) as running:
        while not running.done:
            running.advance()
        return next(one.result for one in running.outcome() if one.chosen)
