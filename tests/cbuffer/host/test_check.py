import ctypes

import numpy as np
import pytest

from dxilkit.cbuffer.dtypes import to_dtype
from dxilkit.cbuffer.host.c_text import read_c_struct
from dxilkit.cbuffer.host.cpp import to_cpp
from dxilkit.errors import DxilError
from dxilkit.views.host.check import check
from tests.support.declared import corpus_layouts, layout


def verdict(hlsl, host):
    result = check(layout(hlsl), host)
    wrong = result.fields.query("status != 'ok'")
    assert bool(result) == result.ok == wrong.empty
    return None if result.ok else (result.first_mismatch, wrong["status"].iloc[0])


def test_generated_structs_pass():
    for each, _ in corpus_layouts():
        if each.size < 400:
            assert check(each, to_cpp(each)).ok, check(each, to_cpp(each))
            assert check(each, to_dtype(each)).ok, check(each, to_dtype(each))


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
    ],
)
def test_c_text(hlsl, members, expected):
    assert verdict(hlsl, f"struct Host {{ {members} }};") == expected


def test_c_layout():
    struct = read_c_struct(
        """#include <cstdint>
        namespace app { constexpr int N = 2; enum class Mode : std::uint8_t { A };
        #pragma pack(push, 2)
        typedef struct { char c; double d; } Tight;
        #pragma pack(pop)
        class __declspec(align(32)) Host { public:
            Host() : l(0) {}
            Mode mode = Mode::A; unsigned long l{0}; Tight t; std::array<short, N> s; void* p;
            union { float f; long long q; };
            float get() const { return f; }
        }; }"""
    )
    assert [member.offset for member in struct.members] == [0, 4, 8, 18, 24, 32]
    assert struct.size == 64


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
