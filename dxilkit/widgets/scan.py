"""A scan's shaders as a list that opens the explorer."""

import warnings
from collections.abc import Callable
from typing import Any

import ipywidgets
import pandas as pd

from dxilkit.common.phrases import counted
from dxilkit.common.text import visible
from dxilkit.errors import DxilError, DxilWarning
from dxilkit.shader import Shader
from dxilkit.views.html import Html, note, shorten, styled, tag
from dxilkit.views.scan import Tables, Waste, scan_html, scan_text, waste_html, wasteful_cbuffers, with_shader_rows
from dxilkit.views.view import html_of
from dxilkit.widgets.live import WithFallback, name_in_page

_MOST_LISTED = 500
# Besides a shader's own label, the filter looks at these columns of these tables.
_SEARCHED = {"resources": "name", "cbuffers": "name", "buffers": "name", "findings": "rule"}


class ScanBrowser(WithFallback, ipywidgets.VBox):  # type: ignore[misc]
    """Failed shaders come first. The filter looks at paths, stages, causes, buffers, resources and rules."""

    def __init__(self, tables: Tables, causes: pd.DataFrame, load: Callable[[int], Shader]) -> None:
        self._tables, self._causes, self._load = tables, causes, load
        shaders = tables["shaders"].sort_values("ok", kind="stable")
        words = shaders[["stage", "path", "place", "cause"]].fillna("")
        marks = shaders["ok"].map({True: "\u2713", False: "\u2717"})
        self._labels = marks.astype("string").str.cat(words, sep="  ")
        self._keywords = pd.concat([self._labels, *(_keywords(tables, *searched) for searched in _SEARCHED.items())])
        wide = ipywidgets.Layout(width="auto")
        self._filter = ipywidgets.Text(placeholder="Filter by path, stage, buffer or rule", layout=wide)
        self._list = ipywidgets.Select(rows=8, layout=wide)
        self._counter = ipywidgets.Label()
        self._opened = ipywidgets.VBox()
        self._filter.observe(self._show_matches, "value")
        self._list.observe(self._explore, "value")
        self._name_in_page = name_in_page()
        hide_fallback = f"<style>.dk-fallback-{self._name_in_page} {{ display: none; }}</style>"
        summary = ipywidgets.HTML(
            hide_fallback + styled(scan_html(tables, causes, with_worst_padding=False), "overview")
        )
        self._worst_padding = [self._padding_row(waste) for waste in wasteful_cbuffers(tables)]
        super().__init__([summary, *self._worst_padding, self._filter, self._list, self._counter, self._opened])
        self.add_class("dk-live")
        self._show_matches()

    def _padding_row(self, waste: Waste) -> ipywidgets.HBox:
        layout = ipywidgets.Layout(flex="0 0 240px")
        button = ipywidgets.Button(description=visible(waste.name), tooltip="Show its layout", layout=layout)
        button.on_click(lambda _: self._show_layout(waste))
        cells = [tag("span", cell, class_="dk-property") for cell in waste_html(self._tables, waste)]
        return ipywidgets.HBox([button, ipywidgets.HTML(styled(cells, "overview"))])

    def _show_matches(self, _change: object = None) -> None:
        rows = self._keywords.index[self._keywords.str.contains(self._filter.value, case=False, regex=False)]
        matches = self._labels[self._labels.index.isin(rows)]
        self._list.index = None
        self._list.options = [(shorten(visible(label), 200), row) for row, label in matches.head(_MOST_LISTED).items()]
        listed = f", of which {_MOST_LISTED} are listed" if len(matches) > _MOST_LISTED else ""
        self._counter.value = f"{counted(len(matches), 'shader')}{listed}. Click one to explore it."

    def _explore(self, change: dict[str, Any]) -> None:
        if change["new"] is not None:
            self._open(lambda: self._load(change["new"]).explore())

    def _show_layout(self, waste: Waste) -> None:
        self._filter.value = waste.name
        self._list.index = None
        self._open(
            lambda: ipywidgets.HTML(styled(html_of(self._load(waste.shaders[0]).cbuffer(waste.name)), "cbuffer"))
        )

    def _open(self, make: Callable[[], ipywidgets.Widget]) -> None:
        try:
            # The explorer shows the damage itself.
            with warnings.catch_warnings(action="ignore", category=DxilWarning):
                opened = make()
        except (DxilError, OSError) as error:
            opened = ipywidgets.HTML(styled(note(str(error), tone="bad")))
        previous, self._opened.children = self._opened.children, [opened]
        for widget in previous:
            widget.close()

    def _fallback_html(self) -> Html:
        return styled(scan_html(self._tables, self._causes), "overview")

    def __repr__(self) -> str:
        return scan_text(self._tables, self._causes)


def _keywords(tables: Tables, name: str, column: str) -> "pd.Series[str]":
    """By the index of their shader."""
    return with_shader_rows(tables, tables[name]).set_index("shader")[column].dropna()
