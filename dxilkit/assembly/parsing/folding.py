"""The constant expressions that DXC's assembler works out as it reads them.

Covers arithmetic, comparisons and casts, members of aggregates, and addresses. The rest stay as written.
"""

import math
import operator
from collections.abc import Callable

from dxilkit.assembly.floats import nearest_bits
from dxilkit.assembly.parsing.pool import ConstantPool
from dxilkit.common.limits import MAX_NESTING_DEPTH
from dxilkit.ir import types
from dxilkit.ir.module import GlobalVariable
from dxilkit.ir.type_rules import CAST_OPCODES, lane_count
from dxilkit.ir.types import ArrayType, IntType, PointerType, SequenceType, StructType, Type, VectorType
from dxilkit.ir.values import (
    ConstantAggregate,
    ConstantExpr,
    ConstantFloat,
    ConstantInt,
    Undef,
    Value,
    int_value,
    is_zero,
)

_FLOATS = (types.HALF, types.FLOAT, types.DOUBLE)
_ACROSS_LANES = ("getelementptr", "shufflevector", "insertelement", "extractvalue", "insertvalue")
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "fadd": operator.add,
    "fsub": operator.sub,
    "fmul": operator.mul,
    "fdiv": operator.truediv,
}
_RELATIONS: dict[str, Callable[[float, float], bool]] = {
    name: getattr(operator, name) for name in ("eq", "ne", "gt", "ge", "lt", "le")
}


def fold(pool: ConstantPool, written: ConstantExpr) -> Value:
    """`written` must be well typed."""
    opcode, operands = written.opcode, written.operands
    folded: Value | None = None
    if isinstance(written.type, VectorType) and (lanes := _lanes(pool, written, written.type)):
        folded = pool.aggregate(written.type, [fold(pool, lane) for lane in lanes])
    elif opcode in CAST_OPCODES:
        folded = _cast(pool, opcode, operands[0], written.type)
    elif opcode == "getelementptr":
        folded = _address(pool, written)
    elif opcode == "select" and isinstance(operands[0], ConstantInt):
        folded = operands[1] if operands[0].value else operands[2]
    elif opcode == "extractelement" and isinstance(operands[1], ConstantInt):
        folded = _member(pool, operands[0], (operands[1].value,), written.type)
    elif opcode == "extractvalue":
        folded = _member(pool, operands[0], written.indices, written.type)
    elif len(operands) == 2:
        folded = _binary(pool, written, *operands)
    return folded or pool.expression(written)


def _lanes(pool: ConstantPool, written: ConstantExpr, type_: VectorType) -> list[ConstantExpr]:
    """The same expression for each lane, if it works lane by lane and its vectors are written out."""
    operands = written.operands
    if written.opcode in _ACROSS_LANES or any(lane_count(each.type) != type_.count for each in operands):
        return []
    if not any(isinstance(each, ConstantAggregate) for each in operands):
        return []
    lanes = []
    for index in range(type_.count):
        members = [_member(pool, each, (index,), types.scalar_of(each.type)) for each in operands]
        if None in members:
            return []
        parts = list(filter(None, members))
        lanes.append(ConstantExpr(type_.element, written.opcode, parts, written.flags, predicate=written.predicate))
    return lanes


def _binary(pool: ConstantPool, written: ConstantExpr, left: Value, right: Value) -> Value | None:
    opcode, predicate = written.opcode, written.predicate
    if isinstance(left, ConstantInt) and isinstance(right, ConstantInt):
        if opcode == "icmp":
            pair = (left.signed, right.signed) if predicate[0] == "s" else (left.value, right.value)
            return pool.integer(types.I1, _RELATIONS[predicate[-2:]](*pair))
        number = _integer_result(opcode, left, right)
        return pool.undef(left.type) if number is None else pool.integer(left.type, number)
    if isinstance(left, ConstantFloat) and isinstance(right, ConstantFloat) and left.type in _FLOATS:
        if not (math.isfinite(left.value) and math.isfinite(right.value)):
            return None
        if opcode == "fcmp":
            relation = _RELATIONS.get(predicate[1:])
            return pool.integer(
                types.I1, relation(left.value, right.value) if relation else predicate in ("true", "ord")
            )
        if opcode in _ARITHMETIC and (opcode != "fdiv" or right.value):
            return pool.real(left.type, nearest_bits(left.type, _ARITHMETIC[opcode](left.value, right.value)))
    return None


def _integer_result(opcode: str, left: ConstantInt, right: ConstantInt) -> int | None:
    """None where the result is undefined."""
    a, b = left.value, right.value
    if opcode in ("shl", "lshr", "ashr"):
        return (
            None
            if b >= left.type.bits
            else a << b
            if opcode == "shl"
            else (a if opcode == "lshr" else left.signed) >> b
        )
    if opcode in ("udiv", "urem"):
        return divmod(a, b)[opcode == "urem"] if b else None
    if opcode in ("sdiv", "srem"):
        a, b = left.signed, right.signed
        if not b or (b == -1 and a == -(1 << left.type.bits - 1)):
            return None
        quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
        return quotient if opcode == "sdiv" else a - quotient * b
    return {"add": a + b, "sub": a - b, "mul": a * b, "and": a & b, "or": a | b, "xor": a ^ b}.get(opcode)


