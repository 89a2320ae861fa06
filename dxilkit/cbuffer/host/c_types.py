"""A host struct from a ctypes structure. The offsets are the ones ctypes worked out."""

import ctypes
from typing import Any

from dxilkit.cbuffer.model import Array, Bits, Category, Kind, Member, Scalar, Struct, Type
from dxilkit.common import limits
from dxilkit.errors import DxilError, LimitError

_CATEGORIES: dict[str, Category] = {
    "?": "bool",
    **dict.fromkeys("fd", "float"),
    **dict.fromkeys("bhilqc", "int"),
    **dict.fromkeys("BHILQP", "uint"),
}


def host_kind(category: Category | None, size: int) -> Kind | None:
    """The kind of a host number, if a shader has anything like it."""
    return next((kind for kind in Kind if (kind.category, kind.size) == (category, size)), None)


def is_ctypes_struct(value: object) -> bool:
    """Whether it is a ctypes structure or union, or an instance of one."""
    return issubclass(value if isinstance(value, type) else type(value), ctypes.Structure | ctypes.Union)


def read_ctypes_struct(value: object) -> Struct:
    """The members of a ctypes structure, or of an instance of one."""
    return _struct(value if isinstance(value, type) else type(value), {}, 0)


def _struct(class_: Any, known: dict[type, Struct], depth: int) -> Struct:
    if class_ not in known:
        members = []
        for owner in reversed(class_.__mro__):
            for name, type_, *width in vars(owner).get("_fields_", ()):
                descriptor = vars(owner)[name]
                bits = Bits(_bit_offset(descriptor), width[0]) if width else None
                members.append(Member(name, _type(type_, name, known, depth + 1), descriptor.offset, bits=bits))
        known[class_] = Struct(class_.__name__, tuple(members), ctypes.sizeof(class_))
    return known[class_]


def _bit_offset(descriptor: Any) -> int:
    # Before Python 3.14 it is in the low half of `size`.
    return int(descriptor.bit_offset if hasattr(descriptor, "bit_offset") else descriptor.size & 0xFFFF)


def _type(type_: Any, name: str, known: dict[type, Struct], depth: int) -> Type:
    if depth > limits.MAX_NESTING_DEPTH:
        raise LimitError(f"host member {name!r} is nested more than {limits.MAX_NESTING_DEPTH} deep")
    if is_ctypes_struct(type_):
        return _struct(type_, known, depth)
    if issubclass(type_, ctypes.Array):
        array: Any = type_
        element = _type(array._type_, name, known, depth + 1)
        return Array(element, array._length_, element.size, ctypes.sizeof(array))
    kind = host_kind(_CATEGORIES.get(getattr(type_, "_type_", "")), ctypes.sizeof(type_))
    if kind is None:
        raise DxilError(f"host member {name!r} is a {type_.__name__}, which a buffer cannot hold")
    if getattr(type_, "__ctype_le__", type_) is not type_:
        raise DxilError(f"host member {name!r} is big-endian, and a shader reads little-endian numbers")
    return Scalar(kind)
