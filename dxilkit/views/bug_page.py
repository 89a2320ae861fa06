"""One self-contained page about a shader, to attach to a bug."""

from dxilkit import __version__
from dxilkit.cbuffer.stored import cbuffer_layouts
from dxilkit.common.phrases import counted
from dxilkit.loading.content import Content
from dxilkit.shader import Shader, content_of
from dxilkit.views.html import Html, code, fold, muted, page, tag
from dxilkit.views.parts import byte_map_html
from dxilkit.views.report import report_html
from dxilkit.views.summary import summary_html, summary_line
from dxilkit.views.view import html_of

_SOURCE_METADATA = ("dx.source.contents", "dx.source.defines", "llvm.dbg.contents", "llvm.dbg.defines")
_MOST_CBUFFERS = 32
_OPEN_LISTING_LINES = 400


def bug_page(shader: Shader, with_source: bool) -> str:
    content = content_of(shader)
    # With no code the summary decodes every part, and one of them may be the source.
    bare = None if content.has_code or with_source else content.container
    body: list[object] = [
        byte_map_html(bare) if bare else summary_html(content),
        _section("Validation", report_html(shader.validate(), with_source=with_source)),
    ]
    if content.has_code:
        layouts = cbuffer_layouts(content.shown_code)[:_MOST_CBUFFERS]
        body.append(_section("Constant buffers", [html_of(shader.cbuffer(layout.name)) for layout in layouts]))
        body.append(_section("Control flow", _control_flow(shader)))
        body.append(_section("Listing", _listing(content, with_source)))
    if with_source:
        body.append(_section("HLSL", [fold(code(name), tag("pre", text)) for name, text in content.sources]))
    body.append(tag("p", muted(f"Written by dxilkit {__version__}.")))
    return page(summary_line(content), body, "overview", "report", "cbuffer", "graph")


def _section(title: str, body: object) -> list[object] | None:
    return [tag("h2", title), body] if body else None


def _control_flow(shader: Shader) -> Html | None:
    """Of the function with the first finding, or else of the first entry point."""
    content = content_of(shader)
    shown = content.shown_code
    named = [finding.place.function for finding in content.outcome.findings]
    entries = [entry.function.name for entry in shown.program.entries if entry.function]
    defined = dict.fromkeys(function.name for function in shown.module.definitions)
    name = next((name for name in (*named, *entries, *defined) if name in defined), None)
    return None if name is None else html_of(shader.cfg(name))


def _listing(content: Content, with_source: bool) -> Html:
    listing = content.listing
    lines = listing.lines.copy()
    named = content.shown_code.module.named_metadata
    for node in () if with_source else [node for name in _SOURCE_METADATA for node in named.get(name, ())]:
        if node in listing.metadata_lines:
            lines[listing.metadata_lines[node]] = (
                f"{content.shown_code.printer.metadata(node)} = !{{}}  ; HLSL left out"
            )
    return fold(counted(len(lines), "line"), tag("pre", "\n".join(lines)), is_open=len(lines) <= _OPEN_LISTING_LINES)
