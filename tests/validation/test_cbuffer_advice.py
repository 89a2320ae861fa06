"""Each kind of advice on cbuffers, and the nearest shader that must not get it."""

import pytest

import dxilkit
from tests.support import corpus
from tests.support.cbuffers import advice, load, shader
from tests.support.dxc import compile_hlsl, needs_dxc


@pytest.mark.parametrize(
    ("name", "rule", "words"),
    [
        ("dynamic_cbuffer_index_miscompiled", "ArrayFirstElementOnly", "'gain' in Mixer has 6 elements"),
        ("matrix_1x1_wrong_component", "MatrixMisread", "'zoom._m00' in View is at byte 8"),
        ("packoffset_overlap", "FieldOverlap", "'edge' overlaps 'fill' at byte 12"),
        ("packoffset_misaligned_struct", "FieldMisaligned", "'span' (Span) is at byte 20"),
        ("root_constants_too_small", "PastRootConstants", "needs 9 root constants, but root parameter 0 supplies 3"),
        ("used_flag_wrong_field", "UsedFlag", "'ramp' as unused"),
        ("globals_not_in_root_signature", "ConstGlobal", "'kScale' landed in $Globals"),
    ],
)
def test_a_reported_problem_gets_its_own_advice_and_no_other(name, rule, words):
    found = advice(dxilkit.load(corpus.path(f"reported/{name}")))
    assert list(found) == [f"Advice.CBuffer{rule}"]
    assert words in found[f"Advice.CBuffer{rule}"]


@pytest.mark.parametrize(
    "name",
    [
        *("reported/dynamic_cbuffer_index", "reported/stripped_reflection", "valid/cb_globals", "valid/cb_bitfields"),
        *("valid/cb_min16", "valid/cb_half_native", "valid/cb_tbuffer", "valid/cb_packoffset", "valid/cb_double"),
    ],
)
def test_a_correct_shader_gets_none(name):
    assert advice(dxilkit.load(corpus.path(name))) == {}


@pytest.mark.parametrize(
    ("row", "lane", "words"),
    [(0, 1, "padding after 'a'"), (1, 2, "padding inside 'b'"), (9, 0, "past its 36 bytes; its last field is 'b'")],
)
def test_a_read_of_padding(row, lane, words):
    assert words in advice(shader("float a; float b[2]", load(row, lane)))["Advice.CBufferPaddingRead"]


def test_a_read_with_another_type():
    assert advice(shader("float a; uint b", load(0, 0))) == {}
    found = advice(shader("float a; uint b", load(0, 1)))
    assert found == {"Advice.CBufferTypeMismatch": "'b' in Data is uint, but is loaded as float"}


@pytest.mark.parametrize(("members", "row"), [("float a[1]", 0), ("float a[3]", 1), ("float b; float a[3]", 0)])
def test_only_an_array_that_is_read_at_element_0_alone_is_suspect(members, row):
    assert advice(shader(members, load(row))) == {}


def test_a_vector_that_crosses_a_row():
    parsed = shader("float2 a; float3 b", load(0), edits=[("i32 3, i32 16", "i32 3, i32 8")])
    assert "crosses into the next row" in advice(parsed)["Advice.CBufferFieldMisaligned"]


@needs_dxc
@pytest.mark.parametrize(("index", "constants", "is_past"), [("i", 12, True), ("i", 13, False), ("i & 1", 5, False)])
def test_a_dynamic_index_into_root_constants(index, constants, is_past):
    source = f"""cbuffer Push : register(b0) {{ float ids[4]; }};
    [RootSignature("RootConstants(num32BitConstants={constants}, b0)")]
    float main(uint i : I) : SV_Target {{ return ids[{index}]; }}"""
    found = advice(dxilkit.load(compile_hlsl(source, "-T", "ps_6_0")))
    assert ("Advice.CBufferPastRootConstants" in found) == is_past


@needs_dxc
@pytest.mark.parametrize(
    ("declaration", "arguments", "evidence"),
    [
        ("const float scale = 2", ["-Zi", "-Qembed_debug"], "the source says const"),
        ("float kScale", ["-Zi", "-Qembed_debug"], None),
        ("const float kScale = 2", [], "the name suggests"),
        ("float scale", [], None),
    ],
)
def test_the_evidence_for_a_const_global(declaration, arguments, evidence):
    name = declaration.partition("float ")[2].partition(" ")[0]
    source = f"{declaration};\nfloat main() : SV_Target {{ return {name}; }}"
    message = advice(dxilkit.load(compile_hlsl(source, "-T", "ps_6_0", *arguments))).get("Advice.CBufferConstGlobal")
    assert evidence in message if evidence else message is None
