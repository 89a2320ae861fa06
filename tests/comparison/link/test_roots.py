import pytest

import dxilkit
from tests.support import dxc
from tests.support.containers import constants, rebuilt, root_signature, sampler
from tests.support.linking import compiled, root, rules

pytestmark = dxc.needs_dxc

EMPTY = "cs_6_0", "[numthreads(1, 1, 1)] void main() {}"
FETCHING = "vs_6_0", "float4 main(float4 p : POSITION) : SV_Position { return p; }"
COUNTING = "vs_6_0", "float4 main(uint v : SV_VertexID, uint i : SV_InstanceID) : SV_Position { return v + i; }"
HEAPS = (
    "ps_6_6",
    """float4 main() : SV_Target {
        Texture2D t = ResourceDescriptorHeap[0]; SamplerState s = SamplerDescriptorHeap[0];
        return t.Sample(s, 0);
    }""",
)


@pytest.mark.parametrize(
    ("shader", "text", "found"),
    [
        (FETCHING, "CBV(b0)", ["RootFlags"]),
        (FETCHING, "RootFlags(ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT)", []),
        (COUNTING, "CBV(b0)", []),
        (HEAPS, "CBV(b0)", ["RootFlags", "RootFlags"]),
        (HEAPS, "RootFlags(CBV_SRV_UAV_HEAP_DIRECTLY_INDEXED)", ["RootFlags"]),
        (HEAPS, "RootFlags(CBV_SRV_UAV_HEAP_DIRECTLY_INDEXED | SAMPLER_HEAP_DIRECTLY_INDEXED)", []),
        (EMPTY, "CBV(b0), DescriptorTable(SRV(t0), UAV(u0)), RootConstants(num32BitConstants=61, b1)", []),
        (EMPTY, "CBV(b0), DescriptorTable(SRV(t0), UAV(u0)), RootConstants(num32BitConstants=62, b1)", ["RootSize"]),
        (
            COUNTING,
            "RootFlags(DENY_HULL_SHADER_ROOT_ACCESS), CBV(b0, visibility=SHADER_VISIBILITY_HULL)",
            ["RootFlags"],
        ),
        (COUNTING, "RootFlags(DENY_HULL_SHADER_ROOT_ACCESS), CBV(b0)", []),
    ],
)
def test_the_runtime_s_rules(shader, text, found):
    assert rules(dxilkit.link(compiled(*shader), root_signature=root(text))) == found


def test_validation_keeps_dxc_s_verdict():
    shader = compiled("vs_6_0", '[RootSignature("RootConstants(num32BitConstants=65, b0)")] ' + FETCHING[1])
    assert dxilkit.validate(shader).ok
    assert rules(dxilkit.link(shader)) == ["RootSize", "RootFlags"]


def test_embedded_root_signatures_must_match_unless_one_replaces_them():
    vertex = compiled("vs_6_0", '[RootSignature("CBV(b0)")] ' + COUNTING[1])
    same, other = (
        compiled("ps_6_0", f'[RootSignature("{text}")] float4 main() : SV_Target {{ return 1; }}')
        for text in ("CBV(b0)", "CBV(b1)")
    )
    assert dxilkit.link(vertex, same).ok
    assert rules(dxilkit.link(vertex, other)) == ["RootsDiffer"]
    assert dxilkit.link(vertex, other, root("CBV(b0)")).ok
    with pytest.raises(dxilkit.DxilError, match="one root signature"):
        dxilkit.link(vertex, root("CBV(b0)"), root("CBV(b1)"))


def test_indexed_root_constants_fail_and_too_few_are_advice():
    shader = compiled("ps_6_0", "cbuffer C { float4 a[2]; }; float4 main(uint i : I) : SV_Target { return a[i]; }")
    link = dxilkit.link(shader, root_signature=root("RootConstants(num32BitConstants=8, b0)"))
    assert rules(link) == ["RootConstants"]
    shader = compiled("ps_6_0", "cbuffer C { float4 a[2]; }; float4 main() : SV_Target { return a[1]; }")
    assert dxilkit.link(shader, root_signature=root("RootConstants(num32BitConstants=8, b0)")).findings.empty
    link = dxilkit.link(shader, root_signature=root("RootConstants(num32BitConstants=4, b0)"))
    assert link.ok and rules(link, "advice") == ["RootConstants"]


def test_one_descriptor_is_one_kind_of_view():
    vertex = compiled("vs_6_0", "Buffer<float4> b; float4 main() : SV_Position { return b[0]; }")
    pixel = compiled("ps_6_0", "Texture2D t; float4 main() : SV_Target { return t[uint2(0, 0)]; }")
    assert rules(dxilkit.link(vertex, pixel, root("DescriptorTable(SRV(t0))")), "advice") == ["SharedDescriptor"]
    apart = ", ".join(f"DescriptorTable(SRV(t0), visibility=SHADER_VISIBILITY_{each})" for each in ("VERTEX", "PIXEL"))
    assert dxilkit.link(vertex, pixel, root(apart)).findings.empty


LOCAL = 0x80
LIBRARY = "lib_6_3", '[shader("raygeneration")] void main() {}'


@pytest.mark.parametrize(
    ("shader", "serialized", "found"),
    [
        (EMPTY, root_signature(constants(), constants()), ["RootInvalid"]),
        (EMPTY, root_signature(samplers=[sampler(register=number) for number in range(2032)]), []),
        (EMPTY, root_signature(samplers=[sampler(register=number) for number in range(2033)]), ["RootSize"]),
        (EMPTY, root_signature(flags=LOCAL), ["RootFlags"]),
        (LIBRARY, root_signature(constants(count=100), flags=LOCAL), []),
        (LIBRARY, root_signature(flags=LOCAL | 1), ["RootFlags"]),
        (LIBRARY, root_signature(constants(visibility=5), flags=LOCAL), ["RootInvalid"]),
    ],
    ids=range(7),
)
def test_root_signatures_that_only_the_api_can_make(shader, serialized, found):
    carrier = rebuilt("valid/rootsig_standalone", RTS0=serialized)
    assert rules(dxilkit.link(compiled(*shader), root_signature=carrier)) == found
