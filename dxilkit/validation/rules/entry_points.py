"""Entry functions, thread groups, nodes and ray tracing shaders."""

import math

from dxilkit.dxil.model import Program
from dxilkit.dxil.model_entries import Entry
from dxilkit.ir.types import pointee_or_self
from dxilkit.spec.enums import NodeIOFlags, NodeLaunchType, ShaderKind
from dxilkit.spec.shader_models import RAY_STAGES, THREAD_GROUP_STAGES
from dxilkit.spec.tags import EntryTag
from dxilkit.validation.context import Context
from dxilkit.validation.declared import all_entries, entries, property_of, record_of
from dxilkit.validation.rule import Needs, check, rule
from dxilkit.validation.rules.functions import RAY_PARAMETERS
from dxilkit.validation.subjects import the_program

ENTRY_FUNCTION = rule(
    "Meta.EntryFunction",
    summary="An entry point names a function that has a body.",
    why="The body is the shader. Only a hull shader, which can pass its control points through, may lack one.",
    fix="Define the function, or point the record in !dx.entryPoints at the right one.",
)
GROUP_DIMENSION = rule(
    "Sm.ThreadGroupChannelRange",
    summary="Each dimension of numthreads is at least 1 and within the stage's limit.",
    why="Hardware numbers the threads of a group with a few bits for each dimension.",
    fix="Keep compute shaders and nodes within 1024, 1024, 64, and mesh and amplification shaders within 128.",
)
GROUP_SIZE = rule(
    "Sm.MaxTheadGroup",
    summary="A thread group has at most 1,024 threads, or 128 in a mesh or amplification shader.",
    why="A whole group must fit on one core at once, so that its threads can share memory and wait for each other.",
    fix="Use a smaller group and dispatch more groups.",
)
COMPUTE_SIGNATURES = rule(
    "Sm.CSNoSignatures",
    summary="A compute shader has no input or output signature.",
    why="No stage comes before or after it. Its thread ids come from operations, and its data from resources.",
    fix="Remove the signature, and pass the data in a buffer.",
)
COMPUTE_WITH_NODE = rule(
    "Meta.ComputeWithNode",
    summary="A compute shader has no node launch type.",
    why="An entry point is launched either by Dispatch or by a work graph, never by both.",
    fix='Use [Shader("node")], or remove the node attributes.',
    since=(1, 8),
)
MULTIPLE_NODE_INPUTS = rule(
    "Decl.MultipleNodeInputs",
    summary="A node has at most one input.",
    why="The arrival of records on that one input is what launches the node.",
    fix="Merge the records into one struct, or split the node in two.",
    since=(1, 8),
)
NODE_INPUT_TYPE = rule(
    "Decl.NodeLaunchInputType",
    summary="A node's input record is of the kind that its launch type delivers.",
    why="The launch type decides whether a record belongs to a whole dispatch, to a group or to one thread.",
    fix="Broadcasting takes DispatchNodeInputRecord, coalescing GroupNodeInputRecords, thread ThreadNodeInputRecord.",
    since=(1, 8),
)
RAY_SIGNATURES = rule(
    "Sm.RayShaderSignatures",
    summary="A ray tracing shader has no input or output signature.",
    why="It is not part of the rasterizer's pipeline: its data travels in the payload and the attributes.",
    fix="Remove the signature, and move its values into the payload.",
)
RAY_PAYLOAD_SIZE = rule(
    "Sm.RayShaderPayloadSize",
    summary="The declared payload and attribute sizes cover the structs that the shader takes.",
    why="The runtime reserves the declared number of bytes for each ray, and a larger struct would run past them.",
    fix="Declare at least the struct's size, after tag 6 (payload) or 7 (attributes) in the entry's properties.",
)

_DISPATCH_RECORD = NodeIOFlags.ThreadRecord | NodeIOFlags.GroupRecord
_EMPTY_INPUT = NodeIOFlags.Input | NodeIOFlags.EmptyRecord
_RECORD_OF_LAUNCH = {
    NodeLaunchType.Broadcasting: _DISPATCH_RECORD,
    NodeLaunchType.Coalescing: NodeIOFlags.GroupRecord,
    NodeLaunchType.Thread: NodeIOFlags.ThreadRecord,
}


@check(ENTRY_FUNCTION, over=the_program, needs=Needs.METADATA)
def entries_have_bodies(ctx: Context, program: Program) -> None:
    if program.entry is not None and program.entry.function is None:
        ctx.report(ENTRY_FUNCTION, f"the record of {program.entry.title} names no function", at=program.entry.record)
    for entry in ctx.shared(all_entries):
        if entry.function and entry.function.is_declaration and entry.kind != ShaderKind.Hull:
            ctx.report(ENTRY_FUNCTION, f"{entry.title} is declared but has no body", at=entry.function)


