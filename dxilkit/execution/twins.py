"""Giving a second shader the inputs that a first one ran on."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from operator import attrgetter

import numpy as np

from dxilkit.errors import DxilError
from dxilkit.execution.bindings import plain_key
from dxilkit.execution.descriptors import Bound, Descriptor, Descriptors
from dxilkit.execution.grid import Grid
from dxilkit.execution.launch import Options, StandIns, Supplied
from dxilkit.execution.plan import Plan
from dxilkit.execution.ranges import REGISTER_MASK, Range, Ranges, Slot
from dxilkit.execution.resources import Buffer
from dxilkit.execution.results import Results
from dxilkit.execution.sampler import Sampler
from dxilkit.execution.signatures import find_semantic, rows_of

BORROWED = "as for the other shader"


def share_out(
    first: Plan, second: Plan, bindings: Mapping[str, object], options: Options
) -> list[tuple[dict[str, object], Options]]:
    """For each shader, the bindings and inputs that it can take. A key that neither knows stays, to be refused."""
    if not isinstance(bindings, Mapping) or not isinstance(options.inputs or {}, Mapping):
        raise DxilError("bindings are a dict by name or slot, and inputs a dict by semantic")
    shares = []
    for own, other in ((first, second), (second, first)):
        kept: dict[str, object] = {}
        for key, value in bindings.items():
            resource, suffix = plain_key(key, value)
            slot = _slot(other.ranges, resource)
            if _slot(own.ranges, resource) or slot is None:
                kept[key] = value
            elif (range_ := own.ranges.holding(slot)) and not range_.name:
                kept[f"{slot}{suffix}"] = value
        inputs = {
            key: each for key, each in (options.inputs or {}).items() if _takes(own, key) or not _takes(other, key)
        }
        shares.append((kept, replace(options, inputs=inputs)))
    return shares


def stand_ins_from(results: Results, second: Plan) -> StandIns:
    """What was made up for the first shader, wherever the second has a resource that can take it."""
    job = results.job
    used = {
        handle: (each, each.range.slot(handle & REGISTER_MASK))
        for handle, each in results.descriptors.by_handle.items()
    }
    views = Counter(slot for _, slot in used.values())
    bindings: dict[str, object] = {}
    elements: dict[Range, object] = {}
    with np.errstate(all="ignore"):
        fresh = Descriptors(job.plan, job.grid, job.bindings)
        for handle, (descriptor, slot) in used.items():
            own, twin = descriptor.range, twin_slot(descriptor, slot, second.ranges)
            other = _range_like(own, twin, second.ranges) if twin and descriptor.bound else None
            if other is None:
                continue
            bound, is_made_up = fresh[handle].bound, slot not in job.bindings.values
            if is_made_up and not (own.properties.is_uav or own.is_single or other.is_single):
                if other not in elements:
                    elements[other] = _as_value(bound, other)
            # One value cannot stand for a place in the heap that was made up anew for each type that it is seen as.
            elif not is_made_up or views[slot] == 1:
                bindings[str(twin)] = _as_value(bound, other)
                if isinstance(bound, Buffer) and other.properties.has_counter:
                    bindings[f"{twin}.counter"] = bound.counter
    inputs = {name: array for name, array in job.inputs.given.items() if _takes(second, name)}
    return StandIns(BORROWED, _same_size(job.grid, second), lambda grid: Supplied(bindings, inputs, elements))


def twin_slot(descriptor: Descriptor, slot: Slot, ranges: Ranges) -> Slot | None:
    """Where the other shader has this resource: under its name, or else in its slot."""
    return _slot(ranges, descriptor.label) or (slot if ranges.holding(slot) else None)


def _range_like(own: Range, slot: Slot, ranges: Ranges) -> Range | None:
    """The other shader's resource at that slot, if it can take the same value."""
    form = attrgetter("kind", "is_uav", "stride", "element_type", "is_comparison_sampler")
    return next(
        (each for each in ranges.all if each.holds(slot) and form(each.properties) == form(own.properties)), None
    )


def _as_value(bound: Bound | None, other: Range) -> object:
    if bound is None or isinstance(bound, Sampler):
        return bound
    if isinstance(bound, Buffer) and other.properties.cbuffer_size > bound.size:
        return np.pad(bound.storage.bytes, (0, other.properties.cbuffer_size - bound.size))
    return bound.contents()


def _same_size(grid: Grid, plan: Plan) -> tuple[int, ...]:
    if grid.stage == "cs":
        return tuple(
            -(-threads // max(size, 1)) for threads, size in zip(grid.extent, plan.entry.thread_group, strict=True)
        )
    return grid.extent[: 2 if grid.stage == "ps" else 1]


def _slot(ranges: Ranges, key: str) -> Slot | None:
    try:
        return ranges.slot_of(key)
    except DxilError:
        return None


def _takes(plan: Plan, semantic: str) -> bool:
    return find_semantic(semantic, [row.name for row in rows_of(plan.entry.inputs).values()]) is not None
