"""Barriers and atomics."""

from dxilkit.analysis.pointers import PointerRoots
from dxilkit.dxil.barriers import ALL_MEMORY, BARRIERS, barrier_needs
from dxilkit.ir import types
from dxilkit.ir.instructions import Call, Instruction
from dxilkit.ir.module import GlobalVariable
from dxilkit.ir.types import PointerType
from dxilkit.ir.values import int_value
from dxilkit.spec.enums import AddressSpace, BarrierMode, BarrierSemanticFlag, ResourceClass
from dxilkit.validation.context import Context
from dxilkit.validation.rule import check, rule
from dxilkit.validation.rules.code.common import (
    OP_CONST,
    WRONG_FUNCTION,
    a_stage,
    constant_operand,
    name_of,
    operand_label,
    shown,
    stage_of,
    symbol,
)
from dxilkit.validation.rules.code.handles import properties_at, resource_at
from dxilkit.validation.rules.code.operation_calls import calls_of
from dxilkit.validation.subjects import instructions

NEEDS_GROUP = rule(
    "Instr.BarrierModeForNonCS",
    summary="A stage without thread groups may only fence device memory.",
    why="There is no group to wait for, and no groupshared memory to order.",
    fix="Use `DeviceMemoryBarrier()`, or move the work to a compute shader.",
)
NO_MEMORY = rule(
    "Instr.BarrierModeNoMemory",
    summary="A Barrier must fence some memory.",
    why="Waiting for the group makes nothing visible by itself, so this form is not defined.",
    fix="Add the groupshared or a UAV fence, as `GroupMemoryBarrierWithGroupSync()` does.",
)
BOTH_UAV_FENCES = rule(
    "Instr.BarrierModeUselessUGroup",
    summary="A Barrier must not have both the global and the thread group UAV fence.",
    why="They are two scopes of one fence, and the global one includes the other.",
    fix="Keep only UAVFenceGlobal (2).",
)
UNKNOWN_FLAG = rule(
    "Instr.BarrierFlagInvalid",
    summary="A barrier's memory types and semantics must use only the bits that the shader model defines.",
    why="Other bits are kept for later models, and a driver would misread or ignore them.",
    fix="Use the named flags. REORDER_SCOPE needs shader model 6.9.",
    since=(1, 8),
)
CONSTANT_FLAGS = rule(
    "Instr.BarrierNonConstantFlagArgument",
    summary="A barrier's memory types and semantics must be constants.",
    why="They decide which cache and wait instructions the driver emits.",
    fix="Pass literal flags, and branch between barriers if they must differ.",
    since=(1, 8),
)
NEEDS_NODE = rule(
    "Instr.BarrierRequiresNode",
    summary="Only a node shader may have a barrier on node records.",
    why="Node input and output memory exists only in a work graph.",
    fix="Drop NODE_INPUT_MEMORY and NODE_OUTPUT_MEMORY, or use ALL_MEMORY, which adapts to the stage.",
    since=(1, 8),
)
ATOMIC_ON_UAV = rule(
    "Instr.AtomicIntrinNonUAV",
    summary="An atomic operation on a resource needs a UAV.",
    why="It writes, and every other view is read-only.",
    fix="Declare the resource with its `RW` type.",
    since=(1, 7),
)
ATOMIC_MEMORY = rule(
    "Instr.AtomicOpNonGroupsharedOrRecord",
    summary="`atomicrmw` and `cmpxchg` work only on groupshared memory and node records.",
    why="Local and static variables belong to one thread and live in registers, which have no atomics.",
    fix="Make the variable `groupshared`, or use ordinary arithmetic.",
    aliases=("Instr.AtomicOpNonGroupshared",),
    since=(1, 7),
)
ATOMIC_ON_CONSTANT = rule(
    "Instr.AtomicConst",
    summary="An atomic instruction must not change a constant.",
    why="The compiler has already folded the constant's value into the code that reads it.",
    fix="Remove `const` from the variable.",
    since=(1, 7),
)

_MAY_HAVE_A_GROUP = ("cs", "ms", "as", "node", "lib")
_UAV_FENCES = int(BarrierMode.UAVFenceGlobal | BarrierMode.UAVFenceThreadGroup)
_FENCES = _UAV_FENCES | int(BarrierMode.TGSMFence)


