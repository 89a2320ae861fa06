"""How SRVs, UAVs and samplers are declared and bound."""

from collections.abc import Iterator

from dxilkit.dxil.model_resources import UNBOUNDED, Resource
from dxilkit.ir.types import StructType
from dxilkit.spec.enums import ComponentType, ResourceClass, ResourceKind, SamplerKind
from dxilkit.spec.shader_models import stage_title
from dxilkit.validation.context import Context
from dxilkit.validation.declared import resource_title, resources
from dxilkit.validation.rule import Needs, check, rule
from dxilkit.validation.rules.metadata import MEANINGLESS_VALUE

RANGE_OVERLAP = rule(
    "Sm.ResourceRangeOverlap",
    summary="No two resources of one class share a register in the same space.",
    why="A register names one descriptor, so the root signature could not tell the two apart.",
    fix="Move one resource to a free register or to another space. An unbounded array takes the rest of its space.",
)
DENSE_IDS = rule(
    "Meta.DenseResIDs",
    summary="The resources of each class are numbered 0, 1, 2, ... in the order of their list.",
    why="Code names a resource by this id, and drivers use it as an index into the list.",
    fix="Renumber the records, and the createHandle calls that refer to them.",
)
INVALID_KIND = rule(
    "Sm.InvalidResourceKind",
    summary="An SRV or UAV is a kind of texture or buffer that exists.",
    why="The kind decides the descriptor's format and how many coordinates address it.",
    fix="Correct the kind, which is operand 6 of the resource's record.",
)
SAMPLE_COUNT = rule(
    "Sm.SampleCountOnlyOn2DMS",
    summary="Only a multisampled texture has a sample count.",
    why="Every other resource stores one value for each element.",
    fix="Set the sample count to 0, or declare a Texture2DMS or Texture2DMSArray.",
)
FEEDBACK_TYPE = rule(
    "Sm.InvalidSamplerFeedbackType",
    summary="A feedback texture records either the minimum mip or the mip regions used.",
    why="These are the only two formats of feedback map that hardware writes.",
    fix="Use SAMPLER_FEEDBACK_MIN_MIP (0) or SAMPLER_FEEDBACK_MIP_REGION_USED (1).",
)
COMPONENT_TYPE = rule(
    "Sm.InvalidResourceCompType",
    summary="The elements of a typed resource are 16-, 32- or 64-bit numbers; only 32-bit floats may be normalized.",
    why="The texture unit converts between the stored format and this type, and has conversions for no others.",
    fix="Use float, half, double, an integer type, or snorm or unorm float.",
)
TEXTURE_TYPE = rule(
    "Meta.TextureType",
    summary="An element of a texture or typed buffer takes at most 16 bytes.",
    why="The widest texture format has four 32-bit channels.",
    fix="Use a smaller element, or a StructuredBuffer.",
)
STRIDE_ALIGNMENT = rule(
    "Meta.StructBufAlignment",
    summary="A structured buffer's stride is a multiple of 4 bytes, unless 16-bit types are enabled.",
    why="Without native 16-bit types, every access to a buffer is to whole 32-bit words.",
    fix="Pad the element to a multiple of 4 bytes, or compile with -enable-16bit-types.",
)
STRIDE_LIMIT = rule(
    "Meta.StructBufAlignmentOutOfBound",
    summary="A structured buffer's stride is at most 2,048 bytes.",
    why="Direct3D cannot create a structured view with a larger element.",
    fix="Split the element, or use a ByteAddressBuffer.",
)
ROV_ONLY_IN_PS = rule(
    "Sm.ROVOnlyInPS",
    summary="Only pixel shaders and libraries have rasterizer ordered views.",
    why="The order that such a view guarantees is that of the rasterizer, which no other stage has.",
    fix="Use the RW form of the resource.",
)
CUBE_UAV = rule(
    "Sm.InvalidTextureKindOnUAV",
    summary="A UAV is not a cube texture.",
    why="Cubes are addressed by direction when they are sampled, and a UAV is never sampled.",
    fix="Bind the cube as an RWTexture2DArray with six slices for each cube.",
)
COUNTER_ONLY_ON_STRUCTURED = rule(
    "Sm.CounterOnlyOnStructBuf",
    summary="Only a structured buffer has a hidden counter.",
    why="Direct3D attaches a counter resource only to structured UAVs.",
    fix="Use an RWStructuredBuffer, or keep the count in a buffer of its own with InterlockedAdd.",
)
COHERENT_COUNTER = rule(
    "Meta.CoherenceNotOnAppendConsume",
    summary="A buffer whose counter is used is neither globallycoherent nor reordercoherent.",
    why="The counter hands each thread its own element, and Direct3D defines no coherence for that kind of access.",
    fix="Remove the qualifier, or keep the count in a buffer of its own with InterlockedAdd.",
    aliases=("Meta.GlcNotOnAppendConsume",),
)
SAMPLER_MODE = rule(
    "Meta.ValidSamplerMode",
    summary="A sampler's mode is default, comparison or mono.",
    why="The mode tells the driver whether the sampler filters values or the results of a depth test.",
    fix="Use mode 0 for a SamplerState and 1 for a SamplerComparisonState.",
)

