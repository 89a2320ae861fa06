"""Advice on constant buffers that DXC accepts but that are probably wrong."""

import re
from collections.abc import Iterator
from itertools import pairwise
from math import prod
from typing import TYPE_CHECKING

from dxilkit.cbuffer.annotated import KIND_OF_TYPE
from dxilkit.cbuffer.fields import Field
from dxilkit.cbuffer.gaps import occupancy
from dxilkit.cbuffer.model import (
    ROW_BYTES,
    Array,
    Matrix,
    Member,
    Opaque,
    Struct,
    nested_structs,
    strip_arrays,
    type_text,
)
from dxilkit.cbuffer.reads import Read, cbuffer_reads
from dxilkit.cbuffer.root_constants import RootBuffer, overrun, own_root_signature, root_buffers, supplier_of
from dxilkit.cbuffer.shape import Shape
from dxilkit.cbuffer.stored import Buffer, buffers
from dxilkit.cbuffer.usage import FieldUsage, field_usage
from dxilkit.common.phrases import first_few
from dxilkit.dxil.debug import embedded_sources
from dxilkit.validation.context import Context
from dxilkit.validation.rule import check, rule

if TYPE_CHECKING:
    from dxilkit.container.root_signature import RootSignature
FIRST_ELEMENT = rule(
    "Advice.CBufferArrayFirstElementOnly",
    summary="An array in a constant buffer is read at more than element 0.",
    why="A compiler that drops a dynamic index leaves valid code that always takes element 0; clang once did.",
    fix="If the source indexes the array, compare with another compiler's output. If not, it need not be an array.",
)
PADDING_READ = rule(
    "Advice.CBufferPaddingRead",
    summary="A load takes only bytes that belong to a field.",
    why="The host has no reason to fill padding, so the shader gets whatever the memory held.",
    fix="The code and the reflection disagree on the layout. Recompile, or move the member to a row of its own.",
)
TYPE_MISMATCH = rule(
    "Advice.CBufferTypeMismatch",
    summary="A field is loaded with its own type.",
    why="The host writes the type that reflection reports, and a load of another type reinterprets those bits.",
    fix="Check that the reflection belongs to this code, and that no packoffset puts two members in one place.",
)
MATRIX_PLACE = rule(
    "Advice.CBufferMatrixMisread",
    summary="A matrix that is stored as one vector is read where it is stored.",
    why="DXC can load such a matrix as if it started its row, which gives valid code and a neighbour's value.",
    fix="Declare it as a vector or a scalar, or make it the first member of a row.",
)
OVERLAP = rule(
    "Advice.CBufferFieldOverlap",
    summary="The fields in a buffer's reflection do not overlap.",
    why="Writing one changes the other. DXC's own rule does not see offsets that are only in the STAT part.",
    fix="Change or remove the packoffset or register annotation of one of them.",
)
MISALIGNED = rule(
    "Advice.CBufferFieldMisaligned",
    summary="The fields in a buffer's reflection follow the alignment rules.",
    why="Loads take whole rows, so compilers differ in where they read a member that is placed against the rules.",
    fix="Give a struct, array or matrix a packoffset that starts a row, and keep a vector within one row.",
)
UNUSABLE = rule(
    "Advice.CBufferLayoutUnusable",
    summary="A buffer's reflection describes a layout.",
    why="Engines find their constants through reflection. The fields shown instead are inferred from the loads.",
    fix="Check the sizes of the buffer's arrays, and recompile the shader.",
)
ROOT_CONSTANTS = rule(
    "Advice.CBufferPastRootConstants",
    summary="The code reads only the root constants that the root signature supplies.",
    why="What lies past them is undefined, and the validator compares only the binding, not the size.",
    fix="Raise num32BitConstants, or pack the members tighter: each array element takes 4 constants.",
)
USED_FLAG = rule(
    "Advice.CBufferUsedFlag",
    summary="Reflection's used flags agree with the code.",
    why="An engine that uploads only the variables marked D3D_SVF_USED leaves out one that the shader reads.",
    fix="Upload the whole buffer, or take usage from the is_read column of cbuffer_fields.",
)
CONST_GLOBAL = rule(
    "Advice.CBufferConstGlobal",
    summary="A global that is meant as a compile-time constant is static.",
    why="Without static it becomes a member of $Globals that the host must fill, and its initial value is dropped.",
    fix="Declare it `static const`. If the host is meant to set it, bind $Globals or move it to a cbuffer.",
)

_MAX_NAMED = 4
# Engines keep larger structs, such as cameras, one for each view, and most passes rightly use only the first.
_MAX_ELEMENT_BYTES = 256
# The first validator whose reflection has used flags; before it the runtime worked them out.
_FLAGS_SINCE = (1, 5)
_CONSTANT_NAME = re.compile(r"k[A-Z]\w*|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|PI")
_CONST_WITH_VALUE = re.compile(
    r"^const[ \t]+[\w<>, \t]{1,60}?[ \t](\w+)[ \t]*(?:\[[^;=\n]{0,40}\][ \t]*)?=", re.MULTILINE
)


def _all(ctx: Context) -> list[Buffer]:
    return buffers(ctx.code)


