"""Bitcode.Valid for a block's phis: one value for each edge, defined before that edge is taken."""

from collections import Counter
from collections.abc import Hashable
from typing import cast

from dxilkit.ir.instructions import BasicBlock, Instruction, Phi
from dxilkit.ir.module import Function
from dxilkit.ir.values import ConstantAggregate, ConstantExpr, ConstantFloat, ConstantInt, Undef, Value, Zero
from dxilkit.ir.wording import describe
from dxilkit.validation.context import Context
from dxilkit.validation.rules.llvm.validity import VALID, block_title, damaged_instructions

_STALE_PHI = "Whatever adds or removes an edge must update every phi in the edge's target."
DOMINANCE_HINT = (
    "Move the definition to a block that every path to the use goes through, or merge the values with a phi."
)


def check_phis(ctx: Context, function: Function) -> None:
    """Of a function whose blocks all end with a terminator."""
    by_block: dict[BasicBlock, list[Phi]] = {}
    for phi in cast(list[Phi], ctx.inventories[function].by_opcode.get("phi", ())):
        by_block.setdefault(phi.block, []).append(phi)
    # Unlike a block's predecessors, these repeat: a switch may lead to one block twice.
    edges: dict[BasicBlock, list[Value]] = {block: [] for block in by_block}
    for source in function.blocks if by_block else ():
        for target in source.successors:
            if target in edges:
                edges[target].append(source)
    for block, phis in by_block.items():
        _check_block(ctx, phis, sorted(edges[block], key=id))


def _check_block(ctx: Context, phis: list[Phi], edges: list[Value]) -> None:
    block, damaged = phis[0].block, ctx.shared(damaged_instructions)
    tree = ctx.control_flow(block.function).dominators.tree
    number, last = tree.number, tree.last
    # A block's phis usually list its edges in one order.
    accepted = edges
    for position, phi in enumerate(phis):
        if block.instructions[position] is not phi:
            message = f"this phi stands after the {block.instructions[position].opcode} in {block_title(ctx, block)}"
            ctx.report(VALID, message, hint="All of a block's phis must come first.", at=phi)
            return
        if phi in damaged:
            continue
        if not edges or (phi.sources != accepted and sorted(phi.sources, key=id) != edges):
            # The block's other phis are nearly always stale in the same way.
            _report_sources(ctx, phi, edges)
            return
        accepted = phi.sources
        chosen: dict[Value, Value] = {}
        for slot, source in enumerate(phi.sources):
            assert isinstance(source, BasicBlock)
            value = phi.operands[slot]
            first = chosen.setdefault(source, value)
            if first is not value and _identity(first) != _identity(value):
                message = f"the phi takes both {describe(first)} and {describe(value)} from {block_title(ctx, source)}"
                ctx.report(VALID, message, hint="Two edges from one block must carry the same value.", at=phi)
            elif isinstance(value, Instruction) and value.block is not source:
                home, edge = value.block.index, number[source.index]
                if edge >= 0 and not number[home] <= edge <= last[home]:
                    _report_undominated(ctx, phi, value, source)


def _report_undominated(ctx: Context, phi: Phi, value: Instruction, source: BasicBlock) -> None:
    message = (
        f"the phi takes {ctx.printer.value(value)} from {block_title(ctx, source)}, but it is defined in "
        f"{block_title(ctx, value.block)}, which does not dominate that block"
    )
    ctx.report(VALID, message, hint=DOMINANCE_HINT, at=phi)


def _identity(value: Value) -> Hashable:
    """Equal constants need not be one object."""
    if isinstance(value, ConstantInt):
        return value.type, value.value
    if isinstance(value, ConstantFloat):
        return value.type, value.bits
    if isinstance(value, ConstantAggregate | ConstantExpr):
        return value.type, getattr(value, "opcode", ""), *map(_identity, value.operands)
    return (value.type, isinstance(value, Zero)) if isinstance(value, Undef | Zero) else value


def _report_sources(ctx: Context, phi: Phi, edges: list[Value]) -> None:
    listed, actual = Counter(phi.sources), Counter(edges)
    missing, extra = (
        sorted(ctx.printer.value(block) for block in blocks) for blocks in (actual - listed, listed - actual)
    )
    problems = [
        *([f"has no value for the edge from {', '.join(missing[:5])}"] if missing else []),
        *([f"has a value from {', '.join(extra[:5])}, with no edge of its own to this block"] if extra else []),
    ]
    ctx.report(VALID, f"the phi {' and '.join(problems) or 'has no incoming values'}", hint=_STALE_PHI, at=phi)
