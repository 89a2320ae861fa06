"""Metadata that is attached to instructions."""

from collections.abc import Callable
from typing import NamedTuple

from dxilkit.ir import types
from dxilkit.ir.instructions import Instruction, Terminator
from dxilkit.ir.intrinsics import is_debug_call
from dxilkit.ir.metadata import MDNode, MDString, MDTuple, MDValue, Metadata
from dxilkit.ir.values import int_value
from dxilkit.spec.enums import ControlFlowHint
from dxilkit.spec.flags import Feature, features_of
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Rule, check, rule
from dxilkit.validation.rules.code.common import name_of, report_once
from dxilkit.validation.rules.metadata import USED, VALUE_RANGE, WELL_FORMED
from dxilkit.validation.subjects import with_attachments

HINT_ON_BRANCH = rule(
    "Meta.ControlFlowHintNotOnControlFlow",
    summary="A control flow hint must be attached to the instruction that ends a block.",
    why="The driver looks for it only on the branch that it is about.",
    fix="Move `!dx.controlflow.hints` to the `br` or `switch`, or remove it.",
)
KNOWN_HINT = rule(
    "Meta.InvalidControlFlowHint",
    summary="A control flow hint must be branch (1), flatten (2) or forcecase (5).",
    why="Drivers know no others. Loop hints travel in `!llvm.loop`.",
    fix="Remove the hint, or the `[call]` attribute that made it.",
)
BRANCH_OR_FLATTEN = rule(
    "Meta.BranchFlatten",
    summary="A branch must not be marked both `[branch]` and `[flatten]`.",
    why="One asks for a real jump, and the other for both sides to run.",
    fix="Keep one of the two attributes.",
)
FORCECASE_ON_SWITCH = rule(
    "Meta.ForceCaseOnSwitch",
    summary="Only a `switch` may be marked `[forcecase]`.",
    why="It asks for a jump table, which a two-way branch does not have.",
    fix="Remove the attribute, or use `[branch]`.",
)
PRECISE_MIN_PRECISION = rule(
    "Instr.MinPrecisionNotPrecise",
    summary="An instruction that is `precise` must not have a minimum-precision operand.",
    why="`precise` promises the same result everywhere, and minimum precision lets the driver choose the width.",
    fix="Use `float`, compile with `-enable-16bit-types`, or drop `precise`.",
)

_HINTS = (ControlFlowHint.Branch, ControlFlowHint.Flatten, ControlFlowHint.ForceCase)
_UNROLL_HINTS = ("llvm.loop.unroll.full", "llvm.loop.unroll.disable", "llvm.loop.unroll.count")
_KNOWN_KINDS = frozenset(
    (
        "dx.controlflow.hints",
        "dx.precise",
        "dx.nonuniform",
        "llvm.loop",
        "tbaa",
        "range",
        "noalias",
        "alias.scope",
        "dbg",
    )
)


class Attachment(NamedTuple):
    """One node under one kind, with every instruction that has it."""

    kind: str
    node: MDNode
    places: list[Instruction]


def _all_attachments(ctx: Context) -> list[Attachment]:
    places: dict[tuple[str, MDNode], list[Instruction]] = {}
    for instruction in with_attachments(ctx):
        for item in (instruction.metadata or {}).items():
            places.setdefault(item, []).append(instruction)
    return [Attachment(kind, node, found) for (kind, node), found in places.items()]


def _attachments(kind: str) -> Callable[[Context], list[Attachment]]:
    return lambda ctx: [each for each in ctx.shared(_all_attachments) if each.kind == kind]


def _operands(node: Metadata | None) -> list[Metadata | None]:
    return node.operands if isinstance(node, MDTuple) else []


def _number(operand: Metadata | None) -> int | None:
    return int_value(operand.value) if isinstance(operand, MDValue) else None


def _report(ctx: Context, broken: Rule, attachment: Attachment, problem: str, hint: str = "") -> None:
    what = f"`!{attachment.kind} {ctx.printer.metadata(attachment.node)}`"
    report_once(ctx, broken, f"{what} {problem}", attachment.places, hint)


@check(USED, over=lambda ctx: ctx.shared(_all_attachments))
def kind_is_known(ctx: Context, attachment: Attachment) -> None:
    leaves_with_debug_info = not ctx.is_assembled and all(
        isinstance(place, Instruction) and is_debug_call(place) for place in attachment.places
    )
    if attachment.kind not in _KNOWN_KINDS and not leaves_with_debug_info:
        _report(ctx, USED, attachment, "is of a kind that DXIL does not have", "Remove the attachment.")


