"""Vector lanes for kernels: a few float64 values that every operation treats side by side.

numba does not vectorise short loops well, so `Lanes` is an LLVM vector. Each operation rounds as its
scalar form does, which makes a lane's result independent of the width. These work only inside kernels.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, Protocol, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from core.arrays import Floats
from core.compiled import inlined

LANES = 8
WIDTHS = (1, LANES // 2, LANES)  # that circuits are compiled for


class Lanes(Protocol):
    """As type checkers see it. From Python, a tuple of floats stands for lanes of its length."""

    def __len__(self) -> int: ...
    def __add__(self, other: "Lanes | float", /) -> "Lanes": ...
    def __sub__(self, other: "Lanes | float", /) -> "Lanes": ...
    def __mul__(self, other: "Lanes | float", /) -> "Lanes": ...
    def __truediv__(self, other: "Lanes | float", /) -> "Lanes": ...


def lanes_of_width(width: int) -> Lanes:
    return cast(Lanes, (0.0,) * width)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(name=f"Lanes{count}")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        super().__init__(manager, lanes, ir.VectorType(ir.DoubleType(), lanes.count))


register_model(_LanesType)(_LanesModel)

_EIGHT = lanes_of_width(8)
_FRACTION_BITS = 52
_BIAS = 1023
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
_LN2 = math.log(2)
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
# Adding this leaves a small whole number in the low bits of a float, and rounds away its fraction.
_INTEGER_SHIFT = 1.5 * 2.0**_FRACTION_BITS


def _primitive(typer: Callable[..., Any]) -> Callable[..., Lanes]:
    return cast(Callable[..., Lanes], intrinsic(typer))


def _query(typer: Callable[..., Any]) -> Callable[..., Any]:
    """A primitive that gives a plain number."""
    return _primitive(typer)


def _spread(builder: Any, value: Any, count: int) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    vector = ir.Constant(ir.VectorType(value.type, count), None)
    first = builder.insert_element(vector, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, vector, ir.Constant(ir.VectorType(ir.IntType(32), count), None))


def _lanewise(operands: tuple[Any, ...], emit: Callable[..., Any]) -> tuple[Any, Any]:
    """The signature and code of an operation on lanes, where a float operand counts in every lane."""
    lanes = next(operand for operand in operands if isinstance(operand, _LanesType))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *(_spread(builder, value, lanes.count) for value in values))

    return lanes(*(x if x == lanes else types.float64 for x in operands)), generate


def _define_operator(function: Any, instruction: str) -> None:
    def typer(context: Any) -> Any:
        return lambda a, b: a if isinstance(a, _LanesType) and b in (a, types.float64) else None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(values[0], _spread(builder, values[1], values[0].type.count))

    type_callable(function)(typer)
    lower_builtin(function, _LanesType, _LanesType)(generate)
    lower_builtin(function, _LanesType, types.float64)(generate)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


@_query
def width(context: Any, like: Any) -> Any:
    return types.int64(like), lambda context, builder, signature, values: ir.IntType(64)(like.count)


@_primitive
def splat(context: Any, value: Any, like: Any) -> Any:
    """`value` in every lane."""
    lanes = _LanesType(like.count)
    return lanes(types.float64, like), lambda c, builder, s, values: _spread(builder, values[0], like.count)


def _address(context: Any, builder: Any, signature: Any, values: Any, count: int) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    vector = ir.VectorType(context.get_data_type(signature.args[0].dtype), count)
    return builder.bitcast(builder.gep(data, [values[1]], inbounds=True), vector.as_pointer()), vector


@_primitive
def load(context: Any, array: Any, index: Any, like: Any) -> Any:
    """The values from flat position `index` of a contiguous array of float64 or float32."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, vector = _address(context, builder, signature, values, like.count)
        loaded = builder.load(address, align=array.dtype.bitwidth // 8, typ=vector)
        return builder.fpext(loaded, ir.VectorType(ir.DoubleType(), like.count))

    return _LanesType(like.count)(array, types.int64, like), generate


@_primitive
def store(context: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, signature, values, lanes.count)[0], align=8)

    return types.void(array, types.int64, lanes), generate


@_query
def lane(context: Any, lanes: Any, index: Any) -> Any:
    return types.float64(lanes, types.int64), lambda c, builder, s, values: builder.extract_element(*values)


@_primitive
def with_lane(context: Any, lanes: Any, value: Any, index: Any) -> Any:
    signature = lanes(lanes, types.float64, types.int64)
    return signature, lambda c, builder, s, values: builder.insert_element(*values)


@_primitive
def multiply_add(context: Any, a: Any, b: Any, c: Any) -> Any:
    def emit(builder: Any, *values: Any) -> Any:
        vector = values[0].type
        name, kind = f"llvm.fmuladd.v{vector.count}f64", ir.FunctionType(vector, [vector] * 3)
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)

    return _lanewise((a, b, c), emit)