_VIEWS = (ResourceClass.SRV, ResourceClass.UAV)
_CLASSES = (*_VIEWS, ResourceClass.CBV, ResourceClass.Sampler)
_ELEMENT_TYPES = frozenset(
    ComponentType[name]
    for name in ("I16", "U16", "I32", "U32", "I64", "U64", "F16", "F32", "F64", "SNormF32", "UNormF32")
)
_UNTYPED_KINDS = (ResourceKind.RawBuffer, ResourceKind.StructuredBuffer)
_NOT_VIEW_KINDS = (ResourceKind.Invalid, ResourceKind.CBuffer, ResourceKind.Sampler)
_MAX_STRIDE = 2048
_MAX_ELEMENT_BYTES = 16


def _bound_groups(ctx: Context) -> list[list[Resource]]:
    groups: dict[tuple[ResourceClass, int], list[Resource]] = {}
    for resource in ctx.program.resources:
        if resource.register is not None or not ctx.program.is_library:
            groups.setdefault((resource.resource_class, resource.space), []).append(resource)
    return list(groups.values())


def _overlaps(group: list[Resource]) -> Iterator[tuple[Resource, Resource]]:
    furthest: Resource | None = None
    for resource in sorted(group, key=lambda each: each.lower_bound):
        if resource.upper_bound < resource.lower_bound:
            continue
        if furthest is not None and resource.lower_bound <= furthest.upper_bound:
            yield resource, furthest
        if furthest is None or resource.upper_bound > furthest.upper_bound:
            furthest = resource


def _registers(resource: Resource) -> str:
    letter = resource.resource_class.register_letter
    first = f"{letter}{resource.lower_bound}"
    if resource.upper_bound == UNBOUNDED:
        return f"{first} and all above"
    return first if resource.range_size == 1 else f"{first} to {letter}{resource.upper_bound}"


@check(RANGE_OVERLAP, over=_bound_groups, needs=Needs.METADATA)
def ranges_are_apart(ctx: Context, group: list[Resource]) -> None:
    for later, earlier in _overlaps(group):
        message = (
            f"{resource_title(ctx, later)} takes {_registers(later)} in space {later.space}, "
            f"but {resource_title(ctx, earlier)} takes {_registers(earlier)}"
        )
        ctx.report(RANGE_OVERLAP, message, at=later.node)


@check(DENSE_IDS, over=lambda ctx: filter(None, map(ctx.program.resources_of, _CLASSES)), needs=Needs.METADATA)
def ids_count_up(ctx: Context, of_class: list[Resource]) -> None:
    # One gap shifts every later id, so only the first is worth a finding.
    if wrong := next((each for each in of_class if each.id != each.index), None):
        ctx.report(
            DENSE_IDS,
            f"{resource_title(ctx, wrong)} is number {wrong.index} in its list, but has id {wrong.id}",
            at=wrong.node,
        )


@check(INVALID_KIND, SAMPLE_COUNT, COMPONENT_TYPE, over=resources(*_VIEWS), needs=Needs.METADATA)
def kind_and_format(ctx: Context, resource: Resource) -> None:
    kind = resource.kind
    ignores_samples = kind.is_multisampled or kind.is_feedback or kind == ResourceKind.RTAccelerationStructure
    if kind in _NOT_VIEW_KINDS or not kind.is_known:
        ctx.report(INVALID_KIND, f"{resource_title(ctx, resource)} has the kind {kind.label}", at=resource.node)
    elif resource.sample_count and not ignores_samples:
        message = f"{resource_title(ctx, resource)} is a {kind.label} with a sample count of {resource.sample_count}"
        ctx.report(SAMPLE_COUNT, message, at=resource.node)
    if resource.element_type not in _ELEMENT_TYPES and kind not in _UNTYPED_KINDS and not kind.is_feedback:
        found = f"elements of type {resource.element_type.hlsl_name()}" if resource.element_type else "no element type"
        ctx.report(COMPONENT_TYPE, f"{resource_title(ctx, resource)} has {found}", at=resource.node)


