import ctypes

import numpy as np
import pytest

import dxilkit
from dxilkit.cbuffer.host.cpp import to_cpp
from dxilkit.cbuffer.host.dtypes import to_dtype
from dxilkit.cbuffer.host.headers.request import HostStruct
from dxilkit.cbuffer.host.matching import compare
from dxilkit.errors import DxilError
from dxilkit.views.host.check import HostCheck, check
from tests.support.declared import corpus_layouts, layout
from tests.support.headers import in_this_process  # noqa: F401

pytestmark = pytest.mark.usefixtures("in_this_process")
LIGHTS = "struct Light { float4 position; float4 color; }; cbuffer Lights { Light lights[4]; };"


def verdict(hlsl, host):
    result = check(layout(hlsl), host)
    wrong = result.fields.query("status != 'ok'")
    assert bool(result) == result.ok == wrong.empty
    return None if result.ok else (result.first_mismatch, wrong["status"].iloc[0])


def test_generated_structs_pass():
    for number, (each, _) in enumerate(corpus_layouts()):
        for host in [to_dtype, to_cpp][: 1 + (number % 4 == 0)] if each.size < 400 else ():
            result = check(each, host(each))
            assert result.ok, result


@pytest.mark.parametrize(
    ("hlsl", "members", "expected"),
    [
        ("float2 a; float3 b;", "float a[2]; float b[3];", ("b", "misplaced")),
        ("float2 a; float3 b;", "XMFLOAT2 m_A; float pad[2]; DirectX::XMFLOAT4 m_B;", None),
        ("float2 a; float3 b;", "glm::vec2 a; alignas(16) glm::vec3 b;", None),
        ("float2 a; float3 b;", "float x[2]; float y[3];", ("b", "misplaced")),
        ("float2 a; float3 b;", "float x[2]; float filler[2]; float y[3];", None),
        ("float2 a; float3 b;", "float x[2]; float y[4]; float z[4];", ("b", "misplaced")),
        ("float2 a; float3 b;", "float a[2]; float b[8];", ("b", "misplaced")),
        ("float2 a; float3 b;", "float a[2]; float pad[6];", ("b", "missing")),
        ("float3 a;", "float a[2]; float padding;", ("a", "missing")),
        ("uint2 address; uint rgba;", "uint64_t address; uint8_t rgba[4];", None),
        ("uint a; uint b;", "uint64_t a;", ("a", "wrong type")),
        ("uint rgb;", "uint8_t rgb[3];", ("rgb", "wrong type")),
        ("bool on;", "uint8_t on[4];", ("on", "wrong type")),
        ("float3 a;", "struct { float x, y, z; } a;", None),
        ("float3 a;", "float x, y, z;", None),
        ("float a; float b;", "float b; float a;", ("a", "misplaced")),
        ("float w[3];", "float w[3];", ("w", "misplaced")),
        ("float w[3];", "float w[3][4];", None),
        ("float w[3];", "XMFLOAT4 other[3];", None),
        ("float w[3];", "float other[3]; float more[9];", ("w", "misplaced")),
        ("float3x3 m;", "XMFLOAT3X3 m;", ("m", "misplaced")),
        ("float3x3 m;", "XMMATRIX m;", None),
        ("bool on; int n;", "bool on; int n;", ("on", "wrong type")),
        ("bool on; uint n;", "BOOL on; int n;", None),
        ("float a;", "int a;", ("a", "wrong type")),
        ("float a; float pad0; float2 b;", "float a; alignas(8) float b[2];", None),
        ("struct L { float3 c; }; L l[2];", "struct { float c[3]; } l[2];", ("l[1].c", "misplaced")),
        ("struct L { float3 c; }; L l[2];", "struct alignas(16) { float c[3]; } l[2];", None),
        ("struct F { uint a : 3; uint b : 4; }; F f;", "uint32_t f;", None),
        ("struct F { uint a : 3; uint b : 4; }; F f;", "uint32_t x : 3, y : 4;", None),
        ("struct F { uint a : 3; uint b : 4; }; F f;", "struct { unsigned a : 4, b : 4; } f;", ("f.a", "wrong type")),
        # A matrix in pieces.
        ("float3x3 m; float k;", "XMFLOAT4 m[2]; XMFLOAT3 m2; float k;", None),
        ("float3x3 m; float k;", "XMFLOAT4 a, b; XMFLOAT3 c; float k;", None),
        ("float3x3 m; float k;", "XMFLOAT3 m; float pad0; XMFLOAT3 b; float pad1; XMFLOAT3 c; float k;", None),
        ("float3x4 m;", "XMFLOAT4 m[3]; XMFLOAT3 m3;", None),
        ("float4x4 m;", "float m[6]; float rest[10];", None),
        ("float3x3 m;", "XMFLOAT3X3 m; float x, y;", ("m", "misplaced")),
        ("float3x3 m;", "XMFLOAT4X3 m;", ("m", "misplaced")),
        ("float3x3 m; float k;", "XMMATRIX m;", ("k", "missing")),
        # Strides.
        ("row_major float3x4 b[4];", "XMFLOAT4X4 b[4];", ("b", "misplaced")),
        ("row_major float3x4 b[4];", "XMFLOAT4 b[12];", None),
        ("float4 p[2];", "float p[2][8];", ("p", "misplaced")),
        ("float4 p[2];", "XMFLOAT2 p[4];", None),
        ("float2 p[2];", "XMFLOAT2 p[4];", ("p", "misplaced")),
        ("float4 p[2];", "XMFLOAT3 p[3];", ("p", "misplaced")),
        ("float4 p[2][3];", "XMFLOAT4 p[6];", None),
        ("struct L { float4 a, b; }; L l[2];", "struct { XMFLOAT4 x, y, z; } k[2];", ("l[1].a", "misplaced")),
        ("struct L { float4 a, b; }; L l[2];", "XMFLOAT4 raw[4];", None),
        ("struct L { float4 a, b; }; L l[2];", "float raw[16];", None),
        ("float4 a, b;", "XMFLOAT4 x, y, z;", ("b", "wrong size")),
        ("float4 a, b;", "XMFLOAT4 a, b, z;", None),
        # Names and shapes.
        ("float fNear, fFar;", "float far, near;", ("fNear", "misplaced")),
        ("float uScale, vScale;", "float scale[2];", None),
        ("float3 p; float x;", "struct { float x, y, z; } where; float x;", None),
        ("float a; float3 b;", "XMFLOAT3 x; float y;", ("a", "wrong type")),
        ("float a; float4 b;", "float p; struct { float x, y, z, w; } q; float r[3];", ("b", "misplaced")),
        ("struct F { float a, b; }; F f;", "struct { float b, a; } other;", ("f.a", "misplaced")),
        ("struct F { float a, b; }; F f;", "float b, a;", ("f.a", "misplaced")),
        ("struct F { float4 a; }; F f; float4 g;", "XMFLOAT4 x; struct { XMFLOAT4 y; } f;", ("f.a", "misplaced")),
        ("uint flags;", "union { float f; uint32_t bits; };", None),
        # Padding.
        ("float a; float atlasPadding;", "float a; int atlasPadding;", ("atlasPadding", "wrong type")),
        ("float a; float atlasPadding;", "float a;", ("atlasPadding", "missing")),
        ("float a; float reserved_slots;", "float a;", ("reserved_slots", "missing")),
        ("float a; float3 _pad0;", "float a; int _pad0;", None),
    ],
)
def test_c_text(hlsl, members, expected):
    assert verdict(hlsl, f"struct Host {{ {members} }};") == expected


