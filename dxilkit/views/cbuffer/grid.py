"""What a buffer's picture holds, row by row, in bytes and words. `scene` gives it a geometry."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from dxilkit.cbuffer.fields import Field, Run, subscripts
from dxilkit.cbuffer.gaps import Gap, Occupancy
from dxilkit.cbuffer.model import ROW_BYTES, Bits, Matrix, strip_arrays, type_text
from dxilkit.cbuffer.usage import FieldUsage, State
from dxilkit.common.phrases import counted
from dxilkit.views.cbuffer.folds import Fold, folds

COLOURS = 6
_STATE_WORDS = {"read": "read", "dynamic": "read through a dynamic index", "unread": "never read"}


@dataclass
class Cell:
    """The part of a field that lies in one row. `states` has an entry for each component, None without code."""

    path: str
    start: int
    end: int
    name: str
    detail: str
    tooltip: str
    colour: int
    states: list[State | None]
    bits: Bits | None = None
    # Whether one line will do, if it fits: so for an array's element or a matrix's vector.
    may_be_slim: bool = False
    is_overlapping: bool = False
    is_marked: bool = False
    # For each component.
    written: list[bool] = field(default_factory=list)

    @property
    def is_untouched(self) -> bool:
        return all(state == "unread" for state in self.states) and not any(self.written)


@dataclass
class Hole:
    """Padding within one row. `reason` is "" where an earlier hole has already given it."""

    start: int
    end: int
    reason: str
    tooltip: str


@dataclass
class Band:
    """One row, or the rows of a fold. Bytes from `end` on are past the buffer's size."""

    row: int
    end: int = ROW_BYTES
    cells: list[Cell] = field(default_factory=list)
    holes: list[Hole] = field(default_factory=list)
    fold: Fold | None = None
    # For a fold: what it hides, and the first field of it.
    summary: str = ""
    sample: Cell | None = None
    # In the compact form, how many earlier rows it also stands for.
    rows_before: int = 0

    @property
    def rows(self) -> int:
        return self.fold.rows if self.fold else 1


@dataclass
class Bracket:
    """One struct, from `first_row` to `last_row` inclusive."""

    depth: int
    first_row: int
    last_row: int
    name: str
    type_name: str


