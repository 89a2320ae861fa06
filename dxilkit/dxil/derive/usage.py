"""Which functions use a global, directly or inside constants."""

from collections import defaultdict
from collections.abc import Iterator

from dxilkit.ir.instructions import Call
from dxilkit.ir.module import Alias, Function, GlobalValue, GlobalVariable, Module
from dxilkit.ir.values import ConstantAggregate, ConstantExpr, Value

_CAN_HOLD_A_GLOBAL = (GlobalValue, ConstantExpr, ConstantAggregate)


class GlobalUsage:
    def __init__(self, module: Module) -> None:
        self._functions: dict[Value, list[Function]] = defaultdict(list)
        self._constants: dict[Value, list[Value]] = defaultdict(list)
        for function in module.definitions:
            for value in _mentioned_by(function):
                self._functions[value].append(function)
        pending = list(self._functions)
        seen = set(pending)
        for constant in pending:
            for part in _parts_of(constant):
                self._constants[part].append(constant)
                if part not in seen:
                    seen.add(part)
                    pending.append(part)

    def functions_using(self, value: Value, *, with_callers: bool = False) -> set[Function]:
        found: set[Function] = set()
        pending, seen = [value], {value}
        for used in pending:
            functions = self._functions.get(used, [])
            found.update(functions)
            for user in (*self._constants.get(used, ()), *(functions if with_callers else ())):
                if user not in seen:
                    seen.add(user)
                    pending.append(user)
        return found


def _mentioned_by(function: Function) -> Iterator[Value]:
    instructions = function.instructions
    values = {operand for instruction in instructions for operand in instruction.operands}
    values.update(instruction.callee for instruction in instructions if isinstance(instruction, Call))
    return (value for value in values if isinstance(value, _CAN_HOLD_A_GLOBAL))


def _parts_of(constant: Value) -> list[Value]:
    parts: list[Value] = []
    if isinstance(constant, ConstantExpr | ConstantAggregate):
        parts = constant.operands
    elif isinstance(constant, GlobalVariable) and constant.initializer is not None:
        parts = [constant.initializer]
    elif isinstance(constant, Alias):
        parts = [constant.aliasee]
    return [part for part in parts if isinstance(part, _CAN_HOLD_A_GLOBAL)]
