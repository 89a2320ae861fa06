"""DXIL's enumerations, under the names that its specification uses.

A file may hold any number, so `ResourceKind(99)` works too: it has `is_known` false and the label `unknown (99)`.
"""

from enum import IntEnum, IntFlag
from typing import Self


class OpenEnum(IntEnum):
    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        if not isinstance(value, int):
            return None
        member = int.__new__(cls, value)
        member._name_ = f"unknown ({value})"
        member._value_ = value
        return member

    @property
    def is_known(self) -> bool:
        return self._name_ in type(self)._member_map_

    @property
    def label(self) -> str:
        return self._name_

    def __reduce_ex__(self, protocol: object) -> tuple[type[Self], tuple[int]]:
        return type(self), (self._value_,)


class OpenFlag(IntFlag):
    @property
    def label(self) -> str:
        """`A | B | 0x80`, where the number holds the bits that have no name."""
        named = [member for member in type(self) if member & self]
        rest = int(self) - sum(named)
        return " | ".join([*(str(member.name) for member in named), *([hex(rest)] if rest else [])]) or "None"


class ShaderKind(OpenEnum):
    Pixel = 0
    Vertex = 1
    Geometry = 2
    Hull = 3
    Domain = 4
    Compute = 5
    Library = 6
    RayGeneration = 7
    Intersection = 8
    AnyHit = 9
    ClosestHit = 10
    Miss = 11
    Callable = 12
    Mesh = 13
    Amplification = 14
    Node = 15
    Invalid = 16


class ComponentType(OpenEnum):
    Invalid = 0
    I1 = 1
    I16 = 2
    U16 = 3
    I32 = 4
    U32 = 5
    I64 = 6
    U64 = 7
    F16 = 8
    F32 = 9
    F64 = 10
    SNormF16 = 11
    UNormF16 = 12
    SNormF32 = 13
    UNormF32 = 14
    SNormF64 = 15
    UNormF64 = 16
    PackedS8x32 = 17
    PackedU8x32 = 18
    I8 = 19
    U8 = 20
    F8_E4M3FN = 21
    F8_E5M2 = 22

    @property
    def bits(self) -> int:
        """The width of one component, or 0 if the type is unknown."""
        return _COMPONENTS.get(self, ("", 0))[1]

    @property
    def is_float(self) -> bool:
        return ComponentType.F16 <= self <= ComponentType.UNormF64

    @property
    def is_integer(self) -> bool:
        """False for bool."""
        return ComponentType.I16 <= self <= ComponentType.U64 or ComponentType.PackedS8x32 <= self <= ComponentType.U8

    def hlsl_name(self, min_precision: bool = False) -> str:
        """`float`, `uint16_t`; with `min_precision`, 16-bit types are `min16uint` and so on."""
        name = _COMPONENTS.get(self, (self.label, 0))[0]
        if min_precision and self.bits == 16:
            return name.replace("half", "min16float") if self.is_float else "min16" + name.removesuffix("16_t")
        return name


_COMPONENTS = {
    ComponentType.I1: ("bool", 1),
    ComponentType.I16: ("int16_t", 16),
    ComponentType.U16: ("uint16_t", 16),
    ComponentType.I32: ("int", 32),
    ComponentType.U32: ("uint", 32),
    ComponentType.I64: ("int64_t", 64),
    ComponentType.U64: ("uint64_t", 64),
    ComponentType.F16: ("half", 16),
    ComponentType.F32: ("float", 32),
    ComponentType.F64: ("double", 64),
    ComponentType.SNormF16: ("snorm half", 16),
    ComponentType.UNormF16: ("unorm half", 16),
    ComponentType.SNormF32: ("snorm float", 32),
    ComponentType.UNormF32: ("unorm float", 32),
    ComponentType.SNormF64: ("snorm double", 64),
    ComponentType.UNormF64: ("unorm double", 64),
    ComponentType.PackedS8x32: ("int8_t4_packed", 32),
    ComponentType.PackedU8x32: ("uint8_t4_packed", 32),
    ComponentType.I8: ("int8_t", 8),
    ComponentType.U8: ("uint8_t", 8),
    ComponentType.F8_E4M3FN: ("fp8 e4m3", 8),
    ComponentType.F8_E5M2: ("fp8 e5m2", 8),
}


