"""Samples, gathers and level-of-detail queries."""

from dxilkit.dxil.operations import operand
from dxilkit.dxil.resource_properties import ResourceProperties
from dxilkit.ir.instructions import Call
from dxilkit.ir.values import ConstantFloat, Undef
from dxilkit.spec.enums import ComponentType, ResourceClass
from dxilkit.spec.enums import ResourceKind as Kind
from dxilkit.spec.operations import Operation
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Rule, check, rule
from dxilkit.validation.rules.code import addressing
from dxilkit.validation.rules.code.addressing import COORDINATE_RULES, OFFSET_RULES, SHAPES, access
from dxilkit.validation.rules.code.common import WRONG_FUNCTION, a_stage, defined_operands, name_of, report_once
from dxilkit.validation.rules.code.handles import properties_at, resource_at
from dxilkit.validation.rules.code.operation_calls import calls_of, groups_of

SAMPLER_FOR_SAMPLE = rule(
    "Instr.SamplerModeForSample",
    summary="A sample or gather without comparison needs an ordinary sampler.",
    why="A comparison sampler filters the results of a depth test, not the texels.",
    fix="Declare the sampler as `SamplerState`, or call the `Cmp` form of the method.",
)
SAMPLER_FOR_COMPARISON = rule(
    "Instr.SamplerModeForSampleC",
    summary="A comparing sample or gather needs a comparison sampler.",
    why="The comparison function is part of the sampler's state, and an ordinary sampler has none.",
    fix="Declare the sampler as `SamplerComparisonState`.",
)
SAMPLER_FOR_LOD = rule(
    "Instr.SamplerModeForLOD",
    summary="CalculateLOD needs an ordinary sampler, or from shader model 6.8 a comparison sampler.",
    why="Older devices can report the level of detail only for an ordinary sampler.",
    fix="Use a `SamplerState` with the same filter, or compile for 6.8.",
)
SAMPLED_CLASS = rule(
    "Instr.ResourceClassForSamplerGather",
    summary="Only a shader resource view can be sampled or gathered from.",
    why="Filtering goes through the read-only texture path, which does not see a UAV's writes.",
    fix="Bind the texture as an SRV (`Texture2D`), or read the UAV with `Load`.",
)
SAMPLED_TYPE = rule(
    "Instr.SampleCompType",
    summary="A sampled texture must hold 16-bit or 32-bit floats. From 6.7, integers too if nothing is compared.",
    why="The filtering hardware blends only those formats.",
    fix="Read it with `Load` or `Gather`, give it a float type, or compile for 6.7.",
)
KIND_FOR_SAMPLE = rule(
    "Instr.ResourceKindForSample",
    summary="A sample needs a 1D, 2D, 3D or cube texture that is not multisampled.",
    why="Buffers and multisampled textures have no neighbouring texels or mip levels to filter.",
    fix="Use `Load`, or resolve the multisampled texture first.",
)
KIND_FOR_COMPARISON = rule(
    "Instr.ResourceKindForSampleC",
    summary="A comparing sample needs a 1D, 2D or cube texture that is not multisampled.",
    why="It reads depth formats, and there are no 3D depth textures.",
    fix="Use a 2D array, or sample without comparison and compare in the shader.",
)
KIND_FOR_GATHER = rule(
    "Instr.ResourceKindForGather",
    summary="A gather needs a 2D or cube texture, or an array of them.",
    why="It returns the four texels of a bilinear footprint, which only those have.",
    fix="Load the texels one by one.",
)
KIND_FOR_LOD = rule(
    "Instr.ResourceKindForCalcLOD",
    summary="CalculateLOD needs a 1D, 2D, 3D or cube texture that is not multisampled.",
    why="Other resources have no mip levels to choose from.",
    fix="Ask about a texture that can be sampled.",
)
BIAS_RANGE = rule(
    "Instr.ImmBiasForSampleB",
    summary="A constant mip bias must be from -16 to 15.99.",
    why="That is the range of the sampler's fixed-point bias.",
    fix="Use a smaller bias, or `SampleLevel`.",
)

_PLAIN_SAMPLES = ("Sample", "SampleBias", "SampleGrad", "SampleLevel")
_COMPARING_SAMPLES = ("SampleCmp", "SampleCmpBias", "SampleCmpGrad", "SampleCmpLevel", "SampleCmpLevelZero")
_INTEGERS = (ComponentType.I16, ComponentType.U16, ComponentType.I32, ComponentType.U32)
_SAMPLED_KINDS = frozenset(kind for kind in SHAPES if not kind.is_multisampled)
_FLAT_KINDS, _CUBE_KINDS = (Kind.Texture2D, Kind.Texture2DArray), (Kind.TextureCube, Kind.TextureCubeArray)
_SAMPLER, _COORDINATES, _OFFSETS = 2, range(3, 7), range(7, 10)
_SAMPLE_RULES = (SAMPLED_CLASS, SAMPLED_TYPE, *COORDINATE_RULES, *OFFSET_RULES)
_GATHER_RULES = (SAMPLED_CLASS, KIND_FOR_GATHER, *COORDINATE_RULES, addressing.OFFSET_MISSING, addressing.OFFSET_EXTRA)


@check(SAMPLER_FOR_SAMPLE, over=calls_of(*_PLAIN_SAMPLES, "TextureGather"))
def sampler_is_ordinary(ctx: Context, call: Call) -> None:
    _require_sampler(ctx, call, SAMPLER_FOR_SAMPLE, compares=False)


