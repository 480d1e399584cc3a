"""A stretch of a Gaussian variable's data, laid out for vector lanes: in blocks, a column at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.arrays import Flags, Floats, Ints, starts_of
from core.compiled import inlined
from core.data.scale import Scale

BLOCK_ROWS = 256
STRIDE = BLOCK_ROWS + 8  # a power of two would put every column on the same cache lines


class Points(NamedTuple):
    """The rows that observe any column, sorted so that those that lack the same ones form segments."""

    row: Ints  # for each point, its row within the stretch
    blocks: Floats  # block × column × STRIDE, in standard units
    log_unit: Floats  # for each point, what turns a log density in standard units into one in its own
    block_segments: Ints  # for each block, a range of segments
    segment_start: Ints  # for each segment, a range of points
    missing_start: Ints  # and a range of `missing`
    missing: Ints  # columns


@inlined
def gather_weights(points: Points, block: int, by_row: Floats, by_point: Floats) -> int:
    """Gives how many points the block has. The places after them weigh nothing."""
    rows = points.row[block * BLOCK_ROWS : (block + 1) * BLOCK_ROWS]
    for at in range(len(rows)):
        by_point[at] = by_row[np.uint64(rows[at])]
    for at in range(len(rows), len(by_point)):
        by_point[at] = 0.0
    return len(rows)


def points_of(columns: Sequence[Floats], scale: Scale, gap: float, groups: Sequence[Ints] = ()) -> Points:
    """Missing cells become `gap`. Rows that agree on `groups` are kept together."""
    values = np.array(columns)
    lacking: Flags = np.isnan(values)
    row = np.flatnonzero(~lacking.all(axis=0))
    if lacking.any() or groups:
        row = row[np.lexsort([*np.packbits(lacking[:, row], axis=0), *(group[row] for group in groups)])]
        values, lacking = values.take(row, axis=1), lacking.take(row, axis=1)
    values -= scale.centre[:, None]
    values /= scale.spread[:, None]
    values[lacking] = gap

    firsts = range(0, len(row), BLOCK_ROWS)
    blocks = np.zeros((len(firsts), len(columns), STRIDE))
    for block, first in zip(blocks, firsts, strict=True):
        own = values[:, first : first + BLOCK_ROWS]
        block[:, : own.shape[1]] = own
    begins = np.ones(len(row), np.bool_)
    begins[1:] = (lacking[:, 1:] != lacking[:, :-1]).any(axis=0)
    begins[::BLOCK_ROWS] = True
    segment_start = np.append(np.flatnonzero(begins), len(row))
    patterns = lacking[:, begins].T
    return Points(
        row=row,
        blocks=blocks,
        log_unit=np.repeat(~patterns @ -np.log(scale.spread), np.diff(segment_start)),
        block_segments=np.searchsorted(segment_start, [*firsts, len(row)]),
        segment_start=segment_start,
        missing_start=starts_of(patterns.sum(axis=1)),
        missing=np.nonzero(patterns)[1].copy(),
    )
