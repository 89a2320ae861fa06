"""Take the README's pictures in a real JupyterLab, into docs/images.

python -m scripts.screenshots
"""

from pathlib import Path

from playwright.sync_api import expect

from tests.browser.lab import running_lab
from tests.browser.window import Window

FOLDER = Path(__file__).parents[1] / "docs" / "images"
SIDE_BY_SIDE = ("run", "decompile")
GAPPY = "cbuffer Light { float2 jitter; float3 colour; float weights[3]; float3x3 basis; float range; float4 tint; };"


def save(locator, name):
    locator.page.mouse.move(0, 0)
    style = ".dk-graph-frame { max-height: none !important; }"
    if name in SIDE_BY_SIDE:
        style += ".dk { width: 600px; }"
    locator.screenshot(path=FOLDER / f"{name}.png", style=style)
    print(FOLDER / f"{name}.png")


def explorer(notebook):
    window = Window(notebook, "dxilkit.sample('pbr').explore()")
    window.select("value='%140'")
    expect(window.blocks("current")).to_be_visible()
    for theme, name in (("dark", "explorer-dark"), ("light", "explorer")):
        notebook.set_theme(theme)
        save(window.root, name)


def static_views(notebook):
    cells = {
        "cfg": "dxilkit.sample('prefix_sum').cfg()",
        "cbuffer": f"dxilkit.layout({GAPPY!r}).cbuffer()",
        "run": "dxilkit.sample('shiny_ball').run()",
        "decompile": "dxilkit.sample('shiny_ball').decompile()",
    }
    for name, cell in cells.items():
        notebook.clear()
        save(notebook.run(cell).locator(".dk").first, name)


def main():
    FOLDER.mkdir(exist_ok=True)
    with running_lab() as lab, lab.notebook(height=1600) as notebook:
        notebook.run("import dxilkit")
        for take in (explorer, static_views):
            notebook.clear()
            take(notebook)


if __name__ == "__main__":
    main()
