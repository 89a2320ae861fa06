"""Who uses what, worked out once for all the checks that ask."""

from dxilkit.analysis.uses import MAY_HOLD_GLOBALS, users_of
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.module import Function
from dxilkit.ir.values import ConstantAggregate, ConstantExpr, Value
from dxilkit.validation.context import Context
from dxilkit.validation.rules.llvm.instructions import unusual_uses


class Uses:
    """Get it with `ctx.shared(Uses)`. Being called is not counted as a use."""

    def __init__(self, ctx: Context) -> None:
        self._inventories = ctx.inventories
        self._of_locals: dict[tuple[Function, type], dict[Value, list[Instruction]]] = {}
        self._roots: dict[tuple[Value, bool], Value] = {}
        self._of_constants: dict[Value, list[Value]] = {}
        module = ctx.module
        pending: list[tuple[Value, Value]] = [
            (operand, user) for user, operand in ctx.shared(unusual_uses) if type(operand) in MAY_HOLD_GLOBALS
        ]
        pending += [(each.initializer, each) for each in module.globals if each.initializer is not None]
        pending += [(each.aliasee, each) for each in module.aliases]
        pending += [(value, each) for each in module.functions for value in each.extra_operands.values()]
        for used, user in pending:
            if used not in self._of_constants and isinstance(used, ConstantExpr | ConstantAggregate):
                pending += [(operand, used) for operand in used.operands if type(operand) in MAY_HOLD_GLOBALS]
            self._of_constants.setdefault(used, []).append(user)

    def of_constant(self, value: Value) -> list[Value]:
        """The instructions, constants and globals that hold a global, or a constant made of one."""
        return self._of_constants.get(value, [])

    def of_local(self, value: Value, function: Function) -> list[Instruction]:
        """Values are sorted by the class of their type, since most are numbers and no check asks about those."""
        key = function, type(value.type)
        if key not in self._of_locals:
            inventory = self._inventories[function]
            alike = [each for each in inventory.types if type(each) is key[1]]
            self._of_locals[key] = users_of(inventory.working_on(alike))
        return self._of_locals[key].get(value, [])

    def of(self, value: Value) -> list[Value]:
        if isinstance(value, Instruction):
            return list(self.of_local(value, value.block.function))
        return self.of_constant(value)

    def instructions_reaching(self, variable: Value) -> list[Instruction]:
        """The instructions that use a global, directly or inside constants."""
        found, seen = [variable], {variable}
        for value in found:
            if not isinstance(value, Instruction):
                fresh = [user for user in dict.fromkeys(self.of_constant(value)) if user not in seen]
                seen.update(fresh)
                found += fresh
        return [value for value in found if isinstance(value, Instruction)]

    def root_of(self, pointer: Value, through_constant_casts: bool = True) -> Value:
        """What a pointer was derived from by `getelementptr` and `bitcast`."""
        path = []
        while (pointer, through_constant_casts) not in self._roots and isinstance(pointer, Instruction | ConstantExpr):
            is_cast = pointer.opcode == "bitcast" and (through_constant_casts or isinstance(pointer, Instruction))
            if not is_cast and pointer.opcode != "getelementptr":
                break
            # Unreachable code may derive a pointer from itself.
            self._roots[pointer, through_constant_casts] = pointer
            path.append((pointer, through_constant_casts))
            pointer = pointer.operands[0]
        root = self._roots.get((pointer, through_constant_casts), pointer)
        self._roots.update(dict.fromkeys(path, root))
        return root
