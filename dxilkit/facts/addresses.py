"""Where in its variable a load, store or atomic lands."""

from typing import NamedTuple

from dxilkit.dxil.code import Code
from dxilkit.ir.instructions import GetElementPtr, Instruction
from dxilkit.ir.types import SequenceType, StructType
from dxilkit.ir.values import ConstantExpr, ConstantInt, Value

_MOST_STEPS = 16


class Subscript(NamedTuple):
    """An index that is not a constant. `length` is the array's, or None for a step of the pointer itself."""

    value: Value
    stride: int
    length: int | None


class Address(NamedTuple):
    """In bytes from `root`: `offset`, plus each subscript times its stride."""

    root: Value
    offset: int
    subscripts: tuple[Subscript, ...]


def address_of(code: Code, pointer: Value) -> Address | None:
    offset = 0
    subscripts: list[Subscript] = []
    for _ in range(_MOST_STEPS):
        if not isinstance(pointer, Instruction | ConstantExpr) or pointer.opcode not in ("getelementptr", "bitcast"):
            return Address(pointer, offset, tuple(subscripts))
        type_ = pointer.source_type if isinstance(pointer, GetElementPtr | ConstantExpr) else None
        for position, index in enumerate(pointer.operands[1:]):
            if position and isinstance(type_, StructType) and isinstance(index, ConstantInt):
                offset += code.sizes.extent(type_).member_offsets[index.value]
                type_ = type_.members[index.value]
                continue
            length = None
            if position:
                type_, length = (type_.element, type_.count) if isinstance(type_, SequenceType) else (None, None)
            if type_ is None:
                return None
            if isinstance(index, ConstantInt):
                offset += index.signed * code.sizes.size(type_)
            else:
                subscripts.append(Subscript(index, code.sizes.size(type_), length))
        pointer = pointer.operands[0]
    return None
