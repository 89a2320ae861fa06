"""What PSV0 tells the runtime, so that it can check a pipeline without reading bitcode."""

from dataclasses import dataclass, field
from typing import Literal

from dxilkit.container.signature import RegisterType
from dxilkit.spec.enums import (
    InputPrimitive,
    InterpolationMode,
    MeshOutputTopology,
    OpenEnum,
    OpenFlag,
    PrimitiveTopology,
    ResourceKind,
    SemanticKind,
    ShaderKind,
    TessellatorDomain,
    TessellatorOutputPrimitive,
)

# The size of the runtime record in each version of the part.
INFO_SIZES = (24, 36, 48, 52, 56)
ELEMENT_SIZE = 16


def binding_size(version: int) -> int:
    return 24 if version >= 2 else 16


@dataclass(frozen=True)
class VertexInfo:
    writes_position: bool


@dataclass(frozen=True)
class HullInfo:
    input_control_points: int
    output_control_points: int
    domain: TessellatorDomain
    output_primitive: TessellatorOutputPrimitive


@dataclass(frozen=True)
class DomainInfo:
    input_control_points: int
    writes_position: bool
    domain: TessellatorDomain


@dataclass(frozen=True)
class GeometryInfo:
    input_primitive: InputPrimitive
    output_topology: PrimitiveTopology
    stream_mask: int
    writes_position: bool


@dataclass(frozen=True)
class PixelInfo:
    writes_depth: bool
    runs_per_sample: bool


@dataclass(frozen=True)
class MeshInfo:
    group_shared_bytes: int
    group_shared_bytes_per_view: int
    payload_size: int
    max_vertices: int
    max_primitives: int


@dataclass(frozen=True)
class AmplificationInfo:
    payload_size: int


StageInfo = VertexInfo | HullInfo | DomainInfo | GeometryInfo | PixelInfo | MeshInfo | AmplificationInfo


class BindingType(OpenEnum):
    Invalid = 0
    Sampler = 1
    CBV = 2
    SRVTyped = 3
    SRVRaw = 4
    SRVStructured = 5
    UAVTyped = 6
    UAVRaw = 7
    UAVStructured = 8
    UAVStructuredWithCounter = 9


class BindingFlag(OpenFlag):
    UsedByAtomic64 = 1


@dataclass(frozen=True)
class Binding:
    """`kind` and `flags` are None before version 2."""

    type: BindingType
    space: int
    first_register: int
    last_register: int
    kind: ResourceKind | None = None
    flags: BindingFlag | None = None

    @property
    def label(self) -> str:
        return f"{self.type.label} at register {self.first_register} in space {self.space}"


@dataclass(frozen=True)
class Element:
    """A signature element. A system value has no `semantic`; an element that is not packed has no start."""

    semantic: str
    semantic_indices: tuple[int, ...]
    system_value: SemanticKind
    type: RegisterType
    interpolation: InterpolationMode
    start_row: int | None
    start_column: int | None
    columns: int
    dynamic_mask: int
    stream: int

    @property
    def label(self) -> str:
        index = self.semantic_indices[0] if self.semantic_indices else 0
        return f"{self.semantic or self.system_value.label}{index or ''}"


@dataclass(frozen=True)
class Dependency:
    """Bit `4 * row + column` of `masks[n]` is set if that component of `target` depends on component n of `source`."""

    source: Literal["view id", "input", "patch constant"]
    target: Literal["output", "patch constant", "primitive"]
    stream: int
    masks: tuple[int, ...]

    @property
    def label(self) -> str:
        return f"{self.source} to {self.target}" + (f" of stream {self.stream}" if self.stream else "")


@dataclass
class Storage:
    """How a part that was read is laid out. The validator is strict about this too."""

    info: bytes = b""
    binding_size: int | None = None
    element_size: int | None = None
    # Each element's record without its two table offsets.
    element_tails: list[bytes] = field(default_factory=list)
    unused_strings: list[str] = field(default_factory=list)
    unused_indices: list[int] = field(default_factory=list)
    trailing_bytes: int = 0


@dataclass
class PipelineState:
    """A field is None where the part's version or stage lacks it. `faults` lists references that lead nowhere."""

    version: int
    stage: ShaderKind
    stage_info: StageInfo | None = None
    min_wave_lanes: int = 0
    max_wave_lanes: int = 0xFFFFFFFF
    uses_view_id: bool | None = None
    max_vertex_count: int | None = None
    mesh_topology: MeshOutputTopology | None = None
    input_rows: int | None = None
    output_rows: tuple[int, ...] | None = None
    patch_constant_rows: int | None = None
    thread_group: tuple[int, ...] | None = None
    entry_name: str | None = None
    group_shared_bytes: int | None = None
    bindings: tuple[Binding, ...] = ()
    inputs: tuple[Element, ...] = ()
    outputs: tuple[Element, ...] = ()
    patch_constants: tuple[Element, ...] = ()
    dependencies: tuple[Dependency, ...] = ()
    faults: tuple[str, ...] = ()
    storage: Storage = field(default_factory=Storage, repr=False, compare=False)
