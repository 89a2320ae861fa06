"""Reading lessons, and running them in a kernel."""

import os
import re
import shutil
from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


def read(path):
    return nbformat.read(path, as_version=4)


def tagged(notebook, tag):
    return [cell.source for cell in notebook.cells if tag in cell.metadata.get("tags", ())]


def fenced(markdown):
    return re.search(r"```\w+\n(.*?)\n```", markdown, re.DOTALL)[1]


def copy_helpers(folder):
    shutil.copytree(NOTEBOOKS / "course", folder / "course")


def as_written(notebook):
    """Each cell of code, with no demand on its result."""
    return [(cell.source, None) for cell in notebook.cells if cell.cell_type == "code"]


def solutions(notebook):
    return [(fenced(solution), r"Right\.$") for solution in tagged(notebook, "solution")]


def run(steps, folder, environment=None):
    """Run each step's code in one kernel. Nothing may fail or warn, and a result has to match the step's pattern."""
    cells = [nbformat.v4.new_code_cell(source) for source, _ in steps]
    client = NotebookClient(nbformat.v4.new_notebook(cells=cells), resources={"metadata": {"path": folder}})
    # Without this the lessons would plot with whatever backend the tests use.
    client.execute(
        env={name: value for name, value in os.environ.items() if name != "MPLBACKEND"} | (environment or {})
    )
    warned = [output.text for cell in client.nb.cells for output in cell.outputs if output.get("name") == "stderr"]
    assert not warned, warned
    unexpected = []
    for cell, (source, pattern) in zip(client.nb.cells, steps, strict=True):
        if pattern and not re.match(pattern, result := cell.outputs[-1].data["text/plain"], re.DOTALL):
            unexpected.append(f"{source}\n  gave: {result}\n  not: {pattern}")
    assert not unexpected, "\n".join(unexpected)
