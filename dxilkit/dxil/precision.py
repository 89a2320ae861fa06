"""Which instructions HLSL's `precise` keeps from being reordered or fused."""

from dxilkit.ir.instructions import Instruction
from dxilkit.ir.metadata import MDNode, MDTuple, MDValue
from dxilkit.ir.values import int_value
from dxilkit.ir.vocabulary import FLOAT_OPERATORS


def is_precise(instruction: Instruction) -> bool:
    """An operation is precise by an attachment, and LLVM's own arithmetic by not being `fast`."""
    if (instruction.opcode in FLOAT_OPERATORS or instruction.opcode == "fcmp") and "fast" not in instruction.flags:
        return True
    return any(is_precise_marker(kind, node) for kind, node in (instruction.metadata or {}).items())


def is_precise_marker(kind: str, node: MDNode) -> bool:
    marker = node.operands[0] if kind == "dx.precise" and isinstance(node, MDTuple) and node.operands else None
    return isinstance(marker, MDValue) and int_value(marker.value) == 1
