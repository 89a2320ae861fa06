"""A scan's shaders as a list that opens the explorer."""

import warnings
from typing import TYPE_CHECKING, Any

import ipywidgets

from dxilkit.common.phrases import counted
from dxilkit.common.text import visible
from dxilkit.errors import DxilError, DxilWarning
from dxilkit.views.html import Html, note, shorten, styled
from dxilkit.widgets.live import WithFallback, name_in_page

if TYPE_CHECKING:
    from dxilkit.batch.result import Scan

_MOST_LISTED = 500


class ScanBrowser(WithFallback, ipywidgets.VBox):  # type: ignore[misc]
    """Failed shaders come first. The filter looks at paths, stages and causes."""

    def __init__(self, scan: "Scan") -> None:
        self._scan = scan
        shaders = scan.shaders.sort_values("ok", kind="stable")
        words = shaders[["stage", "path", "place", "cause"]].fillna("")
        marks = shaders["ok"].map({True: "\u2713", False: "\u2717"})
        self._labels = marks.astype("string").str.cat(words, sep="  ")
        wide = ipywidgets.Layout(width="auto")
        self._filter = ipywidgets.Text(placeholder="Filter by path, stage or cause", layout=wide)
        self._list = ipywidgets.Select(rows=8, layout=wide)
        self._counter = ipywidgets.Label()
        self._opened = ipywidgets.VBox()
        self._filter.observe(self._show_matches, "value")
        self._list.observe(self._open, "value")
        self._name_in_page = name_in_page()
        hide_fallback = f"<style>.dk-fallback-{self._name_in_page} {{ display: none; }}</style>"
        summary = ipywidgets.HTML(hide_fallback + scan._repr_html_())
        super().__init__([summary, self._filter, self._list, self._counter, self._opened])
        self.add_class("dk-live")
        self._show_matches()

    def _show_matches(self, _change: object = None) -> None:
        matches = self._labels[self._labels.str.contains(self._filter.value, case=False, regex=False)]
        self._list.index = None
        self._list.options = [(shorten(visible(label), 200), row) for row, label in matches.head(_MOST_LISTED).items()]
        listed = f", of which {_MOST_LISTED} are listed" if len(matches) > _MOST_LISTED else ""
        self._counter.value = f"{counted(len(matches), 'shader')}{listed}. Click one to explore it."

    def _open(self, change: dict[str, Any]) -> None:
        if change["new"] is None:
            return
        try:
            # The explorer shows the damage itself.
            with warnings.catch_warnings(action="ignore", category=DxilWarning):
                opened = self._scan.load(change["new"]).explore()
        except (DxilError, OSError) as error:
            opened = ipywidgets.HTML(styled(note(str(error), tone="bad")))
        previous, self._opened.children = self._opened.children, [opened]
        for widget in previous:
            widget.close()

    def _fallback_html(self) -> Html:
        return Html(self._scan._repr_html_())

    def __repr__(self) -> str:
        return repr(self._scan)
