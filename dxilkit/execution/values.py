"""How a value is held for many threads at once.

The last axis of an array is over lanes, and has length 1 while all lanes share the value. A vector or an array of
numbers has its elements on the axes before that. Integers are unsigned, and `i1` is bool. Any other aggregate is a
tuple. Arrays are never changed in place, and what they hold for a lane that is not running means nothing.
"""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from dxilkit.errors import DxilError
from dxilkit.ir import types
from dxilkit.ir.types import SequenceType, Type

Array: TypeAlias = NDArray[Any]
DType: TypeAlias = np.dtype[Any]
# An Array, or a tuple of Data; the instruction's type says which.
Data: TypeAlias = Any

DTYPES: dict[Type, DType] = {
    types.I1: np.dtype(bool),
    types.I8: np.dtype("u1"),
    types.I16: np.dtype("u2"),
    types.I32: np.dtype("u4"),
    types.I64: np.dtype("u8"),
    types.HALF: np.dtype("f2"),
    types.FLOAT: np.dtype("f4"),
    types.DOUBLE: np.dtype("f8"),
}
_SIGNED = {size: np.dtype(f"i{size}") for size in (1, 2, 4, 8)}
_UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


def uniform(number: float, dtype: DTypeLike = np.uint32) -> Array:
    return np.array([number], dtype)


ALL, NONE = uniform(True, bool), uniform(False, bool)


def unwrap(type_: Type) -> tuple[Type, tuple[int, ...]]:
    """What is inside any arrays and vectors, and their lengths."""
    shape = []
    while isinstance(type_, SequenceType):
        shape.append(type_.count)
        type_ = type_.element
    return type_, tuple(shape)


def dtype_of(type_: Type) -> DType:
    """Of a number, or of the numbers in a vector or an array."""
    dtype = DTYPES.get(unwrap(type_)[0])
    if dtype is None:
        raise DxilError(f"{type_} is not one of DXIL's number types")
    return dtype


def signed(value: Array) -> Array:
    if value.dtype.kind == "b":
        return -value.astype(np.int8)
    return value.view(_SIGNED[value.itemsize])


def unsigned(value: Array) -> Array:
    """The bits of any number."""
    return value.view(_UNSIGNED[value.itemsize])


def is_uniform(value: Array) -> bool:
    return bool(value.shape[-1] == 1)


def spread(value: Array, width: int) -> Array:
    """With an entry for each lane."""
    return value if value.shape[-1] == width else np.broadcast_to(value, (*value.shape[:-1], width))


def both(first: Array, second: Array) -> Array:
    """`first & second` for masks; NumPy is slow to broadcast bools."""
    if first.size == 1:
        return second if first.item() else NONE
    if second.size == 1:
        return first if second.item() else NONE
    return np.logical_and(first, second)


def any_row(mask: Array) -> Array:
    """The lanes for which a mask over the elements of a vector has any."""
    return mask if mask.ndim == 1 else np.logical_or.reduce(mask.reshape(-1, mask.shape[-1]))


def pick(value: Data, lanes: Array) -> Data:
    """The value for the lanes at these positions."""
    if isinstance(value, tuple):
        return tuple(pick(member, lanes) for member in value)
    return value if value.shape[-1] == 1 else value.take(lanes, axis=-1)


def at(value: Data, lane: int) -> Data:
    """What one lane holds, without the axis over lanes."""
    if isinstance(value, tuple):
        return tuple(at(member, lane) for member in value)
    return value[..., 0 if is_uniform(value) else lane].copy()[()]


def blend(mask: Array, chosen: Data, other: Data) -> Data:
    if chosen is other:
        return chosen
    if mask.size == 1:
        return chosen if mask.item() else other
    if isinstance(chosen, tuple):
        return tuple(blend(mask, *pair) for pair in zip(chosen, other, strict=True))
    return np.where(mask, chosen, other)


def assemble(pieces: Sequence[tuple[Array, Data]], width: int) -> Data:
    """The reverse of `pick`: one value, from its pieces for the lanes at several sets of positions."""
    first = pieces[0][1]
    if isinstance(first, tuple):
        return tuple(assemble([(lanes, value[i]) for lanes, value in pieces], width) for i in range(len(first)))
    if is_uniform(first) and all(value is first for _, value in pieces):
        return first
    whole = np.zeros((*first.shape[:-1], width), first.dtype)
    for lanes, value in pieces:
        whole[..., lanes] = value
    return whole


def distinct(value: Array, mask: Array) -> Iterator[tuple[int, Array]]:
    """Each number that a lane in the mask holds, with the mask of those that hold it."""
    present = value if is_uniform(value) or is_uniform(mask) else value[mask]
    if is_uniform(present) or (present == present[0]).all():
        yield int(present[0]), mask
        return
    for number in np.unique(present):
        yield int(number), both(mask, value == number)


def compress(mask: Array, *values: Array) -> list[Array]:
    """Flat arrays of one length, with the entries that the mask selects."""
    if mask.size == 1 and mask.item():
        return [value.ravel() for value in np.broadcast_arrays(*values)]
    mask, *alike = np.broadcast_arrays(mask, *values)
    return [value[mask] for value in alike]
