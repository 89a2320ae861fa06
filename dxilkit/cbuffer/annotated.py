"""A buffer's members, from the type annotations that the compiler stored."""

import re

from dxilkit.analysis.sizes import DataLayout
from dxilkit.cbuffer.model import (
    Array,
    Bits,
    Kind,
    Matrix,
    Member,
    Numeric,
    Opaque,
    Scalar,
    Struct,
    Type,
    Vector,
    end_of,
)
from dxilkit.common import limits
from dxilkit.dxil.model import Program
from dxilkit.dxil.model_annotations import FieldAnnotation
from dxilkit.errors import DxilError, LimitError
from dxilkit.ir import types as ir
from dxilkit.spec.enums import ComponentType, MatrixOrientation

_DECORATION = re.compile(r"^(?:dx\.alignment\.legacy\.|hostlayout\.)*(?:struct\.|class\.)?|(?:\.\d{1,9}){1,9}$")
_MAX_COMPONENTS, _MAX_LONG_VECTOR = 16, 1024
_KINDS = {
    ComponentType.I1: Kind.BOOL,
    ComponentType.I16: Kind.INT16,
    ComponentType.U16: Kind.UINT16,
    ComponentType.I32: Kind.INT,
    ComponentType.U32: Kind.UINT,
    ComponentType.I64: Kind.INT64,
    ComponentType.U64: Kind.UINT64,
    ComponentType.PackedS8x32: Kind.UINT,
    ComponentType.PackedU8x32: Kind.UINT,
    **dict.fromkeys((ComponentType.F16, ComponentType.SNormF16, ComponentType.UNormF16), Kind.HALF),
    **dict.fromkeys((ComponentType.F32, ComponentType.SNormF32, ComponentType.UNormF32), Kind.FLOAT),
    **dict.fromkeys((ComponentType.F64, ComponentType.SNormF64, ComponentType.UNormF64), Kind.DOUBLE),
}
KIND_OF_TYPE: dict[ir.Type, Kind] = {
    ir.I1: Kind.BOOL,
    ir.I16: Kind.INT16,
    ir.I32: Kind.INT,
    ir.I64: Kind.INT64,
    ir.HALF: Kind.HALF,
    ir.FLOAT: Kind.FLOAT,
    ir.DOUBLE: Kind.DOUBLE,
}
MIN_PRECISION = {Kind.HALF: Kind.MIN16FLOAT, Kind.INT16: Kind.MIN16INT, Kind.UINT16: Kind.MIN16UINT}


def struct_name(stored: str) -> str:
    """`Light` for `hostlayout.struct.Light.0`."""
    return _DECORATION.sub("", stored)


def is_base_class(name: str, type_: Type, earlier: list[Member]) -> bool:
    """Nothing marks a base class, but it comes first and is named after its own type."""
    if not isinstance(type_, Struct) or (earlier and not earlier[-1].is_base):
        return False
    return name in ("", type_.name, type_.name.partition("<")[0].rpartition("::")[2])


def member_name(stored: str, offset: int) -> str:
    """A storage unit of bitfields has no name, and some compilers do not list what is in it."""
    return stored or f"bitfields_{offset}"


def made_up_name(offset: int) -> str:
    """For a member of a structured buffer or payload whose name is lost."""
    return f"at{offset}"


