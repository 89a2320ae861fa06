import warnings
from pathlib import Path

import pytest

import dxilkit
from dxilkit.comparison.link.problem import AREA_OF_RULE
from tests.support import corpus, dxc
from tests.support.linking import compiled, root, rules
from tests.support.tables import rows

VERTEX = """
cbuffer Frame : register(b0) { float4 scale; float bias; };
void main(out float4 p : SV_Position, out float2 a : A, out float2 b : B) { p = scale; a = bias; b = 2; }
"""


def linked_to(inputs, declarations="", result="0", **options):
    pixel = f"{declarations} float4 main(float4 p : SV_Position, {inputs}) : SV_Target {{ return {result}; }}"
    return dxilkit.link(compiled("vs_6_0", VERTEX), compiled("ps_6_0", pixel), **options)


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


def vertex(outputs):
    return compiled("vs_6_0", f"struct V {{ {outputs} }}; V main() {{ return (V)1; }}")


def pixel(inputs, result="0"):
    return compiled("ps_6_0", f"struct V {{ {inputs} }}; float4 main(V v) : SV_Target {{ return {result}; }}")


def geometry(primitive="triangle V v[3]", outputs=""):
    hlsl = f"""struct V {{ {P} }}; struct G {{ {P} {outputs} }};
    [maxvertexcount(1)] void main({primitive}, inout PointStream<G> s) {{ s.Append((G)1); }}"""
    return compiled("gs_6_0", hlsl)


P, A, B, C = "float4 p : SV_Position;", "float4 a : A;", "float4 b : B;", "float4 c : C;"
PRIMITIVE_ID = "uint i : SV_PrimitiveID;"


@dxc.needs_dxc
@pytest.mark.parametrize(
    ("outputs", "inputs", "subject", "words"),
    [
        (P + B + C, P + A + B + C, "A0", "takes A0, which the vs does not output; that moves B0, C0"),
        (P + A + B + C, P + B + C, "A0", "leaves out A0, which the vs outputs; that moves B0, C0"),
        (P + A + B, A + B, "SV_Position", "leaves out SV_Position"),
        (P + A + B, P + "bool f : SV_IsFrontFace;" + A + B, "SV_IsFrontFace", "which the system generates"),
        (P + "float3 a : A; float2 b : B;", P + "float2 a : A; float2 b : B;", "A0", "a float3 in the vs"),
        (P + "float a : A; float b : B;", P + "float a : A; nointerpolation float b : B;", "B0", "nointerpolation"),
    ],
)
def test_the_cause_is_one_finding_and_its_neighbours_are_not_blamed(outputs, inputs, subject, words):
    findings = dxilkit.link(vertex(outputs), pixel(inputs)).findings
    assert list(findings["subject"]) == [subject]
    assert words in findings["message"].item()


@dxc.needs_dxc
def test_an_output_after_those_that_moved_is_not_their_cause():
    assert list(dxilkit.link(vertex(P + A + B + C), pixel(P + B + A)).findings["subject"]) == ["B0", "A0"]


@dxc.needs_dxc
def test_a_primitive_id_is_generated_only_without_a_geometry_or_mesh_shader():
    taker = pixel(P + PRIMITIVE_ID)
    assert dxilkit.link(vertex(P), taker).ok
    assert rules(dxilkit.link(vertex(P), geometry(), taker)) == ["MissingInput"]
    assert dxilkit.link(vertex(P), geometry(outputs=PRIMITIVE_ID), taker).ok
    assert rules(dxilkit.link(dxilkit.sample("meshlet"), pixel(PRIMITIVE_ID))) == ["MissingInput"]
    assert dxilkit.link(geometry(), pixel(P + "bool f : SV_IsFrontFace;")).ok


@dxc.needs_dxc
def test_the_rasterizer_needs_a_position():
    assert rules(dxilkit.link(vertex(A), pixel(A))) == ["NoPosition"]


