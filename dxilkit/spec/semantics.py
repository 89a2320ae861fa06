"""How each system value is treated at each signature point."""

from dxilkit.spec.enums import Interpretation, SemanticKind, ShaderKind, SignatureKind, SigPointKind

# For each semantic, the points at which it has each interpretation. Everywhere else it is not available.
_TREATMENTS = {
    "Arbitrary": {"Arb": "VSIn VSOut HSCPIn HSCPOut PCOut DSIn DSCPIn DSOut GSVIn GSOut PSIn MSOut MSPOut"},
    "VertexID": {"SV": "VSIn"},
    "InstanceID": {"SV": "VSIn", "Arb": "VSOut HSCPIn HSCPOut DSCPIn DSOut GSVIn GSOut PSIn"},
    "Position": {"Arb": "VSIn PCOut DSIn", "SV": "VSOut HSCPIn HSCPOut DSCPIn DSOut GSVIn GSOut PSIn MSOut"},
    "RenderTargetArrayIndex": {
        "Arb": "VSIn PCOut DSIn",
        "SV": "VSOut HSCPIn HSCPOut DSCPIn DSOut GSVIn GSOut PSIn MSPOut",
    },
    "ViewPortArrayIndex": {"Arb": "VSIn PCOut DSIn", "SV": "VSOut HSCPIn HSCPOut DSCPIn DSOut GSVIn GSOut PSIn MSPOut"},
    "ClipDistance": {"Arb": "VSIn PCOut DSIn", "ClipCull": "VSOut HSCPIn HSCPOut DSCPIn DSOut GSVIn GSOut PSIn MSOut"},
    "CullDistance": {"Arb": "VSIn PCOut DSIn", "ClipCull": "VSOut HSCPIn HSCPOut DSCPIn DSOut GSVIn GSOut PSIn MSOut"},
    "OutputControlPointID": {"NotInSig": "HSIn"},
    "DomainLocation": {"NotInSig": "DSIn"},
    "PrimitiveID": {"NotInSig": "PCIn HSIn DSIn", "Shadow": "GSIn", "SGV": "GSOut PSIn", "SV": "MSPOut"},
    "GSInstanceID": {"NotInSig": "GSIn"},
    "SampleIndex": {"Shadow": "PSIn"},
    "IsFrontFace": {"SGV": "GSOut PSIn"},
    "Coverage": {"NotInSig": "PSIn", "NotPacked": "PSOut"},
    "InnerCoverage": {"NotInSig": "PSIn"},
    "Target": {"Target": "PSOut"},
    "Depth": {"NotPacked": "PSOut"},
    "DepthLessEqual": {"NotPacked": "PSOut"},
    "DepthGreaterEqual": {"NotPacked": "PSOut"},
    "StencilRef": {"NotPacked": "PSOut"},
    "DispatchThreadID": {"NotInSig": "CSIn MSIn ASIn"},
    "GroupID": {"NotInSig": "CSIn MSIn ASIn"},
    "GroupIndex": {"NotInSig": "CSIn MSIn ASIn"},
    "GroupThreadID": {"NotInSig": "CSIn MSIn ASIn"},
    "TessFactor": {"TessFactor": "PCOut DSIn"},
    "InsideTessFactor": {"TessFactor": "PCOut DSIn"},
    "ViewID": {"NotInSig": "VSIn PCIn HSIn DSIn GSIn PSIn MSIn"},
    "Barycentrics": {"NotPacked": "PSIn"},
    "ShadingRate": {"SV": "VSOut HSCPIn HSCPOut DSCPIn DSOut GSVIn GSOut PSIn MSPOut"},
    "CullPrimitive": {"NotInSig": "PSIn", "NotPacked": "MSPOut"},
    "StartVertexLocation": {"NotInSig": "VSIn"},
    "StartInstanceLocation": {"NotInSig": "VSIn"},
}
_INTERPRETATIONS = {
    (SemanticKind[semantic], SigPointKind[point]): Interpretation[treatment]
    for semantic, treatments in _TREATMENTS.items()
    for treatment, points in treatments.items()
    for point in points.split()
}

# A stage's points for its input, output, and patch constant or primitive signatures.
_STAGE_POINTS = {
    ShaderKind.Vertex: (SigPointKind.VSIn, SigPointKind.VSOut),
    ShaderKind.Hull: (SigPointKind.HSCPIn, SigPointKind.HSCPOut, SigPointKind.PCOut),
    ShaderKind.Domain: (SigPointKind.DSCPIn, SigPointKind.DSOut, SigPointKind.DSIn),
    ShaderKind.Geometry: (SigPointKind.GSVIn, SigPointKind.GSOut),
    ShaderKind.Pixel: (SigPointKind.PSIn, SigPointKind.PSOut),
    ShaderKind.Compute: (SigPointKind.CSIn,),
    ShaderKind.Mesh: (SigPointKind.MSIn, SigPointKind.MSOut, SigPointKind.MSPOut),
    ShaderKind.Amplification: (SigPointKind.ASIn,),
}


SYSTEM_VALUE_NAMES = {
    kind: f"SV_{kind.label}" for kind in SemanticKind if SemanticKind.Arbitrary < kind < SemanticKind.Invalid
}
SYSTEM_VALUE_NAMES[SemanticKind.ViewPortArrayIndex] = "SV_ViewportArrayIndex"
_KINDS_BY_NAME = {name.lower(): kind for kind, name in SYSTEM_VALUE_NAMES.items()}

DEPTHS = (SemanticKind.Depth, SemanticKind.DepthLessEqual, SemanticKind.DepthGreaterEqual)
_WITHOUT_ROWS = (Interpretation.NA, Interpretation.NotInSig, Interpretation.NotPacked, Interpretation.Shadow)


def signature_point(stage: ShaderKind, signature: SignatureKind) -> SigPointKind:
    points = _STAGE_POINTS.get(stage, ())
    return points[signature - 1] if 0 < signature <= len(points) else SigPointKind.Invalid


def interpretation_at(kind: SemanticKind, point: SigPointKind) -> Interpretation:
    # A geometry shader has one primitive id, yet lists it among the inputs of each vertex.
    if (kind, point) == (SemanticKind.PrimitiveID, SigPointKind.GSVIn):
        point = SigPointKind.GSIn
    return _INTERPRETATIONS.get((kind, point), Interpretation.NA)


def effective_kind(kind: SemanticKind, point: SigPointKind) -> SemanticKind:
    """`SV_Position` is arbitrary data as a vertex shader's input, and `SV_Depth` is invalid there."""
    interpretation = interpretation_at(kind, point)
    if interpretation == Interpretation.NA:
        return SemanticKind.Invalid
    return SemanticKind.Arbitrary if interpretation == Interpretation.Arb else kind


def kind_named(name: str) -> SemanticKind:
    """The system value that a semantic spells, whatever its case."""
    lowered = name.lower()
    return _KINDS_BY_NAME.get(lowered, SemanticKind.Invalid) if lowered.startswith("sv_") else SemanticKind.Arbitrary


def takes_rows(interpretation: Interpretation) -> bool:
    """Whether an element so interpreted is given a place in its signature's registers."""
    return interpretation not in _WITHOUT_ROWS
