"""An entry point's properties, in words."""

from collections.abc import Iterator

from dxilkit.dxil.demangle import demangle
from dxilkit.dxil.model_entries import Entry, NodeId, NodePort, NodeState, Triple
from dxilkit.spec.enums import ShaderKind

Property = tuple[str, object]
_TAKE_PAYLOAD = (ShaderKind.AnyHit, ShaderKind.ClosestHit, ShaderKind.Miss, ShaderKind.Mesh, ShaderKind.Amplification)


def entry_properties(entry: Entry) -> list[tuple[str, str]]:
    """The names and values of those that its stage has."""
    return [(name, str(getattr(value, "label", value))) for name, value in _properties(entry)]


def _properties(entry: Entry) -> Iterator[Property]:
    yield "stage", entry.stage
    if any(entry.thread_group):
        yield "thread group", _triple(entry.thread_group)
    wave = entry.wave_size
    if wave.minimum:
        yield "wave size", f"{wave.minimum} to {wave.maximum}" if wave.maximum else wave.minimum
    if wave.preferred:
        yield "preferred wave size", wave.preferred
    if entry.group_shared_limit is not None:
        yield "groupshared limit", entry.group_shared_limit
    if entry.kind in _TAKE_PAYLOAD:
        yield "payload size", entry.payload_size
    if entry.kind in (ShaderKind.AnyHit, ShaderKind.ClosestHit):
        yield "attribute size", entry.attribute_size
    yield from _stage_properties(entry)


def _stage_properties(entry: Entry) -> Iterator[Property]:
    match entry.kind:
        case ShaderKind.Callable:
            yield "parameter size", entry.payload_size
        case ShaderKind.Geometry:
            yield "input primitive", entry.geometry.input_primitive
            yield "output topology", entry.geometry.topology
            yield "max vertices", entry.geometry.max_vertex_count
            yield "instances", entry.geometry.instance_count
            yield "streams", ", ".join(str(bit) for bit in range(4) if entry.geometry.stream_mask >> bit & 1)
        case ShaderKind.Hull:
            if entry.hull.patch_constant_function is not None:
                yield "patch constant function", demangle(entry.hull.patch_constant_function.name)
            yield "domain", entry.hull.domain
            yield "input control points", entry.hull.input_control_points
            yield "output control points", entry.hull.output_control_points
            yield "partitioning", entry.hull.partitioning
            yield "output primitive", entry.hull.output_primitive
            yield "max tessellation factor", f"{entry.hull.max_tess_factor:g}"
        case ShaderKind.Domain:
            yield "domain", entry.domain.domain
            yield "input control points", entry.domain.input_control_points
        case ShaderKind.Mesh:
            yield "output topology", entry.mesh.topology
            yield "max vertices", entry.mesh.max_vertex_count
            yield "max primitives", entry.mesh.max_primitive_count
        case ShaderKind.Node:
            yield from _node_properties(entry.node)


def _node_properties(node: NodeState) -> Iterator[Property]:
    yield "launch", node.launch
    yield "node id", _node_id(node.id)
    if node.is_program_entry:
        yield "program entry", "yes"
    if any(node.dispatch_grid):
        yield "dispatch grid", _triple(node.dispatch_grid)
    if any(node.max_dispatch_grid):
        yield "max dispatch grid", _triple(node.max_dispatch_grid)
    if node.max_recursion_depth:
        yield "max recursion depth", node.max_recursion_depth
    if node.shares_input_of.name:
        yield "shares input of", _node_id(node.shares_input_of)
    if node.local_root_table_index >= 0:
        yield "local root table index", node.local_root_table_index
    for port in node.inputs:
        yield "input", _port(port)
    for port in node.outputs:
        yield "output", f"{_node_id(port.output_id)}: {_port(port)}"


def _port(port: NodePort) -> str:
    limit = f", at most {port.max_records}" if port.max_records else ""
    return f"{port.kind.label} of {port.record_size} bytes{limit}"


def _node_id(node: NodeId) -> str:
    return f"{node.name}[{node.array_index}]" if node.array_index else node.name


def _triple(numbers: Triple) -> str:
    return " x ".join(map(str, numbers))
