"""The types, indices and numbers that system values may have."""

from collections.abc import Collection
from typing import NamedTuple

from dxilkit.dxil.model_signatures import SignatureElement
from dxilkit.spec.enums import ComponentType, InterpolationMode, SemanticKind
from dxilkit.spec.semantics import DEPTHS, SYSTEM_VALUE_NAMES
from dxilkit.validation.context import Context
from dxilkit.validation.declared import Element, EntrySignature, element_of, elements, record_of, signatures_with
from dxilkit.validation.rule import Needs, check, rule
from dxilkit.validation.rules.signature_elements import is_available, is_interpolated

COMPONENT_TYPE = rule(
    "Meta.SemanticCompType",
    summary="A system value has the type that is defined for it.",
    why="Fixed-function hardware reads or writes it in that format, whatever the shader declares.",
    fix="Declare the system value with its own type, and convert in the shader.",
)
KIND_VALID = rule(
    "Meta.SemaKindValid",
    summary="An element's system value is one that a signature can hold.",
    why="Thread ids, the view id and the start locations exist only as DXIL operations.",
    fix="Remove the element, and call the operation that gives the value.",
)
INDEX_LIMIT = rule(
    "Meta.SemanticIndexMax",
    summary="A system value's index is 0, but SV_Target goes to 7, SV_Barycentrics to 1, and distances are free.",
    why="The pipeline has one of most system values, and eight render targets.",
    fix="Use a lower index, or a name of your own for the extra value.",
)
ROWS = rule(
    "Meta.SystemValueRows",
    summary="Only tessellation factors and clip and cull distances are system values with several rows.",
    why="Every other system value is a single register.",
    fix="Declare it as a scalar or a vector, not as an array or a matrix.",
)
DUPLICATE = rule(
    "Meta.DuplicateSysValue",
    summary="A system value appears once in a signature, or once in each stream.",
    why="Hardware has a single place for it.",
    fix="Remove one of the elements, or give it a name of your own.",
)
DISTANCE_ROWS = rule(
    "Meta.ClipCullMaxRows",
    summary="Clip and cull distances take at most two rows together.",
    why="The clipper reads its distances from two registers.",
    fix="Pack the distances into two vectors, not into an array of scalars.",
)
DISTANCE_COMPONENTS = rule(
    "Meta.ClipCullMaxComponents",
    summary="There are at most eight clip and cull distances together.",
    why="The clipper has eight planes.",
    fix="Use fewer distances, and do the remaining tests with clip() in the pixel shader.",
)
BARYCENTRICS_SHAPE = rule(
    "Meta.BarycentricsFloat3",
    summary="SV_Barycentrics has three components.",
    why="It holds one weight for each corner of the triangle.",
    fix="Declare it as float3.",
)
BARYCENTRICS_INTERPOLATION = rule(
    "Meta.BarycentricsInterpolation",
    summary="SV_Barycentrics is interpolated.",
    why="The weights are the interpolation itself, so there is no constant form of them.",
    fix="Remove nointerpolation. It belongs on the attributes that GetAttributeAtVertex reads.",
)
BARYCENTRICS_PAIR = rule(
    "Meta.BarycentricsTwoPerspectives",
    summary="There is at most one SV_Barycentrics with perspective correction and one without.",
    why="The rasterizer supplies one set of weights of each kind.",
    fix="Mark one of the two noperspective, and remove any others.",
)


class _Shape(NamedTuple):
    """`columns` is None where any number will do."""

    name: str
    types: frozenset[ComponentType]
    columns: int | None = 1


def _types(*names: str) -> frozenset[ComponentType]:
    return frozenset(ComponentType[name] for name in names)


def _each(shape: _Shape, *names: str) -> dict[SemanticKind, _Shape]:
    return {SemanticKind[name]: shape for name in names}


_FLOATS = frozenset(each for each in ComponentType if each.is_float and each.bits <= 32)
_SHAPES = {
    **_each(_Shape("float", _FLOATS), "Depth", "DepthLessEqual", "DepthGreaterEqual"),
    **_each(_Shape("float4", _FLOATS, 4), "Position"),
    **_each(_Shape("made of floats", _FLOATS, None), "ClipDistance", "CullDistance", "Barycentrics"),
    **_each(_Shape("made of floats", _FLOATS, None), "TessFactor", "InsideTessFactor"),
    **_each(_Shape("uint", _types("U32")), "Coverage", "InnerCoverage", "OutputControlPointID"),
    **_each(_Shape("uint", _types("U32", "U16")), "RenderTargetArrayIndex", "ViewPortArrayIndex", "ShadingRate"),
    **_each(_Shape("uint", _types("U32", "U16")), "VertexID", "PrimitiveID", "InstanceID", "GSInstanceID"),
    **_each(_Shape("uint", _types("U32", "U16")), "SampleIndex", "StencilRef"),
    **_each(_Shape("uint", _types("U32", "I32")), "IsFrontFace"),
    **_each(_Shape("bool", _types("I1")), "CullPrimitive"),
}
_DISTANCES = (SemanticKind.ClipDistance, SemanticKind.CullDistance)
_MANY_ROWS = (*_DISTANCES, SemanticKind.TessFactor, SemanticKind.InsideTessFactor)
_COUNTED_ELSEWHERE = (*_DISTANCES, *DEPTHS, SemanticKind.Barycentrics, SemanticKind.Target)
_SINGLE = tuple(kind for kind in SYSTEM_VALUE_NAMES if kind not in _COUNTED_ELSEWHERE)
_NO_PERSPECTIVE = (
    InterpolationMode.LinearNoperspective,
    InterpolationMode.LinearNoperspectiveCentroid,
    InterpolationMode.LinearNoperspectiveSample,
)
_RENDER_TARGETS = 8


