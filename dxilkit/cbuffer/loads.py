"""The loads from constant and texture buffers, and the components that the code takes from each."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias, cast

from dxilkit.cbuffer.indices import Indices, Spread, exactly
from dxilkit.cbuffer.model import ROW_BYTES
from dxilkit.dxil.code import Code
from dxilkit.dxil.handles import Handle
from dxilkit.dxil.model_resources import Resource
from dxilkit.ir.instructions import AggregateAccess, Call, Instruction
from dxilkit.ir.types import FloatType, IntType, StructType, Type
from dxilkit.ir.values import Value, int_value
from dxilkit.spec.enums import ResourceClass, ResourceKind

# Of phis and selects between a loaded row and the component taken from it.
_MAX_MERGES = 64


class HeapBuffer(NamedTuple):
    """A buffer taken from the descriptor heap. `slot` is its place there, or the value that computes it."""

    slot: int | Value | None
    size: int
    is_texture: bool


LoadedBuffer: TypeAlias = Resource | HeapBuffer


@dataclass(slots=True, eq=False)
class Component:
    """`offset` counts bytes from where the load starts. `instruction` is the one whose result is the component."""

    instruction: Instruction
    offset: int
    size: int
    type: Type


@dataclass(slots=True, eq=False)
class Load:
    """`index` times `scale` is the byte loaded from: `offset` if that is constant, and `spreads` in any case."""

    call: Call
    handle: Handle | None
    # None where the handle cannot be traced; several after a `phi` or `select` of handles.
    sources: tuple[LoadedBuffer, ...]
    index: Value
    scale: int
    offset: int | None
    dynamic_spreads: tuple[Spread, ...] = ()
    components: list[Component] = field(default_factory=list)

    @property
    def spreads(self) -> tuple[Spread, ...]:
        return self.dynamic_spreads if self.offset is None else (exactly(self.offset),)


def is_buffer(resource: Resource) -> bool:
    """Whether it has constant buffer packing."""
    return resource.resource_class == ResourceClass.CBV or resource.kind == ResourceKind.TBuffer


def indices_of(code: Code) -> Indices:
    return code.shared(_new_indices)


def buffer_loads(code: Code) -> list[Load]:
    return code.shared(_find_loads)


def _new_indices(code: Code) -> Indices:
    return Indices()


def _find_loads(code: Code) -> list[Load]:
    rows = code.index.calls("CBufferLoadLegacy") + _texture_buffer_calls(code)
    loads: dict[Value, Load] = {call: _load(code, call, ROW_BYTES) for call in rows}
    if loads:
        _add_components(code, loads)
    for call in code.index.calls("CBufferLoad"):
        loads[call] = _load(code, call, 1)
        size = call.type.bits // 8 if isinstance(call.type, IntType | FloatType) else 4
        loads[call].components.append(Component(call, 0, min(max(size, 1), 8), call.type))
    return list(loads.values())


def _texture_buffer_calls(code: Code) -> list[Call]:
    has_bound = any(resource.kind == ResourceKind.TBuffer for resource in code.program.resources)
    if not has_bound and "CreateHandleFromHeap" not in code.index.by_operation:
        return []
    handles = ((call, code.handles.resolve(call.operands[1])) for call in code.index.calls("BufferLoad"))
    return [call for call, handle in handles if handle and _is_texture_buffer(handle)]


def _is_texture_buffer(handle: Handle) -> bool:
    if handle.resources:
        return any(map(is_buffer, handle.resources))
    return handle.properties is not None and handle.properties.kind == ResourceKind.TBuffer


def _load(code: Code, call: Call, scale: int) -> Load:
    handle, index = code.handles.resolve(call.operands[1]), call.operands[2]
    number = int_value(index)
    if number is not None:
        return Load(call, handle, _sources(handle), index, scale, number * scale)
    spreads = tuple(spread.times(scale) for spread in indices_of(code).spreads_of(index))
    return Load(call, handle, _sources(handle), index, scale, None, spreads)


def _sources(handle: Handle | None) -> tuple[LoadedBuffer, ...]:
    if handle is None:
        return ()
    found: list[LoadedBuffer] = [resource for resource in handle.resources if is_buffer(resource)]
    if handle.heap:
        index = handle.index if handle.element is None else handle.element
        size = handle.properties.cbuffer_size if handle.properties else 0
        found.append(HeapBuffer(index, size, not handle.resources and _is_texture_buffer(handle)))
    return tuple(found)


def _add_components(code: Code, loads: dict[Value, Load]) -> None:
    sizes = {type_: _lane_size(type_) for type_ in {call.type for call in loads}}
    merged: dict[Value, list[Load]] = {}
    for taken in cast(list[AggregateAccess], code.index.by_opcode.get("extractvalue", ())):
        row = taken.operands[0]
        if not (size := sizes.get(row.type)) or len(taken.indices) != 1:
            continue
        offset = taken.indices[0] * size
        if offset >= ROW_BYTES:
            continue
        component = Component(taken, offset, size, taken.type)
        if row in loads:
            loads[row].components.append(component)
        elif not isinstance(row, Call):
            if row not in merged:
                merged[row] = _loads_behind(row, loads)
            for load in merged[row]:
                load.components.append(component)


def _lane_size(row: Type) -> int:
    """Min-precision lanes are 4 bytes apart too, and a buffer load's fifth member is its status."""
    if not isinstance(row, StructType):
        return 0
    return ROW_BYTES // len(row.members) if len(row.members) in (2, 8) else 4


def _loads_behind(merge: Value, loads: dict[Value, Load]) -> list[Load]:
    seen, pending = {merge: None}, [merge]
    while pending and len(seen) <= _MAX_MERGES:
        value = pending.pop()
        if isinstance(value, Instruction) and value.opcode in ("phi", "select"):
            fresh = [operand for operand in value.operands if operand not in seen]
            seen.update(dict.fromkeys(fresh))
            pending += fresh
    return [loads[value] for value in seen if value in loads]
