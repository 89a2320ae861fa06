"""Which rows of a buffer's picture are left out, so that a long array takes no more room than a short one."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from math import prod
from typing import NamedTuple

from dxilkit.cbuffer.fields import subscripts
from dxilkit.cbuffer.gaps import Occupancy
from dxilkit.cbuffer.model import ROW_BYTES, Array, Member, Struct, strip_arrays

# Hiding fewer rows than this saves nothing.
_MIN_HIDDEN_ROWS = 3
_MAX_KEPT_ELEMENTS = 3


class Fold(NamedTuple):
    """Whole rows drawn as one band. `elements` is 0 for rows that are not an array's."""

    row: int
    rows: int
    title: str
    elements: int = 0


def folds(held: Occupancy, notable: Sequence[int]) -> list[Fold]:
    """In order, and disjoint. An element that holds one of the `notable` offsets stays in view if few do."""
    overlaps = sorted(overlap.offset for overlap in held.overlaps)
    # A member placed by hand can sit in the padding of another's array.
    starts = sorted({member.offset for member in held.layout.members} | set(overlaps))
    found = list(_in_members(held.layout.members, 0, "", sorted(notable), starts))
    for gap in held.gaps:
        first, end = -(-gap.offset // ROW_BYTES), (gap.offset + gap.size) // ROW_BYTES
        if end - first >= 2:
            found.append(Fold(first, end - first, gap.reason))
    return disjoint(found)


def disjoint(found: Iterable[Fold]) -> list[Fold]:
    """In order. Of folds that start together, the longest is kept, and of equal ones the first."""
    kept: list[Fold] = []
    for fold in sorted(found, key=lambda fold: (fold.row, -fold.rows)):
        if not kept or fold.row >= kept[-1].row + kept[-1].rows:
            kept.append(fold)
    return kept


def only_rows(found: Iterable[Fold], rows: range, total: int) -> list[Fold]:
    """The folds inside a range of rows, and one for the rows on either side of it."""
    inside = [fold for fold in found if fold.row in rows and fold.row + fold.rows in rows]
    outside = (Fold(0, rows.start, "not drawn"), Fold(rows.stop, total - rows.stop, "not drawn"))
    return disjoint([*inside, *(fold for fold in outside if fold.rows > 0)])


def _in_members(
    members: tuple[Member, ...], base: int, prefix: str, notable: list[int], required: list[int]
) -> Iterator[Fold]:
    """Recursion is safe here: `flatten` has refused a layout that is nested too deep."""
    for member in members:
        element, arrays = strip_arrays(member.type)
        if not member.size:
            continue
        start, name = base + member.offset, prefix + member.name
        count, stride = prod(array.count for array in arrays), arrays[-1].stride if arrays else 0
        shown = [0]
        if arrays and stride:
            shown = _shown(start, count, stride, notable, required)
            for before, after in pairwise(shown):
                # Where elements do not start rows, those that reach into the hidden rows count as hidden.
                row, end = -(-(start + (before + 1) * stride) // ROW_BYTES), (start + after * stride) // ROW_BYTES
                if end > row:
                    low, high = (row * ROW_BYTES - start) // stride, (end * ROW_BYTES - 1 - start) // stride
                    first, last = (name + _subscripts(arrays, each) for each in (low, high))
                    yield Fold(row, end - row, f"{first} \u2026 {last}" if high > low else first, high - low + 1)
        if isinstance(element, Struct):
            for number in shown:
                inner = prefix if member.is_base else f"{name}{_subscripts(arrays, number)}."
                yield from _in_members(element.members, start + number * stride, inner, notable, required)


def _shown(start: int, count: int, stride: int, notable: list[int], required: list[int]) -> list[int]:
    """The first and last elements, the notable ones, and those between that are too few to fold."""

    def holding(offsets: list[int]) -> set[int]:
        inside = offsets[bisect_left(offsets, start) : bisect_left(offsets, start + count * stride)]
        return {(offset - start) // stride for offset in inside}

    kept = {0, min(count - 1, 1 if stride == ROW_BYTES else 0), count - 1} | holding(required)
    if len((wanted := holding(notable)) - kept) <= _MAX_KEPT_ELEMENTS:
        kept |= wanted
    for before, after in pairwise(sorted(kept)):
        if (after - before - 1) * stride < _MIN_HIDDEN_ROWS * ROW_BYTES:
            kept.update(range(before, after))
    return sorted(kept)


def _subscripts(arrays: tuple[Array, ...], number: int) -> str:
    indices: tuple[int, ...] = ()
    for array in reversed(arrays):
        number, index = divmod(number, array.count)
        indices = (index, *indices)
    return subscripts(indices)
