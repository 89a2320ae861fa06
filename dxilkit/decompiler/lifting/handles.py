"""Handles, as the resources that they stand for."""

from dxilkit.cbuffer.model import Array, Kind, Opaque
from dxilkit.decompiler.graph import algebra, forms
from dxilkit.decompiler.graph.nodes import Node
from dxilkit.decompiler.graph.numeric import UINT, InexpressibleError
from dxilkit.decompiler.lifting.state import Handler, Lifted, Lifting, Use
from dxilkit.dxil.model_resources import Resource
from dxilkit.ir import types as ir
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.module import GlobalVariable
from dxilkit.ir.values import ConstantExpr, Value

_HEAP = Opaque("heap")
_MAX_STEPS = 32


def _element(state: Lifting, resource: Resource | None, index: Node, is_non_uniform: bool) -> Node:
    if resource is None:
        raise InexpressibleError("it names no declared resource")
    builder = state.builder
    name, type_ = state.declarations.resources.declared[resource]
    whole = builder.name(name, type_)
    if not isinstance(type_, Array):
        return whole
    return builder.index(whole, _marked(state, index, is_non_uniform))


def _marked(state: Lifting, index: Node, is_non_uniform: bool) -> Node:
    is_needed = is_non_uniform and index.form is not forms.CONSTANT
    return state.builder.make(forms.NON_UNIFORM, UINT, (index,)) if is_needed else index


def _create(use: Use) -> Lifted:
    """The index counts registers, not elements."""
    handle = use.state.declarations.code.handles.resolve(use.call)
    resource, index = handle.resource if handle else None, use["index"]
    first = use.builder.bits(Kind.UINT, resource.lower_bound if resource else 0)
    is_sum = index.op == "+" and index.args[1] is first
    element = index.args[0] if is_sum else algebra.binary(use.builder, "-", index, first)
    return _element(use.state, resource, element, bool(use.constant("nonUniformIndex")))


def _from_heap(use: Use) -> Lifted:
    """It has no type until it is annotated."""
    heap = use.builder.name("SamplerDescriptorHeap" if use.constant("samplerHeap") else "ResourceDescriptorHeap", _HEAP)
    return use.make(
        forms.FROM_HEAP, _HEAP, heap, _marked(use.state, use["index"], bool(use.constant("nonUniformIndex")))
    )


def _annotate(use: Use) -> Lifted:
    node = use.state.node(use.value("res"))
    if node.form is not forms.FROM_HEAP:
        return node
    declarations = use.state.declarations
    handle = declarations.code.handles.resolve(use.call)
    if handle is None or handle.properties is None:
        raise InexpressibleError("its properties are not constant")
    return use.make(forms.FROM_HEAP, declarations.resources.from_heap(handle, handle.properties), *node.args)


def is_resource_pointer(state: Lifting, pointer: Value) -> bool:
    """In a library, a handle is loaded from the resource's global variable."""
    code = state.declarations.code
    root = code.pointer_roots.of(pointer) if code.program.is_library else None
    return isinstance(root, GlobalVariable) and code.handles.resolve(root) is not None


def resource_at(state: Lifting, pointer: Value) -> Node:
    builder = state.builder
    index, is_non_uniform = builder.bits(Kind.UINT, 0), False
    for _ in range(_MAX_STEPS):
        if not isinstance(pointer, Instruction | ConstantExpr):
            break
        is_non_uniform |= isinstance(pointer, Instruction) and "dx.nonuniform" in (pointer.metadata or ())
        type_ = ir.pointee_or_self(pointer.operands[0].type)
        for subscript in pointer.operands[2:]:
            if not isinstance(type_, ir.ArrayType):
                raise InexpressibleError("its indices do not fit the array of resources")
            type_ = type_.element
            step = algebra.convert(builder, state.scalar(subscript), Kind.UINT)
            scaled = algebra.binary(builder, "*", step, builder.bits(Kind.UINT, _count(type_)))
            index = algebra.binary(builder, "+", index, scaled)
        pointer = pointer.operands[0]
    handle = state.declarations.code.handles.resolve(pointer)
    return _element(state, handle.resource if handle else None, index, is_non_uniform)


def _count(type_: ir.Type) -> int:
    count = 1
    while isinstance(type_, ir.ArrayType):
        count, type_ = count * type_.count, type_.element
    return count


OPERATIONS: dict[str, Handler] = {
    "CreateHandle": _create,
    "CreateHandleFromBinding": _create,
    "CreateHandleFromHeap": _from_heap,
    "AnnotateHandle": _annotate,
    "CreateHandleForLib": lambda use: use.state.node(use.call.operands[1]),
}
