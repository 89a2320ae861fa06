"""A diff: its summary, both layouts of a changed cbuffer, and the listings."""

from collections.abc import Collection, Sequence
from itertools import groupby

from dxilkit.cbuffer.gaps import occupancy
from dxilkit.cbuffer.stored import Buffer
from dxilkit.cbuffer.usage import field_usage
from dxilkit.common.phrases import counted
from dxilkit.common.text import visible
from dxilkit.comparison.alignment import Alignment
from dxilkit.comparison.cbuffer_changes import BufferChanges
from dxilkit.comparison.change import Change
from dxilkit.loading.content import Content
from dxilkit.views.cbuffer.svg import picture_svg
from dxilkit.views.comparison.listings import listings_html
from dxilkit.views.html import Html, badge, code, escape, fold, heading, muted, shorten, table, tag

_OPEN_CHANGES = 4
_MOST_CHANGES = 60
_MOST_TEXT_CHANGES = 20
_MOST_BUFFERS = 4


def difference_text(changes: list[Change]) -> str:
    lines = []
    for area, grouped in groupby(changes, key=lambda change: change.area):
        own = list(grouped)
        lines += [f"{area}: {change.summary}" for change in own[:_MOST_TEXT_CHANGES]]
        if len(own) > _MOST_TEXT_CHANGES:
            lines.append(f"{area}: and {len(own) - _MOST_TEXT_CHANGES:,} more")
    return visible("\n".join(lines)) or "no difference in meaning"


def difference_html(
    contents: tuple[Content, Content], changes: list[Change], alignments: list[Alignment], buffers: list[BufferChanges]
) -> Html:
    names = [shorten(content.name, 60) or side for content, side in zip(contents, ("before", "after"), strict=True)]
    verdict = badge(counted(len(changes), "change"), "warn") if changes else badge("no difference in meaning", "good")
    areas = [
        (tag("span", muted(area), class_="dk-area"), _area(list(own)))
        for area, own in groupby(changes, key=lambda change: change.area)
    ]
    layouts = [
        fold(
            ["Layouts of ", code(shorten(each.after.layout.name, 60))],
            layouts_html(list(zip(names, contents, (each.before, each.after), strict=True)), each.fields),
            is_open=not position,
        )
        for position, each in enumerate(buffers[:_MOST_BUFFERS])
    ]
    listings = listings_html((contents[0].runtime_code, contents[1].runtime_code), alignments) if alignments else None
    return escape([heading(" \u2192 ".join(names), verdict), table((), areas) if areas else None, listings, layouts])


def layouts_html(sides: Sequence[tuple[str, Content, Buffer]], marked: Collection[str]) -> Html:
    pictures = []
    for title, content, buffer in sides:
        held = occupancy(buffer.layout, buffer.field_map.fields)
        picture = picture_svg(held, field_usage(content.runtime_code, buffer.layout), marked)
        pictures.append(tag("div", tag("div", muted(title)), picture))
    return tag("div", pictures, class_="dk-side-by-side")


def _area(changes: list[Change]) -> Html:
    if changes[0].area == "operations":
        counts = [[code(each.subject), f" {each.before} \u2192 {each.after}"] for each in changes[:_MOST_CHANGES]]
        lines = [tag("span", words, class_="dk-count") for words in counts]
        shown = 3 * _OPEN_CHANGES
    else:
        lines = [tag("div", shorten(change.summary, 400)) for change in changes[:_MOST_CHANGES]]
        shown = _OPEN_CHANGES
    if len(changes) > _MOST_CHANGES:
        lines.append(muted(f"\u2026 {len(changes) - _MOST_CHANGES:,} more in the changes table"))
    more = fold(muted(f"{len(changes) - shown:,} more"), lines[shown:]) if len(changes) > shown else None
    return tag("div", lines[:shown], more, class_="dk-changes")
