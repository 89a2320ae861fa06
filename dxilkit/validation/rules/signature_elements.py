"""Each signature element on its own: its name, type, interpolation and stream."""

from dxilkit.dxil.model_signatures import SignatureElement
from dxilkit.spec.enums import (
    ComponentType,
    InterpolationMode,
    Interpretation,
    PrimitiveTopology,
    SemanticKind,
    ShaderKind,
    SignatureKind,
    SigPointKind,
)
from dxilkit.spec.semantics import SYSTEM_VALUE_NAMES, effective_kind, kind_named, takes_rows
from dxilkit.validation.context import Context
from dxilkit.validation.declared import Element, all_elements
from dxilkit.validation.rule import Needs, check, rule

NAME_LENGTH = rule(
    "Meta.SemanticLen",
    summary="A semantic's name has from 1 to 64 characters.",
    why="The runtime links stages by these names, and bounds their length.",
    fix="Give the element a shorter name, or a name at all.",
)
KIND_MATCHES_NAME = rule(
    "Meta.SemaKindMatchesName",
    summary="A system value's name is the one that belongs to its kind.",
    why="The runtime links stages by name while the driver goes by kind, so the two must mean the same.",
    fix="Correct the name or the kind, which are operands 1 and 3 of the element's record.",
    unreachable="DXC takes a system value's name from its kind before it compares them; see Advice.SemanticName.",
)
SEMANTIC_NAME = rule(
    "Advice.SemanticName",
    summary="An element's name says one system value and its kind another.",
    why="DXC goes by the kind without a word, so the shader does not get or set the value that its name suggests.",
    fix=KIND_MATCHES_NAME.fix,
)
SEMANTIC_AVAILABLE = rule(
    "Sm.Semantic",
    summary="Each semantic is one that its signature can have in that stage.",
    why="Hardware supplies or consumes each system value at fixed points of the pipeline, some through operations.",
    fix="Remove the element, or pass the value under a name of your own from a stage that has it.",
)
SHOULD_BE_PACKED = rule(
    "Meta.SemanticShouldBeAllocated",
    summary="An element that travels in the signature's registers has a row and a column.",
    why="The next stage finds the value by that place.",
    fix="Give it a start row and column, which are operands 8 and 9 of its record.",
)
SHOULD_NOT_BE_PACKED = rule(
    "Meta.SemanticShouldNotBeAllocated",
    summary="A system value that has a register of its own has no row or column.",
    why="Values such as depth and coverage do not travel in the packed rows.",
    fix="Set its start row and column, which are operands 8 and 9 of its record, to -1.",
)
COMPONENT_TYPE = rule(
    "Meta.SignatureCompType",
    summary="An element's components are bools, or integers or floats of 16 bits or more.",
    why="Signature registers hold no other types.",
    fix="Correct the component type, which is operand 2 of the element's record.",
)
INTERPOLATION_VALID = rule(
    "Meta.InterpModeValid",
    summary="An element's interpolation mode is one that exists.",
    why="The rasterizer has a fixed set of ways to interpolate.",
    fix="Use a mode from 0 to 7. In HLSL, do not combine nointerpolation with another modifier.",
)
INTEGER_INTERPOLATION = rule(
    "Meta.IntegerInterpMode",
    summary="Integers and bools are not interpolated.",
    why="The rasterizer interpolates in floating point, and an integer has no values in between.",
    fix="Mark the element nointerpolation, or make it a float.",
)
NO_INTERPOLATION = rule(
    "Sm.NoInterpMode",
    summary="Vertex inputs, pixel outputs and patch constants have no interpolation mode.",
    why="These values never pass through the rasterizer.",
    fix="Set the mode, which is operand 5 of the element's record, to 0.",
)
CONSTANT_INTERPOLATION = rule(
    "Sm.ConstantInterpMode",
    summary="A mesh shader's primitive outputs are nointerpolation.",
    why="A primitive has one value of each, so there is nothing to interpolate between.",
    fix="Remove the interpolation modifier, or make it a vertex output.",
)
STREAM_INDEX = rule(
    "Sm.StreamIndexRange",
    summary="A geometry shader's outputs are in streams 0 to 3, and every other element in stream 0.",
    why="Only the geometry stage has several output streams, and it has four.",
    fix="Use at most four streams, in a shader compiled with a gs profile.",
)
STREAMS_OF_POINTS = rule(
    "Sm.MultiStreamMustBePoint",
    summary="A geometry shader that uses a stream other than 0 outputs points.",
    why="Hardware assembles lines and triangles for a single stream only.",
    fix="Make every stream a PointStream, or use one stream.",
    applies=lambda ctx: ctx.program.stage == "gs",
)

_MAX_NAME_LENGTH = 64
_STREAM_COUNT = 4
_UNINTERPOLATED_POINTS = (SigPointKind.VSIn, SigPointKind.PSOut)


def is_available(element: SignatureElement) -> bool:
    return element.interpretation not in (Interpretation.NA, Interpretation.NotInSig, Interpretation.Invalid)


def is_interpolated(element: SignatureElement) -> bool:
    return InterpolationMode.Constant < element.interpolation < InterpolationMode.Invalid