@check(NEEDS_GROUP, NO_MEMORY, BOTH_UAV_FENCES, OP_CONST, over=calls_of("Barrier"))
def mode_is_meaningful(ctx: Context, call: Call) -> None:
    mode, stage = constant_operand(ctx, call, 1), stage_of(ctx, call.block.function)
    if mode is None:
        return
    if stage not in _MAY_HAVE_A_GROUP:
        if mode != BarrierMode.UAVFenceGlobal:
            ctx.report(NEEDS_GROUP, f"{a_stage(stage)} has a Barrier with the mode {BarrierMode(mode).label}", at=call)
    elif mode & _UAV_FENCES == _UAV_FENCES:
        ctx.report(BOTH_UAV_FENCES, f"the Barrier's mode is {BarrierMode(mode).label}", at=call)
    elif not mode & _FENCES:
        ctx.report(NO_MEMORY, f"the Barrier's mode is {BarrierMode(mode).label}, with no fence", at=call)


@check(UNKNOWN_FLAG, CONSTANT_FLAGS, NEEDS_NODE, NEEDS_GROUP, over=calls_of(*BARRIERS[1:]))
def flags_suit_the_shader(ctx: Context, call: Call) -> None:
    name, stage = name_of(call), stage_of(ctx, call.block.function)
    if name == "BarrierByMemoryType":
        _check_flags(ctx, call, 1, ALL_MEMORY)
    too_new = 0 if ctx.program.model_at_least(6, 9) else BarrierSemanticFlag.ReorderScope
    _check_flags(ctx, call, 2, sum(BarrierSemanticFlag) - too_new)
    needs = barrier_needs(name, call)
    if needs.node and stage not in ("node", "lib"):
        ctx.report(NEEDS_NODE, f"{name} orders node records in {a_stage(stage)}", at=call)
    if needs.group and stage not in _MAY_HAVE_A_GROUP:
        ctx.report(NEEDS_GROUP, f"{name} needs a thread group, and {a_stage(stage)} has none", at=call)


def _check_flags(ctx: Context, call: Call, position: int, known: int) -> None:
    flags, what = int_value(call.operands[position]), f"{operand_label(call, position)} of {name_of(call)}"
    if flags is None:
        ctx.report(CONSTANT_FLAGS, f"{what} is {shown(ctx, call, position)}", at=call)
    elif flags & ~known:
        ctx.report(UNKNOWN_FLAG, f"{what} has {flags & ~known:#x}, which {ctx.program.profile} lacks", at=call)


@check(ATOMIC_ON_UAV, WRONG_FUNCTION, over=calls_of("AtomicBinOp", "AtomicCompareExchange"))
def atomic_on_a_resource(ctx: Context, call: Call) -> None:
    _check_width(ctx, call, call.type)
    found = properties_at(ctx, call)
    if found and found.resource_class != ResourceClass.UAV:
        ctx.report(ATOMIC_ON_UAV, f"{name_of(call)} changes {resource_at(ctx, call)}, which is read-only", at=call)


@check(ATOMIC_MEMORY, ATOMIC_ON_CONSTANT, WRONG_FUNCTION, over=instructions("atomicrmw", "cmpxchg"))
def atomic_on_memory(ctx: Context, atomic: Instruction) -> None:
    pointer = atomic.operands[0]
    if not isinstance(pointer.type, PointerType):
        return
    _check_width(ctx, atomic, pointer.type.pointee)
    root = ctx.shared(_roots_as_dxc_finds_them).of(pointer)
    target = symbol(root) if isinstance(root, GlobalVariable) else shown(ctx, atomic, 0)
    if pointer.type.address_space not in (AddressSpace.GroupShared, AddressSpace.NodeRecord):
        message = f"{name_of(atomic)} changes {target}, in address space {pointer.type.address_space}"
        ctx.report(ATOMIC_MEMORY, message, at=atomic)
    if isinstance(root, GlobalVariable) and root.is_constant:
        ctx.report(ATOMIC_ON_CONSTANT, f"{name_of(atomic)} changes the constant {target}", at=atomic)


def _check_width(ctx: Context, atomic: Instruction, element: types.Type | None) -> None:
    if element is types.I64 and not ctx.program.model_at_least(6, 6):
        message = f"{name_of(atomic)} on 64 bits needs shader model 6.6, and the profile is {ctx.program.profile}"
        ctx.report(WRONG_FUNCTION, message, hint="Compile for 6.6, or use 32-bit atomics.", at=atomic, since=(1, 6))


def _roots_as_dxc_finds_them(ctx: Context) -> PointerRoots:
    return PointerRoots(through_constant_casts=False)
