"""A piece's clique tree as a list of steps, each a product of two factors with at most one variable summed out.

Nothing here is as large as a factor, so a piece's cost is known before any memory is spent on it.
"""

from typing import NamedTuple

import numpy as np

from core.arrays import Ints
from core.compiled import inlined, kernel
from core.inference.elimination import MAX_CLIQUE
from core.inference.pieces import Pieces
from core.inference.structure import Structure

# A step's result is computed in tiles of about this many cells, which all share one list of offsets.
TILE_CELLS = 512
_MESSAGE = 1 << 30
_NEW_SCOPE = 1 << 40


class Steps(NamedTuple):
    """The steps of several shapes. Within a shape, operand 0 is the number 1; then come its families'
    table slices, then the results of its steps. The last result is the piece's likelihood."""

    start: Ints  # for each shape, a range of `left`, `right` and `layout`
    left: Ints
    right: Ints
    layout: Ints  # which of the `Layouts`


class Layouts(NamedTuple):
    """How steps walk their operands, as (length, left stride, right stride) triples: first the summed
    axis, then the result's axes from the fastest."""

    start: Ints
    axes: Ints


class _Factors(NamedTuple):
    """The operands of one shape."""

    start: Ints  # for each factor, a range of `variable` and `stride`
    variable: Ints  # descending
    stride: Ints
    scope: Ints  # a code that is equal for equal sets of variables, and sorts them by size
    label: Ints  # the same for the same factor in every piece


@inlined
def _close_factor(structure: Structure, factors: _Factors, factor: int, end: int, label: int) -> None:
    size, code = 1, 0
    for at in range(factors.start[factor], end):
        size *= structure.states[factors.variable[at]]
        code = (code * 31 + factors.variable[at]) & 0xFFFFF
    factors.start[factor + 1], factors.scope[factor], factors.label[factor] = end, size << 20 | code, label


@inlined
def _multiply(
    structure: Structure, factors: _Factors, a: int, b: int, summed: int, result: int, axes: Ints, first: int
) -> int:
    """Define the factor `result`, and write the step's layout from `first`. Gives where that ends."""
    i, j, out = factors.start[a], factors.start[b], factors.start[result]
    axes[first], axes[first + 1], axes[first + 2] = 1, 0, 0
    end, size = first + 3, 1
    while i < factors.start[a + 1] or j < factors.start[b + 1]:
        of_a = factors.variable[i] if i < factors.start[a + 1] else -1
        of_b = factors.variable[j] if j < factors.start[b + 1] else -1
        v = max(of_a, of_b)
        left, right = factors.stride[i] if of_a == v else 0, factors.stride[j] if of_b == v else 0
        i, j, length = i + (of_a == v), j + (of_b == v), structure.states[v]
        if v == summed:
            axes[first], axes[first + 1], axes[first + 2] = length, left, right
            continue
        factors.variable[out], factors.stride[out] = v, size
        out, size, last = out + 1, size * length, axes[end - 3]
        if size > length and size <= TILE_CELLS and left == last * axes[end - 2] and right == last * axes[end - 1]:
            axes[end - 3] *= length  # fewer distinct layouts make more steps equal
        else:
            axes[end], axes[end + 1], axes[end + 2] = length, left, right
            end += 3
    _close_factor(structure, factors, result, out, factors.label[b] | _MESSAGE)
    return end


@inlined
def _file(factors: _Factors, factor: int, rank: Ints, heads: Ints, following: Ints) -> None:
    """Put a factor in the bucket of its variable that is eliminated first."""
    bucket = len(heads) - 1
    for at in range(factors.start[factor], factors.start[factor + 1]):
        bucket = min(bucket, rank[factors.variable[at]])
    following[factor], heads[bucket] = heads[bucket], factor


