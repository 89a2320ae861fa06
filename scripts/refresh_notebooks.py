"""Run the notebooks and store their outputs in a form that needs no kernel, script or stylesheet.

python scripts/refresh_notebooks.py [NOTEBOOK ...]

GitHub, and JupyterLab until it trusts a notebook, strip the styles and the SVG out of an HTML output. So each of
dxilkit's views is stored as a picture, beside its plain text. Needs the `test` extra, and Chromium or Chrome.
"""

# mypy: allow-untyped-calls

import argparse
import base64
import io
import shutil
import tempfile
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode
from PIL import Image
from playwright.sync_api import Page, sync_playwright

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}
WIDGET = "application/vnd.jupyter.widget-view+json"
VIEW_ROOT = 'class="dk '
WIDTH = 900
COLOURS = 256
# A picture cannot scroll, so frames grow to fit what is in them.
PAGE = """<!DOCTYPE html><meta charset="utf-8">
<style>body { margin: 0; padding: 4px; } .dk, .dk * { max-height: none !important; }</style>
"""


def run(path: Path) -> NotebookNode:
    """In a temporary folder, since the notebooks write files."""
    notebook: NotebookNode = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(NOTEBOOKS / "course", Path(folder, "course"))
        repeatable: dict[str, Any] = {"record_timing": False, "store_widget_state": False, "coalesce_streams": True}
        NotebookClient(notebook, resources={"metadata": {"path": folder}}, **repeatable).execute()
    return notebook


def make_static(notebook: NotebookNode, page: Page) -> None:
    notebook.metadata = nbformat.from_dict(METADATA)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if not is_only_live(output.get("data", {}))]
            for output in cell.outputs:
                output.get("data", {}).pop(WIDGET, None)
                store_as_picture(output.get("data", {}), page)


def is_only_live(data: dict[str, str]) -> bool:
    """A progress bar, or a widget whose static form is the next output."""
    return WIDGET in data and "text/html" not in data


def store_as_picture(data: dict[str, str], page: Page) -> None:
    if VIEW_ROOT in data.get("text/html", ""):
        markup = data.pop("text/html")
        page.set_content(PAGE + markup)
        png = page.locator("body").screenshot()
        # A palette would draw bands across what a shader rendered.
        data["image/png"] = base64.b64encode(png if "<img" in markup else with_palette(png)).decode("ascii")


def with_palette(png: bytes) -> bytes:
    """That makes it several times smaller."""
    packed = io.BytesIO()
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    picture.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(packed, "PNG", optimize=True)
    return packed.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("notebooks", nargs="*", type=Path, default=sorted(NOTEBOOKS.glob("*.ipynb")))
    paths = parser.parse_args().notebooks
    # Without one on PATH, Playwright uses its own: `playwright install chromium`.
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    notebooks = {path: run(path) for path in paths}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-lcd-text"])
        page = browser.new_page(viewport={"width": WIDTH, "height": 600}, offline=True)
        for path, notebook in notebooks.items():
            make_static(notebook, page)
            path.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="\n")
            print(f"{path.name}: {path.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
