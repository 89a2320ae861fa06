import pytest

from dxilkit.cbuffer.fields import flatten
from tests.support import dxc
from tests.support.declaration_generator import Generator, first_element_offsets, listed_offsets
from tests.support.declared import declared_layouts, layout, offsets

NATIVE = "-enable-16bit-types"
# Each ends with a member `z`. The offsets are DXC's, which the second test confirms.
CASES = [
    ("float a; bool1x2 m; float z;", "", 48),
    ("float a; bool1x1 m; float z;", "", 32),
    ("float a; double1x1 m; float z;", "", 12),
    ("float a; min16float b; float z;", "", 32),
    ("struct S { float a; min16float b; }; S s; float z;", "", 8),
    ("struct S { half a; min16float b; }; S s; half z;", NATIVE, 6),
    ("half a; min16float b; half z;", NATIVE, 4),
    ("struct S { float a; row_major float1x2 m; }; S s; float z;", "", 24),
    ("struct S { float a; row_major float1x2 m; }; S s; float z;", "-Zpr", 12),
    ("enum class F : int64_t { X }; struct S { float a; F f; }; S s; float z;", "", 12),
    ("struct S { float a; Texture2D t; float b; Texture2D u[2]; }; S s; float z;", "", 16),
    ("cbuffer C { float a; groupshared float g; static float s; float z; }", "", 8),
    ("cbuffer C { float a; cbuffer D { float4 b; } float f() { return 1; } float z; }", "", 4),
    ("cbuffer C { float a : register(c3); float z; }", "", 4),
    ("namespace n { cbuffer C { float2 a; float z; } }", "", 8),
    ("typedef float2x3 M;\n#pragma pack_matrix(row_major)\nM m; float z;", "", 28),
    ("#pragma pack_matrix(row_major)\ntypedef float2x3 M;\n#pragma pack_matrix(column_major)\nM m; float z;", "", 28),
    ("#define R row_major\nvoid f() {\n#pragma pack_matrix(R)\n}\nfloat2x3 m; float z;", "", 28),
    ("template <typename T> struct W { T m; }; typedef row_major float2x3 M; W<M> w; float z;", "", 40),
    (
        "#pragma pack_matrix(row_major)\ntemplate <class T> struct W { matrix<T, 2, 3> m; }; W<float> w; float z;",
        "",
        40,
    ),
    ("template <class T, int N = 2> struct W { T a[N]; }; W<W<vector<float, 2> > > w; float z;", "", 56),
    ("template <int N> struct W { float a; }; template <> struct W<2> { float3 a; }; W<1 + 1> w; float z;", "", 12),
    ("template <class T, int N> struct W {}; template <class T> struct W<T, 1> { T a; }; W<int2, 1> w; int z;", "", 8),
    ("enum E { A, B = 2, C }; float a[C]; float z;", "", 36),
    ("static const uint N = (1 << 3) / 3 + -7 % 4 + 3; float a[N > 1 ? N : 9]; float z;", "", 20),
    ("struct S { static const int N; }; const int S::N = 2; float a[max(S::N, 1)]; float z;", "", 20),
    ("struct S { float a; double d; }; float a[sizeof(S) / 8]; float z;", "", 20),
    ("const float2 a[] = { float2(1, 2), 3, 4 }; float z;", "", 24),
    ("typedef int Row[]; const Row a = { 1, 2 }; float z;", "", 20),
    ("typedef struct { float3 k; } T, U[2]; U u; float z;", "", 28),
    ("static const int W = 3; struct S { uint a : W; uint b : (W); }; S s; float z;", "", 8),
    ("float sample; unsigned int u; snorm float2 q; matrix m; vector v; float z;", "", 96),
    ("RayDesc r; static const float3 k = normalize(float3(1, 2, 3)), j = 0; float z;", "", 32),
    ("#if defined(N) && N > 1 || 1 / 1 > 2\nfloat a[N];\n#endif\nfloat z;", "-D N=3", 36),
    ("#if __SHADER_TARGET_MINOR == 2 && __HLSL_VERSION >= 2021 && true\nfloat a;\n#endif\nfloat z;", "", 4),
    ("#define V(n, name) float##n name\nV(3, a); /* float b;\n*/ // \\\nfloat c;\nfloat z;", "", 12),
]


