"""The distinct ways in which steps walk their operands, sized first and then spelled out as offsets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.arrays import Ints, starts_of
from core.compiled import inlined, kernel
from core.inference.contraction import TILE_CELLS, Layouts, Steps
from core.inference.pieces import merge_equal


class Sizes(NamedTuple):
    """For each layout."""

    terms: Ints  # products summed into each cell of the result
    tile_cells: Ints
    tiles: Ints


def distinct_layouts(steps: Steps, layouts: Layouts) -> tuple[Steps, Layouts]:
    group, first = merge_equal(layouts.start, layouts.axes, np.zeros(len(layouts.start) - 1, np.int32))
    lengths = np.diff(layouts.start)[first]
    start = starts_of(lengths).astype(np.int32)
    axes = layouts.axes[np.repeat(layouts.start[first] - start[:-1], lengths) + np.arange(start[-1])]
    return steps._replace(layout=group[steps.layout]), Layouts(start, axes)


def joined(parts: Sequence[tuple[Steps, Layouts]]) -> tuple[Steps, Layouts]:
    """The shapes of all the parts, in order."""
    numbered_from = starts_of([len(layouts.start) - 1 for _, layouts in parts]).tolist()
    steps = Steps(
        starts_of(np.concatenate([np.diff(steps.start) for steps, _ in parts])),
        np.concatenate([steps.left for steps, _ in parts]),
        np.concatenate([steps.right for steps, _ in parts]),
        np.concatenate([steps.layout + first for (steps, _), first in zip(parts, numbered_from, strict=False)]),
    )
    start = starts_of(np.concatenate([np.diff(layouts.start) for _, layouts in parts])).astype(np.int32)
    return distinct_layouts(steps, Layouts(start, np.concatenate([layouts.axes for _, layouts in parts])))


@kernel
def measure(layouts: Layouts) -> Sizes:
    count = len(layouts.start) - 1
    sizes = Sizes(np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count, np.int64))
    for layout in range(count):
        cells, tiles = 1, 1
        for at in range(layouts.start[layout] + 3, layouts.start[layout + 1], 3):
            if cells == 1 or (tiles == 1 and cells * layouts.axes[at] <= TILE_CELLS):
                cells *= layouts.axes[at]
            else:
                tiles *= layouts.axes[at]
        sizes.terms[layout] = layouts.axes[layouts.start[layout]]
        sizes.tile_cells[layout], sizes.tiles[layout] = cells, tiles
    return sizes


@inlined
def operand_offsets(layouts: Layouts, layout: int, cell: int) -> tuple[int, int]:
    """Where the first term of a result's cell lies in the left and in the right operand."""
    left, right, at = 0, 0, layouts.start[layout] + 3
    while cell:
        cell, index = divmod(cell, layouts.axes[at])
        left, right, at = left + index * layouts.axes[at + 1], right + index * layouts.axes[at + 2], at + 3
    return left, right


@kernel
def spell_out(layouts: Layouts, starts: Ints) -> Ints:
    """(left, right) pairs in slots, from `starts[layout]`: the summed axis's strides, then a tile's offsets."""
    offsets = np.empty(2 * starts[-1], np.uint32)
    for layout in range(len(starts) - 1):
        at, axes = 2 * starts[layout], layouts.start[layout]
        offsets[at], offsets[at + 1] = 2 * layouts.axes[axes + 1], 2 * layouts.axes[axes + 2]
        for cell in range(starts[layout + 1] - starts[layout] - 1):
            left, right = operand_offsets(layouts, layout, cell)
            offsets[at + 2 + 2 * cell], offsets[at + 3 + 2 * cell] = 2 * left, 2 * right
    return offsets
