"""Run cells in a real JupyterLab and save a picture of each output, in light and dark.

python -m tests.browser.screenshot FOLDER "import dxilkit" "dxilkit.sample('pbr').cfg()"
"""

import argparse
from pathlib import Path

from tests.browser.lab import running_lab


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="where the pictures go, as 1-light.png and so on")
    parser.add_argument("cells", nargs="+", help="the Python of each cell")
    parser.add_argument("--theme", choices=["light", "dark"], help="only this theme")
    parser.add_argument("--open", action="store_true", help="open every folded section first")
    parser.add_argument("--untrusted", action="store_true", help="show them as in a notebook from someone else")
    options = parser.parse_args()
    with running_lab() as lab, lab.notebook(height=2000) as notebook:
        outputs = [notebook.run(cell, may_fail=True) for cell in options.cells]
        if options.untrusted:
            outputs = [notebook.distrust(index) for index in range(1, len(outputs) + 1)]
        # Widgets draw themselves after their cell has finished.
        notebook.page.wait_for_timeout(2000)
        if options.open:
            notebook.page.evaluate("() => document.querySelectorAll('.dk details').forEach(each => each.open = true)")
        for theme in [options.theme] if options.theme else ["light", "dark"]:
            notebook.set_theme(theme)
            for number, output in enumerate(outputs, 1):
                if output.locator(".jp-OutputArea-child").count():
                    output.screenshot(path=(path := options.folder / f"{number}-{theme}.png"))
                    print(path)
        for problem in notebook.problems:
            print(problem)


if __name__ == "__main__":
    main()
