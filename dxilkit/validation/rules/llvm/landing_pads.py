"""Bitcode.Valid for invokes and landing pads."""

from dxilkit.ir.instructions import BasicBlock, Instruction, Invoke, LandingPad, Phi
from dxilkit.ir.types import ArrayType, PointerType
from dxilkit.ir.wording import describe
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Needs, check
from dxilkit.validation.rules.llvm.validity import VALID, block_title, damaged_instructions


def _exception_handling(ctx: Context) -> list[Instruction]:
    found = [*ctx.index.by_opcode.get("invoke", ()), *ctx.index.by_opcode.get("landingpad", ())]
    return [instruction for instruction in found if instruction not in ctx.shared(damaged_instructions)]


@check(VALID, over=_exception_handling, needs=Needs.WHOLE_MODULE)
def landing_pads_match_invokes(ctx: Context, instruction: Instruction) -> None:
    if isinstance(instruction, Invoke):
        unwind = instruction.targets[1]
        if isinstance(unwind, BasicBlock) and not isinstance(_first_after_phis(unwind), LandingPad):
            ctx.report(
                VALID,
                f"the invoke unwinds to {block_title(ctx, unwind)}, which has no landingpad first",
                at=instruction,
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
            return f"is reached from {block_title(ctx, last.block)} by something other than an invoke's unwind edge"
    for clause, value in zip(pad.clauses, pad.operands, strict=True):
        if not isinstance(value.type, PointerType if clause == "catch" else ArrayType):
            return f"has a {clause} clause of the wrong type, {describe(value)}"
    return ""
