import shutil

import pytest

import dxilkit
from tests.support import corpus
from tests.support.tables import rows

GOOD, BAD = "reported/dynamic_cbuffer_index", "reported/dynamic_cbuffer_index_miscompiled"
PBR, TRIANGLE = "valid/demo_pbr_ps", "valid/demo_triangle_ps"


def folder(path, files):
    path.mkdir()
    for name, shader in files.items():
        (path / name).parent.mkdir(exist_ok=True)
        shutil.copyfile(corpus.path(shader), path / name)
    return path


def test_files_are_ranked_by_how_much_changed(tmp_path):
    old = folder(tmp_path / "old [1]", {"a.dxil": GOOD, "sub/b.dxil": PBR, "c.dxil": PBR, "gone.dxil": PBR})
    new = folder(tmp_path / "new", {"a.dxil": BAD, "sub/b.dxil": TRIANGLE, "c.dxil": PBR, "new": PBR})
    (new / "notes.txt").write_text("no shader")
    change = dxilkit.diff(old, new)
    assert not change.same
    assert list(zip(change.files["path"], change.files["status"], strict=True)) == [
        ("sub/b.dxil", "changed"),
        ("a.dxil", "changed"),
        ("gone.dxil", "removed"),
        ("new", "added"),
        ("c.dxil", "same"),
    ]
    assert "gain" in change.files["summary"][1] == change.diff("a.dxil").changes["summary"][0]
    assert "sub/b.dxil" in repr(change) and "sub/b.dxil" in change._repr_html_()
    assert dxilkit.diff(old, old).same
    with pytest.raises(dxilkit.DxilError, match="both"):
        change.diff("gone.dxil")


def test_what_cannot_be_read_is_never_the_same(tmp_path):
    old, new = (folder(tmp_path / name, {"a.dxil": PBR}) for name in ("old", "new"))
    (new / "a.dxil").write_bytes(b"")
    change = dxilkit.diff(old, new)
    assert not change.same and change.files["status"].item() == "unreadable"


def test_a_file_s_shaders_are_paired_in_order(tmp_path):
    old, new = (folder(tmp_path / name, {}) for name in ("old", "new"))
    for place, second in ((old, GOOD), (new, BAD)):
        (place / "pack.bin").write_bytes(corpus.container(TRIANGLE) + corpus.container(second))
    assert set(rows(dxilkit.diff(old, new).files, "shader", "status")) == {(0, "same"), (1, "changed")}


def test_nothing_to_compare_is_an_error(tmp_path):
    with pytest.raises(dxilkit.DxilError, match="no shader"):
        dxilkit.diff(tmp_path, tmp_path)
    with pytest.raises(dxilkit.DxilError, match="another folder"):
        dxilkit.diff(tmp_path, corpus.path(PBR))


def test_two_files_of_one_name_are_told_apart(tmp_path):
    old, new = folder(tmp_path / "v1", {"a.dxil": GOOD}), folder(tmp_path / "v2", {"a.dxil": BAD})
    said = repr(dxilkit.diff(old / "a.dxil", new / "a.dxil"))
    assert "--- v1" in said and "+++ v2" in said
    assert "a.dxil (after)" in dxilkit.diff(dxilkit.load(old / "a.dxil"), dxilkit.load(new / "a.dxil"))._repr_html_()
