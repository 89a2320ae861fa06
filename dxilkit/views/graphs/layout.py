"""Where a graph's boxes and arrows go: by Graphviz in a child process, or else in one column."""

import heapq
import importlib.util
import json
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from dxilkit.common.processes import run_within
from dxilkit.views.graphs.dot import is_reversed, node_name, skeleton_dot
from dxilkit.views.graphs.model import CHARACTER_WIDTH, Graph, Link

TIME_LIMIT = 20.0
# pygraphviz holds the interpreter's lock and cannot be interrupted, so it too runs apart.
_PYGRAPHVIZ = (
    "import sys; sys.path[:] = sys.argv[1:]; import pygraphviz;"
    "sys.stdout.buffer.write(pygraphviz.AGraph(string=sys.stdin.read()).draw(format='json0', prog='dot'))"
)
_MARGIN = 8
_COLUMN_GAP = 34
_LANE_WIDTH = 10
_ARROW = 7

Point = tuple[float, float]


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class Route(NamedTuple):
    """`points` run from the source to the arrow's base; those of a curve are Bezier control points."""

    points: list[Point]
    tip: Point
    label_centre: Point | None
    is_curve: bool


@dataclass
class Geometry:
    """In pixels from the top left. `routes` is by link position. `note` says why Graphviz was not used."""

    width: float
    height: float
    nodes: dict[int, Box] = field(default_factory=dict)
    routes: dict[int, Route] = field(default_factory=dict)
    groups: dict[int, Box] = field(default_factory=dict)
    note: str = ""


class _LayoutError(Exception):
    pass


def lay_out(graph: Graph, time_limit: float = TIME_LIMIT) -> Geometry:
    if not graph.nodes:
        return Geometry(2 * _MARGIN, 2 * _MARGIN)
    try:
        return _geometry(graph, _run_graphviz(_commands(), skeleton_dot(graph), time_limit))
    except _LayoutError as error:
        return _column(graph, f"Drawn in one column, because {error}.")


def _commands() -> tuple[tuple[str, ...], ...]:
    commands: list[tuple[str, ...]] = []
    if dot := shutil.which("dot"):
        commands.append((dot, "-Tjson0"))
    if importlib.util.find_spec("pygraphviz"):
        commands.append((sys.executable, "-I", "-c", _PYGRAPHVIZ, *filter(None, sys.path)))
    return tuple(commands)


@lru_cache(maxsize=32)
def _run_graphviz(commands: tuple[tuple[str, ...], ...], source: str, time_limit: float) -> Any:
    problem = "Graphviz is not installed (install it and put dot on PATH, or run pip install pygraphviz)"
    for command in commands:
        try:
            status, drawing = run_within(time_limit, command, given=source.encode("ascii"))
            if status == 0:
                return json.loads(drawing)
        except subprocess.TimeoutExpired:
            raise _LayoutError(f"Graphviz took more than {time_limit:g} seconds") from None
        except (OSError, ValueError):
            pass
        problem = "Graphviz could not lay this graph out"
    raise _LayoutError(problem)


def _geometry(graph: Graph, drawing: Any) -> Geometry:
    _, _, width, height = map(float, drawing["bb"].split(","))

    def point(text: str) -> Point:
        x, y = text.split(",")[-2:]
        return float(x) + _MARGIN, height - float(y) + _MARGIN

    geometry = Geometry(width + 2 * _MARGIN, height + 2 * _MARGIN)
    objects = {each["name"]: each for each in drawing.get("objects", ())}
    for key, node in graph.nodes.items():
        (x, y), (node_width, node_height) = point(objects[node_name(key)]["pos"]), node.size
        geometry.nodes[key] = Box(x - node_width / 2, y - node_height / 2, node_width, node_height)
    for key in graph.groups:
        if corners := objects.get(f"cluster_{key}", {}).get("bb"):
            left, bottom, right, top = map(float, corners.split(","))
            geometry.groups[key] = Box(left + _MARGIN, height - top + _MARGIN, right - left, top - bottom)
    for edge in drawing.get("edges", ()):
        if "pos" not in edge:
            raise _LayoutError("Graphviz lost an edge")
        tip, *points = map(point, edge["pos"].split())
        position = int(edge["id"])
        if is_reversed(graph.links[position]):
            points.reverse()
        geometry.routes[position] = Route(points, tip, point(edge["lp"]) if "lp" in edge else None, True)
    return geometry


