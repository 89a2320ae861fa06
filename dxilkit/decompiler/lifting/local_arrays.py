"""How a local is used, which tells whether it was a vector, and whether it needs memory at all."""

from dxilkit.dxil.code import Code
from dxilkit.ir.instructions import Call, GetElementPtr, Instruction, MemoryAccess
from dxilkit.ir.module import Function
from dxilkit.ir.types import I32
from dxilkit.ir.values import ConstantInt, Value, int_value

_FIRST = ConstantInt(I32, 0)


def direct_accesses(code: Code, pointer: Instruction) -> list[MemoryAccess]:
    """The loads and stores through it, or nothing if it is used in any other way."""
    users = [user for user in code.uses.of(pointer) if not _is_for_markers(code, user)]
    accesses = [each for each in users if isinstance(each, MemoryAccess) and each.opcode in ("load", "store")]
    return accesses if len(accesses) == len(users) and all(each.pointer is pointer for each in accesses) else []


def element_accesses(code: Code, array: Instruction) -> list[MemoryAccess]:
    """Its loads and stores, or nothing if it is used in any other way than `array[i]`."""
    accesses: list[MemoryAccess] = []
    for step in (user for user in code.uses.of(array) if not _is_for_markers(code, user)):
        is_element = step.opcode == "getelementptr" and len(step.operands) == 3 and int_value(step.operands[1]) == 0
        found = direct_accesses(code, step) if is_element else []
        if not found and (code.uses.of(step) or not is_element):
            return []
        accesses += found
    return accesses


def _is_for_markers(code: Code, user: Instruction) -> bool:
    return user.opcode == "bitcast" and all(map(_is_marker, code.uses.of(user)))


def _is_marker(user: Instruction) -> bool:
    return (
        isinstance(user, Call) and isinstance(user.callee, Function) and user.callee.name.startswith("llvm.lifetime.")
    )


def subscript_of(access: Instruction) -> Value:
    """0 for one of `direct_accesses`."""
    pointer = access.operands[-1]
    return pointer.operands[2] if isinstance(pointer, GetElementPtr) else _FIRST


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