def test_ctypes():
    class Base(ctypes.Structure):
        _fields_ = (("a", ctypes.c_float * 2),)

    class Tight(Base):
        _fields_ = (("b", ctypes.c_float * 3),)

    class Padded(Base):
        _fields_ = (("_pad", ctypes.c_char * 8), ("b", ctypes.c_float * 3))

    assert verdict("float2 a; float3 b;", Tight) == ("b", "misplaced")
    assert verdict("float2 a; float3 b;", Padded()) is None


def test_ctypes_bitfields():
    class Flags(ctypes.Structure):
        _fields_ = (("b", ctypes.c_uint32, 4), ("a", ctypes.c_uint32, 3))

    assert verdict("struct F { uint b : 4; uint a : 3; }; ConstantBuffer<F> f;", Flags) is None
    assert verdict("struct F { uint a : 3; uint b : 4; }; ConstantBuffer<F> f;", Flags) == ("a", "wrong type")


def test_dtype():
    assert verdict("float2 a; float3 b;", np.dtype([("a", "f4", 2), ("b", "f4", 3)])) == ("b", "misplaced")
    assert verdict("float2 a; float3 b;", np.zeros(1, [("a", "f4", 2), ("gap", "V8"), ("b", "f4", 3)])) is None
    assert verdict("float a;", np.dtype([("a", float)])) == ("a", "wrong type")


