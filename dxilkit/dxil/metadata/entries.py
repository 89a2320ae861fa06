"""An entry point's record and its list of properties."""

from dxilkit.dxil.metadata.fields import Fields
from dxilkit.dxil.metadata.signatures import read_signatures
from dxilkit.dxil.model import Program
from dxilkit.dxil.model_entries import (
    DispatchGridField,
    DomainState,
    Entry,
    GeometryState,
    HullState,
    MeshState,
    NodeId,
    NodePort,
    NodeState,
    Triple,
    WaveSize,
    WaveSizeRecord,
)
from dxilkit.ir.metadata import MDTuple, MDValue
from dxilkit.ir.module import Function
from dxilkit.ir.values import int_value
from dxilkit.spec.enums import (
    ComponentType,
    InputPrimitive,
    MeshOutputTopology,
    NodeIOFlags,
    NodeLaunchType,
    PrimitiveTopology,
    ShaderKind,
    TessellatorDomain,
    TessellatorOutputPrimitive,
    TessellatorPartitioning,
)
from dxilkit.spec.tags import EntryTag, NodePortTag, NodeRecordTag


def read_entry(record: Fields, program: Program) -> Entry:
    entry = Entry("", None, program.kind, record=record.node)
    with record.reading.surviving():
        entry.name = record.text(1, "name")
        record.what = f"entry point '{entry.name}'" if entry.name else record.what
    with record.reading.surviving():
        entry.function = _function(record)
    with record.reading.surviving():
        _read_properties(record.optional(4, "property list"), entry, program)
    with record.reading.surviving():
        read_signatures(record, entry)
    return entry


def read_root_signature(holder: Fields) -> bytes:
    return bytes(holder.array(0, "serialized root signature", 8))


def _function(record: Fields) -> Function | None:
    if record.operands[0] is None:
        return None
    function = record.value(0, "function")
    if not isinstance(function, Function):
        raise record.wrong(0, "function", "a function")
    return function


def _read_properties(properties: Fields | None, entry: Entry, program: Program) -> None:
    if properties is None:
        return
    for tag, at in properties.tagged():
        entry.tags.append(tag)
        value = properties.operands[at]
        entry.property_nodes[tag] = value if isinstance(value, MDTuple) else properties.node
        with properties.reading.surviving():
            if properties.operands[at] is None:
                raise properties.wrong(at, f"value of tag {tag}", "present")
            if EntryTag.NODE_LAUNCH <= tag <= EntryTag.NODE_MAX_DISPATCH_GRID:
                _read_node_property(properties, tag, at, entry.node)
            elif tag in (EntryTag.GEOMETRY, EntryTag.DOMAIN, EntryTag.HULL, EntryTag.MESH, EntryTag.AMPLIFICATION):
                _read_stage_state(properties, tag, at, entry)
            else:
                _read_property(properties, tag, at, entry, program)


def _read_property(properties: Fields, tag: int, at: int, entry: Entry, program: Program) -> None:
    match tag:
        case EntryTag.FLAGS:
            entry.flags = properties.integer(at, "shader flags", 64)
        case EntryTag.THREAD_GROUP:
            entry.thread_group = _triple(properties.child(at, "thread group size"))
        case EntryTag.AUTO_BINDING_SPACE:
            program.auto_binding_space = properties.child(at, "automatic binding space").integer(0, "number")
        case EntryTag.RAY_PAYLOAD_SIZE:
            entry.payload_size = properties.integer(at, "payload size")
        case EntryTag.RAY_ATTRIBUTE_SIZE:
            entry.attribute_size = properties.integer(at, "attribute size")
        case EntryTag.SHADER_KIND:
            entry.kind = ShaderKind(properties.integer(at, "shader kind"))
        case EntryTag.WAVE_SIZE | EntryTag.WAVE_SIZE_RANGE:
            _read_wave_size(properties.child(at, "wave size"), tag == EntryTag.WAVE_SIZE_RANGE, entry)
        case EntryTag.ROOT_SIGNATURE:
            entry.root_signature = read_root_signature(properties.child(at, "root signature", 1))
        case EntryTag.GROUP_SHARED_LIMIT:
            entry.group_shared_limit = properties.integer(at, "groupshared limit")
            if not program.model_at_least(6, 10):
                what = f"the groupshared limit (tag {tag}) in {properties.what}"
                properties.note(f"{what} needs shader model 6.10")
        case _:
            properties.note_unknown(tag)


def _read_wave_size(sizes: Fields, is_range: bool, entry: Entry) -> None:
    # Each way in which this list can be wrong has a rule of its own, so none is a fault here.
    numbers = tuple(int_value(each.value) if isinstance(each, MDValue) else None for each in sizes.operands)
    entry.wave_size_records.append(WaveSizeRecord(is_range, numbers))
    entry.wave_size = WaveSize(*((number or 0) & 0xFFFFFFFF for number in numbers[: 3 if is_range else 1]))


