"""A network's graph as flat arrays, and the addresses at which circuits find its tables.

Inference numbers the variables parents first. A variable's family is it and its parents, and has its number.

A circuit's memory begins with three regions, each laid out as the parameter vector is, then a cell holding 1:
  EVIDENCE  the tables, for families whose variable is observed or has an observed descendant;
  BARREN    the tables again, for the other families, so that their counts, which say nothing, stay apart;
  SUMMED    for a missing childless variable, at the first cell of each table row, that row's sum: 1.
With SUMMED a missing leaf is one more observed value, so rows that differ only in leaves share a program.
"""

from typing import NamedTuple

import numpy as np

from core.arrays import Flags, Ints, starts_of
from core.network import Network

EVIDENCE, BARREN, SUMMED = range(3)
REGIONS = 3


class Structure(NamedTuple):
    variable: Ints  # its position in the model
    states: Ints
    is_leaf: Flags
    table: Ints  # where its table starts in the parameter vector
    family_start: Ints  # a range of the next two
    member: Ints  # ascending, so the family's own variable is last
    stride: Ints  # how far one state of that member moves in the table
    row_width: Ints  # for each parameter, the length of its table row
    parameters: int


def structure_of(network: Network) -> Structure:
    number = {variable: position for position, variable in enumerate(network.order)}
    families = []
    for variable in network.order:
        stride, family = 1, []
        for member in reversed((*network.parents[variable], variable)):
            family.append((number[member], stride))
            stride *= len(network.states[member])
        families.append(sorted(family))
    members, strides = np.array([pair for family in families for pair in family], np.int64).T.copy()
    widths = np.diff(network.row_starts)
    return Structure(
        variable=np.array(network.order, np.int64),
        states=np.array([len(network.states[v]) for v in network.order], np.int64),
        is_leaf=np.array([not network.children[v] for v in network.order]),
        table=np.array([network.cells(v).start for v in network.order], np.int64),
        family_start=starts_of([len(family) for family in families]),
        member=members,
        stride=strides,
        row_width=np.repeat(widths, widths).astype(np.int32),
        parameters=int(network.row_starts[-1]),
    )
