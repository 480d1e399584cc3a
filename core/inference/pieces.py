"""Observed values cut each row into independent pieces, and equal pieces merge."""

from typing import NamedTuple

import numpy as np

from core.arrays import Ints
from core.compiled import inlined, kernel
from core.inference.structure import BARREN, SUMMED, Structure


class Pieces(NamedTuple):
    """A piece is a connected set of unknown variables, with every family that touches one."""

    start: Ints  # a range of the next two
    family: Ints  # ascending; twice the family's number, plus 1 if its own variable is unknown
    address: Ints  # of the slice of its table that the row's observed values pick
    row: Ints


@inlined
def _leader(leaders: Ints, variable: int) -> int:
    while leaders[variable] != variable:
        leaders[variable] = leaders[leaders[variable]]
        variable = leaders[variable]
    return variable


@kernel
def cut_rows(structure: Structure, cells: Ints) -> tuple[Pieces, Ints]:
    """Cut `cells` (row × variable; -1 is missing) into pieces.

    Also gives, as row × family, the address of each family that is wholly observed, and -1 for the others.
    """
    rows, count = cells.shape
    starts, rows_of = np.zeros(rows * count + 1, np.int32), np.empty(rows * count, np.int32)
    families, addresses = np.empty(rows * count, np.int32), np.empty(rows * count, np.int32)
    direct = np.empty((rows, count), np.int32)
    informed, unknown = np.empty(count, np.bool_), np.empty(count, np.bool_)
    leaders, anchors, cursor = np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count, np.int64)
    pieces = 0
    for row in range(rows):
        for v in range(count):
            informed[v] = cells[row, v] >= 0
            unknown[v] = (cells[row, v] < 0) & (structure.states[v] > 1) & (not structure.is_leaf[v])
            leaders[v], cursor[v] = v, 0
        for v in range(count - 1, -1, -1):
            address, anchor = structure.table[v], -1
            is_row_factor = v >= len(structure.variable)
            if not informed[v] and (is_row_factor or structure.prune):
                direct[row, v] = anchors[v] = -1
                continue
            if is_row_factor:
                address += row * structure.row_cells
            elif not informed[v]:
                address += (SUMMED if structure.is_leaf[v] else BARREN) * structure.parameters
            for at in range(structure.family_start[v], structure.family_start[v + 1]):
                member = structure.member[at]
                informed[member] |= informed[v]
                address += max(cells[row, member], 0) * structure.stride[at]
                if unknown[member]:
                    leader = _leader(leaders, member)
                    anchor = leader if anchor < 0 else anchor
                    leaders[leader] = anchor
            direct[row, v], anchors[v] = address, anchor

        for v in range(count):
            if anchors[v] >= 0:
                anchors[v] = _leader(leaders, anchors[v])
                cursor[anchors[v]] += 1
        for v in range(count):
            if cursor[v]:
                starts[pieces + 1], rows_of[pieces] = starts[pieces] + cursor[v], row
                cursor[v] = starts[pieces]
                pieces += 1
        for v in range(count):
            if anchors[v] >= 0:
                at = cursor[anchors[v]]
                families[at], addresses[at] = 2 * v + unknown[v], direct[row, v]
                cursor[anchors[v]], direct[row, v] = at + 1, -1
    return Pieces(starts[: pieces + 1], families, addresses, rows_of[:pieces]), direct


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
