"""The structs that one shader passes to another, and the loads and stores on them."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple, cast

from dxilkit.analysis.solver import Analysis
from dxilkit.cbuffer.accesses import Access, all_components, used_components
from dxilkit.cbuffer.indices import Spread, Sum
from dxilkit.cbuffer.loads import indices_of
from dxilkit.cbuffer.model import STAGE_PARAMETERS, PayloadKind
from dxilkit.dxil.code import Code
from dxilkit.dxil.operations import is_operation_function
from dxilkit.ir.instructions import Call, Instruction, MemoryAccess
from dxilkit.ir.module import Function
from dxilkit.ir.types import PointerType, SequenceType, StructType, Type, pointee_or_self
from dxilkit.ir.values import ConstantExpr, Value

# By the class of an operation, as its function's name has it.
_OPERATION_KINDS: dict[str, PayloadKind] = {
    "traceRay": "ray payload",
    "hitObject_TraceRay": "ray payload",
    "hitObject_Invoke": "ray payload",
    "reportHit": "hit attributes",
    "hitObject_Attributes": "hit attributes",
    "hitObject_FromRayQueryWithAttrs": "hit attributes",
    "callShader": "callable parameter",
    "dispatchMesh": "mesh payload",
    "getMeshPayload": "mesh payload",
    "getNodeRecordPtr": "node record",
}
_KEEPS_POINTING = ("getelementptr", "bitcast", "addrspacecast")
_MARKERS = ("llvm.lifetime.", "llvm.dbg.")


def payload_types(code: Code) -> dict[StructType, PayloadKind]:
    """From the declarations alone: no function's body is read."""
    return code.shared(_find_types)


def payload_accesses(code: Code) -> list[Access]:
    """Every variable of a payload's type counts as that payload."""
    return code.shared(_find_accesses)


def _find_types(code: Code) -> dict[StructType, PayloadKind]:
    passed: list[tuple[Type, PayloadKind]] = []
    for entry in code.program.entries:
        if entry.function:
            kinds = STAGE_PARAMETERS.get(entry.kind.name.lower(), ())
            passed += zip(entry.function.value_type.children[1:], kinds, strict=False)
    for function in filter(is_operation_function, code.module.functions):
        if kind := _OPERATION_KINDS.get(function.name.split(".")[2]):
            passed += [(type_, kind) for type_ in function.value_type.children]
    found: dict[StructType, PayloadKind] = {}
    for type_, kind in passed:
        if isinstance(type_, PointerType) and isinstance(type_.pointee, StructType):
            found.setdefault(type_.pointee, kind)
    return found


class _Pointer(NamedTuple):
    """Where in a payload something points: at `address`, in which each term is a subscript times its stride."""

    payload: StructType
    address: Sum


class _Pointers(Analysis[Value, _Pointer | None]):
    def __init__(self, code: Code) -> None:
        super().__init__()
        self._code = code
        self._payloads = payload_types(code)
        self._moved = cache(self._move)

    def inputs(self, node: Value) -> Sequence[Value]:
        is_derived = isinstance(node, (Instruction, ConstantExpr)) and node.opcode in _KEEPS_POINTING
        return cast(Instruction, node).operands[:1] if is_derived else ()

    def transfer(self, node: Value, inputs: Sequence[Value]) -> _Pointer | None:
        base = self.known.get(inputs[0]) if inputs else None
        if base is None:
            pointee = node.type.pointee if isinstance(node.type, PointerType) else None
            return _Pointer(pointee, Sum(0)) if isinstance(pointee, StructType) and pointee in self._payloads else None
        return self._moved(base, pointee_or_self(inputs[0].type), *cast(Instruction, node).operands[1:])

    def revise(self, node: Value, old: _Pointer | None, new: _Pointer | None, changes: int) -> _Pointer | None:
        # Only unreachable code has a pointer that is derived from itself.
        return old

    def _move(self, base: _Pointer, type_: Type, *subscripts: Value) -> _Pointer | None:
        sizes, indices, address = self._code.sizes, indices_of(self._code), base.address
        for depth, subscript in enumerate(subscripts):
            number = indices.constant_of(subscript)
            if depth and isinstance(type_, StructType) and number is not None and number < len(type_.members):
                address = address.plus(Sum(sizes.extent(type_).member_offsets[number]))
                type_ = type_.members[number]
                continue
            if depth:
                if not isinstance(type_, SequenceType):
                    return None
                type_ = type_.element
            steps = Sum(0, ((subscript, 1),)) if number is None else Sum(number)
            address = address.plus(steps.times(sizes.size(type_)))
        return _Pointer(base.payload, address)


def _find_accesses(code: Code) -> list[Access]:
    if not payload_types(code):
        return []
    pointers = _Pointers(code)
    return [*_memory_accesses(code, pointers), *_unseen_accesses(code, pointers)]


def _memory_accesses(code: Code, pointers: _Pointers) -> Iterator[Access]:
    for opcode in ("load", "store", "atomicrmw", "cmpxchg"):
        for instruction in cast(list[MemoryAccess], code.index.by_opcode.get(opcode, ())):
            if pointer := pointers.of(instruction.pointer):
                access = _access(instruction, instruction.pointer, pointer)
                access.is_read, access.is_written = opcode != "store", opcode != "load"
                if opcode == "load":
                    access.components = used_components(code, instruction)
                else:
                    access.components = all_components(code, instruction, pointee_or_self(instruction.pointer.type))
                yield access


def _unseen_accesses(code: Code, pointers: _Pointers) -> Iterator[Access]:
    for user, value in _escapes(code):
        if pointer := pointers.of(value):
            access = _access(user, value, pointer)
            access.is_written, access.is_certain = True, False
            access.components = all_components(code, user, pointee_or_self(value.type))
            yield access


def _access(instruction: Instruction, value: Value, pointer: _Pointer) -> Access:
    address = pointer.address
    access = Access(instruction, None, (pointer.payload,), value, 1, address.constant, address=address)
    if address.terms:
        access.offset = None
        access.dynamic_spreads = (Spread(address.constant, frozenset(stride for _, stride in address.terms)),)
    return access


def _escapes(code: Code) -> Iterator[tuple[Instruction, Value]]:
    """The pointers that go where they cannot be followed, and so may be used for anything that they point to."""
    payloads = payload_types(code)
    for opcode in ("phi", "select"):
        for merge in code.index.by_opcode.get(opcode, ()):
            if isinstance(merge.type, PointerType) and merge.type.pointee not in payloads:
                yield from ((merge, each) for each in merge.operands)
    for callee, calls in code.index.by_callee.items():
        if not is_operation_function(callee) and not callee.name.startswith(_MARKERS):
            yield from _unseen_arguments(callee, calls, payloads)


def _unseen_arguments(
    callee: Function, calls: list[Call], payloads: dict[StructType, PayloadKind]
) -> Iterator[tuple[Instruction, Value]]:
    """A whole payload is followed into a function that has a body."""
    for call in calls:
        for argument in call.operands:
            type_ = argument.type
            if isinstance(type_, PointerType) and (callee.is_declaration or type_.pointee not in payloads):
                yield call, argument
