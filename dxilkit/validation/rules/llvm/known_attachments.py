"""Bitcode.Valid for the kinds of attachment that LLVM itself defines."""

import math
from itertools import pairwise

from dxilkit.ir import types
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.metadata import MDNode, MDTuple, MDValue
from dxilkit.ir.types import FloatType, PointerType
from dxilkit.ir.values import ConstantFloat, ConstantInt, Value
from dxilkit.ir.wording import brief
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Needs, check
from dxilkit.validation.rules.llvm.validity import VALID
from dxilkit.validation.subjects import with_attachments


@check(VALID, over=with_attachments, needs=Needs.WHOLE_MODULE)
def attachments_suit_their_instruction(ctx: Context, instruction: Instruction) -> None:
    for kind, node in (instruction.metadata or {}).items():
        if kind in _ATTACHMENT_CHECKS and (problem := _ATTACHMENT_CHECKS[kind](instruction, _wrapped_values(node))):
            ctx.report(VALID, f"!{kind} on this {instruction.opcode} {problem}", at=instruction)


def _wrapped_values(node: MDNode) -> list[Value | None]:
    operands = node.operands if isinstance(node, MDTuple) else [None]
    return [operand.value if isinstance(operand, MDValue) else None for operand in operands]


def _accuracy_problem(instruction: Instruction, values: list[Value | None]) -> str:
    if not isinstance(types.scalar_of(instruction.type), FloatType):
        return f"needs a floating-point result, not {brief(instruction.type)}"
    if len(values) != 1 or not isinstance(values[0], ConstantFloat) or not 0 < values[0].value < math.inf:
        return "must hold one positive floating-point number"
    return ""


def _range_problem(instruction: Instruction, values: list[Value | None]) -> str:
    if instruction.opcode not in ("load", "call", "invoke"):
        return "is not allowed: only loads and calls have ranges"
    bounds = [value for value in values if isinstance(value, ConstantInt) and value.type is instruction.type]
    if not values or len(values) % 2 or len(bounds) != len(values):
        return f"must hold pairs of {brief(instruction.type)} constants"
    modulus = 1 << bounds[0].type.bits
    ranges = [
        (low.signed, (high.value - low.value) % modulus) for low, high in zip(bounds[::2], bounds[1::2], strict=True)
    ]
    if not all(length for _, length in ranges):
        return "has a range whose ends are equal"
    # The last range may wrap round to the first.
    starts = [*ranges, (ranges[0][0] + modulus, 0)]
    if any(start + length >= following for (start, length), (following, _) in pairwise(starts)):
        return "must list its ranges in rising order, with a gap after each"
    return ""


def _non_null_problem(instruction: Instruction, _values: list[Value | None]) -> str:
    is_allowed = instruction.opcode == "load" and isinstance(instruction.type, PointerType)
    return "" if is_allowed else "is not allowed: it is only for loads of pointers"


_ATTACHMENT_CHECKS = {"fpmath": _accuracy_problem, "range": _range_problem, "nonnull": _non_null_problem}
