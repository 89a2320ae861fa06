"""Naming instructions, with their HLSL lines, in a chain of cause."""

from typing import TYPE_CHECKING

from dxilkit.dxil.debug import source_location
from dxilkit.dxil.demangle import demangle
from dxilkit.dxil.operations import operation_of
from dxilkit.dxil.twins import Twins
from dxilkit.ir.instructions import Instruction, Terminator
from dxilkit.ir.module import GlobalVariable
from dxilkit.ir.types import VOID
from dxilkit.ir.values import Value
from dxilkit.validation.context import Context

if TYPE_CHECKING:
    from dxilkit.facts.causes import Causes, Step

_LONGEST_CHAIN = 5


def _twins(ctx: Context) -> Twins | None:
    return Twins(ctx.code, ctx.debug) if ctx.debug else None


def named(ctx: Context, instruction: Instruction) -> str:
    """`` `%5` (line 12) `` or `the branch (line 7)`."""
    if instruction.type is not VOID:
        name = f"`{ctx.printer.value(instruction)}`"
    elif isinstance(instruction, Terminator) and instruction.opcode != "ret":
        name = f"the branch of `{ctx.printer.block_label(instruction.block)}`"
    else:
        operation = operation_of(instruction)
        name = f"the {operation.name if operation else 'return' if instruction.opcode == 'ret' else instruction.opcode}"
    return name + on_line(ctx, instruction)


def on_line(ctx: Context, instruction: Instruction) -> str:
    """` (line 12)`, or "" without debug info."""
    twins = ctx.shared(_twins)
    twin = twins.find(instruction.block.function.name, instruction.index) if twins else None
    place = source_location(twin or instruction)
    return f" (line {place.line})" if place else ""


def variable_name(ctx: Context, root: Value) -> str:
    return f"'{demangle(root.name)}'" if isinstance(root, GlobalVariable) else f"`{ctx.printer.value(root)}`"


def chain_text(ctx: Context, causes: "Causes", steps: "list[Step]") -> str:
    """`A depends on B, which is SV_GroupIndex ...`. Plain arithmetic on the way is left out."""
    source = causes.source(steps[0].instruction)
    kept = [
        position
        for position, (instruction, reason) in enumerate(steps)
        if instruction is not source and (position == 0 or reason != "depends on")
    ][:_LONGEST_CHAIN]
    links = []
    for position in kept:
        instruction, reason = steps[position]
        is_direct = position + 1 in kept or (position + 1 < len(steps) and steps[position + 1].instruction is source)
        links.append((named(ctx, instruction), reason if is_direct else "depends on"))
    first, *others = [*links, (named(ctx, source), causes.reason(source))]
    return " ".join([*first, *(f"{name}, which {reason}" for name, reason in others)])