def test_the_problem_gives_both_offsets():
    result = check(layout("float w[3];"), "struct H { float w[3]; };")
    assert "the shader reads w[1] at byte 16, but the host writes it at byte 4" in repr(result)


@pytest.mark.parametrize(
    "host", ["float a;", "struct H { Unknown a; };", "struct H { virtual void f(); };", np.dtype([("a", ">f4")])]
)
def test_unusable_host(host):
    with pytest.raises(DxilError):
        check(layout("float a;"), host)


def test_padding_that_the_code_reads_is_not_excused():
    each, host = layout("float a; float pad0;"), layout("float a; int pad0;")
    assert compare(each, host).first_mismatch is None
    assert compare(each, host, used={"pad0"}).first_mismatch.status == "wrong type"


def test_a_stride_is_reported_as_one():
    result = check(layout(LIGHTS), "struct Light { XMFLOAT4 pos, colour, dir; };")
    assert result.struct == "Light[4]"
    assert "lights has a stride of 32 bytes in the shader, but 48 on the host" in repr(result)


def test_pairs_by_position_are_not_plain_green():
    named, renamed = (check(layout("float a, b;"), f"struct H {{ float a, {name}; }};") for name in "bc")
    assert "all matching" in repr(named) and "dk-badge dk-good" in named._repr_html_()
    assert renamed.ok and list(renamed.fields["paired_by"]) == ["name", "position"]
    assert "all matching" not in repr(renamed) and "b with c" in renamed.notes[0]
    assert "dk-badge dk-good" not in renamed._repr_html_()


def test_a_guessed_struct_is_not_plain_green():
    each = layout("float a;")
    result = HostCheck(compare(each, each), HostStruct(each, "a guess", is_guess=True))
    assert result.ok and "dk-badge dk-good" not in result._repr_html_()


@pytest.mark.parametrize(
    ("host", "is_right"),
    [
        ("struct Mote { float place[3]; double life; uint32_t id; };", True),
        ("struct Mote { float place[3]; double life; uint32_t id; uint32_t pad[3]; };", False),
        ("struct alignas(64) Mote { float place[3]; double life; uint32_t id; };", False),
        ("#pragma pack(4)\nstruct Mote { float place[3], pad; double life; uint32_t id; };", False),
    ],
)
def test_a_structured_buffer_needs_its_stride(host, is_right):
    motes = dxilkit.layout("struct Mote { float3 place; double life; uint id; }; StructuredBuffer<Mote> m;").buffer()
    result = motes.check(host)
    assert result.ok == is_right
    assert is_right or "the stride is 32 bytes in the shader" in repr(result)


@pytest.mark.parametrize("element", ["Outer", "float3", "float3x2", "Inner"])
def test_generated_structs_have_the_stride(element):
    types = "struct Inner { double d; float f; }; struct Outer { float3 a; Inner b[2]; float2x3 m; bool on; };"
    view = dxilkit.layout(f"{types} RWStructuredBuffer<{element}> items;").buffer()
    assert f"== {view.size});" in view.to_cpp() and "Strided" not in view.to_cpp()
    assert view.check(view.to_cpp()).ok and view.check(view.to_dtype()).ok


def test_the_first_misplaced_element_is_blamed_though_a_later_one_stands_at_its_offset():
    taps = dxilkit.layout("cbuffer Blur { float taps[8]; };").cbuffer()
    (problem,) = taps.check("struct Blur { float taps[8]; };").fields["problem"]
    assert problem == "the shader reads taps[1] at byte 16, but the host writes it at byte 4"


def test_a_longer_array_at_the_end_is_noted():
    shader = layout("cbuffer S { float a[4]; };")
    assert check(shader, "struct S { XMFLOAT4 a[4]; };").notes == []
    assert check(shader, "struct S { XMFLOAT4 a[5]; };").notes == ["The host has more elements than the shader: a."]


def test_a_condition_that_a_missing_include_may_decide_is_not_certain():
    shader, host = layout("cbuffer S { float a; };"), "struct S {\n#if EXTRA\nint extra;\n#endif\nfloat a; };"
    assert check(shader, host).is_certain
    result = check(shader, f'#include "config.h"\n{host}')
    assert result.ok and not result.is_certain and "unless a missing include" in repr(result)
