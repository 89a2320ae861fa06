"""Ray queries, traces and hit objects."""

from dxilkit.ir.instructions import Call
from dxilkit.ir.values import Constant, Undef, int_value
from dxilkit.spec.enums import RayFlag, RayQueryFlag, ResourceKind
from dxilkit.spec.operations import Operation
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Rule, check, rule
from dxilkit.validation.rules.code.common import (
    OP_CONST,
    OPERAND_RANGE,
    UNINITIALIZED,
    constant_operand,
    name_of,
    operand_label,
    require_defined,
    shown,
)
from dxilkit.validation.rules.code.handles import properties_at, resource_at
from dxilkit.validation.rules.code.operation_calls import calls_of, groups_of
from dxilkit.validation.rules.code.resource_queries import WRONG_RESOURCE

QUERY_FLAGS = rule(
    "Decl.AllocateRayQueryFlagsAreConst",
    summary="The ray flags of AllocateRayQuery must be a constant.",
    why="They are the query's template argument, and the driver specializes the traversal for them.",
    fix="Pass flags that vary to TraceRayInline instead.",
    since=(1, 9),
)
QUERY_2_FLAGS = rule(
    "Decl.AllocateRayQuery2FlagsAreConst",
    summary="The ray flags and the query flags of AllocateRayQuery2 must be constants.",
    why="They are the query's template arguments, and the driver specializes the traversal for them.",
    fix="Use literals, and pass ray flags that vary to TraceRayInline instead.",
    since=(1, 9),
)
MICROMAPS_ALLOWED = rule(
    "Decl.AllowOpacityMicromapsExpectedGivenForceOMM2State",
    summary="A ray query that forces two-state opacity micromaps must also allow opacity micromaps.",
    why="Without that flag the traversal is built with no support for micromaps.",
    fix="Add RAYQUERY_FLAG_ALLOW_OPACITY_MICROMAPS as the second template argument.",
    since=(1, 9),
)
TRACED_KIND = rule(
    "Instr.ResourceKindForTraceRay",
    summary="A ray must be traced against an acceleration structure.",
    why="The traversal hardware follows pointers in the driver's own format.",
    fix="Pass a `RaytracingAccelerationStructure`.",
)
UNDEFINED_HIT_OBJECT = rule(
    "Instr.UndefHitObject",
    summary="A hit object must be initialized before it is used.",
    why="An `undef` one is neither a hit, a miss nor a no-op, and could run any shader.",
    fix="Start from `dx::HitObject::MakeNop()`, or assign it on every path.",
    since=(1, 9),
)
UNDEFINED_HINT = rule(
    "Instr.MayReorderThreadUndefCoherenceHintParam",
    summary="MaybeReorderThread needs a defined number of hint bits, and a defined hint unless that is 0.",
    why="Threads are sorted by those bits.",
    fix="Initialize the hint, or pass 0 for the number of bits.",
    since=(1, 9),
)
OFFSET_MULTIPLE = rule(
    "Instr.ParamMultiple",
    summary="The offset of a local root table constant must be a multiple of 4.",
    why="The constants of a shader record are read as aligned 32-bit words.",
    fix="Give the offset in bytes: 4 times the constant's index.",
    since=(1, 9),
)

# The operands that must not be `undef`, as a slice of a call's arguments.
_DEFINED = {
    "HitObject_MakeMiss": slice(1, 3),
    **dict.fromkeys(("HitObject_FromRayQuery", "HitObject_FromRayQueryWithAttrs"), slice(1, None)),
    **dict.fromkeys(("HitObject_TraceRay", "HitObject_Invoke", "HitObject_SetShaderTableIndex"), slice(2, None)),
    "HitObject_LoadLocalRootTableConstant": slice(2, None),
    **{
        f"RayQuery_{hit}{value}": slice(1, None)
        for hit in ("Candidate", "Committed")
        for value in ("ClusterID", "TriangleObjectPosition")
    },
}
_LAST_INDEX = {"component": 2, "row": 2, "col": 3}


