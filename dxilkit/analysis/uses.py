"""Who uses what."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from dxilkit.analysis.inventory import Inventories
from dxilkit.ir.instructions import Instruction, Phi, Terminator
from dxilkit.ir.module import Alias, Function, GlobalVariable, Module
from dxilkit.ir.types import PointerType, StructType
from dxilkit.ir.values import ConstantAggregate, ConstantExpr, Value

_MAY_HOLD_GLOBALS = frozenset((GlobalVariable, Function, Alias, ConstantExpr, ConstantAggregate))
_Table = dict[Value, list[Instruction]]


class Uses:
    """One module's table of uses, filled as it is asked. Being called is no use: the call graph has that."""

    def __init__(self, module: Module, inventories: Inventories) -> None:
        self._module = module
        self._inventories = inventories
        self._tables: dict[tuple[Function, type | None], _Table] = {}

    def of(self, instruction: Instruction) -> Sequence[Instruction]:
        """The users of its result, in the order of the listing and once for each use."""
        return self.within(instruction.block.function, instruction)

    def within(self, function: Function, value: Value) -> Sequence[Instruction]:
        """As `of`, for any value. A block's users are the branches to it and the phis that name it."""
        # The rules ask only about pointers and handles, whose few users are found without a walk of every operand.
        type_class = type(value.type) if isinstance(value.type, PointerType | StructType) else None
        key = function, type_class
        if key not in self._tables:
            self._tables[key] = self._table_for(function, type_class) if type_class else _whole_table(function)
        return self._tables[key].get(value, ())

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

    def _table_for(self, function: Function, type_class: type) -> _Table:
        inventory = self._inventories[function]
        return _operand_table(inventory.working_on(each for each in inventory.types if type(each) is type_class))

    @cached_property
    def _holders(self) -> dict[Value, list[Value]]:
        module = self._module
        pending: list[tuple[Value, Value]] = []
        for function in module.definitions:
            inventory = self._inventories[function]
            held = {each for each in inventory.inputs if type(each) in _MAY_HOLD_GLOBALS}
            pending += [(each, user) for user in inventory.users_of(held) for each in user.operands if each in held]
        pending += [(each.initializer, each) for each in module.globals if each.initializer is not None]
        pending += [(each.aliasee, each) for each in module.aliases]
        pending += [(value, each) for each in module.functions for value in each.extra_operands.values()]
        holders: dict[Value, list[Value]] = {}
        for used, user in pending:
            if used not in holders and isinstance(used, ConstantExpr | ConstantAggregate):
                pending += [(operand, used) for operand in used.operands if type(operand) in _MAY_HOLD_GLOBALS]
            holders.setdefault(used, []).append(user)
        return holders


def _operand_table(instructions: Iterable[Instruction]) -> _Table:
    users: _Table = defaultdict(list)
    for instruction in instructions:
        for operand in instruction.operands:
            users[operand].append(instruction)
    return users


def _whole_table(function: Function) -> _Table:
    users = _operand_table(function.instructions)
    for instruction in function.instructions:
        if isinstance(instruction, Terminator | Phi):
            for block in instruction.targets if isinstance(instruction, Terminator) else instruction.sources:
                users[block].append(instruction)
    return users
