"""LLVM's typing rules that both readers and the verifier need."""

from collections.abc import Iterable, Sequence

from dxilkit.ir import types
from dxilkit.ir.types import ArrayType, FloatType, IntType, PointerType, SequenceType, StructType, Type, VectorType
from dxilkit.ir.values import Value, int_value

CAST_OPCODES = (
    "trunc", "zext", "sext", "fptoui", "fptosi", "uitofp", "sitofp",
    "fptrunc", "fpext", "ptrtoint", "inttoptr", "bitcast", "addrspacecast",
)  # fmt: skip
OPERAND_COUNTS = {"select": 3, "extractelement": 2, "insertelement": 3, "shufflevector": 3}

# The source's class, the result's class, and the sign of the change in width (None for any).
_CONVERSIONS: dict[str, tuple[type[Type], type[Type], int | None]] = {
    "trunc": (IntType, IntType, -1),
    "zext": (IntType, IntType, 1),
    "sext": (IntType, IntType, 1),
    "fptrunc": (FloatType, FloatType, -1),
    "fpext": (FloatType, FloatType, 1),
    "fptoui": (FloatType, IntType, None),
    "fptosi": (FloatType, IntType, None),
    "uitofp": (IntType, FloatType, None),
    "sitofp": (IntType, FloatType, None),
    "ptrtoint": (PointerType, IntType, None),
    "inttoptr": (IntType, PointerType, None),
}


def primitive_bits(type_: Type) -> int:
    """The width of a number or a vector of numbers, and 0 for anything else."""
    if isinstance(type_, VectorType):
        return type_.count * primitive_bits(type_.element)
    return type_.bits if isinstance(type_, IntType | FloatType) else 0


def lane_count(type_: Type) -> int:
    """0 for what is not a vector."""
    return type_.count if isinstance(type_, VectorType) else 0


def is_legal_cast(opcode: str, source: Type, result: Type) -> bool:
    old, new = types.scalar_of(source), types.scalar_of(result)
    same_lanes = lane_count(source) == lane_count(result)
    if opcode in _CONVERSIONS:
        old_class, new_class, growth = _CONVERSIONS[opcode]
        if not (same_lanes and isinstance(old, old_class) and isinstance(new, new_class)):
            return False
        return growth is None or growth * (primitive_bits(new) - primitive_bits(old)) > 0
    if isinstance(old, PointerType) and isinstance(new, PointerType):
        return same_lanes and (old.address_space == new.address_space) == (opcode == "bitcast")
    return opcode == "bitcast" and primitive_bits(source) == primitive_bits(result) > 0


def compare_result(operand: Type) -> Type:
    return types.vector(types.I1, operand.count) if isinstance(operand, VectorType) else types.I1


def selection_result(opcode: str, operands: Sequence[Value]) -> Type:
    """The type that an instruction of `OPERAND_COUNTS` gives; INVALID if its operands do not allow one."""
    if opcode == "select":
        return operands[1].type
    source, mask = operands[0].type, operands[-1].type
    if opcode == "insertelement":
        return source
    if not isinstance(source, VectorType):
        return types.INVALID
    if opcode == "extractelement":
        return source.element
    return types.vector(source.element, mask.count) if isinstance(mask, VectorType) else types.INVALID


def access_result(opcode: str, aggregate: Type, indices: Iterable[int]) -> Type:
    """The same for `extractvalue` and `insertvalue`."""
    return aggregate if opcode == "insertvalue" else aggregate_member(aggregate, indices) or types.INVALID


def aggregate_member(aggregate: Type, indices: Iterable[int]) -> Type | None:
    """The type that `extractvalue` gives, or None if an index leads nowhere."""
    for index in indices:
        if isinstance(aggregate, StructType) and index < len(aggregate.children):
            aggregate = aggregate.children[index]
        elif isinstance(aggregate, ArrayType) and index < aggregate.count:
            aggregate = aggregate.element
        else:
            return None
    return aggregate


def element_pointer(source_type: Type, operands: Sequence[Value]) -> Type | None:
    """The type that `getelementptr` gives for a pointer and indices, or None if they lead nowhere."""
    base = types.scalar_of(operands[0].type)
    if not isinstance(base, PointerType):
        return None
    reached = source_type
    for operand in operands[2:]:
        index = int_value(operand)
        if isinstance(reached, SequenceType):
            reached = reached.element
        elif isinstance(reached, StructType) and index is not None and index < len(reached.children):
            reached = reached.children[index]
        else:
            return None
    result = base if base.pointee is None else types.pointer(reached, base.address_space)
    lanes = max(lane_count(operand.type) for operand in operands)
    return types.vector(result, lanes) if lanes else result
