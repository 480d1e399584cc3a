"""Observed values cut each row into independent pieces, and equal pieces merge."""

from typing import NamedTuple

import numpy as np

from core.arrays import Flags, Floats, Ints
from core.compiled import inlined, kernel
from core.inference.structure import BARREN, SUMMED, Structure

_BLOCK_ROWS = 64


class Pieces(NamedTuple):
    """A piece is a connected set of unknown variables, with every family that touches one."""

    start: Ints  # for each piece, a range of `family` and `address`
    family: Ints  # ascending; twice the family's number, plus 1 if its own variable is unknown
    address: Ints  # of the slice of its table that the row's observed values pick
    row: Ints


class _Block(NamedTuple):
    """Some rows being cut. They are taken a variable at a time, which vectorises and seldom mispredicts a branch.

    A node is one variable in one of them: `variable * _BLOCK_ROWS + row`.
    """

    informed: Flags  # variable × row: it is observed, or has an observed descendant
    leaders: Ints  # by node: a forest, with a tree for each piece
    counted: Flags  # by row, of the family in hand
    anchors: Ints  # likewise: one of its unknown members, as a node, or -1


@kernel
def cut_rows(structure: Structure, cells: Ints) -> tuple[Pieces, Ints]:
    """Cut `cells` (variable × row; -1 is missing) into pieces.

    Also gives, as family × row, the address of each family that is wholly observed, and -1 for the others.
    """
    (count, rows), nodes = cells.shape, len(cells) * _BLOCK_ROWS
    starts, rows_of = np.zeros(cells.size + 2, np.int32), np.empty(cells.size + 1, np.int32)
    pieces = Pieces(starts, np.empty(cells.size, np.int32), np.empty(cells.size, np.int32), rows_of)
    direct = np.empty((count, rows), np.int32)
    block = _Block(
        np.empty((count, _BLOCK_ROWS), np.bool_),
        np.empty(nodes, np.int32),
        np.empty(_BLOCK_ROWS, np.bool_),
        np.empty(_BLOCK_ROWS, np.int32),
    )
    touching, sizes, made = np.empty((nodes + 1, 3), np.int32), np.empty(nodes, np.int32), 0
    for first in range(0, rows, _BLOCK_ROWS):
        end, listed = min(rows, first + _BLOCK_ROWS), 0
        for v in range(count):
            for row, cell in enumerate(cells[v, first:end]):
                block.informed[v, row] = cell >= 0
        for node in range(nodes):
            block.leaders[node], sizes[node] = node, 0
        for v in range(count - 1, -1, -1):
            own, addresses = cells[v, first:end], direct[v, first:end]
            _read_family(structure, v, cells, first, block, addresses)
            for row in range(end - first):  # each is written down, and only those with an anchor are kept
                anchor, entry = block.anchors[row], touching[np.uint64(listed)]
                entry[0], entry[2] = anchor, addresses[row]
                entry[1] = 2 * v + (_can_be_unknown(structure, v) & (own[row] < 0))
                listed += anchor >= 0
                addresses[row] |= -((anchor >= 0) | (not block.counted[row]))
        made = _gather(block.leaders, touching[:listed], sizes, first, pieces, made)
    return Pieces(starts[: made + 1], pieces.family, pieces.address, rows_of[:made]), direct


@inlined
def _can_be_unknown(structure: Structure, v: int) -> bool:
    return bool(structure.states[v] > 1 and not structure.is_leaf[v])


@inlined
def _read_family(structure: Structure, v: int, cells: Ints, first: int, block: _Block, addresses: Ints) -> None:
    """Find its table slice in each row, and join its unknown members. Its children must have been read."""
    rows, informed, is_row_factor = len(addresses), block.informed[v], v >= len(structure.variable)
    always, per_row = not (is_row_factor or structure.prune), structure.row_cells * is_row_factor
    table, barren = structure.table[v], (SUMMED if structure.is_leaf[v] else BARREN) * structure.parameters
    for row in range(rows):
        addresses[row] = table + (first + row) * per_row + (0 if informed[row] else barren)
        block.counted[row], block.anchors[row] = informed[row] | always, -1
    for at in range(structure.family_start[v], structure.family_start[v + 1]):
        member, stride = structure.member[at], structure.stride[at]
        states, above = cells[member, first : first + rows], block.informed[member]
        for row in range(rows):
            addresses[row] += max(states[row], 0) * stride
        for row in range(rows if member != v else 0):
            above[row] |= informed[row]
        for row in range(rows if _can_be_unknown(structure, member) else 0):
            node = (member * _BLOCK_ROWS + row) | -((states[row] >= 0) | (not block.counted[row]))
            if (node | block.anchors[row]) >= 0:
                block.leaders[_leader(block.leaders, node)] = _leader(block.leaders, block.anchors[row])
            block.anchors[row] = max(node, block.anchors[row])


@inlined
def _leader(leaders: Ints, node: int) -> int:
    while leaders[np.uint64(node)] != node:
        leaders[node] = leaders[leaders[node]]
        node = leaders[node]
    return node


@inlined
def _gather(leaders: Ints, touching: Ints, sizes: Ints, first_row: int, pieces: Pieces, made: int) -> int:
    """Sort (anchor, family, address) triples into new pieces. Gives how many pieces there then are."""
    for entry in touching:
        entry[0] = _leader(leaders, entry[0])
        sizes[entry[0]] += 1
    for node, size in enumerate(sizes):  # each becomes where its piece ends
        pieces.row[made] = first_row + node % _BLOCK_ROWS
        pieces.start[made + 1] = sizes[node] = pieces.start[made] + size
        made += size > 0
    for entry in touching:
        at = sizes[entry[0]] = sizes[entry[0]] - 1
        pieces.family[at], pieces.address[at] = entry[1], entry[2]
    return made


@kernel
def weigh_cells(direct: Ints, weights: Floats, cells: int) -> Floats:
    """The weight of the rows that observe each address in `direct`."""
    totals = np.zeros(cells + 1)
    for addresses in direct:
        for row, address in enumerate(addresses):
            totals[np.uint64(address + 1)] += weights[row]
    return totals[1:]


@kernel
def merge_equal(starts: Ints, values: Ints, tags: Ints) -> tuple[Ints, Ints]:
    """Group the sequences `values[starts[i]:starts[i + 1]]` that are equal and have equal tags.

    Gives each one's group, numbered as they first appear, and each group's first sequence.
    """
    count, bits = len(tags), 4
    while 1 << bits < 2 * count:
        bits += 1
    table = np.full(1 << bits, -1, np.int32)
    group, first, groups = np.empty(count, np.int32), np.empty(count, np.int32), 0
    for item in range(count):
        begin, length = starts[item], starts[item + 1] - starts[item]
        code = np.int64(tags[item])
        for at in range(begin, begin + length):
            code = (code * 0x2545F4914F6CDD1D) ^ (code >> 29) ^ values[at]
        slot = (code * 0x2545F4914F6CDD1D) >> (64 - bits)
        while True:
            slot &= len(table) - 1
            other = table[slot]
            if other < 0:
                table[slot], group[item], first[groups] = item, groups, item
                groups += 1
                break
            if tags[other] == tags[item] and starts[other + 1] - starts[other] == length:
                same = 0
                while same < length and values[begin + same] == values[starts[other] + same]:
                    same += 1
                if same == length:
                    group[item] = group[other]
                    break
            slot += 1
    return group, first[:groups]
