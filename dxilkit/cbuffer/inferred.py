"""Members for a buffer that has no stored layout, guessed from what the code loads and stores.

They are named after their registers in a constant buffer (`c2`, `c3_w`), and after their offsets in a structured one.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from math import gcd
from typing import NamedTuple, TypeAlias

from dxilkit.analysis.sizes import round_up
from dxilkit.cbuffer.annotated import KIND_OF_TYPE, MIN_PRECISION, made_up_name
from dxilkit.cbuffer.indices import Spread
from dxilkit.cbuffer.loads import Component, Load
from dxilkit.cbuffer.model import MAX_BUFFER_BYTES, ROW_BYTES, Array, Kind, Member, Scalar, Struct, Vector

_Slots: TypeAlias = dict[int, Kind]


class _Indexed(NamedTuple):
    """A dynamic load, which is first at the row that starts at `start`. `last` is its highest such row, if known."""

    start: int
    stride: int
    last: int | None
    slots: _Slots


@dataclass
class _Run:
    """The dynamic loads that seem to index one array."""

    start: int
    stride: int
    last: int | None
    slots: _Slots = field(default_factory=dict)


class _Rows:
    """How the components of a constant buffer are grouped and named."""

    # What the start and the stride of an array are multiples of.
    granule = ROW_BYTES

    def array_name(self, start: int) -> str:
        return f"c{start // ROW_BYTES}"

    def members(self, slots: _Slots, array: _Run | None = None) -> list[Member]:
        return _row_members(slots, "r" if array else "c")


class _NoRows(_Rows):
    """The same for a structured buffer, where each load or store starts a member."""

    granule = 1

    def __init__(self, loads: Iterable[Load]) -> None:
        self._starts = {start for load in loads for each in load.spreads for start in each.choices or (each.base,)}

    def array_name(self, start: int) -> str:
        return made_up_name(start)

    def members(self, slots: _Slots, array: _Run | None = None) -> list[Member]:
        starts = {start - array.start for start in self._starts} if array else self._starts
        members: list[Member] = []
        count = 0
        for offset, kind in sorted(slots.items()):
            last = members[-1] if members else None
            if last and last.end == offset and slots[last.offset] is kind and offset not in starts:
                count += 1
                members[-1] = replace(last, type=Vector(kind, count))
            else:
                count = 1
                members.append(Member(made_up_name(offset), Scalar(kind), offset))
        return members


def inferred_members(loads: Sequence[Load], size: int, max_elements: int, has_rows: bool = True) -> tuple[Member, ...]:
    """`size` is the declared one, or 0. An array ends at its index's bound, or else where the next thing is read."""
    packing = _Rows() if has_rows else _NoRows(loads)
    fixed: _Slots = {}
    moving: list[tuple[Spread, _Slots]] = []
    for load in loads:
        slots = {component.offset: _kind(component) for component in load.components}
        for spread in load.spreads if slots else ():
            for start in spread.choices:
                fixed.update({start + at: kind for at, kind in slots.items() if start >= 0 and start + at not in fixed})
            if not spread.choices:
                moving.append((spread, slots))
    offsets = sorted(fixed)
    starts = sorted({*offsets, *(spread.base for spread, _ in moving)})
    runs = _runs([_indexed(spread, slots, starts, packing.granule) for spread, slots in moving])
    reached = [*offsets[-1:], *(max(run.start, run.last or 0) + run.stride for run in runs)]
    limit = min(size or max(reached, default=0), MAX_BUFFER_BYTES)
    ends = [*(min(run.start, limit) for run in runs[1:]), limit]
    extents = [(run, min(end, run.start + max_elements * run.stride)) for run, end in zip(runs, ends, strict=False)]
    arrays = [_array(run, end, fixed, offsets, packing) for run, end in extents if run.start < limit]
    return tuple(sorted([*arrays, *packing.members(fixed)], key=lambda member: member.offset))


def _kind(component: Component) -> Kind:
    kind = KIND_OF_TYPE.get(component.type, Kind.UINT)
    return MIN_PRECISION.get(kind, kind) if component.size == 4 else kind


def _indexed(spread: Spread, slots: _Slots, starts: list[int], granule: int) -> _Indexed:
    stride = round_up(gcd(*spread.steps) or 1, granule)
    start, within = spread.base - spread.base % granule, spread.base % granule
    last = spread.highest if spread.highest is not None and spread.highest < MAX_BUFFER_BYTES else None
    if start > 0 and all(step < 0 for step in spread.steps):
        # The index counts down from here, so the array reaches back to whatever is read before it.
        before = bisect_left(starts, start)
        floor = round_up(max(starts[before - 1] + 1, 0), granule) if before else 0
        start, last = start - (start - floor) // stride * stride, start
    return _Indexed(start if start >= 0 else start % stride, stride, last, {within + at: slots[at] for at in slots})


def _runs(loads: list[_Indexed]) -> list[_Run]:
    runs: list[_Run] = []
    for load in sorted(loads, key=lambda load: (load.start, load.stride)):
        if not runs or load.start >= runs[-1].start + runs[-1].stride:
            runs.append(_Run(load.start, load.stride, load.last))
        run = runs[-1]
        run.last = None if run.last is None or load.last is None else max(run.last, load.last)
        for at, kind in load.slots.items():
            run.slots.setdefault(load.start - run.start + at, kind)
    return runs


def _array(run: _Run, end: int, fixed: _Slots, offsets: list[int], packing: _Rows) -> Member:
    """Takes out of `fixed` the constant loads that fall on the array's elements."""
    extent = max(at + kind.size for at, kind in run.slots.items())
    following = bisect_left(offsets, run.start + run.stride)
    if run.last is not None:
        end = min(end, run.last + run.stride)
    elif following < len(offsets):
        end = min(end, offsets[following])
    count = max(1, (end - run.start - extent) // run.stride + 1)
    inside = offsets[
        bisect_left(offsets, run.start) : bisect_left(offsets, run.start + run.stride * (count - 1) + extent)
    ]
    for offset in inside:
        if offset in fixed:
            run.slots.setdefault((offset - run.start) % run.stride, fixed.pop(offset))
    name, members = packing.array_name(run.start), packing.members(run.slots, run)
    size = max(member.end for member in members)
    is_plain = len(members) == 1 and members[0].offset == 0
    element = members[0].type if is_plain else Struct(f"{name}_element", tuple(members), size)
    return Member(f"{name}_array", Array(element, count, run.stride, run.stride * (count - 1) + size), run.start)


def _row_members(slots: _Slots, letter: str) -> list[Member]:
    """Lanes of one kind from the start of a row become a vector, so that `c1.z` reads as the register does."""
    members = []
    for row, group in groupby(sorted(slots), key=lambda offset: offset // ROW_BYTES):
        start, offsets = row * ROW_BYTES, list(group)
        kind, count = slots[offsets[0]], 0
        while (
            count < min(len(offsets), 4)
            and offsets[count] == start + count * kind.size
            and slots[offsets[count]] is kind
        ):
            count += 1
        if count > 1:
            members.append(Member(f"{letter}{row}", Vector(kind, count), start))
        for offset in offsets[count if count > 1 else 0 :]:
            lane = "xyzw"[offset % ROW_BYTES // 4] + (f"_{offset % 4}" if offset % 4 else "")
            members.append(Member(f"{letter}{row}_{lane}", Scalar(slots[offset]), offset))
    return members