@dxc.needs_dxc
def test_what_is_read_must_be_written():
    half = compiled("vs_6_0", "void main(out float4 p : SV_Position, out float4 a : A) { p = 1; a.xy = 1; }")
    assert dxilkit.link(half, pixel(P + A, "v.a.y")).ok
    assert "reads A0.z," in dxilkit.link(half, pixel(P + A, "v.a.y + v.a.z")).findings["message"].item()


@dxc.needs_dxc
def test_any_stream_may_be_the_rasterized_one():
    hlsl = f"""struct S {{ {B} }}; struct T {{ {P} {A} }};
    [maxvertexcount(2)] void main(point S v[1], inout PointStream<S> s, inout PointStream<T> t) {{
        s.Append((S)1); t.Append((T)1);
    }}"""
    link = dxilkit.link(compiled("gs_6_0", hlsl), pixel(P + A))
    assert (rules(link), rules(link, "advice")) == ([], ["RasterizedStream"])


@dxc.needs_dxc
@pytest.mark.parametrize(
    ("primitive", "with_hull", "fits"),
    [("triangle V v[3]", True, True), ("point V v[1]", True, False), ("point V v[1]", False, True)]
    + [(primitive, False, False) for primitive in ("line V v[2]", "triangleadj V v[6]")],
)
def test_a_geometry_shader_takes_what_the_tessellator_makes(primitive, with_hull, fits):
    stages = [dxilkit.sample(name) for name in ("terrain_ds", "terrain_hs")][: 1 + with_hull]
    assert ("GeometryInput" not in rules(dxilkit.link(*stages, geometry(primitive)))) == fits


@dxc.needs_dxc
@pytest.mark.parametrize(
    ("members", "result", "fits"),
    [
        ("float4 scale;", "scale", True),
        ("float4 scale; float bias; float3 more;", "more.x", True),
        ("float bias : packoffset(c1);", "bias", True),
        ("float bias;", "bias", False),
        ("float4 scale; uint count;", "count", False),
        ("float4 colour;", "colour", False),
    ],
)
def test_a_stage_may_declare_part_of_a_shared_cbuffer(members, result, fits):
    declaration = f"cbuffer Frame : register(b0) {{ {members} }};"
    assert linked_to("float2 a : A", declaration, result, root_signature=root("CBV(b0)")).ok == fits


@dxc.needs_dxc
def test_an_inserted_member_is_blamed_and_not_those_that_it_moves():
    link = linked_to("float2 a : A", "cbuffer Frame : register(b0) { float4 scale, extra; float bias; };", "bias")
    assert "extra is absent in the vs" in link.findings["message"].item()


@dxc.needs_dxc
def test_what_could_not_be_checked_is_said():
    hlsl = "cbuffer C { float4 a, b, c; }; float4 main() : SV_Target { return c; }"
    link = dxilkit.link(compiled("vs_6_0", VERTEX), compiled("ps_6_0", hlsl, "-Qstrip_reflect"))
    assert link.ok
    assert [reason.split(": ")[1] for reason in link.not_checked] == [
        "a stage has no reflection",
        "there is no root signature",
    ]
    assert "not checked" in repr(link) and "Not checked" in link._repr_html_()


def test_testing_a_failed_link_for_truth_warns():
    with pytest.warns(dxilkit.DxilWarning, match="ok"):
        assert dxilkit.link(dxilkit.sample("stage_link_vs"), dxilkit.sample("stage_link_ps"))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert dxilkit.link(dxilkit.sample("triangle_vs"), dxilkit.sample("triangle_ps"))


def test_the_manual_has_every_rule():
    manual = (Path(__file__).parents[3] / "docs" / "linking.md").read_text(encoding="utf-8")
    assert [rule for rule in AREA_OF_RULE if f"`{rule}`" not in manual] == []


def test_hull_and_domain_shaders_must_agree():
    domain = corpus.edited("valid/demo_terrain_ds", ("!30 = !{i32 3, i32 4}", "!30 = !{i32 3, i32 5}"))
    assert rules(dxilkit.link(dxilkit.sample("terrain_hs"), dxilkit.parse(domain))) == ["StageAgreement"]
