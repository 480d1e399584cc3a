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


def random_network(random, size, states, parents=2):
    """Each variable takes its parents from the eight before it."""
    variables = []
    for v in range(size):
        own = [f"v{v - 1 - back}" for back in random.permutation(min(v, 8))[:parents]]
        table = random.dirichlet(np.full(states, 0.7), states ** len(own))
        variables.append(_variable(f"v{v}", states, own, table))
    return variables


def raters(random, count, labels):
    variables = [_variable("truth", labels, [], [np.full(labels, 1 / labels)], hidden=True)]
    for rater in range(count):
        table = 0.5 * np.eye(labels) + 0.5 * random.dirichlet(np.ones(labels), labels)
        variables.append(_variable(f"rater{rater}", labels, ["truth"], table))
    return variables


def with_random_tables(random, variables):
    tables = {v["name"]: random.dirichlet(np.full(len(v["states"]), 2.0), len(v["cpt"])).tolist() for v in variables}
    return [variable | {"cpt": tables[variable.get("same_as") or variable["name"]]} for variable in variables]


def cut_short(random, table):
    """Each row ends, in missing cells, at a random column."""
    lengths = random.integers(1, len(table.columns) + 1, table.rows)
    for position, column in enumerate(table.columns):
        column.codes[lengths <= position] = len(column.labels) - 1
    return table


def state_numbers(table):
    """As row × column; -1 is missing."""
    return np.array([np.where(c.codes == len(c.labels) - 1, -1, c.codes.astype(int)) for c in table.columns]).T


def inline(table):
    cells = np.array([np.array([*c.labels[:-1], None], object)[c.codes] for c in table.columns])
    return {"columns": [column.name for column in table.columns], "rows": cells.T.tolist()}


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
