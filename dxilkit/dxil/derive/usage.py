"""Which functions use a global, directly or inside constants."""

from dxilkit.dxil.code import Code
from dxilkit.ir.module import Function
from dxilkit.ir.values import Value


def functions_using(code: Code, value: Value, *, with_callers: bool = False) -> set[Function]:
    """To call a function is to use it, here."""
    found: set[Function] = set()
    pending = [value]
    for used in pending:
        users = {each.block.function for each in code.uses.instructions_reaching(used)}
        if isinstance(used, Function):
            users.update(code.call_graph.callers.get(used, ()))
        if with_callers:
            pending += users - found
        found |= users
    return found
