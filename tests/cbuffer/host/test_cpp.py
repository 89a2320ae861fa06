import shutil
import subprocess
from dataclasses import replace

import pytest

from dxilkit.cbuffer.fields import flatten
from dxilkit.cbuffer.host.cpp import to_cpp
from dxilkit.errors import DxilError
from tests.support.declared import corpus_layouts, layout

needs_gpp = pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not installed")


def run(folder, headers, statements):
    """Compile the headers strictly, each included twice, and give what the statements print."""
    for number, header in enumerate(headers):
        (folder / f"{number}.h").write_text(header, encoding="ascii")
    includes = "".join(f'#include "{number}.h"\n' for number in range(len(headers))) * 2
    main = f"{includes}#include <cstdio>\nint main() {{\n{statements}\n}}\n"
    (folder / "main.cpp").write_text(main, encoding="ascii")
    command = ["g++", "-std=c++17", "-Wall", "-Wextra", "-pedantic", "-Werror", "main.cpp", "-o", "main"]
    built = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr[:3000]
    return [int(word) for word in subprocess.check_output([folder / "main"]).split()]


@needs_gpp
def test_every_packing_case_puts_its_fields_where_the_shader_reads_them(tmp_path):
    headers, statements, expected = [], [], []
    for number, (each, _) in enumerate(corpus_layouts()):
        headers.append(to_cpp(each, f"Case{number}"))
        statements.append(f"static Case{number} v{number}; (void)v{number};")
        fields = [field for field in flatten(each) if not field.bits]
        for field in fields[:40] if "union" not in headers[-1] else []:
            last = list(field.runs())[-1]
            indices = (*last.indices, last.vector) if hasattr(field.element, "vectors") else last.indices
            element = field.path + "".join(f"[{index}]" for index in indices)
            statements.append(f'std::printf("%td ", (char*)&v{number}.{element} - (char*)&v{number});')
            expected.append(last.offset)
    assert len(headers) > 100
    assert run(tmp_path, headers, "\n".join(statements)) == expected


@needs_gpp
def test_bitfields_land_on_their_bits(tmp_path):
    each = layout("struct S { uint a : 3; int b : 4; uint c : 30; uint64_t d : 40; }; ConstantBuffer<S> Bits;")
    statements = """union { Bits bits; unsigned words[4]; } u = {};
        u.bits.b = -1; u.bits.c = 5; u.bits.d = 1ull << 33;
        for (unsigned word : u.words) std::printf("%u ", word);"""
    assert run(tmp_path, [to_cpp(each)], statements) == [0b1111000, 5, 0, 2]


@needs_gpp
def test_overlapping_members(tmp_path):
    each = layout("cbuffer C { float4 a : packoffset(c1); float b : packoffset(c1.z); int c : packoffset(c1); }")
    assert run(tmp_path, [to_cpp(each)], 'C c{}; c.a[2] = 7; std::printf("%g", c.b.value);') == [7]


@needs_gpp
def test_any_name_is_harmless(tmp_path):
    names = ["new", "new_", "NULL", "__LINE__", "_Pragma", "1st", "", "a b", "a_b", "std", "_pad0", "S", "INT32_MAX"]
    names += ["x; int y", "*/\n#error\n", "\\", "??/", "\udc80\xe9", "uint8_t", "DXILKIT_STRIDED", "_1", "main"]
    each = layout("struct S { float k; }; cbuffer C { " + "".join(f"S m{n}[2];" for n in range(len(names))) + "}")
    members = tuple(replace(member, name=name) for member, name in zip(each.members, names, strict=True))
    headers = [to_cpp(replace(each, name=name, members=members)) for name in ("a\n#error\\", "class", "S", "$Globals")]
    assert run(tmp_path, headers, 'std::printf("%zu", sizeof(Globals));') == [32 * len(names)]


@needs_gpp
def test_names_that_windows_h_defines(tmp_path):
    header = "#define near\n#define far\n" + to_cpp(layout("cbuffer Clip { float near, far; }"))
    assert run(tmp_path, [header], 'std::printf("%zu", near sizeof(Clip));') == [16]


def test_each_member_has_an_assertion():
    header = to_cpp(layout("cbuffer Mixer { float gain[2]; float3 tint; }"))
    assert "static_assert(offsetof(Mixer, tint) == 20);" in header
    assert "static_assert(sizeof(Mixer) == 32);" in header


def test_a_bad_struct_name_is_refused():
    with pytest.raises(DxilError, match="cannot be the name"):
        to_cpp(layout("float a;"), "two words")
