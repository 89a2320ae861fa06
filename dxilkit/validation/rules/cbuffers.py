"""A constant buffer's type, size and field offsets, as far as the DXIL module itself records them."""

from collections.abc import Iterator
from typing import NamedTuple

from dxilkit.analysis.sizes import round_up
from dxilkit.common.limits import MAX_CBUFFER_ROWS, MAX_NESTING_DEPTH
from dxilkit.dxil.model import Program
from dxilkit.dxil.model_annotations import FieldAnnotation, StructAnnotation
from dxilkit.dxil.model_resources import Resource
from dxilkit.errors import LimitError
from dxilkit.ir.types import ArrayType, PointerType, StructType, Type, VectorType
from dxilkit.spec.enums import MatrixOrientation, ResourceClass
from dxilkit.validation.context import Context
from dxilkit.validation.declared import resource_title, resources
from dxilkit.validation.rule import Needs, check, rule

MUST_BE_STRUCT = rule(
    "Sm.CBufferTemplateTypeMustBeStruct",
    summary="A constant buffer's type is a struct.",
    why="Reflection and the packing rules describe a constant buffer as a list of fields.",
    fix="Wrap the type in a struct: ConstantBuffer<MyStruct>.",
)
SIZE = rule(
    "Sm.CBufferSize",
    summary="A constant buffer takes at most 65,536 bytes.",
    why="A constant buffer view covers at most 4,096 rows of 16 bytes.",
    fix="Move large arrays to a StructuredBuffer. In a cbuffer every array element takes at least 16 bytes.",
    since=(1, 6),
)
OFFSET_OVERLAP = rule(
    "Sm.CBufferOffsetOverlap",
    summary="No two fields of a constant buffer share a byte.",
    why="The application would overwrite one field whenever it set the other.",
    fix="Correct the packoffset or register(c#) of one field, or let the compiler place it.",
)
ELEMENT_OVERFLOW = rule(
    "Sm.CBufferElementOverflow",
    summary="Every field ends within the size recorded for its struct or constant buffer.",
    why="Applications allocate the recorded size, so a field beyond it would read other memory.",
    fix="Correct the field's offset, or the size at the start of the struct's annotation.",
)
ARRAY_ALIGNMENT = rule(
    "Sm.CBufferArrayOffsetAlignment",
    summary="An array in a constant buffer starts on a 16-byte row.",
    why="An array index selects a whole row, so every element must start at the beginning of one.",
    fix="Give the array a packoffset with no component, such as packoffset(c2).",
)

_NO_OFFSET = 0xFFFFFFFF
_ROW_BYTES = 16
_MAX_BYTES = 4096 * _ROW_BYTES


class _Member(NamedTuple):
    """`length` is None unless it is an array, and `inner` is the annotation of a struct element."""

    name: str
    offset: int
    element_size: int
    length: int | None
    inner: StructAnnotation | None

    @property
    def stride(self) -> int:
        return round_up(self.element_size, _ROW_BYTES)

    @property
    def size(self) -> int:
        return self.element_size if self.length is None else (self.length - 1) * self.stride + self.element_size


class _Span(NamedTuple):
    start: int
    end: int
    path: str


def _contents(cbuffer: Resource) -> Type | None:
    found = cbuffer.hlsl_type.pointee if isinstance(cbuffer.hlsl_type, PointerType) else None
    return found.element if isinstance(found, ArrayType) else found


@check(MUST_BE_STRUCT, SIZE, over=resources(ResourceClass.CBV), needs=Needs.METADATA)
def type_and_size(ctx: Context, cbuffer: Resource) -> None:
    contents = _contents(cbuffer)
    if not isinstance(contents, StructType):
        ctx.report(
            MUST_BE_STRUCT,
            f"{resource_title(ctx, cbuffer)} has the type {contents or cbuffer.hlsl_type}",
            at=cbuffer.node,
        )
    elif cbuffer.range_size != 1 and cbuffer.hlsl_type and cbuffer.hlsl_type.children[0] is contents:
        count = "unbounded" if cbuffer.count is None else cbuffer.count
        message = f"{resource_title(ctx, cbuffer)} has a range size of {count}, but its type {contents} is no array"
        ctx.report(
            MUST_BE_STRUCT,
            message,
            hint="Make the range size 1, or the symbol an array of the struct.",
            at=cbuffer.node,
        )
    elif cbuffer.size > _MAX_BYTES:
        ctx.report(
            SIZE, f"{resource_title(ctx, cbuffer)} takes {cbuffer.size:,} bytes, over {_MAX_BYTES:,}", at=cbuffer.node
        )


