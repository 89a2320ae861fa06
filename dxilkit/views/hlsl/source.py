"""One shader as HLSL."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from dxilkit.common.phrases import counted
from dxilkit.common.saving import write_new
from dxilkit.decompiler.program import decompiled
from dxilkit.decompiler.writing.words import Line
from dxilkit.loading.content import Content
from dxilkit.views.html import Html, badge, coloured, escape, fold, heading, muted, tag
from dxilkit.views.view import View

if TYPE_CHECKING:
    import pandas as pd

_MOST_LINES = 1500
# With more than this, the code would start below the first screen.
_MOST_OPEN_DECLARATIONS = 24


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
        title = heading(self._name or "Shader", muted(f"decompiled, {counted(len(lines), 'line')}"), verdict)
        start = _start_of_code(lines)
        if start <= _MOST_OPEN_DECLARATIONS:
            return escape([title, _listing(lines, 0, len(lines))])
        declarations = fold(muted(f"{counted(start, 'line')} of declarations"), _listing(lines, 0, start))
        return escape([title, declarations, _listing(lines, start, len(lines))])

    def _text(self) -> str:
        return self.text.removesuffix("\n")


def _start_of_code(lines: Sequence[Line]) -> int:
    """Where the first function that has any code starts."""
    first = next((number for number, line in enumerate(lines) if line.instructions), 0)
    return next((number + 1 for number in reversed(range(first)) if not lines[number].spans), 0)


def _listing(lines: Sequence[Line], start: int, end: int) -> Html:
    shown = range(start, min(end, start + _MOST_LINES))
    rows = (tag("div", tag("i", number + 1), coloured(lines[number].spans)) for number in shown)
    rest = muted(f"\u2026 {counted(end - shown.stop, 'more line')} in text") if shown.stop < end else None
    return escape([tag("div", rows, class_="dk-listing"), rest])
