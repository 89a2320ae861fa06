import contextlib
import csv
import http.client
import json
import os
import re
import signal
import socket
import subprocess
import sys
import time

import pytest

import dxilkit
from tests.support import corpus

COMMAND = [sys.executable, "-m", "dxilkit"]
PBR, BROKEN = corpus.path("valid/demo_pbr_ps"), corpus.path("broken/call-lifetime-start-array")


def run(*arguments, status=0, **options):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, **options)
    output, errors = done.stdout.decode().replace("\r\n", "\n"), done.stderr.decode()
    assert done.returncode == status, errors
    if status == 2:
        assert errors.count("\n") == 1
        return errors
    return output


def test_info():
    assert "baseColourMap" in run("info", PBR)
    data = json.loads(run("info", PBR, "--json"))
    assert (data["stage"], data["shader_model"], len(data["resources"])) == ("ps", [6, 0], 7)


def test_dis_reads_standard_input():
    assert run("dis", "-", input=PBR.read_bytes()) == dxilkit.load(PBR).disassemble()


def test_validate_exit_codes():
    assert "valid" in run("validate", PBR)
    results = json.loads(run("validate", "--json", PBR, BROKEN, status=1))
    assert [result["ok"] for result in results] == [True, False]
    assert results[1]["findings"][0]["instruction"] == 18
    assert "absent.dxil" in run("validate", PBR, "absent.dxil", status=2)


def test_validate_never_imports_pandas():
    done = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], "validate", BROKEN], capture_output=True)
    assert b"dxilkit.validation.engine" in done.stderr
    assert b"pandas" not in done.stderr


def test_cbuffer():
    assert "lightCount" in run("cbuffer", PBR)
    assert [field["offset"] for field in json.loads(run("cbuffer", PBR, "Frame", "--json"))[0]["fields"]] == [0, 12, 16]
    assert "Frame" in run("cbuffer", PBR, "Absent", status=2)


def test_cfg(tmp_path):
    assert run("cfg", PBR).startswith("digraph")
    assert len(json.loads(run("cfg", PBR, "--json"))["blocks"]) == 7
    run("cfg", PBR, "-o", tmp_path / "a b.svg")
    assert "<svg" in (tmp_path / "a b.svg").read_text(encoding="utf-8")
    assert ".svg" in run("cfg", PBR, "-o", tmp_path / "a.png", status=2)


def test_diff():
    assert json.loads(run("diff", "--json", PBR, PBR)) == {"same": True, "changes": []}
    pair = [corpus.path(f"reported/dynamic_cbuffer_index{end}") for end in ("", "_miscompiled")]
    assert "gain" in run("diff", *pair, status=1).splitlines()[0]


def test_scan_writes_csv_in_which_a_formula_stays_text(tmp_path):
    (tmp_path / "in").mkdir()
    text = corpus.edited(
        "valid/demo_triangle_ps",
        ('undef, !"", i32 0, i32 0, i32 1, i32 2', 'undef, !"=1+1", i32 0, i32 0, i32 1, i32 2'),
    )
    (tmp_path / "in" / "a.ll").write_text(text)
    assert "1 ok" in run("scan", tmp_path / "in", "--csv", tmp_path / "out")
    with (tmp_path / "out" / "resources.csv").open(encoding="utf-8-sig", newline="") as file:
        assert "'=1+1" in [row["name"] for row in csv.DictReader(file)]
    assert "--force" in run("scan", tmp_path / "in", "--csv", tmp_path / "out", status=2)
    assert json.loads(run("scan", BROKEN, "--json", status=1))["causes"][0]["shaders"] == 1


def test_explain_finds_a_former_id():
    assert run("explain", "Flow.NoRecusion").startswith("Flow.NoRecursion")
    assert "no rule" in run("explain", "zzzz", status=2)


def test_asm_signs_and_never_overwrites_unasked(tmp_path):
    output, listing = tmp_path / "out.dxil", corpus.path("valid/demo_pbr_ps", ".ll")
    run("asm", listing, "-o", output)
    assert dxilkit.load(output).digest_state == "valid"
    assert "--force" in run("asm", listing, "-o", output, status=2)
    (tmp_path / "bad.ll").write_text(corpus.edited("valid/demo_pbr_ps", ('"ps", i32 6, i32 0', '"ps", i32 6, i32 5')))
    assert "Sm.DxilVersion" in run("asm", tmp_path / "bad.ll", "-o", output, "--force", status=1)
    assert dxilkit.load(output).digest_state == "unsigned"


@pytest.mark.parametrize("name", ["demo_debug_fog_ps", "debug_source_in_module_ps"])
def test_report_leaves_the_hlsl_out_unless_asked(name):
    path = corpus.path(f"valid/{name}")
    comment = corpus.hlsl(f"valid/{name}").splitlines()[1][3:30]
    page = run("report", path)
    assert "define void" in page
    assert comment not in page
    assert "<script" not in page
    assert comment in run("report", path, "--with-source")


def test_errors_are_one_line(tmp_path):
    assert "line 4" in run("dis", corpus.path("broken/text-nested-type-definition", ".ll"), status=2)
    assert "HLSL" in run("info", corpus.path("valid/demo_pbr_ps", ".hlsl"), status=2)
    assert "--help" in run("info", PBR, "--nonsense", status=2)


def test_a_closed_pipe_is_quiet():
    command = [*COMMAND, "dis", corpus.path("valid/big_10k")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_lab_never_copies_over_an_edited_notebook(tmp_path):
    run("lab", tmp_path / "my course", "--copy-only")
    first, second, *_ = sorted((tmp_path / "my course").glob("*.ipynb"))
    first.write_text("mine")
    second.unlink()
    assert "kept 1" in run("lab", tmp_path / "my course", "--copy-only")
    assert (first.read_text(), second.exists()) == ("mine", True)


def connected(port):
    """The server prints its address before it listens."""
    for _ in range(300):
        with contextlib.suppress(ConnectionRefusedError):
            connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
            connection.connect()
            return connection
        time.sleep(0.2)
    raise AssertionError("the server never listened")


@pytest.mark.skipif(os.name == "nt", reason="stops the server by its process group")
def test_lab_opens_the_tour_and_keeps_its_token(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [*COMMAND, "lab", "--no-browser", "--ip", "127.0.0.1", "--port", str(port)]
    homes = {name: str(tmp_path / name) for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR")}
    options = {"cwd": tmp_path, "env": os.environ | homes, "start_new_session": True, "text": True}
    with subprocess.Popen(command, stderr=subprocess.PIPE, **options) as process:
        try:
            address = next(found for line in process.stderr if (found := re.search(r"127.0.0.1:(\d+)(\S+)", line)))
            assert address[2].startswith("/lab/tree/00_tour.ipynb?token=")
            connection = connected(port)
            for query, status in (("", 403), (address[2][address[2].index("?") :], 200)):
                connection.request("GET", f"/api/contents/00_tour.ipynb{query}")
                response = connection.getresponse()
                response.read()
                assert response.status == status
            connection.close()
        finally:
            os.killpg(process.pid, signal.SIGKILL)
