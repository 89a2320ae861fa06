import pytest

from dxilkit.ir import types
from tests.support.snippets import broken_rules, call, findings, handle, module

UAV, COUNTER, COMPARISON = 0x1000, 0x8000, 0x8000
XY = {"coord0": 0.5, "coord1": 0.5}
XYZ = {**XY, "coord2": 0.5}
TEXEL = {"coord0": 0, "coord1": 0}
VALUES = {f"value{index}": 1.0 for index in range(4)}


def rules_of(kind, flags, *body, profile="ps_6_6", detail=0x409):
    """`%r` is the resource, `%s` a sampler and `%c` a comparison sampler."""
    samplers = handle("s", "Sampler", 0, 0), handle("c", "Sampler", COMPARISON, 0)
    return broken_rules(module(handle("r", kind, flags, detail), *samplers, *body, profile=profile))


def sampled(name, sampler="%s", **operands):
    return call(name, **{"handle" if name == "CalculateLOD" else "srv": "%r"}, sampler=sampler, **operands)


@pytest.mark.parametrize(
    ("kind", "flags", "body", "rules"),
    [
        ("Texture2D", 0, sampled("Sample", **XY, offset0=-8, offset1=7), ""),
        ("Texture2D", 0, sampled("Sample", **XY, offset0=-9, offset1=0), "TextureOffset"),
        ("Texture2D", 0, sampled("SampleGrad", **XY, offset0=0, offset1="%n"), "TextureOffset"),
        ("Texture2D", 0, sampled("SampleLevel", **XYZ), "ResourceCoordinateTooMany"),
        ("Texture2D", 0, sampled("Sample", "%r", **XY), "SamplerModeForSample"),
        ("Texture2D", 0, sampled("SampleBias", **XY, bias=-16.5), "ImmBiasForSampleB"),
        ("TextureCubeArray", 0, sampled("SampleCmp", "%c", **XYZ), "ResourceCoordinateMiss"),
        ("TextureCube", 0, sampled("Sample", **XYZ, offset0=0), ""),
        ("TextureCube", 0, sampled("Sample", **XYZ, offset0=0, offset1=0), "ResourceOffsetTooMany"),
        ("Texture2D", 0, sampled("TextureGather", **XY, offset0="%n", offset1=31), ""),
        ("Texture2D", 0, sampled("TextureGather", **XY, offset0=1), "ResourceOffsetMiss"),
        ("TextureCube", 0, sampled("TextureGather", **XYZ, offset0=0), "ResourceOffsetTooMany"),
        ("Texture2D", 0, sampled("TextureGatherCmp", **XY), "SamplerModeForSampleC"),
        ("Texture2D", UAV, sampled("TextureGather", **XY), "ResourceClassForSamplerGather"),
        ("Texture2DArray", 0, sampled("CalculateLOD", **XY), ""),
        ("Texture2DArray", 0, sampled("CalculateLOD", **XYZ), "ResourceCoordinateTooMany"),
        ("Texture2D", UAV, sampled("CalculateLOD", **XY), "ResourceClassForSamplerGather"),
        ("Texture2D", 0, call("TextureLoad", srv="%r", **TEXEL, offset0=8, offset1=0), "TextureOffset"),
        ("Texture2DMS", UAV, call("TextureLoad", srv="%r", **TEXEL), "SampleIndexForLoad2DMS"),
        ("Sampler", 0, call("TextureLoad", srv="%r"), "ResourceClassForLoad ResourceKindForTextureLoad"),
        ("Texture2D", UAV, call("TextureStore", srv="%r", **TEXEL, **VALUES, mask="undef"), "OpConst"),
        ("Texture2D", UAV, call("TextureStore", srv="%r", **TEXEL, value0=1.0, mask=1), "WriteMaskForTypedUAVStore"),
        ("Texture2D", UAV, call("TextureStore", srv="%r", coord0=0, **VALUES, mask=15), "UndefinedAddress"),
        ("RawBuffer", 0, call("BufferStore", uav="%r", coord0=0, value0=1.0, mask=1), "ResourceClassForUAVStore"),
        ("RawBuffer", UAV, call("BufferStore", uav="%r", coord0=0, mask=0), "WriteMaskGapForUAV"),
        ("RawBuffer", UAV, call("BufferStore", uav="%r", **TEXEL, **VALUES, mask=15), "CoordinateCountForRawTypedBuf"),
        ("TypedBuffer", 0, call("RawBufferLoad", srv="%r", index=0, alignment=4), "ResourceKindForBufferLoadStore"),
        ("StructuredBuffer", 0, call("BufferLoad", srv="%r", index=0), "CoordinateCountForStructBuf"),
        ("RawBuffer", UAV | COUNTER, call("BufferUpdateCounter", uav="%r", inc=1), "CounterOnlyOnStructBuf"),
        ("StructuredBuffer", UAV | COUNTER, call("BufferUpdateCounter", uav="%r", inc="undef"), "OpConst"),
        ("RawBuffer", 0, call("AtomicCompareExchange", types.I32, handle="%r"), "AtomicIntrinNonUAV"),
        ("RawBuffer", 0, call("RayQuery_TraceRayInline", accelerationStructure="%r"), "WrongResourceKind"),
    ],
)
def test_one_access(kind, flags, body, rules):
    assert rules_of(kind, flags, body) == rules


