"""HLSL's `break` and `continue` reach only the innermost loop, so a jump that goes further sets a flag."""

from collections import defaultdict
from functools import reduce
from typing import NamedTuple, TypeAlias

from dxilkit.decompiler.flow.statements import Assign, Body, If, Jump, Loop, Scope, Statement, Switch
from dxilkit.decompiler.graph import forms
from dxilkit.decompiler.graph.nodes import Node, Variable
from dxilkit.decompiler.graph.numeric import BOOL

_Destination: TypeAlias = tuple[Loop | Switch | Scope, bool]
_MAX_FLAGS_IN_A_TEST = 8


class _Reach(NamedTuple):
    """What a `break` and a `continue` in this body would apply to."""

    body: Body
    breaks: Loop | Switch | Scope | None = None
    continues: Loop | Scope | None = None

    def has(self, destination: _Destination) -> bool:
        target, is_continue = destination
        return target is (self.continues if is_continue else self.breaks)


def resolve_far_jumps(root: Body) -> None:
    flags: dict[_Destination, Variable] = defaultdict(lambda: Variable(BOOL, "done"))
    # For each statement, the destinations of the jumps that leave it with their flag set.
    escaping: dict[Statement, dict[_Destination, None]] = defaultdict(dict)

    def leave(destination: _Destination, reach: _Reach) -> Jump:
        assert reach.breaks is not None
        escaping[reach.breaks][destination] = None
        return Jump(reach.breaks)

    for reach in reversed(_reaches(root)):
        statements, reach.body[:] = list(reach.body), []
        for statement in statements:
            # The flags on which each jump follows the statement.
            onward: dict[_Destination, list[Node]] = defaultdict(list)
            for destination in escaping.pop(statement, ()):
                if reach.has(destination):
                    reach.body.append(Assign(flags[destination], value=_truth(False)))
                jump = Jump(*destination) if reach.has(destination) else leave(destination, reach)
                onward[jump.target, jump.is_continue].append(flags[destination].node)
            if isinstance(reach.breaks, Scope) and reach.body is reach.breaks.body and statement is statements[-1]:
                onward.pop((reach.breaks, False), None)
            if isinstance(statement, Jump):
                if isinstance(statement.target, Scope) and statement.target.continues:
                    statement.target, statement.is_continue = statement.target.continues, True
                destination = statement.target, statement.is_continue
                if not reach.has(destination):
                    reach.body.append(Assign(flags[destination], value=_truth(True)))
                    statement = leave(destination, reach)
            reach.body.append(statement)
            for step, tests in onward.items():
                for at in range(0, len(tests), _MAX_FLAGS_IN_A_TEST):
                    reach.body.append(If([Jump(*step)], value=reduce(_either, tests[at : at + _MAX_FLAGS_IN_A_TEST])))


def _reaches(root: Body) -> list[_Reach]:
    found = [_Reach(root)]
    for reach in found:
        for statement in reach.body:
            breaks = statement if isinstance(statement, Loop | Switch | Scope) else reach.breaks
            continues = statement if isinstance(statement, Loop | Scope) else reach.continues
            found += [_Reach(body, breaks, continues) for body in statement.bodies]
    return found


def _either(one: Node, other: Node) -> Node:
    return Node(forms.infix("||"), BOOL, (one, other))


def _truth(value: bool) -> Node:
    return Node(forms.CONSTANT, BOOL, (), int(value))
