"""A buffer before and after repacking, with the HLSL to paste."""

from collections.abc import Iterator

from dxilkit.analysis.sizes import round_up
from dxilkit.cbuffer.model import ROW_BYTES, Layout
from dxilkit.common.phrases import counted, first_few
from dxilkit.views.cbuffer.block import cbuffer_html
from dxilkit.views.cbuffer.repack_scene import reordered_structs, repack_scene
from dxilkit.views.cbuffer.svg import scene_svg
from dxilkit.views.html import Html, badge, escape, fold, heading, muted, note, tag

_SHOWN_LINES = 300


def repack_html(before: Layout, after: Layout, hlsl: str) -> Html:
    """The totals, both pictures and the new declaration. It needs the `cbuffer` and `host` styles."""
    title = f"{before.name}, repacked"
    if after.members is before.members:
        verdict = badge(f"no other order is smaller than {counted(before.size, 'byte')}", "good")
        return escape([heading(title, verdict), cbuffer_html(before)])
    saving = f"{before.size:,} \u2192 {counted(after.size, 'byte')}"
    rows_before, rows_after = (round_up(layout.size, ROW_BYTES) // ROW_BYTES for layout in (before, after))
    rows = f"{rows_before:,} \u2192 {rows_after:,} rows" if rows_after < rows_before else "no whole row is saved"
    return escape(
        [
            heading(title, badge(saving, "good"), muted(rows if before.has_rows else "for each element")),
            tag("div", scene_svg(repack_scene(before, after), f"{title}: {saving}"), class_="dk-cb-frame"),
            [note(text, tone="warn") for text in repack_cautions(before, after)],
            _source(hlsl),
        ]
    )


def repack_cautions(before: Layout, after: Layout) -> Iterator[str]:
    if before.origin == "inferred":
        yield "The layout is inferred from the loads: the gaps may hold members that are never read."
    if names := [change.after.name for change in reordered_structs(before, after)]:
        yield f"This also reorders {first_few(names, 8)}, which other code may use. repack(structs=False) does not."


def _source(hlsl: str) -> Html:
    lines = hlsl.splitlines()
    if len(lines) > _SHOWN_LINES:
        return muted(f"The HLSL has {len(lines):,} lines: get it with .to_hlsl().")
    return fold("HLSL to paste", tag("pre", "\n".join(lines), class_="dk-host-source"), is_open=True)
