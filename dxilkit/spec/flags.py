"""The shader flags in a module's metadata, and the feature bits of SFI0 and RDAT that follow from them."""

from enum import IntFlag
from functools import lru_cache


class ShaderFlag(IntFlag):
    DisableOptimizations = 1 << 0
    DisableMathRefactoring = 1 << 1
    EnableDoublePrecision = 1 << 2
    ForceEarlyDepthStencil = 1 << 3
    EnableRawAndStructuredBuffers = 1 << 4
    LowPrecisionPresent = 1 << 5
    EnableDoubleExtensions = 1 << 6
    EnableMSAD = 1 << 7
    AllResourcesBound = 1 << 8
    ViewportAndRTArrayIndex = 1 << 9
    InnerCoverage = 1 << 10
    StencilRef = 1 << 11
    TiledResources = 1 << 12
    UAVLoadAdditionalFormats = 1 << 13
    Level9ComparisonFiltering = 1 << 14
    Uses64UAVs = 1 << 15
    UAVsAtEveryStage = 1 << 16
    CSRawAndStructuredViaShader4X = 1 << 17
    ROVs = 1 << 18
    WaveOps = 1 << 19
    Int64Ops = 1 << 20
    ViewID = 1 << 21
    Barycentrics = 1 << 22
    UseNativeLowPrecision = 1 << 23
    ShadingRate = 1 << 24
    RaytracingTier1_1 = 1 << 25
    SamplerFeedback = 1 << 26
    AtomicInt64OnTypedResource = 1 << 27
    AtomicInt64OnGroupShared = 1 << 28
    DerivativesInMeshAndAmpShaders = 1 << 29
    ResourceDescriptorHeapIndexing = 1 << 30
    SamplerDescriptorHeapIndexing = 1 << 31
    AtomicInt64OnHeapResource = 1 << 32
    ResMayNotAlias = 1 << 33
    AdvancedTextureOps = 1 << 34
    WriteableMSAATextures = 1 << 35
    SampleCmpGradientOrBias = 1 << 37
    ExtendedCommandInfo = 1 << 38
    UsesDerivatives = 1 << 39
    RequiresGroup = 1 << 40


class Feature(IntFlag):
    Doubles = 1 << 0
    ComputeShadersPlusRawAndStructuredBuffersViaShader4X = 1 << 1
    UAVsAtEveryStage = 1 << 2
    Uses64UAVs = 1 << 3
    MinimumPrecision = 1 << 4
    DoubleExtensions = 1 << 5
    ShaderExtensions = 1 << 6
    Level9ComparisonFiltering = 1 << 7
    TiledResources = 1 << 8
    StencilRef = 1 << 9
    InnerCoverage = 1 << 10
    TypedUAVLoadAdditionalFormats = 1 << 11
    ROVs = 1 << 12
    ViewportAndRTArrayIndexFromAnyShaderFeedingRasterizer = 1 << 13
    WaveOps = 1 << 14
    Int64Ops = 1 << 15
    ViewID = 1 << 16
    Barycentrics = 1 << 17
    NativeLowPrecision = 1 << 18
    ShadingRate = 1 << 19
    RaytracingTier1_1 = 1 << 20
    SamplerFeedback = 1 << 21
    AtomicInt64OnTypedResource = 1 << 22
    AtomicInt64OnGroupShared = 1 << 23
    DerivativesInMeshAndAmpShaders = 1 << 24
    ResourceDescriptorHeapIndexing = 1 << 25
    SamplerDescriptorHeapIndexing = 1 << 26
    AtomicInt64OnHeapResource = 1 << 28
    AdvancedTextureOps = 1 << 29
    WriteableMSAATextures = 1 << 30
    SampleCmpGradientOrBias = 1 << 31
    ExtendedCommandInfo = 1 << 32
    UsesDerivatives = 1 << 40
    RequiresGroup = 1 << 41


# These describe one function, and never appear in a module's flags.
FUNCTION_ONLY_FLAGS = ShaderFlag.UsesDerivatives | ShaderFlag.RequiresGroup

# The flags that must equal what the code needs. The others are the compiler's options, or are not compared.
CHECKED_FLAGS = ShaderFlag(sum(ShaderFlag)) ^ (
    ShaderFlag.DisableOptimizations
    | ShaderFlag.DisableMathRefactoring
    | ShaderFlag.ForceEarlyDepthStencil
    | ShaderFlag.AllResourcesBound
    | ShaderFlag.Level9ComparisonFiltering
    | ShaderFlag.ROVs
    | ShaderFlag.UseNativeLowPrecision
)

_RENAMED_FEATURES = {
    "EnableDoublePrecision": Feature.Doubles,
    "CSRawAndStructuredViaShader4X": Feature.ComputeShadersPlusRawAndStructuredBuffersViaShader4X,
    "EnableDoubleExtensions": Feature.DoubleExtensions,
    "EnableMSAD": Feature.ShaderExtensions,
    "UAVLoadAdditionalFormats": Feature.TypedUAVLoadAdditionalFormats,
    "ViewportAndRTArrayIndex": Feature.ViewportAndRTArrayIndexFromAnyShaderFeedingRasterizer,
}
_FEATURE_OF_FLAG = {
    ShaderFlag[name].value: feature.value
    for name, feature in {**Feature.__members__, **_RENAMED_FEATURES}.items()
    if name in ShaderFlag.__members__
}


@lru_cache(256)
def features_of(flags: int) -> Feature:
    """The optional hardware features that these shader flags ask for."""
    flags = int(flags)
    features = Feature(sum(feature for flag, feature in _FEATURE_OF_FLAG.items() if flags & flag))
    if flags & ShaderFlag.LowPrecisionPresent:
        is_native = flags & ShaderFlag.UseNativeLowPrecision
        features |= Feature.NativeLowPrecision if is_native else Feature.MinimumPrecision
    return features


def bit_names(kind: type[IntFlag], value: int) -> list[str]:
    """The name of each set bit, as a `ShaderFlag` or a `Feature`; one without a name is `bit 36`."""
    names = {member.value: name for name, member in kind.__members__.items()}
    return [names.get(1 << bit, f"bit {bit}") for bit in range(value.bit_length()) if int(value) >> bit & 1]
