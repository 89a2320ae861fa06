"""What the explorer's views ask the kernel for when they are first shown."""

from functools import cached_property
from typing import Any

from dxilkit.common.text import visible
from dxilkit.errors import DxilError
from dxilkit.report import Report
from dxilkit.views.graphs.blocks import Style
from dxilkit.views.html import Html
from dxilkit.views.parts import parts_html
from dxilkit.views.report import report_html
from dxilkit.views.signatures import has_signatures, signatures_html
from dxilkit.views.summary import summary_html
from dxilkit.widgets import pane_graphs
from dxilkit.widgets.cross_references import CrossReferences
from dxilkit.widgets.listing_lines import ListingLines
from dxilkit.widgets.pane_bitstream import BitstreamPages
from dxilkit.widgets.pane_hlsl import HlslPane
from dxilkit.widgets.pane_resources import ResourcePanes
from dxilkit.widgets.pane_source import SourcePane

# The tabs, in their groups.
VIEW_GROUPS = (
    ("overview",),
    ("listing", "cfg", "source", "hlsl", "functions", "loops"),
    ("run",),
    ("resources", "signatures", "cbuffers", "buffers"),
    ("validation",),
    ("container", "bitstream"),
)
VIEWS = tuple(view for group in VIEW_GROUPS for view in group)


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
            "hlsl": definitions and program.profile,
            "loops": any(content.shown_code.control_flow(function).loops for function in definitions),
            "run": definitions and program.stage in ("cs", "ps", "vs"),
            "functions": len(definitions) > 1 or program.is_library,
            "resources": program.resources or "CreateHandleFromHeap" in content.shown_code.index.by_operation,
            "signatures": has_signatures(program),
            "cbuffers": _may_have_buffers(references, "cbuffers"),
            "buffers": _may_have_buffers(references, "buffers"),
            "bitstream": content.bitcode,
        }
    return [view for view in VIEWS if has.get(view)]


def _may_have_buffers(references: CrossReferences, view: str) -> bool:
    try:
        return bool(ResourcePanes(references).buffers(view))
    except DxilError:
        # The view will say what is wrong with them.
        return True


class Panes:
    """A request names a method, as in "cfg" or "source.files". It gives what JSON can hold, or a `Drawing`."""

    def __init__(self, references: CrossReferences) -> None:
        self._references, self._content = references, references.content
        self.resources, self.source = ResourcePanes(references), SourcePane(references)
        self.hlsl = HlslPane(references)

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

    def loops(self) -> str:
        # It needs pandas, which takes longer to import than the explorer to open.
        from dxilkit.widgets.pane_loops import loops_html

        return loops_html(self._references)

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

    def cfg(self, number: int, **style: Any) -> pane_graphs.Drawing:
        code = self._content.shown_code
        return pane_graphs.control_flow(code, code.module.functions[number], Style(**style))

    def live_values(self, number: int) -> dict[str, int]:
        code = self._content.shown_code
        return pane_graphs.live_values(code, code.module.functions[number])

    def calls(self, focus: int | None) -> pane_graphs.Drawing:
        code = self._content.shown_code
        return pane_graphs.calls(code, None if focus is None else code.module.functions[focus])

    def bitstream(self, bit: int | None) -> str:
        return self._pages.tree(bit)

    def bitstream_start(self, bit: int) -> int | None:
        return self._pages.start_of(bit)

    def bitstream_page(self, block: int, start: int, stop: int) -> str:
        return self._pages.page(block, start, stop)

    def bitstream_record(self, bit: int) -> dict[str, Any]:
        instruction = self._references.by_bit.get(bit)
        return {"html": self._pages.record(bit), "line": self._references.line_of(instruction) if instruction else None}

    @cached_property
    def _pages(self) -> BitstreamPages:
        return BitstreamPages(self._content.bitcode or b"", self._content.shown_code)