@check(
    HINT_ON_BRANCH,
    KNOWN_HINT,
    BRANCH_OR_FLATTEN,
    FORCECASE_ON_SWITCH,
    WELL_FORMED,
    over=_attachments("dx.controlflow.hints"),
)
def hints_suit_their_branch(ctx: Context, attachment: Attachment) -> None:
    strays = [each for each in attachment.places if not isinstance(each, Terminator)]
    report_once(ctx, HINT_ON_BRANCH, "a control flow hint is on an instruction that does not branch", strays)
    attachment = attachment._replace(places=[each for each in attachment.places if isinstance(each, Terminator)])
    hints = [_number(operand) for operand in _operands(attachment.node)[2:]]
    for hint in hints:
        if hint is None:
            _report(ctx, WELL_FORMED, attachment, "has a hint that is not an integer")
        elif hint not in _HINTS:
            _report(ctx, KNOWN_HINT, attachment, f"has the hint {hint}: {ControlFlowHint(hint).label}")
    if ControlFlowHint.Branch in hints and ControlFlowHint.Flatten in hints:
        _report(ctx, BRANCH_OR_FLATTEN, attachment, "asks both to branch and to flatten")
    if ControlFlowHint.ForceCase in hints:
        branches = [each for each in attachment.places if each.opcode != "switch"]
        report_once(ctx, FORCECASE_ON_SWITCH, "the forcecase hint is on an instruction that is no `switch`", branches)


def _check_flag(ctx: Context, attachment: Attachment, allowed: tuple[int, ...]) -> int | None:
    """The number in a node that must hold just one."""
    operands = _operands(attachment.node)
    value = _number(operands[0]) if len(operands) == 1 else None
    if value is None:
        _report(ctx, WELL_FORMED, attachment, "must hold exactly one integer", "Write it as `!{i32 1}`.")
    elif value not in allowed:
        _report(ctx, VALUE_RANGE, attachment, f"holds {value}", "Write it as `!{i32 1}`.")
    return value


def _precise_under_min_precision(ctx: Context) -> list[Attachment]:
    return _attachments("dx.precise")(ctx) if Feature.MinimumPrecision in features_of(ctx.program.flags) else []


@check(PRECISE_MIN_PRECISION, WELL_FORMED, VALUE_RANGE, over=_precise_under_min_precision)
def precise_operands_have_a_width(ctx: Context, attachment: Attachment) -> None:
    if _check_flag(ctx, attachment, (0, 1)) != 1:
        return
    for instruction in attachment.places:
        if narrow := [each for each in instruction.operands if each.type in (types.HALF, types.I16)]:
            message = (
                f"{name_of(instruction)} is precise, and {ctx.printer.typed_value(narrow[0])} is minimum-precision"
            )
            ctx.report(PRECISE_MIN_PRECISION, message, at=instruction)


@check(USED, WELL_FORMED, VALUE_RANGE, over=_attachments("dx.nonuniform"))
def nonuniform_marks_an_index(ctx: Context, attachment: Attachment) -> None:
    if not ctx.program.is_library:
        _report(ctx, USED, attachment, "is only for libraries", "Set the handle's `nonUniformIndex` operand instead.")
    if strays := [each for each in attachment.places if each.opcode != "getelementptr"]:
        hint = "Attach it to the `getelementptr` that indexes the resource array."
        _report(ctx, WELL_FORMED, attachment._replace(places=strays), "is not on a `getelementptr`", hint)
    _check_flag(ctx, attachment, (1,))


def _walked_nodes(ctx: Context) -> set[tuple[str, Metadata | None]]:
    """Chains share their tails and may be cyclic, so each node is judged once."""
    return set()


def _check_chain(ctx: Context, attachment: Attachment, step: Callable[[MDNode], MDNode | str | None]) -> None:
    """`step` gives the next node, what is wrong with this one, or None at a sound end."""
    walked = ctx.shared(_walked_nodes)
    found: MDNode | str | None = attachment.node
    while isinstance(found, MDNode) and (attachment.kind, found) not in walked:
        walked.add((attachment.kind, found))
        found = step(found)
    if isinstance(found, str):
        _report(ctx, WELL_FORMED, attachment, found, "Correct the attachment or remove it: it is only a hint.")


@check(WELL_FORMED, over=_attachments("tbaa"))
def alias_type_leads_to_a_root(ctx: Context, attachment: Attachment) -> None:
    _check_chain(ctx, attachment, _alias_parent)


def _alias_parent(node: MDNode) -> MDNode | str | None:
    match _operands(node):
        case [MDString()]:
            return None
        case [_, MDNode() as parent]:
            return parent
        case [_, MDNode() as parent, flag] if _number(flag) in (0, 1):
            return parent
    return "leads to a node that is neither a lone name, nor a name, a parent and an optional 0 or 1"


@check(WELL_FORMED, over=_attachments("llvm.loop"))
def loop_has_one_unroll_hint(ctx: Context, attachment: Attachment) -> None:
    _check_chain(ctx, attachment, _inner_loop)


def _inner_loop(node: MDNode) -> MDNode | str | None:
    operands = _operands(node)
    if len(operands) not in (1, 2) or operands[0] is not node:
        return "must hold itself and then at most one hint"
    if len(operands) == 1:
        return None
    hint = operands[1]
    match _operands(hint):
        case [first, *_] if first is hint and isinstance(hint, MDNode):
            return hint
        case [MDString(text="llvm.loop.unroll.count"), *counts]:
            return None if len(counts) == 1 and _number(counts[0]) is not None else "has no integer for its count"
        case [MDString(text=name)] | [MDString(text=name), _] if name in _UNROLL_HINTS:
            return None
    return f"has a hint other than {', '.join(_UNROLL_HINTS)}"
