"""Many pieces compiled into one circuit, in which equal steps are computed once.

Two rows seldom have equal pieces, but they often have equal branches of their clique trees. Merging step
by step finds those. A step that distant pieces need is computed first and kept; the others run in blocks
that reuse one stretch of memory, small enough to stay in the processor's cache.
"""

from typing import NamedTuple

import numpy as np

from core.arrays import Flags, Ints
from core.compiled import inlined, kernel
from core.inference.contraction import Layouts, Steps
from core.inference.layouts import Sizes, operand_offsets

BLOCK_CELLS = 4096


class Programs(NamedTuple):
    """All that is known of a set of shapes."""

    steps: Steps
    layouts: Layouts
    sizes: Sizes
    offset_start: Ints  # for each layout, its first pair in `offsets`
    offsets: Ints
    one: int  # the address of the cell that holds 1
    first_result: int  # the address after all inputs


class Cases(NamedTuple):
    """Distinct pieces."""

    shape: Ints
    span: Ints  # case × 2: the range of `address` that holds its table slices
    address: Ints


class Circuit(NamedTuple):
    """Positions in memory are slots: twice the cell's address. Block 0 holds the kept steps, and no roots."""

    inputs: Ints  # the cells that it reads, by address
    tiles: Ints  # triples: left operand, right operand, and the position of its layout in `offsets`
    offsets: Ints
    runs: Ints  # rows for stretches of like tiles: first tile, end, cells a tile, terms a cell, first result
    block_runs: Ints  # for each block, a range of `runs`
    block_roots: Ints  # and of `roots`
    roots: Ints  # where each case's likelihood ends up
    cells: int  # of memory that it needs


class _Nodes(NamedTuple):
    """Distinct steps. An operand is a table address, or `~node`."""

    left: Ints
    right: Ints
    layout: Ints
    block: Ints


def compile_circuit(programs: Programs, cases: Cases) -> Circuit:
    steps = int(np.diff(programs.steps.start)[cases.shape].sum())
    nodes, roots, block_roots = _merge_steps(programs, cases, steps)
    order = np.argsort(_schedule(programs.sizes, nodes), kind="stable")
    tiles, runs, block_runs, address, cells = _emit(programs, nodes, order, len(block_roots) - 1)
    inputs = np.flatnonzero(_cells_read(programs, nodes)).astype(np.uint32)
    roots = (2 * address[roots]).astype(np.uint32)
    return Circuit(inputs, tiles, programs.offsets, runs.copy(), block_runs, block_roots.copy(), roots, cells)


def lookup_circuit(addresses: Ints, first_result: int) -> Circuit:
    """The circuit of fully observed families, whose likelihoods are table cells."""
    inputs, nothing = addresses.astype(np.uint32), np.empty(0, np.uint32)
    block_runs, block_roots = np.zeros(3, np.int64), np.array([0, 0, len(inputs)], np.int64)
    return Circuit(inputs, nothing, nothing, nothing.reshape(0, 5), block_runs, block_roots, 2 * inputs, first_result)


@kernel
def _merge_steps(programs: Programs, cases: Cases, most: int) -> tuple[_Nodes, Ints, Ints]:
    """Replay each case's steps, looking each up by its operands. Gives the root nodes too, and their blocks."""
    steps, sizes, bits = programs.steps, programs.sizes, 4
    while 1 << bits < 2 * most:
        bits += 1
    table = np.full(1 << bits, -1, np.int32)
    left, right = np.empty(most, np.int32), np.empty(most, np.int32)
    layouts, blocks = np.empty(most, np.int32), np.empty(most, np.int32)
    roots, block_roots = np.empty(len(cases.shape), np.int32), np.zeros(len(cases.shape) + 3, np.int64)
    results = np.empty(most, np.int32)
    count, block, filled = 0, 1, 0
    for case, shape in enumerate(cases.shape):
        if filled >= BLOCK_CELLS:
            block, filled = block + 1, 0
        first, end = steps.start[shape], steps.start[shape + 1]
        tables = cases.span[case, 1] - cases.span[case, 0]
        for step in range(first, end):
            a = _operand(programs, cases, case, steps.left[step], tables, results)
            b = _operand(programs, cases, case, steps.right[step], tables, results)
            layout = steps.layout[step]
            slot = (a * 0x2545F4914F6CDD1D + b * 0x5851F42D4C957F2D + layout * 0x14057B7EF767814F) >> (64 - bits)
            while True:
                slot &= len(table) - 1
                node = table[slot]
                if node < 0:
                    table[slot] = node = count
                    left[node], right[node], layouts[node], blocks[node] = a, b, layout, block
                    count, filled = count + 1, filled + sizes.tile_cells[layout] * sizes.tiles[layout]
                    break
                if left[node] == a and right[node] == b and layouts[node] == layout:
                    if blocks[node] != block:
                        blocks[node] = 0
                    break
                slot += 1
            results[step - first] = ~node
        roots[case], block_roots[block + 1] = ~results[end - first - 1], case + 1
    for node in range(count - 1, -1, -1):  # what a kept step needs is kept too
        for operand in (left[node], right[node]):
            if blocks[node] == 0 and operand < 0:
                blocks[~operand] = 0
    return (
        _Nodes(left[:count], right[:count], layouts[:count], blocks[:count]),
        roots,
        block_roots[: block + 2],
    )


