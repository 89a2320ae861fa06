"""The settings of hull and domain shaders."""

import math

from dxilkit.dxil.model_entries import Entry
from dxilkit.spec.enums import SemanticKind, ShaderKind, TessellatorDomain, TessellatorOutputPrimitive
from dxilkit.spec.semantics import SYSTEM_VALUE_NAMES
from dxilkit.spec.tags import EntryTag
from dxilkit.validation.context import Context
from dxilkit.validation.declared import element_of, entries, property_of, record_of
from dxilkit.validation.rule import Needs, check, rule
from dxilkit.validation.rules.metadata import MEANINGLESS_VALUE

VALID_DOMAIN = rule(
    "Sm.ValidDomain",
    summary="A hull or domain shader's domain is isoline, tri or quad.",
    why="The domain is the shape that the tessellator divides.",
    fix='Add [domain("tri")], [domain("quad")] or [domain("isoline")].',
)
HULL_INPUT_POINTS = rule(
    "Sm.HSInputControlPointCountRange",
    summary="A hull shader takes at most 32 control points.",
    why="The input assembler's largest patch has 32.",
    fix="Use a smaller InputPatch, and read further points from a buffer.",
)
DOMAIN_INPUT_POINTS = rule(
    "Sm.DSInputControlPointCountRange",
    summary="A domain shader takes at most 32 control points.",
    why="A hull shader cannot output more.",
    fix="Give the OutputPatch the hull shader's number of output control points.",
)
OUTPUT_POINTS = rule(
    "Sm.OutputControlPointCountRange",
    summary="A hull shader outputs from 1 to 32 control points.",
    why="One thread runs for each output control point, and a patch has room for 32.",
    fix="Use [outputcontrolpoints(n)] with n from 1 to 32.",
)
INPUTS_WITHOUT_POINTS = rule(
    "Sm.ZeroHSInputControlPointWithInput",
    summary="A hull shader with an input signature takes at least one control point.",
    why="The signature describes each control point, so with none there is nothing to read it from.",
    fix="Give the InputPatch a size, or remove the inputs.",
)
PARTITIONING = rule(
    "Meta.TessellatorPartition",
    summary="A hull shader states how edges are partitioned.",
    why="The tessellator needs it to turn a fractional factor into segments.",
    fix="Add [partitioning(...)] with integer, pow2, fractional_odd or fractional_even.",
)
OUTPUT_PRIMITIVE = rule(
    "Meta.TessellatorOutputPrimitive",
    summary="A hull shader states which primitives the tessellator makes.",
    why="Later stages need to know whether they get points, lines or triangles, and with which winding.",
    fix="Add [outputtopology(...)] with point, line, triangle_cw or triangle_ccw.",
)
ISOLINE_PRIMITIVE = rule(
    "Sm.IsoLineOutputPrimitiveMismatch",
    summary="The isoline domain gives points or lines.",
    why="Isolines are separate curves, with no surface between them to fill with triangles.",
    fix='Use [outputtopology("line")] or "point", or the quad domain.',
)
SURFACE_PRIMITIVE = rule(
    "Sm.TriOutputPrimitiveMismatch",
    summary="The tri and quad domains give points or triangles.",
    why="The tessellator makes lines only for the isoline domain.",
    fix='Use [outputtopology("triangle_cw")], "triangle_ccw" or "point". For a wireframe, set the fill mode.',
)
MAX_FACTOR = rule(
    "Meta.MaxTessFactor",
    summary="The maximum tessellation factor is from 1 to 64.",
    why="The tessellator divides an edge into at most 64 segments, and drivers size buffers by this bound.",
    fix="Use [maxtessfactor(n)] with n from 1.0 to 64.0.",
)
FACTORS_PRESENT = rule(
    "Sm.TessFactorForDomain",
    summary="A hull shader outputs SV_TessFactor, and SV_InsideTessFactor unless its domain is isoline.",
    why="These are the tessellator's only inputs.",
    fix="Add the factor to the struct that the patch constant function returns.",
)
EDGE_FACTOR_SIZE = rule(
    "Sm.TessFactorSizeMatchDomain",
    summary="SV_TessFactor is an array of 2 floats for isoline, 3 for tri and 4 for quad.",
    why="The tessellator reads one factor for each edge, or an isoline's density and detail.",
    fix="Declare a float array of the domain's length.",
)
INSIDE_FACTOR_SIZE = rule(
    "Sm.InsideTessFactorSizeMatchDomain",
    summary="SV_InsideTessFactor is 1 float for tri and 2 for quad; isoline has none.",
    why="The tessellator reads one factor for each direction in which it divides the inside.",
    fix="Declare as many floats as the domain has, or remove the factor for isoline.",
)
PASS_THROUGH_POINTS = rule(
    "Sm.HullPassThruControlPointCountMatch",
    summary="A hull shader with no body outputs no more control points than it takes.",
    why="Each output control point is then a copy of the input with the same index.",
    fix="Make the two counts equal, or give the hull shader a body.",
)
OUTPUT_SCALARS = rule(
    "Sm.OutputControlPointsTotalScalars",
    summary="The output control points of a hull shader with no body hold at most 3,968 scalars in all.",
    why="A patch has 4,096 scalars of storage, and 128 of them are kept for the patch constants.",
    fix="Output fewer control points, or fewer values for each.",
)
LARGE_PATCH = rule(
    "Advice.LargePatch",
    summary="A hull shader's output control points hold more than 3,968 scalars.",
    why="Direct3D's limit is for every hull shader, though DXC applies it only to one that has no body.",
    fix=OUTPUT_SCALARS.fix,
)

