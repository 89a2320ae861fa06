"""Groupshared memory that threads exchange without a sync."""

from typing import cast

from dxilkit.dxil.barriers import BARRIERS
from dxilkit.ir.instructions import Call, Instruction, MemoryAccess
from dxilkit.ir.module import Function
from dxilkit.ir.types import PointerType
from dxilkit.ir.values import int_value
from dxilkit.spec.enums import AddressSpace, BarrierMode, MemoryTypeFlag
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Example, check, rule
from dxilkit.validation.rules.code.common import by_function, name_of
from dxilkit.validation.rules.hazards.divergence import group_syncs
from dxilkit.validation.rules.hazards.wording import on_line, variable_name

MISSING_BARRIER = rule(
    "Advice.MissingBarrier",
    summary="Groupshared memory that one thread writes should not be read by another without a group sync between.",
    why="Waves run in any order, so the read may see either value. It often works while the group fits in one wave.",
    fix="Call `GroupMemoryBarrierWithGroupSync()` between the two, where every thread reaches it.",
    example=Example(
        "cs_6_0",
        "RWBuffer<float> data;\ngroupshared float row[64];",
        """[numthreads(64, 1, 1)]
void main(uint lane : SV_GroupIndex) {
    row[lane] = data[lane];
    data[lane] = row[63 - lane];
}""",
        """[numthreads(64, 1, 1)]
void main(uint lane : SV_GroupIndex) {
    row[lane] = data[lane];
    GroupMemoryBarrierWithGroupSync();
    data[lane] = row[63 - lane];
}""",
    ),
)
_VERBS = {"load": "read", "store": "write"}


def _accesses(ctx: Context) -> list[tuple[Function, list[MemoryAccess]]]:
    if not any(each.type.address_space == AddressSpace.GroupShared for each in ctx.module.globals):
        return []
    found: dict[Function, list[MemoryAccess]] = {}
    for opcode in ("load", "store", "atomicrmw", "cmpxchg"):
        for access in ctx.index.by_opcode.get(opcode, ()):
            type_ = access.pointer.type if isinstance(access, MemoryAccess) else None
            if isinstance(type_, PointerType) and type_.address_space == AddressSpace.GroupShared:
                found.setdefault(access.block.function, []).append(cast(MemoryAccess, access))
    return list(found.items())


def _fences_groupshared(barrier: Call) -> bool:
    flags = {"Barrier": BarrierMode.TGSMFence, "BarrierByMemoryType": MemoryTypeFlag.GroupSharedMemory}
    return bool((int_value(barrier.operands[1]) or 0) & int(flags.get(name_of(barrier), 0)))


def _syncs(ctx: Context) -> dict[Function, dict[Instruction, bool]]:
    """With the calls of functions that have one, or that may have one in another library."""
    own = group_syncs(ctx)
    has_separate_fence = any(map(_fences_groupshared, set(ctx.index.calls(*BARRIERS)).difference(own)))
    syncs: dict[Function, dict[Instruction, bool]] = {}
    for sync in own:
        syncs.setdefault(sync.block.function, {})[sync] = has_separate_fence or _fences_groupshared(sync)
    imported = [
        each for each in ctx.index.by_callee if each.is_declaration and not each.name.startswith(("dx.op.", "llvm."))
    ]
    syncing = [*syncs, *imported]
    for callee in syncing:
        for caller, calls in by_function(ctx.index.by_callee.get(callee, ())).items():
            syncing += [] if caller in syncs else [caller]
            syncs.setdefault(caller, {}).update(dict.fromkeys(calls, True))
    return syncs


@check(MISSING_BARRIER, over=_accesses)
def sync_parts_write_and_read(ctx: Context, subject: tuple[Function, list[MemoryAccess]]) -> None:
    from dxilkit.facts.races import RaceSearch
    from dxilkit.facts.scope import Scope

    function, accesses = subject
    scope = ctx.code.shared(Scope)
    groups = [launch.group for launch in scope.of(function) if launch.group] if function in scope.intact else []
    if not groups:
        ctx.leave_unchecked("the size of the thread group is not known")
        return
    search = RaceSearch(ctx.code, function, accesses, ctx.shared(_syncs).get(function, {}))
    reported = set()
    for race in search.races(max(groups)):
        # The components of a vector, and the rounds of an unrolled loop, lack the same sync.
        if (key := (race.variable, race.later.block, race.later.opcode)) in reported:
            continue
        reported.add(key)
        first, second = (_VERBS.get(each.opcode, "update") for each in (race.earlier, race.later))
        first, second = (f"{first}s", f"{second}s") if race.is_certain else (f"can {first}", f"can {second}")
        place = f"byte {race.offset:,} of {variable_name(ctx, race.variable)}"
        message = (
            f"thread {race.threads[0]} {first} {place}{on_line(ctx, race.earlier)}, "
            f"and thread {race.threads[1]} {second} it here with no sync of groupshared memory between"
        )
        ctx.report(MISSING_BARRIER, message, at=race.later)
    if not search.is_complete:
        ctx.leave_unchecked("the function is too large or too tangled to follow its threads")
