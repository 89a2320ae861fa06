"""A function's size in a few words."""

from collections.abc import Sequence

from dxilkit.common.phrases import counted
from dxilkit.dxil.code import Code
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.intrinsics import is_debug_call
from dxilkit.ir.module import Function


def size_text(instructions: Sequence[Instruction]) -> str:
    """A call that only says where a variable is does not count as an instruction."""
    debug_calls = sum(map(is_debug_call, instructions))
    text = counted(len(instructions) - debug_calls, "instruction")
    return f"{text} and {counted(debug_calls, 'debug call')}" if debug_calls else text


def function_facts(code: Code, function: Function) -> str:
    flow = code.control_flow(function)
    facts = [counted(len(function.blocks), "block"), size_text(function.instructions)]
    if function.blocks:
        facts += [counted(len(flow.loops), "loop")] if flow.loops else []
        facts += ["irreducible"] if flow.irreducible_edges else []
    return ", ".join(facts)
