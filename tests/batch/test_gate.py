"""What passes and what fails a build, from Python and from the command line."""

import gzip
import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

import dxilkit
from dxilkit.cli.main import main
from dxilkit.container.file import read_container, write_container
from tests.support import corpus
from tests.support.build import FIELDS, PDB, REFLECTION, STRIPPED, write
from tests.support.tables import rows

GOOD, BAD = corpus.container("valid/minimal_cs"), corpus.container("reported/globals_not_in_root_signature")
UNSIGNED = GOOD[:4] + bytes(16) + GOOD[20:]
ROOT_SIGNATURE = write_container([("RTS0", read_container(BAD).part("RTS0").data)])
ZSTD = b"\x28\xb5\x2f\xfd" + bytes(20)
both_commands = pytest.mark.parametrize("command", ["scan", "validate"])


@pytest.fixture(autouse=True)
def in_one_process(monkeypatch):
    with ThreadPoolExecutor(1) as executor:
        monkeypatch.setattr(dxilkit, "scan", partial(dxilkit.scan, executor=executor))
        yield


@pytest.fixture
def run(tmp_path, capsys):
    def run(command, files, *arguments):
        status = main([command, str(write(tmp_path / "build", files)), *map(str, arguments)])
        return status, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize("debug_files", [{"pdb/1234.pdb": PDB}, {"lit.refl": REFLECTION}])
def test_a_stripped_shader_is_paired_with_its_debug_file(debug_files, tmp_path):
    fleet = dxilkit.scan(write(tmp_path, {"lit.dxil": STRIPPED, **debug_files}))
    assert fleet.ok
    assert [Path(path) for path in fleet.shaders["debug"]] == [tmp_path / name for name in debug_files]
    assert list(fleet.cbuffer_fields["field"]) == list(fleet.load(0).cbuffer_fields["path"]) == FIELDS
    assert "no reflection" not in fleet._repr_html_()


def test_debug_files_may_lie_elsewhere(tmp_path):
    write(tmp_path, {"build/lit.dxil": STRIPPED, "symbols/a.pdb": PDB})
    assert "1 cbuffer had no reflection" in dxilkit.scan(tmp_path / "build")._repr_html_()
    assert list(dxilkit.scan(tmp_path / "build", debug=tmp_path / "symbols").cbuffer_fields["field"]) == FIELDS


@both_commands
def test_a_healthy_build_passes(command, run):
    files = {"a.dxil": STRIPPED, "a.pdb": PDB, "a.refl": REFLECTION, "root.cso": ROOT_SIGNATURE, "log.txt": "done"}
    assert run(command, files)[0] == 0
    assert run(command, {"empty.cso": ""})[0] == 1


@both_commands
@pytest.mark.parametrize(
    "files",
    [{"log.txt": "done"}, {"a.pdb": PDB}, {"a.gz": gzip.compress(GOOD)}, {"a.cache": b"GDSC" + ROOT_SIGNATURE + ZSTD}],
    ids=lambda files: next(iter(files)),
)
def test_nothing_checked_is_no_pass(command, files, run):
    status, said = run(command, files)
    assert (status, "no shader was found" in said) == (2, True)
    assert ("compressed" in said) == bool({"a.gz", "a.cache"} & set(files))


def test_a_cut_off_container_fails_alone(tmp_path):
    fleet = dxilkit.scan(write(tmp_path, {"a.cache": b"\0" + GOOD + ZSTD + GOOD[:200]}))
    assert list(fleet.shaders["ok"]) == [True, False]
    assert "cut off after 200" in fleet.shaders["error"][1]
    assert list(fleet.skipped["kind"]) == ["compressed"]


def test_a_broken_root_signature_fails(tmp_path):
    assert rows(dxilkit.scan(write(tmp_path, {"a.bin": write_container([("RTS0", bytes(8))])})).shaders, "ok") == [
        (False,)
    ]


@both_commands
@pytest.mark.parametrize(
    ("data", "arguments", "status", "words"),
    [
        (UNSIGNED, "", 0, "Advice.Digest"),
        (UNSIGNED, "--fail-on Advice.Digest", 1, "Advice.Digest"),
        (UNSIGNED, "--fail-on advice", 1, "Advice.Digest"),
        (UNSIGNED, "--fail-on Advice.Irred*,Advice.Damaged*", 0, "Advice.Digest"),
        (UNSIGNED, "--fail-on Advice.* --ignore *.digest", 0, "ignored"),
        (UNSIGNED, "--fail-on Advice.Digets", 2, "no rule matches"),
        (BAD, "--ignore Container.RootSignatureIncompatible", 0, "ignored"),
        (BAD, "--ignore Flow.NoRecusion", 1, "RootSignatureIncompatible"),
        (BAD, "--exclude deep", 0, ""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_policy(command, data, arguments, status, words, run):
    result = run(command, {"good.dxil": GOOD, "deep/er/a.dxil": data}, *arguments.split())
    assert (result[0], words in result[1]) == (status, True)


def test_validate_takes_a_deep_pattern_and_every_shader_of_a_file(tmp_path, capsys):
    write(tmp_path, {"a/b/two.dxil": GOOD + BAD})
    assert main(["validate", "--json", str(tmp_path / "**" / "*.dxil")]) == 1
    assert [result["ok"] for result in json.loads(capsys.readouterr().out)] == [True, False]


def test_validate_uses_the_debug_file(run, tmp_path):
    write(tmp_path, {"a.pdb": PDB})
    assert "another shader" in run("validate", {"a.dxil": GOOD}, "--debug", tmp_path / "a.pdb")[1]
    status, said = run("validate", {"b.dxil": STRIPPED}, "--debug", tmp_path)
    assert (status, said.count("has no PDB")) == (0, 1)


@pytest.mark.parametrize(
    ("data", "status"),
    [(ROOT_SIGNATURE, 0), (ROOT_SIGNATURE + ZSTD, 2), (b"GDSC" + ROOT_SIGNATURE + ZSTD + ROOT_SIGNATURE, 2)],
    ids=["alone", "before compressed data", "in a cache"],
)
def test_a_named_file_without_code_passes_only_if_that_is_all_it_holds(data, status, tmp_path):
    assert main(["validate", str(write(tmp_path, {"a.bin": data}) / "a.bin")]) == status


def test_one_shader_among_root_signatures_opens():
    assert dxilkit.load(b"header" + ROOT_SIGNATURE + GOOD + ROOT_SIGNATURE).stage == "cs"
    report = dxilkit.validate(b"header" + GOOD + ROOT_SIGNATURE + ZSTD)
    assert list(report.findings["rule"]) == ["Advice.CompressedData"]
    with pytest.raises(dxilkit.DxilError, match="2 root signatures and no shader"):
        dxilkit.load(ROOT_SIGNATURE * 2)


def test_only_a_failed_scan_warns_when_tested_for_truth(tmp_path, recwarn):
    assert dxilkit.scan(write(tmp_path, {"a.dxil": GOOD})) and not recwarn
    with pytest.warns(dxilkit.DxilWarning, match="`ok`"):
        assert dxilkit.scan(write(tmp_path, {"b.dxil": BAD}))