@check(COMPONENT_TYPE, KIND_VALID, over=elements(*SYSTEM_VALUE_NAMES), needs=Needs.METADATA)
def system_value_type(ctx: Context, found: Element) -> None:
    element = found.element
    if shape := _SHAPES.get(element.kind):
        if element.component_type not in shape.types or shape.columns not in (None, element.columns):
            ctx.report(
                COMPONENT_TYPE, f"{found} is {element.type_name()}, but must be {shape.name}", at=found.declaration
            )
    elif element.kind == SemanticKind.Target:
        if element.component_type.bits > 32:
            message = f"{found} is {element.type_name()}, but a render target's components have at most 32 bits"
            ctx.report(COMPONENT_TYPE, message, at=found.declaration)
    elif element.kind != SemanticKind.DomainLocation:
        ctx.report(KIND_VALID, f"{found} is {element.canonical_name}, which no signature holds", at=found.declaration)


@check(INDEX_LIMIT, ROWS, over=elements(*SYSTEM_VALUE_NAMES), needs=Needs.METADATA)
def index_and_rows(ctx: Context, found: Element) -> None:
    element = found.element
    if element.kind == SemanticKind.Target:
        if (end := element.start_row + element.rows) > _RENDER_TARGETS:
            ctx.report(INDEX_LIMIT, f"{found} reaches render target {end - 1}; the last is 7", at=found.declaration)
    elif is_available(element):
        highest = 1 if element.kind == SemanticKind.Barycentrics else 0
        if element.semantic_index > highest and element.kind not in _DISTANCES:
            message = f"{found} has the index {element.semantic_index}; the highest allowed is {highest}"
            ctx.report(INDEX_LIMIT, message, at=found.declaration)
        if element.rows > 1 and element.kind not in _MANY_ROWS:
            ctx.report(ROWS, f"{found} takes {element.rows} rows", at=found.declaration)


def by_stream(ctx: Context, found: EntrySignature, kinds: Collection[SemanticKind]) -> list[list[SignatureElement]]:
    """The elements of those kinds, in one group unless they are a geometry shader's outputs."""
    has_streams = ctx.program.stage == "gs" and found.signature is found.entry.outputs
    groups: dict[int, list[SignatureElement]] = {}
    for element in found.signature.elements:
        if element.kind in kinds:
            groups.setdefault(element.stream if has_streams and element.stream < 4 else 0, []).append(element)
    return list(groups.values())


@check(DUPLICATE, over=signatures_with(*_SINGLE), needs=Needs.METADATA)
def appears_once(ctx: Context, found: EntrySignature) -> None:
    for group in by_stream(ctx, found, _SINGLE):
        first: dict[SemanticKind, SignatureElement] = {}
        for element in group:
            earlier = first.setdefault(element.kind, element)
            # With the same index too, it is Meta.NoSemanticOverlap's to report.
            if earlier.semantic_index != element.semantic_index:
                message = f"{Element(*found, element)} repeats {element.canonical_name}, already in '{earlier.label}'"
                ctx.report(DUPLICATE, message, at=element_of(found.entry, element))


@check(DISTANCE_ROWS, DISTANCE_COMPONENTS, over=signatures_with(*_DISTANCES), needs=Needs.METADATA)
def distances(ctx: Context, found: EntrySignature) -> None:
    what = f"the clip and cull distances in the {found.signature.title} signature of {found.entry.title}"
    for group in by_stream(ctx, found, _DISTANCES):
        rows = {element.start_row + row for element in group for row in range(min(element.rows, 32))}
        if len(rows) > 2:
            ctx.report(DISTANCE_ROWS, f"{what} take {len(rows)} rows", at=record_of(found.entry))
        if (components := sum(element.columns for element in group)) > 8:
            ctx.report(DISTANCE_COMPONENTS, f"{what} have {components} components", at=record_of(found.entry))


@check(
    BARYCENTRICS_SHAPE,
    BARYCENTRICS_INTERPOLATION,
    BARYCENTRICS_PAIR,
    over=signatures_with(SemanticKind.Barycentrics),
    needs=Needs.METADATA,
)
def barycentrics(ctx: Context, found: EntrySignature) -> None:
    perspectives = set()
    for element in found.signature.elements:
        if element.kind != SemanticKind.Barycentrics:
            continue
        subject = Element(*found, element)
        if element.columns != 3:
            ctx.report(BARYCENTRICS_SHAPE, f"{subject} is {element.type_name()}", at=subject.declaration)
        if not is_interpolated(element):
            ctx.report(BARYCENTRICS_INTERPOLATION, f"{subject} is not interpolated", at=subject.declaration)
        perspective = "without" if element.interpolation in _NO_PERSPECTIVE else "with"
        if perspective in perspectives:
            ctx.report(
                BARYCENTRICS_PAIR,
                f"{subject} is the second {perspective} perspective correction",
                at=subject.declaration,
            )
        perspectives.add(perspective)
