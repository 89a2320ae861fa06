"""Pointers, and the loads, stores, atomics and calls that use them."""

from collections.abc import Callable

from dxilkit.cbuffer.model import Array, Kind, Matrix, Scalar, Struct, Type
from dxilkit.decompiler.graph import algebra, bits, forms
from dxilkit.decompiler.graph.nodes import Node
from dxilkit.decompiler.graph.numeric import InexpressibleError, numeric
from dxilkit.decompiler.lifting import arithmetic, handles
from dxilkit.decompiler.lifting.addresses import Address
from dxilkit.decompiler.lifting.atomics import atomic, exchange_if
from dxilkit.decompiler.lifting.local_arrays import direct_accesses, element_accesses, is_written_once, subscript_of
from dxilkit.decompiler.lifting.state import Lifted, Lifting, parts_of
from dxilkit.ir import types as ir
from dxilkit.ir.instructions import Alloca, Call, Instruction, MemoryAccess
from dxilkit.ir.module import Function, GlobalVariable
from dxilkit.ir.values import ConstantExpr, Undef, Value, int_value

_ATOMICS = {
    "add": "Add", "sub": "Add", "and": "And", "or": "Or", "xor": "Xor", "xchg": "Exchange",
    "min": "IMin", "max": "IMax", "umin": "UMin", "umax": "UMax",
}  # fmt: skip
# DXC's own arrays of one zero: loads that keep a place for a debugger, or a wave operation inside its loop.
_ZEROS = ("dx.nothing", "dx.break.cond", "dx.preserve.value")


def address_of(state: Lifting, pointer: Value) -> Address:
    """It recurses only over a constant expression, whose depth is limited."""
    if pointer not in state.values:
        if isinstance(pointer, GlobalVariable):
            name, type_, offset = state.declarations.global_of(pointer)
            state.values[pointer] = Address(
                state.builder.name(name, type_, is_place=not pointer.is_constant), pointer, offset
            )
        elif isinstance(pointer, ConstantExpr) and pointer.opcode == "getelementptr":
            state.values[pointer] = _element_address(state, pointer)
        elif isinstance(pointer, ConstantExpr) and pointer.opcode in ("bitcast", "addrspacecast"):
            state.values[pointer] = address_of(state, pointer.operands[0])
    found = state.values.get(pointer)
    if not isinstance(found, Address):
        raise InexpressibleError("what it points to is not known")
    return found


def place_of(state: Lifting, pointer: Value) -> Node:
    """The variable, member or element that a pointer stands for as a whole."""
    address, size = address_of(state, pointer), state.declarations.code.sizes.size(ir.pointee_or_self(pointer.type))
    return state.memory.whole_at(address, size) if size else address.base


def _element_address(state: Lifting, step: Instruction | ConstantExpr) -> Address:
    sizes = state.declarations.code.sizes
    address, type_ = address_of(state, step.operands[0]), ir.pointee_or_self(step.operands[0].type)
    for depth, index in enumerate(step.operands[1:]):
        number = int_value(index)
        if depth and isinstance(type_, ir.StructType) and number is not None and number < len(type_.members):
            address, type_ = address.plus(sizes.extent(type_).member_offsets[number]), type_.members[number]
            continue
        if depth and not isinstance(type_, ir.SequenceType):
            raise InexpressibleError("its indices do not fit the type")
        type_ = type_.element if depth and isinstance(type_, ir.SequenceType) else type_
        address = address.indexed(state.scalar(index), sizes.size(type_))
    return address


def _get_element(state: Lifting, instruction: Instruction) -> Lifted:
    if handles.is_resource_pointer(state, instruction):
        return None
    return _element_address(state, instruction)


def _cast(state: Lifting, instruction: Instruction) -> Lifted:
    if not isinstance(instruction.type, ir.PointerType):
        return arithmetic.reinterpret(state, instruction)
    return None if handles.is_resource_pointer(state, instruction) else address_of(state, instruction.operands[0])


def _allocate(state: Lifting, instruction: Instruction) -> Lifted:
    count = int_value(instruction.operands[0]) if instruction.operands else 1
    if not isinstance(instruction, Alloca) or count is None:
        raise InexpressibleError("its size is not a constant")
    type_ = state.declarations.type_of(instruction.allocated_type)
    type_ = type_ if count == 1 else Array.without_rows(type_, count)
    code = state.declarations.code
    if isinstance(type_, Scalar) and is_written_once(code, accesses := direct_accesses(code, instruction), 1):
        state.tables.update(dict.fromkeys(accesses, instruction))
    elif isinstance(type_, Array) and isinstance(type_.element, Scalar) and 1 < type_.count <= 4:
        # DXC makes such an array of a vector that is indexed by a variable.
        accesses = element_accesses(code, instruction)
        if is_written_once(code, accesses, type_.count):
            state.tables.update(dict.fromkeys(accesses, instruction))
        type_ = numeric(type_.element.kind, type_.count) if accesses else type_
    hint = type_.name if isinstance(type_, Struct) else "value" if isinstance(type_, Scalar) else "values"
    return Address(state.builder.local(type_, hint[:1].lower() + hint[1:]))


