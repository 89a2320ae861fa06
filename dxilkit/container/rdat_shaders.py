"""RDAT's records of one entry point: those of work graph nodes, and the experimental ones of other stages."""

# ruff: noqa: RUF009 - `stored` declares a field, as `dataclasses.field` does.

from dataclasses import dataclass

from dxilkit.container.rdat_tables import NUMBER, STRING, Codec, Record, array, inline, number, reference, stored
from dxilkit.spec.enums import (
    ComponentType,
    InputPrimitive,
    InterpolationMode,
    MeshOutputTopology,
    NodeIOFlags,
    NodeIOKind,
    NodeLaunchType,
    OpenEnum,
    PrimitiveTopology,
    SemanticKind,
    ShaderKind,
    TessellatorDomain,
    TessellatorOutputPrimitive,
)

_NUMBERS = array(NUMBER)


class NodeAttributeKind(OpenEnum):
    ID = 1
    NumThreads = 2
    ShareInputOf = 3
    DispatchGrid = 4
    MaxRecursionDepth = 5
    LocalRootArgumentsTableIndex = 6
    MaxDispatchGrid = 7


class PortAttributeKind(OpenEnum):
    OutputID = 1
    MaxRecords = 2
    MaxRecordsSharedWith = 3
    RecordSizeInBytes = 4
    RecordDispatchGrid = 5
    OutputArraySize = 6
    AllowSparseNodes = 7
    RecordAlignmentInBytes = 8


@dataclass(frozen=True)
class NodeName(Record):
    TABLE, SIZE = 7, 8
    name: str = stored(0, STRING)
    index: int = stored(4)


@dataclass(frozen=True)
class GridField(Record):
    SIZE = 4
    offset: int = stored(0, bits=16)
    components: int = stored(2, bits=2)
    type: ComponentType = stored(2, number(ComponentType), bits=14, shift=2)


@dataclass(frozen=True)
class PortAttribute(Record):
    TABLE, SIZE = 8, 8
    kind: PortAttributeKind = stored(0, number(PortAttributeKind))
    value: NodeName | GridField | int | None = stored(
        4, {PortAttributeKind.OutputID: reference(NodeName), PortAttributeKind.RecordDispatchGrid: inline(GridField)}
    )

    @property
    def label(self) -> str:
        return self.kind.label


@dataclass(frozen=True)
class NodeAttribute(Record):
    TABLE, SIZE = 9, 8
    kind: NodeAttributeKind = stored(0, number(NodeAttributeKind))
    value: NodeName | tuple[int, ...] | int | None = stored(
        4,
        {
            NodeAttributeKind.ID: reference(NodeName),
            NodeAttributeKind.ShareInputOf: reference(NodeName),
            NodeAttributeKind.NumThreads: _NUMBERS,
            NodeAttributeKind.DispatchGrid: _NUMBERS,
            NodeAttributeKind.MaxDispatchGrid: _NUMBERS,
        },
    )

    @property
    def label(self) -> str:
        return self.kind.label


@dataclass(frozen=True)
class Port(Record):
    """`kind` is the low bits of `flags`, by name."""

    TABLE, SIZE = 10, 8
    kind: NodeIOKind = stored(0, number(NodeIOKind), bits=7)
    flags: NodeIOFlags = stored(0, number(NodeIOFlags))
    attributes: tuple[PortAttribute | None, ...] = stored(4, array(reference(PortAttribute)))


@dataclass(frozen=True)
class NodeShader(Record):
    TABLE, SIZE = 11, 20
    launch: NodeLaunchType = stored(0, number(NodeLaunchType))
    group_shared_bytes: int = stored(4)
    attributes: tuple[NodeAttribute | None, ...] = stored(8, array(reference(NodeAttribute)))
    inputs: tuple[Port | None, ...] = stored(16, array(reference(Port)))
    outputs: tuple[Port | None, ...] = stored(12, array(reference(Port)))


_ROW = Codec(lambda _, raw: None if raw == 0xFF else raw, lambda _, row: 0xFF if row is None else row)
_COLUMNS = Codec(lambda _, raw: raw + 1, lambda _, columns: columns - 1)


