"""A buffer before and after repacking, with the HLSL to paste."""

from itertools import pairwise

from dxilkit.analysis.sizes import round_up
from dxilkit.cbuffer.fields import Field, flatten
from dxilkit.cbuffer.hlsl.writer import to_hlsl
from dxilkit.cbuffer.model import ROW_BYTES, Layout, strip_arrays, type_text
from dxilkit.common.phrases import counted
from dxilkit.views.host.picture import Panel, colours_of, side_by_side
from dxilkit.views.html import Html, badge, escape, fold, heading, muted, note, tag

STYLES = ("host",)
_SHOWN_LINES = 300


def repack_html(before: Layout, after: Layout) -> Html:
    """The totals, both pictures and the new declaration. It needs the stylesheets in `STYLES`."""
    old, new = flatten(before), flatten(after)
    colours = colours_of(old)
    title = f"{before.name}, repacked"
    if after.members is before.members:
        verdict = badge(f"no other order is smaller than {counted(before.size, 'byte')}", "good")
        return escape([heading(title, verdict), side_by_side([Panel("unchanged", before.size, old, colours)])])
    rows_before, rows_after = (round_up(layout.size, ROW_BYTES) // ROW_BYTES for layout in (before, after))
    saving = badge(f"{before.size:,} \u2192 {counted(after.size, 'byte')}", "good")
    rows = f"{rows_before:,} \u2192 {rows_after:,} rows" if rows_after < rows_before else "no whole row is saved"
    panels = [Panel("before", before.size, old, colours), Panel("after", after.size, new, colours)]
    cautions = [note(text, tone="warn") for text in _cautions(before, old, new)]
    return escape([heading(title, saving, muted(rows)), side_by_side(panels), cautions, _source(after)])


def _cautions(before: Layout, old: list[Field], new: list[Field]) -> list[str]:
    cautions = []
    if before.origin == "inferred":
        cautions.append("The layout is inferred from the loads: the gaps may hold members that are never read.")
    was = _member_orders(old)
    if changed := [name for name, order in _member_orders(new).items() if order != was.get(name)]:
        names = ", ".join(changed[:8]) + (", \u2026" if changed[8:] else "")
        cautions.append(f"This also reorders {names}, wherever else it is used. repack(structs=False) does not.")
    return cautions


def _member_orders(fields: list[Field]) -> dict[str, dict[str, int]]:
    """For each nested struct, the rank of each of its members."""
    orders: dict[str, dict[str, int]] = {}
    for field in fields:
        chain = [*(step.member for step in field.parents), field.member]
        for outer, inner in pairwise(chain):
            ranks = orders.setdefault(type_text(strip_arrays(outer.type)[0]), {})
            ranks.setdefault(inner.name, len(ranks))
    return orders


def _source(layout: Layout) -> Html:
    lines = to_hlsl(layout).splitlines()
    if len(lines) > _SHOWN_LINES:
        return muted(f"The HLSL has {len(lines):,} lines: get it with .to_hlsl().")
    return fold("HLSL to paste", tag("pre", "\n".join(lines), class_="dk-host-source"), is_open=True)
