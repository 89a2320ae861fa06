"""The names that HLSL predefines."""

import re

from dxilkit.cbuffer.model import Kind

SCALARS = {
    **{kind.text: kind for kind in Kind if kind.size > 1},
    "half": Kind.FLOAT,
    "dword": Kind.UINT,
    "int32_t": Kind.INT,
    "uint32_t": Kind.UINT,
    "float16_t": Kind.HALF,
    "float32_t": Kind.FLOAT,
    "float64_t": Kind.DOUBLE,
    "min10float": Kind.MIN16FLOAT,
    "min12int": Kind.MIN16INT,
    "int8_t4_packed": Kind.UINT,
    "uint8_t4_packed": Kind.UINT,
}
# What `half` and the min-precision types become under -enable-16bit-types.
NATIVE_16BIT = {
    "half": Kind.HALF,
    "min10float": Kind.HALF,
    "min16float": Kind.HALF,
    "min12int": Kind.INT16,
    "min16int": Kind.INT16,
    "min16uint": Kind.UINT16,
}
UNSIGNED = {Kind.INT: Kind.UINT, Kind.INT16: Kind.UINT16, Kind.INT64: Kind.UINT64, Kind.MIN16INT: Kind.MIN16UINT}
# A scalar's name, then a vector's length or a matrix's rows and columns.
NUMERIC = re.compile(rf"({'|'.join(SCALARS)})(?:([1-4])(?:x([1-4]))?)?")
# Types that take no space among constants.
OBJECT = re.compile(
    r"""(?:RW|RasterizerOrdered|Feedback)?Texture(?:[123]D|Cube)(?:MS)?(?:Array)? | [tT]exture
    | (?:RW|RasterizerOrdered|Append|Consume)?(?:Structured|ByteAddress)?Buffer
    | Sampler(?:Comparison)?State | sampler(?:[123]D|CUBE)? | string | RaytracingAccelerationStructure | RayQuery
    | (?:Point|Line|Triangle)Stream | (?:Input|Output)Patch | SubpassInput(?:MS)?
    | (?:RW)?(?:Dispatch|Group|Thread|Empty)?Node(?:Input|Output)(?:Records?|Array)?
    | StateObjectConfig | (?:Global|Local)RootSignature | SubobjectToExportsAssociation
    | Raytracing(?:Shader|Pipeline)Config1? | (?:Triangle|ProceduralPrimitive)HitGroup
    | (?:Pixel|Vertex|Compute|Domain|Geometry|Hull)Shader | (?:pixel|vertex)(?:shader|fragment)
    | (?:Blend|DepthStencil|Rasterizer)State | (?:DepthStencil|RenderTarget)View""",
    re.VERBOSE,
)
STRUCTS = {
    "RayDesc": (("float3", "Origin"), ("float", "TMin"), ("float3", "Direction"), ("float", "TMax")),
    "BuiltInTriangleIntersectionAttributes": (("float2", "barycentrics"),),
    "BuiltInTrianglePositions": (("float3", "p0"), ("float3", "p1"), ("float3", "p2")),
}
UINT_TYPEDEFS = ("RAY_FLAG", "RAYQUERY_FLAG", "COMMITTED_STATUS", "CANDIDATE_TYPE")
MODIFIERS = frozenset(
    re.findall(
        r"\w+",
        """static const extern uniform shared groupshared volatile precise inline export typedef typename
        row_major column_major snorm unorm globallycoherent reordercoherent
        linear centroid center nointerpolation noperspective sample""",
    )
)
