"""The range of an instruction's result, given those of its operands."""

import math
from collections.abc import Mapping
from typing import TypeAlias, cast

from dxilkit.dxil.operations import operation_name
from dxilkit.facts.float_intervals import (
    EVERY_FLOAT,
    FLOAT_OPERATIONS,
    FloatInterval,
    float_result_of,
    is_supported,
    rounded,
)
from dxilkit.facts.intervals import OPERATIONS, Interval, every, result_of, wrapped
from dxilkit.ir.instructions import Call, Compare, Instruction
from dxilkit.ir.types import FloatType, IntType, Type
from dxilkit.ir.values import ConstantFloat, ConstantInt, Value

Range: TypeAlias = Interval | FloatInterval
TRUE, FALSE = wrapped(1, 1, 1), wrapped(0, 0, 1)
_TO_FLOAT, _TO_INTEGER = ("uitofp", "sitofp"), ("fptoui", "fptosi")
_OPPOSITES = {"eq": "ne", "ne": "eq", "lt": "ge", "ge": "lt", "gt": "le", "le": "gt"}


def is_number(type_: Type) -> bool:
    if isinstance(type_, IntType):
        return 0 < type_.bits <= 64
    return isinstance(type_, FloatType) and is_supported(type_.bits)


def anything(type_: Type) -> Range:
    """Of a type that `is_number`."""
    return every(type_.bits) if isinstance(type_, IntType) else EVERY_FLOAT


def range_of_constant(value: Value) -> Range:
    if isinstance(value, ConstantInt):
        return wrapped(value.value, value.value, value.type.bits)
    if isinstance(value, ConstantFloat) and isinstance(value.type, FloatType) and not math.isnan(value.value):
        return rounded(FloatInterval(value.value, value.value), value.type.bits)
    return anything(value.type)


def joined(first: Range | None, second: Range | None) -> Range | None:
    """Of one type. None is no value at all."""
    if isinstance(first, Interval) and isinstance(second, Interval):
        return first.join(second)
    if isinstance(first, FloatInterval) and isinstance(second, FloatInterval):
        return first.join(second)
    return first or second


def limited(value: Range, predicate: str, other: Range) -> Range | None:
    """The part of `value` for which the comparison can hold."""
    if isinstance(value, Interval) and isinstance(other, Interval):
        return value.where(predicate, other)
    if isinstance(value, FloatInterval) and isinstance(other, FloatInterval):
        return value.where(predicate, other)
    return value


def opposite(comparison: Compare) -> str:
    """The predicate that holds when this one does not; "" where that says nothing of a range."""
    kind, relation = comparison.predicate[:-2], comparison.predicate[-2:]
    if comparison.opcode == "fcmp":
        kind = {"o": "u", "u": "o"}.get(kind, "")
    return kind + _OPPOSITES[relation] if relation in _OPPOSITES else ""


def arguments_of(instruction: Instruction) -> list[Value] | None:
    """The operands that `computed` needs. None if it cannot compute this, or if the types are not as they must be."""
    name, type_ = operation_name(instruction), instruction.type
    operands = instruction.operands[1:] if isinstance(instruction, Call) else instruction.operands
    if name in OPERATIONS:
        operands = operands[: OPERATIONS[name][0]]
        wanted: type[Type] | None = IntType
    else:
        wanted = FloatType if name in FLOAT_OPERATIONS else None
    if wanted is None and name not in (*_TO_FLOAT, *_TO_INTEGER, "icmp", "fcmp", "select"):
        return None
    types = [type_, *(operand.type for operand in operands)]
    return operands if all(is_number(each) and isinstance(each, wanted or Type) for each in types) else None


def computed(instruction: Instruction, ranges: Mapping[Value, Range]) -> Range:
    """`ranges` has each of `arguments_of(instruction)`."""
    name, bits = operation_name(instruction), cast(IntType | FloatType, instruction.type).bits
    given = instruction.operands[1:] if isinstance(instruction, Call) else instruction.operands
    if name in OPERATIONS:
        return result_of(name, [cast(Interval, ranges[each]) for each in given[: OPERATIONS[name][0]]], bits)
    if name in FLOAT_OPERATIONS:
        # Two values may share one range object, and must not pass for a square.
        copies = {each: FloatInterval(*cast(FloatInterval, ranges[each])) for each in given}
        return float_result_of(name, [copies[each] for each in given], bits)
    first, *others = (ranges[each] for each in given)
    if isinstance(instruction, Compare):
        if limited(first, instruction.predicate, others[0]) is None:
            return FALSE
        return TRUE if limited(first, opposite(instruction), others[0]) is None else every(1)
    if name == "select":
        return others[0] if first == TRUE else others[1] if first == FALSE else cast(Range, joined(*others))
    return _to_float(name, first, bits) if isinstance(first, Interval) else _to_integer(name, first, bits)


def _to_float(name: str, value: Interval, bits: int) -> FloatInterval:
    low, high = value.signed if name == "sitofp" else value.unsigned
    return rounded(FloatInterval(float(low), float(high)), bits)


def _to_integer(name: str, value: FloatInterval, bits: int) -> Interval:
    """NaN becomes 0."""
    if not value.is_finite:
        return every(bits)
    ends = [math.trunc(value.low), math.trunc(value.high)]
    if value.may_be_nan:
        ends.append(0)
    least, most = every(bits).signed if name == "fptosi" else every(bits).unsigned
    return wrapped(min(ends), max(ends), bits) if least <= min(ends) and max(ends) <= most else every(bits)
