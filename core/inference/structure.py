"""A network's graph as flat arrays, and the addresses at which circuits find their inputs.

Inference numbers the variables parents first. A variable's family is it and its parents, and has its number.
Row factors come last, as childless variables of one state whose tables differ from row to row.

A circuit's memory begins with three regions, each laid out as the tables are in the parameter vector:
  EVIDENCE  the tables, for families whose variable is observed or has an observed descendant;
  BARREN    the tables again, for the other families, so that their counts, which say nothing, stay apart;
  SUMMED    for a missing childless variable, at the first cell of each table row, that row's sum: 1.
With SUMMED a missing leaf is one more observed value, so rows that differ only in leaves share a program.
Then come a cell that holds 1, and the row factors' cells, row after row.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.arrays import Flags, Ints, starts_of
from core.network import Network

EVIDENCE, BARREN, SUMMED = range(3)
REGIONS = 3


class Structure(NamedTuple):
    variable: Ints  # its position in the model; row factors have none
    states: Ints
    is_leaf: Flags
    table: Ints  # the address of its table
    family_start: Ints  # for each family, a range of `member` and `stride`
    member: Ints  # ascending, so the family's own variable is last
    stride: Ints  # how far one state of that member moves in the table
    row_width: Ints  # for each parameter, the length of its table row
    parameters: int
    row_cells: int  # of all row factors, in one row
    prune: bool  # whether to leave barren families out


def structure_of(network: Network, scopes: Sequence[Sequence[int]] = (), prune: bool = False) -> Structure:
    """`scopes` are the variables of each row factor, the last changing fastest."""
    variables = [v for v in network.order if network.states[v]]  # the others come as row factors
    number = {variable: position for position, variable in enumerate(variables)}

    def strided(scope: Sequence[int]) -> list[tuple[int, int]]:
        stride, family = 1, []
        for member in reversed(scope):
            family.append((number[member], stride))
            stride *= len(network.states[member])
        return sorted(family)

    families = [strided((*network.parents[v], v)) for v in variables]
    families += [[*strided(scope), (len(variables) + factor, 0)] for factor, scope in enumerate(scopes)]
    members, strides = np.array([pair for family in families for pair in family], np.int64).T.copy()
    family_start = starts_of([len(family) for family in families])
    widths, parameters = np.diff(network.row_starts), int(network.row_starts[-1])
    factor_starts = starts_of([math.prod(len(network.states[v]) for v in scope) for scope in scopes])
    return Structure(
        variable=np.array(variables, np.int64),
        states=np.array([len(network.states[v]) for v in variables] + [1] * len(scopes), np.int64),
        is_leaf=np.bincount(members) == 1,
        table=np.concatenate(
            [
                np.array([network.cells(v).start for v in variables], np.int64),
                REGIONS * parameters + 1 + factor_starts[:-1],
            ]
        ),
        family_start=family_start,
        member=members,
        stride=strides,
        row_width=np.repeat(widths, widths).astype(np.int32),
        parameters=parameters,
        row_cells=int(factor_starts[-1]),
        prune=prune,
    )