@check(QUERY_FLAGS, over=calls_of("AllocateRayQuery"))
def query_flags_are_constant(ctx: Context, call: Call) -> None:
    _require_constant_flags(ctx, call, QUERY_FLAGS)


@check(QUERY_2_FLAGS, MICROMAPS_ALLOWED, over=calls_of("AllocateRayQuery2"))
def query_flags_agree(ctx: Context, call: Call) -> None:
    _require_constant_flags(ctx, call, QUERY_2_FLAGS)
    ray_flags, query_flags = map(int_value, call.operands[1:])
    if ray_flags is None or query_flags is None:
        return
    if ray_flags & RayFlag.ForceOMM2State and not query_flags & RayQueryFlag.AllowOpacityMicromaps:
        message = f"the ray flags have ForceOMM2State, but the query flags are {RayQueryFlag(query_flags).label}"
        ctx.report(MICROMAPS_ALLOWED, message, at=call)


def _require_constant_flags(ctx: Context, call: Call, broken: Rule) -> None:
    for position, flags in enumerate(call.operands):
        if not isinstance(flags, Constant):
            ctx.report(broken, f"{operand_label(call, position)} is {shown(ctx, call, position)}", at=call)


@check(TRACED_KIND, WRONG_RESOURCE, over=calls_of("HitObject_TraceRay", "TraceRay", "RayQuery_TraceRayInline"))
def ray_has_a_scene(ctx: Context, call: Call) -> None:
    name = name_of(call)
    position = 2 if name == "RayQuery_TraceRayInline" else 1
    scene = properties_at(ctx, call, position)
    if isinstance(call.operands[position], Constant) or (scene and scene.kind != ResourceKind.RTAccelerationStructure):
        found = resource_at(ctx, call, position) if scene else "no resource"
        message = f"{name} needs an acceleration structure, and has {found}"
        ctx.report(TRACED_KIND if name == "HitObject_TraceRay" else WRONG_RESOURCE, message, at=call)


def _checks_its_hit_object(operation: Operation) -> bool:
    """DXC leaves out HitObject_Attributes."""
    return "hitObject" in operation.positions and operation.name != "HitObject_Attributes"


@check(UNDEFINED_HIT_OBJECT, OP_CONST, OPERAND_RANGE, over=groups_of(_checks_its_hit_object))
def hit_object_is_usable(ctx: Context, group: tuple[Operation, list[Call]]) -> None:
    operation, calls = group
    for call in calls:
        if isinstance(call.operands[1], Undef):
            ctx.report(UNDEFINED_HIT_OBJECT, f"the hit object of {operation.name} is `undef`", at=call)
        for name, position in operation.positions.items():
            if name in _LAST_INDEX and (index := constant_operand(ctx, call, position) or 0) > _LAST_INDEX[name]:
                message = f"`{name}` of {operation.name} is {index}, and the last is {_LAST_INDEX[name]}"
                ctx.report(OPERAND_RANGE, message, at=call)


@check(UNINITIALIZED, over=calls_of(*_DEFINED))
def operands_are_defined(ctx: Context, call: Call) -> None:
    require_defined(ctx, call, range(len(call.operands))[_DEFINED[name_of(call)]])


@check(UNDEFINED_HINT, over=calls_of("MaybeReorderThread"))
def hint_is_defined(ctx: Context, call: Call) -> None:
    hint, bits = call.operands[2:]
    if isinstance(bits, Undef):
        ctx.report(UNDEFINED_HINT, "the number of coherence hint bits is `undef`", at=call)
    elif isinstance(hint, Undef) and int_value(bits):
        ctx.report(UNDEFINED_HINT, f"{int_value(bits)} bits are taken from a coherence hint that is `undef`", at=call)


@check(OFFSET_MULTIPLE, over=calls_of("HitObject_LoadLocalRootTableConstant"))
def offset_is_aligned(ctx: Context, call: Call) -> None:
    if (offset := int_value(call.operands[2]) or 0) % 4:
        ctx.report(OFFSET_MULTIPLE, f"the offset of the local root table constant is {offset}", at=call)
