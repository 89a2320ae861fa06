"""A real JupyterLab on 127.0.0.1, and notebooks in it that Playwright drives."""

import ast
import contextlib
import itertools
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat
from playwright.sync_api import sync_playwright

CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PATIENCE_MS = 60_000
CELL_WIDTH = 900

_SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none"},
    "@jupyterlab/docmanager-extension/plugin": {"autosave": False},
}
_OPEN = """async ([path, kernel]) => {
    const kernelPreference = {shouldStart: kernel, canStart: kernel};
    const panel = await jupyterapp.commands.execute('docmanager:open', {path, kernelPreference});
    await panel.context.ready;
    if (kernel) { await panel.sessionContext.ready; await panel.sessionContext.session.kernel.info; }
    jupyterapp.shell.collapseLeft();
    window.panel = panel;
}"""
_RUN = """async source => {
    const notebook = panel.content;
    notebook.model.sharedModel.addCell({cell_type: 'code', source, metadata: {trusted: true}});
    notebook.activeCellIndex = notebook.widgets.length - 1;
    await notebook.activeCell.ready;
    window.runStarted = performance.now();
    await jupyterapp.commands.execute('notebook:run-cell');
    return [notebook.activeCellIndex, notebook.activeCell.model.outputs.toJSON()];
}"""
_DISTRUST = """index => {
    const model = panel.content.model;
    const outputs = model.cells.get(index).outputs.toJSON();
    model.sharedModel.deleteCell(index);
    model.sharedModel.insertCell(index, {cell_type: 'code', source: '', outputs, metadata: {trusted: false}});
}"""
_EVALUATE = """async code => {
    const future = panel.sessionContext.session.kernel.requestExecute(
        {code: '', silent: true, user_expressions: {answer: `__import__('json').dumps(${code})`}});
    return (await future.done).content.user_expressions.answer;
}"""


def chromium_path():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


class Notebook:
    """An open notebook. `problems` collects page errors and requests to other hosts."""

    def __init__(self, page, origin, folder):
        self.page, self.folder = page, folder
        self.problems = []
        page.on("pageerror", lambda error: self.problems.append(f"page error: {error}\n{error.stack}"))
        local = (origin, "blob:", "data:")
        page.on("request", lambda sent: sent.url.startswith(local) or self.problems.append(f"request: {sent.url}"))

    def run(self, source, may_fail=False):
        """Run `source` in a new cell, and give the locator of its outputs."""
        index, outputs = self.page.evaluate(_RUN, source)
        errors = [output for output in outputs if output["output_type"] == "error"]
        assert may_fail or not errors, "\n".join(errors[0]["traceback"])
        return self.outputs(index)

    def distrust(self, index):
        """Make a cell as it would come from someone else, and give the locator of its outputs."""
        self.page.evaluate(_DISTRUST, index)
        return self.outputs(index)

    def outputs(self, index):
        return self.page.locator(".jp-Notebook:visible .jp-Cell").nth(index).locator(".jp-OutputArea").first

    def evaluate(self, expression):
        """The value in the kernel of an expression that JSON can hold."""
        answer = self.page.evaluate(_EVALUATE, expression)
        assert answer["status"] == "ok", answer
        return json.loads(ast.literal_eval(answer["data"]["text/plain"]))

    def command(self, name, **arguments):
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args); }", [name, arguments]
        )

    def clear(self):
        self.page.evaluate("() => panel.content.model.sharedModel.deleteCellRange(1, panel.content.widgets.length)")

    def set_theme(self, theme):
        """`theme` is "light" or "dark"."""
        name = f"JupyterLab {theme.title()}"
        if self.page.locator("body").get_attribute("data-jp-theme-name") != name:
            self.command("apputils:change-theme", theme=name)
            self.page.wait_for_selector(f'body[data-jp-theme-name="{name}"]', state="attached")
            self.page.wait_for_selector("#jupyterlab-splash", state="detached")

    def restart_kernel(self):
        self.page.evaluate("async () => { await panel.sessionContext.restartKernel(); }")

    @contextlib.contextmanager
    def narrow(self):
        """As in a window 900 pixels wide with the file browser open."""
        size = self.page.viewport_size
        style = self.page.add_style_tag(content=".jp-OutputArea-output { width: auto; flex: 1; min-width: 0; }")
        self.page.set_viewport_size({**size, "width": 900})
        self.page.evaluate("() => jupyterapp.shell.activateById('filebrowser')")
        try:
            yield
        finally:
            self.page.evaluate("() => jupyterapp.shell.collapseLeft()")
            self.page.set_viewport_size(size)
            style.evaluate("style => style.remove()")

    def save_and_reopen_without_kernel(self):
        self.command("docmanager:save")
        path = self.page.evaluate("async () => { await panel.sessionContext.shutdown(); return panel.context.path; }")
        self.page.evaluate("() => panel.dispose()")
        self.page.evaluate(_OPEN, [path, False])