def _annotated(ctx: Context) -> list[tuple[StructAnnotation, Resource]]:
    """Each distinct layout once. Current compilers keep annotations only in the STAT part, which DXC does not check."""
    found: dict[StructAnnotation, Resource] = {}
    for cbuffer in ctx.program.resources_of(ResourceClass.CBV):
        contents = _contents(cbuffer)
        if (
            isinstance(contents, StructType)
            and contents in ctx.program.struct_annotations
            and cbuffer.size <= _MAX_BYTES
        ):
            found.setdefault(ctx.program.struct_annotations[contents], cbuffer)
    return list(found.items())


@check(OFFSET_OVERLAP, ELEMENT_OVERFLOW, ARRAY_ALIGNMENT, over=_annotated, needs=Needs.METADATA)
def field_offsets(ctx: Context, subject: tuple[StructAnnotation, Resource]) -> None:
    annotation, cbuffer = subject
    title = resource_title(ctx, cbuffer)
    furthest = _Span(0, 0, "")
    reported = set()
    for span in sorted(_spans(ctx, annotation, title)):
        # Every element of an array of structs repeats the overlap, under the same paths.
        if span.start < furthest.end and (span.path, furthest.path) not in reported:
            reported.add((span.path, furthest.path))
            ctx.report(OFFSET_OVERLAP, f"in {title}, {_placed(span)} overlaps {_placed(furthest)}", at=cbuffer.node)
        if span.end > furthest.end:
            furthest = span


def _placed(span: _Span) -> str:
    return f"'{span.path}' (bytes {span.start} to {span.end - 1})"


def _spans(ctx: Context, outermost: StructAnnotation, title: str) -> Iterator[_Span]:
    """The bytes of every field that is not a struct."""
    members: dict[StructAnnotation, list[_Member]] = {}
    pending = [(outermost, 0, "", 0)]
    budget = MAX_CBUFFER_ROWS
    while pending:
        annotation, base, prefix, depth = pending.pop()
        if annotation not in members:
            members[annotation] = list(_sound_members(ctx, annotation, f"in {title}, '{prefix}"))
        for member in members[annotation]:
            start, path = base + member.offset, prefix + member.name
            copies = 1 if member.length is None or member.inner is None else member.length
            budget -= max(copies, 1)
            if budget < 0 or depth > MAX_NESTING_DEPTH:
                raise LimitError(f"{title} has more fields, or deeper ones, than any constant buffer can hold")
            if member.inner is None:
                yield _Span(start, start + member.size, path)
            else:
                inner_prefix = f"{path}." if member.length is None else f"{path}[]."
                pending += [
                    (member.inner, start + each * member.stride, inner_prefix, depth + 1) for each in range(copies)
                ]


def _sound_members(ctx: Context, annotation: StructAnnotation, opening: str) -> Iterator[_Member]:
    """Reports the members that are misplaced in their own struct, and gives the others that take any room."""
    described = zip(annotation.fields, annotation.type.members, strict=False) if annotation.size else ()
    for position, (field, type_) in enumerate(described):
        if field.offset is None or field.offset == _NO_OFFSET:
            continue
        member = _measure(ctx.program, field.name[:200] or f"field {position}", field.offset, field, type_)
        if member.length is not None and member.offset % _ROW_BYTES:
            ctx.report(ARRAY_ALIGNMENT, f"{opening}{member.name}' is an array that starts at byte {member.offset}")
        elif (end := member.offset + member.size) > annotation.size:
            message = f"{opening}{member.name}' ends at byte {end}, but {annotation.type} has only {annotation.size}"
            ctx.report(ELEMENT_OVERFLOW, message)
        elif member.size > 0:
            yield member


def _measure(program: Program, name: str, offset: int, field: FieldAnnotation, type_: Type) -> _Member:
    count = None
    while isinstance(type_, ArrayType):
        count, type_ = (1 if count is None else count) * type_.count, type_.element
    if isinstance(type_, StructType):
        inner = program.struct_annotations.get(type_)
        return _Member(name, offset, inner.size if inner else _matrix_size(field), count, inner)
    bits = field.component_type.bits
    component = 8 if bits == 64 else 2 if bits == 16 and not program.uses_min_precision else 4
    return _Member(name, offset, component * (type_.count if isinstance(type_, VectorType) else 1), count, None)


def _matrix_size(field: FieldAnnotation) -> int:
    """DXC counts four bytes a component here, whatever the matrix holds."""
    if field.matrix is None:
        return 0
    rows, columns, orientation = field.matrix
    if orientation == MatrixOrientation.ColumnMajor:
        rows, columns = columns, rows
    return (rows - 1) * _ROW_BYTES + columns * 4
