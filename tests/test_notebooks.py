"""Each notebook runs once, as it is, and then with every solution and other answers added to its end."""

import re

import pytest

import dxilkit
from tests.course.answers import RIGHT, WRONG
from tests.course.running import NOTEBOOKS, as_written, copy_helpers, fenced, read, run, tagged
from tests.support import dxc

PATHS = sorted(NOTEBOOKS.glob("*.ipynb"))
MOST_BYTES = 600_000


def check_line(source):
    return source.splitlines()[-1].removeprefix("check.")


def attempts(notebook):
    """Code to add to the notebook, each with a pattern for the text of its result."""
    for exercise, solution in zip(tagged(notebook, "exercise"), tagged(notebook, "solution"), strict=True):
        line = check_line(exercise)
        assert check_line(fenced(solution)) == line
        yield exercise, r"Not answered yet\."
        yield fenced(solution), r"Right\.$"
        for right in RIGHT[line]:
            yield f"answer = {right}\ncheck.{line}", r"Right\.$"
        for wrong, hint in {**WRONG[line], "None": "should be", "True": "should be"}.items():
            yield f"answer = {wrong}\ncheck.{line}", rf"Not yet\..*{re.escape(hint)}"
    for extra in tagged(notebook, "needs-compiler") if dxc.LIBRARY else ():
        # The tests' compiler warns that it cannot sign.
        yield "%reload_ext dxilkit\nimport warnings\nwarnings.filterwarnings('ignore', '.*DXIL.dll not found')", None
        yield fenced(extra), "<Shader|Runs of .*: the same"


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_notebook_runs_and_judges_answers(path, tmp_path):
    copy_helpers(tmp_path)
    notebook = read(path)
    compiler = {"DXILKIT_DXC": str(dxc.launcher(tmp_path))} if dxc.LIBRARY else {}
    run([*as_written(notebook), *attempts(notebook)], tmp_path, compiler)


def test_the_audit_only_reads_a_folder_of_ones_own_and_tells_its_files_apart(tmp_path):
    copy_helpers(tmp_path)
    files = {"clean/a.cso": "fullscreen", "twins/new/x.cso": "blur", "twins/old/x.cso": "pbr"}
    for name, sample in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        dxilkit.sample(sample).save(tmp_path / name)
    lesson = as_written(read(NOTEBOOKS / "09_audit.ipynb"))
    steps = [
        *((source.replace("build.of_samples()", "'clean'"), None) for source, _ in lesson),
        ("fleet = dxilkit.scan('twins')", None),
        ("check.most_resources('old/x.cso', fleet)", "Right"),
        ("check.most_resources('new/x.cso', fleet)", "Not yet"),
        ("check.most_resources('x.cso', fleet)", "Not yet.*could be"),
        ("check.barrier_users(['twins/new/x.cso'], fleet)", "Right"),
        ("check.barrier_users(['twins/old/x.cso'], fleet)", "Not yet"),
    ]
    run(steps, tmp_path)
    found = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*") if path.is_file()}
    assert {name for name in found if not name.startswith("course/")} == set(files)


def test_every_check_has_an_exercise_and_other_answers():
    lines = {check_line(source) for path in PATHS for source in tagged(read(path), "exercise")}
    code = "".join(path.read_text(encoding="utf-8") for path in NOTEBOOKS.glob("course/checks/*.py"))
    assert lines == set(WRONG) == set(RIGHT)
    assert {line.partition("(")[0] for line in lines} == set(re.findall(r"^@exercise.*\ndef (\w+)", code, re.MULTILINE))


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_stored_outputs_are_small_and_static(path):
    text, notebook = path.read_text(encoding="utf-8"), read(path)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1)), "run scripts/refresh_notebooks.py"
    assert len(text) < MOST_BYTES
    # A notebook that is not yet trusted loses its stylesheets, so a view has to be stored as a picture.
    assert 'class=\\"dk' not in text
    assert not re.findall(r'vnd\.jupyter\.widget|<script|<svg|"output_type": "error"|ipykernel_\d|/tmp/|/home/', text)


def test_links_between_notebooks_lead_somewhere():
    links = {link for path in PATHS for link in re.findall(r"\]\((\w+\.ipynb)\)", path.read_text(encoding="utf-8"))}
    assert links == {path.name for path in PATHS}
