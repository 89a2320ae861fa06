"""Bitcode.Valid for the shape of a body: terminators, phis, dominance and landing pads."""

from collections import Counter
from collections.abc import Hashable

from dxilkit.analysis.inventory import in_order
from dxilkit.bitcode.type_checks import operand_role
from dxilkit.bitcode.wording import describe, symbol
from dxilkit.dxil.operations import operand_name
from dxilkit.ir.instructions import BasicBlock, Instruction, Invoke, LandingPad, Phi, Terminator
from dxilkit.ir.module import Function
from dxilkit.ir.types import ArrayType, PointerType
from dxilkit.ir.values import ConstantAggregate, ConstantExpr, ConstantFloat, ConstantInt, Undef, Value, Zero
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Needs, check
from dxilkit.validation.rules.llvm.validity import VALID, damaged_instructions

_STALE_PHI = "Whatever adds or removes an edge must update every phi in the edge's target."
_DOMINANCE = "Move the definition to a block that every path to the use goes through, or merge the values with a phi."


def _sound_bodies(ctx: Context) -> list[Function]:
    """Where a branch is damaged the graph is wrong, and findings about it would only be echoes."""
    broken = {fault.function for fault in ctx.module.damage() if fault.instruction is None}
    for instruction in ctx.shared(damaged_instructions):
        targets = instruction.targets if isinstance(instruction, Terminator) else []
        if instruction.opcode == "invalid" or not all(isinstance(target, BasicBlock) for target in targets):
            broken.add(instruction.block.function.name)
    return [function for function in ctx.module.definitions if function.name not in broken]


@check(VALID, over=_sound_bodies, needs=Needs.WHOLE_MODULE)
def body_is_well_formed(ctx: Context, function: Function) -> None:
    if not _blocks_are_terminated(ctx, function):
        return
    if sources := ctx.control_flow(function).predecessors[0]:
        message = f"{_label(ctx, function.blocks[sources[0]])} branches to the entry block, where nothing may lead"
        ctx.report(
            VALID,
            message,
            hint="Give the loop a header block of its own.",
            at=function.blocks[sources[0]].instructions[-1],
        )
    _check_dominance(ctx, function)
    for phis in ctx.shared(_phis_by_block).get(function, {}).values():
        _check_phis(ctx, phis)


def _label(ctx: Context, block: Value) -> str:
    return f"block {ctx.printer.value(block)}"


def _blocks_are_terminated(ctx: Context, function: Function) -> bool:
    if not function.blocks:
        ctx.report(VALID, f"the body of {symbol(function)} has no blocks", at=function)
    open_blocks = [
        block
        for block in function.blocks
        if not block.instructions or not isinstance(block.instructions[-1], Terminator)
    ]
    noted = {(fault.function, fault.block) for fault in ctx.module.faults} if open_blocks else set()
    for block in open_blocks:
        if (function.name, block.index) in noted:
            continue
        hint = "End it with br, switch, ret or unreachable: blocks do not fall through."
        ctx.report(VALID, f"{_label(ctx, block)} does not end with a terminator", hint=hint, at=block)
    return bool(function.blocks) and not open_blocks


def _check_dominance(ctx: Context, function: Function) -> None:
    """Phis are checked apart."""
    flow, damaged = ctx.control_flow(function), ctx.shared(damaged_instructions)
    # `dominates` is written out, since most values are used outside their block.
    number, last = flow.dominators.tree.number, flow.dominators.tree.last
    undominated: dict[Instruction, list[Instruction]] = {}
    for definition, users in ctx.inventories[function].outer_uses.items():
        if isinstance(definition, Instruction):
            home = definition.block.index
            for user in users:
                here = number[user.block.index]
                if number[home] < here <= last[home] or type(user) is Phi:
                    continue
                if here >= 0 and user not in damaged:
                    undominated.setdefault(user, []).append(definition)
    for user in in_order(undominated):
        _report_undominated(ctx, user, min(undominated[user], key=user.operands.index))
        damaged.add(user)


def _report_undominated(ctx: Context, user: Instruction, definition: Instruction) -> None:
    role, value = operand_role(user, user.operands.index(definition), operand_name), ctx.printer.value(definition)
    if user is definition:
        ctx.report(VALID, f"{role} is its own result, {value}; only a phi may use itself", at=user)
    elif user.block is definition.block:
        message = f"{role} is {value}, which is defined only later in the block, at instruction {definition.index}"
        ctx.report(VALID, message, hint="A definition must dominate its uses: move it above this instruction.", at=user)
    else:
        message = (
            f"{role} is {value}, from {_label(ctx, definition.block)}, which does not dominate this use: "
            f"{_label(ctx, user.block)} can be reached without it"
        )
        ctx.report(VALID, message, hint=_DOMINANCE, at=user)


