"""What LLVM's arithmetic, comparisons and casts give on constant numbers."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import cache

from dxilkit.ir import types
from dxilkit.ir.type_rules import CAST_OPCODES, is_legal_cast
from dxilkit.ir.types import IntType, Type
from dxilkit.ir.values import FLOAT_FORMATS, Constant, ConstantFloat, ConstantInt, Undef, Value

_WRAPPING: dict[str, Callable[[int, int], int]] = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
_BITWISE: dict[str, Callable[[int, int], int]] = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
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
            if opcode == "icmp":
                return _on_integers(predicate, types.I1, left, right)
            return _on_integers(opcode, left.type, left, right)
        case [ConstantFloat() as left, ConstantFloat() as right] if left.type is right.type:
            return _on_floats(opcode, predicate, left, right)
    return None


def nearest_bits(type_: Type, value: float) -> int:
    """Rounds to half, float or double; 0 for the other formats."""
    if type_ not in FLOAT_FORMATS:
        return 0
    try:
        return int.from_bytes(FLOAT_FORMATS[type_].pack(value), "little")
    except OverflowError:
        return nearest_bits(type_, math.copysign(math.inf, value))


@cache
def integer_function(name: str, bits: int) -> Callable[[int, int], int | None] | None:
    """For a binary opcode or a predicate of `icmp`, on zero-extended numbers. It gives None for no defined result."""
    mask, sign = (1 << bits) - 1, 1 << (bits - 1)

    def signed(number: int) -> int:
        return (number ^ sign) - sign

    def divide(left: int, right: int) -> int | None:
        is_defined = right and (left, right) != (sign, mask)
        return _quotient_towards_zero(signed(left), signed(right)) & mask if is_defined else None

    def remainder(left: int, right: int) -> int | None:
        quotient = divide(left, right)
        return None if quotient is None else (left - quotient * right) & mask

    if name in _BITWISE:
        return _BITWISE[name]
    if wrapping := _WRAPPING.get(name):
        return lambda left, right: wrapping(left, right) & mask
    if relation := _RELATIONS.get(name.removeprefix("u")):
        return relation
    if signed_relation := _RELATIONS.get(name.removeprefix("s")):
        return lambda left, right: signed_relation(left ^ sign, right ^ sign)
    others: dict[str, Callable[[int, int], int | None]] = {
        "shl": lambda left, right: (left << right) & mask if right < bits else None,
        "lshr": lambda left, right: left >> right if right < bits else None,
        "ashr": lambda left, right: (signed(left) >> right) & mask if right < bits else None,
        "udiv": lambda left, right: left // right if right else None,
        "urem": lambda left, right: left % right if right else None,
        "sdiv": divide,
        "srem": remainder,
    }
    return others.get(name)


def _on_integers(name: str, result: IntType, left: ConstantInt, right: ConstantInt) -> Constant | None:
    function = integer_function(name, left.type.bits)
    if function is None:
        return None
    number = function(left.value, right.value)
    return Undef(result) if number is None else ConstantInt(result, number)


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
