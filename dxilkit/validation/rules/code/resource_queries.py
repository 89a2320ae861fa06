"""Constant buffer loads, counters, and questions about a resource's size and residency."""

from collections.abc import Hashable, Sequence

from dxilkit.common.phrases import listed
from dxilkit.dxil.overloads import is_resource_result
from dxilkit.ir.instructions import AggregateAccess, Call, Instruction, Phi
from dxilkit.ir.values import Undef, Value, int_value
from dxilkit.spec.enums import ResourceClass
from dxilkit.spec.enums import ResourceKind as Kind
from dxilkit.validation.context import Context
from dxilkit.validation.rule import check, rule
from dxilkit.validation.rules.code.common import OP_CONST, constant_operand, name_of, shown
from dxilkit.validation.rules.code.handles import properties_at, resource_at
from dxilkit.validation.rules.code.operation_calls import calls_of
from dxilkit.validation.rules.code.value_types import RESULT_STRUCT_USER
from dxilkit.validation.rules.resources import COUNTER_ONLY_ON_STRUCTURED

CBUFFER_CLASS = rule(
    "Instr.CBufferClassForCBufferHandle",
    summary="A constant buffer load needs a constant buffer's handle.",
    why="Constant buffers have descriptors and a cache of their own.",
    fix="Pass the right handle, or use BufferLoad for a buffer or a `tbuffer`.",
)
CBUFFER_BOUNDS = rule(
    "Instr.CBufferOutOfBound",
    summary="A load at a constant place must start inside its constant buffer.",
    why="Past the declared size there may be no memory bound, least of all with root constants.",
    fix="Correct the index, often an unrolled loop that runs past an array, or enlarge the buffer.",
)
WRONG_RESOURCE = rule(
    "Advice.WrongResourceKind",
    summary="An operation should get the kind of resource that it works on, even where DXC does not look.",
    why="The driver reads the descriptor as the kind that the operation expects, which can hang or crash the GPU.",
    fix="Pass the right handle.",
)
KIND_FOR_DIMENSIONS = rule(
    "Instr.ResourceKindForGetDim",
    summary="GetDimensions needs a texture or a buffer.",
    why="Other resources have no size in their descriptor.",
    fix="Pass the size in a constant instead.",
)
MIP_FOR_DIMENSIONS = rule(
    "Instr.MipLevelForGetDimension",
    summary="GetDimensions takes no mip level for a buffer.",
    why="Buffers have no mip levels.",
    fix="Pass `undef`.",
)
UNDEFINED_DIMENSION = rule(
    "Instr.UndefResultForGetDimension",
    summary="Only the results of GetDimensions that the resource has may be used.",
    why="The others, such as the depth of a 2D texture, hold no defined value.",
    fix="Read another member: the sizes come first, and the count of mip levels or samples is member 3.",
)
MEMBER_BOUNDS = rule(
    "Instr.DxilStructUserOutOfBound",
    summary="A member that is extracted from the result of GetDimensions must exist.",
    why="The driver knows that struct's real members, whatever the module declares.",
    fix="Declare `%dx.types.Dimensions` with four `i32` members, and extract 0 to 3.",
)
STATUS_SOURCE = rule(
    "Instr.CheckAccessFullyMapped",
    summary="CheckAccessFullyMapped must get the status straight from a load, sample or gather.",
    why="The status is opaque, and the driver pairs the check with the access that made it.",
    fix="Check each status right after its access, and combine the booleans.",
)
COUNTER_ON_UAV = rule(
    "Instr.BufferUpdateCounterOnUAV",
    summary="Only a UAV's counter can be changed.",
    why="The counter belongs to the unordered access view, and no other view has one.",
    fix="Declare the buffer as `RWStructuredBuffer`, `AppendStructuredBuffer` or `ConsumeStructuredBuffer`.",
)
COUNTER_DECLARED = rule(
    "Instr.BufferUpdateCounterOnResHasCounter",
    summary="A buffer whose counter is changed must be declared as having one.",
    why="The driver sets up the counter's address only for buffers that say so.",
    fix="Set the counter flag in the resource's record, or in its AnnotateHandle properties.",
    since=(1, 4),
)
COUNTER_ONE_WAY = rule(
    "Instr.OnlyOneAllocConsume",
    summary="A shader may increment a buffer's counter or decrement it, but not both.",
    why="Threads run in no fixed order, so one could consume a slot that another has claimed and not yet filled.",
    fix="Append in one dispatch and consume in another, or use two buffers.",
)
COUNTER_BOTH_WAYS = rule(
    "Advice.CounterBothWays",
    summary="A counter should go only one way in a shader, also from shader model 6.6, where DXC stops checking.",
    why=COUNTER_ONE_WAY.why,
    fix=COUNTER_ONE_WAY.fix,
)