def arguments(args):
    return ["-T", "ps_6_2", "-HV", "2021", *args.split()]


@pytest.mark.parametrize(("source", "args", "offset"), CASES)
def test_offset(source, args, offset):
    assert offsets(source, arguments(args))["z"] == offset


@dxc.needs_dxc
@pytest.mark.parametrize(("source", "args", "offset"), CASES)
def test_dxc_gives_the_same_offset(source, args, offset):
    container = dxc.compile_hlsl(source + "\nfloat main() : SV_Target { return z; }", *arguments(args))
    assert any(("z", offset) in members for members in listed_offsets(dxc.disassemble(container)).values())


@dxc.needs_dxc
@pytest.mark.parametrize("seed", range(8))
def test_random_declarations_agree_with_dxc(seed):
    generator = Generator(seed)
    source = generator.source(buffers=20)
    listed = listed_offsets(dxc.disassemble(dxc.compile_hlsl(source, *generator.args)))
    assert len(listed) == 20
    assert {each.name: first_element_offsets(each) for each in declared_layouts(source, generator.args)} == listed


def test_bindings():
    source = """struct S { float a; };
        tbuffer T : register(t3, space2) { float b; };
        ConstantBuffer<S> grid[2][3] : register(b1);
        ConstantBuffer<S> open[] : register(space4);
        cbuffer Free { float c; }
        float loose;"""
    assert [(each.name, each.kind, each.register, each.space, each.count) for each in declared_layouts(source)] == [
        ("$Globals", "cbuffer", None, None, 1),
        ("T", "tbuffer", 3, 2, 1),
        ("grid", "ConstantBuffer", 1, 0, 6),
        ("open", "ConstantBuffer", None, 4, None),
        ("Free", "cbuffer", None, None, 1),
    ]


def test_bitfields_share_units_of_one_size():
    each = layout("struct S { uint a : 30; int b : 2; uint c : 1; uint : 0; uint d : 4; uint64_t e : 4; }; S s;")
    found = [(field.offset, field.bits.offset) for field in flatten(each)]
    assert found == [(0, 0), (0, 30), (4, 0), (8, 0), (16, 0)]


@pytest.mark.parametrize("args", ["-DN=2 /Zpr -Fo /Dir/out.dxil -E main -O3", ["dxc", "/D", "N=2", "-Zpr", "a.hlsl"]])
def test_command_line_forms(args):
    assert offsets("float2x3 m[N]; float z;", args)["z"] == 60


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_includes(tmp_path, encoding):
    folder = tmp_path / "my shaders"
    (folder / "sub").mkdir(parents=True)
    (folder / "sub" / "a.hlsli").write_bytes('#pragma once\r\n// \xa9\r\n#include "b.hlsli"\r\n'.encode(encoding))
    (folder / "sub" / "b.hlsli").write_bytes("float3 a;".encode(encoding))
    source = '#include "sub\\a.hlsli"\n#include <sub/a.hlsli>\nfloat z;'
    assert offsets(source, f'-I "{folder}"') == {"a": 0, "z": 12}
    (folder / "main.hlsl").write_text('#include "sub/a.hlsli"', encoding=encoding)
    assert offsets(folder / "main.hlsl") == {"a": 0}


def test_pasted_text_with_odd_spaces():
    assert offsets("\ufefffloat\xa0a; // x\u2028 float b;\r\x0cfloat z;") == {"a": 0, "z": 4}


def test_source_without_buffers():
    assert declared_layouts("") == declared_layouts("Texture2D t; float4 main() : SV_Target { return 0; }") == []
