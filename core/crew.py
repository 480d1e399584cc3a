"""Threads that share out a kernel's tasks, phase after phase, without going back to Python.

Waking a thread costs more than a small pass over the data, so between phases they spin. The first to arrive leads.
It waits only for tasks that another has begun, so the others may come late or never.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from core.arrays import Ints
from core.compiled import inlined

DISMISSED = -1
# Places on a board, each on a cache line of its own. From `_CLAIMS` on, each task has the last phase it was taken in.
_ARRIVED, _PHASE, _UNFINISHED, _CLAIMS = 0, 8, 16, 24
_SPINS = 2000  # before offering the core to others


def _primitive(typer: Callable[..., Any]) -> Callable[..., int]:
    return cast(Callable[..., int], intrinsic(typer))


def _on_place(emit: Callable[..., Any], operands: tuple[Any, ...]) -> tuple[Any, Any]:
    """The signature and code of an operation on `board[place]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        board = context.make_array(operands[0])(context, builder, values[0]).data
        return emit(builder, builder.gep(board, [values[1]]), *values[2:])

    return types.int64(operands[0], *(types.int64 for _ in operands[1:])), generate


def _atomic(operation: str) -> Callable[..., int]:
    """Changes `board[place]` by `value` in one step, and gives what it held."""

    def typer(context: Any, board: Any, place: Any, value: Any) -> Any:
        return _on_place(lambda builder, *args: builder.atomic_rmw(operation, *args, "seq_cst"), (board, place, value))

    return _primitive(typer)


_add, _raise_to, _replace = map(_atomic, ("add", "max", "xchg"))


@_primitive
def _read(context: Any, board: Any, place: Any) -> Any:
    return _on_place(lambda builder, at: builder.load_atomic(at, "seq_cst", 8, typ=ir.IntType(64)), (board, place))


@_primitive
def _yield_core(context: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(ir.IntType(32), [])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, "sched_yield"), [])

    return types.int32(), generate


def new_board(most_tasks: int) -> Ints:
    return np.zeros(_CLAIMS + most_tasks, np.int64)


@inlined
def arrive(board: Ints) -> int:
    """This thread's number. The leader's is 0."""
    return _add(board, _ARRIVED, 1)


@inlined
def announce(board: Ints, phase: int, tasks: int) -> None:
    """The leader opens a phase, numbered upward from 1, or dismisses the crew."""
    _replace(board, _UNFINISHED, tasks)
    _replace(board, _PHASE, phase)


@inlined
def claim(board: Ints, phase: int, task: int) -> bool:
    return _raise_to(board, _CLAIMS + task, phase) < phase


@inlined
def finish_task(board: Ints) -> None:
    _add(board, _UNFINISHED, -1)


@inlined
def await_tasks(board: Ints) -> None:
    unfinished = _read(board, _UNFINISHED)
    while unfinished:
        unfinished = _await_change(board, _UNFINISHED, unfinished)


@inlined
def await_phase(board: Ints, last: int) -> int:
    return _await_change(board, _PHASE, last)


@inlined
def _await_change(board: Ints, place: int, old: int) -> int:
    spins = 0
    while _read(board, place) == old:
        spins += 1
        if spins > _SPINS:
            _yield_core()
    return _read(board, place)
