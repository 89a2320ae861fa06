"""A buffer before and after repacking, as shapes. A member is one cell however long, so none that moved is hidden."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from dxilkit.analysis.sizes import round_up
from dxilkit.cbuffer.model import ROW_BYTES, Layout, Member, Struct, nested_structs, strip_arrays, type_text
from dxilkit.common.phrases import counted
from dxilkit.views.cbuffer.grid import COLOURS
from dxilkit.views.cbuffer.shapes import Box, Group, Label, Scene, Shape, fitted, hatched, shortened

_BYTE, _BAND, _GUTTER, _TITLE, _BETWEEN = 22, 21, 72, 26, 14
_COLUMN = _GUTTER + ROW_BYTES * _BYTE
_MAX_BANDS, _MAX_STRUCTS = 120, 8
_KEY = "Coloured members were moved. Grey ones keep their order, and close up."


class Change(NamedTuple):
    """The buffer itself or a struct in it, in its two orders."""

    before: Struct
    after: Struct

    @property
    def moved(self) -> list[str]:
        """The members that are not part of a run which kept its order."""
        old, new = ([member.name for member in struct.members if member.size] for struct in self)
        blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
        kept = {name for start, _, length in blocks for name in old[start : start + length]}
        return [name for name in old if name not in kept]


def reordered_structs(before: Layout, after: Layout) -> list[Change]:
    old = {struct.name: struct for struct in nested_structs(before.members)}
    changes = [Change(old[struct.name], struct) for struct in nested_structs(after.members) if struct.name in old]
    return [change for change in reversed(changes) if change.moved]


def repack_scene(before: Layout, after: Layout) -> Scene:
    """The buffer's two orders side by side, and under them those of each struct that changed."""
    whole = Change(*(Struct(layout.name, layout.members, layout.size) for layout in (before, after)))
    groups: list[Group] = []
    top = 0.0
    for change in [whole, *reordered_structs(before, after)[:_MAX_STRUCTS]]:
        colours = {name: number % COLOURS for number, name in enumerate(change.moved)}
        bottoms = [
            _column(struct, when, colours, left, top, groups)
            for struct, when, left in zip(change, ("before", "after"), (0, _COLUMN + _BETWEEN), strict=True)
        ]
        top = max(bottoms) + _BETWEEN
    groups.append(Group([Label("muted", _GUTTER, top + 4, _KEY, 11)]))
    return Scene(2 * _COLUMN + _BETWEEN + 2, top + 10, groups)


def _column(
    struct: Struct, when: str, colours: Mapping[str, int], left: float, top: float, groups: list[Group]
) -> float:
    """Adds to `groups`, and gives the bottom edge."""
    title = f"{shortened(struct.name, 160, 13)} {when}: {counted(struct.size, 'byte')}"
    groups.append(Group([Label("title", left + _GUTTER, top + 17, title, 13)]))
    x, y, hidden = left + _GUTTER, top + _TITLE, 0
    for rows, members in _bands(struct, colours):
        if members is None:
            hidden += len(rows)
            continue
        if hidden:
            groups.append(_fold(hidden, x, y))
            y, hidden = y + _BAND, 0
        label = f"c{rows[0]}" + (f"-{rows[-1]}" if len(rows) > 1 else "")
        inside = min(ROW_BYTES, struct.size - rows.start * ROW_BYTES)
        groups.append(Group([Label("muted", x - 6, y + 14, label, 11, "end")]))
        for start, end in _gaps(members, rows, inside):
            groups.append(Group(hatched(Box("hole", x + start * _BYTE, y, (end - start) * _BYTE, _BAND - 2))))
        groups += (_cell(member, rows, colours.get(member.name), x, y) for member in members)
        y += _BAND
    if hidden:
        groups.append(_fold(hidden, x, y))
    return y + _BAND * bool(hidden)


def _bands(struct: Struct, moved: Collection[str]) -> Iterator[tuple[range, Sequence[Member] | None]]:
    """Runs of rows that look alike, each with its members; None for those that there is no room for."""
    members = [member for member in struct.members if member.size]
    edges = {0, struct.size, *(edge for member in members for edge in (member.offset, member.end))}
    cuts = sorted({row for edge in edges for row in (edge // ROW_BYTES, round_up(edge, ROW_BYTES) // ROW_BYTES)})
    held: list[list[Member]] = [[] for _ in cuts[1:]]
    for member in members:
        first, last = bisect_right(cuts, member.offset // ROW_BYTES) - 1, bisect_left(cuts, member.end / ROW_BYTES)
        for band in held[first:last]:
            band.append(member)
    by_interest = sorted(range(len(held)), key=lambda index: not any(each.name in moved for each in held[index]))
    shown = set(by_interest[:_MAX_BANDS])
    for index, (start, end) in enumerate(pairwise(cuts)):
        yield range(start, end), held[index] if index in shown else None


def _extent(member: Member, rows: range) -> tuple[float, float]:
    """Where the member starts in the first of these rows, and how many bytes of that row it takes."""
    start: float = member.offset - rows.start * ROW_BYTES
    end = start + member.size
    if member.bits:
        start, end = start + member.bits.offset / 8, start + (member.bits.offset + member.bits.width) / 8
    return max(0, start), min(ROW_BYTES, end) - max(0, start)


def _gaps(members: Sequence[Member], rows: range, inside: int) -> Iterator[tuple[float, float]]:
    position = 0.0
    for start, length in [*sorted(_extent(member, rows) for member in members), (inside, 0)]:
        if start > position:
            yield position, start
        position = max(position, start + length)


def _cell(member: Member, rows: range, colour: int | None, left: float, y: float) -> Group:
    start, length = _extent(member, rows)
    x, width = left + start * _BYTE, length * _BYTE
    name = member.name + "".join(f"[{array.count}]" for array in strip_arrays(member.type)[1])
    is_rest = member.offset < rows.start * ROW_BYTES
    text, size = fitted([f"\u2026 {name}" if is_rest else name, member.name], width - 4, (11, 10, 9))
    shapes: list[Shape] = [
        Box("cell", x + 0.5, y, max(0, width - 1), _BAND - 2),
        Label("muted" if colour is None else "name", x + width / 2, y + 14, text, size, "middle"),
    ]
    return Group(shapes, colour, f"{type_text(member.type)} {member.name}: bytes {member.offset} to {member.end - 1}")


def _fold(rows: int, x: float, y: float) -> Group:
    return Group([Label("muted", x + ROW_BYTES * _BYTE / 2, y + 14, f"\u22ee {rows:,} more rows", 11, "middle")])
