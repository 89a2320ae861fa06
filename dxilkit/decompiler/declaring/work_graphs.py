"""The attributes, inputs and outputs of a work graph's nodes."""

from dataclasses import dataclass

from dxilkit.cbuffer.model import Array, Kind, Member, Opaque, Struct, Type
from dxilkit.common.spans import Span
from dxilkit.decompiler.declaring.heads import Head
from dxilkit.decompiler.declaring.module import Declarations
from dxilkit.decompiler.graph.numeric import numeric
from dxilkit.decompiler.writing.words import Words, attribute, modifiers, semantic, words
from dxilkit.dxil.model_entries import Entry, NodeId, NodePort
from dxilkit.dxil.operations import complete_operation_of
from dxilkit.ir import types as ir
from dxilkit.ir.instructions import Call
from dxilkit.ir.values import Value, int_value
from dxilkit.spec.enums import NodeIOFlags, NodeIOKind, NodeLaunchType

_CREATORS = {"CreateNodeInputRecordHandle": "in", "CreateNodeOutputHandle": "out"}
_MAX_STEPS = 16


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class NodeObject(Opaque):
    """An input, an output or the records of one."""

    record: Struct | None
    is_indexed: bool = True


def node_object(template: str, record: Struct | None) -> NodeObject:
    is_single = "NodeInputRecord" in template and "Group" not in template
    return NodeObject(f"{template}<{record.name}>" if record else template, record=record, is_indexed=not is_single)


def add_node_parts(declarations: Declarations, head: Head, entry: Entry) -> None:
    """Its parameters have the roles "in0", "out0", "out1" and so on."""
    state = entry.node
    head.attributes.append(attribute("NodeLaunch", state.launch.label.lower()))
    for is_given, name, arguments in (
        (state.is_program_entry, "NodeIsProgramEntry", ()),
        (state.id.name and state.id != NodeId(head.name), "NodeID", state.id),
        (state.shares_input_of.name, "NodeShareInputOf", state.shares_input_of),
        (
            0 <= state.local_root_table_index < 1 << 31,
            "NodeLocalRootArgumentsTableIndex",
            (state.local_root_table_index,),
        ),
        (any(state.dispatch_grid), "NodeDispatchGrid", state.dispatch_grid),
        (any(state.max_dispatch_grid), "NodeMaxDispatchGrid", state.max_dispatch_grid),
        (state.max_recursion_depth, "NodeMaxRecursionDepth", (state.max_recursion_depth,)),
    ):
        if is_given:
            head.attributes.append(attribute(name, *arguments))
    stored = _stored_records(declarations, entry)
    for number, port in enumerate(state.inputs):
        if port.kind != NodeIOKind.EmptyInput or state.launch == NodeLaunchType.Coalescing:
            type_ = _port_type(declarations, port, stored.get(f"in{number}"))
            coherence = modifiers("globallycoherent" * bool(port.flags & NodeIOFlags.GloballyCoherent))
            head.add(f"in{number}", "input", type_, words(_most_records(port), coherence))
    first = len(head.parameters)
    outputs = [
        head.add(
            f"out{number}", port.output_id.name or "output", _port_type(declarations, port, stored.get(f"out{number}"))
        )
        for number, port in enumerate(state.outputs)
    ]
    for number, port in enumerate(state.outputs):
        shared = outputs[port.max_records_shared_with].name if 0 <= port.max_records_shared_with < len(outputs) else ""
        head.parameters[first + number][:0] = _output_attributes(port, outputs[number].name, shared)


def _most_records(port: NodePort) -> Words:
    return words(attribute("MaxRecords", port.max_records), " ") if port.max_records else []


def _output_attributes(port: NodePort, name: str, shares_with: str) -> Words:
    listed = [attribute("MaxRecordsSharedWith", Span(shares_with, "value"))] * bool(shares_with)
    listed += [attribute("NodeID", *port.output_id)] * (port.output_id != NodeId(name))
    if port.array_size == 0xFFFFFFFF:
        listed.append(attribute("UnboundedSparseNodes"))
    else:
        listed += [attribute("NodeArraySize", port.array_size)] * bool(port.flags & NodeIOFlags.NodeArray)
        listed += [attribute("AllowSparseNodes")] * port.allows_sparse_nodes
    return words(_most_records(port), *(words(each, " ") for each in listed))


def _port_type(declarations: Declarations, port: NodePort, stored: ir.Type | None) -> NodeObject:
    template = port.kind.label.replace("Empty", "EmptyNode") if port.kind.is_known else "EmptyNodeInput"
    if port.flags & NodeIOFlags.EmptyRecord:
        return node_object(template, None)
    record = declarations.type_of(stored) if isinstance(stored, ir.StructType) else _unread_record(declarations, port)
    declaration = declarations.structs.declarations.get(record.name) if isinstance(record, Struct) else None
    if not isinstance(record, Struct) or declaration is None:
        return node_object(template, None)
    if port.flags & NodeIOFlags.TrackRWInputSharing:
        declaration.attribute = attribute("NodeTrackRWInputSharing")
    grid = port.dispatch_grid
    if grid.components:
        _mark_grid(declarations, record, grid.offset)
    return node_object(template, record)


def _mark_grid(declarations: Declarations, record: Type, offset: int) -> None:
    while isinstance(record, Struct):
        member = next((each for each in record.members if each.offset <= offset < each.end), None)
        if member is None:
            return
        if not isinstance(member.type, Struct) and record.name in declarations.structs.declarations:
            declarations.structs.declarations[record.name].after[member.name] = semantic("SV_DispatchGrid")
        record, offset = member.type, offset - member.offset


def _unread_record(declarations: Declarations, port: NodePort) -> Type:
    """The code does not show its members, so it gets only its size and its dispatch grid."""
    grid = port.dispatch_grid
    kind = Kind.UINT16 if port.record_size % 4 else Kind.UINT
    member = Member("words", Array.without_rows(numeric(kind), port.record_size // kind.size), 0)
    if grid.components:
        kind = declarations.kind_of_component(grid.component_type, Kind.UINT)
        member = Member("grid", numeric(kind, min(grid.components, 3)), grid.offset)
    return declarations.structs.declared(Struct("Record", (member,), port.record_size), False)


def _stored_records(declarations: Declarations, entry: Entry) -> dict[str, ir.Type]:
    """The type through which the code reaches the records of each input and output."""
    found: dict[str, ir.Type] = {}
    for call in declarations.code.index.calls("GetNodeRecordPtr"):
        handle: Value = call
        for _ in range(_MAX_STEPS if call.block.function is entry.function else 0):
            operation = complete_operation_of(handle)
            if operation is None or not isinstance(handle, Call) or len(handle.operands) < 2:
                break
            if operation.name in _CREATORS:
                found.setdefault(
                    f"{_CREATORS[operation.name]}{int_value(handle.operands[1])}", ir.pointee_or_self(call.type)
                )
            handle = handle.operands[1]
    return found