class InterpolationMode(OpenEnum):
    Undefined = 0
    Constant = 1
    Linear = 2
    LinearCentroid = 3
    LinearNoperspective = 4
    LinearNoperspectiveCentroid = 5
    LinearSample = 6
    LinearNoperspectiveSample = 7
    Invalid = 8

    @property
    def hlsl_name(self) -> str:
        """The modifiers that ask for this mode; "" for `Undefined`."""
        return _INTERPOLATION_WORDS[self] if 0 <= self < len(_INTERPOLATION_WORDS) else self.label


_INTERPOLATION_WORDS = (
    "",
    "nointerpolation",
    "linear",
    "centroid",
    "noperspective",
    "noperspective centroid",
    "sample",
    "noperspective sample",
)


class SignatureKind(OpenEnum):
    Invalid = 0
    Input = 1
    Output = 2
    PatchConstOrPrim = 3


class SemanticKind(OpenEnum):
    Arbitrary = 0
    VertexID = 1
    InstanceID = 2
    Position = 3
    RenderTargetArrayIndex = 4
    ViewPortArrayIndex = 5
    ClipDistance = 6
    CullDistance = 7
    OutputControlPointID = 8
    DomainLocation = 9
    PrimitiveID = 10
    GSInstanceID = 11
    SampleIndex = 12
    IsFrontFace = 13
    Coverage = 14
    InnerCoverage = 15
    Target = 16
    Depth = 17
    DepthLessEqual = 18
    DepthGreaterEqual = 19
    StencilRef = 20
    DispatchThreadID = 21
    GroupID = 22
    GroupIndex = 23
    GroupThreadID = 24
    TessFactor = 25
    InsideTessFactor = 26
    ViewID = 27
    Barycentrics = 28
    ShadingRate = 29
    CullPrimitive = 30
    StartVertexLocation = 31
    StartInstanceLocation = 32
    Invalid = 33


class SigPointKind(OpenEnum):
    """A place where values enter or leave a stage."""

    VSIn = 0
    VSOut = 1
    PCIn = 2
    HSIn = 3
    HSCPIn = 4
    HSCPOut = 5
    PCOut = 6
    DSIn = 7
    DSCPIn = 8
    DSOut = 9
    GSVIn = 10
    GSIn = 11
    GSOut = 12
    PSIn = 13
    PSOut = 14
    CSIn = 15
    MSIn = 16
    MSOut = 17
    MSPOut = 18
    ASIn = 19
    Invalid = 20


class Interpretation(OpenEnum):
    """How a semantic is treated at a signature point."""

    NA = 0
    SV = 1
    SGV = 2
    Arb = 3
    NotInSig = 4
    NotPacked = 5
    Target = 6
    TessFactor = 7
    Shadow = 8
    ClipCull = 9
    Invalid = 10


class ResourceClass(OpenEnum):
    SRV = 0
    UAV = 1
    CBV = 2
    Sampler = 3
    Invalid = 4

    @property
    def register_letter(self) -> str:
        return "tubs"[self] if 0 <= self < ResourceClass.Invalid else "?"


class ResourceKind(OpenEnum):
    Invalid = 0
    Texture1D = 1
    Texture2D = 2
    Texture2DMS = 3
    Texture3D = 4
    TextureCube = 5
    Texture1DArray = 6
    Texture2DArray = 7
    Texture2DMSArray = 8
    TextureCubeArray = 9
    TypedBuffer = 10
    RawBuffer = 11
    StructuredBuffer = 12
    CBuffer = 13
    Sampler = 14
    TBuffer = 15
    RTAccelerationStructure = 16
    FeedbackTexture2D = 17
    FeedbackTexture2DArray = 18

    @property
    def is_texture(self) -> bool:
        """Feedback textures are not counted."""
        return ResourceKind.Texture1D <= self <= ResourceKind.TextureCubeArray

    @property
    def is_typed(self) -> bool:
        return ResourceKind.Texture1D <= self <= ResourceKind.TypedBuffer

    @property
    def is_multisampled(self) -> bool:
        return self in (ResourceKind.Texture2DMS, ResourceKind.Texture2DMSArray)

    @property
    def is_cube(self) -> bool:
        return self in (ResourceKind.TextureCube, ResourceKind.TextureCubeArray)

    @property
    def is_feedback(self) -> bool:
        return self in (ResourceKind.FeedbackTexture2D, ResourceKind.FeedbackTexture2DArray)


