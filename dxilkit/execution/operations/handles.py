"""Making handles, and finding what the lanes' handles lead to."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

import numpy as np

from dxilkit.dxil.model_resources import Resource
from dxilkit.dxil.resource_properties import binding_of_constant
from dxilkit.errors import DxilError
from dxilkit.execution.lanes import Lanes
from dxilkit.execution.layout import zero_of
from dxilkit.execution.operations.registry import stateful
from dxilkit.execution.ranges import RANGE_SHIFT, REGISTER_MASK, Range
from dxilkit.execution.values import Array, Data, at, blend, both, is_uniform, spread, uniform
from dxilkit.ir.instructions import Call

_Bound = TypeVar("_Bound")
# The range of a handle from the heap, until `annotateHandle` gives it a type.
_UNTYPED = 1 << 30
_MAPPED = uniform(1)


@stateful("CreateHandle")
def create(lanes: Lanes, call: Call, resource_class: Array, range_id: Array, index: Array, is_marked: Array) -> Array:
    resource = lanes.shared.plan.code.handles.resource_in_range(int(resource_class[0]), int(range_id[0]))
    return _handle(lanes, call, _range_number(lanes, resource), index, is_marked)


@stateful("CreateHandleFromBinding")
def create_from_binding(lanes: Lanes, call: Call, binding: Data, index: Array, is_marked: Array) -> Array:
    resource = lanes.shared.plan.code.handles.resource_at(binding_of_constant(call.operands[1]))
    return _handle(lanes, call, _range_number(lanes, resource), index, is_marked)


@stateful("CreateHandleFromHeap")
def create_from_heap(lanes: Lanes, call: Call, index: Array, is_sampler: Array, is_marked: Array) -> Array:
    return _handle(lanes, call, _UNTYPED, index, is_marked)


@stateful("AnnotateHandle")
def annotate(lanes: Lanes, call: Call, handle: Array, words: Data) -> Array:
    ranges = lanes.shared.plan.ranges
    properties = lanes.shared.plan.code.handles.annotation_of(call) if ranges.heap_views else None
    if properties not in ranges.heap_views:
        return handle
    typed = handle & REGISTER_MASK | ranges.heap_views[properties].number << RANGE_SHIFT
    return np.where(handle >> RANGE_SHIFT >= len(ranges.declared), typed, handle)


def _range_number(lanes: Lanes, resource: Resource | None) -> int:
    if resource is None:
        raise DxilError("the handle is of a resource that the shader does not declare")
    return lanes.shared.plan.ranges.declared[resource].number


def _handle(lanes: Lanes, call: Call, range_number: int, index: Array, is_marked: Array) -> Array:
    if lanes.is_checked and not is_uniform(index) and not is_marked.all():
        _check_uniform(lanes, call, index)
    return index.astype(np.int64) | range_number << RANGE_SHIFT


def _check_uniform(lanes: Lanes, call: Call, index: Array) -> None:
    running = lanes.where(lanes.without_helpers(lanes.mask))
    waves = lanes.of(lanes.threads.wave)[running]
    first = np.zeros_like(index)
    first[running] = index[running[np.searchsorted(waves, waves)]]

    def describe(lane: int) -> str:
        return f"the index is {index[lane]} here and {first[lane]} in the same wave, without NonUniformResourceIndex"

    lanes.report("NonUniformIndex", call, spread(lanes.mask, lanes.width) & (index != first), describe)


@dataclass
class Target(Generic[_Bound]):
    """A resource, and the lanes whose handle leads to it."""

    bound: _Bound
    range: Range
    label: str
    mask: Array


def targets(lanes: Lanes, call: Call, handle: Array, kind: type[_Bound], mask: Array) -> Iterator[Target[_Bound]]:
    """One for each resource. An index beyond the end of an array is a finding, and leads to none."""
    present = handle if is_uniform(handle) else np.unique(handle[lanes.where(mask)])
    handles_of: dict[tuple[Range, int], list[int]] = {}
    for number in present.tolist():
        descriptor = lanes.shared.descriptors[number]
        handles_of.setdefault((descriptor.range, id(descriptor.bound)), []).append(number)
    for numbers in handles_of.values():
        range_, label, bound = lanes.shared.descriptors[numbers[0]]
        part = mask if len(handles_of) == 1 else both(mask, np.isin(handle, numbers))
        if bound is None:
            lanes.report("OutOfBounds", call, part, partial(_beyond, range_, handle))
        elif isinstance(bound, kind):
            yield Target(bound, range_, label, part)
        else:
            raise DxilError(f"{label} is a {range_.properties.description}, which this operation cannot use")


def _beyond(range_: Range, handle: Array, lane: int) -> str:
    return f"{range_.label(int(at(handle, lane)) & REGISTER_MASK)} is outside its array of resources"


def combined(lanes: Lanes, call: Call, results: Iterable[tuple[Array, Data]]) -> Data:
    """One value from those for several masks; zero for any other lane."""
    whole = None
    for mask, result in results:
        if mask is lanes.mask:
            return result
        whole = blend(mask, result, zero_of(call.type) if whole is None else whole)
    return zero_of(call.type) if whole is None else whole


def reading(
    lanes: Lanes, call: Call, handle: Array, kind: type[_Bound], read: Callable[[Target[_Bound]], Data]
) -> Data:
    """What `read` gives for each lane's own resource."""
    return combined(lanes, call, ((each.mask, read(each)) for each in targets(lanes, call, handle, kind, lanes.mask)))


def for_writing(lanes: Lanes, target: Target[_Bound]) -> Array:
    """The lanes whose writes count."""
    if not target.range.properties.is_uav:
        raise DxilError(f"{target.label} is a {target.range.properties.description}, which cannot be written")
    return lanes.without_helpers(target.mask)


def with_status(call: Call, components: dict[int, Array]) -> tuple[Array, ...]:
    """A load's result, from the components that the code uses. Every tile is mapped."""
    *members, _ = call.type.children
    return (*(components[i] if i in components else zero_of(member) for i, member in enumerate(members)), _MAPPED)