# The members of GetDimensions' result that each kind defines.
_DIMENSIONS = {
    Kind.Texture1D: {0, 3},
    **{kind: {0, 1, 3} for kind in (Kind.Texture1DArray, Kind.Texture2D, Kind.Texture2DMS, Kind.TextureCube)},
    **{k: {0, 1, 2, 3} for k in (Kind.Texture2DArray, Kind.Texture2DMSArray, Kind.Texture3D, Kind.TextureCubeArray)},
    **{kind: {0} for kind in (Kind.StructuredBuffer, Kind.RawBuffer, Kind.TypedBuffer, Kind.TBuffer)},
}
_STATUS_MEMBER = 4


@check(CBUFFER_CLASS, CBUFFER_BOUNDS, WRONG_RESOURCE, over=calls_of("CBufferLoadLegacy"))
def row_is_in_the_cbuffer(ctx: Context, call: Call) -> None:
    _check_cbuffer_load(ctx, call, 16)


@check(CBUFFER_CLASS, CBUFFER_BOUNDS, WRONG_RESOURCE, over=calls_of("CBufferLoad"))
def byte_is_in_the_cbuffer(ctx: Context, call: Call) -> None:
    _check_cbuffer_load(ctx, call, 1)


def _check_cbuffer_load(ctx: Context, call: Call, unit: int) -> None:
    buffer, place = properties_at(ctx, call), int_value(call.operands[2])
    if buffer is None:
        return
    if buffer.resource_class != ResourceClass.CBV:
        broken = WRONG_RESOURCE if place is None else CBUFFER_CLASS
        ctx.report(broken, f"{name_of(call)} needs a constant buffer, and has {resource_at(ctx, call)}", at=call)
    # DXC works in signed 32 bits, so a negative offset passes.
    elif place is not None and 0 < buffer.cbuffer_size <= place * unit % 2**32 < 2**31:
        where = f"row {place} (byte {place * unit})" if unit > 1 else f"byte {place}"
        message = f"{name_of(call)} reads {where} of {resource_at(ctx, call)}, which has {buffer.cbuffer_size} bytes"
        ctx.report(CBUFFER_BOUNDS, message, at=call)


def _dimension_carriers(ctx: Context) -> dict[Value, Sequence[Instruction]]:
    """The results of GetDimensions and the phis that pass them on, each with its users."""
    carriers: list[Instruction] = [*calls_of("GetDimensions")(ctx)]
    users: dict[Value, Sequence[Instruction]] = {}
    for carrier in carriers:
        if carrier not in users:
            users[carrier] = ctx.code.uses.of(carrier)
            carriers += [user for user in users[carrier] if user.opcode == "phi"]
    return users


def _members_read_by(user: Instruction) -> tuple[int, ...]:
    return user.indices if isinstance(user, AggregateAccess) and user.opcode == "extractvalue" else ()


def _members_used(ctx: Context) -> dict[Value, set[int]]:
    used = {
        carrier: {member for user in users for member in _members_read_by(user) if member <= _STATUS_MEMBER}
        for carrier, users in ctx.shared(_dimension_carriers).items()
    }
    pending = list(used)
    for carrier in pending:
        for source in carrier.operands if isinstance(carrier, Phi) else ():
            if source in used and not used[carrier] <= used[source]:
                used[source] |= used[carrier]
                pending.append(source)
    return used


@check(MEMBER_BOUNDS, RESULT_STRUCT_USER, over=lambda ctx: ctx.shared(_dimension_carriers).values())
def dimensions_are_taken_apart(ctx: Context, users: Sequence[Instruction]) -> None:
    for user in users:
        members = _members_read_by(user)
        if not members and user.opcode != "phi":
            ctx.report(RESULT_STRUCT_USER, f"the result of GetDimensions is used whole by {name_of(user)}", at=user)
        elif max(members, default=0) > _STATUS_MEMBER:
            ctx.report(MEMBER_BOUNDS, f"GetDimensions has no member {max(members)}", at=user)