@check(NAME_LENGTH, SEMANTIC_NAME, over=all_elements, needs=Needs.METADATA)
def name(ctx: Context, found: Element) -> None:
    entry, signature, element = found
    length = len(element.canonical_name.encode("utf-8", "replace"))
    if not 1 <= length <= _MAX_NAME_LENGTH:
        message = f"{signature.title} {element.index} of {entry.title} has a name of {length} characters"
        ctx.report(NAME_LENGTH, f"{message}: '{element.name[:100]}'", at=found.declaration)
    named = kind_named(element.name.rstrip("0123456789"))
    if element.kind not in (named, SemanticKind.Invalid) and element.kind != effective_kind(named, signature.point):
        kind = SYSTEM_VALUE_NAMES.get(element.kind, "an ordinary value")
        ctx.report(SEMANTIC_NAME, f"{found} is treated as {kind}", at=found.declaration)


@check(SEMANTIC_AVAILABLE, SHOULD_BE_PACKED, SHOULD_NOT_BE_PACKED, over=all_elements, needs=Needs.METADATA)
def place(ctx: Context, found: Element) -> None:
    element = found.element
    if element.interpretation == Interpretation.NotInSig:
        hint = "Remove the element: the shader gets this value from a DXIL operation."
        ctx.report(SEMANTIC_AVAILABLE, f"{found} must not be listed in the signature", hint=hint, at=found.declaration)
    elif not is_available(element):
        kind = "an ordinary value" if not element.stored_kind else f"system value {int(element.stored_kind)}"
        message = f"{found} is {SYSTEM_VALUE_NAMES.get(element.stored_kind, kind)}, which cannot be used there"
        ctx.report(SEMANTIC_AVAILABLE, message, at=found.declaration)
    elif takes_rows(element.interpretation) and not element.is_allocated:
        ctx.report(SHOULD_BE_PACKED, f"{found} has no row or no column", at=found.declaration)
    elif element.is_allocated and not takes_rows(element.interpretation):
        ctx.report(SHOULD_NOT_BE_PACKED, f"{found} is placed in {element.place}", at=found.declaration)


@check(COMPONENT_TYPE, INTERPOLATION_VALID, INTEGER_INTERPOLATION, over=all_elements, needs=Needs.METADATA)
def type_and_interpolation(ctx: Context, found: Element) -> None:
    element = found.element
    if not ComponentType.I1 <= element.component_type <= ComponentType.UNormF64:
        ctx.report(
            COMPONENT_TYPE, f"{found} has the component type {element.component_type.label}", at=found.declaration
        )
    elif is_interpolated(element) and not element.component_type.is_float:
        message = f"{found} is {element.type_name()} with {element.interpolation.hlsl_name} interpolation"
        ctx.report(INTEGER_INTERPOLATION, message, at=found.declaration)
    if element.interpolation >= InterpolationMode.Invalid:
        ctx.report(
            INTERPOLATION_VALID, f"{found} has interpolation mode {int(element.interpolation)}", at=found.declaration
        )


def _never_rasterized(ctx: Context) -> list[Element]:
    return [
        found
        for found in ctx.shared(all_elements)
        if found.signature.point in _UNINTERPOLATED_POINTS
        or (found.signature.kind == SignatureKind.PatchConstOrPrim and found.entry.kind != ShaderKind.Mesh)
    ]


@check(NO_INTERPOLATION, over=_never_rasterized, needs=Needs.METADATA)
def no_interpolation(ctx: Context, found: Element) -> None:
    if mode := found.element.interpolation:
        ctx.report(NO_INTERPOLATION, f"{found} has the interpolation mode {mode.hlsl_name}", at=found.declaration)


@check(
    CONSTANT_INTERPOLATION,
    over=lambda ctx: [found for found in ctx.shared(all_elements) if found.signature.point == SigPointKind.MSPOut],
    needs=Needs.METADATA,
)
def constant_interpolation(ctx: Context, found: Element) -> None:
    if (mode := found.element.interpolation) != InterpolationMode.Constant:
        message = f"{found} has the interpolation mode {mode.hlsl_name or 'undefined'}"
        ctx.report(CONSTANT_INTERPOLATION, message, at=found.declaration)


@check(STREAM_INDEX, STREAMS_OF_POINTS, over=all_elements, needs=Needs.METADATA)
def stream(ctx: Context, found: Element) -> None:
    entry, signature, element = found
    if not element.stream:
        return
    # DXC goes by the module's stage here, so a geometry shader in a library has only stream 0.
    is_geometry = ctx.program.stage == "gs"
    if element.stream >= _STREAM_COUNT or not is_geometry or signature.kind != SignatureKind.Output:
        ctx.report(STREAM_INDEX, f"{found} is in stream {element.stream}", at=found.declaration)
    if is_geometry and entry.geometry.topology != PrimitiveTopology.PointList:
        message = f"{found} is in stream {element.stream}, and the topology is {entry.geometry.topology.label}"
        ctx.report(STREAMS_OF_POINTS, message, at=found.declaration)
