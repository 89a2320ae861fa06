"""What the explorer's views ask the kernel for when they are first shown."""

from functools import cached_property
from typing import Any

from dxilkit.cbuffer.stored import cbuffer_layouts
from dxilkit.cbuffer.usage import field_usage
from dxilkit.common.text import visible
from dxilkit.errors import DxilError
from dxilkit.report import Report
from dxilkit.views.cbuffer import cbuffer_html
from dxilkit.views.graphs.blocks import Style
from dxilkit.views.html import Html, coloured, muted
from dxilkit.views.listings.hlsl import hlsl_lines
from dxilkit.views.parts import parts_html
from dxilkit.views.report import report_html
from dxilkit.views.resources import resources_html
from dxilkit.views.signatures import has_signatures, signatures_html
from dxilkit.views.summary import summary_html
from dxilkit.widgets import pane_graphs
from dxilkit.widgets.cross_references import CrossReferences, SourceLine
from dxilkit.widgets.listing_lines import ListingLines
from dxilkit.widgets.pane_bitstream import BitstreamPages

VIEWS = (
    "overview", "listing", "cfg", "source", "functions", "resources", "signatures", "cbuffers", "validation",
    "container", "bitstream",
)  # fmt: skip
_MOST_RESOURCES = 2000


def views_with_content(references: CrossReferences) -> list[str]:
    content = references.content
    has: dict[str, object] = {
        "overview": True,
        "validation": True,
        "container": content.container,
        "source": references.sources,
    }
    if references.has_code:
        program, definitions = content.runtime_code.program, content.shown_code.module.definitions
        has |= {
            "listing": True,
            "cfg": definitions,
            "functions": len(definitions) > 1 or program.is_library,
            "resources": program.resources,
            "signatures": has_signatures(program),
            "cbuffers": _may_have_cbuffers(references),
            "bitstream": content.bitcode,
        }
    return [view for view in VIEWS if has.get(view)]


def _may_have_cbuffers(references: CrossReferences) -> bool:
    try:
        return bool(cbuffer_layouts(references.content.shown_code))
    except DxilError:
        # The view will say what is wrong with them.
        return True


class Panes:
    """Each public method answers the request of its name, with what JSON can hold or a `Drawing` that gives it."""

    def __init__(self, references: CrossReferences) -> None:
        self._references, self._content = references, references.content

    def ping(self) -> bool:
        return True

    def plain_lines(self) -> list[str]:
        return ListingLines(self._references).texts()

    def listing_page(self, number: int, is_exact: bool) -> list[Html]:
        return ListingLines(self._references).page(number, is_exact)

    def overview(self) -> str:
        return summary_html(self._content)

    def container(self) -> str:
        return parts_html(self._content.container)

    def signatures(self) -> str:
        return signatures_html(self._content.runtime_code.program)

    def resources(self) -> str:
        return resources_html(self._content, _MOST_RESOURCES)

    def cbuffer_names(self) -> list[str]:
        return [visible(layout.name) for layout in cbuffer_layouts(self._content.shown_code)]

    def cbuffer(self, number: int) -> str:
        layouts = cbuffer_layouts(self._content.shown_code)
        if not layouts:
            return muted("This shader has no cbuffer.")
        return cbuffer_html(layouts[number], field_usage(self._content.shown_code, layouts[number]))

    def validation(self) -> str:
        return report_html(Report(self._content), every_explanation=True)

    def findings(self) -> list[dict[str, Any]]:
        """Each one's severity, words and line of the listing."""
        return [
            {
                "severity": finding.rule.severity,
                "text": visible(f"{finding.rule.id}: {finding.message}"[:300]),
                "line": self._references.line_of(instruction) if instruction else None,
            }
            for finding in self._content.outcome.findings
            for instruction in [self._content.instruction(finding.place.function, finding.place.instruction)]
        ]

    def source_names(self) -> list[str]:
        return [visible(source.name) for source in self._references.sources]

    def source(self, file: int) -> dict[str, Any]:
        """`counts` has how many instructions came from each line."""
        lines = [visible(line.rstrip("\r")) for line in self._references.sources[file].text.split("\n")]
        found = self._references.by_source_line
        counts = [len(found.get(SourceLine(file, number), ())) for number in range(1, len(lines) + 1)]
        markup = [coloured(spans) for spans in hlsl_lines("\n".join(lines))]
        return {"lines": lines, "markup": markup, "counts": counts, "hasLineInfo": bool(found)}

    def cfg(self, number: int, **style: Any) -> pane_graphs.Drawing:
        code = self._content.shown_code
        return pane_graphs.control_flow(code, code.module.functions[number], Style(**style))

    def calls(self, focus: int | None) -> pane_graphs.Drawing:
        code = self._content.shown_code
        return pane_graphs.calls(code, None if focus is None else code.module.functions[focus])

    def bitstream(self, bit: int | None) -> str:
        return self._pages.tree(bit)

    def bitstream_page(self, block: int, start: int, stop: int) -> str:
        return self._pages.page(block, start, stop)

    def bitstream_record(self, bit: int) -> dict[str, Any]:
        instruction = self._references.by_bit.get(bit)
        return {"html": self._pages.record(bit), "line": self._references.line_of(instruction) if instruction else None}

    @cached_property
    def _pages(self) -> BitstreamPages:
        return BitstreamPages(self._content.bitcode or b"", self._content.shown_code)
