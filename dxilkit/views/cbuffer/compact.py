"""The compact form of a buffer's picture, in which a matrix or an array is one cell beside the range of its rows."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate

from dxilkit.cbuffer.gaps import Occupancy
from dxilkit.cbuffer.model import ROW_BYTES, Member, type_text
from dxilkit.cbuffer.usage import FieldUsage, State
from dxilkit.views.cbuffer.folds import Fold, disjoint, folds, only_rows
from dxilkit.views.cbuffer.grid import Band, Cell, Grid


@dataclass
class _Whole:
    """A matrix, or an array with all that is in it. `numbers` are those of its fields."""

    name: str
    member: Member
    start: int
    numbers: list[int] = field(default_factory=list)

    @property
    def end(self) -> int:
        return self.start + self.member.size

    @property
    def last_row(self) -> int:
        return (self.end - 1) // ROW_BYTES

    @property
    def fold(self) -> Fold:
        """The rows that it has to itself, less the last, which stands for them all."""
        first = -(-self.start // ROW_BYTES)
        return Fold(first, max(self.last_row - first, 0), self.name)


def compact_grid(held: Occupancy, usage: Sequence[FieldUsage] | None, limit: int, rows: range | None = None) -> Grid:
    wholes = _wholes(held)
    hidden = disjoint([*(whole.fold for whole in wholes if whole.fold.rows), *folds(held, ())])
    grid = Grid(held, usage, (), limit + len(wholes), only_rows(hidden, rows, held.rows) if rows else hidden)
    by_row = {band.row: band for band in grid.bands}
    starts, before = [gap.offset for gap in held.gaps], [0, *accumulate(gap.size for gap in held.gaps)]
    for whole in wholes:
        fold, last = whole.fold, by_row.get(whole.last_row)
        if last is None or last.fold or (fold.rows and (fold.row not in by_row or by_row[fold.row].fold != fold)):
            continue
        if fold.rows:
            last.rows_before = by_row.pop(fold.row).rows
        padding = before[bisect_left(starts, whole.end)] - before[bisect_left(starts, whole.start)]
        joined = _joined(whole, grid, usage, 0 if held.layout.origin == "inferred" else padding)
        for row in sorted({whole.start // ROW_BYTES, whole.last_row} & by_row.keys()):
            _replace_cells(by_row[row], whole, joined)
            joined = replace(joined, detail="continued")
    grid.bands, grid.brackets = list(by_row.values()), []
    for band in grid.bands:
        for cell in band.cells:
            cell.may_be_slim = True
    return grid


def _wholes(held: Occupancy) -> list[_Whole]:
    """Leaves out one that another member lies inside, as packoffset allows."""
    found: dict[tuple[int, int], _Whole] = {}
    for number, each in enumerate(held.fields):
        array = next((step for step in each.parents if step.indices), None)
        if array:
            whole = _Whole(each.path.partition("[")[0], array.member, array.offset)
        elif each.run_count > 1:
            whole = _Whole(each.path, each.member, each.offset)
        else:
            continue
        found.setdefault((id(whole.member), whole.start), whole).numbers.append(number)
    starts = sorted(each.offset for each in held.fields)
    overlapping = {number for overlap in held.overlaps for number in (overlap.first, overlap.second)}
    return [
        whole
        for whole in found.values()
        if bisect_left(starts, whole.end) - bisect_left(starts, whole.start) == len(whole.numbers)
        and overlapping.isdisjoint(whole.numbers)
    ]


def _joined(whole: _Whole, grid: Grid, usage: Sequence[FieldUsage] | None, padding: int) -> Cell:
    first, used = grid.held.fields[whole.numbers[0]], [usage[number] for number in whole.numbers] if usage else []
    detail = type_text(whole.member.type) + (f", {padding:,} B padding" if padding else "")
    cell = Cell(first.path, 0, ROW_BYTES, whole.name, detail, detail, grid.colour_of(first), [_state(used)])
    cell.written = [any(each.is_written for each in used)]
    return cell


def _replace_cells(band: Band, whole: _Whole, joined: Cell) -> None:
    base = band.row * ROW_BYTES
    start, end = max(whole.start - base, 0), min(whole.end - base, ROW_BYTES)
    band.cells = [
        *(cell for cell in band.cells if not start <= cell.start < end),
        replace(joined, start=start, end=end),
    ]
    band.holes = [hole for hole in band.holes if hole.end > end or hole.start < start]


def _state(used: list[FieldUsage]) -> State | None:
    states = {each.state for each in used}
    order: tuple[State, ...] = ("dynamic", "read", "unread")
    return next((state for state in order if state in states), None)