class SamplerKind(OpenEnum):
    Default = 0
    Comparison = 1
    Mono = 2
    Invalid = 3


class SamplerFeedbackType(OpenEnum):
    MinMip = 0
    MipRegionUsed = 1


class MatrixOrientation(OpenEnum):
    Undefined = 0
    RowMajor = 1
    ColumnMajor = 2


class ParameterQualifier(OpenEnum):
    In = 0
    Out = 1
    Inout = 2
    InputPatch = 3
    OutputPatch = 4
    OutStream0 = 5
    OutStream1 = 6
    OutStream2 = 7
    OutStream3 = 8
    InputPrimitive = 9
    OutIndices = 10
    OutVertices = 11
    OutPrimitives = 12
    InPayload = 13
    NodeIO = 14


class AddressSpace(OpenEnum):
    Default = 0
    DeviceMemory = 1
    CBuffer = 2
    GroupShared = 3
    Generic = 4
    ImmediateCBuffer = 5
    NodeRecord = 6


class InputPrimitive(OpenEnum):
    """8 to 39 are patches of 1 to 32 control points."""

    Undefined = 0
    Point = 1
    Line = 2
    Triangle = 3
    LineWithAdjacency = 6
    TriangleWithAdjacency = 7

    @property
    def is_patch(self) -> bool:
        return 8 <= self <= 39

    @property
    def is_known(self) -> bool:
        return self.is_patch or super().is_known

    @property
    def label(self) -> str:
        return f"ControlPointPatch{self - 7}" if self.is_patch else super().label

    @property
    def vertex_count(self) -> int:
        return self - 7 if self.is_patch else {1: 1, 2: 2, 3: 3, 6: 4, 7: 6}.get(self, 0)


class PrimitiveTopology(OpenEnum):
    Undefined = 0
    PointList = 1
    LineList = 2
    LineStrip = 3
    TriangleList = 4
    TriangleStrip = 5


class TessellatorDomain(OpenEnum):
    Undefined = 0
    IsoLine = 1
    Tri = 2
    Quad = 3


class TessellatorOutputPrimitive(OpenEnum):
    Undefined = 0
    Point = 1
    Line = 2
    TriangleCW = 3
    TriangleCCW = 4


class TessellatorPartitioning(OpenEnum):
    Undefined = 0
    Integer = 1
    Pow2 = 2
    FractionalOdd = 3
    FractionalEven = 4


class MeshOutputTopology(OpenEnum):
    Undefined = 0
    Line = 1
    Triangle = 2


class NodeLaunchType(OpenEnum):
    Invalid = 0
    Broadcasting = 1
    Coalescing = 2
    Thread = 3
    Mesh = 4


class SubobjectKind(OpenEnum):
    StateObjectConfig = 0
    GlobalRootSignature = 1
    LocalRootSignature = 2
    SubobjectToExportsAssociation = 8
    RaytracingShaderConfig = 9
    RaytracingPipelineConfig = 10
    HitGroup = 11
    RaytracingPipelineConfig1 = 12


class HitGroupType(OpenEnum):
    Triangle = 0
    ProceduralPrimitive = 1


class PayloadAccess(OpenEnum):
    NoAccess = 0
    Read = 1
    Write = 2
    ReadWrite = 3


class PayloadStage(OpenEnum):
    Caller = 0
    ClosestHit = 1
    Miss = 2
    AnyHit = 3


