import json

import pytest

from dxilkit.cli.main import main
from tests.support import corpus

PAIR = [corpus.path(f"reported/dynamic_cbuffer_index{end}") for end in ("", "_miscompiled")]
STAGES = [corpus.path(f"reported/stage_link_{stage}") for stage in ("vs", "ps")]
FEW_CONSTANTS = corpus.path("reported/root_constants_too_small")


@pytest.fixture
def run(capsys):
    return lambda *arguments: (main(list(map(str, arguments))), capsys.readouterr().out)


def test_diff_shows_the_changed_lines(run):
    status, text = run("diff", *PAIR)
    assert status == 1
    assert {line[0] for line in text.splitlines() if "CBufferLoadLegacy.f32(" in line} == {"-", "+"}
    changes = json.loads(run("diff", "--json", *PAIR)[1])["changes"]
    lines = [line for change in changes for line in change["lines"]]
    assert any("regIndex=1" in (line["after"] or "") for line in lines)


def test_diff_of_folders(run, tmp_path):
    for name, path in zip("ab", PAIR, strict=True):
        (tmp_path / name).mkdir()
        (tmp_path / name / "x.dxil").write_bytes(path.read_bytes())
    status, text = run("diff", "--json", tmp_path / "a", tmp_path / "b")
    assert (status, json.loads(text)["files"][0]["status"]) == (1, "changed")
    assert run("diff", tmp_path / "a", tmp_path / "a") == (0, "1 same\n")


def test_link(run):
    status, text = run("link", "--json", *STAGES)
    assert (status, json.loads(text)["ok"]) == (1, False)
    status, text = run("link", *STAGES, "--ignore", "Link.Input*")
    assert status == 0 and "ignored" in text
    assert run("link", STAGES[0])[0] == 2


def test_advice_can_fail_a_link(run):
    arguments = "link", FEW_CONSTANTS, "--root-signature", FEW_CONSTANTS
    assert run(*arguments)[0] == 0
    assert run(*arguments, "--fail-on", "Link.RootConstants")[0] == 1
    assert run(*arguments, "--fail-on", "Link.Misspelt")[0] == 2
