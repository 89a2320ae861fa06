"""RDAT: what the runtime needs to know of a library's resources, functions and subobjects."""

# ruff: noqa: RUF009 - `stored` declares a field, as `dataclasses.field` does.

from collections.abc import Iterable
from dataclasses import dataclass

from dxilkit.container.cursor import Cursor
from dxilkit.container.rdat_shaders import SHADER_RECORDS, SHADER_TABLES
from dxilkit.container.rdat_tables import (
    ARRAYS,
    BYTES,
    NOTHING,
    RAW_BYTES,
    STRING,
    STRINGS,
    Codec,
    Record,
    TableReader,
    TableWriter,
    array,
    inline,
    number,
    reference,
    stored,
)
from dxilkit.spec.enums import (
    HitGroupType,
    OpenFlag,
    RaytracingPipelineFlags,
    ResourceClass,
    ResourceKind,
    ShaderKind,
    StateObjectFlags,
    SubobjectKind,
)
from dxilkit.spec.flags import Feature

# From validator 1.8 a function's record also has a wave size, flags and a shader record.
LONG_FUNCTION_SIZE = 52


class ResourceFlag(OpenFlag):
    GloballyCoherent = 0x1
    Counter = 0x2
    RasterizerOrdered = 0x4
    DynamicIndexing = 0x8
    Atomics64 = 0x10
    ReorderCoherent = 0x20


class EntryFlag(OpenFlag):
    NodeProgramEntry = 0x1
    OutputPositionPresent = 0x2
    DepthOutput = 0x4
    SampleFrequency = 0x8
    UsesViewID = 0x10


class StageFlag(OpenFlag):
    Pixel = 0x1
    Vertex = 0x2
    Geometry = 0x4
    Hull = 0x8
    Domain = 0x10
    Compute = 0x20
    Library = 0x40
    RayGeneration = 0x80
    Intersection = 0x100
    AnyHit = 0x200
    ClosestHit = 0x400
    Miss = 0x800
    Callable = 0x1000
    Mesh = 0x2000
    Amplification = 0x4000
    Node = 0x8000


@dataclass(frozen=True)
class ResourceRecord(Record):
    TABLE, SIZE = 3, 32
    name: str = stored(24, STRING)
    resource_class: ResourceClass = stored(0, number(ResourceClass))
    kind: ResourceKind = stored(4, number(ResourceKind))
    id: int = stored(8)
    space: int = stored(12)
    first_register: int = stored(16)
    last_register: int = stored(20)
    flags: ResourceFlag = stored(28, number(ResourceFlag))

    @property
    def label(self) -> str:
        return self.name


@dataclass(frozen=True)
class ResourceUse:
    """`index` counts in `RuntimeData.resources`."""

    name: str
    index: int

    @property
    def label(self) -> str:
        return self.name


_USE = Codec(lambda reader, raw: ResourceUse(reader.record(ResourceRecord, raw).name, raw), lambda _, use: use.index)
_MODEL = Codec(lambda _, raw: (raw >> 4, raw & 0xF), lambda _, model: model[0] << 4 | model[1])
_SHADERS = {kind: reference(record, is_optional=kind != ShaderKind.Node) for kind, record in SHADER_RECORDS.items()}


@dataclass(frozen=True)
class FunctionRecord(Record):
    """`dependencies` are the functions that it calls and that another library must define."""

    TABLE, SIZE = 4, 44
    name: str = stored(0, STRING)
    unmangled_name: str = stored(4, STRING)
    kind: ShaderKind = stored(16, number(ShaderKind))
    resources: tuple[ResourceUse, ...] = stored(8, array(_USE, null_when_empty=True))
    dependencies: tuple[str, ...] = stored(12, array(STRING, null_when_empty=True))
    payload_size: int = stored(20)
    attribute_size: int = stored(24)
    features: Feature = stored(28, number(Feature), bits=64)
    stages: StageFlag = stored(36, number(StageFlag))
    min_shader_model: tuple[int, int] = stored(40, _MODEL, bits=16)
    target_kind: ShaderKind = stored(42, number(ShaderKind), bits=16)
    min_wave_lanes: int | None = stored(44, bits=8)
    max_wave_lanes: int | None = stored(45, bits=8)
    flags: EntryFlag | None = stored(46, number(EntryFlag), bits=16)
    shader: Record | None = stored(48, _SHADERS, otherwise=NOTHING)

    @property
    def label(self) -> str:
        return self.unmangled_name


