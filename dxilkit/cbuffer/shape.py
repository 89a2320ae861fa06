"""The components of one field: where each lies, and what it is called."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from dxilkit.cbuffer.fields import Field
from dxilkit.cbuffer.model import Matrix, Vector, strip_arrays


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
        self.identity = identity_of(field)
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


def identity_of(field: Field) -> tuple[int, ...]:
    """The same for one member in every element of the arrays around it."""
    return (*[id(step.member) for step in field.parents], id(field.member))
