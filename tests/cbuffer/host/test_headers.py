"""Reading C++. Offsets follow Microsoft's documentation of `align`, `pack` and bitfields for x64."""

import pytest

import dxilkit
from dxilkit.cbuffer.fields import flatten
from dxilkit.cbuffer.host.headers import process
from dxilkit.cbuffer.host.headers.reader import read_struct
from dxilkit.cbuffer.host.sources import header_request
from dxilkit.cbuffer.model import Layout
from dxilkit.errors import DxilError, LimitError
from tests.support.declared import layout

FOG = "struct Fog { float3 colour; float density; }; cbuffer Weather { Fog fog; };"
GOOD_FOG = "struct Fog { float colour[3]; float density; };"


def read(host, struct=None, args=(), hlsl="cbuffer S { float a; };"):
    return read_struct(header_request(layout(hlsl), host, struct, args))


def places(host, args=()):
    """The offset of each field, and then the size."""
    struct = read(host, args=args).struct
    fields = flatten(Layout("", "cbuffer", None, None, struct.size, struct.members, "declared"))
    return [*(field.offset for field in fields), struct.size]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#pragma pack(push, 4)\nstruct S { float a; XMFLOAT3A z; double d; };", [0, 16, 32, 48]),
        (
            "#include <pshpack2.h>\nstruct T { char c; double d; };\n#include <poppack.h>\nstruct S { T t; int i; };",
            [0, 2, 12, 16],
        ),
        (
            "#if defined(_MSC_VER) && !defined(__clang__) && defined(_WIN64)\nstruct S { long a, b; };\n#endif",
            [0, 4, 8],
        ),
        ("typedef __declspec(align(16)) XMFLOAT4 A; struct S { float a; A z; };", [0, 16, 32]),
        ("__declspec(align(256)) struct S { float a; };", [0, 256]),
        ("struct alignas(16) B { float x; }; struct S : B { XMFLOAT4 z; };", [0, 4, 32]),
        ("struct E {}; struct S { E e; float a; };", [4, 8]),
        ("struct E {}; struct S : E { float a; };", [0, 4]),
        ("struct A { char a; }; struct B { double b; }; class S : A, B { int c; };", [0, 8, 16, 24]),
        ("template <class T> struct P : T { int p; }; struct A { float a; }; struct S { P<A> x; };", [0, 4, 8]),
        (
            "template <class T> struct B { T b; }; template <class T> struct D : B<T> { T d; }; using S = D<double>;",
            [0, 8, 16],
        ),
        ("struct V : XMFLOAT3 { float w; }; struct S { V v; };", [0, 12, 16]),
        ("struct S { char a : 3; int b : 4, c : 30; short d; };", [0, 4, 8, 12, 16]),
        ("struct S { float a; glm::aligned_vec3 b; glm::aligned_vec2 c; glm::mat3 m; };", [0, 16, 32, 40, 80]),
        (
            "#define GLM_FORCE_DEFAULT_ALIGNED_GENTYPES\n#include <glm/glm.hpp>\nstruct S { float a; glm::vec3 b; };",
            [0, 16, 32],
        ),
        (
            "using namespace DirectX; struct S { SimpleMath::Color c; PackedVector::HALF h; XMMATRIX m; };",
            [0, 16, 32, 96],
        ),
        ("struct alignas(16) float3 { float v[3]; }; typedef short uint; struct S { uint a; float3 b; };", [0, 16, 32]),
        ("namespace DirectX { struct XMFLOAT2 { double v; }; } struct S { int a; DirectX::XMFLOAT2 b; };", [0, 8, 16]),
        ("struct V { int v; }; namespace app { struct S { ::V a; ::DWORD b; }; }", [0, 4, 8]),
        ('extern "C" { typedef struct { _Bool b; _Alignas(8) float f; } S; }', [0, 8, 16]),
        ("enum class M : std::uint8_t { A }; struct S { M m; std::array<short, 3> s; struct L* p; };", [0, 2, 8, 16]),
        # Errors that cannot move a member.
        ("template <class T> using vector = std::vector<T>; struct S { XMFLOAT2 a; };", [0, 8]),
        ("struct S { Unknown f(std::vector<int> v) const { return no; } static Unknown u; float a; };", [0, 4]),
        ("struct S { XMFLOAT3 a = {1, 2, 3}, b{0, 0, 0}; float c = FLT_MAX; vec3 d = vec3(1); };", [0, 12, 24, 28, 40]),
        ("struct S { float a = std::numeric_limits<float>::max(); float b; };", [0, 4, 8]),
        ("struct S { using Id = Unknown; struct Inner { Unknown u; }; float a; static_assert(no); };", [0, 4]),
        ("enum M { A = UNKNOWN }; struct Bad { Unknown u; }; struct S { M m; Bad* p; };", [0, 8, 16]),
        ("struct S { static constexpr auto n = no::n; float a; };", [0, 4]),
        ("Unknown x;\nstruct S { float a; };\nUnknown y;", [0, 4]),
    ],
)
def test_layouts(text, expected):
    assert places(text) == expected


