"""DXIL's operations on floating-point numbers."""

from functools import partial, reduce

import numpy as np

from dxilkit.execution.operations.instructions import to_integer
from dxilkit.execution.operations.registry import PURE, Handler, pure
from dxilkit.execution.values import Array, unsigned
from dxilkit.ir.vocabulary import FLOAT_OPERATORS

# Multiplying by this splits a double into halves whose products are exact.
_SPLITTER = 2.0**27 + 1
_SMALLEST_NORMAL = np.finfo(np.float32).smallest_normal


def flushed(value: Array) -> Array:
    """With each 32-bit denormal a zero of the same sign."""
    if value.dtype != np.float32 or not (is_tiny := np.abs(value) < _SMALLEST_NORMAL).any():
        return value
    return value * ~is_tiny


def flushing(function: Handler) -> Handler:
    return lambda *operands: flushed(function(*map(flushed, operands)))


def _fraction(value: Array) -> Array:
    """Below 1 even for a tiny negative number, where the difference rounds up."""
    return np.minimum(value - np.floor(value), value.dtype.type(1 - np.finfo(value.dtype).epsneg))


def _reciprocal_root(value: Array) -> Array:
    return np.reciprocal(np.sqrt(value, dtype=np.float32)).astype(value.dtype, copy=False)


# DXIL.rst has each of these take a denormal for zero.
_FUNCTIONS: dict[str, Handler] = {
    "Cos": np.cos, "Sin": np.sin, "Tan": np.tan, "Acos": np.arccos, "Asin": np.arcsin, "Atan": np.arctan,
    "Hcos": np.cosh, "Hsin": np.sinh, "Htan": np.tanh, "Exp": np.exp2, "Log": np.log2,
    "Sqrt": np.sqrt, "Rsqrt": _reciprocal_root, "Frc": _fraction,
    "Round_ne": np.rint, "Round_ni": np.floor, "Round_pi": np.ceil, "Round_z": np.trunc,
}  # fmt: skip
PURE |= {name: flushing(function) for name, function in _FUNCTIONS.items()}
PURE |= {
    "FAbs": np.abs, "IsNaN": np.isnan, "IsInf": np.isinf, "IsFinite": np.isfinite, "FMax": np.fmax, "FMin": np.fmin,
    "BitcastF16toI16": unsigned, "BitcastF32toI32": unsigned, "BitcastF64toI64": unsigned,
    "LegacyDoubleToUInt32": partial(to_integer, dtype=np.dtype(np.uint32)),
}  # fmt: skip
# What `-denorm ftz` changes besides.
FLUSHED_ON_REQUEST = (*FLOAT_OPERATORS, "fcmp", "FMad", "FMax", "FMin", "Saturate", "Dot2", "Dot3", "Dot4", "FDot")


@pure("Saturate")
def saturate(value: Array) -> Array:
    """NaN gives 0, and so does -0."""
    return np.minimum(np.fmax(value, 0), 1) + 0


@pure("IsNormal")
def is_normal(value: Array) -> Array:
    return np.isfinite(value) & (np.abs(value) >= np.finfo(value.dtype).smallest_normal)


@pure("FMad", "IMad", "UMad")
def multiply_add(a: Array, b: Array, c: Array) -> Array:
    return a * b + c


@pure("Fma")
def fused_multiply_add(a: Array, b: Array, c: Array) -> Array:
    """Adds back what rounding took from the product and from the sum."""
    product = a * b
    (a_high, a_low), (b_high, b_low) = _halves(a), _halves(b)
    product_error = ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low
    total = product + c
    c_rounded = total - product
    error = (product - (total - c_rounded)) + (c - c_rounded) + product_error
    return np.where(np.isfinite(error) & (error != 0), total + error, total)


def _halves(value: Array) -> tuple[Array, Array]:
    scaled = value * _SPLITTER
    high = scaled - (scaled - value)
    return high, value - high


@pure("Dot2", "Dot3", "Dot4")
def dot(*components: Array) -> Array:
    half = len(components) // 2
    return reduce(np.add, map(np.multiply, components[:half], components[half:]))


@pure("FDot")
def vector_dot(first: Array, second: Array) -> Array:
    return dot(*first, *second)


@pure("Dot2AddHalf")
def dot_add_half(total: Array, *halves: Array) -> Array:
    return total + dot(*(half.astype(np.float32) for half in halves))


@pure("BitcastI16toF16", "BitcastI32toF32", "BitcastI64toF64")
def as_float(value: Array) -> Array:
    return value.view(f"f{value.itemsize}")


@pure("MakeDouble")
def make_double(low: Array, high: Array) -> Array:
    return as_float(high.astype(np.uint64) << 32 | low)


@pure("SplitDouble")
def split_double(value: Array) -> tuple[Array, Array]:
    return unsigned(value).astype(np.uint32), (unsigned(value) >> 32).astype(np.uint32)


@pure("LegacyF32ToF16")
def to_half_bits(value: Array) -> Array:
    """Rounds towards zero, so that a finite number stays finite."""
    nearest = value.astype(np.float16)
    return (unsigned(nearest) - (np.abs(nearest) > np.abs(value))).astype(np.uint32)


@pure("LegacyF16ToF32")
def from_half_bits(value: Array) -> Array:
    return as_float(value.astype(np.uint16)).astype(np.float32)


@pure("LegacyDoubleToFloat")
def double_to_float(value: Array) -> Array:
    return value.astype(np.float32)


@pure("LegacyDoubleToSInt32")
def double_to_signed(value: Array) -> Array:
    return unsigned(to_integer(value, np.dtype(np.int32)))