@_primitive
def if_less(context: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    def emit(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)

    return _lanewise((a, b, then, otherwise), emit)


def _as_integers(builder: Any, vector: Any) -> tuple[Any, Callable[[int], Any]]:
    integers = ir.VectorType(ir.IntType(64), vector.type.count)
    return builder.bitcast(vector, integers), lambda value: ir.Constant(integers, [value] * integers.count)


@_primitive
def _shifted_exponent(context: Any, x: Any) -> Any:
    """2**52 plus the exponent field of a number that is not negative."""

    def emit(builder: Any, x: Any) -> Any:
        bits, constant = _as_integers(builder, x)
        field = builder.lshr(bits, constant(_FRACTION_BITS))
        return builder.bitcast(builder.or_(field, constant((_BIAS + _FRACTION_BITS) << _FRACTION_BITS)), x.type)

    return _lanewise((x,), emit)


@_primitive
def _low_bits_as_exponent(context: Any, x: Any) -> Any:
    def emit(builder: Any, x: Any) -> Any:
        bits, constant = _as_integers(builder, x)
        return builder.bitcast(builder.shl(bits, constant(_FRACTION_BITS)), x.type)

    return _lanewise((x,), emit)


@inlined
def larger(a: Lanes, b: Lanes | float) -> Lanes:
    return if_less(a, b, b, a)


@inlined
def lane_sum(lanes: Lanes) -> float:
    """Of four or eight lanes."""
    total = 0.0
    for at in range(0, width(lanes), 4):
        total += (lane(lanes, at) + lane(lanes, at + 1)) + (lane(lanes, at + 2) + lane(lanes, at + 3))
    return total


@inlined
def dot(a: NDArray[np.floating[Any]], b: NDArray[np.floating[Any]]) -> float:
    """Vectorised by hand: a compiler that may regroup a sum does it differently in each caller."""
    sums, whole = splat(0.0, _EIGHT), len(a) - len(a) % 8
    for at in range(0, whole, 8):
        sums = multiply_add(load(a, at, sums), load(b, at, sums), sums)
    total = lane_sum(sums)
    for at in range(whole, len(a)):
        total += np.float64(a[at]) * b[at]
    return total


@inlined
def copy(source: Floats, target: Floats) -> None:
    """As much as `target` holds. Assigning to a slice would allocate."""
    for at in range(len(target)):
        target[at] = source[at]


@inlined
def binary_exponent(x: Lanes) -> Lanes:
    """floor(log2(x)), and -1023 for zero and subnormal numbers."""
    return _shifted_exponent(x) - (2.0**_FRACTION_BITS + _BIAS)


@inlined
def power_of_two(exponent: Lanes) -> Lanes:
    """For whole numbers up to 1023. Zero from -1023 down."""
    return _low_bits_as_exponent(larger(exponent, -1.0 * _BIAS) + (_INTEGER_SHIFT + _BIAS))


@inlined
def log_scaled(x: Lanes, exponent: Lanes) -> Lanes:
    """log(x * 2**exponent) for a normal, positive x, to within two units in the last place."""
    shift = binary_exponent(x * 2.0**0.5)
    near_one = x * power_of_two(shift * -1.0)
    ratio = (near_one - 1.0) / (near_one + 1.0)
    square = ratio * ratio
    series = splat(2.0 / 21, x)  # of 2 atanh(ratio)
    for odd in range(19, 0, -2):
        series = multiply_add(series, square, 2.0 / odd)
    twos = shift + exponent
    return multiply_add(twos, _LN2_HIGH, multiply_add(twos, _LN2_LOW, series * ratio))


@inlined
def exp_scaled(x: Lanes) -> tuple[Lanes, Lanes]:
    """exp(x) as a fraction near 1 and a power of two, so that it cannot underflow."""
    twos = multiply_add(x, 1 / _LN2, _INTEGER_SHIFT) - _INTEGER_SHIFT
    rest = multiply_add(twos, -_LN2_LOW, multiply_add(twos, -_LN2_HIGH, x))
    series = splat(0.0, x)
    for coefficient in _EXP_SERIES:
        series = multiply_add(series, rest, coefficient)
    return series, twos


@inlined
def exp(x: Lanes) -> Lanes:
    """For x up to 709. Zero where the result would be subnormal."""
    fraction, twos = exp_scaled(larger(x, -710.0))
    return fraction * power_of_two(twos)


@inlined
def load_column(matrix: Floats, column: int, like: Lanes) -> Lanes:
    """A row per lane. Spare lanes repeat the last row, so that they stay as well behaved as it is."""
    lanes = splat(0.0, like)
    for index in range(width(like)):
        row = min(index, len(matrix) - 1) if index else 0
        lanes = with_lane(lanes, matrix[np.uint64(row), np.uint64(column)], index)
    return lanes


@inlined
def store_column(matrix: Floats, column: int, lanes: Lanes) -> None:
    for index in range(width(lanes)):
        if index < len(matrix):
            matrix[np.uint64(index), np.uint64(column)] = lane(lanes, index)