class Lab:
    def __init__(self, browser, folder, origin, token):
        self.folder = folder
        self._browser, self._origin, self._token = browser, origin, token
        self._numbers = itertools.count()

    @contextlib.contextmanager
    def notebook(self, height=1000):
        """A new notebook with a kernel of its own, whose outputs are `CELL_WIDTH` pixels wide."""
        name = f"notebook{next(self._numbers)}"
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        content = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell()], metadata={"kernelspec": kernel})
        nbformat.write(content, self.folder / f"{name}.ipynb")
        page = self._browser.new_page(viewport={"width": CELL_WIDTH + 190, "height": height})
        page.set_default_timeout(PATIENCE_MS)
        notebook = Notebook(page, self._origin, self.folder)
        page.goto(f"{self._origin}/lab/workspaces/{name}?token={self._token}")
        page.wait_for_function("() => window.jupyterapp")
        page.evaluate("() => jupyterapp.restored.then(() => null)")
        page.add_style_tag(content=f".jp-OutputArea-output {{ width: {CELL_WIDTH}px; flex: none; }}")
        page.evaluate(_OPEN, [f"{name}.ipynb", True])
        try:
            yield notebook
        finally:
            page.evaluate("() => panel.sessionContext.shutdown()")
            page.close()


@contextlib.contextmanager
def running_lab():
    """JupyterLab in an empty folder, with none of the user's settings."""
    with tempfile.TemporaryDirectory(prefix="dxilkit-lab-") as temporary, sync_playwright() as playwright:
        home, token = Path(temporary), secrets.token_hex(16)
        server = _start_server(home, token)
        try:
            browser = playwright.chromium.launch(
                executable_path=chromium_path(), args=CHROMIUM_FLAGS, ignore_default_args=["--hide-scrollbars"]
            )
            yield Lab(browser, home / "work", _wait_for_origin(server, home), token)
            browser.close()
        finally:
            server.terminate()
            server.wait()


def _start_server(home, token):
    (home / "work").mkdir()
    for plugin, values in _SETTINGS.items():
        settings = home / "settings" / f"{plugin}.jupyterlab-settings"
        settings.parent.mkdir(parents=True, exist_ok=True)
        settings.write_text(json.dumps(values), encoding="utf-8")
    folders = {
        "JUPYTER_CONFIG_DIR": "config",
        "JUPYTER_DATA_DIR": "data",
        "JUPYTER_RUNTIME_DIR": "runtime",
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
        "IPYTHONDIR": "ipython",
    }
    environment = {**os.environ, "JUPYTER_TOKEN": token, **{key: str(home / name) for key, name in folders.items()}}
    options = ["--no-browser", "--ip=127.0.0.1", "--port=0", "--allow-root", "--expose-app-in-browser"]
    offline = ["--LabApp.extension_manager=readonly", "--ServerApp.jpserver_extensions=jupyter_lsp=False"]
    with (home / "server.log").open("wb") as log:
        command = [sys.executable, "-m", "jupyterlab", *options, *offline]
        return subprocess.Popen(command, cwd=home / "work", env=environment, stdout=log, stderr=log)


def _wait_for_origin(server, home):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while server.poll() is None and time.monotonic() < deadline:
        for announcement in home.glob("runtime/jpserver-*.json"):
            with contextlib.suppress(ValueError):
                return f"http://127.0.0.1:{json.loads(announcement.read_text(encoding='utf-8'))['port']}"
        time.sleep(0.1)
    raise RuntimeError(f"JupyterLab did not start:\n{(home / 'server.log').read_text(encoding='utf-8')}")