@check(KIND_FOR_DIMENSIONS, MIP_FOR_DIMENSIONS, UNDEFINED_DIMENSION, over=calls_of("GetDimensions"))
def dimensions_exist(ctx: Context, call: Call) -> None:
    used, found = ctx.shared(_members_used)[call], properties_at(ctx, call)
    if found is None:
        return
    if found.kind not in _DIMENSIONS:
        ctx.report(KIND_FOR_DIMENSIONS, f"GetDimensions does not work on {resource_at(ctx, call)}", at=call)
        return
    if not found.kind.is_texture and not isinstance(call.operands[2], Undef):
        message = f"GetDimensions asks for mip level {shown(ctx, call, 2)} of {resource_at(ctx, call)}"
        ctx.report(MIP_FOR_DIMENSIONS, message, at=call)
    if undefined := sorted(used - _DIMENSIONS[found.kind]):
        members = listed([f"member {member}" for member in undefined])
        message = f"the code reads {members} of GetDimensions, which {resource_at(ctx, call)} does not define"
        ctx.report(UNDEFINED_DIMENSION, message, at=call)


@check(STATUS_SOURCE, over=calls_of("CheckAccessFullyMapped"))
def status_comes_from_an_access(ctx: Context, call: Call) -> None:
    status = call.operands[1]
    if isinstance(status, AggregateAccess) and status.opcode == "extractvalue":
        result = status.operands[0].type
        if is_resource_result(result) and status.indices == (len(result.children) - 1,):
            return
    ctx.report(STATUS_SOURCE, f"{shown(ctx, call, 1)} is not the status member of a resource access", at=call)


@check(COUNTER_ON_UAV, COUNTER_ONLY_ON_STRUCTURED, COUNTER_DECLARED, OP_CONST, over=calls_of("BufferUpdateCounter"))
def counter_exists(ctx: Context, call: Call) -> None:
    constant_operand(ctx, call, 2)
    buffer = properties_at(ctx, call)
    if buffer is None:
        return
    for broken, holds, lack in (
        (COUNTER_ON_UAV, buffer.is_uav, "is not a UAV"),
        (COUNTER_ONLY_ON_STRUCTURED, buffer.kind == Kind.StructuredBuffer, "is not a structured buffer"),
        (COUNTER_DECLARED, buffer.has_counter, "is declared without one"),
    ):
        if not holds:
            ctx.report(broken, f"the code changes the counter of {resource_at(ctx, call)}, which {lack}", at=call)


def _counter_updates(ctx: Context) -> list[list[Call]]:
    """The updates of each counter. DXC counts an array of buffers as one, if CreateHandle made the handle."""
    groups: dict[Hashable, list[Call]] = {}
    for call in calls_of("BufferUpdateCounter")(ctx):
        handle = ctx.handles.resolve(call.operands[1])
        if handle is None or handle.resource is None or int_value(call.operands[2]) is None:
            continue
        if _is_tracked(ctx, call):
            groups.setdefault(handle.resource, []).append(call)
        elif handle.element is not None:
            groups.setdefault((handle.resource, handle.element, call.block.function), []).append(call)
    return list(groups.values())


def _is_tracked(ctx: Context, call: Call) -> bool:
    maker = call.operands[1]
    return not ctx.program.is_library and isinstance(maker, Call) and name_of(maker) == "CreateHandle"


@check(COUNTER_ONE_WAY, COUNTER_BOTH_WAYS, over=_counter_updates)
def counter_goes_one_way(ctx: Context, calls: list[Call]) -> None:
    increments = [int_value(call.operands[2]) == 1 for call in calls]
    if len(set(increments)) > 1:
        call = calls[increments.index(not increments[0])]
        message = f"the counter of {resource_at(ctx, call)} is both incremented and decremented"
        ctx.report(COUNTER_ONE_WAY if _is_tracked(ctx, call) else COUNTER_BOTH_WAYS, message, at=call)
