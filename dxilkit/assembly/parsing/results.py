"""The result types of instructions and constant expressions, with a fault where there is none."""

from dxilkit.assembly.parsing.state import State, agree
from dxilkit.assembly.parsing.tokens import shorten
from dxilkit.ir import types
from dxilkit.ir.type_rules import CAST_OPCODES, aggregate_member, element_pointer, is_legal_cast
from dxilkit.ir.types import PointerType, StructType, Type, VectorType
from dxilkit.ir.values import Value

OPERAND_COUNTS = {"select": 3, "extractelement": 2, "insertelement": 3, "shufflevector": 3}


def of_selection(state: State, opcode: str, operands: list[Value], at: int) -> Type:
    """For the opcodes of OPERAND_COUNTS."""
    if opcode == "select":
        return operands[1].type
    vector, last = operands[0].type, operands[-1].type
    if not isinstance(vector, VectorType):
        state.fault(f"{opcode} takes a vector, but its first operand is {shorten(vector)}", at=at)
        return types.INVALID
    if opcode != "shufflevector":
        return vector.element if opcode == "extractelement" else vector
    if not isinstance(last, VectorType):
        state.fault(f"the mask of shufflevector must be a vector of i32, but is {shorten(last)}", at=at)
        return types.INVALID
    return types.vector(vector.element, last.count)


def of_member(state: State, opcode: str, aggregate: Type, indices: tuple[int, ...], at: int) -> Type:
    member = aggregate_member(aggregate, indices)
    if member is None and not _is_unknown(state, aggregate):
        count = f", which has {len(aggregate.members)} members" if isinstance(aggregate, StructType) else ""
        hint = "Use extractelement or insertelement on a vector." if isinstance(aggregate, VectorType) else ""
        path = shorten(", ".join(map(str, indices)))
        state.fault(f"{opcode} finds no member {path} in {shorten(aggregate)}{count}", hint, at)
    return aggregate if opcode == "insertvalue" else member or types.INVALID


def of_address(state: State, source: Type, operands: list[Value], at: int) -> Type:
    base = types.scalar_of(operands[0].type)
    if not isinstance(base, PointerType):
        state.fault(f"getelementptr takes a pointer, but was given {shorten(base)}", at=at)
        return types.INVALID
    check_pointee(state, "getelementptr", source, base, at)
    result = element_pointer(source, operands)
    if result is None and not _is_unknown(state, source):
        hint = "The first index steps over the pointer; an index into a struct must be an i32 constant."
        state.fault(f"the indices of getelementptr lead to nothing in {shorten(source)}", hint, at)
    return result or types.INVALID


def check_pointee(state: State, opcode: str, stated: Type, pointer: Type, at: int) -> None:
    if isinstance(pointer, PointerType) and pointer.pointee is not None and not agree(pointer.pointee, stated):
        message = f"{opcode} states the type {shorten(stated)}, but its pointer is {shorten(pointer)}"
        state.fault(message, "DXIL's pointers are typed: change the type, or bitcast the pointer first.", at)


def check_cast(state: State, opcode: str, source: Type, result: Type, at: int) -> None:
    if not is_legal_cast(opcode, source, result) and source is not types.INVALID:
        legal = [other for other in CAST_OPCODES if is_legal_cast(other, source, result)]
        hint = f"These casts can: {', '.join(legal)}." if legal else ""
        state.fault(f"{opcode} cannot turn {shorten(source)} into {shorten(result)}", hint, at)


def _is_unknown(state: State, type_: Type) -> bool:
    """In a fragment, a struct's members may simply not have been pasted."""
    return type_ is types.INVALID or (state.is_fragment and any(map(_is_opaque, (type_, *type_.children))))


def _is_opaque(type_: Type) -> bool:
    return isinstance(type_, StructType) and type_.is_opaque
