"""The kinds of number that a circuit can run on. One kernel serves them all.

A circuit's memory is an array of cells. A cell holds a value, then its adjoint: the derivative of the
log-likelihood by that value. Value times adjoint is the weight of the rows that pass through the cell.
"""

import functools
import math
from typing import Any, NamedTuple, Protocol, Self

from numba import types
from numba.extending import overload_method

from core.arrays import Floats
from core.compiled import inlined
from core.lanes import (
    Lanes,
    binary_exponent,
    exp,
    exp_scaled,
    if_less,
    larger,
    load,
    log_scaled,
    multiply_add,
    power_of_two,
    splat,
    store,
    width,
)

# Every value in a circuit is at most 1, so what underflow loses cannot show in a result this large.
SMALLEST_PLAIN_RESULT = 1e-250
_ZERO_EXPONENT = -1e300
_LEAST_LOG = -1e14  # keeps exponents exact


class Number(Protocol):
    """Slot `2 * cell` is a cell's value and the next its adjoint. Some methods use `self` only as a type."""

    def floats(self) -> int:
        """In a slot."""

    def read(self, memory: Floats, slot: int) -> Self: ...
    def write(self, memory: Floats, slot: int) -> None: ...
    def of(self, probability: Lanes) -> Self: ...
    def of_log(self, log: Lanes) -> Self: ...
    def blank(self) -> Lanes:
        """Zeros of this width."""

    def no_adjoint(self) -> Self: ...
    def times(self, other: Self) -> Self: ...
    def plus_product(self, a: Self, b: Self) -> Self: ...
    def log(self) -> Lanes:
        """NaN where this kind of number cannot be trusted to have got it right."""

    def seeded(self, weight: Lanes, adjoint: Self) -> Self:
        """The adjoint of this value, once it is also the likelihood of rows of this weight."""

    def sent_back(self, memory: Floats, total: Self, a: int, b: int) -> Self:
        """Pass this adjoint of `total` to its term a × b, and give what is left for its other terms."""

    def flow(self, adjoint: Self) -> Lanes:
        """The weight of the rows that pass through a cell with this value and adjoint."""


@inlined
def _chain_rule(adjoint: Any, memory: Floats, a: int, b: int) -> None:
    left, right = adjoint.read(memory, a), adjoint.read(memory, b)
    adjoint.read(memory, a + 1).plus_product(adjoint, right).write(memory, a + 1)
    adjoint.read(memory, b + 1).plus_product(adjoint, left).write(memory, b + 1)


class Plain(NamedTuple):
    """Ordinary floats: the fastest, and exact while a piece's likelihood is not tiny."""

    value: Lanes

    def floats(self) -> int:
        return len(self.value)

    def read(self, memory: Floats, slot: int) -> "Plain":
        return Plain(load(memory, slot * width(self.value), self.value))

    def write(self, memory: Floats, slot: int) -> None:
        store(memory, slot * width(self.value), self.value)

    def of(self, probability: Lanes) -> "Plain":
        return Plain(probability)

    def of_log(self, log: Lanes) -> "Plain":
        return Plain(exp(log))

    def blank(self) -> Lanes:
        return splat(0.0, self.value)

    def no_adjoint(self) -> "Plain":
        return Plain(self.blank())

    def times(self, other: "Plain") -> "Plain":
        return Plain(self.value * other.value)

    def plus_product(self, a: "Plain", b: "Plain") -> "Plain":
        return Plain(multiply_add(a.value, b.value, self.value))

    def log(self) -> Lanes:
        return if_less(self.value, SMALLEST_PLAIN_RESULT, math.nan, log_scaled(self.value, self.blank()))

    def seeded(self, weight: Lanes, adjoint: "Plain") -> "Plain":
        return Plain(adjoint.value + if_less(0.0, weight, weight / self.value, 0.0))

    def sent_back(self, memory: Floats, total: "Plain", a: int, b: int) -> "Plain":
        _chain_rule(self, memory, a, b)
        return self

    def flow(self, adjoint: "Plain") -> Lanes:
        return self.value * adjoint.value


