"""An entry point's record and its list of properties."""

from enum import IntEnum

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
from dxilkit.ir.metadata import MDValue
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


class Tag(IntEnum):
    FLAGS = 0
    GEOMETRY = 1
    DOMAIN = 2
    HULL = 3
    THREAD_GROUP = 4
    AUTO_BINDING_SPACE = 5
    RAY_PAYLOAD_SIZE = 6
    RAY_ATTRIBUTE_SIZE = 7
    SHADER_KIND = 8
    MESH = 9
    AMPLIFICATION = 10
    WAVE_SIZE = 11
    ROOT_SIGNATURE = 12
    NODE_LAUNCH = 13
    NODE_IS_PROGRAM_ENTRY = 14
    NODE_ID = 15
    NODE_LOCAL_ROOT_TABLE_INDEX = 16
    NODE_SHARES_INPUT_OF = 17
    NODE_DISPATCH_GRID = 18
    NODE_MAX_RECURSION_DEPTH = 19
    NODE_INPUTS = 20
    NODE_OUTPUTS = 21
    NODE_MAX_DISPATCH_GRID = 22
    WAVE_SIZE_RANGE = 23
    GROUP_SHARED_LIMIT = 24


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
        with properties.reading.surviving():
            if properties.operands[at] is None:
                raise properties.wrong(at, f"value of tag {tag}", "present")
            if Tag.NODE_LAUNCH <= tag <= Tag.NODE_MAX_DISPATCH_GRID:
                _read_node_property(properties, tag, at, entry.node)
            elif tag in (Tag.GEOMETRY, Tag.DOMAIN, Tag.HULL, Tag.MESH, Tag.AMPLIFICATION):
                _read_stage_state(properties, tag, at, entry)
            else:
                _read_property(properties, tag, at, entry, program)


def _read_property(properties: Fields, tag: int, at: int, entry: Entry, program: Program) -> None:
    match tag:
        case Tag.FLAGS:
            entry.flags = properties.integer(at, "shader flags", 64)
        case Tag.THREAD_GROUP:
            entry.thread_group = _triple(properties.child(at, "thread group size"))
        case Tag.AUTO_BINDING_SPACE:
            program.auto_binding_space = properties.child(at, "automatic binding space").integer(0, "number")
        case Tag.RAY_PAYLOAD_SIZE:
            entry.payload_size = properties.integer(at, "payload size")
        case Tag.RAY_ATTRIBUTE_SIZE:
            entry.attribute_size = properties.integer(at, "attribute size")
        case Tag.SHADER_KIND:
            entry.kind = ShaderKind(properties.integer(at, "shader kind"))
        case Tag.WAVE_SIZE | Tag.WAVE_SIZE_RANGE:
            _read_wave_size(properties.child(at, "wave size"), tag == Tag.WAVE_SIZE_RANGE, entry)
        case Tag.ROOT_SIGNATURE:
            entry.root_signature = read_root_signature(properties.child(at, "root signature", 1))
        case Tag.GROUP_SHARED_LIMIT:
            entry.group_shared_limit = properties.integer(at, "groupshared limit")
            if not program.model_at_least(6, 10):
                what = f"the groupshared limit (tag {tag}) in {properties.what}"
                properties.reading.unknown.append(f"{what} needs shader model 6.10")
        case _:
            properties.note_unknown(tag)


def _read_wave_size(sizes: Fields, is_range: bool, entry: Entry) -> None:
    # Each way in which this list can be wrong has a rule of its own, so none is a fault here.
    numbers = tuple(int_value(each.value) if isinstance(each, MDValue) else None for each in sizes.operands)
    entry.wave_size_records.append(WaveSizeRecord(is_range, numbers))
    entry.wave_size = WaveSize(*((number or 0) & 0xFFFFFFFF for number in numbers[: 3 if is_range else 1]))


def _read_stage_state(properties: Fields, tag: int, at: int, entry: Entry) -> None:
    match tag:
        case Tag.GEOMETRY:
            entry.geometry = _geometry(properties.child(at, "geometry shader state", 5))
        case Tag.HULL:
            entry.hull = _hull(properties.child(at, "hull shader state", 7))
        case Tag.DOMAIN:
            state = properties.child(at, "domain shader state", 2)
            domain = TessellatorDomain(state.integer(0, "domain"))
            entry.domain = DomainState(domain, state.integer(1, "control point count"))
        case Tag.MESH:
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
        case Tag.NODE_LAUNCH:
            node.launch = NodeLaunchType(properties.integer(at, "launch type"))
        case Tag.NODE_IS_PROGRAM_ENTRY:
            node.is_program_entry = properties.flag(at, "program entry flag")
        case Tag.NODE_ID:
            node.id = _node_id(properties.child(at, "node id"))
        case Tag.NODE_LOCAL_ROOT_TABLE_INDEX:
            node.local_root_table_index = properties.signed(at, "local root table index")
        case Tag.NODE_SHARES_INPUT_OF:
            node.shares_input_of = _node_id(properties.child(at, "shared input's node id"))
        case Tag.NODE_DISPATCH_GRID:
            node.dispatch_grid = _triple(properties.child(at, "dispatch grid"))
        case Tag.NODE_MAX_DISPATCH_GRID:
            node.max_dispatch_grid = _triple(properties.child(at, "maximum dispatch grid"))
        case Tag.NODE_MAX_RECURSION_DEPTH:
            node.max_recursion_depth = properties.integer(at, "maximum recursion depth")
        case _:
            name, ports = ("input", node.inputs) if tag == Tag.NODE_INPUTS else ("output", node.outputs)
            listed = properties.child(at, f"node {name} list")
            ports.extend(_port(listed.child(each, f"{name} {each}")) for each in range(len(listed)))


def _port(fields: Fields) -> NodePort:
    port = NodePort()
    for tag, at in fields.tagged():
        match tag:
            case 0:
                port.output_id = _node_id(fields.child(at, "node id"))
            case 1:
                port.flags = NodeIOFlags(fields.integer(at, "flags"))
            case 2:
                _read_record_type(fields.child(at, "record type"), port)
            case 3:
                port.max_records = fields.integer(at, "maximum record count")
            case 4:
                port.max_records_shared_with = fields.signed(at, "shared record budget")
            case 5:
                port.array_size = fields.integer(at, "array size")
            case 6:
                port.allows_sparse_nodes = fields.flag(at, "sparse nodes flag")
            case _:
                fields.note_unknown(tag)
    return port


def _read_record_type(fields: Fields, port: NodePort) -> None:
    for tag, at in fields.tagged():
        match tag:
            case 0:
                port.record_size = fields.integer(at, "size")
            case 1:
                grid = fields.child(at, "SV_DispatchGrid field")
                offset, component_type, components = _triple(grid)
                port.dispatch_grid = DispatchGridField(offset, ComponentType(component_type), components)
                if len(grid) > 3:
                    fields.reading.unknown.append(f"{grid.what} has {len(grid)} operands, and only 3 have a meaning")
            case 2:
                port.record_alignment = fields.integer(at, "alignment")
            case _:
                fields.note_unknown(tag)


def _triple(fields: Fields) -> Triple:
    return fields.integer(0, "first number"), fields.integer(1, "second number"), fields.integer(2, "third number")


def _node_id(fields: Fields) -> NodeId:
    return NodeId(fields.text(0, "name"), fields.integer(1, "array index"))
