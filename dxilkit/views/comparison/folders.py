"""What differs between two folders of shaders."""

from collections import Counter
from functools import cached_property
from pathlib import PurePath

import pandas as pd

from dxilkit.common.text import visible
from dxilkit.comparison.folders import CHANGED, SAME, UNREADABLE, FileChange, Folders
from dxilkit.comparison.shaders import Comparison
from dxilkit.errors import DxilError
from dxilkit.tables.frame import INTEGER, OPTIONAL_INTEGER, TEXT, from_rows
from dxilkit.views.comparison.diff import Diff
from dxilkit.views.html import Html, badge, code, escape, heading, shorten, table
from dxilkit.views.view import View

_FILES = {
    "path": TEXT,
    "shader": OPTIONAL_INTEGER,
    "status": TEXT,
    "changes": INTEGER,
    "lines": INTEGER,
    "summary": TEXT,
}
_MOST_ROWS = 20
_TONES = {SAME: "good", UNREADABLE: "bad"}


class FolderDiff(View):
    """It shows the files that differ, those with the most changed lines first."""

    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._differing = [row for row in folders.rows if row.status != SAME]
        self._counts = Counter(row.status for row in folders.rows)

    @property
    def same(self) -> bool:
        """True if both folders have the same shaders, and none has changed."""
        return not self._differing

    @cached_property
    def files(self) -> pd.DataFrame:
        """One row for each shader, with how much it changed and its most telling change."""
        return from_rows(_FILES, self._folders.rows)

    def diff(self, path: str, shader: int = 0) -> Diff:
        """Compare one row of `files` in full."""
        old, new = self._folders.shaders_at(PurePath(path).as_posix())
        if not 0 <= shader < min(len(old), len(new)):
            raise DxilError(f"the folders do not both have shader {shader} of {path}", hint="See the `files` table.")
        return Diff(Comparison(old[shader], new[shader]), (old[shader].name, new[shader].name))

    def _html(self) -> Html:
        counts = [badge(f"{times:,} {status}", _TONES.get(status, "warn")) for status, times in self._counts.items()]
        rows = [
            (
                code(shorten(_label(row), 80)),
                row.status,
                f"{row.lines:,}" if row.status == CHANGED else None,
                shorten(row.summary or "", 200),
            )
            for row in self._differing
        ]
        body = table(("file", "", "lines", "first change"), rows, _MOST_ROWS, "the files table") if rows else None
        return escape([heading(" \u2192 ".join(shorten(name, 80) for name in self._folders.names), counts), body])

    def _text(self) -> str:
        lines = [", ".join(f"{times:,} {status}" for status, times in self._counts.items())]
        for row in self._differing:
            amount = f" (changes: {row.changes:,}, lines: {row.lines:,})" if row.status == CHANGED else ""
            lines.append(f"{row.status}: {_label(row)}{amount}")
            if row.summary:
                lines.append(f"    {row.summary}")
        return visible("\n".join(lines))


def _label(row: FileChange) -> str:
    return row.path if row.shader is None else f"{row.path}, shader {row.shader}"
