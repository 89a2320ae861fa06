"""Bitcode.Valid for the shape of a body: terminators and dominance."""

from dxilkit.dxil.operations import operand_name
from dxilkit.ir.instructions import BasicBlock, Instruction, Phi, Terminator
from dxilkit.ir.module import Function
from dxilkit.ir.type_checks import operand_role
from dxilkit.ir.values import Value
from dxilkit.ir.wording import symbol
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Needs, check
from dxilkit.validation.rules.llvm.phis import DOMINANCE_HINT, check_phis
from dxilkit.validation.rules.llvm.validity import VALID, block_title, damaged_instructions


def _sound_bodies(ctx: Context) -> list[Function]:
    """Where a branch is damaged the graph is wrong, and findings about it would only be echoes."""
    broken = {fault.place.function for fault in ctx.module.damage() if fault.place.instruction is None}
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
        message = f"{block_title(ctx, function.blocks[sources[0]])} branches to the entry block, where nothing may lead"
        ctx.report(
            VALID,
            message,
            hint="Give the loop a header block of its own.",
            at=function.blocks[sources[0]].instructions[-1],
        )
    _check_dominance(ctx, function)
    check_phis(ctx, function)


def _blocks_are_terminated(ctx: Context, function: Function) -> bool:
    if not function.blocks:
        ctx.report(VALID, f"the body of {symbol(function)} has no blocks", at=function)
    open_blocks = [
        block
        for block in function.blocks
        if not block.instructions or not isinstance(block.instructions[-1], Terminator)
    ]
    noted = {(fault.place.function, fault.place.block) for fault in ctx.module.faults} if open_blocks else set()
    for block in open_blocks:
        if (function.name, block.index) in noted:
            continue
        hint = "End it with br, switch, ret or unreachable: blocks do not fall through."
        ctx.report(VALID, f"{block_title(ctx, block)} does not end with a terminator", hint=hint, at=block)
    return bool(function.blocks) and not open_blocks


def _check_dominance(ctx: Context, function: Function) -> None:
    """Phis are checked apart."""
    flow, damaged = ctx.control_flow(function), ctx.shared(damaged_instructions)
    # `dominates` is written out, since most values are used outside their block.
    number, last = flow.dominators.tree.number, flow.dominators.tree.last
    for block, borrowed in zip(function.blocks, ctx.inventories[function].borrowed, strict=True):
        here = number[block.index]
        missing: set[Value] = set()
        for definition in borrowed if here >= 0 else ():
            home = definition.block.index
            if not number[home] < here <= last[home]:
                missing.add(definition)
        for user in block.instructions if missing else ():
            positions = [at for at, each in enumerate(user.operands) if each in missing]
            if positions and type(user) is not Phi and user not in damaged:
                _report_undominated(ctx, user, positions[0])
                damaged.add(user)
            missing.discard(user)


def _report_undominated(ctx: Context, user: Instruction, position: int) -> None:
    definition = user.operands[position]
    assert isinstance(definition, Instruction)
    role, value = operand_role(user, position, operand_name), ctx.printer.value(definition)
    if user is definition:
        ctx.report(VALID, f"{role} is its own result, {value}; only a phi may use itself", at=user)
    elif user.block is definition.block:
        message = f"{role} is {value}, which is defined only later in the block, at instruction {definition.index}"
        ctx.report(VALID, message, hint="A definition must dominate its uses: move it above this instruction.", at=user)
    else:
        message = (
            f"{role} is {value}, from {block_title(ctx, definition.block)}, which does not dominate this use: "
            f"{block_title(ctx, user.block)} can be reached without it"
        )
        ctx.report(VALID, message, hint=DOMINANCE_HINT, at=user)
