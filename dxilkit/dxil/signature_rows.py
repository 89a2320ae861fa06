"""The 32 rows of four components that a signature is packed into, and what may share a row."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from dxilkit.dxil.model_signatures import SignatureElement
from dxilkit.spec.enums import InterpolationMode, Interpretation

ROW_COUNT = 32
ROW_WIDTH = 4

# Within a row, arbitrary values come first, then system values, then the values that the hardware generates.
_ORDER = {
    Interpretation.Arb: 0,
    Interpretation.SV: 1,
    Interpretation.TessFactor: 1,
    Interpretation.ClipCull: 1,
    Interpretation.SGV: 2,
}
_NEVER_INDEXED = (Interpretation.SV, Interpretation.SGV)
_CONTINUES_ABOVE, _CONTINUES_BELOW = 1, 2


class Clash(Enum):
    OUT_OF_RANGE = auto()
    INDEXING = auto()
    INTERPOLATION = auto()
    WIDTH = auto()
    OVERLAP = auto()
    ORDER = auto()


class Conflict(NamedTuple):
    """`other` is the element already in `row`; None when the element is out of range."""

    clash: Clash
    row: int
    other: SignatureElement | None


@dataclass(slots=True)
class _Row:
    elements: list[SignatureElement] = field(default_factory=list)
    # It decides the row's interpolation mode and width.
    last: SignatureElement | None = None
    # How arrays run through this row, and the element that forbids any further array.
    indexing: int = 0
    fixed_by: SignatureElement | None = None


class SignatureRows:
    def __init__(self, min_precision: bool) -> None:
        self._min_precision = min_precision
        self._rows: dict[int, _Row] = defaultdict(_Row)

    def conflict(self, element: SignatureElement) -> Conflict | None:
        """The first reason why a packed element cannot be where it says that it is."""
        first, end = element.start_row, element.start_row + element.rows
        if first < 0 or end > ROW_COUNT:
            return Conflict(Clash.OUT_OF_RANGE, first, None)
        for row in range(first, end):
            if found := self._row_conflict(element, row):
                return found
            if not self._has_room(element, row):
                break
        if element.start_column < 0 or element.start_column + element.columns > ROW_WIDTH:
            return Conflict(Clash.OUT_OF_RANGE, first, None)
        columns = range(element.start_column, element.start_column + element.columns)
        shared = [row for row in range(first, end) if self._rows[row].elements]
        found_at = (self._column_conflict(element, row, column) for row in shared for column in columns)
        return next(filter(None, found_at), None)

    def place(self, element: SignatureElement) -> None:
        for number in range(element.start_row, element.start_row + element.rows):
            row = self._rows[number]
            row.last = element
            if element.columns:
                row.elements.append(element)
            row.indexing |= _indexing(element, number)
            if element.interpretation in (*_NEVER_INDEXED, Interpretation.TessFactor):
                row.fixed_by = element

    @property
    def has_empty_row(self) -> bool:
        return any(self._rows[number].last is None for number in range(ROW_COUNT))

    def _row_conflict(self, element: SignatureElement, number: int) -> Conflict | None:
        row = self._rows[number]
        last, indexing = row.last, _indexing(element, number)
        if last is None:
            return None
        if row.fixed_by is not None and indexing & ~row.indexing:
            return Conflict(Clash.INDEXING, number, row.fixed_by)
        is_tess_factor = element.interpretation == Interpretation.TessFactor
        if (row.indexing and element.interpretation in _NEVER_INDEXED) or (is_tess_factor and row.indexing & ~indexing):
            return Conflict(Clash.INDEXING, number, max(row.elements, key=lambda each: each.rows, default=last))
        if last.interpolation not in (InterpolationMode.Undefined, element.interpolation):
            return Conflict(Clash.INTERPOLATION, number, last)
        if self.width_of(last) not in (0, self.width_of(element)):
            return Conflict(Clash.WIDTH, number, last)
        return None

    def _has_room(self, element: SignatureElement, number: int) -> bool:
        if not self._rows[number].elements:
            return element.columns <= ROW_WIDTH
        usable = "".join("-" if self._column_conflict(element, number, column) else "+" for column in range(ROW_WIDTH))
        return "+" * element.columns in usable

    def _column_conflict(self, element: SignatureElement, number: int, column: int) -> Conflict | None:
        placed = self._rows[number].elements
        for other in placed:
            if other.start_column <= column < other.start_column + other.columns:
                return Conflict(Clash.OVERLAP, number, other)
        for other in placed:
            later_by = _ORDER.get(element.interpretation, 0) - _ORDER.get(other.interpretation, 0)
            if later_by * (column - other.start_column) < 0:
                return Conflict(Clash.ORDER, number, other)
        return None

    def width_of(self, element: SignatureElement) -> int:
        """The bits that a component takes in a row; 0 for a type that has no place in one."""
        bits = element.component_type.bits
        if bits == 16 and not self._min_precision:
            return 16
        return 32 if bits in (1, 16, 32) else 0


def _indexing(element: SignatureElement, row: int) -> int:
    above = _CONTINUES_ABOVE if row > element.start_row else 0
    return above | (_CONTINUES_BELOW if row < element.start_row + element.rows - 1 else 0)
