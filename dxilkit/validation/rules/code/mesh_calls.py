"""The calls that drive mesh and amplification shaders."""

from collections.abc import Callable
from typing import NamedTuple

from dxilkit.dxil.model_entries import Entry
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.module import Function
from dxilkit.ir.types import PointerType, Type
from dxilkit.validation.context import Context
from dxilkit.validation.rule import Rule, check, rule
from dxilkit.validation.rules.code.common import by_function, report_once

COUNTS_ONCE = rule(
    "Instr.MultipleSetMeshOutputCounts",
    summary="A mesh shader may have only one call to SetMeshOutputCounts.",
    why="The call allocates the group's output, which can be done once.",
    fix="Work out the counts in the branches, and make one call after them.",
)
COUNTS_MISSING = rule(
    "Instr.MissingSetMeshOutputCounts",
    summary="A mesh shader that writes output must call SetMeshOutputCounts.",
    why="Until then no vertices or primitives exist to be written.",
    fix="Call SetMeshOutputCounts before the first write.",
)
COUNTS_FIRST = rule(
    "Instr.NonDominatingSetMeshOutputCounts",
    summary="Every path to a write of mesh output must pass through SetMeshOutputCounts.",
    why="On any other path the output has not been allocated.",
    fix="Move the call out of the branch. Counts of 0 output nothing.",
)
PAYLOAD_ONCE = rule(
    "Instr.MultipleGetMeshPayload",
    summary="A mesh shader may have only one call to GetMeshPayload.",
    why="The driver takes the payload's type and address from that one call.",
    fix="Call it once at the start, and reuse the pointer.",
)
DISPATCH_ONCE = rule(
    "Instr.NotOnceDispatchMesh",
    summary="An amplification shader must have exactly one call to DispatchMesh.",
    why="The call is the group's result: it hands over the payload and launches the mesh shaders.",
    fix="Work out the counts in the branches, and make one call after them.",
)
DISPATCH_ALWAYS = rule(
    "Instr.NonDominatingDispatchMesh",
    summary="Every path through an amplification shader must reach DispatchMesh.",
    why="The call is a barrier for the whole group, and the pipeline waits for its result.",
    fix="Move the call out of the branch and remove early returns. A count of 0 launches nothing.",
)
MESH_PAYLOAD_LIMIT = rule(
    "Sm.MeshShaderPayloadSize",
    summary="A mesh shader's payload may be at most 16,384 bytes.",
    why="The payload is held on chip between the two stages.",
    fix="Put the bulk of the data in a buffer, and pass indices.",
)
MESH_PAYLOAD_DECLARED = rule(
    "Sm.MeshShaderPayloadSizeDeclared",
    summary="A mesh shader must declare at least as much payload as its payload type holds.",
    why="The runtime sizes the payload's memory from the metadata.",
    fix="Set the payload size in the entry point's properties to the size of the struct.",
)
AMPLIFICATION_PAYLOAD_LIMIT = rule(
    "Sm.AmplificationShaderPayloadSize",
    summary="An amplification shader's payload may be at most 16,384 bytes.",
    why=MESH_PAYLOAD_LIMIT.why,
    fix=MESH_PAYLOAD_LIMIT.fix,
)
AMPLIFICATION_PAYLOAD_DECLARED = rule(
    "Sm.AmplificationShaderPayloadSizeDeclared",
    summary="An amplification shader must declare a size for its payload.",
    why=MESH_PAYLOAD_DECLARED.why,
    fix=MESH_PAYLOAD_DECLARED.fix,
)
PAYLOAD_TRUNCATED = rule(
    "Advice.PayloadTruncated",
    summary="An amplification shader should declare the whole size of its payload; DXC measures only the pointer.",
    why="The mesh shader may get only the declared bytes.",
    fix=MESH_PAYLOAD_DECLARED.fix,
)

_MAX_PAYLOAD = 16384
_WRITES = ("StoreVertexOutput", "StorePrimitiveOutput", "EmitIndices")


class Shader(NamedTuple):
    entry: Entry
    function: Function


def _shaders(stage: str) -> Callable[[Context], list[Shader]]:
    return lambda ctx: [
        Shader(entry, entry.function)
        for entry in ctx.program.entries
        if entry.stage == stage and entry.function and not entry.function.is_declaration
    ]


def _mesh_calls(ctx: Context) -> dict[str, dict[Function, list[Instruction]]]:
    names = ("SetMeshOutputCounts", "GetMeshPayload", "DispatchMesh", *_WRITES)
    return {name: by_function(ctx.index.calls(name)) for name in names}