@dataclass(frozen=True)
class StateObjectConfig(Record):
    SIZE = 4
    flags: StateObjectFlags = stored(0, number(StateObjectFlags))


@dataclass(frozen=True)
class RootSignatureData(Record):
    SIZE = 8
    data: bytes = stored(0, BYTES, bits=64)


@dataclass(frozen=True)
class Association(Record):
    SIZE = 8
    subobject: str = stored(0, STRING)
    exports: tuple[str, ...] = stored(4, array(STRING))


@dataclass(frozen=True)
class ShaderConfig(Record):
    SIZE = 8
    max_payload_size: int = stored(0)
    max_attribute_size: int = stored(4)


@dataclass(frozen=True)
class PipelineConfig(Record):
    SIZE = 4
    max_recursion_depth: int = stored(0)


@dataclass(frozen=True)
class PipelineConfig1(Record):
    SIZE = 8
    max_recursion_depth: int = stored(0)
    flags: RaytracingPipelineFlags = stored(4, number(RaytracingPipelineFlags))


@dataclass(frozen=True)
class HitGroup(Record):
    SIZE = 16
    type: HitGroupType = stored(0, number(HitGroupType))
    any_hit: str = stored(4, STRING)
    closest_hit: str = stored(8, STRING)
    intersection: str = stored(12, STRING)


_SUBOBJECT_CONTENTS = {
    SubobjectKind.StateObjectConfig: inline(StateObjectConfig),
    SubobjectKind.GlobalRootSignature: inline(RootSignatureData),
    SubobjectKind.LocalRootSignature: inline(RootSignatureData),
    SubobjectKind.SubobjectToExportsAssociation: inline(Association),
    SubobjectKind.RaytracingShaderConfig: inline(ShaderConfig),
    SubobjectKind.RaytracingPipelineConfig: inline(PipelineConfig),
    SubobjectKind.HitGroup: inline(HitGroup),
    SubobjectKind.RaytracingPipelineConfig1: inline(PipelineConfig1),
}


@dataclass(frozen=True)
class SubobjectRecord(Record):
    TABLE, SIZE = 6, 24
    name: str = stored(4, STRING)
    kind: SubobjectKind = stored(0, number(SubobjectKind))
    content: Record | int = stored(8, _SUBOBJECT_CONTENTS, bits=128)

    @property
    def label(self) -> str:
        return self.name


@dataclass(frozen=True)
class RuntimeData:
    function_record_size: int
    resources: tuple[ResourceRecord, ...]
    functions: tuple[FunctionRecord, ...]
    subobjects: tuple[SubobjectRecord, ...]


def read_runtime_data(data: bytes, offset: int | None = 0) -> RuntimeData:
    reader = TableReader(Cursor(data, "RDAT", offset))
    return RuntimeData(
        function_record_size=reader.shape(FunctionRecord)[1],
        resources=reader.records(ResourceRecord),
        functions=reader.records(FunctionRecord),
        subobjects=reader.records(SubobjectRecord),
    )


def read_subobjects(data: bytes) -> tuple[SubobjectRecord, ...]:
    return TableReader(Cursor(data, "RDAT")).records(SubobjectRecord)


def write_runtime_data(runtime_data: RuntimeData, imports: Iterable[str], *, shares_records: bool) -> bytes:
    """`imports` are the functions' dependencies, in the order in which their names are stored."""
    writer = TableWriter({FunctionRecord: runtime_data.function_record_size})
    for resource in runtime_data.resources:
        writer.record(resource, may_share=shares_records)
    for name in imports:
        writer.string(name)
    for record in (*runtime_data.functions, *runtime_data.subobjects):
        writer.record(record, may_share=shares_records)
    first = (STRINGS, ResourceRecord.TABLE, FunctionRecord.TABLE, ARRAYS, RAW_BYTES, SubobjectRecord.TABLE)
    return writer.finish((*first, *SHADER_TABLES))
