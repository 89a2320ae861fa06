"""What the control flow graph and the call graph have in common as views."""

import os
from functools import cached_property
from pathlib import Path

from dxilkit.common.saving import write_new
from dxilkit.views.graphs.dot import labelled_dot
from dxilkit.views.graphs.layout import TIME_LIMIT, lay_out
from dxilkit.views.graphs.model import Graph, cut_long_links, drop_groups
from dxilkit.views.graphs.svg import graph_svg
from dxilkit.views.html import Html, heading, muted, note, tag
from dxilkit.views.view import View

_WHOLE_GRAPH_TIME_LIMIT = 120.0
_MOST_NODES_WITH_LONG_LINKS = 60
_LONGEST_LINK = 16
_MOST_NODES_WITH_GROUPS = 400


def drawn(graph: Graph, title: str, time_limit: float = TIME_LIMIT, is_file: bool = False) -> tuple[Html, str]:
    """The SVG, and a remark if Graphviz could not be used. A large graph is first made easier to lay out."""
    if len(graph.nodes) > _MOST_NODES_WITH_GROUPS:
        drop_groups(graph)
    if len(graph.nodes) > _MOST_NODES_WITH_LONG_LINKS:
        cut_long_links(graph, _LONGEST_LINK)
    geometry = lay_out(graph, time_limit)
    return graph_svg(graph, geometry, title, is_file), geometry.note


class GraphView(View):
    """A graph that shows itself in a notebook, bounded in size, and saves whole."""

    _styles = ("listing", "graph")
    _title: str
    _facts: str

    def _whole(self) -> Graph:
        raise NotImplementedError

    def _bounded(self) -> tuple[Graph, str]:
        """The graph for a notebook, and what it leaves out."""
        raise NotImplementedError

    def _legend(self) -> Html | None:
        return None

    def to_dot(self) -> str:
        """The whole graph in Graphviz's DOT language."""
        return labelled_dot(self._whole())

    def to_svg(self) -> str:
        """The whole graph as an SVG document, which follows its viewer's light or dark theme."""
        svg, _ = drawn(self._whole(), self._title, _WHOLE_GRAPH_TIME_LIMIT, is_file=True)
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{svg}\n'

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the whole graph to a `.svg`, `.dot` or `.gv` file. An existing file is kept unless `overwrite`."""
        target = Path(path)
        writers = {".svg": self.to_svg, ".dot": self.to_dot, ".gv": self.to_dot}
        if target.suffix.lower() not in writers:
            raise ValueError(f"cannot tell the format of {target.name!r}: end its name in .svg, .dot or .gv")
        write_new(target, writers[target.suffix.lower()]().encode("utf-8"), overwrite=overwrite)

    def _html(self) -> Html:
        return self._picture

    @cached_property
    def _picture(self) -> Html:
        graph, left_out = self._bounded()
        svg, remark = drawn(graph, self._title)
        notes = [note(text) for text in (left_out, remark) if text]
        frame = tag("div", svg, class_="dk-graph-frame") if graph.nodes else None
        return tag("div", heading(self._title, muted(self._facts)), notes, self._legend(), frame)
