"""A simpler graph of blocks: without the empty ones, and with chains of branches as `&&` and `||`."""

from collections.abc import Sequence

from dxilkit.decompiler.flow.statements import Assign
from dxilkit.decompiler.graph.algebra import negated
from dxilkit.decompiler.graph.forms import infix
from dxilkit.decompiler.graph.nodes import Block, Edge, Node, is_same, tree
from dxilkit.decompiler.graph.numeric import BOOL

# Of one condition, which bounds its length and its depth.
_MAX_CONDITION_NODES = 60


def skip_empty_blocks(blocks: Sequence[Block]) -> None:
    """Blocks that drop out are left with no way in."""
    for block in reversed(blocks[1:]):
        is_empty = len(block.edges) == 1 and not block.statements and not block.is_header
        if is_empty and (len(block.incoming) == 1 or not any(edge.copies for edge in block.edges)) and not block.phis:
            _bypass(block)


def join_branches(blocks: Sequence[Block]) -> None:
    for block in reversed(blocks):
        while _is_branch(block) and (_absorb(block, 0) or _absorb(block, 1)):
            pass


def _bypass(block: Block) -> None:
    onward = block.edges[0]
    follows_loop = any(not block.is_in(edge.source.loop) for edge in block.incoming)
    if onward.copies and follows_loop and onward.target.is_header:
        return
    onward.target.incoming.remove(onward)
    for edge in block.incoming:
        edge.target = onward.target
        edge.copies += onward.copies
    onward.target.incoming += block.incoming
    block.incoming, block.edges = [], []


def _is_branch(block: Block) -> bool:
    return len(block.edges) == 2 and not block.is_switch and block.value is not None and block.value.number is None


def _absorb(block: Block, side: int) -> bool:
    """Takes in the next block on that side, if it only tests something more and has one outcome in common."""
    inward, shared = block.edges[side], block.edges[1 - side]
    inner = inward.target
    if inward.copies or inner.statements or len(inner.incoming) > 1 or not _is_branch(inner):
        return False
    twin = next((edge for edge in inner.edges if edge.target is shared.target and _same_copies(edge, shared)), None)
    if twin is None or inner.loop is not block.loop or block.value is None or inner.value is None:
        return False
    if sum(1 for value in (block.value, inner.value) for _ in tree(value)) > _MAX_CONDITION_NODES:
        return False
    # The shared way is taken if the first test says so, or else if the second does.
    if inner.edges[0] is twin:
        block.value = Node(infix("||"), BOOL, (negated(block.value) if side == 0 else block.value, inner.value))
    else:
        block.value = Node(infix("&&"), BOOL, (block.value if side == 0 else negated(block.value), inner.value))
    block.end_sources += inner.end_sources
    shared.target.incoming.remove(shared)
    block.edges, inner.edges, inner.incoming = inner.edges, [], []
    for edge in block.edges:
        edge.source = block
    return True


def _same_copies(one: Edge, other: Edge) -> bool:
    return len(one.copies) == len(other.copies) and all(map(_same_assignment, one.copies, other.copies))


def _same_assignment(one: Assign, other: Assign) -> bool:
    return one.variable is other.variable and is_same(one.value, other.value)
