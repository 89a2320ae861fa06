import os
from pathlib import Path

import pytest

from dxilkit.loading.discovery import find_files
from tests.support.build import write

NAMES = ["a.dxil", "old/b.dxil", "src/c.ll", "src/bold/d.dxil", "src/deep/old/e.dxil"]
needs_links = pytest.mark.skipif(os.name == "nt", reason="links need a privilege")


@pytest.fixture(autouse=True)
def build(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(tmp_path / "build", dict.fromkeys([*NAMES, ".git/f.dxil"], ""))


def stems(*arguments):
    return "".join(sorted(Path(path).stem for path in find_files(*arguments)))


@pytest.mark.parametrize(
    ("targets", "expected"),
    [
        ("build", "abcde"),
        ("build/**", "abcde"),
        ("**/*.dxil", "abde"),
        ("build/*/*.dxil", "b"),
        ("b*/**/old/**/*.dxil", "be"),
        (["build/src", "./build/src/c.ll", "build/**/*.ll"], "cde"),
    ],
)
def test_each_file_is_found_once(targets, expected):
    assert stems(targets) == expected


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("old", "acd"), ("*.ll", "abde"), ("build/old/", "acde"), ("**/old/**", "acd"), ("build", ""), ("uil", "abcde")],
)
def test_what_is_excluded(pattern, expected):
    assert stems("build", [pattern]) == expected


def test_a_folder_above_the_target_does_not_exclude_it(build):
    assert stems(build / "old", "build") == "b"


@needs_links
def test_loops_of_links_are_not_followed(build, tmp_path):
    write(tmp_path, {"outside.dxil": ""})
    for name, target in (("up", ".."), ("top", "../.."), ("again", "../old")):
        (build / "src" / name).symlink_to(target)
    assert stems("build/**/*.dxil") == "abde"
    assert stems("build") == "abcde"


@needs_links
def test_a_link_out_of_the_folder_is_listed_and_a_pattern_enters_it(build, tmp_path):
    (build / "link").symlink_to(write(tmp_path / "elsewhere", {"z.dxil": ""}))
    assert stems("build/**/*.dxil") == "abdez"
    assert os.path.join("build", "link") in find_files("build")