@pytest.mark.parametrize(
    ("text", "culprit"),
    [
        ("struct S { float a; Rgb tint; };", "S.tint.*Rgb"),
        ("struct S { flaot a; };", "S.a.*flaot"),
        ("struct S { float a; std::vector<int> list; };", "S.list"),
        ("struct In { Rgb tint; }; struct S { In in[2]; };", "S.in.tint"),
        ("typedef Rgb Colour; struct S { Colour tint; };", "S.tint.*Rgb"),
        ("using float3 = Eigen::Vector3f; struct S { float3 p; };", "S.p.*Eigen"),
        ("using A = Rgb; using B = A; struct S { B tint; };", "S.tint"),
        ("typedef __declspec(align(ROW)) float F; struct S { F f; };", "S.f.*ROW"),
        ("enum M : Byte { A }; struct S { M mode; };", "S.mode.*Byte"),
        ("enum { A = FIRST, N }; struct S { float w[N + 1]; };", "S.w.*FIRST"),
        ("constexpr int N = MAX; struct S { float w[N]; };", "S.w"),
        ("struct S { float w[MAX]; };", "S.w.*MAX"),
        ("struct S { alignas(ROW) float a; };", "ROW"),
        ("struct alignas(ROW) S { float a; };", "ROW"),
        ("struct S { int a : BITS; };", "S.a.*BITS"),
        ("struct S : Base { float a; };", "Base"),
        ("struct S { COMMON(x) float a; float b; };", "COMMON"),
        ("struct S { template <class T> requires No<T> void f(T) {} float a; float b; };", "No"),
        ("struct S { COMMON(); float b; };", "COMMON"),
        ("struct S { COMMON float a; };", "COMMON"),
        ("struct S { float a = 1 float b; };", "expected ';'"),
        ("struct S { float a;", "missing '}'"),
        ('struct S {\n#include "members.inl"\nfloat a; };', "members.inl"),
        ("ALIGN16\nstruct S { float a; };", "ALIGN16"),
        ("struct API S { float b; }; struct Other { float a; };", "API"),
        ("struct Other { float a; };\nstruct ALIGN(16) Mine\n{ float a; };", "ALIGN"),
        ("template <class T> struct V { T a; Rgb b; }; struct S { V<int> v; };", "S.v.b"),
        ("struct F; struct S { F f; };", "S.f"),
        ("struct S { float a; }; struct S { int a; };", "redefinition"),
        ("struct B { virtual ~B(); }; struct S : B { float a; };", "hidden pointer"),
        ("namespace a { struct S { int i; }; } namespace b { struct S { int i; }; }", "a::S, b::S"),
        ("float a;", "defines no struct"),
        ("constants.h", "file name"),
    ],
)
def test_no_partial_layout(text, culprit):
    with pytest.raises(DxilError, match=f"(?s){culprit}"):
        read(text)


