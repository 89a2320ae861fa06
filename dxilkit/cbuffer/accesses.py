"""The loads, stores and atomics on structured buffers, and the components that each one touches."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from dxilkit.cbuffer.indices import Indices, Sum
from dxilkit.cbuffer.loads import Component, HeapBuffer, Load, LoadedBuffer, extractions, indices_of, located
from dxilkit.dxil.code import Code
from dxilkit.dxil.handles import Handle
from dxilkit.dxil.model_resources import Resource
from dxilkit.dxil.operations import operand
from dxilkit.errors import LimitError
from dxilkit.ir.instructions import Call, Instruction
from dxilkit.ir.types import StructType, Type, VectorType, scalar_of
from dxilkit.ir.values import Undef, Value, int_value
from dxilkit.spec.enums import ResourceKind

_MAX_COMPONENTS = 1_000_000


@dataclass(slots=True, eq=False)
class Access(Load):
    """Its offsets count from the start of an element or payload. `element` is a structured buffer's subscript."""

    element: Value | None = None
    is_read: bool = True
    is_written: bool = False
    # False where the code does not show what is touched, so that this stands for all that could be.
    is_certain: bool = True
    # For an access through a pointer, which `index` then is: the bytes that its subscripts add up to.
    address: Sum | None = None

    def index_sum(self, indices: Indices) -> Sum:
        return self.address or indices.sum_of(self.index)


class _Allowance:
    """Bounds the components of one shader's accesses, where a single instruction can stand for thousands."""

    def __init__(self, code: Code) -> None:
        self._left = _MAX_COMPONENTS

    def spend(self, components: int) -> None:
        self._left -= components
        if self._left < 0:
            raise LimitError(f"the loads and stores of buffers touch more than {_MAX_COMPONENTS:,} components")


class _Form(NamedTuple):
    """The names of an operation's operands. `stored` is the first value that it writes."""

    element: str
    offset: str
    stored: str | None = None
    is_atomic: bool = False


_FORMS = {
    "BufferLoad": _Form("index", "wot"),
    "RawBufferLoad": _Form("index", "elementOffset"),
    "RawBufferVectorLoad": _Form("index", "elementOffset"),
    "BufferStore": _Form("coord0", "coord1", "value0"),
    "RawBufferStore": _Form("index", "elementOffset", "value0"),
    "RawBufferVectorStore": _Form("index", "elementOffset", "value0"),
    "AtomicBinOp": _Form("offset0", "offset1", "newValue", is_atomic=True),
    "AtomicCompareExchange": _Form("offset0", "offset1", "newValue", is_atomic=True),
}
_MASKED = ("BufferStore", "RawBufferStore")


def structured_resources(code: Code) -> list[Resource]:
    return [resource for resource in code.program.resources if resource.kind == ResourceKind.StructuredBuffer]


def structured_accesses(code: Code) -> list[Access]:
    return code.shared(_find_accesses)


def structured_sources(handle: Handle) -> tuple[LoadedBuffer, ...]:
    """The structured buffers that a handle can be."""
    found: list[LoadedBuffer] = [each for each in handle.resources if each.kind == ResourceKind.StructuredBuffer]
    if handle.heap and handle.properties and handle.properties.kind == ResourceKind.StructuredBuffer:
        found.append(HeapBuffer(handle.index if handle.element is None else handle.element, handle.properties.stride))
    return tuple(found)


def _find_accesses(code: Code) -> list[Access]:
    bound = structured_resources(code)
    if not bound and "CreateHandleFromHeap" not in code.index.by_operation:
        return []
    return _with_components(code, lambda call, form: _access(code, call, form, bound))


def raw_accesses(code: Code) -> list[Access]:
    """Those on byte-address buffers. They have no `sources`, and their offsets count from the start of the buffer."""

    def raw_access(call: Call, form: _Form) -> Access | None:
        handle, address = code.handles.resolve(call.operands[1]), operand(call, form.element)
        if handle is None or handle.properties is None or handle.properties.kind != ResourceKind.RawBuffer:
            return None
        return Access(call, handle, (), address, 1, *located(indices_of(code), address, 1))

    return _with_components(code, raw_access)


def _with_components(code: Code, access_of: Callable[[Call, _Form], Access | None]) -> list[Access]:
    accesses: dict[Value, Access] = {}
    for name, form in _FORMS.items():
        for call in code.index.calls(name):
            if access := access_of(call, form):
                access.is_read, access.is_written = form.is_atomic or not form.stored, bool(form.stored)
                accesses[call] = access
                if form.stored:
                    access.components = _stored_components(code, call, form.stored, name in _MASKED)
    for load, taken in extractions(code, accesses):
        # The last member of what a load gives is its status.
        if isinstance(load.type, StructType) and taken.indices[0] < len(load.type.members) - 1:
            start = taken.indices[0] * code.sizes.size(taken.type)
            accesses[load].components += used_components(code, taken, start)
    return list(accesses.values())


def _access(code: Code, call: Call, form: _Form, bound: list[Resource]) -> Access | None:
    handle, offset = code.handles.resolve(call.operands[1]), operand(call, form.offset)
    is_certain = handle is not None and bool(handle.resources or handle.heap)
    if handle and is_certain:
        sources = structured_sources(handle)
    else:
        # A handle that was passed to a function may be any buffer that it fits.
        stride = handle.properties.stride if handle and handle.properties else None
        sources = tuple(each for each in bound if stride in (None, each.stride) and not isinstance(offset, Undef))
        code.shared(_Allowance).spend(4 * len(sources))
    if not sources:
        return None
    access = Access(call, handle, sources, offset, 1, *located(indices_of(code), offset, 1))
    access.element, access.is_certain = operand(call, form.element), is_certain
    return access


def _stored_components(code: Code, call: Call, first: str, is_masked: bool) -> list[Component]:
    type_ = operand(call, first).type
    if not is_masked:
        return all_components(code, call, type_)
    mask, size = int_value(operand(call, "mask")), _component_size(code, type_)
    return [Component(call, lane * size, size, type_) for lane in range(4) if mask is None or mask >> lane & 1]


def used_components(code: Code, loaded: Instruction, start: int = 0) -> list[Component]:
    """Of a loaded value: the lanes that are taken from a vector if nothing else uses it, or else all of it."""
    if isinstance(loaded.type, VectorType):
        users, size = code.uses.of(loaded), _component_size(code, loaded.type)
        lanes = [int_value(user.operands[-1]) if user.opcode == "extractelement" else None for user in users]
        if users and None not in lanes:
            taken = zip(users, lanes, strict=True)
            return [Component(user, start + (lane or 0) * size, size, user.type) for user, lane in taken]
    return all_components(code, loaded, loaded.type, start)


def all_components(code: Code, instruction: Instruction, type_: Type, start: int = 0) -> list[Component]:
    """Every component of a value. A struct or an array is cut into pieces that its alignment allows."""
    size, end = _component_size(code, type_), start + code.sizes.size(type_)
    code.shared(_Allowance).spend((end - start) // size)
    return [Component(instruction, offset, size, scalar_of(type_)) for offset in range(start, end, size)]


def _component_size(code: Code, type_: Type) -> int:
    return min(code.sizes.extent(type_).alignment, 8)
