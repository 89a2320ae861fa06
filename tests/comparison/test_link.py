import pytest

import dxilkit
from tests.support import corpus, dxc
from tests.support.tables import rows

VERTEX = """
cbuffer Frame : register(b0) { float4 scale; float bias; };
void main(out float4 p : SV_Position, out float2 a : A, out float2 b : B) { p = scale; a = bias; b = 2; }
"""


def linked_to(inputs, declarations="", result="0", **options):
    pixel = f"{declarations} float4 main(float4 p : SV_Position, {inputs}) : SV_Target {{ return {result}; }}"
    return dxilkit.link(dxc.compile_hlsl(VERTEX, "-T", "vs_6_0"), dxc.compile_hlsl(pixel, "-T", "ps_6_0"), **options)


def test_a_register_mismatch_names_both_registers_in_either_order():
    stages = [corpus.path(f"reported/stage_link_{stage}") for stage in ("vs", "ps")]
    for link in (dxilkit.link(*stages), dxilkit.link(*reversed(stages))):
        assert not link.ok
        assert ("TEXCOORD", "register", 1, 0) in rows(
            link.connections, "semantic", "status", "output_register", "input_register"
        )
        assert "register 0" in link._repr_html_()


@pytest.mark.parametrize("names", ["triangle_vs triangle_ps", "terrain_hs terrain_ds", "meshlet_cull meshlet"])
def test_the_samples_fit(names):
    assert dxilkit.link(*map(dxilkit.sample, names.split())).ok


@dxc.needs_dxc
@pytest.mark.parametrize(
    ("inputs", "semantic", "status"),
    [
        ("float2 a : a", "a", "linked"),
        ("float a : A", "A", "linked"),
        ("float2 a : A", "B", "unused"),
        ("bool front : SV_IsFrontFace", "SV_IsFrontFace", "generated"),
        ("float2 a : A1", "A", "missing"),
        ("float3 a : A", "A", "mask"),
        ("float2 b : B", "B", "mask"),
        ("uint2 a : A", "A", "type"),
    ],
)
def test_each_status(inputs, semantic, status):
    link = linked_to(inputs)
    assert (semantic, status) in rows(link.connections, "semantic", "status")
    assert link.ok == (status in ("linked", "unused", "generated"))


@dxc.needs_dxc
def test_cbuffers_that_share_a_slot_but_not_a_layout():
    def severities(members, result="bias", **options):
        link = linked_to("float2 a : A", f"cbuffer Frame : register(b0) {{ {members} }};", result, **options)
        return list(link.findings["severity"])

    def root(text):
        return dxc.compile_hlsl(f'#define R "{text}"', "-T", "rootsig_1_1", "-E", "R")

    swapped = "float bias; float4 scale;"
    assert severities("float4 size; float offset;", "offset") == []
    assert severities(swapped) == ["advice"]
    assert severities(swapped, root_signature=root("CBV(b0)")) == ["error"]
    apart = "CBV(b0, visibility=SHADER_VISIBILITY_VERTEX), CBV(b0, visibility=SHADER_VISIBILITY_PIXEL)"
    assert severities(swapped, root_signature=root(apart)) == []


def test_a_separate_root_signature_names_what_it_lacks():
    link = dxilkit.link(dxilkit.sample("particles"), corpus.path("valid/rootsig_standalone"))
    assert not link.ok
    assert set(link.findings["area"]) == {"root signature"}
    assert dxilkit.link(corpus.path("valid/rootsig_1_1"), root_signature=corpus.path("valid/rootsig_1_1")).ok


def test_too_few_root_constants_are_advice():
    shader = corpus.path("reported/root_constants_too_small")
    link = dxilkit.link(shader, root_signature=shader)
    assert link.ok
    assert "supplies 3" in link.findings["message"].item()
    assert "supplied by" in link._repr_html_()


def test_stages_that_cannot_meet():
    assert "cannot follow" in repr(dxilkit.link(dxilkit.sample("terrain_hs"), dxilkit.sample("pbr")))
    for names, words in ((["pbr"], "nothing to link"), (["pbr", "tonemap"], "one ps"), (["pbr", "blur"], "is a cs")):
        with pytest.raises(dxilkit.DxilError, match=words):
            dxilkit.link(*map(dxilkit.sample, names))