@inlined
def _sorted_bucket(factors: _Factors, head: int, following: Ints, bucket: Ints) -> int:
    count = 0
    while head >= 0:
        at, key = count, (factors.scope[head], factors.label[head])
        while at and (factors.scope[bucket[at - 1]], factors.label[bucket[at - 1]]) < key:
            bucket[at] = bucket[at - 1]
            at -= 1
        bucket[at], head, count = head, following[head], count + 1
    return count


@kernel
def contract(structure: Structure, pieces: Pieces, shapes: Ints, order: Ints) -> tuple[Steps, Layouts]:
    """Bucket elimination of the pieces `shapes`, in the order from `order_variables`. A layout per step.

    Factors over the same variables are multiplied as a balanced tree that their labels fix. Rows that
    agree on a few neighbouring variables then have equal steps, which the circuit computes once.
    """
    count, most = len(structure.states), len(order)
    for piece in shapes:
        most += pieces.start[piece + 1] - pieces.start[piece]
    steps = Steps(
        np.zeros(len(shapes) + 1, np.int64),
        np.empty(most, np.int32),
        np.empty(most, np.int32),
        np.empty(0, np.int32),
    )
    layouts = Layouts(np.zeros(most + 1, np.int32), np.empty(most * 3 * MAX_CLIQUE, np.int32))
    room = 3 * count + 2
    factors = _Factors(
        np.zeros(room, np.int64),
        np.empty(room * MAX_CLIQUE, np.int64),
        np.empty(room * MAX_CLIQUE, np.int64),
        np.zeros(room, np.int64),
        np.zeros(room, np.int64),
    )
    rank, heads = np.full(count, -1, np.int64), np.empty(count + 1, np.int64)
    following = np.empty(room, np.int64)
    bucket, stack, gaps = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int64)
    step, eliminated = 0, 0
    for shape, piece in enumerate(shapes):
        unknowns, factor = 0, 1
        for at in range(pieces.start[piece], pieces.start[piece + 1]):
            if pieces.family[at] & 1:
                rank[order[eliminated + unknowns]], heads[unknowns] = unknowns, -1
                unknowns += 1
        for at in range(pieces.start[piece], pieces.start[piece + 1]):
            family, end = pieces.family[at] >> 1, factors.start[factor]
            for i in range(structure.family_start[family + 1] - 1, structure.family_start[family] - 1, -1):
                if rank[structure.member[i]] >= 0:
                    factors.variable[end], factors.stride[end] = structure.member[i], structure.stride[i]
                    end += 1
            _close_factor(structure, factors, factor, end, family)
            _file(factors, factor, rank, heads, following)
            factor += 1

        for v in order[eliminated : eliminated + unknowns]:
            size = _sorted_bucket(factors, heads[rank[v]], following, bucket)
            if size == 1:
                bucket[1], size = 0, 2
            depth = 0
            for i in range(size - 1, -1, -1):
                stack[depth], gap = bucket[i], _NEW_SCOPE
                if i and factors.scope[bucket[i]] == factors.scope[bucket[i - 1]]:
                    gap = factors.label[bucket[i]] ^ factors.label[bucket[i - 1]]
                while depth and gaps[depth - 1] <= gap:
                    depth -= 1
                    a, b, summed = stack[depth], stack[depth + 1], v if i == 0 and depth == 0 else -1
                    first = layouts.start[step]
                    layouts.start[step + 1] = _multiply(structure, factors, a, b, summed, factor, layouts.axes, first)
                    steps.left[step], steps.right[step], stack[depth] = a, b, factor
                    step, factor = step + 1, factor + 1
                gaps[depth] = gap
                depth += 1
            _file(factors, stack[0], rank, heads, following)
            rank[v] = -1
        eliminated += unknowns
        steps.start[shape + 1] = step
    steps = Steps(steps.start, steps.left[:step], steps.right[:step], np.arange(step).astype(np.int32))
    return steps, Layouts(layouts.start[: step + 1], layouts.axes[: layouts.start[step]])
