"""The graphs that the explorer asks for. Each is built at once, and laid out later by the function returned."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import filterfalse
from typing import Any

from dxilkit.dxil.code import Code
from dxilkit.dxil.instruction_kinds import KINDS, kind_of
from dxilkit.facts.liveness import Liveness
from dxilkit.ir.intrinsics import is_debug_call
from dxilkit.ir.module import Function
from dxilkit.views.function_facts import function_facts
from dxilkit.views.graphs.blocks import BlockGraph, Style
from dxilkit.views.graphs.calls import FunctionGraph
from dxilkit.views.graphs.cfg import divergence
from dxilkit.views.graphs.model import Graph
from dxilkit.views.graphs.view import drawn

Drawing = Callable[[], dict[str, Any]]


def control_flow(code: Code, function: Function, style: Style) -> Drawing:
    blocks = BlockGraph(code, function, style)
    graph, left_out = blocks.bounded()
    marks = divergence(code, function)
    for key, node in graph.nodes.items():
        if node.kind not in ("stub", "folded"):
            graph.nodes[key] = replace(node, marks=marks.get(node.subject, ()))
    heat: dict[str, Counter[int]] = {kind: Counter() for kind in ("all", *KINDS)}
    for block, stand_in in zip(function.blocks, blocks.stand_ins, strict=True):
        if stand_in in graph.nodes:
            for kind, amount in Counter(map(kind_of, filterfalse(is_debug_call, block.instructions))).items():
                heat[kind][stand_in] += amount
                heat["all"][stand_in] += amount
    extras = {
        "facts": function_facts(code, function),
        "heat": {kind: {str(block): amount for block, amount in each.items()} for kind, each in heat.items() if each},
    }
    return _drawing(graph, "Control flow graph", left_out, extras)


def live_values(code: Code, function: Function) -> dict[str, int]:
    """The most in each block."""
    return {str(block): count for block, count in code.shared(Liveness).by_block(function).items()}


def calls(code: Code, focus: Function | None) -> Drawing:
    functions = code.shared(FunctionGraph)
    graph, left_out = functions.bounded(focus)
    return _drawing(graph, "Call graph", left_out, {"hasCalls": bool(functions.links)})


def _drawing(graph: Graph, title: str, left_out: str, extras: dict[str, Any]) -> Drawing:
    def draw() -> dict[str, Any]:
        svg, remark = drawn(graph, title)
        return {"svg": str(svg), "note": f"{left_out} {remark}".strip(), "isPartial": bool(left_out), **extras}

    return draw
