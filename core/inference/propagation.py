"""Runs a circuit: forward for the likelihood, which is the clique trees' inward pass, and backward for the
expected counts, which is their outward pass. Each lane holds another parameter vector."""

import math
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints
from core.compiled import inlined, lean_kernel, signed
from core.inference.arithmetic import Number
from core.inference.circuit import Circuit
from core.inference.structure import BARREN, EVIDENCE, REGIONS, SUMMED
from core.lanes import Lanes, if_less, lane, load_column, store_column


class Inputs(NamedTuple):
    """Each has a row per parameter vector."""

    thetas: Floats
    row_best: Floats  # each table row's largest entry, in all its cells; with no rows where leaves are summed
    row_logs: Floats  # the row factors' cells, as logarithms of at most 0
    weights: Floats  # of the roots; one row may serve all vectors


class Flows(NamedTuple):
    """What a circuit gives for each parameter vector."""

    loglik: Floats  # vector × 1; NaN where the kind of number was too narrow
    counts: Floats  # vector × input
    root_logs: Floats  # vector × root; with no rows where it is not wanted


@inlined
def _forward_tiles(kind: Number, memory: Floats, circuit: Circuit, run: int, terms: int) -> None:
    tiles, offsets, blank = circuit.tiles, circuit.offsets, kind.no_adjoint()
    cells, result = signed(circuit.runs[run, 2]), signed(circuit.runs[run, 4])
    for tile in range(circuit.runs[run, 0], circuit.runs[run, 1]):
        left, right, at = _at(tiles, 3 * tile), _at(tiles, 3 * tile + 1), _at(tiles, 3 * tile + 2)
        left_stride, right_stride = _at(offsets, at), _at(offsets, at + 1)
        for _ in range(cells):
            at += 2
            a, b = left + _at(offsets, at), right + _at(offsets, at + 1)
            total = kind.read(memory, a).times(kind.read(memory, b))
            for _ in range(1, terms):
                a, b = a + left_stride, b + right_stride
                total = total.plus_product(kind.read(memory, a), kind.read(memory, b))
            total.write(memory, result)
            blank.write(memory, result + 1)
            result += 2


@inlined
def _backward_tiles(kind: Number, memory: Floats, circuit: Circuit, run: int, terms: int) -> None:
    tiles, offsets = circuit.tiles, circuit.offsets
    first, end = signed(circuit.runs[run, 0]), signed(circuit.runs[run, 1])
    cells = signed(circuit.runs[run, 2])
    result = circuit.runs[run, 4] + 2 * cells * (end - first)
    for tile in range(end - 1, first - 1, -1):
        left, right, at = _at(tiles, 3 * tile), _at(tiles, 3 * tile + 1), _at(tiles, 3 * tile + 2)
        left_stride, right_stride = _at(offsets, at), _at(offsets, at + 1)
        for cell in range(cells, 0, -1):
            result -= 2
            a, b = left + _at(offsets, at + 2 * cell), right + _at(offsets, at + 2 * cell + 1)
            total, adjoint = kind.read(memory, result), kind.read(memory, result + 1)
            for _ in range(terms):
                adjoint = adjoint.sent_back(memory, total, a, b)
                a, b = a + left_stride, b + right_stride


@inlined
def _at(array: Ints, index: int) -> int:
    """An unsigned index spares the check for negative ones."""
    return signed(array[np.uint64(index)])


@inlined
def _run_tiles(kind: Number, memory: Floats, circuit: Circuit, run: int, terms: int, forward: bool) -> None:
    if forward:
        _forward_tiles(kind, memory, circuit, run, terms)
    else:
        _backward_tiles(kind, memory, circuit, run, terms)


@inlined
def _run_block(kind: Number, memory: Floats, circuit: Circuit, block: int, forward: bool) -> None:
    first, end = circuit.block_runs[block], circuit.block_runs[block + 1]
    for done in range(end - first):
        run = first + done if forward else end - 1 - done
        terms = signed(circuit.runs[run, 3])
        # A constant lets the compiler unroll the sum, and most variables have few states.
        if terms == 1:
            _run_tiles(kind, memory, circuit, run, signed(1), forward)
        elif terms == 2:
            _run_tiles(kind, memory, circuit, run, signed(2), forward)
        elif terms == 3:
            _run_tiles(kind, memory, circuit, run, signed(3), forward)
        else:
            _run_tiles(kind, memory, circuit, run, terms, forward)


