"""What a pixel shader may output."""

from dxilkit.dxil.derive.facts import runs_per_sample
from dxilkit.dxil.model_entries import Entry
from dxilkit.spec.enums import InterpolationMode, SemanticKind, ShaderKind
from dxilkit.spec.semantics import DEPTHS
from dxilkit.validation.context import Context
from dxilkit.validation.declared import Element, element_of, elements, entries, record_of
from dxilkit.validation.rule import Needs, check, rule

OUTPUT_SEMANTIC = rule(
    "Sm.PSOutputSemantic",
    summary="A pixel shader outputs only SV_Target, a depth, SV_Coverage and SV_StencilRef.",
    why="No stage follows it, and these are all that the output merger reads.",
    fix="Use SV_Target for a colour, and a UAV for anything else.",
)
ONE_DEPTH = rule(
    "Sm.PSMultipleDepthSemantic",
    summary="A pixel shader outputs at most one of SV_Depth, SV_DepthLessEqual and SV_DepthGreaterEqual.",
    why="A pixel has one depth. The three names differ only in what they promise about it.",
    fix="Keep one of them.",
)
CONSERVATIVE_DEPTH = rule(
    "Sm.PSConsistentInterp",
    summary="With SV_DepthLessEqual or SV_DepthGreaterEqual, SV_Position is read at the centroid or for each sample.",
    why="The promise is about the depth inside the primitive, and the pixel's centre can lie outside it.",
    fix="Declare the input as: noperspective centroid float4 position : SV_Position.",
)
TARGET_ROW = rule(
    "Sm.PSTargetIndexMatchesRow",
    summary="SV_Target n is in row n.",
    why="The row is what selects the render target.",
    fix="Make the element's start row equal to its semantic index.",
)
TARGET_COLUMN = rule(
    "Sm.PSTargetCol0",
    summary="SV_Target starts in column x.",
    why="The columns of its row are the red, green, blue and alpha channels.",
    fix="Start the element at column 0, and choose channels with the blend state's write mask.",
)
TARGET_NOT_INDEXED = rule(
    "Sm.NoPSOutputIdx",
    summary="Each SV_Target is an element of one row.",
    why="A pixel shader cannot choose its render target with an index while it runs.",
    fix="Declare one element for each render target.",
)

_OUTPUTS = (SemanticKind.Target, SemanticKind.Coverage, SemanticKind.StencilRef, *DEPTHS)
_INSIDE_PRIMITIVE = (InterpolationMode.Undefined, InterpolationMode.LinearNoperspectiveCentroid)


@check(OUTPUT_SEMANTIC, ONE_DEPTH, CONSERVATIVE_DEPTH, over=entries(ShaderKind.Pixel), needs=Needs.METADATA)
def outputs(ctx: Context, entry: Entry) -> None:
    for element in entry.outputs.elements:
        if element.kind not in _OUTPUTS:
            ctx.report(OUTPUT_SEMANTIC, f"{entry.title} outputs '{element.label}'", at=element_of(entry, element))
    # The same semantic twice is Meta.NoSemanticOverlap's to report.
    semantics = ((each.canonical_name, each.semantic_index) for each in entry.outputs.elements if each.kind in DEPTHS)
    depths = [name for name, _ in dict.fromkeys(semantics)]
    if len(depths) > 1:
        ctx.report(ONE_DEPTH, f"{entry.title} outputs {' and '.join(depths)}", at=record_of(entry))
    if not depths or depths[0] == "SV_Depth" or runs_per_sample(entry):
        return
    for element in entry.inputs.elements:
        if element.kind == SemanticKind.Position and element.interpolation not in _INSIDE_PRIMITIVE:
            message = f"{entry.title} outputs {depths[0]}, but reads SV_Position as {element.interpolation.hlsl_name}"
            ctx.report(CONSERVATIVE_DEPTH, message, at=element_of(entry, element))


@check(TARGET_ROW, TARGET_COLUMN, TARGET_NOT_INDEXED, over=elements(SemanticKind.Target), needs=Needs.METADATA)
def render_target(ctx: Context, found: Element) -> None:
    element = found.element
    for row, index in enumerate(element.semantic_indices, element.start_row):
        if row != index:
            ctx.report(TARGET_ROW, f"{found} has the index {index} in row {row}", at=found.declaration)
            break
    if element.start_column:
        ctx.report(TARGET_COLUMN, f"{found} starts in column {element.start_column}", at=found.declaration)
    if element.rows > 1:
        ctx.report(TARGET_NOT_INDEXED, f"{found} takes {element.rows} rows", at=found.declaration)
