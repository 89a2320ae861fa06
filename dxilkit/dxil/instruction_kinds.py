"""A coarse sorting of instructions, for the instruction mix and the CFG's heat."""

from collections import Counter

from dxilkit.dxil.code import Code
from dxilkit.dxil.operations import operation_of
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.intrinsics import is_debug_call
from dxilkit.ir.type_rules import CAST_OPCODES
from dxilkit.ir.vocabulary import FLOAT_OPERATORS, INTEGER_OPERATORS

# In the order of the palette's colours.
KINDS = (
    "arithmetic",
    "resource",
    "memory",
    "control flow",
    "input and output",
    "wave and sync",
    "ray tracing",
    "other",
)
ARITHMETIC, RESOURCE, MEMORY, CONTROL_FLOW, INPUT_OUTPUT, SYNC, RAY_TRACING, OTHER = KINDS

_BY_OPCODE = {
    **dict.fromkeys(
        (*INTEGER_OPERATORS, *FLOAT_OPERATORS, "fneg", *CAST_OPCODES, "icmp", "fcmp", "select"), ARITHMETIC
    ),
    **dict.fromkeys(("alloca", "load", "store", "getelementptr", "atomicrmw", "cmpxchg"), MEMORY),
    **dict.fromkeys(("br", "switch", "ret", "phi", "unreachable"), CONTROL_FLOW),
}
_BY_OPERATION_KIND = {
    "arithmetic": ARITHMETIC,
    "resource": RESOURCE,
    "memory": MEMORY,
    "control": CONTROL_FLOW,
    "io": INPUT_OUTPUT,
    "sync": SYNC,
    "ray": RAY_TRACING,
    "other": OTHER,
}


def kind_of(instruction: Instruction) -> str:
    if instruction.opcode != "call":
        return _BY_OPCODE.get(instruction.opcode, OTHER)
    operation = operation_of(instruction)
    return _BY_OPERATION_KIND[operation.kind] if operation else OTHER


def operation_counts(code: Code) -> Counter[tuple[str, str]]:
    """By DXIL operation or LLVM opcode, and its kind. Debug calls do not count."""
    by_opcode = code.index.by_opcode
    counts = Counter({(name, kind_of(found[0])): len(found) for name, found in by_opcode.items() if name != "call"})
    for call in by_opcode.get("call", ()):
        if operation := operation_of(call):
            counts[operation.name, kind_of(call)] += 1
        elif not is_debug_call(call):
            counts["call", kind_of(call)] += 1
    return counts
