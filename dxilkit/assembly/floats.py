"""Floating-point constants as a listing spells them."""

import math
import struct

from dxilkit.ir import types
from dxilkit.ir.evaluation import nearest_bits
from dxilkit.ir.types import Type
from dxilkit.ir.values import ConstantFloat

# The letter after `0x`, for the formats that are written as their own bits.
LETTERS: dict[Type, str] = {
    types.HALF: "H",
    types.BFLOAT: "R",
    types.X86_FP80: "K",
    types.FP128: "L",
    types.PPC_FP128: "M",
}
_WORD = (1 << 64) - 1
_FLOAT_MANTISSA = (1 << 23) - 1
_DOUBLE_MANTISSA = (1 << 52) - 1


def spell_float(constant: ConstantFloat) -> str:
    """Six decimals when they lose nothing, and otherwise hexadecimal; a float is written as a double."""
    letter = LETTERS.get(constant.type)
    if letter:
        assert isinstance(constant.type, types.FloatType)
        return f"0x{letter}{_text_order(constant.type, constant.bits):0{constant.type.bits // 4}X}"
    value, bits = constant.value, constant.bits
    if math.isfinite(value):
        decimal = f"{value:e}"
        if float(decimal) == value:
            return decimal
    if constant.type is types.FLOAT:
        # By hand for a NaN, because the processor would set its quiet bit.
        nan = (bits >> 31 & 1) << 63 | 0x7FF << 52 | (bits & _FLOAT_MANTISSA) << 29
        bits = nan if math.isnan(value) else _double_bits(value)
    return f"0x{bits:X}"


def read_float(type_: Type, text: str) -> int | None:
    """The bits of a literal, or None if the type cannot hold it exactly."""
    if not text.startswith("0x"):
        return bits_of(type_, float(text))
    if text[2] in LETTERS.values():
        bits = int(text[3:], 16)
        fits = LETTERS.get(type_) == text[2] and isinstance(type_, types.FloatType) and not bits >> type_.bits
        return _text_order(type_, bits) if fits else None
    bits = int(text, 16)
    if bits > _WORD:
        return None
    if type_ is types.DOUBLE:
        return bits
    value = struct.unpack("<d", bits.to_bytes(8, "little"))[0]
    return _narrow_nan(type_, bits) if math.isnan(value) else bits_of(type_, value)


def bits_of(type_: Type, value: float) -> int | None:
    """None if the type cannot hold the number exactly."""
    bits = nearest_bits(type_, value)
    return bits if ConstantFloat(type_, bits).value == value else None


def _narrow_nan(type_: Type, bits: int) -> int | None:
    if type_ not in (types.FLOAT, types.HALF):
        return None
    width, mantissa = (32, 23) if type_ is types.FLOAT else (16, 10)
    payload, lost = divmod(bits & _DOUBLE_MANTISSA, 1 << 52 - mantissa)
    exponent = (1 << width - 1) - (1 << mantissa)
    return None if lost else (bits >> 63) << width - 1 | exponent | payload


def _double_bits(value: float) -> int:
    return int.from_bytes(struct.pack("<d", value), "little")


def _text_order(type_: Type, bits: int) -> int:
    """The 128-bit formats are written low word first."""
    return (bits & _WORD) << 64 | bits >> 64 if type_ in (types.FP128, types.PPC_FP128) else bits
