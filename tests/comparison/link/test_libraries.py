import pytest

import dxilkit
from tests.support import corpus, dxc
from tests.support.linking import compiled, root, rules
from tests.support.tables import rows

TYPES = """
RaytracingAccelerationStructure scene : register(t0);
cbuffer Material : register(b1) { float4 albedo; };
struct Payload { float4 colour; float distance; };
struct Sphere { float3 normal; };
#define TRACE(p) { RayDesc ray = (RayDesc)0; TraceRay(scene, 0, 255, 0, 1, 0, ray, p); }
"""
SUBOBJECTS = """
RaytracingShaderConfig sizes = { 20, 12 };
RaytracingPipelineConfig depth = { 1 };
GlobalRootSignature global = { "SRV(t0)" };
LocalRootSignature local = { "CBV(b1)" };
TriangleHitGroup solid = { "cut", "shade" };
ProceduralPrimitiveHitGroup round = { "", "gloss", "sphere" };
SubobjectToExportsAssociation uses = { "local", "solid" };
"""
SHADERS = """
[shader("raygeneration")] void primary() { Payload p = (Payload)0; TRACE(p) }
[shader("closesthit")] void shade(inout Payload p, BuiltInTriangleIntersectionAttributes a) { p.colour = albedo; }
[shader("anyhit")] void cut(inout Payload p, BuiltInTriangleIntersectionAttributes a) {}
[shader("closesthit")] void gloss(inout Payload p, Sphere a) {}
[shader("intersection")] void sphere() { ReportHit(1, 0, (Sphere)0); }
"""
MISS = '[shader("miss")] void sky(inout Payload p) { p.colour = 1; }'
WHOLE = TYPES + SUBOBJECTS + SHADERS + MISS
OTHER_LOCAL = 'LocalRootSignature other = { "CBV(b2)" }; SubobjectToExportsAssociation more = { "other", "%s" };'


def library(hlsl, *edits):
    for old, new in edits:
        assert old in hlsl
        hlsl = hlsl.replace(old, new, 1)
    return compiled("lib_6_3", hlsl)


@dxc.needs_dxc
@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("", "", set()),
        ("20, 12", "16, 12", {"PayloadSize"}),
        ("20, 12", "20, 8", {"AttributeSize"}),
        ("20, 12", "20, 36", {"AttributeSize"}),
        ("(Sphere)0", "(BuiltInTriangleIntersectionAttributes)0", {"AttributeSize"}),
        ('"cut", "shade"', '"cut", "gloss"', {"AttributeSize", "NotSupplied"}),
        ("{ 1 }", "{ 0 }", {"Recursion"}),
        ("{ 1 }", "{ 31 }", set()),
        ("{ 1 }", "{ 32 }", {"Recursion"}),
        ("p.colour = 1;", "TRACE(p)", {"Recursion"}),
        ('"cut", "shade"', '"shade", "cut"', {"HitGroup"}),
        ('"gloss", "sphere"', '"gloss", "sky"', {"HitGroup"}),
        ('"cut", "shade"', '"cot", "shade"', {"Unresolved"}),
        ('"local", "solid"', '"local", "solid;nothing"', {"Unresolved"}),
        ('"local", "solid"', '"local", "shade"', set()),
        ('"local", "solid"', '"local", ""', set()),
        ('"local", "solid"', '"local", "sky"', {"NotSupplied"}),
        ('"SRV(t0)"', '"SRV(t1)"', {"NotSupplied"}),
        ('"SRV(t0)"', '"SRV(t0), CBV(b1)"', {"RootsOverlap"}),
        ('"CBV(b1)"', '"RootConstants(num32BitConstants=1016, b1)"', set()),
        ('"CBV(b1)"', '"RootConstants(num32BitConstants=1015, b1), CBV(b2)"', {"RootSize"}),
        (" : register(b1)", "", {"Unbound"}),
        (MISS, MISS + OTHER_LOCAL % "sky", set()),
        (MISS, MISS + OTHER_LOCAL % "shade", {"Association"}),
        ('"local", "solid" };', '"local", "shade" };' + OTHER_LOCAL % "cut", {"Association"}),
        (MISS, MISS + "RaytracingShaderConfig again = { 24, 12 };", {"Config"}),
        (MISS, MISS + "RaytracingShaderConfig again = { 20, 12 };", set()),
    ],
)
def test_one_edit_to_a_sound_pipeline(old, new, found):
    assert set(rules(dxilkit.link(library(WHOLE, (old, new))))) == found


@dxc.needs_dxc
def test_local_root_signatures_must_define_a_static_sampler_alike():
    first = '"CBV(b1)"', '"CBV(b1), StaticSampler(s0)"'
    for settings, found in (("", []), (", addressU=TEXTURE_ADDRESS_CLAMP", ["RootsDiffer"])):
        second = '"CBV(b2)"', f'"StaticSampler(s0{settings})"'
        assert rules(dxilkit.link(library(WHOLE + OTHER_LOCAL % "sky", first, second))) == found


@dxc.needs_dxc
def test_a_given_root_signature_overrides_the_library_s():
    assert rules(dxilkit.link(library(WHOLE), root_signature=root("SRV(t1)"))) == ["NotSupplied"]
    assert dxilkit.link(library(WHOLE, ("SRV(t0)", "SRV(t1)")), root_signature=root("SRV(t0)")).ok


