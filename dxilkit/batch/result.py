"""The tables of a scan."""

import warnings
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from dxilkit.api.opening import joined, load_all
from dxilkit.batch.analysis import Tables
from dxilkit.errors import DxilError, DxilWarning
from dxilkit.shader import Shader, content_of
from dxilkit.tables.frame import INTEGER, TEXT, from_rows
from dxilkit.views.html import Html
from dxilkit.views.scan import scan_html, scan_text
from dxilkit.views.view import View

if TYPE_CHECKING:
    from ipywidgets import Widget
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_CAUSES = {"cause": TEXT, "shaders": INTEGER, "example": TEXT, "error": TEXT}


class Scan(View):
    """Tables over many shaders. Each starts with the file's `path`, and `place` for a file that holds several."""

    _styles = ("overview",)
    _needs_styles = False

    def __init__(self, tables: Tables) -> None:
        self._tables = tables

    @property
    def ok(self) -> bool:
        """True if there were shaders, and none of them failed."""
        return bool(len(self.shaders) and self.shaders["ok"].all())

    def __bool__(self) -> bool:
        if not self.ok:
            warnings.warn(
                "this scan failed, but a Scan is always true; test its `ok` instead", DxilWarning, stacklevel=2
            )
        return True

    @property
    def shaders(self) -> pd.DataFrame:
        """One row for each shader, or for each file that should have been one."""
        return self._tables["shaders"]

    @property
    def findings(self) -> pd.DataFrame:
        """Every shader's errors and advice."""
        return self._tables["findings"]

    @property
    def resources(self) -> pd.DataFrame:
        """Every shader's bindings."""
        return self._tables["resources"]

    @property
    def cbuffers(self) -> pd.DataFrame:
        """Every shader's cbuffers."""
        return self._tables["cbuffers"]

    @property
    def cbuffer_fields(self) -> pd.DataFrame:
        """Every shader's cbuffer fields. A field's own path is the column `field`."""
        return self._tables["cbuffer_fields"]

    @property
    def buffers(self) -> pd.DataFrame:
        """Every shader's structured buffers and payloads."""
        return self._tables["buffers"]

    @property
    def buffer_fields(self) -> pd.DataFrame:
        """The members of every shader's structured buffers and payloads. A member's own path is the column `field`."""
        return self._tables["buffer_fields"]

    @property
    def operations(self) -> pd.DataFrame:
        """How often each shader has each DXIL operation or LLVM opcode."""
        return self._tables["operations"]

    @property
    def skipped(self) -> pd.DataFrame:
        """The files and parts of files that are not shaders, and what they are."""
        return self._tables["skipped"]

    @cached_property
    def causes(self) -> pd.DataFrame:
        """The failed shaders grouped by the cause of their first error, commonest first, each with an example."""
        groups = self.shaders.dropna(subset="cause").groupby("cause", sort=False)
        rows = [(cause, len(group), group["path"].iloc[0], group["error"].iloc[0]) for cause, group in groups]
        return from_rows(_CAUSES, sorted(rows, key=lambda row: -row[1]))

    def load(self, row: int) -> Shader:
        """Open the shader that has this index in `shaders`."""
        path, place, debug = (self.shaders.at[row, column] for column in ("path", "place", "debug"))
        found = load_all(str(path))
        matching = [shader for shader in found if pd.isna(place) or content_of(shader).place == place]
        if not matching or (pd.isna(place) and len(found) > 1):
            raise DxilError(f"{path!s} has changed since the scan, or holds no whole shader at this place")
        return matching[0] if pd.isna(debug) else Shader(joined(content_of(matching[0]), str(debug), ""))

    def plot(self) -> "Figure":
        """Sizes, instruction mix and wasted cbuffer padding, as a matplotlib figure."""
        from dxilkit.views.scan_plot import scan_figure

        return scan_figure(self._tables)

    def plot_efficiency(self, ax: "Axes | None" = None) -> "Axes":
        """Plot how much of each cbuffer is padding."""
        from dxilkit.views.cbuffer.efficiency import plot_efficiency

        return plot_efficiency(self.cbuffers, ax)

    def explore(self) -> "Widget":
        """The summary, with a list of the shaders in which a click opens one in the explorer."""
        from dxilkit.widgets.scan import ScanBrowser

        return ScanBrowser(self._tables, self.causes, self.load)

    def _html(self) -> Html:
        return scan_html(self._tables, self.causes)

    def _text(self) -> str:
        return scan_text(self._tables, self.causes)