def _stored(ctx: Context) -> list[Buffer]:
    """An inferred layout agrees with the code by construction."""
    return [buffer for buffer in buffers(ctx.code) if buffer.layout.origin != "inferred"]


def _reads(ctx: Context, buffer: Buffer) -> list[Read]:
    return cbuffer_reads(ctx.code).by_buffer.get(buffer, [])


def _usage(ctx: Context, buffer: Buffer) -> list[FieldUsage]:
    return field_usage(ctx.code, buffer.layout)


def _listed(names: list[str]) -> str:
    return first_few([f"'{name}'" for name in names], _MAX_NAMED)


@check(FIRST_ELEMENT, over=_stored)
def arrays_are_indexed(ctx: Context, buffer: Buffer) -> None:
    first: dict[tuple[int, int], tuple[str, Member, Read] | None] = {}
    for usage in _usage(ctx, buffer):
        for path, member, offset, is_first in _arrays_around(usage) if usage.is_read else ():
            if not is_first or usage.state == "dynamic":
                first[id(member), offset] = None
            else:
                first.setdefault((id(member), offset), (path, member, usage.groups[0][0]))
    for path, member, read in filter(None, first.values()):
        element, arrays = strip_arrays(member.type)
        if element.size <= _MAX_ELEMENT_BYTES and (length := prod(array.count for array in arrays)) > 1:
            message = f"'{path}' in {buffer.layout.name} has {length:,} elements, but only element 0 is ever read"
            ctx.report(FIRST_ELEMENT, message, at=read.load.call)


def _arrays_around(usage: FieldUsage) -> Iterator[tuple[str, Member, int, bool]]:
    """The outermost array that the field is in, with whether the field is read only in its first element."""
    field, names = usage.field, []
    for step in field.parents:
        names += [] if step.member.is_base else [step.member.name]
        if step.indices:
            yield ".".join(names), step.member, step.offset, not any(step.indices)
            return
    if field.arrays:
        yield field.path, field.member, field.offset, not any(map(any, usage.elements))


@check(PADDING_READ, TYPE_MISMATCH, over=_stored)
def loads_match_fields(ctx: Context, buffer: Buffer) -> None:
    fields, layout = buffer.field_map.fields, buffer.layout
    distinct = {(read.offset, read.places, read.component.type): read for read in reversed(_reads(ctx, buffer))}
    mistyped: set[int] = set()
    for (offset, places, _), read in reversed(distinct.items()):
        if offset is not None and not places:
            ctx.report(PADDING_READ, _padding_message(buffer, offset), at=read.instruction)
        # A tbuffer is always loaded as integers, and converted afterwards.
        if not places or layout.kind not in ("cbuffer", "ConstantBuffer") or places[0].field in mistyped:
            continue
        if not any(_is_own_type(fields[place.field], read) for place in places):
            mistyped.add(places[0].field)
            field = fields[places[0].field]
            message = f"'{field.path}' in {layout.name} is {field.type_text}, but is loaded as {read.component.type}"
            ctx.report(TYPE_MISMATCH, message, at=read.instruction)


def _padding_message(buffer: Buffer, offset: int) -> str:
    layout = buffer.layout
    where = f"the code reads byte {offset:,} of {layout.name}, which is"
    before = buffer.field_map.before(offset)
    if offset >= layout.size:
        return f"{where} past its {layout.size:,} bytes" + (f"; its last field is '{before.path}'" if before else "")
    if before is None:
        return f"{where} padding before its first field"
    return f"{where} padding {'inside' if offset < before.offset + before.size else 'after'} '{before.path}'"


def _is_own_type(field: Field, read: Read) -> bool:
    loaded, own = KIND_OF_TYPE.get(read.component.type), field.kind
    if loaded is None or (loaded.category == "float") != (own.category == "float"):
        return False
    return loaded.size == own.size or (own.is_min_precision and loaded.size == 2)


@check(MATRIX_PLACE, over=_stored)
def single_vector_matrices_are_read_in_place(ctx: Context, buffer: Buffer) -> None:
    for usage in _usage(ctx, buffer):
        field, matrix = usage.field, usage.field.element
        if not isinstance(matrix, Matrix) or matrix.vectors > 1 or not field.offset % ROW_BYTES or usage.dynamic_parts:
            continue
        taken = ctx.shared(_constant_reads).get(buffer, {})
        for component in range(matrix.vector.count):
            right = field.offset + component * matrix.kind.size
            wrong = taken.get(right - field.offset % ROW_BYTES)
            if wrong and right not in taken and _is_own_type(field, wrong):
                shape = Shape(field)
                element = shape.text([*shape.outer_indices, 0, component])
                other = cbuffer_reads(ctx.code).field_text(wrong) or "padding"
                message = (
                    f"'{element}' in {buffer.layout.name} is at byte {right}, which is never read, but byte "
                    f"{wrong.offset} ({other}) is: if the source uses that element, DXC loaded the wrong value"
                )
                ctx.report(MATRIX_PLACE, message, at=wrong.instruction)
                break