@dxc.needs_dxc
def test_libraries_resolve_each_other_s_names():
    caller = library(WHOLE, (MISS, "float4 tint();" + MISS.replace("= 1", "= tint()")))
    assert rules(dxilkit.link(caller)) == ["Unresolved"]
    assert dxilkit.link(caller, library("export float4 tint() { return 1; }")).ok
    # What the callee binds must be in its caller's root signatures.
    assert rules(dxilkit.link(caller, library(TYPES + "export float4 tint() { return albedo; }"))) == ["NotSupplied"]
    assert rules(dxilkit.link(library(WHOLE), library(TYPES + MISS))) == ["DuplicateExport"]


@dxc.needs_dxc
def test_a_collection_may_leave_names_open():
    config = "StateObjectConfig open = { STATE_OBJECT_FLAGS_ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITONS };"
    link = dxilkit.link(library(WHOLE + config, ('"cut", "shade"', '"elsewhere", "shade"')))
    assert link.ok and "no library defines" in link.not_checked[0]


@dxc.needs_dxc
def test_a_payload_that_no_ray_carries_is_advice():
    assert rules(dxilkit.link(library(WHOLE + '[shader("miss")] void m(inout Sphere s) {}')), "advice") == [
        "PayloadSize"
    ]


@dxc.needs_dxc
@pytest.mark.parametrize(("profile", "found"), [("lib_6_6", ["PayloadSize"]), ("lib_6_7", [])])
def test_access_qualifiers_lift_the_payload_limit_from_6_7(profile, found):
    hlsl = """struct [raypayload] Payload { float4 colour : write(miss) : read(caller); };
    RaytracingShaderConfig sizes = { 0, 8 };"""
    assert rules(dxilkit.link(compiled(profile, hlsl + MISS, "-enable-payload-qualifiers"))) == found


@dxc.needs_dxc
def test_a_library_without_subobjects_says_what_is_not_checked():
    link = dxilkit.link(library(TYPES + SHADERS))
    assert link.ok and len(link.not_checked) == 3


@dxc.needs_dxc
def test_the_subobjects_table():
    table = dxilkit.load(library(WHOLE)).subobjects.set_index("name")
    assert len(table) == 7
    assert list(table.loc["sizes"].dropna()) == ["RaytracingShaderConfig", 20, 12]
    assert list(table.loc["round"].dropna()) == ["HitGroup", "ProceduralPrimitive", "gloss", "sphere"]
    assert ("local", "solid") in rows(table, "subobject", "exports")
    assert dxilkit.sample("pbr").subobjects.empty


GRAPH = "valid/demo_work_graph_lib"


@pytest.mark.parametrize("name", [GRAPH, "valid/demo_path_tracer_lib"])
def test_the_samples_are_sound(name):
    link = dxilkit.link(corpus.path(name))
    assert rules(link) == []
    assert "Shaders" in link._repr_html_()


RECORD = "!34 = !{i32 1, i32 97, i32 2, !26}"
OUTPUT = "!25 = !{i32 1, i32 6, i32 2, !26, i32 3, i32 1, i32 0, !27}"
OUTLINE = "!31 = !{i32 8, i32 15, i32 13, i32 1, i32 15, !27,"
ELSEWHERE = "!27}", '!99}\n!99 = !{!"elsewhere", i32 0}'


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        (OUTPUT, OUTPUT.replace(*ELSEWHERE), ["NodeTarget"]),
        (OUTPUT, OUTPUT.replace("i32 0, !27", "i32 6, i1 true, i32 0, !27").replace(*ELSEWHERE), []),
        (RECORD, RECORD.replace("!26}", "!99}\n!99 = !{i32 0, i32 12, i32 2, i32 4}"), ["NodeRecord"]),
        (RECORD, RECORD.replace("!26}", "!99}\n!99 = !{i32 0, i32 4, i32 2, i32 4}"), []),
        (RECORD, RECORD.replace("97", "357"), ["NodeRecord"]),
        (OUTLINE, OUTLINE + " i32 17, !18,", []),
        (OUTLINE, OUTLINE + " i32 17, !18, i32 19, i32 2,", ["GraphDepth"]),
        (OUTLINE, '!99 = !{!"elsewhere", i32 0}\n' + OUTLINE + " i32 17, !99,", ["NodeTarget"]),
        ('!27 = !{!"outline", i32 0', '!27 = !{!"classify", i32 1', ["NodeArray", "NodeArray"]),
        ('!18 = !{!"classify"', '!18 = !{!"outline"', ["NodeArray"] * 3),
        (OUTLINE, OUTLINE + " i32 19, i32 30,", []),
        (OUTLINE, OUTLINE + " i32 19, i32 31,", ["GraphDepth"]),
        (
            OUTLINE,
            "!98 = !{!99}\n!99 = !{i32 1, i32 6, i32 2, !26, i32 0, !18}\n" + OUTLINE + " i32 21, !98,",
            ["GraphDepth"],
        ),
    ],
)
def test_one_edit_to_a_sound_work_graph(old, new, found):
    assert rules(dxilkit.link(dxilkit.parse(corpus.edited(GRAPH, (old, new))))) == found
