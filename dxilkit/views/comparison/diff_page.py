"""A diff: its summary, both layouts of a changed buffer, and the listings."""

from collections.abc import Collection, Sequence
from itertools import groupby

from dxilkit.cbuffer.gaps import occupancy
from dxilkit.cbuffer.stored import Buffer
from dxilkit.cbuffer.usage import field_usage
from dxilkit.common.phrases import counted
from dxilkit.common.text import visible
from dxilkit.comparison.change import Change
from dxilkit.comparison.shaders import Comparison
from dxilkit.facts.costs import CAVEAT
from dxilkit.loading.content import Content
from dxilkit.views.cbuffer.svg import picture_svg
from dxilkit.views.comparison.lines import lines_text
from dxilkit.views.comparison.listings import listings_html
from dxilkit.views.html import Html, badge, code, escape, fold, heading, muted, shorten, table, tag

_OPEN_CHANGES = 4
_MOST_CHANGES = 60
_MOST_TEXT_CHANGES = 20
_MOST_BUFFERS = 4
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
    pictures = []
    for title, content, buffer in sides:
        held = occupancy(buffer.layout, buffer.field_map.fields)
        picture = picture_svg(held, field_usage(content.runtime_code, buffer.layout), marked)
        pictures.append(tag("div", tag("div", muted(title)), picture))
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
