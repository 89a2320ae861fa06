"""A function's blocks as a graph to draw: all of them or those near one, as control flow or as a dominator tree."""

from dataclasses import dataclass
from functools import cached_property

from dxilkit.analysis.cfg import Edge, Loop
from dxilkit.common.phrases import counted
from dxilkit.common.spans import Span, Spans, shortened, sliced, text_of
from dxilkit.dxil.code import Code
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.intrinsics import is_debug_call
from dxilkit.ir.module import Function
from dxilkit.views.graphs.model import Graph, Group, Link, Node, Row, add_links, nearest
from dxilkit.views.html import shorten
from dxilkit.views.listings.text import PlainText

MOST_BLOCKS = 300
_NEIGHBOURHOOD = 40
# The rows of a bounded graph are shared among its blocks.
_ROW_BUDGET = 1500
_FEWEST_INSTRUCTIONS, _MOST_INSTRUCTIONS = 6, 200
_COLUMNS = 68
_INDENT = Span("    ")
_MOST_ROWS_PER_INSTRUCTION = 4
_DEEPEST_GROUP = 8


@dataclass(frozen=True)
class Style:
    """Folding leaves open the loops around `focus`, and a large function is drawn around it."""

    is_compact: bool = False
    is_dominator_tree: bool = False
    folds_loops: bool = False
    focus: int = 0


