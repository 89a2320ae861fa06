"""Whether each integer variable is signed. Assignments keep the bits either way, so this only decides the casts."""

from collections import Counter

from dxilkit.cbuffer.model import Scalar, Vector
from dxilkit.decompiler.flow.statements import Assign, Body, walk
from dxilkit.decompiler.graph import forms
from dxilkit.decompiler.graph.nodes import Node, Variable
from dxilkit.decompiler.graph.numeric import is_integer, numeric, with_sign

_SMALL = 1 << 16


def infer_signs(root: Body) -> None:
    """A variable has the sign that most of its uses need; failing that, the sign of what is assigned to it."""
    statements = [statement for statement in walk(root) if statement.value]
    needs: Counter[Variable] = Counter()
    for statement in reversed(statements):
        passed_on = needs[statement.variable] if isinstance(statement, Assign) else 0
        _count_needs(statement.value, max(-1, min(passed_on, 1)), needs)
    decided: set[Variable] = set()
    for statement in statements:
        variable = statement.variable if isinstance(statement, Assign) else None
        if variable and isinstance(variable.type, Scalar | Vector) and is_integer(variable.type.kind):
            vote = needs[variable] or _leaning(statement.value)
            if variable not in decided:
                variable.type = numeric(with_sign(variable.type.kind, vote > 0), variable.node.width)
            if vote:
                decided.add(variable)


def _count_needs(root: Node | None, need: int, needs: Counter[Variable]) -> None:
    """Positive is signed."""
    pending = [(root, need)] if root else []
    while pending:
        node, need = pending.pop()
        if node.form is forms.VARIABLE:
            needs[node.data] += need
        elif node.form.is_signed is not None:
            need = 2 if node.form.is_signed else -2
        elif node.may_wrap:
            need = -1
        elif not node.form.follows:
            need = 0
        pending += [(arg, 0 if number and node.op in ("<<", ">>") else need) for number, arg in enumerate(node.args)]


def _leaning(root: Node | None) -> int:
    total = 0
    pending = [root] if root else []
    while pending:
        node = pending.pop()
        type_ = node.data.type if node.form is forms.VARIABLE else node.type
        if not isinstance(type_, Scalar | Vector) or not is_integer(type_.kind):
            continue
        if node.form is forms.CONSTANT:
            total += -_SMALL < (node.number or 0) < -1
        elif node.may_wrap:
            total -= 1
        elif node.form.follows:
            total += node.form is forms.NEGATE
            pending += node.args[:1] if node.op == "<<" else node.args
        else:
            total += 1 if type_.kind.category == "int" else -1
    return total
