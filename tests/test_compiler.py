import os

import pytest

import dxilkit
from dxilkit.compiler.search import find_compiler
from tests.support import corpus, dxc
from tests.support.build import write
from tests.support.tables import error_rules

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-in compilers are shell scripts")
PIXEL = "float4 shade() : SV_Target { return VALUE; }"


def script(path, body="exit 0"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


@pytest.fixture
def real(tmp_path, monkeypatch):
    folder = tmp_path / "with space"
    folder.mkdir()
    monkeypatch.setenv("DXILKIT_DXC", str(dxc.launcher(folder)))
    monkeypatch.chdir(folder)
    return folder


@dxc.needs_dxc
@pytest.mark.filterwarnings("ignore:.*DXIL.dll")
def test_compiles_with_includes_from_the_current_folder(real):
    (real / "inc").mkdir()
    (real / "inc" / "b.h").write_text("#define VALUE 2.5\n")
    (real / "a.h").write_text("#include <b.h>\n")
    shader = dxilkit.compile(f'#include "a.h"\n{PIXEL}', "ps_6_0", "shade", ["-I", "inc"])
    assert "2.500000e+00" in shader.disassemble()
    assert PIXEL in shader.sources["text"][0]


@dxc.needs_dxc
@pytest.mark.filterwarnings("ignore:.*DXIL.dll")
@pytest.mark.parametrize("include", ['#include "a.h"', '#define NAME "a.h"\n#include NAME'])
def test_the_source_s_folder_comes_before_the_include_folders(real, include):
    source = f"{include}\n{PIXEL}"
    write(real, {"a.h": "#define VALUE 1.5", "inc/a.h": "#define VALUE 2.5", "up.h": "#define VALUE 3.5"})
    write(real, {"src/main.hlsl": source, "src/a.h": '#include "../up.h"', "bare/main.hlsl": source})
    for given, value in ((source, "1.5"), (real / "src/main.hlsl", "3.5"), (real / "bare/main.hlsl", "2.5")):
        assert f"{value}00000e+00" in dxilkit.compile(given, "ps_6_0", "shade", ["-Iinc"]).disassemble()


@dxc.needs_dxc
@pytest.mark.filterwarnings("ignore:.*DXIL.dll")
def test_a_debug_build_does_not_hold_the_user_s_path(real):
    write(real, {"main.hlsl": f"#include <a.h>\n{PIXEL}", "inc/a.h": "#define VALUE 1", "out/keep": ""})
    args = ["-Zi", "-Qembed_debug", "-I", str(real / "inc"), "-Fd", "out/main.pdb"]
    shader = dxilkit.compile(real / "main.hlsl", "ps_6_0", "shade", args)
    assert shader.name == "main.hlsl"
    sources = dxilkit.load(real / "out/main.pdb").sources
    assert [os.path.normpath(name) for name in sources["name"]] == ["main.hlsl", "inc/a.h"]
    assert real.name not in shader.disassemble() + repr(shader.to_bytes())


@dxc.needs_dxc
def test_the_message_is_the_first_error_even_in_an_include_after_a_warning(real):
    write(real, {"a.h": "\nstatic float x = absent;"})
    with pytest.raises(dxilkit.CompileError) as caught:
        dxilkit.compile(f'static float2 v = float3(1, 2, 3);\n#include "a.h"\n{PIXEL}', "ps_6_0", "shade")
    assert caught.value.output.index("warning") < caught.value.output.index("error")
    assert caught.value.message.endswith("a.h:2:18: use of undeclared identifier 'absent'")
    assert "<details open" in caught.value._repr_html_()


@dxc.needs_dxc
def test_an_error_is_shown_beside_its_line(real):
    with pytest.raises(dxilkit.CompileError, match="VALUE") as caught:
        dxilkit.compile(f"// <script>\n{PIXEL}", args=["-T", "ps_6_0", "-E", "shade"])
    assert (caught.value.line, caught.value.column) == (2, 37)
    assert "&lt;script&gt;" in caught.value._repr_html_()


@dxc.needs_dxc
def test_failed_validation_gives_the_shader_and_our_diagnosis(real):
    with pytest.warns(dxilkit.DxilWarning, match="-Vd"):
        shader = dxilkit.compile(corpus.hlsl("reported/globals_not_in_root_signature"), "cs_6_0")
    assert error_rules(shader.validate()) == {"Container.RootSignatureIncompatible"}


def test_a_compiler_that_hangs_or_writes_nothing_is_reported(tmp_path):
    with pytest.raises(dxilkit.DxilError, match="stopped after"):
        dxilkit.compile(PIXEL, "ps_6_0", compiler=script(tmp_path / "slow", "exec sleep 30"), timeout=0.2)
    with pytest.raises(dxilkit.CompileError, match="status 3"):
        dxilkit.compile(PIXEL, "ps_6_0", compiler=script(tmp_path / "mute", "exit 3"))


def test_arguments_reach_the_compiler_as_they_are(tmp_path):
    echo = script(tmp_path / "echo", 'printf "[%s]" "$@"; exit 1')
    with pytest.raises(dxilkit.CompileError) as caught:
        dxilkit.compile(PIXEL, "ps_6_0", args=["-DA=$(echo b); c"], compiler=echo)
    assert "[-DA=$(echo b); c]" in caught.value.output


def test_the_search_order(tmp_path, monkeypatch):
    for name in ("DXILKIT_DXC", "PROGRAMFILES(X86)", "VULKAN_SDK"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "path"))
    monkeypatch.setattr("platform.machine", lambda: "AMD64")
    with pytest.raises(dxilkit.DxilError, match="DirectXShaderCompiler/releases"):
        find_compiler()
    monkeypatch.setenv("VULKAN_SDK", str(tmp_path / "vulkan"))
    monkeypatch.setenv("PROGRAMFILES(X86)", str(tmp_path))
    kits = "Windows Kits/10/bin"
    sdks = ("vulkan/bin/dxc", f"{kits}/10.0.9.0/x64/dxc", f"{kits}/10.0.22621.0/x64/dxc")
    for better in ("path/clang-dxc", *sdks, "path/dxc"):
        assert script(tmp_path / better) == find_compiler()
    monkeypatch.setenv("DXILKIT_DXC", f'"{script(tmp_path / "mine")}"')
    assert find_compiler() == str(tmp_path / "mine")
    assert find_compiler(tmp_path / "vulkan/bin") == str(tmp_path / "vulkan/bin/dxc")
    with pytest.raises(dxilkit.DxilError, match="absent"):
        find_compiler(tmp_path / "absent")
