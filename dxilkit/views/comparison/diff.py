"""What differs in meaning between two shaders."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from dxilkit.comparison.change import Change
from dxilkit.comparison.shaders import Comparison
from dxilkit.tables.frame import OPTIONAL_INTEGER, TEXT, from_rows
from dxilkit.views.comparison.diff_page import difference_html, difference_text
from dxilkit.views.comparison.lines import changed_lines
from dxilkit.views.html import Html
from dxilkit.views.view import View

if TYPE_CHECKING:
    from dxilkit.views.comparison.hlsl import HlslDiff
    from dxilkit.views.run.comparing import RunDiff

_CHANGES = dict.fromkeys(Change._fields, TEXT)
_LINES = {
    **dict.fromkeys(("function", "before", "after"), TEXT),
    **dict.fromkeys(("before_instruction", "after_instruction"), OPTIONAL_INTEGER),
}


class Diff(View):
    """It shows a summary, the listings side by side, and both layouts of each buffer that changed."""

    _styles = ("cbuffer", "listing", "comparison")

    def __init__(self, comparison: Comparison, names: tuple[str, str]) -> None:
        self._comparison = comparison
        self._contents = comparison.contents
        self._names = names

    @property
    def same(self) -> bool:
        """True if there are no changes."""
        return not self._comparison.changes

    @cached_property
    def changes(self) -> pd.DataFrame:
        """One row for each difference, the most telling first. `before` or `after` is missing where one lacks it."""
        return from_rows(_CHANGES, self._comparison.changes)

    @cached_property
    def lines(self) -> pd.DataFrame:
        """One row for each line of code that was changed, added or removed."""
        return from_rows(_LINES, changed_lines(self._comparison))

    def run(
        self, bindings: Mapping[str, object] | None = None, *, rtol: float = 0.0, atol: float = 0.0, **options: Any
    ) -> "RunDiff":
        """Run both on the same inputs, and compare what they write. `options` are those of `Shader.run`.

        Floats must be equal, or else within the tolerances of `numpy.isclose`.
        """
        from dxilkit.execution.launch import Options
        from dxilkit.views.run.comparing import RunDiff

        return RunDiff(self._contents, self._names, bindings, Options(**options), (rtol, atol))

    def decompile(self) -> "HlslDiff":
        """The change as decompiled HLSL, side by side."""
        from dxilkit.views.comparison.hlsl import HlslDiff

        return HlslDiff(self._contents, self._names)

    def _html(self) -> Html:
        return difference_html(self._comparison, self._names)

    def _text(self) -> str:
        return difference_text(self._comparison, self._names)