def _member(pool: ConstantPool, value: Value, indices: tuple[int, ...], type_: Type) -> Value | None:
    for index in indices:
        if not isinstance(value, ConstantAggregate):
            return pool.zero(type_) if is_zero(value) else pool.undef(type_) if isinstance(value, Undef) else None
        if index >= len(value.operands):
            return pool.undef(type_)
        value = value.operands[index]
    return value


def _cast(pool: ConstantPool, opcode: str, value: Value, type_: Type) -> Value | None:
    if value.type is type_:
        return value
    if isinstance(value, Undef):
        return pool.zero(type_) if opcode in ("zext", "sext", "uitofp", "sitofp") else pool.undef(type_)
    if is_zero(value):
        return pool.zero(type_)
    if isinstance(value, ConstantInt):
        return _cast_integer(pool, opcode, value, type_)
    if isinstance(value, ConstantFloat) and value.type in _FLOATS:
        return _cast_float(pool, opcode, value, type_)
    if isinstance(value.type, PointerType) and isinstance(type_, PointerType):
        return _cast_pointer(pool, opcode, value, type_)
    return None


def _cast_integer(pool: ConstantPool, opcode: str, value: ConstantInt, type_: Type) -> Value | None:
    number = value.signed if opcode in ("sext", "sitofp") else value.value
    if isinstance(type_, IntType):
        return pool.integer(type_, number)
    if type_ not in _FLOATS or value.type.bits > 64:
        return None
    return pool.real(type_, number if opcode == "bitcast" else nearest_bits(type_, float(number)))


def _cast_float(pool: ConstantPool, opcode: str, value: ConstantFloat, type_: Type) -> Value | None:
    if not isinstance(type_, IntType):
        return pool.real(type_, nearest_bits(type_, value.value)) if type_ in _FLOATS else None
    if opcode == "bitcast":
        return pool.integer(type_, value.bits)
    if not math.isfinite(value.value):
        return pool.undef(type_)
    result = pool.integer(type_, int(value.value))
    return result if (result.signed if opcode == "fptosi" else result.value) == int(value.value) else pool.undef(type_)


def _cast_pointer(pool: ConstantPool, opcode: str, value: Value, type_: PointerType) -> Value | None:
    assert isinstance(value.type, PointerType)
    if opcode == "addrspacecast":
        # The pointee changes first, in a cast of its own.
        step = types.pointer(type_.pointee, value.type.address_space)
        return pool.expression(ConstantExpr(type_, opcode, [fold(pool, ConstantExpr(step, "bitcast", [value]))]))
    if isinstance(value, ConstantExpr) and value.opcode in ("bitcast", "getelementptr"):
        base, *indices = value.operands
        if all(map(is_zero, indices)) and isinstance(base.type, PointerType):
            return fold(pool, ConstantExpr(type_, "bitcast", [base]))
    # A cast to the first member is that member's address.
    source = reached = value.type.pointee
    for depth in range(1, MAX_NESTING_DEPTH):
        if not isinstance(reached, StructType | SequenceType) or not reached.children:
            break
        reached = reached.children[0]
        if reached is type_.pointee:
            zeros = [pool.zero(types.I32)] * (depth + 1)
            return fold(pool, ConstantExpr(type_, "getelementptr", [value, *zeros], ("inbounds",), source_type=source))
    return None


def _address(pool: ConstantPool, written: ConstantExpr) -> Value | None:
    base, *indices = written.operands
    if not isinstance(written.type, PointerType):
        return None
    if not indices or (len(indices) == 1 and is_zero(indices[0])):
        return base
    if isinstance(base, Undef):
        return pool.undef(written.type)
    if is_zero(base) and all(map(is_zero, indices)):
        return pool.zero(written.type)
    if isinstance(base, ConstantExpr) and base.opcode == "getelementptr" and is_zero(indices[0]):
        flags = written.flags if base.flags else ()
        operands = [*base.operands, *indices[1:]]
        return fold(pool, ConstantExpr(written.type, "getelementptr", operands, flags, source_type=base.source_type))
    if isinstance(base, GlobalVariable) and base.linkage != "extern_weak" and _is_in_bounds(base.value_type, indices):
        written.flags = ("inbounds",)
    return None


def _is_in_bounds(reached: Type, indices: list[Value]) -> bool:
    numbers = [int_value(index) for index in indices]
    if numbers[0] != 0:
        return numbers[0] == 1 and all(number == 0 for number in numbers[1:])
    for number in numbers[1:]:
        if number is None or (isinstance(reached, ArrayType) and number >= reached.count > 0):
            return False
        reached = reached.children[number if isinstance(reached, StructType) else 0]
    return True