@pytest.mark.parametrize(
    ("text", "name", "is_guess"),
    [
        (GOOD_FOG + "struct Push { int id; };", "Fog", False),
        (GOOD_FOG + "struct Weather { Fog fog; }; struct Push { int id; };", "Weather", False),
        ("struct Haze { float colour[3], density; }; struct Push { int id; };", "Haze", True),
        ("struct A { float x; }; struct B { struct In { float y; } in; };", "B", True),
        ("namespace app { typedef struct Tag { float x; } Only; }", "app::Only", False),
    ],
)
def test_which_struct_is_taken(text, name, is_guess):
    found = read(text, hlsl=FOG)
    assert (found.struct.name, found.is_guess) == (name, is_guess)


def test_a_struct_that_is_asked_for_must_exist():
    with pytest.raises(DxilError, match="no struct named 'Haze'\nIt has Fog"):
        read(GOOD_FOG, struct="Haze")


def test_arguments():
    assert places("struct S { char c; T d; };", "/Zp2 /D T=double /std:c++17") == [0, 2, 10]
    with pytest.raises(DxilError, match="'-Xclang' is not an argument"):
        read(GOOD_FOG, args=["-Xclang"])


def test_what_is_assumed_is_said():
    text = '#include <vector>\n#include "pch.h"\n#error no\nstruct S { Vector3 a; // c:\\\nint b;\nXMFLOAT3 c; };'
    said = " ".join(read(text).cautions)
    assert "tightly packed: Vector3." in said and "unknown: pch.h." in said
    assert "ignored: no" in said and "next line: line 4" in said
    assert read("#include <DirectXMath.h>\nstruct S { XMFLOAT3 a; };").cautions == ()


def test_files_as_windows_has_them(tmp_path):
    folder = tmp_path / "O'Brien's caf\xe9"
    (folder / "Math").mkdir(parents=True)
    (folder / "Math" / "Vectors.h").write_text("#pragma once\nstruct Vec3 { float x, y, z; };", encoding="utf-16")
    (folder / "pch.h").write_bytes(b"// caf\xe9\r\n#define API\r\n")
    text = '#include "math\\vectors.h"\r\n#include "MATH/Vectors.h"\r\nstruct API Fog { Vec3 colour; float density; };'
    (tmp_path / "fog.h").write_text(text, encoding="utf-8-sig", newline="")
    result = dxilkit.layout(FOG).cbuffer().check(tmp_path / "fog.h", args=f'-I "{folder}" /FIpch.h')
    assert result.ok and result.notes == []
    assert "against the host's Fog (fog.h, line 3" in repr(result)


def test_a_header_shared_with_hlsl(tmp_path):
    header = tmp_path / "shared.h"
    header.write_text(
        "#ifdef __cplusplus\n#define CBUFFER(name) struct alignas(16) name\n#else\n#define CBUFFER(name) cbuffer name\n"
        "#endif\nCBUFFER(Right) { float3 a; uint b; float4x4 m; };\nCBUFFER(Wrong) { float2 c; float3 d; };"
    )
    declared = dxilkit.layout(header)
    assert declared.cbuffer("Right").check(header).ok
    assert declared.cbuffer("Wrong").check(header).first_mismatch == "d"


def test_an_error_crosses_from_the_child_with_its_line():
    with pytest.raises(DxilError, match=r"Fog\.colour") as caught:
        dxilkit.layout(FOG).cbuffer().check("struct Fog {\n  Rgb colour;\n};")
    assert (caught.value.line, caught.value.source_line) == (2, "  Rgb colour;")


def test_a_header_that_never_ends_is_stopped(monkeypatch):
    monkeypatch.setattr(process, "TIME_LIMIT", 0.5)
    macros = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(60))
    with pytest.raises(LimitError):
        dxilkit.layout(FOG).cbuffer().check(f"#define M0\n{macros}M60\n{GOOD_FOG}")
