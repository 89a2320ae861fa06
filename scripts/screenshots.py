"""Take the README's pictures in a real JupyterLab, into docs/images.

python -m scripts.screenshots
"""

from pathlib import Path

from playwright.sync_api import expect

from tests.browser.lab import running_lab
from tests.browser.window import Window
from tests.support import corpus

FOLDER = Path(__file__).parents[1] / "docs" / "images"
GAPPY = "cbuffer Light { float2 jitter; float3 colour; float weights[3]; float3x3 basis; float range; float4 tint; };"


def save(locator, name):
    locator.page.mouse.move(0, 0)
    locator.screenshot(path=FOLDER / f"{name}.png", style=".dk-graph-frame { max-height: none !important; }")
    print(FOLDER / f"{name}.png")


def explorer(notebook):
    window = Window(notebook, "dxilkit.sample('pbr').explore()")
    window.select("value='%140'")
    expect(window.blocks("current")).to_be_visible()
    for theme, name in (("dark", "explorer-dark"), ("light", "explorer")):
        notebook.set_theme(theme)
        save(window.root, name)


def source(notebook):
    window = Window(notebook, "dxilkit.sample('debug_fog').explore()")
    window.open("source").locator(".dk-row", has_text="float thickness").locator("i").click()
    expect(window.pane("source").locator(".dk-linked")).to_be_visible()
    save(window.root, "source")


def static_views(notebook):
    cells = {
        "cfg": "dxilkit.sample('prefix_sum').cfg()",
        "cbuffer": f"dxilkit.layout({GAPPY!r}).cbuffer()",
        "run": "dxilkit.sample('raymarch').run()",
        "decompile": "dxilkit.sample('raymarch').decompile()",
        "validation": f"dxilkit.validate({str(corpus.path('rules/InstrNoUDivByZero-a'))!r})",
    }
    for name, cell in cells.items():
        notebook.clear()
        save(notebook.run(cell).locator(".dk").first, name)


def main():
    FOLDER.mkdir(exist_ok=True)
    with running_lab() as lab, lab.notebook(height=1600) as notebook:
        notebook.run("import dxilkit")
        for take in (explorer, source, static_views):
            notebook.clear()
            take(notebook)


if __name__ == "__main__":
    main()
