"""Whether different tables could give the observed cells the same distribution.

They can where the rows' score vectors span fewer directions than there are free parameters. The test uses
random tables and rows drawn from them, under the data's patterns of missing cells: the fitted tables and the
data's own rows are special enough to raise false alarms.
"""

import math

import numpy as np
from numpy.random import Generator

from core.arrays import Floats, Ints
from core.data.encoding import Sample
from core.errors import CliquefitError
from core.fitting.model import Model
from core.inference.probes import posteriors

_MOST_PARAMETERS = 1000
_MOST_WORK = 2e9  # multiply-adds
_RANK_THRESHOLD = 1e-9


def undetermined_parameters(model: Model, thorough: bool) -> int:
    """How many directions no data can determine. For large models, or unless `thorough`, a lower bound by counting."""
    network, sample = model.network, model.sample
    parents = {parent for layout in network.gaussians for parent in network.parents[layout.variable]}
    if any(parent not in sample.columns or sample.columns[parent].min() < 0 for parent in parents):
        return 0  # numbers then speak of the tables too, and say more than any count of outcomes
    suspects = _never_seen_whole(model)
    parameters = sum(
        int(np.maximum(network.table(v, model.parameters.known.free).sum(axis=1) - 1, 0).sum()) for v in suspects
    )
    if not parameters:
        return 0
    work_per_row = model.unpruned.work / sample.rows
    if thorough and parameters <= _MOST_PARAMETERS and 40 * parameters * work_per_row < _MOST_WORK:
        try:
            # A second look with more rows clears what was only a rare combination of parents.
            return _lacking_rank(model, suspects, parameters, 4) and _lacking_rank(model, suspects, parameters, 32)
        except CliquefitError:  # too complex: memory is short
            pass
    outcomes = math.prod(len(network.states[v]) for v, column in sample.columns.items() if column.max() >= 0)
    in_tables = model.parameters.free_parameters - sum(one.free_parameters for one in model.parameters.gaussians)
    return max(0, in_tables - (outcomes - 1))


def _never_seen_whole(model: Model) -> list[int]:
    """The owners of the tables that could be at fault: one whose family some row observes is determined."""
    network, columns = model.network, model.sample.columns
    seen = {v: np.packbits(column >= 0) for v, column in columns.items()}
    suspects = dict.fromkeys(owner for owner in network.owners if network.states[owner])
    for v, owner in enumerate(network.owners):
        family = [member for member in (*network.parents[v], v) if len(network.states[member]) > 1]
        if all(member in seen for member in family) and (
            not family or np.bitwise_and.reduce([seen[m] for m in family]).any()
        ):
            suspects.pop(owner, None)
    return list(suspects)


def _lacking_rank(model: Model, suspects: list[int], parameters: int, rows_each: int) -> int:
    network, tables, random = model.network, model.parameters, np.random.default_rng(0)
    theta = tables.even()
    theta[tables.cells] = random.gamma(2.0, size=tables.cells.stop)
    theta = tables.admissible(theta)
    users = [v for v, owner in enumerate(network.owners) if owner in set(suspects)]
    sample = _synthetic(model, theta, users, rows_each * parameters + 100, random)

    # Sums of rows span what the rows do, and make a smaller matrix.
    sums = np.zeros((2 * parameters + 20, sum(network.table(v, theta).size for v in users)))
    families = [(*network.parents[v], v) for v in users]
    for part in posteriors(network, sample, theta, families, model.memory_bytes, model.team):
        for first in range(0, len(part.posteriors), len(sums)):
            block = part.posteriors[first : first + len(sums)]
            sums[(part.rows.start + first + np.arange(len(block))) % len(sums)] += block
    counts, at = {v: np.zeros((len(sums), *network.table(v, theta).shape)) for v in suspects}, 0
    for v in users:
        own = counts[network.owners[v]]
        own += sums[:, at : at + own[0].size].reshape(own.shape)
        at += own[0].size

    columns = []
    for v, own in counts.items():
        free = network.table(v, tables.known.free)
        scores = own - own.sum(axis=2, keepdims=True) * network.table(v, theta)
        columns.append(scores[:, free & (free.cumsum(axis=1) > 1)])  # a row's first free cell follows from the rest
    scores = np.hstack(columns)
    norms = np.linalg.norm(scores, axis=0)
    reached = norms > _RANK_THRESHOLD  # the others have a notice of their own
    if not reached.any():
        return 0
    values = np.linalg.svd(scores[:, reached] / norms[reached], compute_uv=False)
    return int((values < _RANK_THRESHOLD * values[0]).sum())


def _synthetic(model: Model, theta: Floats, users: list[int], rows: int, random: Generator) -> Sample:
    network, columns = model.network, model.sample.columns
    states: dict[int, Ints] = {}
    for v in filter(network.states.__getitem__, network.order):
        given = np.zeros(rows, np.int64)
        for parent in network.parents[v]:
            given = given * len(network.states[parent]) + states[parent]
        bounds = network.table(v, theta).cumsum(axis=1)[:, :-1]
        states[v] = (random.random((rows, 1)) > bounds[given]).sum(axis=1)

    # Half the patterns come from rows that observe a suspect, so that a rarely seen one is not passed over.
    patterns = random.integers(model.sample.rows, size=rows)
    observed = [v for v in users if v in columns and columns[v].max() >= 0]
    for number, v in enumerate(observed):
        own = patterns[2 * number :: 2 * len(observed)]
        own[:] = random.choice(np.flatnonzero(columns[v] >= 0), len(own))
    drawn = {v: np.where(column[patterns] >= 0, states[v], -1) for v, column in columns.items()}
    no_numbers = {v: [np.full(rows, np.nan)] * len(own) for v, own in model.sample.numbers.items()}
    return Sample(drawn, np.ones(rows), np.arange(rows), no_numbers)
