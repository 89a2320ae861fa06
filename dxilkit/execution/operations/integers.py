"""DXIL's operations on integers and their bits."""

from functools import partial, reduce

import numpy as np

from dxilkit.execution.lanes import Lanes
from dxilkit.execution.operations.instructions import divide, on_signed, remainder
from dxilkit.execution.operations.registry import PURE, chosen, pure, stateful
from dxilkit.execution.values import Array, dtype_of, signed, unsigned
from dxilkit.ir.instructions import Call

PURE |= {
    "IMax": on_signed(np.maximum), "IMin": on_signed(np.minimum), "UMax": np.maximum, "UMin": np.minimum,
    "VectorReduceAnd": partial(np.bitwise_and.reduce, axis=0), "VectorReduceOr": partial(np.bitwise_or.reduce, axis=0),
}  # fmt: skip
_NOT_FOUND = np.uint32(0xFFFFFFFF)
_BITS_IN_BYTE = np.array([byte.bit_count() for byte in range(256)], np.uint32)
_REVERSED_BYTES = np.array([int(f"{byte:08b}"[::-1], 2) for byte in range(256)], np.uint8)


def _bytes_of(value: Array) -> list[Array]:
    """The lowest first."""
    return [(value >> shift).astype(np.uint8) for shift in range(0, 8 * value.itemsize, 8)]


@pure("Bfrev")
def reverse_bits(value: Array) -> Array:
    return _REVERSED_BYTES.take(np.ascontiguousarray(value).view(np.uint8)).view(value.dtype).byteswap()


@pure("Countbits")
def count_bits(value: Array) -> Array:
    return reduce(np.add, map(_BITS_IN_BYTE.take, _bytes_of(value)))


@pure("FirstbitLo")
def first_bit_low(value: Array) -> Array:
    return np.where(value == 0, _NOT_FOUND, count_bits(~value & (value - 1)))


@pure("FirstbitHi")
def first_bit_high(value: Array) -> Array:
    """Counted from the top."""
    return first_bit_low(reverse_bits(value))


@pure("FirstbitSHi")
def first_bit_unlike_sign(value: Array) -> Array:
    return first_bit_high(np.where(signed(value) < 0, ~value, value))


@pure("UMul")
def multiply_wide(first: Array, second: Array) -> tuple[Array, Array]:
    """The high half, then the low."""
    product = first.astype(np.int64) * second.astype(np.int64)
    return (product >> 32).astype(np.uint32), product.astype(np.uint32)


@pure("IMul")
def multiply_wide_signed(first: Array, second: Array) -> tuple[Array, Array]:
    return multiply_wide(signed(first), signed(second))


@pure("UDiv")
def divide_with_remainder(dividend: Array, divisor: Array) -> tuple[Array, Array]:
    return divide(dividend, divisor), remainder(dividend, divisor)


@pure("UAddc")
def add_with_carry(first: Array, second: Array) -> tuple[Array, Array]:
    total = first + second
    return total, total < first


@pure("USubb")
def subtract_with_borrow(first: Array, second: Array) -> tuple[Array, Array]:
    return first - second, first < second


@pure("Msad")
def masked_differences(reference: Array, source: Array, total: Array) -> Array:
    wide = total.astype(np.int64)
    for wanted, found in zip(_bytes_of(reference), _bytes_of(source), strict=True):
        wide = wide + np.where(wanted == 0, 0, np.abs(wanted.astype(np.int64) - found))
    return np.minimum(wide, _NOT_FOUND).astype(np.uint32)


@pure("Ubfe")
def extract_field(width: Array, offset: Array, value: Array) -> Array:
    width, offset = width & 31, offset & 31
    top_aligned = value << (32 - np.minimum(width + offset, 32))
    field = top_aligned >> ((32 - np.minimum(width, 32 - offset)) & 31)
    return np.where(width == 0, value.dtype.type(0), field)


PURE["Ibfe"] = on_signed(extract_field)


@pure("Bfi")
def insert_field(width: Array, offset: Array, value: Array, replaced: Array) -> Array:
    field = ((np.ones_like(width) << (width & 31)) - 1) << (offset & 31)
    return (value << (offset & 31)) & field | replaced & ~field


@pure("Dot4AddU8Packed")
def dot_of_bytes(total: Array, first: Array, second: Array) -> Array:
    for a, b in zip(_bytes_of(first), _bytes_of(second), strict=True):
        total = total + a.astype(np.uint32) * b
    return total


@pure("Dot4AddI8Packed")
def dot_of_signed_bytes(total: Array, first: Array, second: Array) -> Array:
    for a, b in zip(_bytes_of(first), _bytes_of(second), strict=True):
        total = total + unsigned(signed(a).astype(np.int32) * signed(b))
    return total


@stateful("Unpack4x8")
def unpack_bytes(lanes: Lanes, call: Call, mode: Array, packed: Array) -> tuple[Array, ...]:
    read = chosen(mode, unsigned, signed)
    return tuple(read(byte).astype(dtype_of(call.type.children[0])) for byte in _bytes_of(packed))


@pure("Pack4x8")
def pack_bytes(mode: Array, *components: Array) -> Array:
    bounds = chosen(mode, None, (0, 255), (-128, 127))
    packed: Array = np.zeros(1, np.uint32)
    for position, component in enumerate(components):
        byte = (component if bounds is None else np.clip(signed(component), *bounds)).astype(np.uint8)
        packed = packed | byte.astype(np.uint32) << 8 * position
    return packed