class BlockGraph:
    def __init__(self, code: Code, function: Function, style: Style) -> None:
        self._code, self._function, self._style = code, function, style
        self._flow = code.control_flow(function)
        self._folded: dict[int, Loop] = {}
        # For each block, the block whose node stands for it.
        self.stand_ins = list(range(len(function.blocks)))
        if style.folds_loops:
            self._fold_loops()
        self._links = self._dominator_links() if style.is_dominator_tree else self._flow_links()
        self._all = sorted(set(self.stand_ins))

    def whole(self) -> Graph:
        return self._graph(self._all, None)

    def bounded(self, most_per_block: int = _MOST_INSTRUCTIONS) -> tuple[Graph, str]:
        """The graph, and what it leaves out."""
        blocks, left_out = self._all, ""
        if len(blocks) > MOST_BLOCKS:
            blocks = nearest(self._links, self._style.focus, _NEIGHBOURHOOD)
            left_out = (
                f"Showing the {len(blocks)} of {len(self._all):,} blocks nearest {self._name(self._style.focus)}."
            )
        share = _ROW_BUDGET // max(len(blocks), 1)
        return self._graph(blocks, min(max(share, _FEWEST_INSTRUCTIONS), most_per_block)), left_out

    def _fold_loops(self) -> None:
        opened: set[Loop | None] = {None}
        loop = self._flow.innermost_loop[self._style.focus] if self.stand_ins else None
        while loop:
            opened.add(loop)
            loop = loop.parent
        for loop in self._flow.loops:
            if loop not in opened and loop.parent in opened:
                self._folded[loop.header] = loop
                for block in loop.blocks():
                    self.stand_ins[block] = loop.header

    def _flow_links(self) -> list[Link]:
        irreducible = set(self._flow.irreducible_edges)
        merged: dict[tuple[int, int], list[Edge]] = {}
        for edge in self._flow.edges:
            source, target = self.stand_ins[edge.source], self.stand_ins[edge.target]
            if source != target or source not in self._folded:
                merged.setdefault((source, target), []).append(edge)
        links = []
        for (source, target), edges in merged.items():
            label = "" if source in self._folded else _joined_label(edges)
            kind = label if label in ("true", "false") else "plain"
            if edges[0].is_back_edge or (edges[0].source, edges[0].target) in irreducible:
                kind = "back" if edges[0].is_back_edge else "irreducible"
                label = f"{label} ({kind})" if label else kind
            links.append(Link(source, target, label, kind))
        return links

    def _dominator_links(self) -> list[Link]:
        return [
            Link(self.stand_ins[dominator], block)
            for block, dominator in enumerate(self._flow.dominators.immediate if self.stand_ins else ())
            if dominator is not None and self.stand_ins[block] == block
        ]

    def _graph(self, blocks: list[int], most_instructions: int | None) -> Graph:
        graph = Graph()
        for block in blocks:
            graph.nodes[block] = self._node(block, self._group(block, graph), most_instructions)
        add_links(graph, self._links, self._name)
        return graph

    def _name(self, block: int) -> str:
        return shorten(self._code.printer.block_label(self._function.blocks[block]), 40)

    def _group(self, block: int, graph: Graph) -> int | None:
        """The block's loop, which is added to the graph with the loops around it."""
        loop = self._folded[block].parent if block in self._folded else self._flow.innermost_loop[block]
        if self._style.is_dominator_tree or loop is None:
            return None
        nest = [self._outer_loops[loop]]
        while parent := nest[-1].parent:
            nest.append(parent)
        for each in reversed(nest):
            graph.groups[each.header] = Group(
                f"loop {self._name(each.header)}", each.parent.header if each.parent else None
            )
        return nest[0].header

    @cached_property
    def _outer_loops(self) -> dict[Loop, Loop]:
        """Each loop itself or, if it is too deep for a frame of its own, the one around it that has one."""
        framed: dict[Loop, Loop] = {}
        for loop in sorted(self._flow.loops, key=lambda each: each.depth):
            framed[loop] = framed[loop.parent] if loop.parent and loop.depth > _DEEPEST_GROUP else loop
        return framed

    def _node(self, block: int, group: int | None, most_instructions: int | None) -> Node:
        if block in self._folded:
            blocks = counted(len(self._folded[block].blocks()), "block")
            return Node(block, f"+ loop {self._name(block)}", blocks, kind="folded", group=group)
        loop = self._flow.innermost_loop[block]
        kind = "entry" if block == 0 else "header" if loop and loop.header == block else "plain"
        kind = kind if self._flow.is_reachable(block) else "unreachable"
        role = {"plain": "", "header": "loop header"}.get(kind, kind)
        if self._style.is_compact:
            size = f"{sum(not is_debug_call(each) for each in self._function.blocks[block].instructions):,} instr."
            return Node(block, self._name(block), size, kind=kind, group=group)
        return Node(block, self._name(block), role, self._rows(block, most_instructions), kind, group)

    def _rows(self, block: int, limit: int | None) -> list[Row]:
        instructions = self._function.blocks[block].instructions
        if limit is None or len(instructions) <= limit + 1:
            return self._instruction_rows(instructions, limit is not None)
        gap = Row([Span(f"\u2026 {len(instructions) - limit:,} more instructions", "note")])
        first, last = instructions[: limit - 2], instructions[-2:]
        return [*self._instruction_rows(first, True), gap, *self._instruction_rows(last, True)]

    def _instruction_rows(self, instructions: list[Instruction], is_bounded: bool) -> list[Row]:
        plain = self._code.shared(PlainText)
        most = _MOST_ROWS_PER_INSTRUCTION if is_bounded else None
        return [Row(line, each.index) for each in instructions for line in _wrapped(plain.spans(each), most)]


def _wrapped(spans: Spans, most_lines: int | None) -> list[Spans]:
    """Lines end at a space between spans, but a meaning stays on the line of its operand."""
    words: list[list[Span]] = [[]]
    for span in spans:
        if words[-1] and words[-1][-1].text.endswith(" ") and span.kind != "note":
            words.append([])
        words[-1].append(span)
    lines: list[list[Span]] = [[]]
    for position, word in enumerate(words):
        if lines[-1] and len(text_of([*lines[-1], *word]).rstrip()) > _COLUMNS:
            if len(lines) == most_lines:
                lines[-1] += [span for rest in words[position:] for span in rest]
                break
            lines.append([_INDENT])
        lines[-1] += word
    trimmed = [sliced(line, 0, len(text_of(line).rstrip())) for line in lines]
    return [shortened(line, _COLUMNS) if most_lines else line for line in trimmed]


def _joined_label(edges: list[Edge]) -> str:
    """`case 1, 2, 3 +4` for the several ways from one block to another."""
    first, *others = dict.fromkeys(edge.label for edge in sorted(edges, key=lambda edge: edge.label == "default"))
    named = [label.removeprefix("case ") for label in others[:2]]
    return ", ".join([first, *named]) + (f" +{len(others) - 2}" if len(others) > 2 else "")
