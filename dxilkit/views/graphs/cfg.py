"""A function's control flow graph."""

from dataclasses import replace
from functools import cached_property

from dxilkit.common.phrases import counted, first_few
from dxilkit.common.text import visible
from dxilkit.dxil.code import Code
from dxilkit.dxil.demangle import demangle
from dxilkit.dxil.lookup import find_function
from dxilkit.errors import DxilError
from dxilkit.facts.costs import Costs
from dxilkit.facts.levels import Level
from dxilkit.facts.liveness import Liveness
from dxilkit.facts.scope import Scope
from dxilkit.facts.uniformity import OwnControl
from dxilkit.ir.module import Function
from dxilkit.views.function_facts import function_facts
from dxilkit.views.graphs.blocks import BlockGraph, Style
from dxilkit.views.graphs.model import Graph
from dxilkit.views.graphs.view import GraphView
from dxilkit.views.html import Html, escape, tag
from dxilkit.views.shading import Shading

_MOST_TEXT_BLOCKS = 60
_MOST_NAMES = 8
# A longer function has its blocks cut short, so that its shape shows without much scrolling.
_SHORT_FUNCTION, _SHORT_BLOCK = 100, 16
_BRANCH, _UNDER = "dk-divergent", "dk-under-divergent"
_REMARKS = {_UNDER: "some lanes", _BRANCH: "diverges"}
_MEANINGS = {
    _BRANCH: "diverges: a wave's lanes may go different ways",
    _UNDER: "some lanes: only part of a wave may run the block",
}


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
        remarks = [_REMARKS[mark] for mark in self._divergence.get(block, ())]
        return [*remarks, self._shading.remark(block)] if self._shading else remarks

    def _marks(self, block: int) -> tuple[str, ...]:
        return (*self._divergence.get(block, ()), *(self._shading.marks(block) if self._shading else ()))

    @cached_property
    def _divergence(self) -> dict[int, tuple[str, ...]]:
        return divergence(self._code, self._function)

    def _legend(self) -> Html | None:
        used = {mark for marks in self._divergence.values() for mark in marks}
        keys = [tag("span", tag("i", class_=mark), text) for mark, text in _MEANINGS.items() if mark in used]
        marks = tag("div", keys, class_="dk-graph-key") if keys else None
        return escape([marks, self._shading.legend() if self._shading else None])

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


def cfg_view(code: Code, name: str | None = None, shade: str | None = None) -> CfgView:
    if shade not in (None, "live"):
        raise ValueError(f'shade must be "live" or None, not {shade!r}')
    function = find_function(code, name)
    if shade is None:
        return CfgView(code, function)
    if not (live := code.shared(Liveness).by_block(function)):
        raise DxilError("the live values of this function cannot be counted: it is damaged, or too large")
    return CfgView(code, function, Shading("Most live 32-bit values in the DXIL, not registers:", "live", live))


def divergence(code: Code, function: Function) -> dict[int, tuple[str, ...]]:
    """The CSS classes of each block that lies under a divergent branch of its function, or ends in one."""
    if function not in code.shared(Scope).intact:
        return {}
    costs, found = code.shared(Costs), {}
    control = code.shared(OwnControl)
    for block in function.blocks:
        applies = {_UNDER: control.of(block) > Level.WAVE, _BRANCH: costs.is_divergent(block.instructions[-1])}
        marks = tuple(mark for mark in applies if applies[mark])
        if marks:
            found[block.index] = marks
    return found
