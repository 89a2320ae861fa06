"""Which field holds a byte, and which array a dynamic index moves through."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

from dxilkit.cbuffer.fields import Field, flatten
from dxilkit.cbuffer.indices import Spread
from dxilkit.cbuffer.model import ROW_BYTES, Layout, Matrix, Vector, strip_arrays

_MAX_JUMPS = 8


class Axis(NamedTuple):
    stride: int
    length: int


class Place(NamedTuple):
    """One component of field number `field`, at byte `offset`.

    `indices` has one number for each of the field's axes: the arrays of the structs around it, its own arrays,
    the stored vector of a matrix, and the component. `moving` names the axes that are indexed at run time.
    """

    field: int
    offset: int
    indices: tuple[int, ...]
    moving: frozenset[int] = frozenset()

    @property
    def pattern(self) -> tuple[int | None, ...]:
        pattern: list[int | None] = list(self.indices)
        for axis in self.moving:
            pattern[axis] = None
        return tuple(pattern)


# For each component taken from a load, what it can be.
Reach: TypeAlias = list[tuple[Place, ...]]
# Each component's offset from the start of the load, and its size.
Lanes: TypeAlias = tuple[tuple[int, int], ...]


def _own_axes(field: Field) -> list[Axis]:
    element, size = field.element, field.kind.size
    vectors = Axis(element.stride, element.vectors) if isinstance(element, Matrix) else Axis(0, 1)
    return [*(Axis(each.stride, each.count) for each in field.arrays), vectors, Axis(size, field.run_size // size)]


class Shape:
    """What is needed to find and name the components of one field."""

    def __init__(self, field: Field) -> None:
        self.start, self.end, self.unit = field.offset, field.offset + field.size, field.kind.size
        self.own_axes = _own_axes(field)
        self.outer_indices = tuple([index for step in field.parents for index in step.indices])
        arrays = [array for step in field.parents for array in strip_arrays(step.member.type)[1]]
        self.axes = [*[Axis(array.stride, array.count) for array in arrays], *self.own_axes]
        self.identity = _identity(field)
        self._field = field

    def places(self, number: int, offset: int, size: int) -> list[Place]:
        """Of the components in these bytes. `number` is the field's."""
        found = []
        for byte in range(max(offset, self.start), min(offset + size, self.end), self.unit):
            rest, indices = byte - self.start, list(self.outer_indices)
            for stride, length in self.own_axes:
                index = rest // stride if stride else 0
                if index >= length:
                    break
                rest -= index * stride
                indices.append(index)
            else:
                found.append(Place(number, byte - rest, tuple(indices)))
        return found

    def text(self, subscripts: Sequence[int | str]) -> str:
        """The path and what is selected, such as `lights[%4].color.z`. There is a subscript for each axis."""
        *elements, vector, component = subscripts
        text, element = self._path.format(*elements) if elements else self._field.path, self._field.element
        if isinstance(element, Vector):
            is_lettered = isinstance(component, int) and element.count <= 4
            return f"{text}.{'xyzw'[int(component)]}" if is_lettered else f"{text}[{component}]"
        if isinstance(element, Matrix):
            row, column = (vector, component) if element.is_row_major else (component, vector)
            is_constant = isinstance(row, int) and isinstance(column, int)
            return f"{text}._m{row}{column}" if is_constant else f"{text}[{row}][{column}]"
        return text

    @cached_property
    def _path(self) -> str:
        """With `{}` for each array's subscript."""
        field = self._field
        named = [(step.member.name, len(step.indices)) for step in field.parents if not step.member.is_base]
        named.append((field.member.name, len(field.arrays)))
        return ".".join([name.replace("{", "{{").replace("}", "}}") + "[{}]" * count for name, count in named])


class FieldMap:
    def __init__(self, layout: Layout) -> None:
        self.fields = flatten(layout)
        self._extents = [(field.offset, field.offset + field.size) for field in self.fields]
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
                start, end = self._extents[number]
                if offset < end and start < offset + size:
                    places += self.shape(number).places(number, offset, size)
            if len(places) > 1:
                places.sort(key=lambda place: (place.offset, -self.fields[place.field].offset))
            found = self._found[offset, size] = tuple(places)
        return found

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
            if not self._is_at_the_end(here[0][0], direction):
                return here
            # `b[i - 1]` starts in the last element of the array before b. Nothing tells the two apart, so it is either.
            beyond = self._moving(spread.base + direction * max(map(abs, steps)), steps, lanes)
            return [new + old for new, old in zip(beyond, here, strict=True)] if all(beyond) else here
        for start in self._other_starts(spread.base, steps, direction):
            if all(there := self._moving(start, steps, lanes)):
                return there
        return here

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
            found.setdefault(_identity(field), []).append(number)
        return found


def matches(pattern: Sequence[int | None], indices: Sequence[int]) -> bool:
    return all(wanted is None or wanted == index for wanted, index in zip(pattern, indices, strict=True))


def _identity(field: Field) -> tuple[int, ...]:
    """The same for one member in every element of the arrays around it."""
    return (*[id(step.member) for step in field.parents], id(field.member))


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
