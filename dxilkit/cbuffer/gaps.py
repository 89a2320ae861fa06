"""The bytes of a buffer that hold nothing, and why each gap is there."""

from dataclasses import dataclass
from typing import NamedTuple

from dxilkit.analysis.sizes import round_up
from dxilkit.cbuffer.fields import Field, Run, flatten
from dxilkit.cbuffer.model import ROW_BYTES, Kind, Layout, Matrix, strip_arrays, type_text

_ELEMENTS = "array elements start a row"
_WIDE_MATRIX = "DXC sizes a 16-bit matrix as if it were 32-bit"


class Gap(NamedTuple):
    """`field` numbers the field that follows, or that the gap `is_inside`; it is None at the buffer's end."""

    offset: int
    size: int
    reason: str
    field: int | None
    is_inside: bool = False


class Overlap(NamedTuple):
    """Field `second` starts, at `offset`, in bytes that field `first` holds."""

    first: int
    second: int
    offset: int


@dataclass(frozen=True)
class Occupancy:
    """`used` and `padding` add up to the layout's size; the rest of its last row is neither."""

    layout: Layout
    fields: list[Field]
    gaps: list[Gap]
    overlaps: list[Overlap]

    @property
    def padding(self) -> int:
        """In an inferred layout, these are bytes that are not read, and may well hold members."""
        return sum(gap.size for gap in self.gaps)

    @property
    def used(self) -> int:
        return self.layout.size - self.padding

    @property
    def rows(self) -> int:
        return round_up(self.layout.size, ROW_BYTES) // ROW_BYTES


def occupancy(layout: Layout, fields: list[Field] | None = None) -> Occupancy:
    """`fields` is `flatten(layout)`, for a caller that has it."""
    fields = flatten(layout) if fields is None else fields
    runs = sorted(((run, number) for number, field in enumerate(fields) for run in field.runs()), key=_start)
    gaps: list[Gap] = []
    overlaps: dict[tuple[int, int], Overlap] = {}
    end, last = 0, None
    for run, number in runs:
        field = fields[number]
        if end < min(run.offset, layout.size):
            reason = _reason(layout, end, None if last is None else fields[last], field, run)
            gaps.append(Gap(end, min(run.offset, layout.size) - end, reason, number, run.offset > field.offset))
        elif run.offset < end and last is not None and not _share_a_unit(fields[last], field):
            overlaps.setdefault((last, number), Overlap(last, number, run.offset))
        if run.offset + run.size > end:
            end, last = run.offset + run.size, number
    if end < layout.size:
        gaps.append(Gap(end, layout.size - end, _reason_at_end(layout, None if last is None else fields[last]), None))
    return Occupancy(layout, fields, gaps, list(overlaps.values()))


def _start(numbered: tuple[Run, int]) -> int:
    return numbered[0].offset


def _share_a_unit(first: Field, second: Field) -> bool:
    return bool(first.bits and second.bits) and first.offset == second.offset


def _is_wide_matrix(field: Field | None) -> bool:
    return field is not None and isinstance(field.element, Matrix) and field.kind.size == 2


def untouched_text(layout: Layout) -> str:
    return "never read" if layout.has_rows else "never accessed"


def _alignment_rule(start: int, before: Field | None, field: Field) -> str:
    """Without rows, a gap is the tail of a struct that has ended, or aligns a struct or a component."""
    for step in before.parents if before else ():
        element = strip_arrays(step.member.type)[0]
        if start < step.start + element.size == field.offset:
            return f"{type_text(element)} is rounded up to its widest component"
    if field.offset == round_up(start, field.kind.size):
        return f"{field.kind.text} aligns to {field.kind.size} bytes"
    opened = next((step for step in field.parents if step.start > start), None)
    if opened is None:
        return "left by a member that holds no data"
    return f"{type_text(strip_arrays(opened.member.type)[0])} aligns as its widest component does"


def _reason_at_end(layout: Layout, last: Field | None) -> str:
    if layout.origin == "inferred":
        return untouched_text(layout)
    if not layout.has_rows:
        return "the size is rounded up to the widest component"
    return _WIDE_MATRIX if _is_wide_matrix(last) else "reserved after the last member"


def _reason(layout: Layout, start: int, before: Field | None, field: Field, run: Run) -> str:
    if layout.origin == "inferred":
        return untouched_text(layout)
    if not layout.has_rows:
        return _alignment_rule(start, before, field)
    if run.offset > field.offset:
        if run.vector and isinstance(field.element, Matrix):
            return "each matrix row starts a row" if field.element.is_row_major else "each matrix column starts a row"
        return _ELEMENTS
    if before and _is_wide_matrix(before):
        start = before.offset + before.size
        if start >= field.offset:
            return _WIDE_MATRIX
    rule = _rule(start, before, field)
    if not rule and (layout.is_struct or field.parents):
        rule = _struct_rule(start, field)
    if rule and not _is_placed_by_hand(field):
        return rule
    # A stored layout does not record packoffset, but nothing else leaves such a gap before a top-level member.
    is_top_level = not layout.is_struct and (not field.parents or field.parents[0].offset >= start)
    return "placed by packoffset" if is_top_level else "left by a member that holds no data"


def _is_placed_by_hand(field: Field) -> bool:
    if not field.parents:
        return field.member.has_packoffset
    return field.parents[0].member.has_packoffset and field.parents[0].offset == field.offset


def _rule(start: int, before: Field | None, field: Field) -> str | None:
    """The packing rule that moves a field from `start` to where it is."""
    element, size = field.element, field.kind.size
    aligned = round_up(start, size)
    if field.offset == round_up(start, ROW_BYTES):
        if opening := _opening_rule(start, field):
            return opening
        if isinstance(element, Matrix) and element.vectors > 1:
            return "a matrix starts a row"
        if element.size > ROW_BYTES:
            return f"{type_text(element)} is wider than a row, so it starts one"
        if aligned < field.offset < aligned + element.size:
            return f"{type_text(element)} would cross the row"
        if aligned < field.offset and before and (change := _precision_rule(before, field)):
            return change
    return f"{field.kind.text} aligns to {size} bytes" if field.offset == aligned else None


def _struct_rule(start: int, field: Field) -> str | None:
    """Where DXC's routine for the members of a struct departs from the rules."""
    if field.kind.size == 2 and field.offset == round_up(start, 4):
        return "in a struct, min16 types align to 4 bytes"
    if isinstance(field.element, Matrix) and field.offset == round_up(start, ROW_BYTES):
        return "in a struct, DXC starts a row for this matrix"
    return None


def _precision_rule(before: Field, field: Field) -> str | None:
    # A struct counts as full precision, whatever it ends with.
    if (before.kind.is_min_precision and not before.parents) != field.kind.is_min_precision:
        return "a change of precision starts a row"
    if any(isinstance(each.element, Matrix) and each.kind is Kind.BOOL for each in (before, field)):
        return "DXC shares no row with a bool matrix"
    return None


def _opening_rule(start: int, field: Field) -> str | None:
    """For a field that is first in a struct or an array: the outermost of those."""
    for step in field.parents:
        arrays = strip_arrays(step.member.type)[1]
        if step.start > start:
            return _ELEMENTS if any(step.indices) else "an array starts a row" if arrays else "a struct starts a row"
    return "an array starts a row" if field.arrays else None
