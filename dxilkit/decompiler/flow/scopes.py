"""Where each variable is declared: as late and as deep as its uses allow."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from dxilkit.decompiler.flow.statements import Assign, Body, Declare, Do, Loop, Statement, bodies_in
from dxilkit.decompiler.graph import forms
from dxilkit.decompiler.graph.nodes import Variable, variables_in


@dataclass(eq=False, slots=True)
class _Scope:
    """A body that is being read. `parent` is the scope around it, with the statement there that holds it."""

    body: Body
    parent: "tuple[_Scope, Statement] | None" = None
    # Around the outermost loop that this is in.
    outside_loops: "tuple[_Scope, Statement] | None" = None
    is_loop_head: bool = False
    is_open: bool = True


def declare_variables(root: Body) -> None:
    """Marks the assignments that declare their variable, and adds a `Declare` for each other variable."""
    for body in bodies_in(root):
        body[:] = map(_as_assignment, body)
    first: dict[Variable, tuple[_Scope, Statement]] = {}
    for scope, statement, variable in _mentions(root):
        scope, statement = first.get(variable, (scope, statement))
        while not scope.is_open and scope.parent:
            scope, statement = scope.parent
        first[variable] = scope, statement
    before: dict[Statement, Body] = defaultdict(list)
    changed: set[_Scope] = set()
    for variable, (scope, statement) in first.items():
        if (
            isinstance(statement, Assign)
            and statement.variable is variable
            and variable not in variables_in(statement.value)
        ):
            statement.declares = True
            continue
        if variable.is_memory and scope.outside_loops:
            scope, statement = scope.outside_loops
        elif scope.is_loop_head and scope.parent:
            scope, statement = scope.parent
        before[statement].append(Declare(variable))
        changed.add(scope)
    for scope in changed:
        scope.body[:] = [each for statement in scope.body for each in (*before.get(statement, ()), statement)]


def _as_assignment(statement: Statement) -> Statement:
    """A store to all of a local can be its declaration too."""
    value = statement.value
    if not isinstance(statement, Do) or value is None or value.form is not forms.STORE:
        return statement
    place, stored = value.args
    return Assign(place.data, value=stored, sources=value.sources) if place.form is forms.VARIABLE else statement


def _mentions(root: Body) -> Iterator[tuple[_Scope, Statement, Variable]]:
    """In the order of the text. A scope is closed once it has been left."""
    pending: list[tuple[_Scope, Statement | None]] = []

    def enter(scope: _Scope) -> None:
        pending.append((scope, None))
        pending.extend((scope, each) for each in reversed(scope.body))

    enter(_Scope(root))
    while pending:
        scope, statement = pending.pop()
        if statement is None:
            scope.is_open = False
            continue
        if isinstance(statement, Loop) and not scope.is_loop_head:
            # A loop's head is a scope around its body, in which the loop comes again after its start.
            outside = scope.outside_loops or (scope, statement)
            enter(_Scope([*statement.start, statement, *statement.step], (scope, statement), outside, True))
            continue
        for variable in variables_in(statement.value):
            yield scope, statement, variable
        if isinstance(statement, Assign):
            yield scope, statement, statement.variable
        for body in reversed([statement.body] if isinstance(statement, Loop) else statement.bodies):
            enter(_Scope(body, (scope, statement), scope.outside_loops))
