"""A whole plan as a few arrays, so that a kernel can make pass after pass over it.

Its sums are those of `Expector`, in the same order, but on plain floats alone.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints, aligned, padded
from core.compiled import inlined, pasted
from core.inference.arithmetic import Plain
from core.inference.circuit import Circuit
from core.inference.propagation import Flows, Inputs, add_counts, propagate
from core.inference.slab import Shard
from core.lanes import LANES, WIDTHS, lanes_of_width

_ONE, _NARROW, _FULL = map(lanes_of_width, WIDTHS)


class Bundle(NamedTuple):
    circuits: Circuit  # each array with a row per shard, padded
    lengths: Ints  # shard × 2: of its `inputs` and its `block_runs`
    weights: Floats  # shard × vector × root; one vector's may serve all
    row_width: Ints
    logliks: Floats  # shard × vector × 1
    flows: Floats  # shard × vector × input
    memory: Floats  # a row per thread


def bundle_of(shards: Sequence[Shard], row_width: Ints, vectors: int, threads: int) -> Bundle:
    """For up to so many parameter vectors."""
    *arrays, cells = zip(*(shard.circuit for shard in shards), strict=True)
    circuits = Circuit._make([*map(padded, arrays), max(cells)])
    return Bundle(
        circuits,
        lengths=np.array([(len(shard.circuit.inputs), len(shard.circuit.block_runs)) for shard in shards]),
        weights=padded([shard.weights for shard in shards]),
        row_width=row_width,
        logliks=np.empty((len(shards), vectors, 1)),
        flows=np.empty((len(shards), vectors, circuits.inputs.shape[1])),
        memory=aligned(threads, 2 * LANES * circuits.cells),
    )


def bundle_bytes(shards: Sequence[Shard], vectors: int) -> int:
    """Without its working memory. A bootstrap's weights are counted."""
    circuits = [shard.circuit for shard in shards]
    return len(circuits) * max(
        sum(array.nbytes for array in one[:-1]) + 8 * vectors * (len(one.inputs) + len(one.roots)) for one in circuits
    )


def fewer_lanes_at(vectors: int) -> int:
    """The most vectors that make a cheaper pass than so many do."""
    spare = (vectors - 1) % LANES
    return vectors - 1 - spare + max(width for width in (0, *WIDTHS) if width <= spare)


@inlined
def count_tasks(bundle: Bundle, vectors: int) -> int:
    return len(bundle.lengths) * ((vectors + LANES - 1) // LANES)


@pasted
def run_task(bundle: Bundle, thetas: Floats, task: int, thread: int) -> None:
    """One shard, for one group of vectors."""
    group, shard = divmod(task, len(bundle.lengths))
    first, end, every = group * LANES, min(len(thetas), (group + 1) * LANES), bundle.circuits
    circuit = Circuit(
        every.inputs[shard, : bundle.lengths[shard, 0]],
        every.tiles[shard],
        every.offsets[shard],
        every.runs[shard],
        every.block_runs[shard, : bundle.lengths[shard, 1]],
        every.block_roots[shard],
        every.roots[shard],
        every.cells,
    )
    weights, nothing = bundle.weights[shard], thetas[:0]
    inputs = Inputs(thetas[first:end], nothing, nothing, weights if len(weights) == 1 else weights[first:end])
    out = Flows(bundle.logliks[shard, first:end], bundle.flows[shard, first:end], nothing)
    if end - first == 1:
        propagate(Plain(_ONE), circuit, inputs, bundle.memory[thread], out)
    elif end - first <= len(_NARROW):
        propagate(Plain(_NARROW), circuit, inputs, bundle.memory[thread], out)
    else:
        propagate(Plain(_FULL), circuit, inputs, bundle.memory[thread], out)


@inlined
def total_loglik(bundle: Bundle, vector: int) -> float:
    """Once all tasks have run. NaN where plain floats were too narrow."""
    total = 0.0
    for shard in range(len(bundle.lengths)):
        total += bundle.logliks[shard, vector, 0]
    return total


@inlined
def total_counts(bundle: Bundle, vector: int, shares: Floats, counts: Floats) -> None:
    """Write `counts`, which is 1 × parameter. `shares` is as `add_counts` takes it."""
    for cell in range(counts.shape[1]):
        counts[0, cell] = 0.0
    for shard in range(len(bundle.lengths)):
        inputs = bundle.circuits.inputs[shard, : bundle.lengths[shard, 0]]
        add_counts(inputs, bundle.flows[shard, vector : vector + 1], shares, bundle.row_width, counts)