def _load(state: Lifting, instruction: Instruction) -> Lifted:
    pointer = instruction.operands[0]
    if handles.is_resource_pointer(state, pointer):
        return handles.resource_at(state, pointer)
    if instruction in state.tables:
        entries = [value for _, value in sorted(state.entries[state.tables[instruction]].items())]
        whole = state.builder.pack(entries)
        return state.builder.index(whole, state.scalar(subscript_of(instruction))) if whole.width > 1 else whole
    root = state.declarations.code.pointer_roots.of(pointer)
    if isinstance(root, GlobalVariable) and root.name.startswith(_ZEROS):
        return state.builder.bits(state.declarations.kind_of(instruction.type), 0)
    address, type_ = address_of(state, pointer), instruction.type
    if _is_matrix(type_):
        return state.builder.pack(_read(state, address, _flat(type_)))
    lanes = _read(state, address, type_)
    return lanes if isinstance(type_, ir.SequenceType) else lanes[0]


def _read(state: Lifting, address: Address, type_: ir.Type) -> list[Node]:
    if isinstance(type_, ir.StructType) or parts_of(type_)[0].children:
        raise InexpressibleError("it takes a struct or nested arrays whole")
    kind = state.declarations.kind_of(parts_of(type_)[0])
    return [state.memory.read(address.plus(at * kind.size), kind) for at in range(len(parts_of(type_)))]


def _is_matrix(type_: ir.Type) -> bool:
    return isinstance(type_, ir.StructType) and type_.name.startswith("class.matrix.") and len(type_.members) == 1


def _flat(matrix: ir.Type) -> ir.Type:
    rows = parts_of(matrix.children[0])
    return ir.vector(ir.scalar_of(rows[0]), len(rows) * len(parts_of(rows[0])))


def _store(state: Lifting, instruction: Instruction) -> Lifted:
    value, pointer = instruction.operands
    if instruction in state.tables:
        state.entries[state.tables[instruction]][state.scalar(subscript_of(instruction)).data] = state.scalar(value)
        return None
    if isinstance(value, Undef):
        return None
    lanes = state.builder.lanes(state.node(value)) if _is_matrix(value.type) else state.lanes(value)
    state.memory.write(address_of(state, pointer), lanes)
    return None


def _scalar_place(state: Lifting, pointer: Value, value: Node) -> Node:
    return state.memory.number_at(address_of(state, pointer), value.kind)


def _read_modify_write(state: Lifting, instruction: Instruction) -> Lifted:
    operation = instruction.operation if isinstance(instruction, MemoryAccess) else ""
    if operation not in _ATOMICS:
        raise InexpressibleError(f"HLSL has no atomic {operation}")
    value = state.scalar(instruction.operands[1])
    if operation == "sub":
        value = algebra.binary(state.builder, "-", state.builder.bits(value.kind, 0), value)
    place = _scalar_place(state, instruction.operands[0], value)
    return atomic(state, instruction, _ATOMICS[operation], [place], value)


def _compare_exchange(state: Lifting, instruction: Instruction) -> Lifted:
    expected, value = map(state.scalar, instruction.operands[1:3])
    original = exchange_if(state, instruction, [_scalar_place(state, instruction.operands[0], value)], expected, value)
    return [original, algebra.compare(state.builder, "==", original, expected)] if original else None


def passed(state: Lifting, value: Value, type_: Type) -> Node:
    """An argument or a result, as the type that the function's head gives it."""
    builder = state.builder
    if isinstance(type_, Matrix):
        return builder.make(forms.PACK, type_, builder.lanes(state.node(value)))
    kind = getattr(type_, "kind", Kind.UINT)
    return builder.pack([bits.reinterpret(builder, lane, kind) for lane in state.lanes(value)])


def received(state: Lifting, node: Node, stored: ir.Type) -> Lifted:
    """The other way round."""
    builder = state.builder
    if isinstance(node.type, Matrix):
        return node
    kind = state.declarations.kind_of(stored)
    lanes = [bits.reinterpret(builder, lane, kind) for lane in builder.lanes(node)]
    return lanes if isinstance(stored, ir.VectorType) else lanes[0]


def call_function(state: Lifting, call: Call) -> Lifted:
    head = state.heads.get(call.callee) if isinstance(call.callee, Function) else None
    if head is None or len(head.arguments) != len(call.operands):
        raise InexpressibleError("what it calls is not a function that HLSL can declare")
    args = [
        place_of(state, operand) if parameter.is_place else passed(state, operand, parameter.type)
        for operand, parameter in zip(call.operands, head.arguments, strict=True)
    ]
    node = state.builder.make(forms.CALL, head.result, args[head.has_result_argument :], head.name)
    if head.has_result_argument:
        state.builder.store(args[0], node)
    return received(state, node, call.type) if head.result and not head.has_result_argument else None


INSTRUCTIONS: dict[str, Callable[[Lifting, Instruction], Lifted]] = {
    "getelementptr": _get_element,
    "bitcast": _cast,
    "addrspacecast": _cast,
    "alloca": _allocate,
    "load": _load,
    "store": _store,
    "atomicrmw": _read_modify_write,
    "cmpxchg": _compare_exchange,
}
