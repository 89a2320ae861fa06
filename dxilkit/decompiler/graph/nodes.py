"""Nodes, and the blocks that hold them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from dxilkit.analysis.cfg import Loop
from dxilkit.cbuffer.model import Kind, Matrix, Scalar, Type, Vector
from dxilkit.decompiler.graph import forms
from dxilkit.decompiler.graph.forms import Form
from dxilkit.decompiler.graph.numeric import InexpressibleError, float_value, is_float, signed_value, width_of
from dxilkit.ir.instructions import Instruction

if TYPE_CHECKING:
    from dxilkit.decompiler.flow.statements import Assign, Statement


class Node:
    """One operation. `type` is None if it has no result.

    A node with no `block` is the same everywhere, as a constant or a cbuffer's member is. A place is memory that can
    change, so its value takes a `READ`. `epoch` counts the block's effects before the node, and `after` holds what must
    come first besides the operands. `rank` never falls from a node to its users, and `position` is the listing's order.
    """

    __slots__ = (
        "after", "args", "block", "data", "epoch", "form", "hint", "is_place", "is_precise", "may_wrap", "op",
        "position", "rank", "sources", "type", "width",
    )  # fmt: skip

    def __init__(self, form: Form, type_: Type | None, args: Sequence["Node"] = (), data: Any = None) -> None:
        self.form = form
        self.op = form.op
        self.type = type_
        self.width = width_of(type_)
        self.args = args
        self.data = data
        self.block: Block | None = None
        self.after: Sequence[Node] = ()
        self.epoch = self.position = self.rank = 0
        self.is_place = self.is_precise = False
        # HLSL leaves the overflow of signed arithmetic undefined, so such a node must be computed as unsigned.
        self.may_wrap = False
        # A name for it, should it need one.
        self.hint = ""
        self.sources: Sequence[Instruction] = ()

    @property
    def kind(self) -> Kind:
        if not isinstance(self.type, Scalar | Vector | Matrix):
            raise InexpressibleError("an operand is not a number")
        return self.type.kind

    def become(self, form: Form, args: Sequence["Node"], data: Any = None) -> None:
        """Compute the same value another way, for every user at once."""
        self.form, self.op, self.args, self.data = form, form.op, args, data
        self.after = ()
        self.is_precise = self.may_wrap = False

    @property
    def number(self) -> int | float | None:
        """A constant's value. An integer is read as signed."""
        if self.form is not forms.CONSTANT:
            return None
        kind = self.kind
        if kind is Kind.BOOL:
            return int(self.data)
        return float_value(self.data, kind) if is_float(kind) else signed_value(self.data, kind)


class Variable:
    """A local. Memory keeps its content from one turn of a loop to the next without an assignment before the loop."""

    __slots__ = ("hint", "is_memory", "is_precise", "name", "node", "source", "type")

    def __init__(self, type_: Type, hint: str = "", *, is_memory: bool = False) -> None:
        self.type = type_
        self.hint = hint
        self.is_memory = is_memory
        self.is_precise = False
        self.name = ""
        self.source: Instruction | None = None
        self.node = Node(forms.VARIABLE, type_, (), self)


@dataclass(eq=False, slots=True)
class Edge:
    """`cases` are the constants with which a switch takes it, and None for its default. `copies` set the phis."""

    source: "Block"
    target: "Block"
    cases: list[Node | None] = field(default_factory=list)
    copies: "list[Assign]" = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Block:
    """It ends in a return if it has no edges. `value` is what it returns, branches on or switches on.

    A branch has its true edge first. `hint` is the attribute of its branch, and `loop_hint` of the loop that it heads.
    """

    index: int
    loop: Loop | None
    effects: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    incoming: list[Edge] = field(default_factory=list)
    value: Node | None = None
    end_sources: list[Instruction] = field(default_factory=list)
    hint: str = ""
    loop_hint: str = ""
    is_convergent: bool = False
    phis: list[Node] = field(default_factory=list)
    statements: "list[Statement]" = field(default_factory=list)

    @property
    def is_switch(self) -> bool:
        return bool(self.edges and self.edges[0].cases)

    @property
    def is_header(self) -> bool:
        return self.loop is not None and self.loop.header == self.index

    @property
    def just_returns(self) -> bool:
        """Such a block is written out at each jump to it."""
        return not self.edges and not self.statements and not (self.value and self.value.args)

    def is_in(self, loop: Loop | None) -> bool:
        own = self.loop
        while own is not None and loop is not None and own.depth > loop.depth:
            own = own.parent
        return loop is None or own is loop


def live_nodes(blocks: Iterable[Block]) -> list[Node]:
    """Every node that an effect or a terminator needs. Aliases are skipped from then on."""
    found: list[Node] = []
    for block in blocks:
        found += block.effects
        if block.value is not None:
            block.value = _resolved(block.value)
            found.append(block.value)
    found = list(dict.fromkeys(found))
    seen = set(found)
    for node in found:
        for arg in node.args:
            if arg.form is forms.ALIAS:
                node.args = [_resolved(each) for each in node.args]
                break
        for arg in node.args:
            if arg not in seen:
                seen.add(arg)
                found.append(arg)
    return found


def _resolved(node: Node) -> Node:
    while node.form is forms.ALIAS:
        node = node.args[0]
    return node


def tree(root: Node | None) -> Iterator[Node]:
    """The nodes of one statement's expression, each before its operands."""
    pending = [root] if root else []
    while pending:
        node = pending.pop()
        yield node
        pending += node.args


def variables_in(root: Node | None) -> list[Variable]:
    return [node.data for node in tree(root) if node.form is forms.VARIABLE]


def is_same(left: Node, right: Node) -> bool:
    """Whether two expressions of statements are written alike."""
    pending = [(left, right)]
    while pending:
        one, other = pending.pop()
        if one is other:
            continue
        if one.form is not other.form or one.data != other.data or len(one.args) != len(other.args):
            return False
        if one.form is not forms.VARIABLE and one.type != other.type:
            return False
        pending += zip(one.args, other.args, strict=True)
    return True