def _phis_by_block(ctx: Context) -> dict[Function, dict[BasicBlock, list[Phi]]]:
    found: dict[Function, dict[BasicBlock, list[Phi]]] = {}
    for phi in ctx.index.by_opcode.get("phi", ()):
        if isinstance(phi, Phi):
            found.setdefault(phi.block.function, {}).setdefault(phi.block, []).append(phi)
    return found


def _incoming_edges(ctx: Context) -> dict[BasicBlock, list[Value]]:
    """Unlike a block's predecessors, these repeat: a switch may lead to one block twice."""
    edges: dict[BasicBlock, list[Value]] = {}
    for function in ctx.shared(_phis_by_block):
        for block in function.blocks:
            for target in block.successors:
                edges.setdefault(target, []).append(block)
    return edges


def _check_phis(ctx: Context, phis: list[Phi]) -> None:
    block, damaged = phis[0].block, ctx.shared(damaged_instructions)
    edges = sorted(ctx.shared(_incoming_edges).get(block, ()), key=id)
    dominates = ctx.control_flow(block.function).dominators.dominates
    has_repeats = len(set(edges)) < len(edges)
    # A block's phis usually list its edges in one order.
    accepted = edges
    for position, phi in enumerate(phis):
        if block.instructions[position] is not phi:
            message = f"this phi stands after the {block.instructions[position].opcode} in {_label(ctx, block)}"
            ctx.report(VALID, message, hint="All of a block's phis must come first.", at=phi)
            return
        if phi in damaged:
            continue
        if not edges or (phi.sources != accepted and sorted(phi.sources, key=id) != edges):
            # The block's other phis are nearly always stale in the same way.
            _report_sources(ctx, phi, edges)
            return
        accepted = phi.sources
        if has_repeats:
            _check_repeated_edges(ctx, phi)
        for slot, value in enumerate(phi.operands):
            if isinstance(value, Instruction) and value.block is not (source := accepted[slot]):
                assert isinstance(source, BasicBlock)
                if not dominates(value.block.index, source.index):
                    message = (
                        f"the phi takes {ctx.printer.value(value)} from {_label(ctx, source)}, but it is defined in "
                        f"{_label(ctx, value.block)}, which does not dominate that block"
                    )
                    ctx.report(VALID, message, hint=_DOMINANCE, at=phi)


def _check_repeated_edges(ctx: Context, phi: Phi) -> None:
    chosen: dict[Value, Value] = {}
    for value, source in zip(phi.operands, phi.sources, strict=True):
        first = chosen.setdefault(source, value)
        if first is not value and _identity(first) != _identity(value):
            message = f"the phi takes both {describe(first)} and {describe(value)} from {_label(ctx, source)}"
            ctx.report(VALID, message, hint="Two edges from one block must carry the same value.", at=phi)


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


def _exception_handling(ctx: Context) -> list[Instruction]:
    found = [*ctx.index.by_opcode.get("invoke", ()), *ctx.index.by_opcode.get("landingpad", ())]
    return [instruction for instruction in found if instruction not in ctx.shared(damaged_instructions)]


@check(VALID, over=_exception_handling, needs=Needs.WHOLE_MODULE)
def landing_pads_match_invokes(ctx: Context, instruction: Instruction) -> None:
    if isinstance(instruction, Invoke):
        unwind = instruction.targets[1]
        if isinstance(unwind, BasicBlock) and not isinstance(_first_after_phis(unwind), LandingPad):
            ctx.report(
                VALID, f"the invoke unwinds to {_label(ctx, unwind)}, which has no landingpad first", at=instruction
            )
    elif isinstance(instruction, LandingPad) and (problem := _landing_pad_problem(ctx, instruction)):
        ctx.report(VALID, f"the landingpad {problem}", at=instruction)


def _first_after_phis(block: BasicBlock) -> Instruction | None:
    return next((instruction for instruction in block.instructions if not isinstance(instruction, Phi)), None)


def _landing_pad_problem(ctx: Context, pad: LandingPad) -> str:
    block, function = pad.block, pad.block.function
    if not pad.operands and "cleanup" not in pad.flags:
        return "has no clause and is not a cleanup"
    if "personality" not in function.extra_operands:
        return "is in a function without a personality"
    if _first_after_phis(block) is not pad:
        return "is not the first instruction after its block's phis"
    for source in ctx.control_flow(function).predecessors[block.index]:
        last = function.blocks[source].instructions[-1]
        if not isinstance(last, Invoke) or last.targets[0] is block:
            return f"is reached from {_label(ctx, last.block)} by something other than an invoke's unwind edge"
    for clause, value in zip(pad.clauses, pad.operands, strict=True):
        if not isinstance(value.type, PointerType if clause == "catch" else ArrayType):
            return f"has a {clause} clause of the wrong type, {describe(value)}"
    return ""
