"""What LLVM's arithmetic, comparisons and casts give on constant numbers."""

import math
import operator
import struct
from collections.abc import Callable, Sequence

from dxilkit.ir import types
from dxilkit.ir.type_rules import CAST_OPCODES, is_legal_cast
from dxilkit.ir.types import IntType, Type
from dxilkit.ir.values import FLOAT_FORMATS, Constant, ConstantFloat, ConstantInt, Undef, Value

_WRAPPING: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}
_FLOAT_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "fadd": operator.add,
    "fsub": operator.sub,
    "fmul": operator.mul,
    "fdiv": operator.truediv,
}
_RELATIONS: dict[str, Callable[[float, float], bool]] = {
    name: getattr(operator, name) for name in ("eq", "ne", "gt", "ge", "lt", "le")
}


def evaluate(opcode: str, result: Type, operands: Sequence[Value], predicate: str = "") -> Constant | None:
    """An `Undef` where LLVM defines no result, as for a division by zero.

    None if this is no arithmetic, comparison or cast, if it is ill typed, or if an operand is no finite number.
    """
    match operands:
        case [ConstantInt() as only] if opcode in CAST_OPCODES and is_legal_cast(opcode, only.type, result):
            return _cast_integer(opcode, only, result)
        case [ConstantFloat() as only] if opcode in CAST_OPCODES and is_legal_cast(opcode, only.type, result):
            return _cast_float(opcode, only, result) if only.type in FLOAT_FORMATS else None
        case [ConstantInt() as left, ConstantInt() as right] if left.type is right.type:
            return _compare_integers(predicate, left, right) if opcode == "icmp" else _on_integers(opcode, left, right)
        case [ConstantFloat() as left, ConstantFloat() as right] if left.type is right.type:
            return _on_floats(opcode, predicate, left, right)
    return None


def nearest_bits(type_: Type, value: float) -> int:
    """Rounds to half, float or double; 0 for the other formats."""
    if type_ not in FLOAT_FORMATS:
        return 0
    try:
        return int.from_bytes(struct.pack(FLOAT_FORMATS[type_], value), "little")
    except OverflowError:
        return nearest_bits(type_, math.copysign(math.inf, value))


def _compare_integers(predicate: str, left: ConstantInt, right: ConstantInt) -> Constant | None:
    relation = _RELATIONS.get(predicate[-2:])
    if relation is None:
        return None
    is_signed = predicate.startswith("s")
    return ConstantInt(
        types.I1, relation(left.signed, right.signed) if is_signed else relation(left.value, right.value)
    )


def _on_integers(opcode: str, left: ConstantInt, right: ConstantInt) -> Constant | None:
    type_ = left.type
    match opcode:
        case "shl" | "lshr" | "ashr" if right.value >= type_.bits:
            return Undef(type_)
        case "udiv" | "urem" | "sdiv" | "srem" if not right.value:
            return Undef(type_)
        case "sdiv" | "srem" if right.signed == -1 and left.value == 1 << (type_.bits - 1):
            return Undef(type_)
        case "shl":
            number = left.value << right.value
        case "lshr":
            number = left.value >> right.value
        case "ashr":
            number = left.signed >> right.value
        case "udiv":
            number = left.value // right.value
        case "urem":
            number = left.value % right.value
        case "sdiv":
            number = _quotient_towards_zero(left.signed, right.signed)
        case "srem":
            number = left.signed - right.signed * _quotient_towards_zero(left.signed, right.signed)
        case _ if opcode in _WRAPPING:
            number = _WRAPPING[opcode](left.value, right.value)
        case _:
            return None
    return ConstantInt(type_, number)


def _quotient_towards_zero(dividend: int, divisor: int) -> int:
    size = abs(dividend) // abs(divisor)
    return size if (dividend < 0) == (divisor < 0) else -size


def _on_floats(opcode: str, predicate: str, left: ConstantFloat, right: ConstantFloat) -> Constant | None:
    if not (math.isfinite(left.value) and math.isfinite(right.value)):
        return None
    if opcode == "fcmp":
        relation = _RELATIONS.get(predicate[1:])
        return ConstantInt(types.I1, relation(left.value, right.value) if relation else predicate in ("true", "ord"))
    if opcode not in _FLOAT_ARITHMETIC or (opcode == "fdiv" and not right.value):
        return None
    return ConstantFloat(left.type, nearest_bits(left.type, _FLOAT_ARITHMETIC[opcode](left.value, right.value)))


def _cast_integer(opcode: str, value: ConstantInt, result: Type) -> Constant | None:
    number = value.signed if opcode in ("sext", "sitofp") else value.value
    if isinstance(result, IntType):
        return ConstantInt(result, number)
    if result not in FLOAT_FORMATS or value.type.bits > 64:
        return None
    return ConstantFloat(result, number if opcode == "bitcast" else nearest_bits(result, float(number)))


def _cast_float(opcode: str, value: ConstantFloat, result: Type) -> Constant | None:
    if not isinstance(result, IntType):
        return ConstantFloat(result, nearest_bits(result, value.value)) if result in FLOAT_FORMATS else None
    if opcode == "bitcast":
        return ConstantInt(result, value.bits)
    if not math.isfinite(value.value):
        return Undef(result)
    whole = int(value.value)
    converted = ConstantInt(result, whole)
    fits = whole == (converted.signed if opcode == "fptosi" else converted.value)
    return converted if fits else Undef(result)