@check(FEEDBACK_TYPE, over=resources(*_VIEWS, where=lambda each: each.kind.is_feedback), needs=Needs.METADATA)
def feedback_type(ctx: Context, resource: Resource) -> None:
    if not resource.feedback_type.is_known:
        ctx.report(
            FEEDBACK_TYPE,
            f"{resource_title(ctx, resource)} has feedback type {int(resource.feedback_type)}",
            at=resource.node,
        )


@check(TEXTURE_TYPE, over=resources(*_VIEWS, where=lambda each: each.kind.is_typed), needs=Needs.METADATA)
def element_size(ctx: Context, resource: Resource) -> None:
    declared = resource.declared_type
    if not isinstance(declared, StructType) or not declared.members:
        message = f"the symbol of {resource_title(ctx, resource)} has type {resource.hlsl_type}, which gives no element"
        ctx.report(
            TEXTURE_TYPE, message, hint="It must point to a struct whose first member is the element.", at=resource.node
        )
    elif (size := ctx.sizes.size(declared.members[0])) > _MAX_ELEMENT_BYTES:
        message = f"an element of {resource_title(ctx, resource)} is a {declared.members[0]}, which takes {size} bytes"
        ctx.report(TEXTURE_TYPE, message, at=resource.node)


@check(
    STRIDE_ALIGNMENT,
    STRIDE_LIMIT,
    over=resources(*_VIEWS, where=lambda each: each.kind == ResourceKind.StructuredBuffer),
    needs=Needs.METADATA,
)
def stride(ctx: Context, resource: Resource) -> None:
    if resource.stride % 4 and ctx.program.uses_min_precision:
        message = f"{resource_title(ctx, resource)} has a stride of {resource.stride} bytes, not a multiple of 4"
        ctx.report(STRIDE_ALIGNMENT, message, at=resource.node)
    if resource.stride > _MAX_STRIDE:
        message = f"{resource_title(ctx, resource)} has a stride of {resource.stride:,} bytes, over {_MAX_STRIDE:,}"
        ctx.report(STRIDE_LIMIT, message, at=resource.node)


@check(
    ROV_ONLY_IN_PS,
    CUBE_UAV,
    COUNTER_ONLY_ON_STRUCTURED,
    COHERENT_COUNTER,
    over=resources(ResourceClass.UAV),
    needs=Needs.METADATA,
)
def uav_options(ctx: Context, uav: Resource) -> None:
    if uav.is_rasterizer_ordered and ctx.program.stage not in ("ps", "lib"):
        message = f"{resource_title(ctx, uav)} is rasterizer ordered, but this is a {stage_title(ctx.program.kind)}"
        ctx.report(ROV_ONLY_IN_PS, message, at=uav.node)
    if uav.kind.is_cube:
        ctx.report(CUBE_UAV, f"{resource_title(ctx, uav)} is a {uav.kind.label}", at=uav.node)
    if uav.has_counter and uav.kind != ResourceKind.StructuredBuffer:
        ctx.report(
            COUNTER_ONLY_ON_STRUCTURED, f"{resource_title(ctx, uav)} is a {uav.kind.label} with a counter", at=uav.node
        )
    if uav.has_counter and (uav.is_globally_coherent or uav.is_reorder_coherent):
        qualifier = "globallycoherent" if uav.is_globally_coherent else "reordercoherent"
        ctx.report(COHERENT_COUNTER, f"{resource_title(ctx, uav)} has a counter and is {qualifier}", at=uav.node)


@check(SAMPLER_MODE, MEANINGLESS_VALUE, over=resources(ResourceClass.Sampler), needs=Needs.METADATA)
def sampler_mode(ctx: Context, sampler: Resource) -> None:
    if sampler.sampler_kind >= SamplerKind.Invalid:
        broken = SAMPLER_MODE if sampler.sampler_kind == SamplerKind.Invalid else MEANINGLESS_VALUE
        ctx.report(
            broken,
            f"{resource_title(ctx, sampler)} has mode {int(sampler.sampler_kind)}",
            hint=SAMPLER_MODE.fix,
            at=sampler.node,
        )
