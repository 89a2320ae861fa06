"""Bitcode.Valid: the faults that the readers noted. The verifier's checks are in the files beside this one."""

from dxilkit.errors import Fault
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.module import Module
from dxilkit.ir.values import Value
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Needs, check, rule
from dxilkit.validation.subjects import the_module

VALID = rule(
    "Bitcode.Valid",
    summary="The module must be well-formed LLVM 3.7: readable records, matching types, and values defined before use.",
    why="Every driver reads DXIL with an LLVM 3.7 reader and trusts LLVM's invariants. When they are broken DXC says "
    "only 'Invalid record', 'Malformed block' or that the module is invalid, and a driver may crash.",
    fix="This is a bug in the compiler or tool that wrote the module, unless the file was damaged afterwards. "
    "Reword the source at that place to avoid it, and report the finding to the compiler's authors.",
)
TOLERATED = rule(
    "Advice.ToleratedBitcode",
    summary="The module should hold nothing that DXC's reader silently skips or replaces.",
    why="DXC reads an unknown constant as undef, ignores unknown records, and does not use most block lengths. "
    "The shader then means something other than its writer intended, or other readers refuse it.",
    fix="Make the writer emit only what LLVM 3.7 has.",
)


@check(VALID, TOLERATED, over=the_module, needs=Needs.MODULE)
def readers_noted_no_fault(ctx: Context, module: Module) -> None:
    module.load_bodies()
    for fault in sorted(module.faults, key=_place):
        ctx.report(TOLERATED if fault.is_tolerated else VALID, fault.message, hint=fault.hint, at=fault)


def _place(fault: Fault) -> tuple[int, int]:
    return fault.place.bit or fault.place.line or 0, fault.place.column or 0


def damaged_instructions(ctx: Context) -> set[Instruction]:
    """Those that have a finding already, which the verifier leaves alone. Use through `ctx.shared`."""
    places = {(fault.place.function, fault.place.instruction) for fault in ctx.module.damage()}
    names = {name for name, _ in places}
    return {
        instruction
        for function in ctx.module.functions
        if function.name in names
        for instruction in function.instructions
        if (function.name, instruction.index) in places
    }


def block_title(ctx: Context, block: Value) -> str:
    return f"block {ctx.printer.value(block)}"