class Grid:
    def __init__(
        self,
        held: Occupancy,
        usage: Sequence[FieldUsage] | None,
        marked: Collection[str],
        limit: int,
        hidden: list[Fold] | None = None,
    ) -> None:
        """At most `limit` bands are drawn; one more counts the rest. `hidden` replaces the usual folds."""
        self.held = held
        self._usage = usage
        self._marked = frozenset(marked)
        self._overlapped = {each.second: held.fields[each.first].path for each in held.overlaps}
        self._overlapping = {number for each in held.overlaps for number in (each.first, each.second)}
        self._colours: dict[int, int] = {}
        self._brackets: dict[tuple[int, int, tuple[int, ...]], Bracket] = {}
        self.bands = self._empty_bands(folds(held, list(self._notable())) if hidden is None else hidden, limit)
        self._rows = [band.row for band in self.bands]
        self._add_fields()
        self._add_gaps()
        self._summarise_folds()
        self.brackets = sorted(self._brackets.values(), key=lambda bracket: (bracket.first_row, bracket.depth))

    def colour_of(self, each: Field) -> int:
        """A member has the same in every element of an array."""
        return self._colours.setdefault(id(each.member), len(self._colours) % COLOURS)

    def _notable(self) -> Iterator[int]:
        for number, each in enumerate(self.held.fields):
            if each.path in self._marked:
                yield each.offset
            for part in self._usage[number].constant_parts if self._usage else ():
                yield each.offset + sum(index * array.stride for index, array in zip(part, each.arrays, strict=False))

    def _empty_bands(self, hidden: list[Fold], limit: int) -> list[Band]:
        size = max([self.held.layout.size, *(each.offset + each.size for each in self.held.fields)])
        by_row, rows = {fold.row: fold for fold in hidden}, -(-size // ROW_BYTES)
        bands: list[Band] = []
        row = 0
        while row < rows:
            fold = by_row.get(row)
            if len(bands) >= limit and rows - row > 1:
                fold = Fold(row, rows - row, "not drawn; the fields table has them")
            bands.append(Band(row, min(ROW_BYTES, size - row * ROW_BYTES), fold=fold))
            row += bands[-1].rows
        return bands

    def _band_of(self, row: int) -> Band:
        return self.bands[max(bisect_right(self._rows, row) - 1, 0)]

    def _add_fields(self) -> None:
        for number, each in enumerate(self.held.fields):
            for run in each.runs():
                for row in range(run.offset // ROW_BYTES, -(-(run.offset + run.size) // ROW_BYTES)):
                    band = self._band_of(row)
                    if band.fold is None:
                        band.cells.append(self._cell(number, each, run, row))
                        self._add_brackets(each, row)
                    elif band.sample is None:
                        band.sample = self._cell(number, each, run, row)

    def _cell(self, number: int, each: Field, run: Run, row: int) -> Cell:
        base, size = row * ROW_BYTES, each.kind.size
        start, end = max(run.offset, base), min(run.offset + run.size, base + ROW_BYTES)
        components = range((start - run.offset) // size, -(-(end - run.offset) // size))
        usage = self._usage[number] if self._usage else None
        states = [usage.state_of(run, component) if usage else None for component in components]
        name, detail = each.path + subscripts(run.indices), _detail(each, run)
        lines = [f"{name}: {detail}", f"bytes {run.offset:,} to {run.offset + run.size - 1:,}"]
        if each.run_count > 1:
            lines.append(f"{each.type_text} {each.path}: {counted(each.size, 'byte')} from {each.offset:,}")
        if start > run.offset:
            detail = "continued"
        if number in self._overlapped:
            detail = f"{detail}, overlaps {self._overlapped[number]}"
            lines.append(f"overlaps {self._overlapped[number]}")
        stores = usage.stores if usage else None
        written = [stores.state_of(run, component) != "unread" for component in components] if stores else []
        if usage:
            lines.append(_usage_text(each, run, dict(zip(components, states, strict=True))))
        if any(written):
            selectors = [
                each.selector(run, at) for at, is_written in zip(components, written, strict=True) if is_written
            ]
            lines.append("written" if all(written) else f"{', '.join(selectors)} written")
        colour = self.colour_of(each)
        flags = (each.run_count > 1, number in self._overlapping, each.path in self._marked)
        return Cell(
            each.path,
            start - base,
            end - base,
            name,
            detail,
            "\n".join(lines),
            colour,
            states,
            each.bits,
            *flags,
            written,
        )

    def _add_brackets(self, each: Field, row: int) -> None:
        for depth, step in enumerate(each.parents):
            key = (id(step.member), step.offset, step.indices)
            if key not in self._brackets:
                name = "(base)" if step.member.is_base else step.member.name + subscripts(step.indices)
                self._brackets[key] = Bracket(depth, row, row, name, type_text(strip_arrays(step.member.type)[0]))
            bracket = self._brackets[key]
            bracket.first_row, bracket.last_row = min(bracket.first_row, row), max(bracket.last_row, row)

    def _add_gaps(self) -> None:
        explained: set[tuple[int, str]] = set()
        for gap in self.held.gaps:
            end = gap.offset + gap.size
            first = max(bisect_right(self._rows, gap.offset // ROW_BYTES) - 1, 0)
            bands = [
                band for band in self.bands[first : bisect_right(self._rows, (end - 1) // ROW_BYTES)] if not band.fold
            ]
            if not bands:
                continue
            tooltip = self._gap_text(gap)
            holes = [
                Hole(max(gap.offset - band.row * ROW_BYTES, 0), min(end - band.row * ROW_BYTES, ROW_BYTES), "", tooltip)
                for band in bands
            ]
            for band, hole in zip(bands, holes, strict=True):
                band.holes.append(hole)
            is_general = gap.field is None or self.held.layout.origin == "inferred"
            key = (0 if is_general else id(self.held.fields[gap.field or 0].member), gap.reason)
            if key not in explained:
                explained.add(key)
                max(holes, key=lambda hole: hole.end - hole.start).reason = gap.reason

    def _gap_text(self, gap: Gap) -> str:
        where = (
            "" if gap.field is None else f" {'in' if gap.is_inside else 'before'} {self.held.fields[gap.field].path}"
        )
        return f"{counted(gap.size, 'byte')} at {gap.offset:,}{where}: {gap.reason}"

    def _summarise_folds(self) -> None:
        starts = [gap.offset for gap in self.held.gaps]
        before = [0, *accumulate(gap.size for gap in self.held.gaps)]
        for band in self.bands:
            if band.fold is None:
                continue
            start, size = band.row * ROW_BYTES, band.fold.rows * ROW_BYTES
            padding = before[bisect_left(starts, start + size)] - before[bisect_left(starts, start)]
            parts = [counted(band.fold.elements, "element") if band.fold.elements else counted(band.fold.rows, "row")]
            parts.append(f"{size:,} B")
            if padding and band.fold.elements and self.held.layout.origin != "inferred":
                parts.append(f"{padding:,} B padding")
            band.summary = ", ".join(parts)


def _detail(each: Field, run: Run) -> str:
    element = each.element
    if each.bits:
        last = each.bits.offset + each.bits.width - 1
        return f"bit {last}" if each.bits.width == 1 else f"bits {each.bits.offset}\u2013{last}"
    if isinstance(element, Matrix):
        shape = f"{element.kind.text}{element.rows}x{element.columns}"
        return f"{shape} {'row' if element.is_row_major else 'column'} {run.vector}"
    return type_text(element)


def _usage_text(each: Field, run: Run, states: dict[int, State | None]) -> str:
    words = {component: _STATE_WORDS[state or "unread"] for component, state in states.items()}
    if len(set(words.values())) == 1:
        return next(iter(words.values()))
    return "; ".join(f"{each.selector(run, component)} {word}" for component, word in words.items())
