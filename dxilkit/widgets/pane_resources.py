"""The resources that are bound and those from the heaps, and the layout of each buffer."""

from dxilkit.cbuffer.elements import element_buffers
from dxilkit.cbuffer.stored import Buffer, buffers
from dxilkit.cbuffer.usage import known_usage
from dxilkit.common.phrases import counted
from dxilkit.common.text import visible
from dxilkit.views.cbuffer import cbuffer_html
from dxilkit.views.html import Html, code, escape, framed_table, muted, shorten, tag
from dxilkit.views.resources import resources_html
from dxilkit.widgets.cross_references import CrossReferences

_MOST_RESOURCES = 2000


class ResourcePanes:
    def __init__(self, references: CrossReferences) -> None:
        self._references, self._content = references, references.content

    def table(self) -> Html:
        """An element with `data-resource` has its number in `resource_labels`."""
        is_any_bound = bool(self._content.runtime_code.program.resources)
        return escape([resources_html(self._content, _MOST_RESOURCES) if is_any_bound else None, self._heap()])

    def buffer_names(self, view: str) -> list[str]:
        return [visible(buffer.layout.name) for buffer in self.buffers(view)]

    def buffer(self, view: str, number: int) -> Html:
        buffer = self.buffers(view)[number]
        return cbuffer_html(buffer.layout, known_usage(self._content.shown_code, buffer.layout), buffer.problem)

    def buffers(self, view: str) -> list[Buffer]:
        """Those of the view "cbuffers", or of "buffers"."""
        return (buffers if view == "cbuffers" else element_buffers)(self._content.shown_code)

    def _heap(self) -> Html | None:
        rows = []
        for resource, number in list(self._references.heap_numbers.items())[:_MOST_RESOURCES]:
            uses = counted(len(self._references.by_resource.get(number, ())), "instruction")
            cells = code(resource.label), shorten(resource.kind, 80), muted(uses)
            rows.append(tag("tr", (tag("td", cell) for cell in cells), data_resource=number))
        head = tag("thead", tag("tr", (tag("th", name) for name in ("from a heap", "kind", "touched by"))))
        return tag("div", framed_table(head, tag("tbody", rows)), class_="dk-heap") if rows else None