@dataclass(frozen=True)
class ElementRecord(Record):
    TABLE, SIZE = 13, 16
    semantic: str = stored(0, STRING)
    semantic_indices: tuple[int, ...] = stored(4, _NUMBERS)
    system_value: SemanticKind = stored(8, number(SemanticKind), bits=8)
    type: ComponentType = stored(9, number(ComponentType), bits=8)
    interpolation: InterpolationMode = stored(10, number(InterpolationMode), bits=8)
    start_row: int | None = stored(11, _ROW, bits=8)
    columns: int = stored(12, _COLUMNS, bits=2)
    start_column: int = stored(12, bits=2, shift=2)
    stream: int = stored(12, bits=2, shift=4)
    usage_mask: int = stored(13, bits=4)
    dynamic_mask: int = stored(13, bits=4, shift=4)


Elements = tuple[ElementRecord | None, ...]
_ELEMENTS = array(reference(ElementRecord))


# The gaps in these records are kept for dependency masks, which no compiler fills in.
@dataclass(frozen=True)
class VertexShader(Record):
    TABLE, SIZE = 14, 16
    inputs: Elements = stored(0, _ELEMENTS)
    outputs: Elements = stored(4, _ELEMENTS)


@dataclass(frozen=True)
class PixelShader(Record):
    TABLE, SIZE = 15, 8
    inputs: Elements = stored(0, _ELEMENTS)
    outputs: Elements = stored(4, _ELEMENTS)


@dataclass(frozen=True)
class HullShader(Record):
    TABLE, SIZE = 16, 48
    inputs: Elements = stored(0, _ELEMENTS)
    outputs: Elements = stored(4, _ELEMENTS)
    patch_constants: Elements = stored(8, _ELEMENTS)
    input_control_points: int = stored(44, bits=8)
    output_control_points: int = stored(45, bits=8)
    domain: TessellatorDomain = stored(46, number(TessellatorDomain), bits=8)
    output_primitive: TessellatorOutputPrimitive = stored(47, number(TessellatorOutputPrimitive), bits=8)


@dataclass(frozen=True)
class DomainShader(Record):
    TABLE, SIZE = 17, 40
    inputs: Elements = stored(0, _ELEMENTS)
    outputs: Elements = stored(4, _ELEMENTS)
    patch_constants: Elements = stored(8, _ELEMENTS)
    input_control_points: int = stored(36, bits=8)
    domain: TessellatorDomain = stored(37, number(TessellatorDomain), bits=8)


@dataclass(frozen=True)
class GeometryShader(Record):
    TABLE, SIZE = 18, 28
    inputs: Elements = stored(0, _ELEMENTS)
    outputs: Elements = stored(4, _ELEMENTS)
    input_primitive: InputPrimitive = stored(24, number(InputPrimitive), bits=8)
    output_topology: PrimitiveTopology = stored(25, number(PrimitiveTopology), bits=8)
    max_vertex_count: int = stored(26, bits=8)
    stream_mask: int = stored(27, bits=8)


@dataclass(frozen=True)
class MeshShader(Record):
    TABLE, SIZE = 20, 48
    outputs: Elements = stored(0, _ELEMENTS)
    primitives: Elements = stored(4, _ELEMENTS)
    thread_group: tuple[int, ...] = stored(24, _NUMBERS)
    group_shared_bytes: int = stored(28)
    payload_size: int = stored(36)
    max_vertices: int = stored(40, bits=16)
    max_primitives: int = stored(42, bits=16)
    topology: MeshOutputTopology = stored(44, number(MeshOutputTopology), bits=8)


@dataclass(frozen=True)
class ComputeShader(Record):
    TABLE, SIZE = 19, 8
    thread_group: tuple[int, ...] = stored(0, _NUMBERS)
    group_shared_bytes: int = stored(4)


@dataclass(frozen=True)
class AmplificationShader(Record):
    TABLE, SIZE = 21, 12
    thread_group: tuple[int, ...] = stored(0, _NUMBERS)
    group_shared_bytes: int = stored(4)
    payload_size: int = stored(8)


SHADER_RECORDS: dict[ShaderKind, type[Record]] = {
    ShaderKind.Node: NodeShader,
    ShaderKind.Vertex: VertexShader,
    ShaderKind.Pixel: PixelShader,
    ShaderKind.Hull: HullShader,
    ShaderKind.Domain: DomainShader,
    ShaderKind.Geometry: GeometryShader,
    ShaderKind.Compute: ComputeShader,
    ShaderKind.Mesh: MeshShader,
    ShaderKind.Amplification: AmplificationShader,
}
# The order in which their tables are stored.
SHADER_TABLES = (
    *(kind.TABLE for kind in (NodeName, NodeAttribute, PortAttribute, Port, NodeShader, ElementRecord)),
    *range(VertexShader.TABLE, AmplificationShader.TABLE + 1),
)