def _entries_with_groups(ctx: Context) -> list[Entry]:
    return [entry for entry in ctx.shared(all_entries) if entry.kind in THREAD_GROUP_STAGES or entry.is_node]


@check(GROUP_DIMENSION, GROUP_SIZE, over=_entries_with_groups, needs=Needs.METADATA)
def thread_group(ctx: Context, entry: Entry) -> None:
    is_compute = entry.kind == ShaderKind.Compute or entry.is_node
    limits, most = ((1024, 1024, 64), 1024) if is_compute else ((128, 128, 128), 128)
    declared = f"{entry.title} has numthreads{entry.thread_group}"
    sizes = zip("XYZ", entry.thread_group, limits, strict=True)
    if wrong := [f"{axis} must be from 1 to {limit}" for axis, size, limit in sizes if not 1 <= size <= limit]:
        ctx.report(
            GROUP_DIMENSION,
            f"{declared}, but {' and '.join(wrong)}",
            at=property_of(entry, EntryTag.THREAD_GROUP, EntryTag.MESH, EntryTag.AMPLIFICATION),
        )
    if (threads := math.prod(entry.thread_group)) > most:
        ctx.report(
            GROUP_SIZE,
            f"{declared}, which is {threads:,} threads; the limit is {most:,}",
            at=property_of(entry, EntryTag.THREAD_GROUP, EntryTag.MESH, EntryTag.AMPLIFICATION),
        )


def _first_element(entry: Entry) -> str:
    return next((f"the {each.title} '{each.elements[0].label}'" for each in entry.signatures if each.elements), "")


@check(COMPUTE_SIGNATURES, COMPUTE_WITH_NODE, over=entries(ShaderKind.Compute), needs=Needs.METADATA)
def compute_shader(ctx: Context, entry: Entry) -> None:
    if element := _first_element(entry):
        ctx.report(COMPUTE_SIGNATURES, f"{entry.title} has {element}", at=record_of(entry))
    if entry.is_node:
        ctx.report(
            COMPUTE_WITH_NODE,
            f"{entry.title} has the launch type {entry.node.launch.label}",
            at=property_of(entry, EntryTag.NODE_LAUNCH),
        )


@check(
    MULTIPLE_NODE_INPUTS,
    NODE_INPUT_TYPE,
    over=lambda ctx: [entry for entry in ctx.shared(all_entries) if entry.is_node],
    needs=Needs.METADATA,
)
def node_input(ctx: Context, entry: Entry) -> None:
    node = entry.node
    if len(node.inputs) > 1:
        ctx.report(
            MULTIPLE_NODE_INPUTS,
            f"{entry.title} has {len(node.inputs)} inputs",
            at=property_of(entry, EntryTag.NODE_INPUTS),
        )
    for port in node.inputs:
        if _EMPTY_INPUT not in port.flags and port.flags & _DISPATCH_RECORD != _RECORD_OF_LAUNCH.get(node.launch):
            message = f"{entry.title} has the launch type {node.launch.label}, but its input is {port.kind.label}"
            ctx.report(NODE_INPUT_TYPE, message, at=property_of(entry, EntryTag.NODE_INPUTS))


@check(RAY_SIGNATURES, over=entries(*RAY_STAGES), needs=Needs.METADATA)
def ray_signatures(ctx: Context, entry: Entry) -> None:
    if element := _first_element(entry):
        ctx.report(RAY_SIGNATURES, f"{entry.title} has {element}", at=record_of(entry))


@check(RAY_PAYLOAD_SIZE, over=entries(*RAY_PARAMETERS), needs=Needs.METADATA)
def ray_sizes(ctx: Context, entry: Entry) -> None:
    types = entry.function.value_type.parameters if entry.function else ()
    declared_sizes = (entry.payload_size, entry.attribute_size)
    for (role, _), type_, declared in zip(RAY_PARAMETERS[entry.kind], types, declared_sizes, strict=False):
        struct = pointee_or_self(type_)
        if declared < (size := ctx.sizes.size(struct)):
            message = f"{entry.title} declares {declared} bytes for its {role}, but {struct} takes {size}"
            ctx.report(RAY_PAYLOAD_SIZE, message, at=property_of(entry, EntryTag.RAY_PAYLOAD_SIZE))
