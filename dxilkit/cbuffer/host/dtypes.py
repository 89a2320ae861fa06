"""A layout as a NumPy dtype, and a dtype as a host struct."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from dxilkit.analysis.sizes import round_up
from dxilkit.cbuffer.fields import Field, check_expansion
from dxilkit.cbuffer.host.c_types import host_kind
from dxilkit.cbuffer.model import (
    ROW_BYTES,
    Array,
    Category,
    Kind,
    Layout,
    Matrix,
    Member,
    Scalar,
    Struct,
    Type,
    Vector,
    strip_arrays,
)
from dxilkit.common import limits
from dxilkit.errors import DxilError, LimitError

_LETTERS = {"bool": "u", "uint": "u", "int": "i", "float": "f"}
_CATEGORIES: dict[str, Category] = {"b": "bool", "u": "uint", "i": "int", "f": "float"}
# NumPy's own bounds on a dtype's size and on an array's dimensions.
_MAX_ITEM_BYTES = (1 << 31) - ROW_BYTES
_MAX_DIMENSIONS = 30


def to_dtype(layout: Layout) -> np.dtype[np.void]:
    """A structured dtype with every member at its offset, and as its size the stride, or a whole number of rows.

    An element that is followed by padding is a record with the one field `value`. A matrix is its stored
    vectors. The bitfields of one unit are one integer, named like `a|b`.
    """
    check_expansion(layout)
    return _record(layout.members, max(layout.size, 1), ROW_BYTES if layout.has_rows else 1)


def _record(members: Sequence[Member], least_size: int = 0, multiple: int = 1) -> np.dtype[np.void]:
    fields: dict[str, tuple[np.dtype[Any], int]] = {}
    for name, member, offset in _record_fields(members, 0):
        while name in fields:
            name += f"_{len(fields)}"
        fields[name] = (_dtype(member.type), offset)
    size = max([least_size, *(dtype.itemsize + offset for dtype, offset in fields.values())])
    return _fields_dtype(fields, round_up(size, multiple))


def _fields_dtype(fields: dict[str, tuple[np.dtype[Any], int]], size: int) -> np.dtype[np.void]:
    _check_size(size)
    formats, offsets = [dtype for dtype, _ in fields.values()], [offset for _, offset in fields.values()]
    return np.dtype({"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": size})


def _check_size(size: int) -> None:
    if size > _MAX_ITEM_BYTES:
        raise LimitError(f"a member reaches byte {size:,}, beyond what a dtype can hold")


def _record_fields(members: Sequence[Member], start: int) -> Iterator[tuple[str, Member, int]]:
    units: dict[int, list[str]] = {}
    for member in members:
        if member.bits and member.name:
            units.setdefault(member.offset, []).append(member.name)
    for member in members:
        if member.is_base and isinstance(member.type, Struct):
            yield from _record_fields(member.type.members, start + member.offset)
        elif member.bits and member.offset in units:
            yield "|".join(units.pop(member.offset)), member, start + member.offset
        elif member.size and not member.bits:
            yield member.name, member, start + member.offset


def _dtype(type_: Type) -> np.dtype[Any]:
    element, arrays = strip_arrays(type_)
    check_dimensions(arrays)
    match element:
        case Scalar():
            dtype = scalar_dtype(element.kind)
        case Vector():
            dtype = _array(scalar_dtype(element.kind), element.count, element.kind.size)
        case Matrix():
            dtype = _array(_dtype(element.vector), element.vectors, element.stride)
        case _:
            dtype = _record(element.members if isinstance(element, Struct) else ())
    for array in reversed(arrays):
        dtype = _array(dtype, array.count, array.stride)
    return dtype


def check_dimensions(arrays: Sequence[Array]) -> None:
    if len(arrays) > _MAX_DIMENSIONS:
        raise LimitError(f"an array has {len(arrays)} dimensions, more than NumPy can hold")


def _array(element: np.dtype[Any], count: int, stride: int) -> np.dtype[Any]:
    if count > 1 and element.itemsize > stride:
        raise DxilError("the elements of an array overlap each other, which a dtype cannot express")
    if count > 1 and element.itemsize < stride:
        fields = {name: (field[0], field[1]) for name, field in (element.fields or {"value": (element, 0)}).items()}
        element = _fields_dtype(fields, stride)
    _check_size(element.itemsize * count)
    return np.dtype((element.base, (count, *element.shape)))


def scalar_dtype(kind: Kind) -> np.dtype[Any]:
    return np.dtype(f"<{_LETTERS[kind.category]}{kind.size}")


def field_array(field: Field, data: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    """A view of a field in contiguous bytes, which are one record or, with two axes, one record in each row.

    Its axes are the records, if any, then the field's arrays, then those of a vector or a matrix, rows first.
    A bitfield gives its whole storage unit.
    """
    check_dimensions(field.arrays)
    axes = [*((array.count, array.stride) for array in field.arrays), *_element_axes(field)]
    shape, dtype = (*data.shape[:-1], *(count for count, _ in axes)), scalar_dtype(field.kind)
    if not all(shape):
        return np.empty(shape, dtype)
    end = field.offset + sum((count - 1) * stride for count, stride in axes) + field.kind.size
    if end > data.shape[-1]:
        raise DxilError(f"the data has {data.shape[-1]:,} bytes, but {field.path} ends at byte {end:,}")
    strides = (*data.strides[:-1], *(stride if count > 1 else 0 for count, stride in axes))
    return np.ndarray(shape, dtype, data, field.offset, strides)


def _element_axes(field: Field) -> list[tuple[int, int]]:
    """The length and stride of each axis of a vector or matrix, a matrix's rows first."""
    element, size = field.element, field.kind.size
    if isinstance(element, Matrix):
        stored = [(element.vectors, element.stride), (element.vector.count, size)]
        return stored if element.is_row_major else stored[::-1]
    return [(element.count, size)] if isinstance(element, Vector) else []


def read_dtype_struct(value: object) -> Struct | None:
    """The members of a structured dtype, or of an array's; None if the value is neither."""
    dtype = value.dtype if isinstance(value, np.ndarray | np.void) else value
    if not isinstance(dtype, np.dtype):
        return None
    struct = _host_type(dtype, "dtype", 0)
    if not isinstance(struct, Struct):
        raise DxilError(f"dtype {dtype} has no named fields", hint='Write it like np.dtype([("tint", "f4", 4)]).')
    return struct


def _host_type(dtype: np.dtype[Any], name: str, depth: int) -> Type:
    if depth > limits.MAX_NESTING_DEPTH:
        raise LimitError(f"host member {name!r} is nested more than {limits.MAX_NESTING_DEPTH} deep")
    if dtype.subdtype:
        type_ = _host_type(dtype.base, name, depth + 1)
        for count in reversed(dtype.shape):
            type_ = Array(type_, count, type_.size, type_.size * count)
        return type_
    if dtype.fields is not None:
        fields = [(field, *dtype.fields[field][:2]) for field in dtype.names or ()]
        members = tuple(Member(field, _host_type(inner, field, depth + 1), at) for field, inner, at in fields)
        return Struct(name, members, dtype.itemsize)
    if dtype.kind in "VS":
        return Array(Scalar(Kind.UINT8), dtype.itemsize, 1, dtype.itemsize)
    kind = host_kind(_CATEGORIES.get(dtype.kind), dtype.itemsize)
    if kind is None or dtype.byteorder == ">":
        raise DxilError(f"host member {name!r} has dtype {dtype.str}, which a shader cannot read")
    return Scalar(kind)
