"""A function's blocks and the edges between them, with the attributes of its branches and loops."""

from dxilkit.analysis.cfg import ControlFlow
from dxilkit.cbuffer.annotated import KIND_OF_TYPE
from dxilkit.cbuffer.model import Kind
from dxilkit.decompiler.graph import forms
from dxilkit.decompiler.graph.nodes import Block, Edge, Node
from dxilkit.decompiler.graph.numeric import InexpressibleError, numeric, with_sign
from dxilkit.ir.instructions import BasicBlock, Terminator
from dxilkit.ir.metadata import MDString, MDTuple, MDValue
from dxilkit.ir.module import Function
from dxilkit.ir.values import ConstantInt, Value, int_value
from dxilkit.spec.enums import ControlFlowHint

_HINTS = {ControlFlowHint.Branch: "branch", ControlFlowHint.Flatten: "flatten"}


def blocks_of(function: Function, flow: ControlFlow) -> list[Block]:
    """Those that can be reached, each after the block that dominates it."""
    if not function.blocks:
        raise InexpressibleError("it has no code")
    if flow.irreducible_edges or flow.predecessors[0]:
        raise InexpressibleError("it has a loop with more than one way in")
    blocks = {index: Block(index, flow.innermost_loop[index]) for index in reversed(flow.dominators.walk.postorder)}
    for block in blocks.values():
        instructions = function.blocks[block.index].instructions
        last = instructions[-1] if instructions else None
        if not isinstance(last, Terminator) or last.opcode not in ("br", "switch", "ret", "unreachable"):
            raise InexpressibleError(f"its block {block.index} does not end in a branch or a return")
        if any(isinstance(each, Terminator) for each in instructions[:-1]):
            raise InexpressibleError(f"its block {block.index} goes on after its end")
        block.end_sources.append(last)
        _add_edges(block, last, blocks)
        _add_hints(block, last)
    return list(blocks.values())


def _add_edges(block: Block, last: Terminator, blocks: dict[int, Block]) -> None:
    edges: dict[int, Edge] = {}
    for slot, target in enumerate(last.targets):
        if not isinstance(target, BasicBlock):
            raise InexpressibleError(f"its block {block.index} branches to no block")
        if target.index not in edges:
            edges[target.index] = Edge(block, blocks[target.index])
            blocks[target.index].incoming.append(edges[target.index])
        if last.opcode == "switch":
            edges[target.index].cases.append(_case(last.operands[slot]) if slot else None)
    block.edges = list(edges.values())
    if len(edges) == 1:
        block.edges[0].cases.clear()


def _case(value: Value) -> Node:
    if not isinstance(value, ConstantInt):
        raise InexpressibleError("one of its cases is not a constant")
    kind = with_sign(KIND_OF_TYPE.get(value.type, Kind.UINT if value.type.bits < 32 else Kind.UINT64), False)
    return Node(forms.CONSTANT, numeric(kind), (), value.value)


def _add_hints(block: Block, last: Terminator) -> None:
    hints, loop = ((last.metadata or {}).get(name) for name in ("dx.controlflow.hints", "llvm.loop"))
    for hint in hints.operands if isinstance(hints, MDTuple) else ():
        if isinstance(hint, MDValue):
            block.hint = _HINTS.get(ControlFlowHint(int_value(hint.value) or 0), block.hint)
    options = [each for each in loop.operands if isinstance(each, MDTuple)] if isinstance(loop, MDTuple) else []
    if any(
        isinstance(word, MDString) and word.text == "llvm.loop.unroll.disable"
        for each in options
        for word in each.operands
    ):
        for edge in block.edges:
            if edge.target.is_header and block.is_in(edge.target.loop):
                edge.target.loop_hint = "loop"
