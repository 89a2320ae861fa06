"""The part of LLVM's instruction set that DXIL has, and where `undef` may appear in it."""

from collections.abc import Callable

from dxilkit.dxil.operations import is_operation_function
from dxilkit.dxil.overloads import is_result_struct
from dxilkit.ir.instructions import Call, Instruction
from dxilkit.ir.module import Function
from dxilkit.ir.types import Type
from dxilkit.ir.values import ConstantExpr, Poison, Undef, Value
from dxilkit.validation.context import Context
from dxilkit.validation.rule import check, rule
from dxilkit.validation.rules.code.common import UNINITIALIZED, name_of, report_once
from dxilkit.validation.subjects import instructions

ALLOWED = rule(
    "Instr.Allowed",
    summary="Only the LLVM instructions that DXIL includes may be used.",
    why="GPUs have no exceptions, indirect branches or pointer arithmetic, and drivers translate only this subset.",
    fix="Lower the instruction before writing DXIL.",
)
EXTRACT_VALUE = rule(
    "Instr.ExtractValue",
    summary="`extractvalue` may only take apart the result of an operation or of `cmpxchg`.",
    why="Other structs and arrays are not values in DXIL: they are split into scalars or kept in memory.",
    fix="Address the member with `getelementptr` and load it.",
)

Group = tuple[str, list[Instruction]]

_VECTOR_OPCODES = ("extractelement", "insertelement", "shufflevector")
_REPLACEMENTS = {
    "fence": "Use the Barrier operation.",
    "insertvalue": "Keep the members as separate values, or store them to memory.",
    "unreachable": "End the block with `ret`. In HLSL, look for a path that reads an unset value or has no `return`.",
    **dict.fromkeys(("ptrtoint", "inttoptr"), "Compute addresses with `getelementptr`."),
    **dict.fromkeys(("indirectbr", "invoke", "resume", "landingpad", "va_arg", "fneg", "freeze"), ""),
}
# The one operand that may be `undef`.
_MAY_BE_UNDEFINED = {"insertelement": 0, "shufflevector": 1, "store": 0}


def _is_library_like(ctx: Context) -> bool:
    return ctx.program.stage in ("lib", "ms", "as")


def _refusal(ctx: Context, opcode: str) -> str | None:
    """None if the profile has the instruction, and otherwise what to do."""
    if opcode in _VECTOR_OPCODES and not _is_library_like(ctx) and not ctx.program.model_at_least(6, 9):
        return "Split the vector into scalars, or compile for shader model 6.9."
    return _REPLACEMENTS.get(opcode)


def plain_instructions(ctx: Context) -> list[Group]:
    """By opcode, the instructions that DXIL has, except for calls."""
    return ctx.shared(_find_plain_instructions)


def _find_plain_instructions(ctx: Context) -> list[Group]:
    groups = ctx.index.by_opcode.items()
    return [(opcode, group) for opcode, group in groups if opcode != "call" and _refusal(ctx, opcode) is None]


def by_type(group: list[Instruction], types: list[Type]) -> dict[Type, list[Instruction]]:
    """`types` has one for each instruction."""
    found: dict[Type, list[Instruction]] = {type_: [] for type_ in types}
    for instruction, type_ in zip(group, types, strict=True):
        found[type_].append(instruction)
    return found


def with_operand(group: list[Instruction], wanted: Callable[[Value], object]) -> list[Instruction]:
    return [instruction for instruction in group if any(map(wanted, instruction.operands))]


@check(ALLOWED, over=lambda ctx: ctx.index.by_opcode.items())
def opcode_is_in_dxil(ctx: Context, subject: Group) -> None:
    opcode, group = subject
    if opcode == "call" and len(group) > sum(map(len, ctx.index.by_callee.values())):
        indirect = [call for call in group if isinstance(call, Call) and not isinstance(call.callee, Function)]
        report_once(ctx, ALLOWED, "the call is not to a named function", indirect, "Call the function directly.")
    if (hint := _refusal(ctx, opcode)) is not None:
        if opcode == "unreachable" and _is_library_like(ctx):
            group = [each for each in group if not _follows_the_end(each)]
        report_once(ctx, ALLOWED, f"{ctx.program.profile} has no `{opcode}` instruction", group, hint)


def _follows_the_end(instruction: Instruction) -> bool:
    """Whether it comes right after an operation that ends the shader, such as IgnoreHit."""
    before = instruction.block.instructions[-2:-1]
    callee = before[0].callee if before and isinstance(before[0], Call) else None
    return isinstance(callee, Function) and is_operation_function(callee) and bool(callee.attributes.find("noreturn"))


def _users_of_undef(ctx: Context) -> dict[str, list[Instruction]]:
    """By opcode, those of `plain_instructions` with an operand that is `undef` or is computed from it."""
    found: dict[str, list[Instruction]] = {}
    for inventory in ctx.inventories.values():
        undefined = [
            each
            for each in inventory.unusual_inputs
            if isinstance(each, Undef) or (type(each) is ConstantExpr and _is_made_of_undef(each))
        ]
        for user in inventory.plain_users_of(undefined):
            found.setdefault(user.opcode, []).append(user)
    return found


@check(UNINITIALIZED, over=plain_instructions)
def operands_are_defined(ctx: Context, subject: Group) -> None:
    opcode = subject[0]
    group = ctx.shared(_users_of_undef).get(opcode, [])
    if opcode != "phi":
        exempt = _MAY_BE_UNDEFINED.get(opcode)
        for instruction in group:
            operands = instruction.operands
            allowed = operands[exempt].type if exempt is not None and isinstance(operands[exempt], Undef) else None
            if refused := [each for each in operands if isinstance(each, Undef) and each.type is not allowed]:
                what = "`poison`, which DXC reads as `undef`" if isinstance(refused[0], Poison) else "`undef`"
                ctx.report(UNINITIALIZED, f"an operand of {name_of(instruction)} is {what}", at=instruction)
    for instruction in with_operand(group, _is_made_of_undef):
        ctx.report(UNINITIALIZED, f"a constant in {name_of(instruction)} is computed from `undef`", at=instruction)


def _is_made_of_undef(value: Value) -> bool:
    return isinstance(value, ConstantExpr) and any(isinstance(operand, Undef) for operand in value.operands)


def _extractions(ctx: Context) -> list[list[Instruction]]:
    found = instructions("extractvalue")(ctx)
    return [found] if found else []


@check(EXTRACT_VALUE, over=_extractions)
def aggregate_is_a_result(ctx: Context, extractions: list[Instruction]) -> None:
    types = [each.operands[0].type for each in extractions]
    others = {type_ for type_ in set(types) if not is_result_struct(type_, not ctx.program.uses_min_precision)}
    for type_, group in by_type(extractions, types).items() if others else ():
        if type_ in others:
            refused = [each for each in group if not _reads_cmpxchg(each)]
            report_once(ctx, EXTRACT_VALUE, f"`extractvalue` takes apart a {ctx.printer.type(type_)}", refused)


def _reads_cmpxchg(extraction: Instruction) -> bool:
    aggregate = extraction.operands[0]
    return isinstance(aggregate, Instruction) and aggregate.opcode == "cmpxchg"
