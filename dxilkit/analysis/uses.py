"""Who uses what."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from dxilkit.analysis.inventory import FROM_MEMORY, Inventories
from dxilkit.ir.instructions import Instruction, Phi, Terminator
from dxilkit.ir.module import Alias, Function, GlobalVariable, Module
from dxilkit.ir.values import ConstantAggregate, ConstantExpr, Value

_MAY_HOLD_GLOBALS = frozenset((GlobalVariable, Function, Alias, ConstantExpr, ConstantAggregate))
_Table = dict[Value, list[Instruction]]


class Uses:
    """One module's table of uses, filled as it is asked. Being called is no use: the call graph has that."""

    def __init__(self, module: Module, inventories: Inventories) -> None:
        self._module = module
        self._inventories = inventories
        self._tables: dict[Function, _Table] = {}

    def of(self, instruction: Instruction) -> Sequence[Instruction]:
        """The users of its result, in the order of the listing and once for each use."""
        function = instruction.block.function
        if function in self._tables or instruction.opcode not in FROM_MEMORY:
            return self.within(function, instruction)
        return self._inventories[function].memory_users.get(instruction, ())

    def within(self, function: Function, value: Value) -> Sequence[Instruction]:
        """As `of`, for any value. A block's users are the branches to it and the phis that name it."""
        if function not in self._tables:
            self._tables[function] = _table_of(function)
        return self._tables[function].get(value, ())

    def holders_of(self, constant: Value) -> Sequence[Value]:
        """The instructions, constants and globals that hold a global, or a constant that is made of one."""
        return self._holders.get(constant, ())

    def instructions_reaching(self, constant: Value) -> list[Instruction]:
        """The instructions that use a global, directly or inside constants."""
        found, seen = [constant], {constant}
        for value in found:
            if not isinstance(value, Instruction):
                fresh = [user for user in dict.fromkeys(self.holders_of(value)) if user not in seen]
                seen.update(fresh)
                found += fresh
        return [value for value in found if isinstance(value, Instruction)]

    @cached_property
    def _holders(self) -> dict[Value, list[Value]]:
        module = self._module
        pending: list[tuple[Value, Value]] = []
        for function in module.definitions:
            inventory = self._inventories[function]
            held = [each for each in inventory.unusual_inputs if type(each) in _MAY_HOLD_GLOBALS]
            pending += [(each, user) for each in held for user in inventory.inputs[each]]
        pending += [(each.initializer, each) for each in module.globals if each.initializer is not None]
        pending += [(each.aliasee, each) for each in module.aliases]
        pending += [(value, each) for each in module.functions for value in each.extra_operands.values()]
        holders: dict[Value, list[Value]] = {}
        for used, user in pending:
            if used not in holders and isinstance(used, ConstantExpr | ConstantAggregate):
                pending += [(operand, used) for operand in used.operands if type(operand) in _MAY_HOLD_GLOBALS]
            holders.setdefault(used, []).append(user)
        return holders


def _table_of(function: Function) -> _Table:
    users: _Table = defaultdict(list)
    for instruction in function.instructions:
        for operand in instruction.operands:
            users[operand].append(instruction)
        if type(instruction) is Phi:
            for source in instruction.sources:
                users[source].append(instruction)
        elif isinstance(instruction, Terminator):
            for target in instruction.targets:
                users[target].append(instruction)
    return users
