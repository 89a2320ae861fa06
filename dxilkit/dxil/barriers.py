"""What a barrier needs from the shader that runs it."""

from functools import lru_cache
from typing import NamedTuple

from dxilkit.ir.instructions import Call
from dxilkit.ir.values import int_value
from dxilkit.spec.enums import BarrierMode
from dxilkit.spec.enums import BarrierSemanticFlag as Semantic
from dxilkit.spec.enums import MemoryTypeFlag as Memory

BARRIERS = ("Barrier", "BarrierByMemoryType", "BarrierByMemoryHandle", "BarrierByNodeRecordHandle")
ALL_MEMORY = sum(Memory)


class BarrierNeeds(NamedTuple):
    """`has_legacy_form` says that a plain `Barrier` can replace it when a library is linked for an older model."""

    group: bool = False
    node: bool = False
    reorder: bool = False
    has_legacy_form: bool = False


def barrier_needs(name: str, call: Call) -> BarrierNeeds:
    """For a complete call to the operation `name`, one of `BARRIERS`. A flag that is not constant asks for nothing."""
    if name == "Barrier":
        mode = int_value(call.operands[1])
        return BarrierNeeds(group=mode not in (None, BarrierMode.UAVFenceGlobal), has_legacy_form=True)
    return _needs_of_flags(name, int_value(call.operands[1]) or 0, int_value(call.operands[2]) or 0)


@lru_cache(maxsize=256)
def _needs_of_flags(name: str, memory: int, semantics: int) -> BarrierNeeds:
    group = bool(semantics & (Semantic.GroupSync | Semantic.GroupScope))
    reorder = bool(semantics & Semantic.ReorderScope)
    if name == "BarrierByNodeRecordHandle":
        return BarrierNeeds(group, node=True)
    if name == "BarrierByMemoryHandle":
        return BarrierNeeds(group, reorder=reorder)
    # "All memory" means whichever kinds the stage has, so it demands none of them.
    named = 0 if memory == ALL_MEMORY else memory
    has_effect = (
        memory & Memory.GroupSharedMemory
        or semantics & Semantic.GroupSync
        or (memory & Memory.UavMemory and semantics & (Semantic.GroupScope | Semantic.DeviceScope))
    )
    return BarrierNeeds(
        group=group or bool(named & Memory.GroupSharedMemory),
        node=bool(named & (Memory.NodeInputMemory | Memory.NodeOutputMemory)),
        reorder=reorder,
        has_legacy_form=bool(has_effect) and semantics < Semantic.ReorderScope and named < Memory.NodeInputMemory,
    )