_MAX_POINTS = 32
_MAX_SCALARS = 3968
# The lengths of SV_TessFactor and SV_InsideTessFactor.
_FACTOR_COUNTS = {TessellatorDomain.IsoLine: (2, 0), TessellatorDomain.Tri: (3, 1), TessellatorDomain.Quad: (4, 2)}
_FACTORS = ((SemanticKind.TessFactor, EDGE_FACTOR_SIZE), (SemanticKind.InsideTessFactor, INSIDE_FACTOR_SIZE))
_TRIANGLES = (TessellatorOutputPrimitive.TriangleCW, TessellatorOutputPrimitive.TriangleCCW)
_HULL_SHADERS = entries(ShaderKind.Hull)


@check(DOMAIN_INPUT_POINTS, over=entries(ShaderKind.Domain), needs=Needs.METADATA)
def domain_control_points(ctx: Context, entry: Entry) -> None:
    if (count := entry.domain.input_control_points) > _MAX_POINTS:
        ctx.report(
            DOMAIN_INPUT_POINTS, f"{entry.title} takes {count} control points", at=property_of(entry, EntryTag.DOMAIN)
        )


@check(
    HULL_INPUT_POINTS,
    OUTPUT_POINTS,
    INPUTS_WITHOUT_POINTS,
    PASS_THROUGH_POINTS,
    OUTPUT_SCALARS,
    LARGE_PATCH,
    over=_HULL_SHADERS,
    needs=Needs.METADATA,
)
def hull_control_points(ctx: Context, entry: Entry) -> None:
    taken, given, function = entry.hull.input_control_points, entry.hull.output_control_points, entry.function
    declaration = property_of(entry, EntryTag.HULL)
    if taken > _MAX_POINTS:
        ctx.report(HULL_INPUT_POINTS, f"{entry.title} takes {taken} control points", at=declaration)
    elif not taken and entry.inputs.elements:
        message = f"{entry.title} takes no control points, but has the input '{entry.inputs.elements[0].label}'"
        ctx.report(INPUTS_WITHOUT_POINTS, message, at=declaration)
    if not 1 <= given <= _MAX_POINTS:
        ctx.report(OUTPUT_POINTS, f"{entry.title} outputs {given} control points", at=declaration)
    passes_through = function is not None and function.is_declaration
    if passes_through and taken < given:
        message = f"{entry.title} has no body, yet takes {taken} control points and outputs {given}"
        ctx.report(PASS_THROUGH_POINTS, message, at=declaration)
    if (scalars := entry.outputs.scalars) * given > _MAX_SCALARS:
        message = f"{entry.title} outputs {given} control points of {scalars} scalars, {scalars * given:,} in all"
        ctx.report(OUTPUT_SCALARS if passes_through else LARGE_PATCH, message, at=declaration)