class AtomicBinOpCode(OpenEnum):
    Add = 0
    And = 1
    Or = 2
    Xor = 3
    IMin = 4
    IMax = 5
    UMin = 6
    UMax = 7
    Exchange = 8
    Invalid = 9


class QuadOpKind(OpenEnum):
    ReadAcrossX = 0
    ReadAcrossY = 1
    ReadAcrossDiagonal = 2


class QuadVoteOpKind(OpenEnum):
    Any = 0
    All = 1


class WaveBitOpKind(OpenEnum):
    And = 0
    Or = 1
    Xor = 2


class WaveOpKind(OpenEnum):
    Sum = 0
    Product = 1
    Min = 2
    Max = 3


class WaveMultiPrefixOpKind(OpenEnum):
    Sum = 0
    And = 1
    Or = 2
    Xor = 3
    Product = 4


class SignedOpKind(OpenEnum):
    Signed = 0
    Unsigned = 1


class ControlFlowHint(OpenEnum):
    Undefined = 0
    Branch = 1
    Flatten = 2
    FastOpt = 3
    AllowUavCondition = 4
    ForceCase = 5
    Call = 6


class UnpackMode(OpenEnum):
    Unsigned = 0
    Signed = 1


class PackMode(OpenEnum):
    Trunc = 0
    UClamp = 1
    SClamp = 2


class NodeIOFlags(OpenFlag):
    """`ThreadRecord` and `GroupRecord` together mean a dispatch record."""

    Input = 0x1
    Output = 0x2
    ReadWrite = 0x4
    EmptyRecord = 0x8
    NodeArray = 0x10
    ThreadRecord = 0x20
    GroupRecord = 0x40
    TrackRWInputSharing = 0x100
    GloballyCoherent = 0x200


class NodeIOKind(OpenEnum):
    """The low seven bits of `NodeIOFlags`."""

    Invalid = 0
    EmptyInput = 0x09
    NodeOutput = 0x06
    NodeOutputArray = 0x16
    EmptyOutput = 0x0A
    EmptyOutputArray = 0x1A
    DispatchNodeInputRecord = 0x61
    GroupNodeInputRecords = 0x41
    ThreadNodeInputRecord = 0x21
    RWDispatchNodeInputRecord = 0x65
    RWGroupNodeInputRecords = 0x45
    RWThreadNodeInputRecord = 0x25
    GroupNodeOutputRecords = 0x46
    ThreadNodeOutputRecords = 0x26


class BarrierMode(OpenFlag):
    SyncThreadGroup = 0x1
    UAVFenceGlobal = 0x2
    UAVFenceThreadGroup = 0x4
    TGSMFence = 0x8


class MemoryTypeFlag(OpenFlag):
    UavMemory = 0x1
    GroupSharedMemory = 0x2
    NodeInputMemory = 0x4
    NodeOutputMemory = 0x8


class BarrierSemanticFlag(OpenFlag):
    GroupSync = 0x1
    GroupScope = 0x2
    DeviceScope = 0x4
    ReorderScope = 0x8


class RayFlag(OpenFlag):
    ForceOpaque = 0x1
    ForceNonOpaque = 0x2
    AcceptFirstHitAndEndSearch = 0x4
    SkipClosestHitShader = 0x8
    CullBackFacingTriangles = 0x10
    CullFrontFacingTriangles = 0x20
    CullOpaque = 0x40
    CullNonOpaque = 0x80
    SkipTriangles = 0x100
    SkipProceduralPrimitives = 0x200
    ForceOMM2State = 0x400


class RayQueryFlag(OpenFlag):
    AllowOpacityMicromaps = 0x1


class StateObjectFlags(OpenFlag):
    AllowLocalDependenciesOnExternalDefinitions = 0x1
    AllowExternalDependenciesOnLocalDefinitions = 0x2
    AllowStateObjectAdditions = 0x4


class RaytracingPipelineFlags(OpenFlag):
    SkipTriangles = 0x100
    SkipProceduralPrimitives = 0x200
    AllowOpacityMicromaps = 0x400
