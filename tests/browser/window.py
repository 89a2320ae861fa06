"""An explorer on the page, as its user sees it."""

import re

from playwright.sync_api import expect

from tests.browser.lab import PATIENCE_MS
from tests.support import corpus

expect.set_options(timeout=PATIENCE_MS)


class Window:
    """Runs `NAME = EXPRESSION` in a new cell and shows it."""

    def __init__(self, notebook, expression, name="explorer"):
        self.notebook, self.name = notebook, name
        self.root = notebook.run(f"{name} = {expression}\n{name}").locator(".dk-window")
        self.root.wait_for()
        self.listing = self.pane("listing").locator(".dk-rows")
        self.details = self.root.locator(".dk-details")
        self.related = self.root.locator(".dk-related .dk-row")

    @classmethod
    def of_sample(cls, notebook, name):
        return cls(notebook, f"dxilkit.sample({name!r}).explore()")

    @classmethod
    def of_corpus(cls, notebook, name):
        return cls(notebook, f"dxilkit.load({str(corpus.path(name))!r}).explore()")

    @classmethod
    def of_text(cls, notebook, text):
        (notebook.folder / "shader.ll").write_text(text, encoding="utf-8")
        return cls(notebook, "dxilkit.load('shader.ll').explore()")

    def pane(self, name):
        return self.root.locator(f'[data-pane="{name}"]')

    def open(self, name):
        self.root.get_by_role("tab", name=re.compile(f"^{name}", re.IGNORECASE)).click()
        return self.pane(name)

    def lines(self, state=""):
        """The listing's rows in a state: "current", "linked", "definition" or "match"."""
        return self.listing.locator(f".dk-row.dk-{state}" if state else ".dk-row")

    def line(self, text):
        return self.lines().filter(has_text=text).first

    def blocks(self, state="node"):
        return self.pane("cfg").locator(f".dk-node.dk-{state}")

    def select(self, arguments):
        self.notebook.evaluate(f"{self.name}.select({arguments})")

    def selected(self, part):
        return self.notebook.evaluate(f"{self.name}.selection.{part}")
