"""Each notebook runs once, as it is, and then with every solution and some wrong answers added to its end."""

import os
import re
import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from tests.support import dxc

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
PATHS = sorted(NOTEBOOKS.glob("*.ipynb"))
MOST_BYTES = 400_000

# For each exercise's last line: likely mistakes, and words from the hint that each should get.
WRONG = {
    "bitcode_offset(answer)": {
        "pbr.parts['offset'].max()": "44 58 49 4c",
        "pbr.to_bytes().index(b'BC\\xc0')": "another part",
        "-1": "file has",
    },
    "stripped_part(answer)": {"'HASH'": "still there", "'ILDB'": "either"},
    "harmless_change(answer)": {
        "data": "0 bytes differ",
        "data[:-1]": "length",
        "data[:4] + b'x' + data[5:]": "header",
        "data.replace(b'TEXCOORD', b'TEXCOORE', 1)": "Container.",
    },
    "texture_alpha(answer)": {"'%15'": "extractvalue", "'99'": "No instruction defines `%99`"},
    "cosine_opcode(answer)": {"93": "ThreadId", "13": "No call"},
    "loaded_input(answer, 3, 3)": {"'NORMAL.w'": "element", "'tangent.z'": "component"},
    "thread_group(answer)": {"(8, 8, 1)": "@main"},
    "cost_outside(answer)": {"14": "every block", "7": "Follow"},
    "steps_phi(answer)": {"'%18'": "phi double"},
    'dominators(answer, "%57")': {"['%41', '%43']": "`%43` does not", "['%0', '%41']": "2 more"},
    "vanished_division(answer)": {"8": "still has", "16": "no `fdiv`"},
    'element_binding(answer, "decals", 5)': {
        "'t5'": "another space",
        "'u5, space1'": "SRV",
        "'t0, space1'": "each element",
        "'five'": "register()",
    },
    "non_uniform_handles(answer)": {"['%13']": "`%13` is not", "['%28']": "1 more"},
    "root_cost(answer)": {"6": "Too many", "3": "Too few"},
    "unsupplied_resources(answer)": {"['Frame']": "`Frame` is not", "['probe']": "3 more"},
    'offsets(answer, "billboard")': {"dict(viewProj=0, right=64, up=76)": "cross", "dict(viewProj=0)": "`right` too"},
    'offsets(answer, "scalar_array_stride")': {"dict(tint=0, taps=16, radius=48)": "116 bytes"},
    'offsets(answer, "matrix_tail")': {"dict(basis=0, exposure=48)": "No gap", "dict(basis=4, exposure=48)": "at 0"},
    "best_order(answer, declared)": {"'time tint wind sun scale depth foam'.split()": "`tint`", "['time']": "once"},
    'host_struct(answer, "matrix_tail")': {
        "'struct Grade { float basis[9]; float exposure; };'": "`basis`",
        "'struct Grade { Unknown basis; };'": "Unknown",
    },
    'breaks_only(answer, "Instr.CBufferOutOfBound")': {"text": "still valid", "edited": "Instr.TextureOffset"},
    'breaks_only(answer, "Instr.ResourceCoordinateMiss")': {"'nonsense'": "That breaks"},
    "mended(answer)": {"damaged": "fails", "text.replace('%12, %7', '%12, %8')": "does not do"},
    "valid_but_wrong(answer)": {"text": "unchanged", "edited": "notices"},
    'record_size(answer, "%11")': {"58": "Too few", "100": "Too many", "90": "4 bits"},
    'relative_operands(answer, "%8")': {"(7, 4)": "Count back", "(4, 1)": "order"},
    "bit_to_flip(answer)": {"13912": "fails", "13914": "That gives", "0": "runs from"},
    "lifetime_argument(answer)": {"'%5'": "alloca"},
    "stray_flag(answer)": {"'EnableRawAndStructuredBuffers'": "Both", "'Doubles'": "no such flag"},
    "dropped_row(answer)": {"'%3'": "flattenedThreadId"},
    "readable_module(answer)": {"listing": "only its name", "listing.replace('%Particles', ';')": "has to remain"},
    "most_resources(answer, fleet)": {"'blur.dxil'": "declares 2", "'Blur cbuffer'": "declares 0"},
    "unread_fields(answer, fleet)": {"['lightCount']": "`lightCount` is not", "[]": "more to find"},
    "barrier_users(answer, fleet)": {"[r'shaders\\pbr.dxil']": "`pbr` has no", "['blur']": "more to find"},
}


def read(path):
    return nbformat.read(path, as_version=4)


def tagged(notebook, tag):
    return [cell.source for cell in notebook.cells if tag in cell.metadata.get("tags", ())]


def fenced(markdown):
    return re.search(r"```\w+\n(.*?)\n```", markdown, re.DOTALL)[1]


def check_line(source):
    return source.splitlines()[-1].removeprefix("check.")


def attempts(notebook):
    """Code to add to the notebook, each with a pattern for the text of its result."""
    for exercise, solution in zip(tagged(notebook, "exercise"), tagged(notebook, "solution"), strict=True):
        line = check_line(exercise)
        assert check_line(fenced(solution)) == line
        yield exercise, r"Not answered yet\."
        yield fenced(solution), r"Right\.$"
        for wrong, hint in {**WRONG[line], "None": "should be"}.items():
            yield f"answer = {wrong}\ncheck.{line}", rf"Not yet\..*{re.escape(hint)}"
    for extra in tagged(notebook, "needs-compiler") if dxc.LIBRARY else ():
        yield "%reload_ext dxilkit\n'loaded'", "'loaded'"
        yield fenced(extra), "<Shader"


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_notebook_runs_and_judges_answers(path, tmp_path):
    shutil.copytree(NOTEBOOKS / "course", tmp_path / "course")
    notebook = read(path)
    added = [(nbformat.v4.new_code_cell(source), pattern) for source, pattern in attempts(notebook)]
    notebook.cells += [cell for cell, _ in added]
    compiler = {"DXILKIT_DXC": str(dxc.launcher(tmp_path))} if dxc.LIBRARY else {}

    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute(env=os.environ | compiler)

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    results = [(cell.source, cell.outputs[-1].data["text/plain"], pattern) for cell, pattern in added]
    assert [result for result in results if not re.match(result[2], result[1], re.DOTALL)] == []


def test_every_check_has_an_exercise_and_wrong_answers():
    lines = {check_line(source) for path in PATHS for source in tagged(read(path), "exercise")}
    checks = re.findall(r"^def ([a-z]\w+)", (NOTEBOOKS / "course/check.py").read_text(encoding="utf-8"), re.MULTILINE)
    assert lines == set(WRONG)
    assert {line.partition("(")[0] for line in lines} == set(checks)


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_stored_outputs_are_small_and_static(path):
    text, notebook = path.read_text(encoding="utf-8"), read(path)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1)), "run scripts/refresh_notebooks.py"
    assert len(text) < MOST_BYTES
    assert not re.findall(r'vnd\.jupyter\.widget|<script|<svg|"output_type": "error"|ipykernel_\d|/tmp/|/home/', text)


def test_links_between_notebooks_lead_somewhere():
    links = {link for path in PATHS for link in re.findall(r"\]\((\w+\.ipynb)\)", path.read_text(encoding="utf-8"))}
    assert links == {path.name for path in PATHS}
