"""The calls of work graph nodes."""

from collections.abc import Callable, Container
from functools import cache

from dxilkit.analysis.graphs import DepthFirst
from dxilkit.ir.instructions import Call, Instruction
from dxilkit.ir.module import Function
from dxilkit.ir.values import Constant, Value
from dxilkit.spec.enums import NodeLaunchType
from dxilkit.validation.context import Context
from dxilkit.validation.rule import check, rule
from dxilkit.validation.rules.code.common import name_of
from dxilkit.validation.rules.code.operation_calls import calls_of

LAUNCH_MODE = rule(
    "Instr.SVConflictingLaunchMode",
    summary="A node may read only the thread and group numbers that its launch mode has.",
    why="Only a broadcasting node has a dispatch grid, and a thread node has no group at all.",
    fix="Change `NodeLaunch`, or carry the number in the input record.",
    since=(1, 8),
    applies=lambda ctx: any(entry.stage == "node" for entry in ctx.program.entries),
)
USE_AFTER_COMPLETE = rule(
    "Instr.NodeRecordHandleUseAfterComplete",
    summary="Output records must not be used after OutputComplete.",
    why="From then on they belong to the scheduler, and the next node may already be running on them.",
    fix="Make OutputComplete the last use, and call it once.",
    since=(1, 8),
)
MAYBE_AFTER_COMPLETE = rule(
    "Advice.RecordMayBeComplete",
    summary="No path should use output records after OutputComplete; DXC reports it only when every path does.",
    why=USE_AFTER_COMPLETE.why,
    fix="Call OutputComplete once, outside the branch, after the last use.",
)

_WITH_GRID = (NodeLaunchType.Broadcasting,)
_WITH_GROUP = (NodeLaunchType.Broadcasting, NodeLaunchType.Coalescing)
_SYSTEM_VALUES = {
    "ThreadId": ("SV_DispatchThreadID", _WITH_GRID),
    "GroupId": ("SV_GroupID", _WITH_GRID),
    "ThreadIdInGroup": ("SV_GroupThreadID", _WITH_GROUP),
    "FlattenedThreadIdInGroup": ("SV_GroupIndex", _WITH_GROUP),
}
# How far the advice follows control flow from one record's OutputComplete, which keeps the whole linear.
_MAX_BLOCKS_SEARCHED = 256


@check(LAUNCH_MODE, over=calls_of(*_SYSTEM_VALUES))
def launch_has_the_value(ctx: Context, call: Call) -> None:
    entry = ctx.program.entry_of(call.block.function)
    if entry and entry.stage == "node":
        semantic, launches = _SYSTEM_VALUES[name_of(call)]
        if entry.node.launch not in launches:
            message = f"{entry.name} reads {semantic}, which a {entry.node.launch.label.lower()} launch does not have"
            ctx.report(LAUNCH_MODE, message, at=call)


def _completions(ctx: Context) -> list[list[Call]]:
    by_record: dict[tuple[Function, Value], list[Call]] = {}
    for call in calls_of("OutputComplete")(ctx):
        if not isinstance(call.operands[1], Constant):
            by_record.setdefault((call.block.function, call.operands[1]), []).append(call)
    return list(by_record.values())


@check(USE_AFTER_COMPLETE, MAYBE_AFTER_COMPLETE, over=_completions)
def completion_is_the_last_use(ctx: Context, completions: list[Call]) -> None:
    record, function = completions[0].operands[1], completions[0].block.function
    first_in_block = {call.block.index: call.index for call in reversed(completions)}
    later_blocks = _blocks_after(ctx, function, list(first_in_block), record)
    users = ctx.code.uses.within(function, record)
    dominated = _strictly_dominated(ctx, function, {user.block.index for user in users}, first_in_block)
    for user in users:
        block = user.block.index
        is_certain = block in dominated or first_in_block.get(block, user.index) < user.index
        if is_certain or (block in later_blocks and user.opcode != "phi"):
            what = f"{name_of(user)} uses the records {ctx.printer.value(record)} after OutputComplete"
            broken, when = (USE_AFTER_COMPLETE, "") if is_certain else (MAYBE_AFTER_COMPLETE, " on some path")
            ctx.report(broken, what + when, at=user)


def _strictly_dominated(ctx: Context, function: Function, blocks: set[int], marked: Container[int]) -> set[int]:
    """The blocks that another, marked one of them dominates. In the tree's order, each subtree is one run."""
    flow = ctx.control_flow(function)
    found = {block for block in blocks if not flow.is_reachable(block) and block not in marked}
    reachable = sorted(filter(flow.is_reachable, blocks), key=ctx.shared(_dominator_order)(function).__getitem__)
    outermost = None
    for block in reachable:
        if outermost is not None and flow.dominators.dominates(outermost, block):
            found.add(block)
        elif block in marked:
            outermost = block
    return found


def _dominator_order(ctx: Context) -> Callable[[Function], list[int]]:
    return cache(lambda function: DepthFirst(ctx.control_flow(function).dominators.children, 0).number)


def _blocks_after(ctx: Context, function: Function, starts: list[int], record: Value) -> set[int]:
    """The blocks that can follow these before the records are allocated anew."""
    successors = ctx.control_flow(function).successors
    allocation = record.block.index if isinstance(record, Instruction) else None
    reached: set[int] = set()
    while starts and len(reached) < _MAX_BLOCKS_SEARCHED:
        fresh = [block for block in successors[starts.pop()] if block != allocation and block not in reached]
        reached.update(fresh)
        starts += fresh
    return reached
