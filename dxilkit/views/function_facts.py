"""A function's size in a few words."""

from dxilkit.common.phrases import counted
from dxilkit.dxil.code import Code
from dxilkit.ir.module import Function


def function_facts(code: Code, function: Function) -> str:
    flow = code.control_flow(function)
    facts = [counted(len(function.blocks), "block"), counted(len(function.instructions), "instruction")]
    if function.blocks:
        facts += [counted(len(flow.loops), "loop")] if flow.loops else []
        facts += ["irreducible"] if flow.irreducible_edges else []
    return ", ".join(facts)
