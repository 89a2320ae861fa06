"""Which instructions use a value."""

from collections.abc import Iterable

from dxilkit.ir.instructions import Instruction
from dxilkit.ir.module import Alias, Function, GlobalVariable
from dxilkit.ir.values import ConstantAggregate, ConstantExpr, Value

MAY_HOLD_GLOBALS = frozenset((GlobalVariable, Function, Alias, ConstantExpr, ConstantAggregate))


def users_of(instructions: Iterable[Instruction]) -> dict[Value, list[Instruction]]:
    """For each value, the instructions that have it as an operand, once for each such operand."""
    users: dict[Value, list[Instruction]] = {}
    for instruction in instructions:
        for operand in instruction.operands:
            if operand in users:
                users[operand].append(instruction)
            else:
                users[operand] = [instruction]
    return users
