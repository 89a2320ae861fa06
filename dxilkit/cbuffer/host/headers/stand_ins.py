"""C++ that stands in for the headers of Windows, the standard library, DirectXMath, SimpleMath and GLM.

The user's header is read inside an unnamed namespace, and these are outside it. So whatever the header
defines for itself hides the stand-in of that name, and does not clash with it.
"""

from collections.abc import Iterator
from itertools import product

# Headers that are not missed, since they bring only what is here. Those without a suffix are the standard library's.
REPLACED_HEADERS = r"(?i)[^.]*|glm/.*|(.*/)?(directx\w+|simplemath|std\w+|\w*intrin|math|float|assert|string|limits)\.h"
VIRTUAL_HEADERS = {
    **{f"pshpack{size}.h": f"#pragma pack(push, {size})\n" for size in (1, 2, 4, 8)},
    "poppack.h": "#pragma pack(pop)\n",
    # Engines ask `__has_include` about these.
    **dict.fromkeys(("DirectXMath.h", "windows.h", "Windows.h"), "\n"),
}
GLM_ALIGNED = "GLM_FORCE_DEFAULT_ALIGNED_GENTYPES"

_STANDARD_INTEGERS = {
    "signed char": "int8_t",
    "unsigned char": "uint8_t byte",
    "short": "int16_t",
    "unsigned short": "uint16_t",
    "int": "int32_t",
    "unsigned": "uint32_t",
    "long long": "int64_t ptrdiff_t intptr_t",
    "unsigned long long": "uint64_t size_t uintptr_t",
}
_WINDOWS_SCALARS = {
    "signed char": "INT8 CHAR",
    "unsigned char": "UINT8 UCHAR BYTE BOOLEAN",
    "short": "INT16 SHORT",
    "unsigned short": "UINT16 USHORT WORD",
    "int": "INT32 INT LONG LONG32 BOOL",
    "unsigned": "UINT32 UINT ULONG ULONG32 DWORD DWORD32",
    "long long": "INT64 LONGLONG LONG64 INT_PTR LONG_PTR",
    "unsigned long long": "UINT64 ULONGLONG ULONG64 DWORD64 SIZE_T UINT_PTR ULONG_PTR D3D12_GPU_VIRTUAL_ADDRESS",
    "float": "FLOAT",
    "double": "DOUBLE",
}
_SHORT_SCALARS = {
    **{f"int{bits}_t": f"int{bits} i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}_t": f"uint{bits} u{bits}" for bits in (8, 16, 32, 64)},
    "unsigned": "uint",
    "float": "f32 float32_t",
    "double": "f64 float64_t",
    "_Float16": "half float16_t",
}
_GLM_PREFIXES = {
    "": "float",
    "f": "float",
    "d": "double",
    "i": "int",
    "u": "unsigned",
    "b": "bool",
    "f32": "float",
    "f64": "double",
    **{f"i{bits}": f"int{bits}_t" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}_t" for bits in (8, 16, 32, 64)},
}
_SIZES = (1, 2, 3, 4)
_FOUNDATION = """
#define _Bool bool
#define offsetof(type, member) __builtin_offsetof(type, member)
#define XM_CALLCONV
#define XM_ALIGNED_DATA(size) __declspec(align(size))
#define XM_ALIGNED_STRUCT(size) struct __declspec(align(size))
#define DECLSPEC_ALIGN(size) __declspec(align(size))
#define D3D12_CONSTANT_BUFFER_DATA_PLACEMENT_ALIGNMENT 256
namespace stand_in {
// The one member's name tells the reader what to make of each.
template <class T, int N> struct vector { T components[N]; };
template <class T, int Rows, int Columns> struct by_rows { T rows[Rows][Columns]; };
template <class T, int Columns, int Rows> struct by_columns { T columns[Columns][Rows]; };
template <class T, unsigned long long N> struct array { T elements[N]; };
template <class T, int Alignment> struct alignas(Alignment) aligned { T v; };
template <class T, class Word> union in_word { T v; Word word; };
template <class T, int N> using aligned_vector = aligned<vector<T, N>, sizeof(T) * (N == 3 ? 4 : N)>;
}
using __m128 = stand_in::aligned_vector<float, 4>;
using __m128i = stand_in::aligned_vector<int, 4>;
using __m128d = stand_in::aligned_vector<double, 2>;
"""
# Annotations on parameters, which a parser that does not know them trips over.
_ANNOTATIONS = "_In_ _Out_ _Inout_ _In_opt_ _Out_opt_ _In_reads_(n) _Out_writes_(n) _Use_decl_annotations_"
# What a header that is shared with HLSL may leave to its includer.
_HLSL_MODIFIERS = "row_major column_major"