@lean_kernel
def propagate(like: Number, circuit: Circuit, inputs: Inputs, memory: Floats, out: Flows) -> None:
    weights, kind = inputs.weights, like.no_adjoint()
    zeros = kind.blank()
    _load_inputs(kind, circuit.inputs, inputs, memory)
    loglik, blocks = zeros, len(circuit.block_runs) - 1
    for turn in range(2 * blocks):  # forward through block 0, both ways through each other, then back through 0
        block, forward = (turn + 1) // 2 % blocks, turn == 0 or (turn % 2 == 1 and turn < 2 * blocks - 1)
        if not forward:
            subtotal = zeros
            for root in range(circuit.block_roots[block], circuit.block_roots[block + 1]):
                slot = signed(circuit.roots[root])
                weight, likelihood = _weight(weights, root, zeros), kind.read(memory, slot)
                log = likelihood.log()
                subtotal = subtotal + if_less(0.0, weight, weight * log, 0.0)
                store_column(out.root_logs, root, log)
                likelihood.seeded(weight, kind.read(memory, slot + 1)).write(memory, slot + 1)
            loglik = loglik + subtotal
            if _all_lost(loglik, len(inputs.thetas)):
                break
        _run_block(kind, memory, circuit, block, forward)

    store_column(out.loglik, 0, loglik)
    if circuit.block_runs[blocks] == 0:  # its inputs are its roots, whose counts are known without rounding
        for position in range(len(circuit.inputs)):
            store_column(out.counts, position, _weight(weights, position, zeros))
        return
    for position in range(len(circuit.inputs)):
        slot = 2 * _at(circuit.inputs, position)
        store_column(out.counts, position, kind.read(memory, slot).flow(kind.read(memory, slot + 1)))


@inlined
def _load_inputs(kind: Number, addresses: Ints, inputs: Inputs, memory: Floats) -> None:
    zeros, parameters = kind.blank(), inputs.thetas.shape[1]
    for position in range(len(addresses)):
        address = _at(addresses, position)
        if address < SUMMED * parameters:
            cell = address - parameters if address >= BARREN * parameters else address
            value = kind.of(load_column(inputs.thetas, cell, zeros))
        elif address > REGIONS * parameters:
            value = kind.of_log(load_column(inputs.row_logs, address - REGIONS * parameters - 1, zeros))
        elif address < REGIONS * parameters and len(inputs.row_best):
            value = kind.of(load_column(inputs.row_best, address - SUMMED * parameters, zeros))
        else:
            value = kind.of(zeros + 1.0)
        value.write(memory, 2 * address)
        kind.write(memory, 2 * address + 1)


@inlined
def _weight(weights: Floats, root: int, zeros: Lanes) -> Lanes:
    return zeros + weights[0, root] if len(weights) == 1 else load_column(weights, root, zeros)


@inlined
def _all_lost(loglik: Lanes, vectors: int) -> bool:
    lost = True
    for index in range(vectors):
        lost &= math.isnan(lane(loglik, index))
    return lost


@lean_kernel
def add_counts(inputs: Ints, flows: Floats, shares: Floats, row_width: Ints, counts: Floats) -> None:
    """Add a circuit's `flows` to `counts`, which is vector × parameter.

    Missing leaves are spread over their states by `shares`. If it has no rows, barren families are not counted.
    """
    parameters = counts.shape[1]
    for vector in range(len(counts)):
        own, flow, position = counts[vector], flows[vector], 0
        while position < len(inputs) and _at(inputs, position) < (EVIDENCE + 1) * parameters:
            own[inputs[np.uint64(position)]] += flow[np.uint64(position)]
            position += 1
        while len(shares) and position < len(inputs) and _at(inputs, position) < REGIONS * parameters:
            address = _at(inputs, position)
            if address < SUMMED * parameters:
                own[address - BARREN * parameters] += flow[position]
            else:
                first = address - SUMMED * parameters
                for cell in range(np.uint64(first), np.uint64(first + row_width[first])):
                    own[cell] += flow[position] * shares[vector, cell]
            position += 1
