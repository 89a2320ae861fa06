import pytest

import dxilkit
from tests.support import corpus
from tests.support.declaration_generator import Generator

SOURCE = """\
#define MAX_LIGHTS 4
#define UNRELATED 1
#define ONE 1
static const uint BONES = 2;
enum Mode { Off, On };
typedef float3 Colour;
#if 0
struct Light { int stale; };
#endif

float twice(float x = 1) { return 2 * x; }

// One lamp.
struct Light {
    half range;     // metres
    float4 place;
    half cone[ONE];
};
#define AFTER 1
Texture2D albedo;

cbuffer Scene : register(b1) { // per frame
    // Seconds since the start.
    float time;
    float4x4 bones[BONES];
    Mode mode, fallback; /* both */
    Light lights[MAX_LIGHTS];
    Colour tint;
};
float4 main() : SV_Target { return time; }
"""


def offsets(view):
    return dict(zip(view.fields["path"], view.fields["offset"], strict=True))


def test_the_authors_words_are_kept():
    repacked = dxilkit.layout(SOURCE).cbuffer().repack()
    text = repacked.to_hlsl()
    assert offsets(dxilkit.layout(text).cbuffer()) == offsets(repacked) != offsets(dxilkit.layout(SOURCE).cbuffer())
    kept = ["half range;     // metres\n", "    // Seconds since the start.\n    float time;", "lights[MAX_LIGHTS]"]
    kept += ["Mode mode", "/* both */", "Colour tint;", "// One lamp.\nstruct", "register(b1) { // per frame\n"]
    assert [each for each in kept if each not in text] == []
    assert [each for each in ("column_major", "UNRELATED", "stale", "albedo", "main", "Rebuilt") if each in text] == []


@pytest.mark.parametrize(
    ("source", "args", "expected"),
    [
        ("cbuffer C { half a; float4 b; half c; }", "", "cbuffer C { float4 b; half a; half c; }\n"),
        ("cbuffer C { float a, b[2], c; float3 d; };", "", "float b[2];"),
        ("cbuffer C { float a; // one\n float4 b; float c; };", "", "float4 b;"),
        ("cbuffer C { float a : packoffset(c2); };", "", "cbuffer C { float a; };\n"),
        ("half a; float4 b; half c;", "", "float4 b;\nhalf a;\nhalf c;"),
        ("struct S { half a; float4 b; half c; }; ConstantBuffer<S> C;", "", "{ float4 b; half a; half c; }"),
        ("#define alignas(n)\nstruct alignas(16) S { half a; }; cbuffer C { S s; };", "", "alignas(16) S { half a; }"),
        ("#define CB(n) cbuffer n\nCB(C) { half a; float4 b; half c; };", "", "CB(C) { float4 b;"),
        ("cbuffer C { half a; float4 b[N]; half c; };", "-DN=2", "#ifndef N\n#define N 2\n#endif"),
        ("cbuffer C { half a; float4x3 b; half c; };", "-Zpr", "// Needs -Zpr."),
        ("#pragma pack_matrix(row_major)\ncbuffer C { half a; float4x3 b; half c; };", "", "#pragma pack_matrix"),
        ("namespace n { struct S { half a; float4 b; half c; }; } cbuffer C { n::S s; };", "", "float4 b; half a;"),
        ("cbuffer C { half a;\n#if 1\nfloat4 b;\n#endif\nhalf c; };", "", "Any half is written as float."),
        ("#define TWO half a; float4 b;\ncbuffer C { TWO half c; };", "", "could not be cut out or reordered"),
    ],
)
def test_forms_of_source(source, args, expected):
    repacked = dxilkit.layout(source, args).cbuffer().repack()
    assert expected in repacked.to_hlsl()
    assert offsets(dxilkit.layout(repacked.to_hlsl(), args).cbuffer()) == offsets(repacked)


def test_included_declarations_come_along(tmp_path):
    (tmp_path / "light.hlsli").write_text("#pragma once\n#define N 2\nstruct Light { half k[N]; };")
    (tmp_path / "a.hlsl").write_text('#include "light.hlsli"\ncbuffer C { Light light; };')
    text = dxilkit.layout(tmp_path / "a.hlsl").cbuffer().to_hlsl()
    assert text == "#define N 2\n\nstruct Light { half k[N]; };\n\ncbuffer C { Light light; };\n"


def test_random_sources_keep_their_offsets():
    for seed in range(6):
        generator = Generator(seed)
        declared = dxilkit.layout(generator.source(most_members=8), generator.args)
        for name in declared.cbuffers["name"]:
            repacked = declared.cbuffer(name).repack()
            assert offsets(dxilkit.layout(repacked.to_hlsl(), generator.args).cbuffer(name)) == offsets(repacked)


def test_a_structured_buffer_is_repacked_by_alignment():
    source = "struct P { half a; double b; half c; }; RWStructuredBuffer<P> items : register(u2);"
    repacked = dxilkit.layout(source).buffer().repack()
    assert repacked.size == 16
    assert "{ double b; half a; half c; }" in repacked.to_hlsl()


def test_without_source_the_changes_are_stated():
    shader = dxilkit.load(corpus.path("reported/structured_vs_cbuffer", ".dxil"))
    for view, again in ((shader.cbuffer(), "cbuffer"), (shader.buffer(), "buffer")):
        text = view.to_hlsl()
        assert "there is no source" in text and "Any half is written as float" in text
        assert offsets(getattr(dxilkit.layout(text), again)()) == offsets(view)
