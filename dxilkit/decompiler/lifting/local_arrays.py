"""How a short local array is used, which tells whether it was a vector, and whether it needs memory at all."""

from dxilkit.dxil.code import Code
from dxilkit.ir.instructions import Call, Instruction, MemoryAccess
from dxilkit.ir.module import Function
from dxilkit.ir.values import Value, int_value


def element_accesses(code: Code, array: Instruction) -> list[MemoryAccess]:
    """Its loads and stores, or nothing if it is used in any other way than `array[i]`."""
    accesses: list[MemoryAccess] = []
    for step in code.uses.of(array):
        if step.opcode == "bitcast" and all(_is_marker(each) for each in code.uses.of(step)):
            continue
        if step.opcode != "getelementptr" or len(step.operands) != 3 or int_value(step.operands[1]) != 0:
            return []
        for access in code.uses.of(step):
            if (
                not isinstance(access, MemoryAccess)
                or access.opcode not in ("load", "store")
                or access.pointer is not step
            ):
                return []
            accesses.append(access)
    return accesses


def _is_marker(user: Instruction) -> bool:
    return (
        isinstance(user, Call) and isinstance(user.callee, Function) and user.callee.name.startswith("llvm.lifetime.")
    )


def subscript_of(access: Instruction) -> Value:
    """For one of `element_accesses`."""
    pointer = access.operands[-1]
    assert isinstance(pointer, Instruction)
    return pointer.operands[2]


def is_written_once(code: Code, accesses: list[MemoryAccess], count: int) -> bool:
    """Whether one block stores to each element once, before any load."""
    stores = [each for each in accesses if each.opcode == "store"]
    subscripts = {int_value(subscript_of(store)) for store in stores}
    if len(stores) != count or subscripts != set(range(count)) or len({store.block for store in stores}) > 1:
        return False
    last = max(stores, key=lambda store: store.index)
    dominates = code.control_flow(last.block.function).dominators.dominates
    return all(
        load.index > last.index if load.block is last.block else dominates(last.block.index, load.block.index)
        for load in accesses
        if load.opcode == "load"
    )
