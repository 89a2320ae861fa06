"""A graph in Graphviz's DOT language."""

from collections.abc import Callable

import graphviz

from dxilkit.common.text import visible
from dxilkit.views.graphs.model import CHARACTER_WIDTH, ROW_HEIGHT, Graph, Link, Node

_POINTS_PER_INCH = 72
_COLOURS = {"plain": "#666666", "true": "#009e73", "false": "#d55e00", "back": "#0072b2", "irreducible": "#cc79a7"}
# Older Graphviz refuses a quoted string of more than 16,384 bytes.
_LONGEST_LABEL = 15_000

_MOST_NODES_WITH_CARE = 500
# Fewer rounds of improvement: a quarter of the time, for a somewhat wider graph.
_HASTY = {"nslimit": "0.2", "nslimit1": "1", "mclimit": "0.3"}

_Attributes = dict[str, str]


def node_name(key: int) -> str:
    return f"n{key}" if key >= 0 else f"stub{-key}"


def labelled_dot(graph: Graph) -> str:
    """With all its text, for other tools."""
    dot = _digraph(graph, _labelled_node, lambda text: {"label": _literal(text), "fontname": "Helvetica"})
    for link in graph.links:
        colour, style = _COLOURS[link.kind], "dashed" if link.goes_back else "solid"
        label = _literal(f" {link.label}") if link.label else None
        dot.edge(node_name(link.source), node_name(link.target), label, color=colour, fontcolor=colour, style=style)
    return str(dot.source)


def skeleton_dot(graph: Graph) -> str:
    """Only sizes, for layout: no text from the shader reaches Graphviz. Each edge's id is its link's position."""
    dot = _digraph(graph, _sized_node, lambda text: {"label": _spacer(text), "labeljust": "l", "margin": "10"})
    if len(graph.nodes) > _MOST_NODES_WITH_CARE:
        dot.graph_attr.update(_HASTY)
    for position, link in enumerate(graph.links):
        # Laid out forwards, a back edge keeps its loop's header on top.
        tail, head = (link.target, link.source) if is_reversed(link) else (link.source, link.target)
        arrow = "back" if is_reversed(link) else "forward"
        label = _spacer(f" {link.label} ") if link.label else None
        dot.edge(node_name(tail), node_name(head), label, id=str(position), dir=arrow, arrowsize="0.7")
    return str(dot.source)


def is_reversed(link: Link) -> bool:
    return link.goes_back and link.source >= 0 and link.target >= 0


def _digraph(
    graph: Graph, describe_node: Callable[[Node], _Attributes], describe_group: Callable[[str], _Attributes]
) -> graphviz.Digraph:
    spacing = (
        {"rankdir": "LR", "ranksep": "0.6", "nodesep": "0.12"}
        if graph.is_sideways
        else {"ranksep": "0.3", "nodesep": "0.32"}
    )
    dot = graphviz.Digraph(
        graph_attr=spacing,
        node_attr={"shape": "box", "fontname": "Courier", "fontsize": "10"},
        edge_attr={"fontsize": "10"},
    )
    clusters = {
        key: graphviz.Digraph(f"cluster_{key}", graph_attr={**describe_group(group.label), "style": "rounded"})
        for key, group in graph.groups.items()
    }
    for key, node in graph.nodes.items():
        (dot if node.group is None else clusters[node.group]).node(node_name(key), **describe_node(node))
    for key, group in reversed(graph.groups.items()):
        (dot if group.parent is None else clusters[group.parent]).subgraph(clusters[key])
    return dot


def _labelled_node(node: Node) -> _Attributes:
    lines = [f"{node.title}  {node.detail}".rstrip(), *(row.text for row in node.rows)]
    # Graphviz drops a backslash and newline, but counts a string's length afresh after them.
    pieces = [f"{_literal(line)}\\l" for line in lines]
    label = ("\\\n" if sum(map(len, pieces)) > _LONGEST_LABEL else "").join(pieces)
    return {"label": graphviz.nohtml(label), "style": "dashed" if node.kind in ("stub", "unreachable") else "solid"}


def _sized_node(node: Node) -> _Attributes:
    width, height = (f"{points / _POINTS_PER_INCH:.3f}" for points in node.size)
    return {"label": "", "fixedsize": "true", "width": width, "height": height}


def _spacer(text: str) -> str:
    """An empty label as large as `text` will be."""
    size = f'width="{round(len(text) * CHARACTER_WIDTH)}" height="{ROW_HEIGHT}"'
    return f'<<table border="0" cellspacing="0" cellpadding="0"><tr><td fixedsize="true" {size}></td></tr></table>>'


def _literal(text: str) -> str:
    """Graphviz reads backslashes, entities and a leading `<` in a label."""
    return str(graphviz.escape(visible(text).replace("&", "&amp;").replace("\n", " ")))
