"""A graph to draw: what is in its boxes and on its arrows, before any layout."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from dxilkit.analysis.graphs import DepthFirst
from dxilkit.common.spans import Spans, text_of

# Text is monospaced, so sizes follow from counting characters and no font need be installed.
CHARACTER_WIDTH = 6.65
ROW_HEIGHT = 15
TITLE_HEIGHT = 20
PADDING = 8
_MAX_STUBS_PER_NODE = 3
_MAX_NEIGHBOURS_PER_NODE = 12


class Row(NamedTuple):
    spans: Spans
    instruction: int | None = None

    @property
    def text(self) -> str:
        return text_of(self.spans)


@dataclass(frozen=True)
class Node:
    """`subject` is the block's or function's number; a "stub" stands for a node that is drawn elsewhere, or not."""

    subject: int
    title: str
    detail: str = ""
    rows: Sequence[Row] = ()
    kind: str = "plain"
    group: int | None = None
    # Further CSS classes, such as "dk-shade-3".
    marks: tuple[str, ...] = ()

    @property
    def size(self) -> tuple[float, float]:
        heading = len(self.title) + (len(self.detail) + 2 if self.detail else 0)
        columns = max([heading, 4, *(len(row.text) for row in self.rows)])
        body = len(self.rows) * ROW_HEIGHT + 6 if self.rows else 0
        return columns * CHARACTER_WIDTH + 2 * PADDING, TITLE_HEIGHT + body


class Link(NamedTuple):
    """`kind` is "plain", "true", "false", "back" or "irreducible"."""

    source: int
    target: int
    label: str = ""
    kind: str = "plain"

    @property
    def goes_back(self) -> bool:
        return self.kind in ("back", "irreducible")


class Group(NamedTuple):
    label: str
    parent: int | None = None


@dataclass
class Graph:
    """Links and groups refer to nodes and groups by their keys. A group comes after its parent."""

    nodes: dict[int, Node] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)
    groups: dict[int, Group] = field(default_factory=dict)
    is_sideways: bool = False

    def add_stub(self, subject: int, title: str, group: int | None = None) -> int:
        """Gives its key, which is negative and so is no subject's."""
        key = -1 - len(self.nodes)
        self.nodes[key] = Node(subject, title, kind="stub", group=group)
        return key


def nearest(links: Iterable[Link], focus: int, limit: int) -> list[int]:
    """Up to `limit` nodes around `focus`, whichever way their links point."""
    neighbours: dict[int, list[int]] = {}
    for link in links:
        neighbours.setdefault(link.source, []).append(link.target)
        neighbours.setdefault(link.target, []).append(link.source)
    found, seen = [focus], {focus}
    for node in found:
        fresh = [each for each in dict.fromkeys(neighbours.get(node, ())) if each not in seen]
        fresh = fresh[: min(_MAX_NEIGHBOURS_PER_NODE, limit - len(found))]
        seen.update(fresh)
        found += fresh
    return sorted(found)


def add_links(graph: Graph, links: Iterable[Link], name_of: Callable[[int], str]) -> None:
    """Add the links that touch the graph's nodes. Those that leave it end in stubs, a few for each node."""
    leaving: dict[tuple[int, bool], list[Link]] = {}
    for link in links:
        has_source, has_target = link.source in graph.nodes, link.target in graph.nodes
        if has_source and has_target:
            graph.links.append(link)
        elif has_source or has_target:
            leaving.setdefault((link.source if has_source else link.target, has_source), []).append(link)
    for (_, is_outward), group in leaving.items():
        is_crowded = len(group) > _MAX_STUBS_PER_NODE
        for link in group[:1] if is_crowded else group:
            other = link.target if is_outward else link.source
            name = f"{name_of(other)} and {len(group) - 1:,} more" if is_crowded else name_of(other)
            stub = graph.add_stub(other, f"{'to' if is_outward else 'from'} {name}")
            ends = (link.source, stub) if is_outward else (stub, link.target)
            graph.links.append(Link(*ends) if is_crowded else Link(*ends, link.label, link.kind))


def cut_long_links(graph: Graph, longest: int) -> None:
    """End each link that passes more than `longest` ranks in a stub: such links make layout many times slower."""
    ranks = _ranks(graph)
    for position, link in enumerate(graph.links):
        if abs(ranks[link.target] - ranks[link.source]) > longest:
            target = graph.nodes[link.target]
            stub = graph.add_stub(target.subject, f"to {target.title}", graph.nodes[link.source].group)
            graph.links[position] = link._replace(target=stub)


def drop_groups(graph: Graph) -> None:
    graph.groups.clear()
    graph.nodes = {key: replace(node, group=None) for key, node in graph.nodes.items()}


def _ranks(graph: Graph) -> Mapping[int, int]:
    """Each node's longest distance from the top."""
    number = {key: position for position, key in enumerate(graph.nodes)}
    forward: list[list[int]] = [[] for _ in number]
    for link in graph.links:
        if not link.goes_back:
            forward[number[link.source]].append(number[link.target])
    ranks = [0] * len(forward)
    for node in reversed(DepthFirst([*forward, range(len(forward))], len(forward)).postorder[:-1]):
        for target in forward[node]:
            ranks[target] = max(ranks[target], ranks[node] + 1)
    return dict(zip(number, ranks, strict=True))
