"""Pairing the instructions of a shader's module with those of its debug module."""

from dxilkit.ir.instructions import Call, Instruction
from dxilkit.ir.module import Function


def is_debug_call(instruction: Instruction) -> bool:
    callee = instruction.callee if isinstance(instruction, Call) else None
    return isinstance(callee, Function) and callee.name.startswith("llvm.dbg.")


def twin_instructions(function: Function, debug: Function) -> dict[int, Instruction]:
    """By index in `function`. Empty unless the two differ only by debug calls."""
    own, theirs = ([each for each in body.instructions if not is_debug_call(each)] for body in (function, debug))
    if len(own) != len(theirs):
        return {}
    return {instruction.index: twin for instruction, twin in zip(own, theirs, strict=True)}
