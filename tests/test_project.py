"""Promises about the project as a whole."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import dxilkit
from scripts import rule_catalogue
from tests.support.tables import TABLES

PROJECT = Path(__file__).parents[1]
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


def python(*arguments, cwd=PROJECT):
    done = subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_core_loads_no_heavy_library():
    program = "import dxilkit, sys; s = dxilkit.sample('pbr'); s.disassemble(); repr(s.validate()); print(*sys.modules)"
    assert not {"pandas", "matplotlib", "numpy", "ipywidgets"} & set(python("-c", program).split())


def test_the_layers_hold():
    assert "0 broken" in python("-c", "from importlinter.cli import lint_imports_command as lint; lint(['--no-cache'])")


def test_no_module_hides_a_public_name():
    assert not set(dxilkit.__all__) & {path.stem for path in (PROJECT / "dxilkit").iterdir()}


@pytest.mark.filterwarnings("ignore::dxilkit.DxilWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere_and_its_examples_run(page, tmp_path, monkeypatch):
    text = page.read_text(encoding="utf-8")
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", re.sub(r"(?s)```.*?```|`[^`\n]*`", "", text))
    assert [target for target in targets if not (page.parent / target).exists()] == []
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in re.findall(r"(?ms)^```python\n(.*?)^```", text):
        exec(compile(example, page.name, "exec"), names)


def test_the_rule_catalogue_is_up_to_date():
    assert rule_catalogue.PAGE.read_text(encoding="utf-8") == rule_catalogue.catalogue()


@pytest.mark.parametrize("table", TABLES)
def test_every_column_is_in_the_manual(table):
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert [column for column in getattr(dxilkit.sample("pbr"), table) if f"`{column}`" not in manual] == []