@inlined
def _operand(programs: Programs, cases: Cases, case: int, operand: int, tables: int, results: Ints) -> int:
    if operand > tables:
        return int(results[operand - tables - 1])
    return int(cases.address[cases.span[case, 0] + operand - 1]) if operand else programs.one


@kernel
def _schedule(sizes: Sizes, nodes: _Nodes) -> Ints:
    """Sort keys that put operands first and like steps together, so that the loops' lengths are predictable."""
    depth, keys = np.zeros(len(nodes.left), np.int64), np.empty(len(nodes.left), np.int64)
    for node in range(len(keys)):
        for operand in (nodes.left[node], nodes.right[node]):
            if operand < 0 and nodes.block[~operand] == nodes.block[node]:
                depth[node] = max(depth[node], depth[~operand] + 1)
        layout = nodes.layout[node]
        kind = min(sizes.terms[layout], 1023) << 10 | min(sizes.tile_cells[layout], 1023)
        keys[node] = np.int64(nodes.block[node]) << 40 | depth[node] << 20 | kind
    return keys


@kernel
def _emit(programs: Programs, nodes: _Nodes, order: Ints, blocks: int) -> tuple[Ints, Ints, Ints, Ints, int]:
    """Give each node its place in memory. Gives tiles, runs, each block's runs, those places, and cells used."""
    sizes, total = programs.sizes, 0
    for layout in nodes.layout:
        total += sizes.tiles[layout]
    tiles, runs = np.empty(3 * total, np.uint32), np.empty((len(order), 5), np.uint32)
    block_runs, address = np.zeros(blocks + 1, np.int64), np.empty(len(order), np.int64)
    tile, run, done = 0, -1, 0
    scratch = needed = programs.first_result
    for block in range(blocks):
        free = scratch
        while done < len(order) and nodes.block[order[done]] == block:
            node = order[done]
            layout, a, b = nodes.layout[node], nodes.left[node], nodes.right[node]
            cells, terms = sizes.tile_cells[layout], sizes.terms[layout]
            if run < block_runs[block] or runs[run, 2] != cells or runs[run, 3] != terms:
                run += 1
                runs[run, 0], runs[run, 2], runs[run, 3], runs[run, 4] = tile, cells, terms, 2 * free
            for part in range(sizes.tiles[layout]):
                left, right = operand_offsets(programs.layouts, layout, part * cells)
                tiles[3 * tile] = 2 * (left + (a if a >= 0 else address[~a]))
                tiles[3 * tile + 1] = 2 * (right + (b if b >= 0 else address[~b]))
                tiles[3 * tile + 2] = 2 * programs.offset_start[layout]
                tile += 1
            address[node], runs[run, 1] = free, tile
            free, done = free + cells * sizes.tiles[layout], done + 1
        block_runs[block + 1], needed = run + 1, max(needed, free)
        if block == 0:
            scratch = free
    return tiles, runs[: run + 1], block_runs, address, needed


@kernel
def _cells_read(programs: Programs, nodes: _Nodes) -> Flags:
    read = np.zeros(programs.first_result, np.bool_)
    sizes, offsets = programs.sizes, programs.offsets
    for node, layout in enumerate(nodes.layout):
        for side, operand in enumerate((nodes.left[node], nodes.right[node])):
            if operand < 0:
                continue
            at, cells = 2 * programs.offset_start[layout] + side, sizes.tile_cells[layout]
            for part in range(sizes.tiles[layout]):
                first = operand + operand_offsets(programs.layouts, layout, part * cells)[side]
                for cell in range(cells):
                    for term in range(sizes.terms[layout]):
                        read[first + ((offsets[at + 2 + 2 * cell] + term * offsets[at]) >> 1)] = True
    return read