@check(SAMPLER_FOR_COMPARISON, over=calls_of(*_COMPARING_SAMPLES, "TextureGatherCmp"))
def sampler_compares(ctx: Context, call: Call) -> None:
    _require_sampler(ctx, call, SAMPLER_FOR_COMPARISON, compares=True)


def _require_sampler(ctx: Context, call: Call, broken: Rule, *, compares: bool | None) -> None:
    """`compares` is None where either kind of sampler will do."""
    found = properties_at(ctx, call, _SAMPLER)
    if found and (found.kind != Kind.Sampler or compares not in (None, found.is_comparison_sampler)):
        wanted = "SamplerComparisonState" if compares else "SamplerState"
        ctx.report(broken, f"{name_of(call)} needs a {wanted}, and has {resource_at(ctx, call, _SAMPLER)}", at=call)


@check(KIND_FOR_SAMPLE, *_SAMPLE_RULES, over=calls_of(*_PLAIN_SAMPLES))
def plain_sample(ctx: Context, call: Call) -> None:
    _check_sample(ctx, call, compares=False)


@check(KIND_FOR_COMPARISON, *_SAMPLE_RULES, over=calls_of(*_COMPARING_SAMPLES))
def comparing_sample(ctx: Context, call: Call) -> None:
    _check_sample(ctx, call, compares=True)


def _check_sample(ctx: Context, call: Call, compares: bool) -> None:
    texture = properties_at(ctx, call)
    if texture is None:
        return
    element = texture.element_type
    allows_integers = not compares and ctx.program.model_at_least(6, 7)
    if element.bits not in (16, 32) or not (element.is_float or (allows_integers and element in _INTEGERS)):
        ctx.report(SAMPLED_TYPE, f"{access(ctx, call)} cannot filter that element type", at=call)
    _require_srv(ctx, call, texture)
    if texture.kind not in _SAMPLED_KINDS or (compares and texture.kind == Kind.Texture3D):
        _report_kind(ctx, call, KIND_FOR_COMPARISON if compares else KIND_FOR_SAMPLE)
    if texture.kind in _SAMPLED_KINDS:
        coordinates, _, offsets = SHAPES[texture.kind]
        addressing.check_coordinates(ctx, call, _COORDINATES, coordinates)
        addressing.check_offsets(ctx, call, _OFFSETS, offsets)


def _require_srv(ctx: Context, call: Call, texture: ResourceProperties) -> bool:
    if texture.resource_class != ResourceClass.SRV:
        found = f"{resource_at(ctx, call)} is a {texture.resource_class.label}"
        ctx.report(SAMPLED_CLASS, f"{name_of(call)} needs an SRV, and {found}", at=call)
    return texture.resource_class == ResourceClass.SRV


def _report_kind(ctx: Context, call: Call, broken: Rule) -> None:
    ctx.report(broken, f"{name_of(call)} does not work on {resource_at(ctx, call)}", at=call)


@check(*_GATHER_RULES, over=calls_of("TextureGather", "TextureGatherCmp"))
def gather(ctx: Context, call: Call) -> None:
    texture = properties_at(ctx, call)
    if texture is None or not _require_srv(ctx, call, texture):
        return
    if texture.kind in SHAPES:
        addressing.check_coordinates(ctx, call, _COORDINATES, SHAPES[texture.kind][0])
    if texture.kind not in (*_FLAT_KINDS, *_CUBE_KINDS):
        _report_kind(ctx, call, KIND_FOR_GATHER)
    elif texture.kind in _CUBE_KINDS:
        if extra := defined_operands(call, _OFFSETS[:2]):
            addressing.report_extra_offsets(ctx, call, extra)
    elif not isinstance(call.operands[_OFFSETS[0]], Undef):
        addressing.check_offsets_are_complete(ctx, call, _OFFSETS[:2])


@check(SAMPLER_FOR_LOD, SAMPLED_CLASS, KIND_FOR_LOD, *COORDINATE_RULES, over=calls_of("CalculateLOD"))
def level_of_detail(ctx: Context, call: Call) -> None:
    _require_sampler(ctx, call, SAMPLER_FOR_LOD, compares=None if ctx.program.model_at_least(6, 8) else False)
    texture = properties_at(ctx, call)
    if texture is None or not _require_srv(ctx, call, texture):
        return
    if texture.kind in SHAPES:
        addressing.check_coordinates(ctx, call, _COORDINATES[:3], SHAPES[texture.kind][1])
    if texture.kind not in _SAMPLED_KINDS:
        _report_kind(ctx, call, KIND_FOR_LOD)


@check(BIAS_RANGE, over=calls_of("SampleBias", "SampleCmpBias"))
def bias_is_in_range(ctx: Context, call: Call) -> None:
    bias = operand(call, "bias")
    # 15.99 as a float is a little less than as a double, and the next float is more.
    if isinstance(bias, ConstantFloat) and (bias.value < -16 or bias.value > 15.99):
        ctx.report(BIAS_RANGE, f"the bias of {name_of(call)} is {bias.value:.8g}, outside -16 to 15.99", at=call)


@check(WRONG_FUNCTION, over=groups_of(lambda each: "gradient" in each.flags and "feedback" not in each.flags))
def derivatives_have_quads(ctx: Context, group: tuple[Operation, list[Call]]) -> None:
    (operation, calls), program = group, ctx.program
    if program.stage in ("cs", "ms", "as") and not program.model_at_least(6, 6):
        message = f"{operation.name} takes derivatives, which {a_stage(program.stage)} has only from shader model 6.6"
        report_once(ctx, WRONG_FUNCTION, message, calls, "Compile for 6.6, or give the mip level or the gradients.")
