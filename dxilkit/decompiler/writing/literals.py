"""Constants as the shortest text that gives the same bits."""

import contextlib
import math
from functools import lru_cache

from dxilkit.cbuffer.model import Kind
from dxilkit.decompiler.graph.numeric import bits_of, float_bits, float_value, is_float, signed_value

_SUFFIXES = {Kind.FLOAT: "f", Kind.HALF: "h", Kind.DOUBLE: "L", Kind.UINT: "u", Kind.INT64: "ll", Kind.UINT64: "ull"}


@lru_cache(maxsize=4096)
def literal(bits: int, kind: Kind, *, is_typed: bool = False, is_mask: bool = False) -> str:
    """A plain literal takes the type of what it is used with; one that `is_typed` has its own."""
    if kind is Kind.BOOL:
        return "true" if bits else "false"
    if is_float(kind):
        if not math.isfinite(float_value(bits, kind)):
            return _not_finite(bits, kind)
        text, needs_type = _shortest(bits, kind), kind is Kind.DOUBLE
    else:
        value = signed_value(bits, kind) if kind.category == "int" else bits
        is_hex = value >= 1 << 24 or (value > 9 and is_mask)
        text, needs_type = f"0x{value:X}" if is_hex else str(value), not -(1 << 31) < value < 1 << 31
    if not is_typed and not needs_type:
        return text
    return text + _SUFFIXES[kind] if kind in _SUFFIXES else f"{kind.text}({text})"


def _shortest(bits: int, kind: Kind) -> str:
    value = float_value(bits, kind)
    if value.is_integer() and abs(value) < 1 << 24:
        return repr(value)
    for digits in range(1, 17):
        rounded = float(f"{value:.{digits}g}")
        with contextlib.suppress(OverflowError):
            if float_bits(rounded, kind) == bits:
                return _exponent_trimmed(f"{rounded:.{digits - 1}e}" if abs(value) >= 1e9 else repr(rounded))
    return _exponent_trimmed(repr(value))


def _exponent_trimmed(text: str) -> str:
    mantissa, _, exponent = text.partition("e")
    return f"{mantissa}e{int(exponent)}" if exponent else text


def _not_finite(bits: int, kind: Kind) -> str:
    if kind is Kind.DOUBLE:
        return f"asdouble(0x{bits & 0xFFFFFFFF:X}u, 0x{bits >> 32:X}u)"
    if kind is Kind.HALF:
        return f"asfloat16(uint16_t(0x{bits:X}))"
    if bits_of(kind) == 16:
        return f"{kind.text}(f16tof32(0x{bits:X}u))"
    return f"asfloat(0x{bits:X}u)"
