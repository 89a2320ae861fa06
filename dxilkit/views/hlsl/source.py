"""One shader as HLSL."""

import os
from functools import cached_property
from typing import TYPE_CHECKING

from dxilkit.common.phrases import counted
from dxilkit.common.saving import write_new
from dxilkit.decompiler.program import decompiled
from dxilkit.loading.content import Content
from dxilkit.views.html import Html, badge, coloured, escape, heading, muted, tag
from dxilkit.views.view import View

if TYPE_CHECKING:
    import pandas as pd

_MOST_LINES = 1500


class DecompiledHlsl(View):
    """HLSL that computes what the shader does. It shows in colour, and `text` has all of it."""

    _styles = ("listing",)

    def __init__(self, content: Content) -> None:
        self._name = content.name
        self._result = decompiled(content.shown_code)

    @cached_property
    def text(self) -> str:
        """The whole source file."""
        return "".join(f"{line.text}\n" for line in self._result.lines)

    @property
    def args(self) -> list[str]:
        """What `dxc` needs to compile the text: `dxilkit.compile(source.text, args=source.args)`."""
        return list(self._result.args)

    @property
    def is_complete(self) -> bool:
        """False if something could not be said in HLSL. `gaps` then says what, and the text has a comment there."""
        return not self._result.gaps

    @cached_property
    def lines(self) -> "pd.DataFrame":
        """Every line of the text, with the instructions that it stands for."""
        from dxilkit.tables.hlsl import lines_table

        return lines_table(self._result)

    @cached_property
    def gaps(self) -> "pd.DataFrame":
        """What the text does not express, and why."""
        from dxilkit.tables.hlsl import gaps_table

        return gaps_table(self._result)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write `text`. A file that exists is a `FileExistsError` unless `overwrite` is set."""
        write_new(path, self.text, overwrite=overwrite)

    def _html(self) -> Html:
        lines, gaps = self._result.lines, self._result.gaps
        verdict = badge(f"incomplete: {counted(len(gaps), 'gap')}", "warn", gaps[0].reason) if gaps else None
        rows = (
            tag("div", tag("i", number), coloured(line.spans)) for number, line in enumerate(lines[:_MOST_LINES], 1)
        )
        rest = (
            muted(f"\u2026 {counted(len(lines) - _MOST_LINES, 'more line')} in text") if lines[_MOST_LINES:] else None
        )
        title = heading(self._name or "Shader", muted(f"decompiled, {counted(len(lines), 'line')}"), verdict)
        return escape([title, tag("div", rows, class_="dk-listing"), rest])

    def _text(self) -> str:
        return self.text.removesuffix("\n")
