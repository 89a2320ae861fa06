"""The sets of threads that can agree on a value, and what the thread numbers say about them."""

import enum
from typing import NamedTuple

from dxilkit.dxil.model_entries import Triple
from dxilkit.dxil.operations import operation_name
from dxilkit.ir.instructions import Compare, Instruction
from dxilkit.ir.values import Value, int_value


class Level(enum.IntEnum):
    """From the widest set to the narrowest."""

    CONSTANT = 0
    DISPATCH = 1
    GROUP = 2
    WAVE = 3
    QUAD = 4
    VARYING = 5

    @property
    def label(self) -> str:
        """Quads matter only to derivatives, so tables leave them out."""
        return "varying" if self is Level.QUAD else self.name.lower()


class ThreadNumber(NamedTuple):
    """`axis` is None for SV_GroupIndex. `is_global` is for SV_DispatchThreadID."""

    axis: int | None
    is_global: bool

    def count_in(self, group: Triple) -> int:
        """How many values it has in one group."""
        return group[0] * group[1] * group[2] if self.axis is None else group[self.axis]


def thread_number(value: Value) -> ThreadNumber | None:
    name = operation_name(value)
    if name == "FlattenedThreadIdInGroup":
        return ThreadNumber(None, False)
    if name in ("ThreadId", "ThreadIdInGroup") and isinstance(value, Instruction):
        axis = int_value(value.operands[1])
        return ThreadNumber(axis, name == "ThreadId") if axis in (0, 1, 2) else None
    return None


def run_length(instruction: Instruction) -> int:
    """The result is the same for each aligned run of this many values of the first operand, as `x >> 3` is for 8."""
    number = int_value(instruction.operands[1]) if len(instruction.operands) == 2 else None
    predicate = instruction.predicate[1:] if isinstance(instruction, Compare) else ""
    if number is None:
        return 1
    match instruction.opcode:
        case "udiv" | "sdiv":
            return number or 1
        case "lshr" | "ashr" if number < 32:
            return 1 << number
        case "and":
            return number & -number or 1
        case "icmp" if predicate in ("lt", "ge"):
            return number or 1
        case "icmp" if predicate in ("le", "gt"):
            return number + 1
    return 1
