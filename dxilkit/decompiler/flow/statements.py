"""Statements, and how to walk them without recursion."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from dxilkit.decompiler.graph.nodes import Node, Variable
from dxilkit.ir.instructions import Instruction


@dataclass(eq=False, slots=True)
class Statement:
    """`value` is its one expression, and `sources` are the instructions that it stands for besides that one's."""

    value: Node | None = field(default=None, kw_only=True)
    sources: Sequence[Instruction] = field(default=(), kw_only=True)

    @property
    def bodies(self) -> Sequence["Body"]:
        return ()


Body: TypeAlias = list[Statement]


@dataclass(eq=False, slots=True)
class Assign(Statement):
    variable: Variable
    value: Node = field(kw_only=True)
    declares: bool = False


@dataclass(eq=False, slots=True)
class Declare(Statement):
    variable: Variable


@dataclass(eq=False, slots=True)
class Do(Statement):
    value: Node = field(kw_only=True)


@dataclass(eq=False, slots=True)
class Return(Statement):
    pass


@dataclass(eq=False, slots=True)
class If(Statement):
    then: Body
    otherwise: Body = field(default_factory=list)
    hint: str = ""
    value: Node = field(kw_only=True)

    @property
    def bodies(self) -> Sequence[Body]:
        return self.then, self.otherwise


@dataclass(eq=False, slots=True)
class Loop(Statement):
    """With no `value` it runs until something jumps out. `start` and `step` are the ends of a `for` loop's head."""

    body: Body = field(default_factory=list)
    hint: str = ""
    tests_first: bool = True
    is_continued: bool = False
    is_broken: bool = False
    start: Body = field(default_factory=list)
    step: Body = field(default_factory=list)

    @property
    def bodies(self) -> Sequence[Body]:
        return self.start, self.body, self.step


@dataclass(eq=False, slots=True)
class Case:
    """None among the labels is `default`."""

    labels: list[Node | None]
    body: Body = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Switch(Statement):
    cases: list[Case] = field(default_factory=list)
    hint: str = ""
    value: Node = field(kw_only=True)

    @property
    def bodies(self) -> Sequence[Body]:
        return [case.body for case in self.cases]


@dataclass(eq=False, slots=True)
class Scope(Statement):
    """Code that a jump can leave early: `do { } while (false)`. It may turn out that leaving it `continues` a loop."""

    body: Body = field(default_factory=list)
    is_left_early: bool = False
    continues: Loop | None = None

    @property
    def bodies(self) -> Sequence[Body]:
        return (self.body,)


@dataclass(eq=False, slots=True)
class Jump(Statement):
    """To the end of its target, or to the next turn of it."""

    target: Loop | Switch | Scope
    is_continue: bool = False


def bodies_in(root: Body) -> list[Body]:
    """The body and every one inside it, outer ones first."""
    found = [root]
    for body in found:
        for statement in body:
            found += statement.bodies
    return found


def walk(root: Sequence[Statement]) -> Iterator[Statement]:
    """Every statement, in the order of the text."""
    pending = list(reversed(root))
    while pending:
        statement = pending.pop()
        yield statement
        for body in reversed(statement.bodies):
            pending += reversed(body)
