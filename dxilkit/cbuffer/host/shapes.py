"""Whether the host's arrays and members have the shader's shape.

In a buffer of floats every offset holds a float, so the right kind of number at the right offset proves little.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from dxilkit.analysis.sizes import round_up
from dxilkit.cbuffer.fields import Field
from dxilkit.cbuffer.host.names import is_named_alike
from dxilkit.cbuffer.host.pairing import components
from dxilkit.cbuffer.model import ROW_BYTES, Array, Matrix, Scalar, Struct, Type, strip_arrays


@dataclass(frozen=True, slots=True)
class Repetition:
    """One dimension of an array, or a matrix's vectors. `count` includes the dimensions around it."""

    name: str
    start: int
    stride: int
    count: int
    element: Type

    @property
    def span(self) -> int:
        return self.stride * self.count

    @property
    def shape(self) -> tuple[int, int]:
        return self.stride, self.count


class Clash(NamedTuple):
    """Two arrays that start together, and then drift apart."""

    shader: Repetition
    host: Repetition
    # The first offset in the field that this moves.
    offset: int

    @property
    def host_offset(self) -> int:
        index, inside = divmod(self.offset - self.shader.start, self.shader.stride)
        return self.host.start + index * self.host.stride + inside


class Strides:
    """Compares each of the shader's arrays with the host's that start at the same byte."""

    def __init__(self, fields: Sequence[Field], host_fields: Sequence[Field]) -> None:
        self._shader, self._host = _by_start(fields), _by_start(host_fields)

    def clash(self, field: Field) -> Clash | None:
        """The outermost array, around the field or its own, that the host steps through differently."""
        for dimensions in _repetitions(field):
            ours = dimensions[-1]
            in_later_element = field.offset >= ours.start + ours.stride
            if not in_later_element and field.offset + field.size <= ours.start + ours.stride:
                continue
            theirs = self._host.get(ours.start, {})
            if ours.shape in theirs:
                continue
            # What fits in one element is another matter, and so is what the shader has an equal of.
            equals = self._shader[ours.start]
            rivals = [each for shape, each in theirs.items() if shape not in equals and each.span > ours.stride]
            if rival := _rival(dimensions, rivals, is_matrix=_is_matrix(field, ours)):
                return Clash(ours, rival, field.offset if in_later_element else field.offset + ours.stride)
        return None


def _is_matrix(field: Field, repetition: Repetition) -> bool:
    return isinstance(field.element, Matrix) and repetition.element == field.element.vector


def _rival(dimensions: list[Repetition], rivals: list[Repetition], is_matrix: bool) -> Repetition | None:
    ours = dimensions[-1]
    if is_matrix:
        if wider := [each for each in rivals if each.count == ours.count and is_named_alike(each.name, ours.name)]:
            return wider[0]
        # Without gaps, any grouping of a matrix's numbers is the same bytes.
        has_gaps = ours.element.size < ours.stride
        rows = (each for each in rivals if not isinstance(each.element, Scalar) and each.stride < ours.stride)
        return next(rows, None) if has_gaps else None
    if any(each.stride == dimension.stride for each in rivals for dimension in dimensions):
        return next((each for each in rivals if each.count == ours.count and each.stride > ours.stride), None)
    if same_count := [each for each in rivals if each.count == ours.count]:
        return same_count[0]
    return rivals[0] if rivals and not _regroups(ours, rivals[0]) else None


def _regroups(ours: Repetition, theirs: Repetition) -> bool:
    """Whether the host has the same bytes in other portions, as `float4[8]` has those of `float4x4[2]`."""
    if isinstance(theirs.element, Scalar):
        return True
    are_records = all(isinstance(each.element, Struct) and each.stride > ROW_BYTES for each in (ours, theirs))
    larger, smaller = max(ours.stride, theirs.stride), min(ours.stride, theirs.stride)
    fills_gaps = theirs.stride < ROW_BYTES and ours.element.size < ours.stride
    is_as_long = round_up(ours.span, ROW_BYTES) == round_up(theirs.span, ROW_BYTES)
    return is_as_long and larger % smaller == 0 and not are_records and not fills_gaps


def _by_start(fields: Sequence[Field]) -> dict[int, dict[tuple[int, int], Repetition]]:
    found: dict[int, dict[tuple[int, int], Repetition]] = {}
    for field in fields:
        for dimensions in _repetitions(field):
            for each in dimensions:
                found.setdefault(each.start, {}).setdefault(each.shape, each)
    return found


def _repetitions(field: Field) -> Iterator[list[Repetition]]:
    """The dimensions of each array on the way to a field, from the outermost in."""
    for member, start in [*((step.member, step.offset) for step in field.parents), (field.member, field.offset)]:
        arrays = strip_arrays(member.type)[1]
        if dimensions := [
            Repetition(member.name, start, array.stride, _count(arrays[: depth + 1]), array.element)
            for depth, array in enumerate(arrays)
            if array.count > 1 and array.stride
        ]:
            yield dimensions
    if isinstance(matrix := field.element, Matrix) and matrix.vectors > 1 and matrix.stride:
        count = matrix.vectors * _count(field.arrays)
        yield [Repetition(field.member.name, field.offset, matrix.stride, count, matrix.vector)]


def _count(arrays: Sequence[Array]) -> int:
    return prod(array.count for array in arrays)


class Boundaries:
    """Where a host member that has none of the shader's names may begin and end."""

    def __init__(self, fields: Sequence[Field], unnamed: Sequence[Field]) -> None:
        self._owner = {part.offset: part for field in (fields if unnamed else ()) for part in components(field)}
        self._extents: dict[tuple[int, int], tuple[int, int]] = {}
        for field in unnamed:
            for key in _enclosing(field):
                start, end = self._extents.get(key, (field.offset, 0))
                self._extents[key] = (min(start, field.offset), max(end, field.offset + field.size))

    def astray(self, host_field: Field) -> int | None:
        """The start of the field, or of a struct around it, if that begins in a gap or straddles two vectors."""
        extents = (self._extents[key] for key in _enclosing(host_field))
        return next((start for start, end in extents if not self._fits(start, end)), None)

    def _fits(self, start: int, end: int) -> bool:
        first, after = self._owner.get(start), self._owner.get(end)
        if first is None:
            return False
        is_in_one_field = end <= first.field.offset + first.field.size
        return is_in_one_field or (first.lane == 0 and (after is None or after.lane == 0))


def _enclosing(field: Field) -> list[tuple[int, int]]:
    """The depth and offset of the field and of each member around it."""
    return list(enumerate([*(step.offset for step in field.parents), field.offset]))
