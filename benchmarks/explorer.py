"""How long the explorer takes to open, from running its cell in JupyterLab to seeing it in Chromium.

python -m benchmarks.explorer FOLDER     # a folder with demo_pbr_ps.dxil, big_100k.dxil, big_cfg.dxil and big_lib.dxil
"""

import argparse
import statistics
import sys
from pathlib import Path

from tests.browser.lab import running_lab

TARGETS = {"demo_pbr_ps": 1.0, "big_100k": 5.0, "big_cfg": 5.0, "big_lib": 5.0}

# Notes, by the page's own clock, the first frame that has each part.
_WATCH = """() => {
    const seen = selector => new Promise(resolve => {
        const look = () => document.querySelector(selector) ? resolve(performance.now()) : requestAnimationFrame(look);
        look();
    });
    const graph = '.dk-window .dk-node, .dk-window:not(:has([data-pane="cfg"])) .dk-row';
    window.sightings = Promise.all([seen('[data-pane="listing"] .dk-row'), seen(graph)]);
}"""
_JUMP = """async () => {
    const rows = document.querySelector('[data-pane="listing"] .dk-rows');
    const times = [];
    for (let step = 1; step <= 20; step++) {
        const [before, start] = [rows.querySelector('.dk-row'), performance.now()];
        rows.scrollTop = (rows.scrollHeight - rows.clientHeight) * (step % 2 ? 1 - step / 100 : step / 100);
        while (rows.querySelector('.dk-row') === before) await new Promise(requestAnimationFrame);
        times.push(performance.now() - start);
    }
    return times;
}"""


def open_once(notebook, path):
    """Seconds until the listing shows, and until the graph does too. Loading the file is part of it."""
    notebook.clear()
    notebook.page.evaluate(_WATCH)
    # Graph layouts are remembered, which would flatter every run but the first.
    notebook.evaluate("(m := sys.modules.get('dxilkit.views.graphs.layout')) and m._run_graphviz.cache_clear()")
    notebook.run(f"dxilkit.load({str(path)!r}).explore()")
    return notebook.page.evaluate("async () => (await sightings).map(time => (time - runStarted) / 1000)")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="the corpus, or its folder of valid shaders")
    parser.add_argument("--runs", type=int, default=3, help="runs in the same kernel after the first")
    options = parser.parse_args()
    print(f"{'shader':<12} {'first':>7} {'later':>7} {'with graph':>11} {'target':>7} {'scroll jump':>12}")
    missed = []
    with running_lab() as lab:
        for name, target in TARGETS.items():
            path = next(options.folder.resolve().rglob(f"{name}.dxil"), None)
            if path is None:
                parser.error(f"there is no {name}.dxil under {options.folder}")
            with lab.notebook() as notebook:
                notebook.run("import sys, dxilkit")
                (first, _), *later = (open_once(notebook, path) for _ in range(options.runs + 1))
                listing, graph = map(statistics.median, zip(*later, strict=True))
                jump = statistics.median(notebook.page.evaluate(_JUMP))
            print(f"{name:<12} {first:6.2f}s {listing:6.2f}s {graph:10.2f}s {target:6.0f}s {jump:10.0f}ms", flush=True)
            missed += [name] if first > target or listing > target else []
    print("'first' is in a new kernel and page, so it includes imports. The others are medians.")
    if missed:
        sys.exit(f"Over the target: {', '.join(missed)}")


if __name__ == "__main__":
    main()
