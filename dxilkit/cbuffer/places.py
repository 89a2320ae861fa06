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
        return tuple(None if axis in self.moving else index for axis, index in enumerate(self.indices))


# For each component taken from a load, what it can be.
Reach: TypeAlias = list[tuple[Place, ...]]
# Each component's offset from the start of the load, and its size.
Lanes: TypeAlias = tuple[tuple[int, int], ...]


def own_axes(field: Field) -> list[Axis]:
    element, size = field.element, field.kind.size
    vectors = Axis(element.stride, element.vectors) if isinstance(element, Matrix) else Axis(0, 1)
    return [*(Axis(each.stride, each.count) for each in field.arrays), vectors, Axis(size, field.run_size // size)]


def outer_indices(field: Field) -> tuple[int, ...]:
    return tuple(index for step in field.parents for index in step.indices)


class FieldMap:
    def __init__(self, layout: Layout) -> None:
        self.fields = flatten(layout)
        self._by_row: dict[int, list[int]] = {}
        self._axes: dict[int, list[Axis]] = {}
        self._found: dict[tuple[int, int], tuple[Place, ...]] = {}
        self._reached: dict[tuple[Spread, Lanes], Reach] = {}
        for number, field in enumerate(self.fields):
            for row in _rows_of(field):
                self._by_row.setdefault(row, []).append(number)

    def axes(self, number: int) -> list[Axis]:
        if number not in self._axes:
            field = self.fields[number]
            arrays = (array for step in field.parents for array in strip_arrays(step.member.type)[1])
            self._axes[number] = [*(Axis(array.stride, array.count) for array in arrays), *own_axes(field)]
        return self._axes[number]

    def at(self, offset: int, size: int) -> tuple[Place, ...]:
        """The components in these bytes: none in padding, several where fields overlap or share a unit."""
        found = self._found.get((offset, size))
        if found is None:
            places = [
                place
                for number in self._by_row.get(offset // ROW_BYTES, ())
                for place in _places_in(self.fields[number], number, offset, size)
            ]
            places.sort(key=lambda place: (place.offset, -self.fields[place.field].offset))
            found = self._found[offset, size] = tuple(places)
        return found

    def before(self, offset: int) -> Field | None:
        """The last field to start at or before a byte."""
        position = bisect_right(self._in_order, offset, key=lambda field: field.offset)
        return self._in_order[position - 1] if position else None

    def last_offset(self, place: Place) -> int:
        """Where the component is when each moving index is at its highest."""
        axes = self.axes(place.field)
        return place.offset + sum((axes[at].length - 1 - place.indices[at]) * axes[at].stride for at in place.moving)

    def reach(self, spread: Spread, lanes: Lanes) -> Reach:
        """What a dynamic load takes. An index is trusted to stay inside the array that it starts in."""
        found = self._reached.get((spread, lanes))
        if found is None:
            found = self._reached[spread, lanes] = (self._chosen if spread.choices else self._swept)(spread, lanes)
        return found

    def sweep_of(self, place: Place) -> Hashable:
        """Equal for places that reach the same components, whichever element each starts in."""
        return _identity(self.fields[place.field]), place.pattern

    def fields_reached(self, place: Place) -> Sequence[int]:
        """The place's own field, and the same member in the other elements of the struct arrays that it moves in."""
        field = self.fields[place.field]
        pattern = place.pattern[: len(outer_indices(field))]
        if None not in pattern:
            return (place.field,)
        return [each for each in self._alike[_identity(field)] if matches(pattern, outer_indices(self.fields[each]))]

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
        is_alike = _identity(self.fields[place.field]) == _identity(self.fields[array.field])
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
        length = self.axes(place.field)[axis].length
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
            moved = ((place, _axes_moved(self.axes(place.field), steps)) for place in self.at(start + at, size))
            found.append(tuple(place._replace(moving=moving) for place, moving in moved if moving))
        return found

    @cached_property
    def _in_order(self) -> list[Field]:
        return sorted(self.fields, key=lambda field: field.offset)

    @cached_property
    def _indexable_rows(self) -> list[int]:
        indexable = (field for field in self.fields if field.run_count > 1 or field.arrays or outer_indices(field))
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
    return (*(id(step.member) for step in field.parents), id(field.member))


def _rows_of(field: Field) -> range:
    return range(field.offset // ROW_BYTES, -(-(field.offset + field.size) // ROW_BYTES))


def _places_in(field: Field, number: int, offset: int, size: int) -> Iterator[Place]:
    if offset + size <= field.offset or offset >= field.offset + field.size:
        return
    axes, outer = own_axes(field), outer_indices(field)
    for byte in range(max(offset, field.offset), offset + size, field.kind.size):
        rest, indices = byte - field.offset, []
        for stride, length in axes:
            index, rest = divmod(rest, stride) if stride else (0, rest)
            if index >= length:
                break
            indices.append(index)
        else:
            yield Place(number, byte - rest, (*outer, *indices))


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


def place_text(field: Field, subscripts: Sequence[int | str]) -> str:
    """The path and what is selected, such as `lights[%4].color.z`. There is a subscript for each axis."""
    if not subscripts[:-2]:
        text = field.path
    else:
        remaining = iter(subscripts)
        named = [(step.member.name, len(step.indices)) for step in field.parents if not step.member.is_base]
        named.append((field.member.name, len(field.arrays)))
        text = ".".join(name + "".join(f"[{next(remaining)}]" for _ in range(count)) for name, count in named)
    vector, component = subscripts[-2:]
    match field.element:
        case Matrix(is_row_major=is_row_major):
            row, column = (vector, component) if is_row_major else (component, vector)
            is_constant = isinstance(row, int) and isinstance(column, int)
            return f"{text}._m{row}{column}" if is_constant else f"{text}[{row}][{column}]"
        case Vector(count=count):
            is_lettered = isinstance(component, int) and count <= 4
            return f"{text}.{'xyzw'[int(component)]}" if is_lettered else f"{text}[{component}]"
    return text