def _calls_in(ctx: Context, function: Function, *names: str) -> list[Instruction]:
    return [call for name in names for call in ctx.shared(_mesh_calls)[name].get(function, ())]


def _check_single(name: str, broken: Rule) -> None:
    @check(broken, over=lambda ctx: by_function(ctx.index.calls(name)).values())
    def called_once(ctx: Context, calls: list[Instruction]) -> None:
        if len(calls) > 1:
            ctx.report(broken, f"the function has {len(calls)} calls to {name}", at=calls[1])


_check_single("SetMeshOutputCounts", COUNTS_ONCE)
_check_single("GetMeshPayload", PAYLOAD_ONCE)
_check_single("DispatchMesh", DISPATCH_ONCE)


def _size_behind(ctx: Context, pointer: Type) -> int:
    return ctx.sizes.size(pointer.pointee) if isinstance(pointer, PointerType) and pointer.pointee else 0


@check(COUNTS_MISSING, COUNTS_FIRST, over=_shaders("ms"))
def counts_come_first(ctx: Context, shader: Shader) -> None:
    counts = _calls_in(ctx, shader.function, "SetMeshOutputCounts")
    writes = _calls_in(ctx, shader.function, *_WRITES)
    if not counts:
        report_once(ctx, COUNTS_MISSING, "mesh output is written, but SetMeshOutputCounts is never called", writes)
    else:
        dominators = ctx.control_flow(shader.function).dominators
        early = [write for write in writes if not dominators.dominates(counts[-1].block.index, write.block.index)]
        which = "the last " if len(counts) > 1 else ""
        report_once(ctx, COUNTS_FIRST, f"this write can be reached without passing {which}SetMeshOutputCounts", early)


@check(MESH_PAYLOAD_LIMIT, MESH_PAYLOAD_DECLARED, over=_shaders("ms"))
def payload_is_declared(ctx: Context, shader: Shader) -> None:
    for call in _calls_in(ctx, shader.function, "GetMeshPayload")[-1:]:
        name, declared, size = shader.entry.name, shader.entry.payload_size, _size_behind(ctx, call.type)
        if declared < size:
            ctx.report(MESH_PAYLOAD_DECLARED, f"{name} declares {declared:,} bytes for a payload of {size:,}", at=call)
        if declared > _MAX_PAYLOAD:
            ctx.report(MESH_PAYLOAD_LIMIT, _too_large(name, declared), at=call)


@check(
    DISPATCH_ONCE, DISPATCH_ALWAYS, AMPLIFICATION_PAYLOAD_LIMIT, AMPLIFICATION_PAYLOAD_DECLARED, PAYLOAD_TRUNCATED,
    over=_shaders("as"),
)  # fmt: skip
def dispatch_ends_the_shader(ctx: Context, shader: Shader) -> None:
    calls = _calls_in(ctx, shader.function, "DispatchMesh")
    if not calls:
        ctx.report(DISPATCH_ONCE, f"{shader.entry.name} never calls DispatchMesh", at=shader.function)
        ctx.leave_unchecked("there is no call to DispatchMesh")
        return
    call = calls[-1]
    if not ctx.control_flow(shader.function).post_dominators.dominates(call.block.index, 0):
        ctx.report(DISPATCH_ALWAYS, f"{shader.entry.name} can return without reaching this DispatchMesh", at=call)
    _check_dispatched_payload(ctx, shader.entry, call)


def _check_dispatched_payload(ctx: Context, entry: Entry, call: Instruction) -> None:
    pointer = call.operands[-1].type
    declared, size = entry.payload_size, _size_behind(ctx, pointer)
    message = f"{entry.name} declares {declared:,} bytes for a payload of {size:,}"
    if declared < ctx.sizes.size(pointer):
        least = f"Declare at least {max(size, ctx.sizes.size(pointer)):,} bytes in the entry point's properties."
        ctx.report(AMPLIFICATION_PAYLOAD_DECLARED, message, hint=least, at=call)
    elif declared < size <= _MAX_PAYLOAD:
        ctx.report(PAYLOAD_TRUNCATED, message, at=call)
    if max(declared, size) > _MAX_PAYLOAD:
        ctx.report(AMPLIFICATION_PAYLOAD_LIMIT, _too_large(entry.name, max(declared, size)), at=call)


def _too_large(name: str, size: int) -> str:
    return f"the payload of {name} is {size:,} bytes, and the limit is {_MAX_PAYLOAD:,}"
