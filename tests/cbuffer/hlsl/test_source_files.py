"""HLSL files and command lines, as Windows users have them."""

import warnings

import pytest

import dxilkit
from dxilkit.cbuffer.hlsl.options import join_command, split_command


def test_an_include_in_another_letter_case(tmp_path):
    (tmp_path / "Common").mkdir()
    (tmp_path / "Common" / "Light.hlsli").write_text("#pragma once\nstruct Light { float3 c; };")
    includes = '#include "common\\light.HLSLI"\n#include "Common/Light.hlsli"\n#include "COMMON/light.hlsli"\n'
    (tmp_path / "a.hlsl").write_text(f'{includes}#if __has_include("common/light.hlsli")\nLight l;\n#endif')
    assert dxilkit.layout(tmp_path / "a.hlsl").cbuffer().size == 12


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (r"-I C:\Users\O'Brien\inc -I D:\Ann's\ -Zpr", ["-I", r"C:\Users\O'Brien\inc", "-I", "D:\\Ann's\\", "-Zpr"]),
        (r'-I"C:\My Files\" -D "A=1 + 2"', ["-IC:\\My Files\\", "-D", "A=1 + 2"]),
        ("-D 'A=1 + 2' -DB='3 * 4' -I'a b'", ["-D", "A=1 + 2", "-DB=3 * 4", "-Ia b"]),
        ("""-D 'S="x y"' "" """, ["-D", 'S="x y"', ""]),
    ],
)
def test_argument_strings(command, words):
    assert split_command(command) == words == split_command(join_command(words))


@pytest.mark.parametrize("comment", ["\u6a5f\u80fd", "C:\\", "C:\\ "])
def test_a_comment_that_swallows_a_line(tmp_path, comment):
    (tmp_path / "a.hlsl").write_bytes(f"cbuffer C {{\r\n float a; // {comment}\r\n float b;\r\n}};".encode("shift_jis"))
    with pytest.warns(dxilkit.DxilWarning, match="line 2.*backslash"):
        assert dxilkit.layout(tmp_path / "a.hlsl").cbuffer().size == 4


def test_a_buffer_past_the_limit():
    with pytest.warns(dxilkit.DxilWarning, match="'C' has 65,540 bytes"):
        dxilkit.layout("cbuffer C { float4 a[4096]; float b; }")


def test_what_is_harmless_gives_no_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        dxilkit.layout("// /\\\n// \\/\n\n// c:\\\n\ncbuffer C { float4 a[4096]; } tbuffer T { float4 b[5000]; }")
