"""RDAT's record of one entry point."""

from collections.abc import Iterator

from dxilkit.container import rdat_shaders as records
from dxilkit.container.rdat import EntryFlag
from dxilkit.container.rdat_shaders import NodeAttribute, NodeAttributeKind, PortAttribute, PortAttributeKind
from dxilkit.container.rdat_tables import Record
from dxilkit.dxil.derive.facts import runs_per_sample, writes_depth, writes_position
from dxilkit.dxil.model_entries import Entry, NodePort
from dxilkit.dxil.model_signatures import SignatureElement
from dxilkit.spec.enums import NodeIOFlags, PrimitiveTopology, ShaderKind


def is_node(entry: Entry) -> bool:
    return entry.kind == ShaderKind.Node or bool(entry.node.launch)


def node_record(entry: Entry, group_shared_bytes: int) -> records.NodeShader:
    return records.NodeShader(
        launch=entry.node.launch,
        group_shared_bytes=group_shared_bytes,
        attributes=tuple(_node_attributes(entry)),
        inputs=tuple(map(_port, entry.node.inputs)),
        outputs=tuple(map(_port, entry.node.outputs)),
    )


def _node_attributes(entry: Entry) -> Iterator[NodeAttribute]:
    node = entry.node
    if node.id.name:
        yield NodeAttribute(NodeAttributeKind.ID, records.NodeName(*node.id))
    if any(entry.thread_group):
        yield NodeAttribute(NodeAttributeKind.NumThreads, entry.thread_group)
    if 0 <= node.local_root_table_index < 1 << 31:
        yield NodeAttribute(NodeAttributeKind.LocalRootArgumentsTableIndex, node.local_root_table_index)
    if node.shares_input_of.name:
        yield NodeAttribute(NodeAttributeKind.ShareInputOf, records.NodeName(*node.shares_input_of))
    if any(node.dispatch_grid):
        yield NodeAttribute(NodeAttributeKind.DispatchGrid, node.dispatch_grid)
    if node.max_recursion_depth:
        yield NodeAttribute(NodeAttributeKind.MaxRecursionDepth, node.max_recursion_depth)
    if any(node.max_dispatch_grid):
        yield NodeAttribute(NodeAttributeKind.MaxDispatchGrid, node.max_dispatch_grid)


def _port(port: NodePort) -> records.Port:
    return records.Port(port.kind, port.flags, (*_connection_attributes(port), *_record_attributes(port)))


def _connection_attributes(port: NodePort) -> Iterator[PortAttribute]:
    is_output = port.flags & (NodeIOFlags.Output | NodeIOFlags.ThreadRecord | NodeIOFlags.GroupRecord)
    if is_output == NodeIOFlags.Output:
        yield PortAttribute(PortAttributeKind.OutputID, records.NodeName(*port.output_id))
        yield PortAttribute(PortAttributeKind.OutputArraySize, port.array_size)
        if port.max_records:
            yield PortAttribute(PortAttributeKind.MaxRecords, port.max_records)
        elif 0 <= port.max_records_shared_with < 1 << 31:
            yield PortAttribute(PortAttributeKind.MaxRecordsSharedWith, port.max_records_shared_with)
        if port.allows_sparse_nodes:
            yield PortAttribute(PortAttributeKind.AllowSparseNodes, 1)
    elif port.flags & NodeIOFlags.Input and port.max_records:
        yield PortAttribute(PortAttributeKind.MaxRecords, port.max_records)


def _record_attributes(port: NodePort) -> Iterator[PortAttribute]:
    if not port.record_size:
        return
    yield PortAttribute(PortAttributeKind.RecordSizeInBytes, port.record_size)
    if (grid := port.dispatch_grid).component_type:
        field = records.GridField(grid.offset, grid.components, grid.component_type)
        yield PortAttribute(PortAttributeKind.RecordDispatchGrid, field)
    if port.record_alignment:
        yield PortAttribute(PortAttributeKind.RecordAlignmentInBytes, port.record_alignment)


def experimental_flags(entry: Entry) -> EntryFlag:
    if entry.kind == ShaderKind.Pixel:
        return EntryFlag(
            EntryFlag.SampleFrequency * runs_per_sample(entry) | EntryFlag.DepthOutput * writes_depth(entry)
        )
    feeds_rasterizer = entry.stage in ("vs", "gs", "ds", "ms")
    return EntryFlag(EntryFlag.OutputPositionPresent * (feeds_rasterizer and writes_position(entry)))


def experimental_record(entry: Entry, group_shared_bytes: int) -> Record | None:
    """What only a library without a validator version says of its other stages."""
    inputs, outputs, third = (tuple(map(_element, signature.elements)) for signature in entry.signatures)
    hull, domain, geometry, mesh = entry.hull, entry.domain, entry.geometry, entry.mesh
    group = entry.thread_group, group_shared_bytes
    match entry.kind:
        case ShaderKind.Vertex:
            return records.VertexShader(inputs, outputs)
        case ShaderKind.Pixel:
            return records.PixelShader(inputs, outputs)
        case ShaderKind.Hull:
            points = hull.input_control_points, hull.output_control_points
            return records.HullShader(inputs, outputs, third, *points, hull.domain, hull.output_primitive)
        case ShaderKind.Domain:
            return records.DomainShader(inputs, outputs, third, domain.input_control_points, domain.domain)
        case ShaderKind.Geometry:
            topology = geometry.topology if geometry.stream_mask & 1 else PrimitiveTopology.Undefined
            streams = sum({1 << (element.stream & 7) for element in entry.outputs.elements})
            primitive, vertices = geometry.input_primitive, geometry.max_vertex_count
            return records.GeometryShader(inputs, outputs, primitive, topology, vertices, streams)
        case ShaderKind.Compute:
            return records.ComputeShader(*group)
        case ShaderKind.Mesh:
            limits = mesh.max_vertex_count, mesh.max_primitive_count
            return records.MeshShader(outputs, third, *group, entry.payload_size, *limits, mesh.topology)
        case ShaderKind.Amplification:
            return records.AmplificationShader(*group, entry.payload_size)
    return None


def _element(element: SignatureElement) -> records.ElementRecord:
    return records.ElementRecord(
        semantic=element.canonical_name,
        semantic_indices=element.semantic_indices,
        system_value=element.kind,
        type=element.component_type,
        interpolation=element.interpolation,
        start_row=element.start_row if element.is_allocated else None,
        columns=element.columns,
        start_column=element.start_column & 3,
        stream=element.stream,
        usage_mask=element.usage_mask,
        dynamic_mask=element.dynamic_mask,
    )
