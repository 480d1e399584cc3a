"""What a model says of each row, as arrays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from core.arrays import Flags, Floats, Ints
from core.data.encoding import Sample
from core.inference.probes import posteriors
from core.network import Network
from core.prediction.means import posterior_means
from core.team import Team


@dataclass(frozen=True)
class Answers:
    """By variable. In a row whose `loglik` is not finite, the rest means nothing."""

    loglik: Floats
    posteriors: dict[int, Floats]  # row × state
    states: dict[int, Ints] = field(default_factory=dict)  # imputed; -1 where observed
    numbers: dict[int, Floats] = field(default_factory=dict)  # imputed, as row × column; NaN where observed


def network_answers(
    network: Network, theta: Floats, sample: Sample, targets: Sequence[int], impute: bool, memory_bytes: int, team: Team
) -> Answers:
    answers = Answers(np.empty(sample.rows), {v: np.empty((sample.rows, network.widths[v])) for v in targets})
    # Missing numbers are averaged over the configurations of their parents.
    gaussians = network.gaussians if impute else []
    answers.numbers.update({own.variable: np.stack(sample.numbers[own.variable], axis=1) for own in gaussians})
    scopes = [*([v] for v in targets), *(network.parents[own.variable] for own in gaussians)]
    needed = [_unknown(sample, v) for v in targets]
    needed += [np.asarray(np.isnan(values).any(axis=1)) for values in answers.numbers.values()]
    for part in posteriors(network, sample, theta, scopes, memory_bytes, team, needed=needed, prune=True):
        answers.loglik[part.rows] = part.loglik
        tables = iter(_by_scope(network, scopes, part.posteriors))
        for v in targets:
            answers.posteriors[v][part.rows] = next(tables)
        for own in gaussians:
            values = answers.numbers[own.variable][part.rows]
            values[:] = posterior_means(own, theta, values, next(tables))
    for v in filter(sample.columns.__contains__, targets):
        observed = np.flatnonzero(sample.columns[v] >= 0)
        answers.posteriors[v][observed, sample.columns[v][observed]] = 1
    for table in answers.posteriors.values():
        np.minimum(table, 1, out=table)  # rounding can pass it
    if impute:
        answers.states.update(_completion(network, theta, sample, memory_bytes, team))
    return answers


def _completion(network: Network, theta: Floats, sample: Sample, memory_bytes: int, team: Team) -> dict[int, Ints]:
    unknown = {v: rows for v, own in enumerate(network.states) if own and (rows := _unknown(sample, v)).any()}
    states = {v: np.empty(sample.rows, np.int32) for v in unknown}
    scopes, needed = [[v] for v in unknown], list(unknown.values())
    for part in posteriors(network, sample, theta, scopes, memory_bytes, team, True, needed=needed) if unknown else ():
        for v, table in zip(unknown, _by_scope(network, scopes, part.posteriors), strict=True):
            states[v][part.rows] = np.where(unknown[v][part.rows], table.argmax(axis=1), -1)
    return dict(states)


def _unknown(sample: Sample, v: int) -> Flags:
    return sample.columns[v] < 0 if v in sample.columns else np.ones(sample.rows, np.bool_)


def _by_scope(network: Network, scopes: Sequence[Sequence[int]], side_by_side: Floats) -> list[Floats]:
    ends = np.cumsum([math.prod(network.widths[v] for v in scope) for scope in scopes], dtype=np.int64)
    return np.split(side_by_side, ends, axis=1)[:-1]


def kmeans_answers(network: Network, sample: Sample, targets: Sequence[int], impute: bool) -> Answers:
    """A row belongs wholly to the centre nearest to its observed cells, and scores minus half the squared distance."""
    ((variable, spec),) = network.gaussian_specs().items()
    centres, values = np.array(spec.means), np.stack(sample.numbers[variable], axis=1)
    lacking = np.isnan(values)
    nearest, least = np.zeros(sample.rows, np.int32), np.full(sample.rows, np.inf)
    for cluster, centre in enumerate(centres):
        distances = np.square(np.where(lacking, 0, values - centre)).sum(axis=1)
        nearest[distances < least] = cluster
        np.minimum(least, distances, out=least)
    blank = lacking.all(axis=1, keepdims=True)
    shares = {v: np.where(blank, 1 / len(centres), nearest[:, None] == np.arange(len(centres))) for v in targets}
    answers = Answers(0 - least / 2, shares)
    if impute:
        answers.states[network.parents[variable][0]] = nearest
        answers.numbers[variable] = np.where(lacking, np.where(blank, centres.mean(axis=0), centres[nearest]), np.nan)
    return answers
