"""Variables that are used before they are given a value."""

from dxilkit.common.phrases import first_few
from dxilkit.dxil.operations import OUTPUT_STORES, PATCH_STORES, operand
from dxilkit.ir.instructions import Alloca, BasicBlock, Instruction, Phi
from dxilkit.ir.module import Function
from dxilkit.ir.types import FloatType, IntType, scalar_of
from dxilkit.ir.values import Undef
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Example, check, rule
from dxilkit.validation.rules.code.common import by_function, report_once
from dxilkit.validation.rules.hazards.wording import named
from dxilkit.validation.subjects import definitions

UNDEFINED_VALUE = rule(
    "Advice.UndefinedValue",
    summary="`undef` should not reach an output, a store or a branch.",
    why="It is a variable that has no value on some path. DXC refuses only direct uses, and drivers fill in anything.",
    fix="Initialize the variable. A parameter that is read before it is written must be `inout`, not `out`.",
    example=Example(
        "ps_6_0",
        "float4 lamps[8];\nuint count;",
        """float4 main() : SV_Target {
    float4 light;
    for (uint i = 0; i < count; i++) light += lamps[i];
    return light;
}""",
        """float4 main() : SV_Target {
    float4 light = 0;
    for (uint i = 0; i < count; i++) light += lamps[i];
    return light;
}""",
    ),
)


@check(UNDEFINED_VALUE, over=definitions)
def undef_does_no_harm(ctx: Context, function: Function) -> None:
    inventory = ctx.inventories[function]
    undefs = [each for each in inventory.unusual_inputs if isinstance(each, Undef)]
    numbers = [each for each in undefs if isinstance(scalar_of(each.type), IntType | FloatType)]
    users = inventory.plain_users_of(numbers)
    outputs = ctx.shared(_undefined_outputs).get(function, [])
    direct = [*outputs, *(each for each in users if _is_direct_harm(ctx, each))]
    report_once(ctx, UNDEFINED_VALUE, "this takes `undef`: a variable that is never given a value", direct)
    starts = [each for each in users if each.opcode in ("phi", "select")]
    starts += [load for each in inventory.by_opcode.get("alloca", ()) for load in _loads_of_nothing(ctx, each)]
    if starts:
        _follow(ctx, starts)


def _undefined_outputs(ctx: Context) -> dict[Function, list[Instruction]]:
    return by_function(
        call for call in ctx.index.calls(*OUTPUT_STORES, *PATCH_STORES) if isinstance(operand(call, "value"), Undef)
    )


def _is_direct_harm(ctx: Context, user: Instruction) -> bool:
    """A branch on `undef` itself is an error already."""
    return user.opcode == "store" and not isinstance(ctx.code.pointer_roots.of(user.operands[1]), Alloca)


def _loads_of_nothing(ctx: Context, alloca: Instruction) -> list[Instruction]:
    from dxilkit.facts.memory import Memory

    variable = ctx.code.shared(Memory).variable_of(alloca)
    return [] if variable.writes or variable.escapes else variable.reads


def _follow(ctx: Context, starts: list[Instruction]) -> None:
    from dxilkit.facts.scope import Scope
    from dxilkit.facts.undefined import UndefinedFlow

    if starts[0].block.function not in ctx.code.shared(Scope).intact:
        return
    flow = UndefinedFlow(ctx.code)
    reported: set[BasicBlock] = set()
    harmed: set[BasicBlock] = set()
    for start in starts:
        # The components of a vector come through one block.
        path = None if start.block in reported else flow.path_from(start)
        if path and path[-1].block not in harmed:
            reported.add(start.block)
            harmed.add(path[-1].block)
            between = [named(ctx, each) for each in path[1:-1]]
            through = f", and reaches this through {first_few(between, 3)}" if between else ", and reaches this"
            ctx.report(UNDEFINED_VALUE, f"{named(ctx, start)} {_why_undefined(ctx, start)}{through}", at=path[-1])


def _why_undefined(ctx: Context, start: Instruction) -> str:
    if not isinstance(start, Phi):
        return "may select `undef`" if start.opcode == "select" else "loads from an array to which nothing is stored"
    arms = zip(start.operands, start.sources, strict=True)
    sources = [source for value, source in arms if isinstance(value, Undef) and isinstance(source, BasicBlock)]
    labels = [f"`{ctx.printer.block_label(each)}`" for each in sources]
    return f"is `undef` when the code comes from {first_few(labels, 2)}"