def test_shader_model_6_7_frees_offsets_and_plain_integer_samples():
    assert rules_of("Texture2D", 0, sampled("Sample", **XY, offset0="%n", offset1=9), profile="ps_6_7") == ""
    assert rules_of("Texture2D", 0, sampled("SampleCmp", "%c", **XY), profile="ps_6_7", detail=5) == "SampleCompType"
    assert rules_of("Texture2D", 0, sampled("Sample", **XY), profile="ps_6_7", detail=17) == "SampleCompType"


@pytest.mark.parametrize(
    ("load", "rules"),
    [
        (call("CBufferLoad", handle="%r", byteOffset=28), ""),
        (call("CBufferLoad", handle="%r", byteOffset=32), "CBufferOutOfBound"),
        (call("CBufferLoadLegacy", handle="%r", regIndex=2), "CBufferOutOfBound"),
        (call("CBufferLoadLegacy", handle="%r", regIndex=-1), ""),
    ],
)
def test_the_end_of_a_cbuffer(load, rules):
    assert rules_of("CBuffer", 0, load, detail=32) == rules


@pytest.mark.parametrize(
    ("kind", "defined"),
    [("Texture1D", {0, 3}), ("TextureCube", {0, 1, 3}), ("Texture3D", {0, 1, 2, 3}), ("RawBuffer", {0})],
)
def test_dimensions_are_followed_through_a_loop(kind, defined):
    start = f"%d = {call('GetDimensions', handle='%r')}\nbr label %loop\nloop:"
    phi = "%p = phi %dx.types.Dimensions [ %d, %0 ], [ %p, %loop ]\nbr i1 true, label %loop, label %end\nend:"
    results = [rules_of(kind, 0, start, phi, f"extractvalue %dx.types.Dimensions %p, {each}") for each in range(4)]
    assert results == ["" if each in defined else "UndefResultForGetDimension" for each in range(4)]


@pytest.mark.parametrize(("element", "member", "rules"), [("i32", 4, ""), ("i32", 1, "CheckAccessFullyMapped")])
def test_a_status_is_the_last_member(element, member, rules):
    text = module(
        handle("r", "TypedBuffer"),
        f"%v = {call('BufferLoad', types.I32, srv='%r', index=0)}",
        f"%status = extractvalue %dx.types.ResRet.{element} %v, {member}",
        call("CheckAccessFullyMapped", types.I32, status="%status"),
        head="%dx.types.ResRet.i32 = type { i32, i32, i32, i32, i32 }",
    )
    assert broken_rules(text) == rules


def test_a_finding_names_the_resource_the_operand_and_the_place():
    body = handle("r", "Texture2D"), handle("s", "Sampler", 0, 0), sampled("Sample", coord0=0.5)
    (finding,) = findings(module(*body))
    assert finding.message == "Sample on 'ResourceDescriptorHeap[0]' (Texture2D<float4>) has `undef` for `coord1`"
    assert (finding.place.function, finding.place.block, finding.place.instruction) == ("main", 0, 5)