def _constant_reads(ctx: Context) -> dict[Buffer | None, dict[int | None, Read]]:
    by_buffer = cbuffer_reads(ctx.code).by_buffer
    return {buffer: {read.offset: read for read in reversed(reads)} for buffer, reads in by_buffer.items()}


@check(OVERLAP, MISALIGNED, over=_stored)
def fields_are_well_placed(ctx: Context, buffer: Buffer) -> None:
    layout, fields = buffer.layout, buffer.field_map.fields
    in_order = sorted(fields, key=lambda field: field.offset)
    if any(after.offset < before.offset + before.size for before, after in pairwise(in_order)):
        for overlap in occupancy(layout, fields).overlaps[:_MAX_NAMED]:
            first, second = fields[overlap.first].path, fields[overlap.second].path
            ctx.report(OVERLAP, f"'{second}' overlaps '{first}' at byte {overlap.offset:,} of {layout.name}")
    owners = [(layout.name, layout.members), *((each.name, each.members) for each in nested_structs(layout.members))]
    for owner, members in owners:
        for member in members:
            if fault := _misalignment(member):
                where = f"'{member.name}' ({type_text(member.type)}) is at byte {member.offset:,} of {owner}"
                ctx.report(MISALIGNED, f"{where}, {fault}")


def _misalignment(member: Member) -> str | None:
    type_, within = member.type, member.offset % ROW_BYTES
    if not member.size or not within or isinstance(type_, Opaque):
        return None
    if isinstance(type_, Array | Struct) or (isinstance(type_, Matrix) and type_.vectors > 1):
        return "but must start a row"
    if within % type_.kind.size:
        return f"which is not a multiple of {type_.kind.size}"
    return "and crosses into the next row" if within + member.size > ROW_BYTES else None


@check(UNUSABLE, over=_all)
def reflection_is_usable(ctx: Context, buffer: Buffer) -> None:
    if buffer.problem:
        ctx.report(UNUSABLE, f"the stored layout of {buffer.layout.name} cannot be used: {buffer.problem}")


def _root_signature(ctx: Context) -> "RootSignature | None":
    return own_root_signature(ctx.container, ctx.program)


@check(ROOT_CONSTANTS, over=lambda ctx: root_buffers(ctx.code, ctx.shared(_root_signature)))
def reads_stay_within_root_constants(ctx: Context, supplied: RootBuffer) -> None:
    if found := overrun(ctx.code, supplied):
        ctx.report(ROOT_CONSTANTS, found[0], at=found[1].instruction)


def _with_used_flags(ctx: Context) -> list[Buffer]:
    """Reflection calls the member of a one-member buffer used whatever its flag says."""
    version = ctx.program.validator_version
    if version != (0, 0) and version < _FLAGS_SINCE:
        return []
    found = ((buffer, buffer.annotation.fields) for buffer in _stored(ctx) if buffer.annotation)
    return [buffer for buffer, fields in found if len(fields) > 1 and any(field.is_used for field in fields)]


@check(USED_FLAG, over=_with_used_flags)
def used_flags_agree_with_the_code(ctx: Context, buffer: Buffer) -> None:
    claims = {field.name: field.is_used for field in buffer.annotation.fields} if buffer.annotation else {}
    read: dict[str, Read] = {}
    for usage in _usage(ctx, buffer):
        if usage.is_read:
            field = usage.field
            read.setdefault((field.parents[0].member if field.parents else field.member).name, usage.groups[0][0])
    missed = [name for name in read if claims.get(name) is False]
    extra = [name for name, is_used in claims.items() if is_used and name not in read]
    faults = [f"{_listed(missed)} as unused, which the code reads"] if missed else []
    faults += [f"{_listed(extra)} as used, which the code never reads"] if extra else []
    if faults:
        message = f"the reflection of {buffer.layout.name} marks {', and '.join(faults)}"
        ctx.report(USED_FLAG, message, at=read[missed[0]].instruction if missed else None)


def _globals(ctx: Context) -> list[Buffer]:
    return [buffer for buffer in _stored(ctx) if buffer.layout.name == "$Globals"]


@check(CONST_GLOBAL, over=_globals)
def constants_are_static(ctx: Context, buffer: Buffer) -> None:
    """DXIL does not record `const`, so this takes the best evidence that the file has."""
    read = {re.split(r"[.\[]", usage.field.path)[0]: usage for usage in _usage(ctx, buffer) if usage.is_read}
    if sources := embedded_sources((ctx.debug or ctx.code).module):
        declared = {name for source in sources for name in _CONST_WITH_VALUE.findall(source.text)}
        names, evidence = [name for name in read if name in declared], "though the source says const and gives a value"
    elif (
        ctx.shared(_root_signature)
        and buffer.layout.register is not None
        and not supplier_of(ctx.shared(_root_signature), buffer, ctx.program.stage)
    ):
        names, evidence = list(read), "which the root signature does not bind; a const that lacks static goes there"
    else:
        names, evidence = list(filter(_CONSTANT_NAME.fullmatch, read)), "though the name suggests a constant"
    if names:
        ctx.report(
            CONST_GLOBAL, f"{_listed(names)} landed in $Globals, {evidence}", at=read[names[0]].groups[0][0].instruction
        )
