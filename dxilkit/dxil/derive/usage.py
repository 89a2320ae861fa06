"""Which functions use a global, directly or inside constants."""

from collections import defaultdict

from dxilkit.analysis.uses import MAY_HOLD_GLOBALS
from dxilkit.dxil.code import Code
from dxilkit.ir.module import Alias, Function, GlobalVariable
from dxilkit.ir.values import ConstantAggregate, ConstantExpr, Value


class GlobalUsage:
    def __init__(self, code: Code) -> None:
        self._functions: dict[Value, list[Function]] = defaultdict(list)
        self._constants: dict[Value, list[Value]] = defaultdict(list)
        for function in code.module.definitions:
            inputs = [value for value in code.inventories[function].inputs if type(value) in MAY_HOLD_GLOBALS]
            for value in (*inputs, *code.call_graph.callees[function]):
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


def _parts_of(constant: Value) -> list[Value]:
    parts: list[Value] = []
    if isinstance(constant, ConstantExpr | ConstantAggregate):
        parts = constant.operands
    elif isinstance(constant, GlobalVariable) and constant.initializer is not None:
        parts = [constant.initializer]
    elif isinstance(constant, Alias):
        parts = [constant.aliasee]
    return [part for part in parts if type(part) in MAY_HOLD_GLOBALS]