class AnnotatedStructs:
    """Converts each of a program's structs once. Raises `DxilError` for annotations that describe no layout.

    An annotation's offsets are those in a cbuffer. With `sizes`, the structs lie as their IR types do instead, as in
    a structured buffer, and one that has no annotation gets made-up names.
    """

    def __init__(self, program: Program, uses_min_precision: bool, sizes: DataLayout | None = None) -> None:
        self._sizes = sizes
        self._annotations = program.struct_annotations
        self._narrowed = MIN_PRECISION if uses_min_precision else {}
        self._structs: dict[ir.StructType, Struct] = {}

    def members(self, struct: ir.StructType, enclosing: tuple[ir.StructType, ...] = ()) -> tuple[Member, ...]:
        if struct in enclosing:
            raise DxilError(f"the struct {struct} contains itself")
        if len(enclosing) >= limits.MAX_NESTING_DEPTH:
            raise LimitError(f"structs are nested more than {limits.MAX_NESTING_DEPTH} deep")
        found: list[Member] = []
        for stored, (field, offset) in zip(struct.members, self._fields(struct), strict=False):
            type_ = self._type(stored, field, (*enclosing, struct))
            if field.bitfields and isinstance(type_, Scalar):
                found += self._bitfields(field, type_, offset)
            elif (enclosing or self._sizes) and is_base_class(field.name, type_, found):
                found.append(Member(field.name, type_, offset, is_base=True))
            else:
                found.append(Member(member_name(field.name, offset), type_, offset))
        return tuple(found)

    def _fields(self, struct: ir.StructType) -> list[tuple[FieldAnnotation, int]]:
        """Each with its offset. An empty struct, like a resource, has no annotation."""
        annotation = self._annotations.get(struct)
        if self._sizes is None:
            return [(field, field.offset or 0) for field in annotation.fields] if annotation else []
        offsets = self._sizes.extent(struct).member_offsets
        if annotation is None:
            return [(FieldAnnotation(made_up_name(offset)), offset) for offset in offsets]
        return list(zip(annotation.fields, offsets, strict=False))

    def _bitfields(self, unit: FieldAnnotation, type_: Scalar, offset: int) -> list[Member]:
        found, bit = [], 0
        for each in unit.bitfields:
            kind = _KINDS.get(each.component_type, type_.kind)
            own = Scalar(kind) if kind.size == type_.size else type_
            found.append(Member(each.name, own, offset, bits=Bits(bit, each.bit_width)))
            bit += each.bit_width
        return found

    def _type(self, stored: ir.Type, field: FieldAnnotation, enclosing: tuple[ir.StructType, ...]) -> Type:
        inner, has_rows = innermost(stored, field.matrix is not None)[0], self._sizes is None
        if isinstance(inner, ir.StructType):
            return as_stored(self._struct(inner, enclosing), stored, has_rows)
        kind = _KINDS.get(field.component_type) or KIND_OF_TYPE.get(ir.scalar_of(inner))
        if kind is None:
            return Opaque(str(inner))
        longest = _MAX_COMPONENTS if has_rows else _MAX_LONG_VECTOR
        return as_stored(_numeric(self._narrowed.get(kind, kind), inner, field, longest), stored, has_rows)

    def _struct(self, struct: ir.StructType, enclosing: tuple[ir.StructType, ...]) -> Struct:
        if struct not in self._structs:
            members = self.members(struct, enclosing)
            self._structs[struct] = Struct(struct_name(struct.name), members, self._size(struct, members))
        return self._structs[struct]

    def _size(self, struct: ir.StructType, members: tuple[Member, ...]) -> int:
        if self._sizes:
            return self._sizes.size(struct)
        end = end_of(members)
        return max(end, self._annotations[struct].size) if end else 0


def innermost(stored: ir.Type, is_matrix: bool = False) -> tuple[ir.Type, list[int]]:
    """What is inside a type's arrays, and their lengths. A matrix may also be wrapped in a struct of its own."""
    counts = []
    while isinstance(stored, ir.ArrayType):
        counts.append(stored.count)
        stored = stored.element
    if is_matrix and isinstance(stored, ir.StructType) and stored.members:
        inner, own = innermost(stored.members[0])
        return inner, counts + [count for count in own if count > 1]
    return stored, counts


def as_stored(element: Numeric | Struct, stored: ir.Type, has_rows: bool) -> Type:
    """The element in the arrays that its IR type has, less those that only spell out a matrix or a vector."""
    inner, counts = innermost(stored, isinstance(element, Matrix))
    wanted = element.rows * element.columns if isinstance(element, Matrix) else 1
    wanted = element.count if isinstance(element, Vector) else wanted
    held = inner.count if isinstance(inner, ir.VectorType) else 1
    while held < wanted and counts:
        held *= counts.pop()
    found: Type = element.without_rows() if isinstance(element, Matrix) and not has_rows else element
    for count in reversed(counts):
        found = Array.in_rows(found, count) if has_rows else Array.without_rows(found, count)
    return found


def _numeric(kind: Kind, inner: ir.Type, field: FieldAnnotation, longest: int) -> Numeric:
    length = field.vector_size or (inner.count if isinstance(inner, ir.VectorType) else None)
    components = field.matrix.rows * field.matrix.columns if field.matrix else length
    if components is not None and not 0 < components <= longest:
        raise DxilError(f"member {field.name!r} has {components:,} components")
    if field.matrix:
        rows, columns, orientation = field.matrix
        return Matrix.in_rows(kind, rows, columns, orientation == MatrixOrientation.RowMajor)
    return Vector(kind, length) if length else Scalar(kind)
