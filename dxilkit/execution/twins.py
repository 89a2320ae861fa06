"""Giving a second shader the inputs that a first one ran on."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from dxilkit.errors import DxilError
from dxilkit.execution.bindings import plain_key
from dxilkit.execution.descriptors import Descriptor, Descriptors
from dxilkit.execution.grid import Grid
from dxilkit.execution.launch import Options, StandIns, Supplied
from dxilkit.execution.plan import Plan
from dxilkit.execution.ranges import RANGE_SHIFT, Ranges, Slot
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
    with np.errstate(all="ignore"):
        fresh = Descriptors(job.plan, job.grid, job.bindings)
        bindings: dict[str, object] = {}
        for slot, used in results.descriptors.by_slot.items():
            twin = twin_slot(used, slot, second.ranges)
            is_shared_stand_in = used.label not in results.made_up and slot not in job.bindings.values
            if twin and not is_shared_stand_in:
                bindings |= _as_bindings(fresh[used.range.number << RANGE_SHIFT | slot.register], twin, second.ranges)
    inputs = {name: array for name, array in job.inputs.given.items() if _takes(second, name)}
    return StandIns(BORROWED, _same_size(job.grid, second), lambda grid: Supplied(bindings, inputs))


def twin_slot(descriptor: Descriptor, slot: Slot, ranges: Ranges) -> Slot | None:
    """Where the other shader has this resource: under its name, or else in its slot."""
    return _slot(ranges, descriptor.label) or (slot if ranges.holding(slot) else None)


def _as_bindings(descriptor: Descriptor, slot: Slot, ranges: Ranges) -> dict[str, object]:
    bound, own = descriptor.bound, descriptor.range.properties
    others = (each.properties for each in ranges.all if each.holds(slot))
    form = own.kind, own.stride, own.element_type, own.is_comparison_sampler
    other = next((p for p in others if (p.kind, p.stride, p.element_type, p.is_comparison_sampler) == form), None)
    if bound is None or other is None:
        return {}
    if isinstance(bound, Sampler):
        return {str(slot): bound}
    if isinstance(bound, Buffer) and other.cbuffer_size > bound.size:
        return {str(slot): np.pad(bound.storage.bytes, (0, other.cbuffer_size - bound.size))}
    counter = {f"{slot}.counter": bound.counter} if isinstance(bound, Buffer) and other.has_counter else {}
    return {str(slot): bound.contents(), **counter}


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
