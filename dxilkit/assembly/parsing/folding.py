"""The constant expressions that DXC's assembler works out as it reads them.

Covers arithmetic, comparisons and casts, members of aggregates, and addresses. The rest stay as written.
"""

from dxilkit.assembly.parsing.pool import ConstantPool
from dxilkit.common.limits import MAX_NESTING_DEPTH
from dxilkit.ir import types
from dxilkit.ir.evaluation import evaluate
from dxilkit.ir.module import GlobalVariable
from dxilkit.ir.type_rules import CAST_OPCODES, lane_count
from dxilkit.ir.types import ArrayType, PointerType, SequenceType, StructType, Type, VectorType
from dxilkit.ir.values import (
    ConstantAggregate,
    ConstantExpr,
    ConstantInt,
    Undef,
    Value,
    int_value,
    is_zero,
)

_ACROSS_LANES = ("getelementptr", "shufflevector", "insertelement", "extractvalue", "insertvalue")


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
        folded = pool.scalar(evaluate(opcode, written.type, operands, written.predicate))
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
    if isinstance(value.type, PointerType) and isinstance(type_, PointerType):
        return _cast_pointer(pool, opcode, value, type_)
    return pool.scalar(evaluate(opcode, type_, [value]))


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
