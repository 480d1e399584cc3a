"""Answers as JSON or CSV, written a column at a time: an object per row would cost more than the inference."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from core.arrays import Floats, Ints
from core.network import Network
from core.prediction.answers import Answers
from core.spreadsheet import csv_of

_NUMBER_BYTES = 24
_IMPOSSIBLE = '{"loglik":null,"posteriors":null,"most_probable":null,"imputed":null}'
_ROWS_AT_ONCE = 8192


class _Imputed(NamedTuple):
    column: str
    values: Floats | Ints
    states: list[str]  # none for numbers


def most_bytes_per_row(network: Network, targets: Sequence[int], impute: bool) -> int:
    def size(text: str) -> int:
        return len(_quoted(text).encode()) + 2

    def with_state(v: int) -> int:
        return size(network.names[v]) + max(map(size, network.states[v]))

    total = len(_IMPOSSIBLE) + _NUMBER_BYTES
    total += sum(2 * with_state(v) + sum(size(state) + _NUMBER_BYTES for state in network.states[v]) for v in targets)
    if impute:
        total += sum(with_state(v) for v, states in enumerate(network.states) if states)
        total += sum(size(name) + _NUMBER_BYTES for own in network.gaussians for name in own.spec.column_names)
    return total


def as_json(network: Network, answers: Answers, weights: Floats, ignored_columns: list[str]) -> bytes:
    """A `Prediction`."""
    with np.errstate(all="ignore"):
        total = float((answers.loglik * weights).sum())
    head = json.dumps({"loglik": total if np.isfinite(total) else None, "ignored_columns": ignored_columns})
    parts = (slice(first, first + _ROWS_AT_ONCE) for first in range(0, len(weights), _ROWS_AT_ONCE))
    rows = b",".join(_json_rows(network, answers, part) for part in parts)
    return b'%b,"rows":[%b]}' % (head.removesuffix("}").encode(), rows)


def _json_rows(network: Network, answers: Answers, rows: slice) -> pa.Buffer:
    loglik = answers.loglik[rows]
    posteriors, most_probable, imputed = [], [], []
    for v, table in answers.posteriors.items():
        name, states = f",{_quoted(network.names[v])}:", list(map(_quoted, network.states[v]))
        posteriors.append(_distributions(name, states, table[rows]))
        most_probable.append(pa.array([name + state for state in states]).take(table[rows].argmax(axis=1)))
    for column, values, states in _imputed(network, answers):
        name = f",{_quoted(column)}:"
        if states:
            imputed.append(pa.array(["", *(name + _quoted(state) for state in states)]).take(values[rows] + 1))
        else:
            imputed.append(pc.if_else(np.isnan(values[rows]), "", _joined(name, _digits(values[rows]))))
    objects = _joined(
        *('{"loglik":', _digits(loglik), ',"posteriors":{', _members(posteriors)),
        *('},"most_probable":{', _members(most_probable), '},"imputed":{', _members(imputed), "}}"),
    )
    objects = pc.if_else(np.isfinite(loglik), objects, _IMPOSSIBLE)
    return pc.binary_join(pa.ListArray.from_arrays([0, len(objects)], objects), ",")[0].as_buffer()


def _distributions(name: str, states: list[str], table: Floats) -> pa.Array:
    """Writing digits is the slow part, so the rows that are certain of one state share their text."""
    likeliest = table.argmax(axis=1)
    certain = (np.count_nonzero(table, axis=1) == 1) & (table[np.arange(len(table)), likeliest] == 1)
    _, first, shared = np.unique(likeliest[certain], return_index=True, return_inverse=True)
    written = np.concatenate([table[np.flatnonzero(certain)[first]], table[~certain]])
    text_of = np.cumsum(~certain) + len(first) - 1
    text_of[certain] = shared
    keys = pa.array([f"{',' if position else name + '{'}{state}:" for position, state in enumerate(states)])
    members = _joined(keys.take(np.tile(np.arange(len(states)), len(written))), _digits(written.ravel()))
    by_row = pa.ListArray.from_arrays(np.arange(len(written) + 1) * len(states), members)
    return _joined(pc.binary_join(by_row, ""), "}").take(text_of)


def as_csv(network: Network, answers: Answers) -> bytes:
    impossible = ~np.isfinite(answers.loglik)

    def labels(states: list[str], codes: Floats | Ints) -> pa.Array:
        return pa.DictionaryArray.from_arrays(pa.array(codes, mask=impossible | (codes < 0)), states)

    def numbers(values: Floats | Ints) -> pa.Array:
        return pa.array(values, mask=impossible | np.isnan(values))

    columns = [("row", pa.array(np.arange(len(impossible)))), ("loglik", numbers(answers.loglik))]
    for v, table in answers.posteriors.items():
        name, states = network.names[v], network.states[v]
        columns.append((f"most_probable({name})", labels(states, table.argmax(axis=1))))
        columns += [(f"P({name}={state})", numbers(own)) for state, own in zip(states, table.T, strict=True)]
    for name, values, states in _imputed(network, answers):
        columns.append((f"imputed({name})", labels(states, values) if states else numbers(values)))
    return csv_of(columns)


def _imputed(network: Network, answers: Answers) -> Iterator[_Imputed]:
    for v, codes in answers.states.items():
        yield _Imputed(network.names[v], codes, network.states[v])
    gaussians = network.gaussian_specs()
    for v, table in answers.numbers.items():
        yield from (_Imputed(name, own, []) for name, own in zip(gaussians[v].column_names, table.T, strict=True))


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _digits(values: Floats | Ints) -> pa.Array:
    """The shortest that read back exactly."""
    return pa.array(values).cast(pa.string())


def _joined(*pieces: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*pieces, "")


def _members(members: list[pa.Array]) -> pa.Array | str:
    """Each is empty, or begins with a comma."""
    return pc.ascii_ltrim(_joined(*members), ",") if members else ""