def _column(graph: Graph, note: str) -> Geometry:
    """Nodes in their own order, with jumps in lanes on the left as a disassembler draws them."""
    order = _column_order(graph)
    jumps = {at: link for at, link in enumerate(graph.links) if order[link.target] != order[link.source] + 1}
    lanes = _lanes({at: (order[link.source], order[link.target]) for at, link in jumps.items()})
    label_room = max((len(link.label) for link in jumps.values()), default=0) * CHARACTER_WIDTH + 2 * _ARROW
    left = _MARGIN + (max(lanes.values(), default=0) + 1) * _LANE_WIDTH + label_room
    exits: dict[int, list[int]] = {}
    for position, link in jumps.items():
        exits.setdefault(link.source, []).append(position)
    geometry = Geometry(0, _MARGIN, note=note)
    for key in order:
        width, height = graph.nodes[key].size
        height = max(height, 18 + 16 * len(exits.get(key, ())))
        geometry.nodes[key] = Box(left, geometry.height, width, height)
        geometry.width = max(geometry.width, left + max(width, 200) + _MARGIN)
        geometry.height += height + _COLUMN_GAP
    for position, link in enumerate(graph.links):
        if position not in jumps:
            geometry.routes[position] = _step(link, geometry)
    for positions in exits.values():
        for slot, position in enumerate(positions):
            lane = left - label_room - lanes[position] * _LANE_WIDTH
            geometry.routes[position] = _jump(jumps[position], geometry, lane, slot)
    return geometry


def _column_order(graph: Graph) -> dict[int, int]:
    """Each node's place; a stub stands next to the node that it hangs from."""
    places = {key: (key, 0) for key in graph.nodes if key >= 0}
    for link in graph.links:
        if link.target < 0:
            places[link.target] = (link.source, 1)
        elif link.source < 0:
            places[link.source] = (link.target, -1)
    return {key: place for place, key in enumerate(sorted(places, key=places.__getitem__))}


def _lanes(spans: dict[int, tuple[int, int]]) -> dict[int, int]:
    """A lane for each span, such that spans in one lane do not meet."""
    lanes: dict[int, int] = {}
    busy: list[tuple[int, int]] = []
    free: list[int] = []
    for position, ends in sorted(spans.items(), key=lambda item: (min(item[1]), max(item[1]))):
        while busy and busy[0][0] < min(ends):
            heapq.heappush(free, heapq.heappop(busy)[1])
        lanes[position] = heapq.heappop(free) if free else len(busy)
        heapq.heappush(busy, (max(ends), lanes[position]))
    return lanes


def _step(link: Link, geometry: Geometry) -> Route:
    source, target = geometry.nodes[link.source], geometry.nodes[link.target]
    x, top = source.x + 20, source.y + source.height
    label = (x + 6 + len(link.label) * CHARACTER_WIDTH / 2, top + _COLUMN_GAP / 2)
    return Route([(x, top), (x, target.y - _ARROW)], (x, target.y), label, False)


def _jump(link: Link, geometry: Geometry, lane: float, slot: int) -> Route:
    source, target = geometry.nodes[link.source], geometry.nodes[link.target]
    start, end = source.y + source.height - 3 - 16 * slot, target.y + 7
    label = (source.x - 4 - len(link.label) * CHARACTER_WIDTH / 2, start - 7)
    return Route(
        [(source.x, start), (lane, start), (lane, end), (target.x - _ARROW, end)], (target.x, end), label, False
    )
