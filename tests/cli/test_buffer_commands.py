import json

import pytest

import dxilkit
from dxilkit.cli.main import main
from tests.support import corpus
from tests.support.headers import in_this_process  # noqa: F401

pytestmark = pytest.mark.usefixtures("in_this_process")
HLSL = """
struct Mote { float3 place; uint id; };
cbuffer Frame { float time; float4 tints[N]; };
StructuredBuffer<Mote> motes;
"""
FRAME = "struct Frame { float time; alignas(16) XMFLOAT4 tints[N]; };"
MOTE = "struct Mote { XMFLOAT3 place; UINT id; };"


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.hlsl").write_text(HLSL)

    def run(command, header=""):
        (tmp_path / "a.h").write_text(header)
        status = main([*command.split(), "-DN=2"])
        return status, "".join(capsys.readouterr())

    return run


def test_cbuffer_lists_hlsl(run):
    status, text = run("cbuffer a.hlsl")
    assert status == 0 and "Frame: 48 bytes, 12 of padding" in text and "motes (StructuredBuffer): 16 bytes" in text
    assert [each["name"] for each in json.loads(run("cbuffer a.hlsl --json")[1])] == ["Frame"]
    assert [each["offset"] for each in json.loads(run("cbuffer a.hlsl motes --json")[1])[0]["fields"]] == [0, 12]
    assert run("cbuffer a.hlsl nothing")[0] == 2


@pytest.mark.parametrize(
    ("arguments", "header", "status", "said"),
    [
        ("--strict", FRAME + MOTE, 0, "motes against the host's Mote"),
        ("", FRAME.replace("alignas(16)", "") + MOTE, 1, "tints at byte 16, but the host writes it at byte 4"),
        ("", FRAME + MOTE.replace("id;", "id, more;"), 1, "the stride is 16 bytes in the shader, but 20"),
        ("", FRAME, 2, "not checked: motes"),
        ("--partial", FRAME, 0, "motes: not checked"),
        ("Frame", FRAME, 0, "all matching"),
        ("--strict", FRAME, 1, "motes: not checked"),
        ("motes --strict", MOTE.replace("place", "at"), 1, "position only"),
        ("motes=Dust", MOTE.replace("Mote", "Dust") + FRAME, 0, "Dust"),
        ("motes --struct Dust", MOTE, 2, "no struct named 'Dust'"),
        ("Frame motes", FRAME, 2, "no struct named 'Mote'"),
        ("--struct Frame", FRAME, 2, "for one buffer"),
        ("", "struct Other { int i; };", 2, "nothing was checked"),
        ("", FRAME + MOTE.replace("UINT", "Id"), 2, "Mote.id"),
    ],
)
def test_check_gates_a_build(run, arguments, header, status, said):
    result = run(f"check a.hlsl a.h {arguments}", header)
    assert result[0] == status and said in result[1]


def test_check_takes_a_compiled_shader(run, tmp_path):
    shader = dxilkit.load(corpus.path("reported/structured_vs_cbuffer", ".dxil"))
    (tmp_path / "a.dxil").write_bytes(corpus.path("reported/structured_vs_cbuffer", ".dxil").read_bytes())
    name = shader.buffer().name
    status, text = run(f"check a.dxil a.h {name} --json", shader.buffer().to_cpp())
    assert status == 0 and [(each["buffer"], each["ok"]) for each in json.loads(text)["checked"]] == [(name, True)]


@pytest.mark.parametrize(("name", "arguments"), [("Frame", ""), ("Constants", ""), ("Constants", "--struct Constants")])
def test_check_needs_no_struct_for_a_buffer_of_plain_numbers(run, tmp_path, name, arguments):
    (tmp_path / "a.hlsl").write_text(HLSL.replace("<Mote>", "<float4>"))
    header = FRAME.replace("Frame", name)
    assert run(f"check a.hlsl a.h {arguments}", header)[0] == 0
    assert run(f"check a.hlsl a.h {arguments}", header.replace("alignas(16)", ""))[0] == 1
