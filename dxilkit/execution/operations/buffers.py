"""Cbuffers, and structured and byte-address buffers. The operations that typed buffers share pass those on."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from dxilkit.cbuffer.model import ROW_BYTES
from dxilkit.dxil.operations import operand
from dxilkit.errors import DxilError
from dxilkit.execution import atomics
from dxilkit.execution.lanes import Lanes, Written
from dxilkit.execution.operations import textures
from dxilkit.execution.operations.handles import Target, for_writing, reading, targets, with_status
from dxilkit.execution.operations.registry import chosen, pure, stateful
from dxilkit.execution.resources import Buffer, Resource, Texture
from dxilkit.execution.values import ALL, Array, Data, DType, at, both, dtype_of, signed, spread, uniform, unwrap
from dxilkit.ir.instructions import Call
from dxilkit.ir.types import VectorType
from dxilkit.spec.enums import ResourceKind

_ZERO = uniform(0)
_ATOMICS = ("add", "and", "or", "xor", "min", "max", "umin", "umax", "xchg")


def _locate(
    lanes: Lanes, call: Call, target: Target[Buffer], index: Array, offset: Array, size: int
) -> tuple[Array, Array]:
    """The addresses of numbers of `size` bytes, and which are in bounds. `offset` may have a row for each."""
    properties, total = target.range.properties, target.bound.size
    stride = properties.stride
    if properties.kind == ResourceKind.StructuredBuffer:
        addresses = index.astype(np.int64) * stride + offset
        is_inside = both(index < total // max(stride, 1), offset <= stride - size)
    else:
        addresses = index.astype(np.int64) * (1 if properties.kind == ResourceKind.RawBuffer else ROW_BYTES) + offset
        is_inside = addresses <= total - size
    if is_inside.all():
        return addresses, ALL

    def describe(lane: int) -> str:
        if stride and at(index, lane) >= total // stride:
            return f"element {at(index, lane):,} is outside {target.label}, which has {total // stride:,}"
        if stride:
            return f"byte {at(offset, lane).max():,} is outside an element of {target.label}, which has {stride:,}"
        return f"byte {at(addresses, lane).max():,} is outside {target.label}, which has {total:,}"

    lanes.report("OutOfBounds", call, both(target.mask, ~is_inside), describe)
    return addresses, is_inside


def _offsets(target: Target[Buffer], start: Array, components: Sequence[int], size: int) -> Array:
    """A row for each component. Only a structured buffer has an offset within its element."""
    steps = np.array(components, np.int64)[:, None] * size
    return steps + start if target.range.properties.kind == ResourceKind.StructuredBuffer else steps


def _stored_as(lanes: Lanes, dtype: DType) -> DType:
    """A min-precision number takes 32 bits in a buffer."""
    is_widened = dtype.itemsize == 2 and lanes.shared.plan.code.program.uses_min_precision
    return np.dtype(f"{dtype.kind}4") if is_widened else dtype


def _read(
    lanes: Lanes, call: Call, target: Target[Buffer], index: Array, start: Array, components: Sequence[int]
) -> Array:
    dtype = dtype_of(call.type.children[0])
    stored = _stored_as(lanes, dtype)
    offsets = _offsets(target, start, components, stored.itemsize)
    addresses, is_inside = _locate(lanes, call, target, index, offsets, stored.itemsize)
    return target.bound.storage.read(addresses, stored, is_inside).astype(dtype, copy=False)


def _write(
    lanes: Lanes, call: Call, target: Target[Buffer], index: Array, start: Array, values: dict[int, Array]
) -> None:
    mask, numbers = for_writing(lanes, target), np.stack(np.broadcast_arrays(*values.values()))
    stored = _stored_as(lanes, numbers.dtype)
    if stored != numbers.dtype:
        numbers = (numbers if stored.kind == "f" else signed(numbers)).astype(stored)
    offsets = _offsets(target, start, list(values), stored.itemsize)
    addresses, is_inside = _locate(lanes, call, target, index, offsets, stored.itemsize)
    mask = both(mask, is_inside)
    target.bound.storage.write(addresses, numbers, mask)
    if lanes.shared.on_written:
        is_vector = isinstance(operand(call, "value0").type, VectorType)
        for row, component in enumerate(values):
            source, part = operand(call, f"value{0 if is_vector else component}"), mask if mask.ndim == 1 else mask[row]
            lanes.note_written(Written(source, values[component], part, target.label, addresses[row], stored.itemsize))


@stateful("CBufferLoadLegacy")
def load_row(lanes: Lanes, call: Call, handle: Array, row: Array) -> Data:
    members = call.type.children
    dtype, used = dtype_of(members[0]), lanes.shared.plan.used_members(call)
    stored = np.dtype(f"{dtype.kind}{ROW_BYTES // len(members)}")

    def read(target: Target[Buffer]) -> Data:
        offsets = np.array(used, np.int64)[:, None] * stored.itemsize
        addresses, is_inside = _locate(lanes, call, target, row, offsets, stored.itemsize)
        found = dict(zip(used, target.bound.storage.read(addresses, stored, is_inside).astype(dtype), strict=True))
        return tuple(found.get(member, np.zeros(1, dtype)) for member in range(len(members)))

    return reading(lanes, call, handle, Buffer, read)


@stateful("CBufferLoad")
def load_constant(lanes: Lanes, call: Call, handle: Array, offset: Array, alignment: Array) -> Data:
    dtype = dtype_of(call.type)
    stored = _stored_as(lanes, dtype)

    def read(target: Target[Buffer]) -> Array:
        addresses, is_inside = _locate(lanes, call, target, _ZERO, offset.astype(np.int64), stored.itemsize)
        return target.bound.storage.read(addresses, stored, is_inside).astype(dtype)

    return reading(lanes, call, handle, Buffer, read)


@stateful("BufferLoad", "RawBufferLoad")
def load(lanes: Lanes, call: Call, handle: Array, index: Array, offset: Array, *mask_and_alignment: Array) -> Data:
    used = [member for member in lanes.shared.plan.used_members(call) if member < 4]

    def read(target: Target[Any]) -> Data:
        if isinstance(target.bound, Texture):
            return textures.load_texels(lanes, call, target, [index], _ZERO)
        return with_status(call, dict(zip(used, _read(lanes, call, target, index, offset, used), strict=True)))

    return reading(lanes, call, handle, Resource, read)


@stateful("RawBufferVectorLoad")
def load_vector(lanes: Lanes, call: Call, handle: Array, index: Array, offset: Array, alignment: Array) -> Data:
    shape = unwrap(call.type.children[0])[1]

    def read(target: Target[Buffer]) -> Data:
        rows = _read(lanes, call, target, index, offset, range(shape[0] if shape else 1))
        return with_status(call, {0: rows if shape else rows[0]})

    return reading(lanes, call, handle, Buffer, read)


@stateful("BufferStore", "RawBufferStore")
def store(lanes: Lanes, call: Call, handle: Array, index: Array, offset: Array, *values_and_mask: Array) -> None:
    values = textures.masked(values_and_mask[:4], values_and_mask[4])
    found: Iterator[Target[Any]] = targets(lanes, call, handle, Resource, lanes.mask)
    for target in found:
        if isinstance(target.bound, Texture):
            textures.store_texels(lanes, call, target, [index], _ZERO, values)
        elif values:
            _write(lanes, call, target, index, offset, values)


@stateful("RawBufferVectorStore")
def store_vector(
    lanes: Lanes, call: Call, handle: Array, index: Array, offset: Array, value: Array, alignment: Array
) -> None:
    for target in targets(lanes, call, handle, Buffer, lanes.mask):
        _write(lanes, call, target, index, offset, dict(enumerate(np.atleast_2d(value))))


@stateful("BufferUpdateCounter")
def update_counter(lanes: Lanes, call: Call, handle: Array, direction: Array) -> Data:
    """Gives the count before an increment, and after a decrement."""

    def update(target: Target[Buffer]) -> Array:
        turns = np.cumsum(spread(for_writing(lanes, target), lanes.width))
        before, is_up = target.bound.counter, bool(signed(direction)[0] > 0)
        target.bound.counter = (before + int(turns[-1] if is_up else -turns[-1])) % (1 << 32)
        return (before + (turns - 1 if is_up else -turns)).astype(np.uint32)

    return reading(lanes, call, handle, Buffer, update)


@stateful("AtomicBinOp")
def atomic_update(lanes: Lanes, call: Call, handle: Array, operation: Array, *place_and_value: Array) -> Data:
    *place, value = place_and_value
    combine = atomics.COMBINES[chosen(operation, *_ATOMICS)]

    def update(target: Target[Resource]) -> Array:
        return atomics.update(_cells(lanes, call, target, place), lanes.width, combine, value)

    return reading(lanes, call, handle, Resource, update)


@stateful("AtomicCompareExchange")
def atomic_compare_exchange(lanes: Lanes, call: Call, handle: Array, *place_and_values: Array) -> Data:
    *place, expected, value = place_and_values

    def exchange(target: Target[Resource]) -> Array:
        return atomics.compare_exchange(_cells(lanes, call, target, place), lanes.width, expected, value)

    return reading(lanes, call, handle, Resource, exchange)


def _cells(lanes: Lanes, call: Call, target: Target[Any], place: list[Array]) -> atomics.Cells:
    mask, size = for_writing(lanes, target), dtype_of(call.type).itemsize
    if isinstance(target.bound, Texture):
        indices, is_inside = textures.locate(lanes, call, target, place, _ZERO)
        if target.bound.texels.itemsize != 4 or target.bound.channels * 4 < size:
            raise DxilError(f"an atomic needs texels of {8 * size} bits, which {target.label} does not have")
        lanes.note_written(Written(call, _ZERO, both(mask, is_inside), target.label, indices))
        return atomics.Cells(indices, both(mask, is_inside), target.bound.read_bits, target.bound.write_bits)
    addresses, is_inside = _locate(lanes, call, target, place[0], _offsets(target, place[1], [0], size)[0], size)
    lanes.note_written(Written(call, _ZERO, both(mask, is_inside), target.label, addresses, size))
    return atomics.Cells(addresses & -4, both(mask, is_inside), target.bound.storage.read, target.bound.storage.write)


@stateful("GetDimensions")
def dimensions(lanes: Lanes, call: Call, handle: Array, mip: Array) -> Data:
    def read(target: Target[Any]) -> Data:
        if isinstance(target.bound, Texture):
            return textures.dimensions(target.bound, mip)
        return uniform(target.bound.size // max(target.range.properties.stride, 1)), _ZERO, _ZERO, _ZERO

    return reading(lanes, call, handle, Resource, read)


@pure("CheckAccessFullyMapped")
def is_fully_mapped(status: Array) -> Array:
    return status != 0