class Wide(NamedTuple):
    """`fraction * 2**exponent`, with an exponent for each cell: nothing underflows, however lopsided."""

    fraction: Lanes
    exponent: Lanes

    def floats(self) -> int:
        return 2 * len(self.fraction)

    def read(self, memory: Floats, slot: int) -> "Wide":
        at, like = 2 * slot * width(self.fraction), self.fraction
        return Wide(load(memory, at, like), load(memory, at + width(like), like))

    def write(self, memory: Floats, slot: int) -> None:
        at, shift = 2 * slot * width(self.fraction), binary_exponent(self.fraction)
        exponent = if_less(0.0, self.fraction, self.exponent + shift, _ZERO_EXPONENT)
        store(memory, at, self.fraction * power_of_two(shift * -1.0))
        store(memory, at + width(self.fraction), exponent)

    def of(self, probability: Lanes) -> "Wide":
        return Wide(probability, self.blank())

    def of_log(self, log: Lanes) -> "Wide":
        fraction, exponent = exp_scaled(larger(log, _LEAST_LOG))
        return Wide(fraction, exponent)

    def blank(self) -> Lanes:
        return splat(0.0, self.fraction)

    def no_adjoint(self) -> "Wide":
        return Wide(self.blank(), self.blank())

    def times(self, other: "Wide") -> "Wide":
        return Wide(self.fraction * other.fraction, self.exponent + other.exponent)

    def plus_product(self, a: "Wide", b: "Wide") -> "Wide":
        term = a.times(b)
        exponent = larger(self.exponent, term.exponent)
        own = self.fraction * power_of_two(self.exponent - exponent)
        return Wide(multiply_add(term.fraction, power_of_two(term.exponent - exponent), own), exponent)

    def log(self) -> Lanes:
        return if_less(0.0, self.fraction, log_scaled(self.fraction, self.exponent), -math.inf)

    def seeded(self, weight: Lanes, adjoint: "Wide") -> "Wide":
        share = if_less(0.0, self.fraction, weight / self.fraction, 0.0)
        exponent = if_less(0.0, share, self.exponent * -1.0, _ZERO_EXPONENT)
        return adjoint.plus_product(Wide(share, exponent), self.of(self.blank() + 1.0))

    def sent_back(self, memory: Floats, total: "Wide", a: int, b: int) -> "Wide":
        _chain_rule(self, memory, a, b)
        return self

    def flow(self, adjoint: "Wide") -> Lanes:
        product = self.times(adjoint)
        return product.fraction * power_of_two(product.exponent)


class Best(NamedTuple):
    """Logarithms, with the largest term in place of the sum. An adjoint is then itself a weight of rows."""

    value: Lanes

    def floats(self) -> int:
        return len(self.value)

    def read(self, memory: Floats, slot: int) -> "Best":
        return Best(load(memory, slot * width(self.value), self.value))

    def write(self, memory: Floats, slot: int) -> None:
        store(memory, slot * width(self.value), self.value)

    def of(self, probability: Lanes) -> "Best":
        return Best(if_less(0.0, probability, log_scaled(probability * 2.0**64, self.blank() - 64.0), -math.inf))

    def of_log(self, log: Lanes) -> "Best":
        return Best(log)

    def blank(self) -> Lanes:
        return splat(0.0, self.value)

    def no_adjoint(self) -> "Best":
        return Best(self.blank())

    def times(self, other: "Best") -> "Best":
        return Best(self.value + other.value)

    def plus_product(self, a: "Best", b: "Best") -> "Best":
        return Best(larger(self.value, a.value + b.value))

    def log(self) -> Lanes:
        return self.value

    def seeded(self, weight: Lanes, adjoint: "Best") -> "Best":
        return Best(adjoint.value + weight)

    def sent_back(self, memory: Floats, total: "Best", a: int, b: int) -> "Best":
        share = if_less(self.read(memory, a).value + self.read(memory, b).value, total.value, 0.0, self.value)
        Best(self.read(memory, a + 1).value + share).write(memory, a + 1)
        Best(self.read(memory, b + 1).value + share).write(memory, b + 1)
        return Best(self.value - share)

    def flow(self, adjoint: "Best") -> Lanes:
        return adjoint.value


def _compile_method(name: str) -> None:
    """Let kernels call the method `name` on any named tuple that defines it."""

    @functools.wraps(getattr(Plain, name))
    def choose(self: Any, *arguments: Any) -> Any:
        return getattr(self.instance_class, name, None)

    options = {"forceinline": True, "error_model": "numpy", "_nrt": False}
    overload_method(types.BaseNamedTuple, name, jit_options=options, strict=False)(choose)


for _name in vars(Number):
    if not _name.startswith("_"):
        _compile_method(_name)
