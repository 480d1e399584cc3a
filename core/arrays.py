"""Names for the array types that the engine passes around."""

import itertools
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Element = TypeVar("Element", bound=np.generic)

_LINE = 8  # floats in a cache line


def starts_of(lengths: Sequence[int] | Ints) -> Ints:
    """Where runs of these lengths begin when laid end to end, and last where they end."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def padded(arrays: Sequence[NDArray[Element]]) -> NDArray[Element]:
    """Stacked, with zeros after those that are shorter along some axis."""
    stack = np.zeros((len(arrays), *map(max, zip(*(array.shape for array in arrays), strict=True))), arrays[0].dtype)
    for layer, array in zip(stack, arrays, strict=True):
        layer[tuple(map(slice, array.shape))] = array
    return stack


def aligned(rows: int, floats: int) -> Floats:
    """Working memory with at least `floats` in each row, in which no vector straddles two cache lines."""
    width = floats + -floats % _LINE
    raw = np.empty(rows * width + _LINE)
    return raw[-raw.ctypes.data // 8 % _LINE :][: rows * width].reshape(rows, width)


def cuts_by_cost(costs: Floats | Ints, parts: int) -> list[tuple[int, int]]:
    """Consecutive, non-empty (first, end) ranges of about equal total cost; at most `parts` of them."""
    running = np.cumsum(costs, dtype=np.float64)
    if not len(running):
        return []
    inner = np.searchsorted(running, running[-1] * np.arange(1, parts) / parts, side="right")
    bounds = sorted({0, *inner.tolist(), len(running)})
    return list(itertools.pairwise(bounds))