def prelude(is_glm_aligned: bool) -> str:
    """What comes before the user's header. It leaves the unnamed namespace open."""
    libraries = {
        "std": [*_scalars(_STANDARD_INTEGERS), "using stand_in::array;"],
        "DirectX": [*_directx_math()],
        "DirectX::PackedVector": [*_packed_vector()],
        "DirectX::SimpleMath": [*_simple_math()],
        "glm": [*_scalars(_SHORT_SCALARS), *_glm(is_glm_aligned)],
    }
    lines = [_FOUNDATION, *(f"#define {name}" for name in f"{_ANNOTATIONS} {_HLSL_MODIFIERS}".split())]
    lines += [*_scalars(_WINDOWS_SCALARS), *_hlsl()]
    for name, definitions in libraries.items():
        lines += [f"namespace library::{name} {{", *definitions, "}", f"using namespace library::{name};"]
    lines += ["namespace {", *(f"namespace {name} {{ using namespace ::library::{name}; }}" for name in libraries)]
    lines += [f"namespace {name} = DirectX::{name};" for name in ("PackedVector", "SimpleMath")]
    return "\n".join(lines) + "\n"


def is_guess(name: str) -> bool:
    """Whether engines have types of this name for themselves, so that the stand-in may not be the one meant."""
    is_shaped = name.rstrip("1234x") in ("float", "int", "uint", "half", "double", "Vector") and name[-1].isdigit()
    return is_shaped or name in ("Matrix", "Quaternion", "Color", "Plane", "half")


def _scalars(spellings: dict[str, str]) -> Iterator[str]:
    return (f"using {name} = {type_};" for type_, names in spellings.items() for name in names.split())


def _hlsl() -> Iterator[str]:
    scalars = {"float": "float", "int": "int", "uint": "unsigned", "half": "_Float16", "double": "double"}
    for (stem, scalar), rows in product(scalars.items(), _SIZES):
        yield f"using {stem}{rows} = stand_in::vector<{scalar}, {rows}>;"
        yield from (f"using {stem}{rows}x{size} = stand_in::by_rows<{scalar}, {rows}, {size}>;" for size in _SIZES)


def _directx_math() -> Iterator[str]:
    for (stem, scalar), size in product({"FLOAT": "float", "INT": "int", "UINT": "unsigned"}.items(), (2, 3, 4)):
        yield f"using XM{stem}{size} = stand_in::vector<{scalar}, {size}>;"
        yield f"using XM{stem}{size}A = stand_in::aligned<XM{stem}{size}, 16>;"
    for rows, columns in product((2, 3, 4), repeat=2):
        yield f"using XMFLOAT{rows}X{columns} = stand_in::by_rows<float, {rows}, {columns}>;"
        yield f"using XMFLOAT{rows}X{columns}A = stand_in::aligned<XMFLOAT{rows}X{columns}, 16>;"
    yield from _scalars({"__m128": "XMVECTOR XMVECTORF32", "__m128i": "XMVECTORI32 XMVECTORU32"})
    yield from _scalars({"const XMVECTOR&": "FXMVECTOR GXMVECTOR HXMVECTOR CXMVECTOR"})
    yield from _scalars({"XMFLOAT4X4A": "XMMATRIX", "const XMMATRIX&": "FXMMATRIX CXMMATRIX"})


def _packed_vector() -> Iterator[str]:
    yield from _scalars({"_Float16": "HALF", "unsigned": "XMCOLOR XMFLOAT3PK XMFLOAT3SE XMUDECN4 XMUDEC4"})
    for size, word in ((2, "unsigned"), (4, "long long")):
        yield f"using XMHALF{size} = stand_in::in_word<stand_in::vector<HALF, {size}>, {word}>;"


def _simple_math() -> Iterator[str]:
    yield from _scalars({"XMFLOAT2": "Vector2", "XMFLOAT3": "Vector3", "XMFLOAT4X4": "Matrix"})
    yield from _scalars({"XMFLOAT4": "Vector4 Quaternion Plane Color"})


def _glm(is_aligned: bool) -> Iterator[str]:
    packed, aligned = {}, {}
    for (prefix, scalar), size in product(_GLM_PREFIXES.items(), _SIZES):
        packed[f"{prefix}vec{size}"] = f"stand_in::vector<{scalar}, {size}>"
        aligned[f"{prefix}vec{size}"] = f"stand_in::aligned_vector<{scalar}, {size}>"
    for prefix in ("", "f", "d"):
        scalar = _GLM_PREFIXES[prefix]
        packed[f"{prefix}quat"], aligned[f"{prefix}quat"] = packed[f"{prefix}vec4"], aligned[f"{prefix}vec4"]
        for columns, rows in product((2, 3, 4), repeat=2):
            shapes = [f"{columns}x{rows}", f"{columns}"] if rows == columns else [f"{columns}x{rows}"]
            for name in (f"{prefix}mat{shape}" for shape in shapes):
                packed[name] = f"stand_in::by_columns<{scalar}, {columns}, {rows}>"
                aligned[name] = f"stand_in::array<{aligned[f'{prefix}vec{rows}']}, {columns}>"
    for name in packed:
        yield f"using packed_{name} = {packed[name]}; using aligned_{name} = {aligned[name]};"
        yield f"using {name} = {'aligned' if is_aligned else 'packed'}_{name};"
