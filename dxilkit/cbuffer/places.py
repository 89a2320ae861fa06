"""Which field holds a byte, and which array a dynamic index moves through."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import TypeAlias

from dxilkit.cbuffer.fields import Field, flatten
from dxilkit.cbuffer.indices import Spread
from dxilkit.cbuffer.model import ROW_BYTES, Layout, Scalar
from dxilkit.cbuffer.shape import Axis, Place, Shape, identity_of

_MAX_JUMPS = 8


# For each component taken from a load, what it can be.
Reach: TypeAlias = list[tuple[Place, ...]]
# Each component's offset from the start of the load, and its size.
Lanes: TypeAlias = tuple[tuple[int, int], ...]


class FieldMap:
    def __init__(self, layout: Layout) -> None:
        self.fields = flatten(layout)
        self._by_row: dict[int, list[int]] = {}
        self._shapes: dict[int, Shape] = {}
        self._found: dict[tuple[int, int], tuple[Place, ...]] = {}
        self._reached: dict[tuple[Spread, Lanes], Reach] = {}
        for number, field in enumerate(self.fields):
            for row in _rows_of(field):
                self._by_row.setdefault(row, []).append(number)

    def shape(self, number: int) -> Shape:
        return self._shapes.get(number) or self._shapes.setdefault(number, Shape(self.fields[number]))

    def at(self, offset: int, size: int) -> tuple[Place, ...]:
        """The components in these bytes: none in padding, several where fields overlap or share a unit."""
        found = self._found.get((offset, size))
        if found is None:
            places = []
            for number in self._by_row.get(offset // ROW_BYTES, ()):
                places += self.shape(number).places(number, offset, size)
            if len(places) > 1:
                places.sort(key=lambda place: (place.offset, -self.fields[place.field].offset))
            found = self._found[offset, size] = tuple(places)
        return found

    def has_lanes(self, place: Place) -> bool:
        """Whether it is in a vector or a matrix."""
        return not isinstance(self.fields[place.field].element, Scalar)

    def before(self, offset: int) -> Field | None:
        """The last field to start at or before a byte."""
        position = bisect_right(self._in_order, offset, key=lambda field: field.offset)
        return self._in_order[position - 1] if position else None

    def last_offset(self, place: Place) -> int:
        """Where the component is when each moving index is at its highest."""
        axes = self.shape(place.field).axes
        return place.offset + sum((axes[at].length - 1 - place.indices[at]) * axes[at].stride for at in place.moving)

    def reach(self, spread: Spread, lanes: Lanes) -> Reach:
        """What a dynamic load takes. An index is trusted to stay inside the array that it starts in."""
        found = self._reached.get((spread, lanes))
        if found is None:
            found = self._reached[spread, lanes] = (self._chosen if spread.choices else self._swept)(spread, lanes)
        return found

    def sweep_of(self, place: Place) -> Hashable:
        """Equal for places that reach the same components, whichever element each starts in."""
        return self.shape(place.field).identity, place.pattern

    def fields_reached(self, place: Place) -> Sequence[int]:
        """The place's own field, and the same member in the other elements of the struct arrays that it moves in."""
        shape = self.shape(place.field)
        pattern = place.pattern[: len(shape.outer_indices)]
        if None not in pattern:
            return (place.field,)
        alike = self._alike[shape.identity]
        if pattern.count(None) == len(pattern):
            return alike
        return [each for each in alike if matches(pattern, self.shape(each).outer_indices)]

    def _chosen(self, spread: Spread, lanes: Lanes) -> Reach:
        """An index with few values picks elements of one array, or else members that the compiler merged loads of."""
        starts = sorted(spread.choices)
        exact = [tuple(place for start in starts for place in self.at(start + at, size)) for at, size in lanes]
        moving = self._moving(starts[0], spread.steps, lanes)
        for places, array in zip(exact, moving, strict=True):
            if not array or not all(self._is_within(place, array[0]) for place in places):
                return exact
        return moving

    def _is_within(self, place: Place, array: Place) -> bool:
        is_alike = self.shape(place.field).identity == self.shape(array.field).identity
        return is_alike and matches(array.pattern, place.indices)

    def _swept(self, spread: Spread, lanes: Lanes) -> Reach:
        steps = spread.steps or frozenset((ROW_BYTES,))
        direction = 1 if max(steps) > 0 else -1
        here = self._moving(spread.base, steps, lanes)
        if all(here):
            if self._is_inside_a_vector(here[0][0]):
                # Without rows, `b[i - 2]` can start in a vector before b, whose components are as far apart as b's.
                starts = range(spread.base + min(map(abs, steps)), spread.base + ROW_BYTES, min(map(abs, steps)))
                for there in (self._moving(start, steps, lanes) for start in starts):
                    if all(there) and there[0][0].field != here[0][0].field:
                        return [new + old for new, old in zip(there, here, strict=True)]
            if not self._is_at_the_end(here[0][0], direction):
                return here
            # `b[i - 1]` starts in the last element of the array before b. Nothing tells the two apart, so it is either.
            beyond = self._moving(spread.base + direction * max(map(abs, steps)), steps, lanes)
            return [new + old for new, old in zip(beyond, here, strict=True)] if all(beyond) else here
        for start in self._other_starts(spread.base, steps, direction):
            if all(there := self._moving(start, steps, lanes)):
                return there
        return here

    def _is_inside_a_vector(self, place: Place) -> bool:
        return place.moving == {len(place.indices) - 1} and place.indices[-1] > 0

    def _is_at_the_end(self, place: Place, direction: int) -> bool:
        axis = min(place.moving)
        length = self.shape(place.field).axes[axis].length
        return length > 1 and place.indices[axis] == (length - 1 if direction > 0 else 0)

    def _other_starts(self, base: int, steps: frozenset[int], direction: int) -> Iterator[int]:
        """Where the index can be that is in some array, nearest first: a constant in it can put `base` outside."""
        longest, shortest, rows = max(map(abs, steps)), min(map(abs, steps)), self._indexable_rows
        yield base + direction * longest
        for sign in (direction, -direction):
            start = base
            for _ in range(_MAX_JUMPS):
                start += sign * shortest
                row = start // ROW_BYTES
                position = bisect_left(rows, row) if sign > 0 else bisect_right(rows, row) - 1
                if not 0 <= position < len(rows):
                    break
                start += sign * -(-abs(rows[position] - row) * ROW_BYTES // shortest) * shortest
                yield start

    def _moving(self, start: int, steps: frozenset[int], lanes: Lanes) -> Reach:
        found = []
        for at, size in lanes:
            moved = []
            for number, offset, indices, _ in self.at(start + at, size):
                if moving := _axes_moved(self.shape(number).axes, steps):
                    moved.append(Place(number, offset, indices, moving))
            found.append(tuple(moved))
        return found

    @cached_property
    def _in_order(self) -> list[Field]:
        return sorted(self.fields, key=lambda field: field.offset)

    @cached_property
    def _indexable_rows(self) -> list[int]:
        indexable = (field for field in self.fields if field.run_count > 1 or field.arrays or _is_in_an_array(field))
        return sorted({row for field in indexable for row in _rows_of(field)})

    @cached_property
    def _alike(self) -> dict[tuple[int, ...], list[int]]:
        found: dict[tuple[int, ...], list[int]] = {}
        for number, field in enumerate(self.fields):
            found.setdefault(identity_of(field), []).append(number)
        return found


def matches(pattern: Sequence[int | None], indices: Sequence[int]) -> bool:
    return all(wanted is None or wanted == index for wanted, index in zip(pattern, indices, strict=True))


def _is_in_an_array(field: Field) -> bool:
    return any(step.indices for step in field.parents)


def _rows_of(field: Field) -> range:
    return range(field.offset // ROW_BYTES, -(-(field.offset + field.size) // ROW_BYTES))


def _axes_moved(axes: list[Axis], steps: frozenset[int]) -> frozenset[int]:
    """For each step the outermost axis that it moves along by whole elements; nothing if some step has none."""
    moved = set()
    for step in steps:
        for number, (stride, length) in enumerate(axes):
            is_array = number < len(axes) - 2
            if stride and step % stride == 0 and (is_array or abs(step) < stride * length):
                moved.add(number)
                break
        else:
            return frozenset()
    return frozenset(moved)
