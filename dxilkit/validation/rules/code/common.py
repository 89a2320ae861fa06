"""Rules that many operations share, and the helpers that report them."""

from collections.abc import Iterable

from dxilkit.common.phrases import listed
from dxilkit.dxil.demangle import demangle
from dxilkit.dxil.operations import operation_of
from dxilkit.ir.instructions import Call, Instruction
from dxilkit.ir.module import Function, GlobalValue
from dxilkit.ir.values import Undef, int_value
from dxilkit.spec.shader_models import STAGE_KINDS, stage_title
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Rule, rule

OP_CONST = rule(
    "Instr.OpConst",
    summary="An operand that selects a mode, mask, component or opcode must be a constant.",
    why="The driver picks a machine instruction from it when it compiles the shader, before any value is known.",
    fix="Pass a literal. To choose at run time, branch between calls that each have one.",
)
OP_CONST_RANGE = rule(
    "Instr.OpConstRange",
    summary="A signature element, resource range or register that a call names must exist.",
    why="The call is bound to a declaration by this number, and there is nothing to bind it to.",
    fix="Correct the number, or declare what it refers to.",
)
OPERAND_RANGE = rule(
    "Instr.OperandRange",
    summary="A constant row, column, vertex, stream or component must lie within what was declared.",
    why="A place outside the declaration belongs to some other value, or to nothing.",
    fix="Correct the index, or enlarge the declaration.",
)
UNINITIALIZED = rule(
    "Instr.NoReadingUninitialized",
    summary="An instruction must not compute with `undef`.",
    why="`undef` is what is left of a variable that was never given a value, and each driver makes its own guess.",
    fix="Give the variable a value on every path before it is read. `out` parameters and locals are the usual cause.",
)
WRONG_FUNCTION = rule(
    "Sm.OpcodeInInvalidFunction",
    summary="An operation must be used in the kind of function, and the shader model, that gives it meaning.",
    why="Some operations are legal for a stage in general, but only in one of its phases or from a later model.",
    fix="Move the call, or compile for a profile that has it.",
)


def name_of(instruction: Instruction) -> str:
    """`Sample` or `` `fadd` ``."""
    operation = operation_of(instruction)
    return operation.name if operation else f"`{instruction.opcode}`"


def operand_label(call: Call, position: int) -> str:
    operation = operation_of(call)
    return f"`{operation.operands[position].name}`" if operation else f"operand {position}"


def symbol(value: GlobalValue) -> str:
    return f"'{demangle(value.name)}'" if value.name else "an unnamed global"


def shown(ctx: Context, call: Instruction, position: int) -> str:
    """An operand as the listing has it."""
    return ctx.printer.value(call.operands[position])


def stage_of(ctx: Context, function: Function) -> str:
    """The stage that a function runs in, or "lib" where that is not known until linking."""
    program = ctx.program
    if not program.is_library:
        return program.stage or ""
    if entry := program.entry_of(function):
        return entry.stage
    return "hs" if program.hull_entries_of(function) else "lib"


def a_stage(stage: str) -> str:
    """`a pixel shader`, `an amplification shader`."""
    title = "library function" if stage == "lib" else stage_title(STAGE_KINDS[stage]) if stage in STAGE_KINDS else stage
    return f"{'an' if title.startswith(('a', 'i')) else 'a'} {title}"


def by_function(instructions: Iterable[Instruction]) -> dict[Function, list[Instruction]]:
    groups: dict[Function, list[Instruction]] = {}
    for instruction in instructions:
        groups.setdefault(instruction.block.function, []).append(instruction)
    return groups


def report_once(ctx: Context, broken: Rule, message: str, places: Iterable[Instruction], hint: str = "") -> None:
    """Report one cause at the first of its places in each function, and count the rest."""
    for group in by_function(places).values():
        others = f" (and at {len(group) - 1} more in this function)" if len(group) > 1 else ""
        ctx.report(broken, message + others, hint=hint, at=min(group, key=lambda each: each.index))


def constant_operand(ctx: Context, call: Call, position: int) -> int | None:
    """The operand's number, or None after reporting `OP_CONST`."""
    value = int_value(call.operands[position])
    if value is None:
        what = f"{operand_label(call, position)} of {name_of(call)}"
        ctx.report(OP_CONST, f"{what} is {shown(ctx, call, position)}, and must be a constant", at=call)
    return value


def undefined_operands(call: Call, positions: Iterable[int]) -> list[str]:
    return [operand_label(call, each) for each in positions if isinstance(call.operands[each], Undef)]


def defined_operands(call: Call, positions: Iterable[int]) -> list[str]:
    return [operand_label(call, each) for each in positions if not isinstance(call.operands[each], Undef)]


def require_defined(ctx: Context, call: Call, positions: Iterable[int]) -> None:
    if missing := undefined_operands(call, positions):
        ctx.report(UNINITIALIZED, f"{name_of(call)} gets `undef` for {listed(missing)}", at=call)
