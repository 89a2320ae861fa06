"""`lab` never overwrites, so a folder can hold lessons and helpers of different releases.

`first_release.zip` is the folder that the first release copied out, without its prose and its outputs.
"""

import re
import shutil
import zipfile
from pathlib import Path

import pytest

from dxilkit.cli.main import main
from tests.course.running import NOTEBOOKS, as_written, read, run, solutions

FIRST_RELEASE = Path(__file__).with_name("first_release.zip")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def lab(*arguments):
    assert main(["lab", *map(str, arguments), "--copy-only"]) == 0


@pytest.fixture
def old_folder(tmp_path):
    with zipfile.ZipFile(FIRST_RELEASE) as archive:
        archive.extractall(tmp_path)
    return tmp_path


def test_old_lessons_stay_as_they_are_and_run_beside_the_new(old_folder):
    before = contents(old_folder)
    lab(old_folder)
    assert before.items() < contents(old_folder).items()
    paths = sorted(old_folder.glob("*.ipynb"))
    assert [path.name for path in paths] == sorted(path.name for path in NOTEBOOKS.glob("*.ipynb"))
    steps = []
    for notebook in map(read, paths):
        steps += [("%reset -f", None), *as_written(notebook), *solutions(notebook)]
    run(steps, old_folder)


def imports_and_helpers(paths):
    """Code that imports what each lesson does, and looks up each helper that it uses."""
    for notebook in map(read, paths):
        code = "\n".join(source for source, _ in as_written(notebook))
        imports = re.findall(r"^from course.*", code, re.MULTILINE)
        yield "\n".join([*imports, *re.findall(r"\b(?:check|show|pictures|build)\.\w+(?=\()", code)]), None


def test_a_lesson_that_is_copied_afresh_finds_its_helpers_among_the_old(old_folder):
    lab(old_folder)
    run(list(imports_and_helpers(NOTEBOOKS.glob("*.ipynb"))), old_folder)


def test_old_lessons_find_their_helpers_among_the_new(old_folder):
    shutil.rmtree(old_folder / "course")
    lab(old_folder)
    run(list(imports_and_helpers(old_folder.glob("*.ipynb"))), old_folder)


@pytest.mark.parametrize("inside", [".", "course"])
def test_lab_inside_its_own_folder_makes_no_second_copy(tmp_path, monkeypatch, inside):
    monkeypatch.chdir(tmp_path)
    lab()
    before = contents(tmp_path)
    monkeypatch.chdir(tmp_path / "dxilkit-notebooks" / inside)
    lab()
    assert contents(tmp_path) == before
