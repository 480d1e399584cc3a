"""Models and incomplete data to measure on: generated, or sampled from network files."""

import graphlib
import gzip
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from core.data.table import Column, NumberColumn, Table, code_type
from core.fitting.fit import Fit
from core.formats import read_network, write_network
from core.limits import Limits
from core.problem import prepare
from core.spec import FitSpec, NetworkModel


class Inputs(NamedTuple):
    """What a run of the suite is asked to measure on."""

    networks: Path | None = None
    scale: float = 1

    def rows(self, full):
        return max(min(full, 100), round(full * self.scale))

    def network(self):
        """The name and variables of alarm, or else of a generated network of its size."""
        if self.networks:
            return "alarm", load(self.networks, "alarm")
        return "37 variables", random_network(np.random.default_rng(0), 37, 3)


def network_file(folder, name):
    return gzip.decompress((Path(folder) / f"{name}.bif.gz").read_bytes())


def load(folder, name):
    """The variables of `name.bif.gz`."""
    return read_network(network_file(folder, name), "bif", Limits()).model_dump()["variables"]


def as_bif(variables, decimals=17):
    listed = [variable | {"cpt": np.round(variable["cpt"], decimals).tolist()} for variable in variables]
    return write_network(NetworkModel.model_validate({"variables": listed}), "bif")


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


def blobs(random, rows, columns, count, *, apart=2, skew=0, missing=0):
    """A table of Gaussian clouds, centred about `apart` from the origin. Without `skew` they are round."""
    centres = random.normal(size=(count, columns)) * apart / columns**0.5
    own, points = random.integers(count, size=rows), random.normal(size=(rows, columns))
    for cloud, centre in enumerate(centres):
        shape = np.eye(columns) + skew * random.normal(size=(columns, columns))
        points[own == cloud] = centre + points[own == cloud] @ shape
    points[random.random(points.shape) < missing] = np.nan
    return Table(rows, [NumberColumn(f"x{j}", column.copy()) for j, column in enumerate(points.T)])


def mixture(kind, count, table):
    """K-means, or Gaussians of `full` or `diagonal` covariance, starting from the table's first rows."""
    names, start = [column.name for column in table.columns], np.nan_to_num(cells(table)[:count]).tolist()
    if kind == "k-means":
        return {"type": "kmeans", "clusters": count, "columns": names, "centers": start}
    hidden = {"name": "component", "hidden": True, "cardinality": count, "cpt": [[1 / count] * count]}
    gaussian = {"kind": "gaussian", "name": "x", "parents": ["component"], "columns": names, "covariance": kind}
    return {"variables": [hidden, gaussian | {"means": start, "covariances": [np.eye(len(names)).tolist()] * count}]}


def with_random_tables(random, variables):
    tables = {v["name"]: random.dirichlet(np.full(len(v["states"]), 2.0), len(v["cpt"])).tolist() for v in variables}
    return [variable | {"cpt": tables[variable.get("same_as") or variable["name"]]} for variable in variables]


def cut_short(random, table):
    """Each row ends, in missing cells, at a random column."""
    lengths = random.integers(1, len(table.columns) + 1, table.rows)
    for position, column in enumerate(table.columns):
        column.codes[lengths <= position] = len(column.labels) - 1
    return table


def cells(table):
    """As row × column: numbers, or states counted from 0 with -1 for a missing cell."""

    def numbers(column):
        if isinstance(column, NumberColumn):
            return column.values
        return np.where(column.codes == len(column.labels) - 1, -1, column.codes.astype(int))

    return np.column_stack([numbers(column) for column in table.columns])


def for_peer(model, table):
    """In plain types, so that a peer's process need not import cliquefit."""
    return model, [column.name for column in table.columns], cells(table)


def as_arrow(table):
    def array(column):
        if isinstance(column, NumberColumn):
            return pa.array(column.values, from_pandas=True)
        return pa.array([*column.labels[:-1], None]).take(column.codes)

    return pa.table({column.name: array(column) for column in table.columns})


def inline(table):
    columns = as_arrow(table).to_pydict()
    return {"columns": list(columns), "rows": list(zip(*columns.values(), strict=True))}


def write_csv(table, path):
    csv.write_csv(as_arrow(table), path, csv.WriteOptions(quoting_style="none"))
    return path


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
            columns.append(column_of(variable, np.where(random.random(rows) < missing, -1, drawn[name])))
    return Table(rows, columns)


def start_and_table(truth, missing, rows):
    """A model with random tables to start from, and a sample of the true one."""
    table = sample(np.random.default_rng(1), truth, rows, missing)
    return {"variables": with_random_tables(np.random.default_rng(2), truth)}, table


def column_of(variable, states):
    """From states counted from 0, with -1 for a missing cell."""
    labels = [*variable["states"], ""]
    return Column(variable["name"], labels, (states % len(labels)).astype(code_type(len(labels))))


def without_tables(variables):
    return without_start({"variables": variables})


def without_start(model):
    bare = {key: value for key, value in model.items() if key not in ("cpt", "means", "covariances", "centers")}
    return bare | {"variables": [*map(without_start, model["variables"])]} if "variables" in model else bare


def fit(model, table, threads=1, **options):
    """Through the engine alone."""
    spec = FitSpec.model_validate({"model": model, "options": options})
    with Fit(prepare(spec, table, Limits()), threads) as running:
        while not running.done:
            running.advance()
        return next(one.result for one in running.outcome() if one.chosen)


def score(model, table):
    """The one scorer of every tool's result, since each reports something else as its likelihood."""
    return fit(model, table, restarts=1, max_iterations=0).loglik
