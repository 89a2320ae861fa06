"""Entry points and the properties of each stage. Numbers are raw and unsigned."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from dxilkit.dxil.demangle import demangle
from dxilkit.dxil.model_signatures import Signature
from dxilkit.ir.metadata import MDTuple
from dxilkit.ir.module import Function
from dxilkit.spec.enums import (
    ComponentType,
    InputPrimitive,
    MeshOutputTopology,
    NodeIOFlags,
    NodeIOKind,
    NodeLaunchType,
    PrimitiveTopology,
    ShaderKind,
    SignatureKind,
    TessellatorDomain,
    TessellatorOutputPrimitive,
    TessellatorPartitioning,
)
from dxilkit.spec.shader_models import stage_name, stage_title

Triple: TypeAlias = tuple[int, int, int]


@dataclass(slots=True)
class GeometryState:
    input_primitive: InputPrimitive = InputPrimitive.Undefined
    max_vertex_count: int = 0
    stream_mask: int = 0
    topology: PrimitiveTopology = PrimitiveTopology.Undefined
    instance_count: int = 0


@dataclass(slots=True)
class HullState:
    patch_constant_function: Function | None = None
    input_control_points: int = 0
    output_control_points: int = 0
    domain: TessellatorDomain = TessellatorDomain.Undefined
    partitioning: TessellatorPartitioning = TessellatorPartitioning.Undefined
    output_primitive: TessellatorOutputPrimitive = TessellatorOutputPrimitive.Undefined
    max_tess_factor: float = 0.0


@dataclass(slots=True)
class DomainState:
    domain: TessellatorDomain = TessellatorDomain.Undefined
    input_control_points: int = 0


@dataclass(slots=True)
class MeshState:
    max_vertex_count: int = 0
    max_primitive_count: int = 0
    topology: MeshOutputTopology = MeshOutputTopology.Undefined


class WaveSize(NamedTuple):
    """`maximum` and `preferred` are 0 when unstated; a lone size is `minimum`."""

    minimum: int = 0
    maximum: int = 0
    preferred: int = 0


class WaveSizeRecord(NamedTuple):
    """A wave size property as it was written; None stands for an operand that is not an integer."""

    is_range: bool
    numbers: tuple[int | None, ...]


class NodeId(NamedTuple):
    name: str = ""
    array_index: int = 0


class DispatchGridField(NamedTuple):
    """Where `SV_DispatchGrid` lies in a record; no components means that there is none."""

    offset: int = 0
    component_type: ComponentType = ComponentType.Invalid
    components: int = 0


@dataclass(slots=True)
class NodePort:
    """An input or output of a work graph node."""

    flags: NodeIOFlags = field(default_factory=lambda: NodeIOFlags(0))
    record_size: int = 0
    record_alignment: int = 0
    dispatch_grid: DispatchGridField = field(default_factory=DispatchGridField)
    output_id: NodeId = field(default_factory=NodeId)
    max_records: int = 0
    max_records_shared_with: int = -1
    array_size: int = 0
    allows_sparse_nodes: bool = False

    @property
    def kind(self) -> NodeIOKind:
        return NodeIOKind(int(self.flags) & 0x7F)


@dataclass(slots=True)
class NodeState:
    launch: NodeLaunchType = NodeLaunchType.Invalid
    is_program_entry: bool = False
    id: NodeId = field(default_factory=NodeId)
    shares_input_of: NodeId = field(default_factory=NodeId)
    local_root_table_index: int = -1
    dispatch_grid: Triple = (0, 0, 0)
    max_dispatch_grid: Triple = (0, 0, 0)
    max_recursion_depth: int = 0
    inputs: list[NodePort] = field(default_factory=list)
    outputs: list[NodePort] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Entry:
    """Every stage's state is present, zeroed where the metadata has none; `tags` says which properties it had.

    `payload_size` is a mesh or amplification shader's payload, a ray payload, or a callable's parameter.
    """

    name: str
    function: Function | None
    kind: ShaderKind
    inputs: Signature = field(default_factory=lambda: Signature(SignatureKind.Input))
    outputs: Signature = field(default_factory=lambda: Signature(SignatureKind.Output))
    # Patch constants of a hull or domain shader, or a mesh shader's per-primitive outputs.
    patch_constants: Signature = field(default_factory=lambda: Signature(SignatureKind.PatchConstOrPrim))
    flags: int = 0
    thread_group: Triple = (0, 0, 0)
    wave_size: WaveSize = field(default_factory=WaveSize)
    wave_size_records: list[WaveSizeRecord] = field(default_factory=list)
    group_shared_limit: int | None = None
    payload_size: int = 0
    attribute_size: int = 0
    geometry: GeometryState = field(default_factory=GeometryState)
    hull: HullState = field(default_factory=HullState)
    domain: DomainState = field(default_factory=DomainState)
    mesh: MeshState = field(default_factory=MeshState)
    node: NodeState = field(default_factory=NodeState)
    root_signature: bytes = b""
    tags: list[int] = field(default_factory=list)
    record: MDTuple | None = None
    # By tag: the property's own tuple, or the list that holds its number.
    property_nodes: dict[int, MDTuple] = field(default_factory=dict)

    @property
    def stage(self) -> str:
        return stage_name(self.kind)

    @property
    def is_node(self) -> bool:
        return self.kind == ShaderKind.Node or self.node.launch != NodeLaunchType.Invalid

    @property
    def title(self) -> str:
        """For sentences: `pixel shader 'main'`."""
        return f"{stage_title(self.kind)} '{demangle(self.name or (self.function.name if self.function else ''))}'"

    @property
    def signatures(self) -> tuple[Signature, Signature, Signature]:
        return self.inputs, self.outputs, self.patch_constants
