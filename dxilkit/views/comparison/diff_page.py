"""A diff: its summary, both layouts of a changed buffer, and the listings."""

from collections.abc import Collection, Sequence
from itertools import groupby

from dxilkit.cbuffer.gaps import occupancy
from dxilkit.cbuffer.model import ROW_BYTES
from dxilkit.cbuffer.stored import Buffer
from dxilkit.cbuffer.usage import known_usage
from dxilkit.common.phrases import counted
from dxilkit.common.text import visible
from dxilkit.comparison.change import Change
from dxilkit.comparison.shaders import Comparison
from dxilkit.facts.costs import CAVEAT
from dxilkit.loading.content import Content
from dxilkit.views.cbuffer.folds import only_rows
from dxilkit.views.cbuffer.grid import Grid
from dxilkit.views.cbuffer.scene import scene_of
from dxilkit.views.cbuffer.svg import scene_svg
from dxilkit.views.comparison.lines import lines_text
from dxilkit.views.comparison.listings import listings_html
from dxilkit.views.html import Html, badge, code, escape, fold, heading, muted, shorten, table, tag

_OPEN_CHANGES = 4
_MOST_CHANGES = 60
_MOST_TEXT_CHANGES = 20
_MOST_BUFFERS = 4
_MOST_BANDS = 16
_ROWS_AROUND, _ROWS_BEFORE = 8, 2
_NAME_END = 30


def difference_text(comparison: Comparison, names: tuple[str, str]) -> str:
    lines = []
    for area, grouped in groupby(comparison.changes, key=lambda change: change.area):
        own = list(grouped)
        lines += [f"{area}: {change.summary}" for change in own[:_MOST_TEXT_CHANGES]]
        if len(own) > _MOST_TEXT_CHANGES:
            lines.append(f"{area}: and {len(own) - _MOST_TEXT_CHANGES:,} more")
    if comparison.changed_lines:
        lines += ["", f"--- {names[0]}", f"+++ {names[1]}", *lines_text(comparison)]
    return visible("\n".join(lines)) or "no difference in meaning"


def difference_html(comparison: Comparison, full_names: tuple[str, str]) -> Html:
    changes = comparison.changes
    names = [_shortened_path(name) for name in full_names]
    verdict = badge(counted(len(changes), "change"), "warn") if changes else badge("no difference in meaning", "good")
    areas = [
        (tag("span", muted(area), class_="dk-area"), _area(list(own)))
        for area, own in groupby(changes, key=lambda change: change.area)
    ]
    layouts = [
        fold(
            ["Layouts of ", code(shorten(each.after.layout.name, 60))],
            layouts_html(list(zip(names, comparison.contents, (each.before, each.after), strict=True)), each.fields),
            is_open=not position,
        )
        for position, each in enumerate(comparison.buffers[:_MOST_BUFFERS])
    ]
    listings = listings_html(comparison)
    return escape([heading(" \u2192 ".join(names), verdict), table((), areas) if areas else None, listings, layouts])


def _shortened_path(name: str) -> str:
    """Either end may be what tells it from the other."""
    return name if len(name) <= 2 * _NAME_END else f"{name[:_NAME_END]}\u2026{name[-_NAME_END:]}"


def layouts_html(sides: Sequence[tuple[str, Content, Buffer]], marked: Collection[str]) -> Html:
    """A long buffer is cut to the rows around the first marked field."""
    offsets = [field.offset for _, _, buffer in sides for field in buffer.field_map.fields if field.path in marked]
    first = max(min(offsets, default=0) // ROW_BYTES - _ROWS_BEFORE, 0)
    pictures = []
    for title, content, buffer in sides:
        held, usage = (
            occupancy(buffer.layout, buffer.field_map.fields),
            known_usage(content.runtime_code, buffer.layout),
        )
        grid = Grid(held, usage, marked, _MOST_BANDS + 1)
        if len(grid.bands) > _MOST_BANDS:
            shown = range(min(first, held.rows - 1), min(first + _ROWS_AROUND, held.rows))
            grid = Grid(held, usage, marked, _MOST_BANDS, only_rows([], shown, held.rows))
        pictures.append(
            tag("div", tag("div", muted(title)), scene_svg(scene_of(grid), f"{buffer.layout.name} in {title}"))
        )
    return tag("div", pictures, class_="dk-side-by-side")


def _area(changes: list[Change]) -> Html:
    if changes[0].area in ("costs", "operations"):
        lines = list(map(_count, changes[:_MOST_CHANGES]))
        lines += [tag("div", muted(CAVEAT))] if changes[0].area == "costs" else []
        shown = 3 * _OPEN_CHANGES
    else:
        lines = [
            tag("div", shorten(change.summary, 400), class_="dk-consequence" if change.cause else None)
            for change in changes[:_MOST_CHANGES]
        ]
        shown = _OPEN_CHANGES
    if len(changes) > _MOST_CHANGES:
        lines.append(muted(f"\u2026 {len(changes) - _MOST_CHANGES:,} more in the changes table"))
    more = fold(muted(f"{len(changes) - shown:,} more"), lines[shown:]) if len(changes) > shown else None
    return tag("div", lines[:shown], more, class_="dk-changes")


def _count(change: Change) -> Html:
    before, after = int(change.before or 0), int(change.after or 0)
    delta = muted(f"({after - before:+,})")
    return tag("span", code(change.subject), f" {before:,} \u2192 {after:,} ", delta, class_="dk-count")
