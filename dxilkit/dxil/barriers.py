"""What a barrier needs from the shader that runs it."""

from typing import NamedTuple

from dxilkit.ir.instructions import Call
from dxilkit.ir.values import int_value

BARRIERS = ("Barrier", "BarrierByMemoryType", "BarrierByMemoryHandle", "BarrierByNodeRecordHandle")

# Barrier's mode.
SYNC_THREAD_GROUP, UAV_FENCE_GLOBAL, UAV_FENCE_THREAD_GROUP, GROUPSHARED_FENCE = 1, 2, 4, 8
# The memory types of the newer barriers.
UAV_MEMORY, GROUPSHARED_MEMORY, NODE_MEMORY, ALL_MEMORY = 1, 2, 4 | 8, 15
# Their semantic flags.
GROUP_SYNC, GROUP_SCOPE, DEVICE_SCOPE, REORDER_SCOPE = 1, 2, 4, 8


class BarrierNeeds(NamedTuple):
    """`has_legacy_form` says that a plain `Barrier` can replace it when a library is linked for an older model."""

    group: bool = False
    node: bool = False
    reorder: bool = False
    has_legacy_form: bool = False


def barrier_needs(name: str, call: Call) -> BarrierNeeds:
    """For a complete call to the operation `name`, one of `BARRIERS`. A flag that is not constant asks for nothing."""
    if name == "Barrier":
        return BarrierNeeds(group=int_value(call.operands[1]) not in (None, UAV_FENCE_GLOBAL), has_legacy_form=True)
    semantics = int_value(call.operands[2]) or 0
    group, reorder = bool(semantics & (GROUP_SYNC | GROUP_SCOPE)), bool(semantics & REORDER_SCOPE)
    if name == "BarrierByNodeRecordHandle":
        return BarrierNeeds(group, node=True)
    if name == "BarrierByMemoryHandle":
        return BarrierNeeds(group, reorder=reorder)
    memory = int_value(call.operands[1]) or 0
    # "All memory" means whichever kinds the stage has, so it demands none of them.
    named = 0 if memory == ALL_MEMORY else memory
    does_something = (
        memory & GROUPSHARED_MEMORY
        or semantics & GROUP_SYNC
        or (memory & UAV_MEMORY and semantics & (GROUP_SCOPE | DEVICE_SCOPE))
    )
    is_legacy = semantics < REORDER_SCOPE and named <= UAV_MEMORY | GROUPSHARED_MEMORY and bool(does_something)
    return BarrierNeeds(group or bool(named & GROUPSHARED_MEMORY), bool(named & NODE_MEMORY), reorder, is_legacy)
