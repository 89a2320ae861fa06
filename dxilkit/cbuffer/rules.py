"""The same members under other packing rules: C, structured buffers, GLSL's std140 and WGSL's uniforms."""

from collections.abc import Iterable
from dataclasses import replace

from dxilkit.analysis.sizes import round_up
from dxilkit.cbuffer.fields import Field, check_expansion
from dxilkit.cbuffer.model import (
    ROW_BYTES,
    Array,
    Kind,
    Layout,
    Matrix,
    Member,
    Opaque,
    Scalar,
    Struct,
    Type,
    Vector,
    strip_arrays,
)
from dxilkit.cbuffer.packing import storage_units

_WGSL_KINDS = {Kind.INT, Kind.UINT, Kind.FLOAT, Kind.HALF, Kind.MIN16INT, Kind.MIN16UINT, Kind.MIN16FLOAT}


class Rules:
    """A structured buffer's rules, which the others refine: everything aligns to its components."""

    name = "structured buffer"
    column = "structured"
    # The least alignment of an array's elements and of a struct.
    aggregate_alignment = 1

    def __init__(self) -> None:
        self._alignments: dict[Struct, int] = {}
        self._converted: dict[Struct, Struct] = {}

    def apply(self, layout: Layout) -> Layout:
        """The layout with the same fields in the same order, placed by these rules."""
        check_expansion(layout)
        whole = self.struct(layout.name, self._convert_members(layout.members))
        return replace(layout, members=whole.members, size=whole.size)

    def caveat(self, field: Field) -> str:
        """What must change before the field can be declared under these rules, if anything."""
        return ""

    def convert(self, type_: Type) -> Type:
        """The type with its sizes, strides and offsets under these rules."""
        element, arrays = strip_arrays(type_)
        converted: Type
        match element:
            case Struct():
                if element not in self._converted:
                    self._converted[element] = self.struct(element.name, self._convert_members(element.members))
                converted = self._converted[element]
            case Matrix():
                stored = replace(element, kind=self._kind(element.kind))
                stride = self._matrix_stride(stored.vector)
                converted = replace(stored, stride=stride, size=stride * stored.vectors)
            case Opaque():
                converted = element
            case _:
                converted = replace(element, kind=self._kind(element.kind))
        for array in reversed(arrays):
            converted = self.array(converted, array.count)
        return converted

    def array(self, element: Type, count: int) -> Array:
        """An array of an already converted type."""
        stride = round_up(element.size, max(self.alignment(element), self.aggregate_alignment))
        return Array(element, count, stride, stride * count)

    def struct(self, name: str, members: Iterable[Member]) -> Struct:
        """A struct of already converted members."""
        size, struct_alignment = 0, self.aggregate_alignment
        placed: list[Member] = []
        for unit in storage_units(members):
            alignment = self.alignment(unit[0].type) if unit[0].size else 1
            offset = round_up(size, alignment)
            placed += (replace(member, offset=offset, has_packoffset=False) for member in unit)
            size, struct_alignment = max(size, offset + unit[0].size), max(struct_alignment, alignment)
        struct = Struct(name, tuple(placed), round_up(size, struct_alignment))
        self._alignments[struct] = struct_alignment
        return struct

    def alignment(self, type_: Type) -> int:
        """What the offset of an already converted type must be a multiple of."""
        element, arrays = strip_arrays(type_)
        least = self.aggregate_alignment if arrays else 1
        match element:
            case Struct():
                return self._alignments[element]
            case Matrix():
                return max(least, self._matrix_alignment(element))
            case Vector():
                return max(least, self._vector_alignment(element))
            case Scalar():
                return max(least, element.size)
            case _:
                return 1

    def _convert_members(self, members: Iterable[Member]) -> list[Member]:
        return [replace(member, type=self.convert(member.type)) for member in members]

    def _kind(self, kind: Kind) -> Kind:
        return kind

    def _vector_alignment(self, vector: Vector) -> int:
        return vector.kind.size

    def _matrix_alignment(self, matrix: Matrix) -> int:
        return self._vector_alignment(matrix.vector)

    def _matrix_stride(self, vector: Vector) -> int:
        return round_up(vector.size, self._vector_alignment(vector))


class CRules(Rules):
    """The struct transcribed into C, with arrays for vectors and matrices, and a one-byte `bool`."""

    name = "C"
    column = "c"

    def caveat(self, field: Field) -> str:
        """C's `bool` is smaller than HLSL's."""
        return "bool has 1 byte" if field.kind is Kind.BOOL else ""

    def _kind(self, kind: Kind) -> Kind:
        return Kind.BOOL8 if kind is Kind.BOOL else kind


class _AlignedVectorRules(Rules):
    aggregate_alignment = ROW_BYTES

    def _vector_alignment(self, vector: Vector) -> int:
        return vector.kind.size * min(4, vector.count + (vector.count == 3))


class Std140Rules(_AlignedVectorRules):
    """A GLSL uniform block. A matrix keeps its stored vectors, and one of a single vector is that vector."""

    name = "std140"
    column = "std140"

    def caveat(self, field: Field) -> str:
        """GLSL has no bitfields."""
        return "no bitfields" if field.bits else ""

    def convert(self, type_: Type) -> Type:
        """As the base class, but a matrix of one vector is not padded."""
        if isinstance(type_, Matrix) and type_.vectors == 1:
            return replace(type_, size=type_.vector.size)
        return super().convert(type_)

    def _matrix_alignment(self, matrix: Matrix) -> int:
        return max(ROW_BYTES if matrix.vectors > 1 else 1, super()._matrix_alignment(matrix))

    def _matrix_stride(self, vector: Vector) -> int:
        return round_up(super()._matrix_stride(vector), ROW_BYTES)


class WgslUniformRules(_AlignedVectorRules):
    """WGSL's uniform address space, with the `@align` and `@size` it demands of arrays and structs."""

    name = "WGSL uniform"
    column = "wgsl"

    def caveat(self, field: Field) -> str:
        """WGSL lacks several types, and refuses to pad an array by itself."""
        if field.bits:
            return "no bitfields"
        if field.kind not in _WGSL_KINDS:
            return f"no {field.kind.text} in a buffer"
        element = self.convert(field.element)
        if field.arrays and round_up(element.size, self.alignment(element)) % ROW_BYTES:
            return "elements need padding to 16 bytes"
        return ""


OTHER_RULES: tuple[type[Rules], ...] = (CRules, Rules, Std140Rules, WgslUniformRules)
