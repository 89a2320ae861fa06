"""A laid-out graph as SVG, coloured by the page's theme."""

import math

from dxilkit.views.graphs.layout import Box, Geometry, Route
from dxilkit.views.graphs.model import PADDING, ROW_HEIGHT, TITLE_HEIGHT, Graph, Link, Node, Row
from dxilkit.views.html import Html, coloured, stylesheet, tag

# A wide graph shrinks to fit its cell only while its text stays legible.
_SMALLEST_SCALE = 0.75


def graph_svg(graph: Graph, geometry: Geometry, title: str, is_file: bool = False) -> Html:
    """A file carries its own styles and background."""
    width, height = math.ceil(geometry.width), math.ceil(geometry.height)
    backdrop = [tag("style", Html(stylesheet("listing", "graph"))), _rectangle(Box(0, 0, width, height), "dk-backdrop")]
    fitted = f"width:100%;height:auto;max-width:{width}px;min-width:{round(width * _SMALLEST_SCALE)}px"
    return tag(
        "svg",
        backdrop if is_file else None,
        (_group(graph.groups[key].label, box) for key, box in geometry.groups.items()),
        (_link(graph, graph.links[position], route) for position, route in geometry.routes.items()),
        (_node(graph.nodes[key], box) for key, box in geometry.nodes.items()),
        xmlns="http://www.w3.org/2000/svg",
        class_="dk dk-graph" if is_file else "dk-graph",
        style="color-scheme:light dark;max-width:none" if is_file else fitted,
        viewBox=f"0 0 {width} {height}",
        width=width,
        height=height,
        role="img",
        aria_label=title,
    )


def _rectangle(box: Box, kind: str, radius: int = 0) -> Html:
    x, y, width, height = (round(number, 1) for number in box)
    return tag("rect", x=x, y=y, width=width, height=height, rx=radius or None, class_=kind)


def _group(label: str, box: Box) -> Html:
    text = tag("text", label, x=round(box.x + PADDING), y=round(box.y + ROW_HEIGHT))
    return tag("g", _rectangle(box, "dk-region", 8), text, class_="dk-group")


def _link(graph: Graph, link: Link, route: Route) -> Html:
    first, *others = (f"{x:.1f},{y:.1f}" for x, y in route.points)
    path = tag("path", d=f"M{first}{'C' if route.is_curve else 'L'}{' '.join(others)}")
    label = None
    if link.label and route.label_centre:
        label = tag("text", link.label, x=round(route.label_centre[0]), y=round(route.label_centre[1] + 4))
    ends = f"{graph.nodes[link.source].subject} {graph.nodes[link.target].subject}"
    return tag("g", path, _arrowhead(route), label, class_=f"dk-link dk-link-{link.kind}", data_ends=ends)


def _arrowhead(route: Route) -> Html:
    (x, y), (tip_x, tip_y) = route.points[-1], route.tip
    across_x, across_y = (tip_y - y) * 0.45, (x - tip_x) * 0.45
    corners = ((tip_x, tip_y), (x + across_x, y + across_y), (x - across_x, y - across_y))
    return tag("polygon", points=" ".join(f"{each_x:.1f},{each_y:.1f}" for each_x, each_y in corners))


def _node(node: Node, box: Box) -> Html:
    radius = 10 if node.kind == "stub" else 3
    detail = tag("text", node.detail, x=round(box.width - PADDING), y=14, class_="dk-detail") if node.detail else None
    return tag(
        "g",
        _rectangle(Box(0, 0, box.width, box.height), "dk-body", radius),
        _rectangle(Box(0, 0, box.width, TITLE_HEIGHT), "dk-head", radius),
        tag("text", node.title, x=PADDING, y=14, class_="dk-name"),
        detail,
        (_row(row, TITLE_HEIGHT + ROW_HEIGHT * number) for number, row in enumerate(node.rows, 1)),
        _rectangle(Box(0, 0, box.width, box.height), "dk-outline", radius),
        class_=" ".join((f"dk-node dk-node-{node.kind}", *node.marks)),
        transform=f"translate({box.x:.1f},{box.y:.1f})",
        data_subject=node.subject,
    )


def _row(row: Row, y: int) -> Html:
    return tag("text", coloured(row.spans, "tspan"), x=PADDING, y=y - 1, data_instruction=row.instruction)
