"""A function's control flow: edges, dominators and loops. Blocks are their indices."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from dxilkit.analysis.graphs import Dominators, reverse
from dxilkit.ir.instructions import BasicBlock, Terminator
from dxilkit.ir.module import Function
from dxilkit.ir.values import ConstantInt


class Edge(NamedTuple):
    """`label` is "true", "false", "default", "case 3" or ""."""

    source: int
    target: int
    label: str
    is_back_edge: bool


@dataclass(eq=False)
class Loop:
    """A natural loop. `own_blocks` leaves out those of the loops inside it."""

    header: int
    parent: "Loop | None" = None
    depth: int = 1
    own_blocks: list[int] = field(default_factory=list)
    children: list["Loop"] = field(default_factory=list)

    def blocks(self) -> list[int]:
        loops = [self]
        for loop in loops:
            loops.extend(loop.children)
        return sorted(block for loop in loops for block in loop.own_blocks)


class ControlFlow:
    def __init__(self, function: Function) -> None:
        self.function = function
        # Without repeats, unlike `edges`, which has one for each case of a switch.
        self.successors = [list({target.index: None for target in block.successors}) for block in function.blocks]
        self.predecessors = reverse(self.successors)

    @cached_property
    def dominators(self) -> Dominators:
        return Dominators(self.successors, self.predecessors, 0)

    @cached_property
    def post_dominators(self) -> Dominators:
        """Its root is an extra node, numbered after the blocks, that follows every exit."""
        exits = [block for block, targets in enumerate(self.successors) if not targets]
        backwards = [*self.predecessors, exits]
        return Dominators(backwards, reverse(backwards), len(self.successors))

    def is_reachable(self, block: int) -> bool:
        return self.dominators.walk.number[block] >= 0

    def is_back_edge(self, source: int, target: int) -> bool:
        return self.is_reachable(source) and self.dominators.dominates(target, source)

    @cached_property
    def irreducible_edges(self) -> list[tuple[int, int]]:
        """Edges that close a cycle which has more than one way in."""
        walk = self.dominators.walk
        return [
            (source, target)
            for source in walk.preorder
            for target in self.successors[source]
            if walk.is_ancestor(target, source) and not self.dominators.dominates(target, source)
        ]

    @cached_property
    def edges(self) -> list[Edge]:
        edges = []
        for block in self.function.blocks:
            last = block.instructions[-1] if block.instructions else None
            if isinstance(last, Terminator):
                edges += [
                    Edge(block.index, target.index, _label(last, slot), self.is_back_edge(block.index, target.index))
                    for slot, target in enumerate(last.targets)
                    if isinstance(target, BasicBlock)
                ]
        return edges

    @cached_property
    def innermost_loop(self) -> list[Loop | None]:
        """For each block."""
        innermost: list[Loop | None] = [None] * len(self.successors)
        # Each block's outermost header so far, as a union-find forest, so that deep nests stay linear.
        outermost = list(range(len(innermost)))
        found = []
        for header in reversed(self.dominators.walk.preorder):
            pending = [source for source in self.predecessors[header] if self.is_back_edge(source, header)]
            if not pending:
                continue
            loop = innermost[header] = Loop(header, own_blocks=[header])
            found.append(loop)
            while pending:
                block = pending.pop()
                while outermost[block] != block:
                    outermost[block] = outermost[outermost[block]]
                    block = outermost[block]
                if block == header or not self.is_reachable(block):
                    continue
                outermost[block] = header
                pending += self.predecessors[block]
                if inner := innermost[block]:
                    inner.parent = loop
                    loop.children.append(inner)
                else:
                    innermost[block] = loop
                    loop.own_blocks.append(block)
        for loop in reversed(found):
            loop.depth = loop.parent.depth + 1 if loop.parent else 1
        return innermost

    @cached_property
    def loops(self) -> list[Loop]:
        """Nested ones too, in the order of their headers."""
        return [loop for block, loop in enumerate(self.innermost_loop) if loop and loop.header == block]

    def loop_depth(self, block: int) -> int:
        loop = self.innermost_loop[block]
        return loop.depth if loop else 0


def _label(branch: Terminator, slot: int) -> str:
    if branch.opcode == "switch":
        case = branch.operands[slot] if slot < len(branch.operands) else None
        return "default" if slot == 0 else f"case {case.signed}" if isinstance(case, ConstantInt) else "case"
    if branch.opcode == "br" and len(branch.targets) == 2:
        return ("true", "false")[slot]
    return ""
