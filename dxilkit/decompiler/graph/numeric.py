"""HLSL's numeric types, in the terms of the layout tree."""

import struct
from functools import cache

from dxilkit.cbuffer.model import Kind, Matrix, Scalar, Type, Vector
from dxilkit.spec.enums import ComponentType

_SIGNED = {Kind.UINT: Kind.INT, Kind.UINT16: Kind.INT16, Kind.UINT64: Kind.INT64, Kind.MIN16UINT: Kind.MIN16INT}
_UNSIGNED = {signed: unsigned for unsigned, signed in _SIGNED.items()}
_BY_NAME = {kind.text: kind for kind in Kind if kind.size > 1}
_FORMATS = {16: "<e", 32: "<f", 64: "<d"}


def kind_of_component(component: ComponentType, uses_min_precision: bool, otherwise: Kind) -> Kind:
    return _BY_NAME.get(component.hlsl_name(uses_min_precision).split()[-1], otherwise)


class InexpressibleError(Exception):
    """HLSL has no way to say this, or the module is damaged here. The text says which."""


def numeric(kind: Kind, width: int = 1) -> Scalar | Vector:
    """Always the same object for one type."""
    return _numeric(kind, width)


@cache
def _numeric(kind: Kind, width: int) -> Scalar | Vector:
    return Scalar(kind) if width == 1 else Vector(kind, width)


@cache
def matrix(kind: Kind, rows: int, columns: int) -> Matrix:
    return Matrix.in_rows(kind, rows, columns, is_row_major=False)


def width_of(type_: Type | None) -> int:
    """How many components it has; 0 for what is no scalar, vector or matrix."""
    if isinstance(type_, Scalar):
        return 1
    if isinstance(type_, Vector):
        return type_.count
    return type_.rows * type_.columns if isinstance(type_, Matrix) else 0


def is_integer(kind: Kind | None) -> bool:
    return kind is not None and kind.category in ("int", "uint")


def is_float(kind: Kind | None) -> bool:
    return kind is not None and kind.category == "float"


def with_sign(kind: Kind, is_signed: bool | None) -> Kind:
    """None keeps the sign, and so does any kind that is no integer."""
    if is_signed is None or kind.category != ("uint" if is_signed else "int"):
        return kind
    return (_SIGNED if is_signed else _UNSIGNED).get(kind, kind)


def bits_of(kind: Kind) -> int:
    """The width in a register, which for `bool` and minimum precision is less than in memory."""
    return 1 if kind is Kind.BOOL else 16 if kind.is_min_precision else 8 * kind.size


def signed_value(bits: int, kind: Kind) -> int:
    width = bits_of(kind)
    return bits - (1 << width) if bits >> (width - 1) else bits


def float_value(bits: int, kind: Kind) -> float:
    width = bits_of(kind)
    return float(struct.unpack(_FORMATS[width], bits.to_bytes(width // 8, "little"))[0])


def float_bits(value: float, kind: Kind) -> int:
    return int.from_bytes(struct.pack(_FORMATS[bits_of(kind)], value), "little")


BOOL, INT, UINT, FLOAT = (numeric(kind) for kind in (Kind.BOOL, Kind.INT, Kind.UINT, Kind.FLOAT))
