"""Which DXIL operation a call is, and an index of a module's instructions."""

from collections import defaultdict
from typing import cast

from dxilkit.analysis.inventory import Inventories
from dxilkit.ir.instructions import Call, Instruction
from dxilkit.ir.module import Function, Module
from dxilkit.ir.values import ConstantInt, Value, int_value
from dxilkit.spec import enums
from dxilkit.spec.operations import FUNCTION_PREFIX, Operation, operations_by_opcode

# What writes an entry point's `outputs`, and what writes its `patch_constants`.
OUTPUT_STORES = ("StoreOutput", "StoreVertexOutput")
PATCH_STORES = ("StorePatchConstant", "StorePrimitiveOutput")


def is_operation_function(value: Value) -> bool:
    return isinstance(value, Function) and value.name.startswith(FUNCTION_PREFIX)


def operation_of(instruction: Value) -> Operation | None:
    """None unless this calls a `dx.op.*` function with a known, constant opcode. The arguments may still be wrong."""
    if type(instruction) is not Call or not instruction.operands:
        return None
    opcode, callee = instruction.operands[0], instruction.callee
    if type(opcode) is ConstantInt and type(callee) is Function and callee.name.startswith(FUNCTION_PREFIX):
        return operations_by_opcode().get(opcode.value)
    return None


def complete_operation_of(instruction: Value) -> Operation | None:
    """As `operation_of`, but None too if the call has the wrong number of arguments."""
    operation = operation_of(instruction)
    if operation and type(instruction) is Call and len(instruction.operands) == len(operation.operands):
        return operation
    return None


def operation_name(value: Value) -> str:
    """The DXIL operation, or else the LLVM opcode; "" for what is no instruction."""
    if not isinstance(value, Instruction):
        return ""
    operation = complete_operation_of(value) if value.opcode == "call" else None
    return operation.name if operation else value.opcode


def operand_name(call: Call, index: int) -> str | None:
    """The name of argument `index`, where 0 is the opcode."""
    operation = operation_of(call)
    return operation.operands[index].name if operation and 0 <= index < len(operation.operands) else None


def operand(call: Call, name: str) -> Value:
    """The argument of that name, for a call from `OperationIndex.by_operation` or `complete_operation_of`."""
    opcode = cast(ConstantInt, call.operands[0]).value
    return call.operands[operations_by_opcode()[opcode].positions[name]]


def operand_meaning(call: Call, index: int) -> str | None:
    """The name of a constant mode or of the flags that argument `index` holds, such as `Sum`."""
    operation = operation_of(call)
    if operation is None or not 0 <= index < min(len(operation.operands), len(call.operands)):
        return None
    enum, value = operation.operands[index].enum, int_value(call.operands[index])
    return str(getattr(enums, enum)(value).label) if enum and value is not None else None


class OperationIndex:
    """A module's instructions, sorted by what they do. Each list is in the order of the listing.

    `by_opcode` is keyed by LLVM opcode ("fmul", "call") and `by_callee` has every direct call. `by_operation` is keyed
    by operation name and has only calls with the right number of arguments, so that indexing them is safe; the other
    calls to `dx.op.*` functions are in `malformed`. No list is empty.
    """

    def __init__(self, module: Module, inventories: Inventories) -> None:
        by_opcode: dict[str, list[Instruction]] = defaultdict(list)
        for function in module.definitions:
            for opcode, instructions in inventories[function].by_opcode.items():
                by_opcode[opcode] += instructions
        self.by_opcode = dict(by_opcode)
        self.by_callee: dict[Function, list[Call]] = {}
        self.by_operation: dict[str, list[Call]] = {}
        self.malformed: list[Call] = []
        self._sort_calls(module)

    def calls(self, *names: str) -> list[Call]:
        """The calls to any of these operations."""
        return [call for name in names for call in self.by_operation.get(name, ())]

    def _sort_calls(self, module: Module) -> None:
        table = operations_by_opcode()
        operation_functions = set(filter(is_operation_function, module.functions))
        by_callee: dict[Value, list[Call]] = defaultdict(list)
        by_operation: dict[str, list[Call]] = defaultdict(list)
        for call in cast(list[Call], self.by_opcode.get("call", ())):
            by_callee[call.callee].append(call)
            if call.callee in operation_functions:
                arguments = call.operands
                opcode = arguments[0] if arguments else None
                operation = table.get(opcode.value) if isinstance(opcode, ConstantInt) else None
                if operation and len(arguments) == len(operation.operands):
                    by_operation[operation.name].append(call)
                else:
                    self.malformed.append(call)
        self.by_callee = {callee: calls for callee, calls in by_callee.items() if isinstance(callee, Function)}
        self.by_operation = dict(by_operation)