@check(
    PARTITIONING,
    OUTPUT_PRIMITIVE,
    ISOLINE_PRIMITIVE,
    SURFACE_PRIMITIVE,
    MAX_FACTOR,
    MEANINGLESS_VALUE,
    over=_HULL_SHADERS,
    needs=Needs.METADATA,
)
def tessellator_settings(ctx: Context, entry: Entry) -> None:
    hull, declaration = entry.hull, property_of(entry, EntryTag.HULL)
    if not hull.partitioning or not hull.partitioning.is_known:
        message = f"the partitioning of {entry.title} is {hull.partitioning.label}"
        ctx.report(
            MEANINGLESS_VALUE if hull.partitioning else PARTITIONING, message, hint=PARTITIONING.fix, at=declaration
        )
    primitive = hull.output_primitive
    if not primitive or not primitive.is_known:
        # Of the numbers past the last primitive, DXC refuses only the first.
        broken = OUTPUT_PRIMITIVE if primitive <= len(TessellatorOutputPrimitive) else MEANINGLESS_VALUE
        message = f"the output primitive of {entry.title} is {primitive.label}"
        ctx.report(broken, message, hint=OUTPUT_PRIMITIVE.fix, at=declaration)
    pairing = f"{entry.title} has the domain {hull.domain.label} and the output primitive {primitive.label}"
    if hull.domain == TessellatorDomain.IsoLine and primitive in _TRIANGLES:
        ctx.report(ISOLINE_PRIMITIVE, pairing, at=declaration)
    if hull.domain in (TessellatorDomain.Tri, TessellatorDomain.Quad) and primitive == TessellatorOutputPrimitive.Line:
        ctx.report(SURFACE_PRIMITIVE, pairing, at=declaration)
    if not 1 <= hull.max_tess_factor <= 64:
        message = f"the maximum tessellation factor of {entry.title} is {hull.max_tess_factor:g}"
        broken = MEANINGLESS_VALUE if math.isnan(hull.max_tess_factor) else MAX_FACTOR
        ctx.report(broken, message, hint=MAX_FACTOR.fix, at=declaration)


@check(
    VALID_DOMAIN,
    EDGE_FACTOR_SIZE,
    INSIDE_FACTOR_SIZE,
    over=entries(ShaderKind.Hull, ShaderKind.Domain),
    needs=Needs.METADATA,
)
def factors_fit_the_domain(ctx: Context, entry: Entry) -> None:
    domain = entry.hull.domain if entry.kind == ShaderKind.Hull else entry.domain.domain
    if domain not in _FACTOR_COUNTS:
        ctx.report(
            VALID_DOMAIN,
            f"the domain of {entry.title} is {domain.label}",
            at=property_of(entry, EntryTag.HULL, EntryTag.DOMAIN),
        )
        ctx.leave_unchecked("the shader's domain is not known")
        return
    for (kind, broken), count in zip(_FACTORS, _FACTOR_COUNTS[domain], strict=True):
        for element in entry.patch_constants.elements:
            if element.kind == kind and (element.rows != count or element.columns > 1):
                message = (
                    f"{element.canonical_name} of {entry.title} is {element.type_name()}, "
                    f"but the domain {domain.label} has {f'float[{count}]' if count else 'none'}"
                )
                ctx.report(broken, message, at=element_of(entry, element))


@check(FACTORS_PRESENT, over=_HULL_SHADERS, needs=Needs.METADATA)
def factors_are_output(ctx: Context, entry: Entry) -> None:
    if entry.hull.domain not in _FACTOR_COUNTS:
        ctx.leave_unchecked("the shader's domain is not known")
        return
    present = {element.kind for element in entry.patch_constants.elements}
    for (kind, _), count in zip(_FACTORS, _FACTOR_COUNTS[entry.hull.domain], strict=True):
        if count and kind not in present:
            message = f"{entry.title} has the domain {entry.hull.domain.label} but no {SYSTEM_VALUE_NAMES[kind]}"
            ctx.report(FACTORS_PRESENT, message, at=record_of(entry))
