"""The order in which to sum out a piece's variables: least weighted fill first, then the smallest clique."""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from core.arrays import Floats, Ints
from core.compiled import inlined, kernel
from core.inference.pieces import Pieces
from core.inference.structure import Structure

# No clique of more variables fits in memory, so such a variable's score is not worth computing.
MAX_CLIQUE = 40
_HOPELESS = 1e300


class _Graph(NamedTuple):
    """The moral graph of one piece, its variables numbered from 0."""

    words: int  # per row of `edges`
    edges: Ints  # a bit matrix
    degree: Ints
    states: Ints
    score: Floats
    winner: Ints  # a tournament tree over the scores: its root, at 1, is the variable to take next
    leaves: int


@inlined
def _is_joined(graph: _Graph, a: int, b: int) -> bool:
    return bool((graph.edges[a * graph.words + (b >> 6)] >> (b & 63)) & 1)


@inlined
def _toggle(graph: _Graph, a: int, b: int, change: int) -> None:
    graph.edges[a * graph.words + (b >> 6)] ^= 1 << (b & 63)
    graph.edges[b * graph.words + (a >> 6)] ^= 1 << (a & 63)
    graph.degree[a] += change
    graph.degree[b] += change


@inlined
def _list_bits(bits: Ints, first: int, words: int, found: Ints) -> int:
    count = 0
    for word in range(words):
        rest = bits[first + word]
        while rest:
            found[count] = 64 * word + trailing_zeros(rest)
            rest &= rest - 1
            count += 1
    return count


@inlined
def _set_score(graph: _Graph, v: int, score: float) -> None:
    graph.score[v] = score
    node = (graph.leaves + v) >> 1
    while node:
        left, right = graph.winner[2 * node], graph.winner[2 * node + 1]
        # Ties go to descendants: the unobserved end of a chain is then the same work in every row.
        graph.winner[node] = left if graph.score[left] < graph.score[right] else right
        node >>= 1


@inlined
def _rescore(graph: _Graph, v: int, around: Ints) -> None:
    if graph.degree[v] >= MAX_CLIQUE:
        _set_score(graph, v, _HOPELESS)
        return
    fill, size = 0, float(graph.states[v])
    for i in range(_list_bits(graph.edges, v * graph.words, graph.words, around)):
        size *= graph.states[around[i]]
        for j in range(i):
            if not _is_joined(graph, around[i], around[j]):
                fill += graph.states[around[i]] * graph.states[around[j]]
    _set_score(graph, v, fill + size / (size + 1e4))


@kernel
def order_variables(structure: Structure, pieces: Pieces, shapes: Ints, most_cells: float) -> tuple[Ints, Ints]:
    """The unknown variables of the pieces `shapes`, one piece after another, each in elimination order.

    Also gives the largest clique's variables. It gives up, with no order, at a clique of over `most_cells`.
    """
    count, total = len(structure.states), 0
    for piece in shapes:
        total += pieces.start[piece + 1] - pieces.start[piece]
    order, done = np.empty(total, np.int64), 0
    local, names = np.full(count, -1, np.int64), np.empty(count, np.int64)
    around, spare = np.empty(count, np.int64), np.empty(count, np.int64)
    stale_list, stale = np.empty(count, np.int64), np.empty(count // 64 + 1, np.int64)
    degree, states = np.empty(count, np.int64), np.empty(count, np.int64)
    score, winner = np.empty(2 * count, np.float64), np.empty(4 * count, np.int64)
    worst, worst_length, worst_size = np.empty(count, np.int64), 0, 0.0
    for piece in shapes:
        size, leaves = 0, 1
        for at in range(pieces.start[piece], pieces.start[piece + 1]):
            if pieces.family[at] & 1:
                v = pieces.family[at] >> 1
                local[v], names[size], degree[size], states[size] = size, v, 0, structure.states[v]
                size += 1
        while leaves < size:
            leaves *= 2
        words = size // 64 + 1
        graph = _Graph(words, np.zeros(size * words, np.int64), degree, states, score, winner, leaves)
        for node in range(2 * leaves - 1, 0, -1):
            winner[node] = node - leaves if node >= leaves else winner[2 * node]
            score[winner[node]] = math.inf
        for at in range(pieces.start[piece], pieces.start[piece + 1]):
            family = pieces.family[at] >> 1
            for i in range(structure.family_start[family], structure.family_start[family + 1]):
                for j in range(structure.family_start[family], i):
                    a, b = local[structure.member[i]], local[structure.member[j]]
                    if a >= 0 and b >= 0 and not _is_joined(graph, a, b):
                        _toggle(graph, a, b, 1)
        for v in range(size):
            _rescore(graph, v, spare)

        for _ in range(size):
            v = winner[1]
            neighbours = _list_bits(graph.edges, v * words, words, around)
            around[neighbours], cells = v, 1.0
            for i in range(neighbours + 1):
                cells *= states[around[i]]
            if cells > worst_size:
                worst_size, worst_length = cells, neighbours + 1
                for i in range(worst_length):
                    worst[i] = names[around[i]]
                if cells > most_cells:
                    return order[:0], worst[:worst_length]
            order[done], local[names[v]] = names[v], -1
            done += 1
            _set_score(graph, v, math.inf)
            for word in range(words):
                stale[word] = graph.edges[v * words + word]
            for i in range(neighbours):
                a = around[i]
                _toggle(graph, v, a, -1)
                for j in range(i):
                    b = around[j]
                    if not _is_joined(graph, a, b):
                        _toggle(graph, a, b, 1)
                        for word in range(words):  # their common neighbours now lack one edge fewer
                            stale[word] |= graph.edges[a * words + word] & graph.edges[b * words + word]
            for i in range(_list_bits(stale, 0, words, stale_list)):
                _rescore(graph, stale_list[i], spare)
    return order[:done], worst[:worst_length]
