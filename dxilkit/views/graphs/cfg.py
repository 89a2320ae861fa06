"""A function's control flow graph."""

from dataclasses import replace

from dxilkit.common.phrases import counted, first_few
from dxilkit.common.text import visible
from dxilkit.dxil.code import Code
from dxilkit.dxil.demangle import demangle
from dxilkit.dxil.lookup import find_function
from dxilkit.ir.module import Function
from dxilkit.views.function_facts import function_facts
from dxilkit.views.graphs.blocks import BlockGraph, Style
from dxilkit.views.graphs.model import Graph
from dxilkit.views.graphs.view import GraphView
from dxilkit.views.html import Html
from dxilkit.views.shading import Shading

_MOST_TEXT_BLOCKS = 60
_MOST_NAMES = 8
# A longer function has its blocks cut short, so that its shape shows without much scrolling.
_SHORT_FUNCTION, _SHORT_BLOCK = 100, 16


class CfgView(GraphView):
    """A function's blocks with their instructions, the branches between them, and its loops."""

    def __init__(self, code: Code, function: Function, shading: Shading | None = None) -> None:
        self._code, self._function, self._shading = code, function, shading
        self._title = visible(demangle(function.name))
        self._facts = function_facts(code, function)

    def _whole(self) -> Graph:
        return self._marked(BlockGraph(self._code, self._function, Style()).whole())

    def _bounded(self) -> tuple[Graph, str]:
        is_short = len(self._function.instructions) <= _SHORT_FUNCTION
        share = max(_SHORT_FUNCTION // max(len(self._function.blocks), 1), _SHORT_BLOCK)
        graph, left_out = BlockGraph(self._code, self._function, Style()).bounded(
            _SHORT_FUNCTION if is_short else share
        )
        advice = left_out and f"{left_out} explore() moves through the rest, and save() writes them all."
        return self._marked(graph), advice

    def _marked(self, graph: Graph) -> Graph:
        for key, node in graph.nodes.items():
            if node.kind != "stub":
                detail = " \u00b7 ".join(filter(None, (node.detail, *self._remarks(node.subject))))
                graph.nodes[key] = replace(node, detail=detail, marks=self._marks(node.subject))
        return graph

    def _remarks(self, block: int) -> list[str]:
        return [self._shading.remark(block)] if self._shading else []

    def _marks(self, block: int) -> tuple[str, ...]:
        return self._shading.marks(block) if self._shading else ()

    def _legend(self) -> Html | None:
        return self._shading.legend() if self._shading else None

    def _text(self) -> str:
        flow, blocks = self._code.control_flow(self._function), self._function.blocks
        names = [self._code.printer.block_label(block) for block in blocks]
        exits: dict[int, list[str]] = {}
        for edge in flow.edges:
            words = ", ".join(filter(None, (edge.label, "back" if edge.is_back_edge else "")))
            exits.setdefault(edge.source, []).append(names[edge.target] + (f" ({words})" if words else ""))
        lines = [f"Control flow of {self._title}: {self._facts}"]
        for block in blocks[:_MOST_TEXT_BLOCKS]:
            indent = "  " * min(flow.loop_depth(block.index) + 1, 10)
            onward = f" -> {first_few(exits[block.index], _MOST_NAMES)}" if block.index in exits else ""
            facts = ", ".join([counted(len(block.instructions), "instruction"), *self._remarks(block.index)])
            lines.append(f"{indent}{names[block.index]}: {facts}{onward}")
        if len(blocks) > _MOST_TEXT_BLOCKS:
            lines.append(f"  ... {len(blocks) - _MOST_TEXT_BLOCKS:,} more in the blocks and edges tables")
        return "\n".join(lines)


def cfg_view(code: Code, function: str | None = None) -> CfgView:
    return CfgView(code, find_function(code, function))
