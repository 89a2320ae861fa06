"""The loads from constant and texture buffers, and the components that the code takes from each."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple, TypeAlias, cast

from dxilkit.analysis.inventory import in_order
from dxilkit.analysis.solver import Analysis
from dxilkit.cbuffer.indices import Indices, Spread, Sum, exactly
from dxilkit.cbuffer.model import ROW_BYTES
from dxilkit.dxil.code import Code
from dxilkit.dxil.handles import Handle
from dxilkit.dxil.model_resources import Resource
from dxilkit.ir.instructions import AggregateAccess, Call, Instruction, choices_of
from dxilkit.ir.types import FloatType, IntType, StructType, Type
from dxilkit.ir.values import Value
from dxilkit.spec.enums import ResourceClass, ResourceKind

# Of loads that one component may be taken from.
_MAX_MERGES = 64


class HeapBuffer(NamedTuple):
    """A buffer taken from the descriptor heap. `slot` is its place there, or the value that computes it.

    `size` is a structured buffer's stride.
    """

    slot: int | Value | None
    size: int
    is_texture: bool = False


# A payload goes by its type.
LoadedBuffer: TypeAlias = Resource | HeapBuffer | StructType


@dataclass(slots=True, eq=False)
class Component:
    """`offset` counts bytes from where the load starts. `instruction` gives the component, or stores it."""

    instruction: Instruction
    offset: int
    size: int
    type: Type


@dataclass(slots=True, eq=False)
class Load:
    """`index` times `scale` is the byte loaded from: `offset` if that is constant, and `spreads` in any case."""

    # For a payload, an instruction on memory.
    call: Instruction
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

    def index_sum(self, indices: Indices) -> Sum:
        return indices.sum_of(self.index)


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
    indices = indices_of(code)

    @cache
    def traced(operand: Value) -> tuple[Handle | None, tuple[LoadedBuffer, ...]]:
        handle = code.handles.resolve(operand)
        return handle, _sources(handle)

    def load(call: Call, scale: int) -> Load:
        (handle, sources), index = traced(call.operands[1]), call.operands[2]
        offset, spreads = located(indices, index, scale)
        return Load(call, handle, sources, index, scale, offset, spreads)

    rows = code.index.calls("CBufferLoadLegacy") + _texture_buffer_calls(code)
    loads: dict[Value, Load] = {call: load(call, ROW_BYTES) for call in rows}
    if loads:
        _add_components(code, loads)
    for call in code.index.calls("CBufferLoad"):
        loads[call] = load(call, 1)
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


def located(indices: Indices, index: Value, scale: int) -> tuple[int | None, tuple[Spread, ...]]:
    """A load's `offset` and `dynamic_spreads`."""
    number = indices.constant_of(index)
    if number is not None:
        return number * scale, ()
    return None, tuple(spread.times(scale) for spread in indices.spreads_of(index))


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
    for call, taken in extractions(code, loads):
        size = sizes[call.type]
        offset = taken.indices[0] * size
        if size and offset < ROW_BYTES:
            loads[call].components.append(Component(taken, offset, size, taken.type))


def extractions(code: Code, calls: Collection[Value]) -> Iterator[tuple[Value, AggregateAccess]]:
    """Each `extractvalue` that may take from the result of one of these calls, with that call."""
    types, merged = {call.type for call in calls}, _MergedRows()
    for taken in cast(list[AggregateAccess], code.index.by_opcode.get("extractvalue", ())) if calls else ():
        row = taken.operands[0]
        if row.type not in types or len(taken.indices) != 1:
            continue
        if row in calls:
            yield row, taken
        elif not isinstance(row, Call):
            yield from ((call, taken) for call in merged.of(row) if call in calls)


def _lane_size(row: Type) -> int:
    """Min-precision lanes are 4 bytes apart too, and a buffer load's fifth member is its status."""
    if not isinstance(row, StructType):
        return 0
    return ROW_BYTES // len(row.members) if len(row.members) in (2, 8) else 4


class _MergedRows(Analysis[Value, tuple[Call, ...]]):
    """The calls that a row may come from, through phis and selects."""

    def inputs(self, node: Value) -> Sequence[Value]:
        return choices_of(node)

    def transfer(self, node: Value, inputs: Sequence[Value]) -> tuple[Call, ...]:
        if isinstance(node, Call):
            return (node,)
        return tuple(in_order(*(self.known.get(each, ()) for each in inputs))[:_MAX_MERGES])
