"""Which of a module's functions call which."""

from collections import Counter

from dxilkit.common.phrases import counted
from dxilkit.common.text import visible
from dxilkit.dxil.code import Code
from dxilkit.dxil.demangle import demangle
from dxilkit.ir.module import Function
from dxilkit.views.graphs.model import Graph, Link, Node, add_links, nearest
from dxilkit.views.graphs.view import GraphView
from dxilkit.views.html import shorten

_MOST_FUNCTIONS = 60
_MOST_LONE_FUNCTIONS = 16
_NEIGHBOURHOOD = 25
_MOST_TEXT_LINES = 60


def is_built_in(function: Function) -> bool:
    return function.is_declaration and function.name.startswith(("dx.op.", "llvm."))


class FunctionGraph:
    """Nodes are numbered as in `module.functions`. DXIL operations and LLVM intrinsics are left out."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self.numbers = {
            function: number for number, function in enumerate(code.module.functions) if not is_built_in(function)
        }
        cycle_of = {function: number for number, cycle in enumerate(code.call_graph.cycles) for function in cycle}
        self.links: list[Link] = []
        for caller, number in self.numbers.items():
            for callee in filter(self.numbers.__contains__, code.call_graph.callees[caller]):
                link = Link(number, self.numbers[callee])
                is_recursive = caller in cycle_of and cycle_of[caller] == cycle_of.get(callee)
                self.links.append(link._replace(label="recursive", kind="false") if is_recursive else link)

    def whole(self) -> Graph:
        return self._graph(list(self.numbers.values()))

    def bounded(self, focus: Function | None = None) -> tuple[Graph, str]:
        """The graph, and what it leaves out."""
        linked = sorted({end for link in self.links for end in (link.source, link.target)})
        lone = len(self.numbers) - len(linked)
        if len(self.numbers) <= _MOST_FUNCTIONS and lone <= _MOST_LONE_FUNCTIONS:
            return self.whole(), ""
        if len(linked) <= _MOST_FUNCTIONS:
            return self._graph(linked), f"{lone:,} functions neither call nor are called by another, and are left out."
        centre = self.numbers[focus] if focus in self.numbers else self._busiest()
        near = nearest(self.links, centre, _NEIGHBOURHOOD)
        left_out = f"Showing the {len(near)} of {len(self.numbers):,} functions nearest {self.name(centre)}."
        return self._graph(near), left_out

    def name(self, number: int) -> str:
        return shorten(visible(demangle(self._code.module.functions[number].name)).replace("\n", " "), 48)

    def _busiest(self) -> int:
        callers = Counter(link.source for link in self.links)
        return max(self.numbers.values(), key=callers.__getitem__)

    def _graph(self, numbers: list[int]) -> Graph:
        graph = Graph({number: self._node(number) for number in numbers}, is_sideways=True)
        add_links(graph, self.links, self.name)
        return graph

    def _node(self, number: int) -> Node:
        function = self._code.module.functions[number]
        if function.is_declaration:
            return Node(number, self.name(number), "declared", kind="unreachable")
        if entry := self._code.program.entry_of(function):
            return Node(number, self.name(number), entry.stage, kind="entry")
        return Node(number, self.name(number))


class CallGraphView(GraphView):
    """A module's functions, with an arrow from each caller to what it calls."""

    _title = "Call graph"

    def __init__(self, code: Code) -> None:
        self._functions = FunctionGraph(code)
        self._facts = (
            f"{counted(len(self._functions.numbers), 'function')}, {counted(len(self._functions.links), 'edge')}"
        )

    def _whole(self) -> Graph:
        return self._functions.whole()

    def _bounded(self) -> tuple[Graph, str]:
        graph, left_out = self._functions.bounded()
        return graph, left_out and f"{left_out} explore() and save() have them all."

    def _text(self) -> str:
        callees: dict[int, list[str]] = {number: [] for number in self._functions.numbers.values()}
        for link in self._functions.links:
            callees[link.source].append(self._functions.name(link.target))
        lines = [
            shorten(f"  {self._functions.name(number)}{' -> ' if names else ''}{', '.join(names)}", 120)
            for number, names in callees.items()
        ]
        rest = [f"  ... {len(lines) - _MOST_TEXT_LINES:,} more"] if len(lines) > _MOST_TEXT_LINES else []
        return "\n".join([f"{self._title}: {self._facts}", *lines[:_MOST_TEXT_LINES], *rest])


def call_graph_view(code: Code) -> CallGraphView:
    return CallGraphView(code)