def _read_stage_state(properties: Fields, tag: int, at: int, entry: Entry) -> None:
    match tag:
        case EntryTag.GEOMETRY:
            entry.geometry = _geometry(properties.child(at, "geometry shader state", 5))
        case EntryTag.HULL:
            entry.hull = _hull(properties.child(at, "hull shader state", 7))
        case EntryTag.DOMAIN:
            state = properties.child(at, "domain shader state", 2)
            domain = TessellatorDomain(state.integer(0, "domain"))
            entry.domain = DomainState(domain, state.integer(1, "control point count"))
        case EntryTag.MESH:
            state = properties.child(at, "mesh shader state", 5)
            entry.thread_group = _triple(state.child(0, "thread group size"))
            topology = MeshOutputTopology(state.integer(3, "topology"))
            entry.mesh = MeshState(state.integer(1, "vertex count"), state.integer(2, "primitive count"), topology)
            entry.payload_size = state.integer(4, "payload size")
        case _:
            state = properties.child(at, "amplification shader state", 2)
            entry.thread_group = _triple(state.child(0, "thread group size"))
            entry.payload_size = state.integer(1, "payload size")


def _geometry(state: Fields) -> GeometryState:
    return GeometryState(
        input_primitive=InputPrimitive(state.integer(0, "input primitive")),
        max_vertex_count=state.integer(1, "vertex count"),
        stream_mask=state.integer(2, "stream mask"),
        topology=PrimitiveTopology(state.integer(3, "topology")),
        instance_count=state.integer(4, "instance count"),
    )


def _hull(state: Fields) -> HullState:
    function = state.value(0, "patch constant function")
    return HullState(
        patch_constant_function=function if isinstance(function, Function) else None,
        input_control_points=state.integer(1, "input control point count"),
        output_control_points=state.integer(2, "output control point count"),
        domain=TessellatorDomain(state.integer(3, "domain")),
        partitioning=TessellatorPartitioning(state.integer(4, "partitioning")),
        output_primitive=TessellatorOutputPrimitive(state.integer(5, "output primitive")),
        max_tess_factor=state.real(6, "maximum tessellation factor"),
    )


def _read_node_property(properties: Fields, tag: int, at: int, node: NodeState) -> None:
    match tag:
        case EntryTag.NODE_LAUNCH:
            node.launch = NodeLaunchType(properties.integer(at, "launch type"))
        case EntryTag.NODE_IS_PROGRAM_ENTRY:
            node.is_program_entry = properties.flag(at, "program entry flag")
        case EntryTag.NODE_ID:
            node.id = _node_id(properties.child(at, "node id"))
        case EntryTag.NODE_LOCAL_ROOT_TABLE_INDEX:
            node.local_root_table_index = properties.signed(at, "local root table index")
        case EntryTag.NODE_SHARES_INPUT_OF:
            node.shares_input_of = _node_id(properties.child(at, "shared input's node id"))
        case EntryTag.NODE_DISPATCH_GRID:
            node.dispatch_grid = _triple(properties.child(at, "dispatch grid"))
        case EntryTag.NODE_MAX_DISPATCH_GRID:
            node.max_dispatch_grid = _triple(properties.child(at, "maximum dispatch grid"))
        case EntryTag.NODE_MAX_RECURSION_DEPTH:
            node.max_recursion_depth = properties.integer(at, "maximum recursion depth")
        case _:
            name, ports = ("input", node.inputs) if tag == EntryTag.NODE_INPUTS else ("output", node.outputs)
            listed = properties.child(at, f"node {name} list")
            ports.extend(_port(listed.child(each, f"{name} {each}")) for each in range(len(listed)))


def _port(fields: Fields) -> NodePort:
    port = NodePort()
    for tag, at in fields.tagged():
        match tag:
            case NodePortTag.OUTPUT_ID:
                port.output_id = _node_id(fields.child(at, "node id"))
            case NodePortTag.FLAGS:
                port.flags = NodeIOFlags(fields.integer(at, "flags"))
            case NodePortTag.RECORD_TYPE:
                _read_record_type(fields.child(at, "record type"), port)
            case NodePortTag.MAX_RECORDS:
                port.max_records = fields.integer(at, "maximum record count")
            case NodePortTag.MAX_RECORDS_SHARED_WITH:
                port.max_records_shared_with = fields.signed(at, "shared record budget")
            case NodePortTag.ARRAY_SIZE:
                port.array_size = fields.integer(at, "array size")
            case NodePortTag.ALLOWS_SPARSE_NODES:
                port.allows_sparse_nodes = fields.flag(at, "sparse nodes flag")
            case _:
                fields.note_unknown(tag)
    return port


def _read_record_type(fields: Fields, port: NodePort) -> None:
    for tag, at in fields.tagged():
        match tag:
            case NodeRecordTag.SIZE:
                port.record_size = fields.integer(at, "size")
            case NodeRecordTag.DISPATCH_GRID:
                grid = fields.child(at, "SV_DispatchGrid field")
                offset, component_type, components = _triple(grid)
                port.dispatch_grid = DispatchGridField(offset, ComponentType(component_type), components)
                if len(grid) > 3:
                    grid.note(f"{grid.what} has {len(grid)} operands, and only 3 have a meaning")
            case NodeRecordTag.ALIGNMENT:
                port.record_alignment = fields.integer(at, "alignment")
            case _:
                fields.note_unknown(tag)


def _triple(fields: Fields) -> Triple:
    return fields.integer(0, "first number"), fields.integer(1, "second number"), fields.integer(2, "third number")


def _node_id(fields: Fields) -> NodeId:
    return NodeId(fields.text(0, "name"), fields.integer(1, "array index"))
