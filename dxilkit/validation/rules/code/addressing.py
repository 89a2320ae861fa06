"""The coordinates and offsets that each kind of texture takes."""

from dxilkit.common.phrases import listed
from dxilkit.ir.instructions import Call
from dxilkit.ir.values import ConstantInt, Undef
from dxilkit.spec.enums import ResourceKind as Kind
from dxilkit.validation.context import Context
from dxilkit.validation.rule import rule
from dxilkit.validation.rules.code.common import defined_operands, name_of, operand_label, shown, undefined_operands
from dxilkit.validation.rules.code.handles import resource_at

COORDINATE_MISSING = rule(
    "Instr.ResourceCoordinateMiss",
    summary="A sample or gather must give every coordinate that its texture has.",
    why="With an `undef` coordinate the place that is read is left to chance.",
    fix="Initialize each component of the coordinate, the array slice included.",
)
COORDINATE_EXTRA = rule(
    "Instr.ResourceCoordinateTooMany",
    summary="Coordinates that a texture does not have must be `undef`.",
    why="A value there means that the code and the declaration disagree on the texture's shape.",
    fix="Pass `undef`, or declare the texture with the dimensions that the code uses.",
)
OFFSET_MISSING = rule(
    "Instr.ResourceOffsetMiss",
    summary="A texel offset must be given for all of a texture's dimensions, or for none.",
    why="The offsets are encoded together, and a part cannot be left out.",
    fix="Pass 0 for a direction that has no offset.",
)
OFFSET_EXTRA = rule(
    "Instr.ResourceOffsetTooMany",
    summary="Offsets for dimensions that a texture does not have must be `undef`.",
    why="An array slice or a cube face cannot be offset.",
    fix="Pass `undef` for those offsets.",
)
OFFSET_RANGE = rule(
    "Instr.TextureOffset",
    summary="Before shader model 6.7, a texel offset must be a constant from -8 to 7.",
    why="The offset is a 4-bit field of the sampling instruction.",
    fix="Unroll the loop that computes it, add it to the coordinate instead, or compile for 6.7.",
)
UNDEFINED_ADDRESS = rule(
    "Advice.UndefinedAddress",
    summary="A load or store should have a defined index, coordinates and offsets.",
    why="DXC checks these only for sampling. Elsewhere an `undef` passes, and each driver picks its own place.",
    fix="Initialize the index or coordinate on every path.",
)

# Each kind's coordinates, how many of them choose the mip level, and its offsets.
SHAPES = {
    Kind.Texture1D: (1, 1, 1),
    Kind.Texture2D: (2, 2, 2),
    Kind.Texture2DMS: (2, 2, 2),
    Kind.Texture3D: (3, 3, 3),
    Kind.TextureCube: (3, 3, 0),
    Kind.Texture1DArray: (2, 1, 1),
    Kind.Texture2DArray: (3, 2, 2),
    Kind.Texture2DMSArray: (3, 2, 2),
    Kind.TextureCubeArray: (4, 3, 0),
}
COORDINATE_RULES = (COORDINATE_MISSING, COORDINATE_EXTRA)
OFFSET_RULES = (OFFSET_MISSING, OFFSET_EXTRA, OFFSET_RANGE, UNDEFINED_ADDRESS)


def check_coordinates(ctx: Context, call: Call, positions: range, count: int) -> None:
    if missing := undefined_operands(call, positions[:count]):
        ctx.report(COORDINATE_MISSING, f"{access(ctx, call)} has `undef` for {listed(missing)}", at=call)
    if extra := defined_operands(call, positions[count:]):
        message = f"{access(ctx, call)} takes {count} of the coordinates, but also has {listed(extra)}"
        ctx.report(COORDINATE_EXTRA, message, at=call)


def check_offsets(ctx: Context, call: Call, positions: range, count: int) -> None:
    """DXC lets the first offset say whether there are any, and so never finds it to be one too many."""
    used = positions[: max(count, 1)]
    if extra := defined_operands(call, positions[len(used) :]):
        report_extra_offsets(ctx, call, extra)
    if isinstance(call.operands[positions[0]], Undef):
        if ignored := defined_operands(call, used):
            message = f"{access(ctx, call)} has {listed(ignored)}, but `offset0` is `undef`"
            ctx.report(UNDEFINED_ADDRESS, message, hint=OFFSET_MISSING.fix, at=call)
        return
    check_offsets_are_complete(ctx, call, used)
    for position in () if ctx.program.model_at_least(6, 7) else used:
        offset = call.operands[position]
        if not isinstance(offset, Undef) and not (isinstance(offset, ConstantInt) and -8 <= offset.signed <= 7):
            what = f"{operand_label(call, position)} of {access(ctx, call)} is {shown(ctx, call, position)}"
            ctx.report(OFFSET_RANGE, f"{what}, and must be a constant from -8 to 7", at=call)


def check_offsets_are_complete(ctx: Context, call: Call, positions: range) -> None:
    if missing := undefined_operands(call, positions):
        ctx.report(OFFSET_MISSING, f"{access(ctx, call)} has an offset, but `undef` for {listed(missing)}", at=call)


def report_extra_offsets(ctx: Context, call: Call, extra: list[str]) -> None:
    ctx.report(OFFSET_EXTRA, f"{access(ctx, call)} cannot take {listed(extra)}", at=call)


def advise_on_address(ctx: Context, call: Call, positions: range) -> None:
    if missing := undefined_operands(call, positions):
        ctx.report(UNDEFINED_ADDRESS, f"{access(ctx, call)} has `undef` for {listed(missing)}", at=call)


def access(ctx: Context, call: Call) -> str:
    """For a message: `Sample on 'albedo' (Texture2D<float4>)`."""
    return f"{name_of(call)} on {resource_at(ctx, call)}"
