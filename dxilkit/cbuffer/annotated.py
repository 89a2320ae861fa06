"""A buffer's members, from the type annotations that the compiler stored."""

import re

from dxilkit import limits
from dxilkit.cbuffer.model import Array, Bits, Kind, Matrix, Member, Numeric, Opaque, Scalar, Struct, Type, Vector
from dxilkit.dxil.model import Program
from dxilkit.dxil.model_annotations import FieldAnnotation
from dxilkit.errors import DxilError, LimitError
from dxilkit.ir import types as ir
from dxilkit.spec.enums import ComponentType, MatrixOrientation

_DECORATION = re.compile(r"^(?:dx\.alignment\.legacy\.|hostlayout\.)*(?:struct\.|class\.)?|(?:\.\d{1,9}){1,9}$")
_MAX_COMPONENTS = 16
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


class AnnotatedStructs:
    """Converts each of a program's structs once. Raises `DxilError` for annotations that describe no layout."""

    def __init__(self, program: Program, uses_min_precision: bool) -> None:
        self._annotations = program.struct_annotations
        self._narrowed = MIN_PRECISION if uses_min_precision else {}
        self._structs: dict[ir.StructType, Struct] = {}

    def members(self, struct: ir.StructType, enclosing: tuple[ir.StructType, ...] = ()) -> tuple[Member, ...]:
        if struct in enclosing:
            raise DxilError(f"the struct {struct} contains itself")
        if len(enclosing) >= limits.MAX_NESTING_DEPTH:
            raise LimitError(f"structs are nested more than {limits.MAX_NESTING_DEPTH} deep")
        found: list[Member] = []
        for stored, field in zip(struct.members, self._annotations[struct].fields, strict=False):
            type_, offset = self._type(stored, field, (*enclosing, struct)), field.offset or 0
            if field.bitfields and isinstance(type_, Scalar):
                found += self._bitfields(field, type_, offset)
            elif enclosing and is_base_class(field.name, type_, found):
                found.append(Member(field.name, type_, offset, is_base=True))
            else:
                found.append(Member(member_name(field.name, offset), type_, offset))
        return tuple(found)

    def _bitfields(self, unit: FieldAnnotation, type_: Scalar, offset: int) -> list[Member]:
        found, bit = [], 0
        for each in unit.bitfields:
            kind = _KINDS.get(each.component_type, type_.kind)
            own = Scalar(kind) if kind.size == type_.size else type_
            found.append(Member(each.name, own, offset, bits=Bits(bit, each.bit_width)))
            bit += each.bit_width
        return found

    def _type(self, stored: ir.Type, field: FieldAnnotation, enclosing: tuple[ir.StructType, ...]) -> Type:
        counts, inner = _dimensions(stored)
        if field.matrix and isinstance(inner, ir.StructType) and inner.members:
            # Older compilers keep a matrix wrapped in a struct of its own.
            wrapped, inner = _dimensions(inner.members[0])
            counts += wrapped
        found: Type
        if isinstance(inner, ir.StructType):
            found = self._struct(inner, enclosing)
        elif kind := _KINDS.get(field.component_type) or KIND_OF_TYPE.get(ir.scalar_of(inner)):
            found, counts = _numeric(self._narrowed.get(kind, kind), inner, counts, field)
        else:
            return Opaque(str(inner))
        for count in reversed(counts):
            found = Array.in_rows(found, count)
        return found

    def _struct(self, struct: ir.StructType, enclosing: tuple[ir.StructType, ...]) -> Struct:
        if struct not in self._structs:
            # An empty struct, like a resource, has no annotation.
            annotation = self._annotations.get(struct)
            members = self.members(struct, enclosing) if annotation else ()
            end = max((member.end for member in members if member.size), default=0)
            size = max(end, annotation.size) if annotation and end else 0
            self._structs[struct] = Struct(struct_name(struct.name), members, size)
        return self._structs[struct]


def _dimensions(stored: ir.Type) -> tuple[list[int], ir.Type]:
    counts = []
    while isinstance(stored, ir.ArrayType):
        counts.append(stored.count)
        stored = stored.element
    return counts, stored


def _numeric(kind: Kind, inner: ir.Type, counts: list[int], field: FieldAnnotation) -> tuple[Numeric, list[int]]:
    """The element, and the dimensions left for arrays: a matrix or a vector may itself be stored as an array."""
    held = inner.count if isinstance(inner, ir.VectorType) else 1
    wanted = field.matrix.rows * field.matrix.columns if field.matrix else field.vector_size or held
    if not 0 < wanted <= _MAX_COMPONENTS:
        raise DxilError(f"member {field.name!r} has {wanted:,} components")
    while held < wanted and counts:
        held, counts = held * counts[-1], counts[:-1]
    if field.matrix:
        rows, columns, orientation = field.matrix
        return Matrix.in_rows(kind, rows, columns, orientation == MatrixOrientation.RowMajor), counts
    return Vector(kind, wanted) if field.vector_size or isinstance(inner, ir.VectorType) else Scalar(kind), counts
