"""What differs between two shaders, as decompiled HLSL."""

from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

import pandas as pd

from dxilkit.common.phrases import counted
from dxilkit.common.spans import text_of
from dxilkit.common.text import visible
from dxilkit.decompiler.program import decompiled
from dxilkit.loading.content import Content
from dxilkit.tables.frame import OPTIONAL_INTEGER, TEXT, from_rows
from dxilkit.views.comparison.listings import SideBySide
from dxilkit.views.hlsl.alignment import Pair, paired_lines
from dxilkit.views.html import Html, badge, escape, heading, muted, shorten, tag
from dxilkit.views.view import View

_LINES = {"before": TEXT, "after": TEXT, "before_line": OPTIONAL_INTEGER, "after_line": OPTIONAL_INTEGER}
_CONTEXT = 3
_ALIKE = "the decompiled HLSL is the same"
_INCOMPLETE = "The HLSL of one side is incomplete, so it may hide a difference."


class HlslDiff(View):
    """Both shaders decompiled, side by side. In a terminal it is a unified diff."""

    _styles = ("listing", "comparison")

    def __init__(self, contents: tuple[Content, Content], names: tuple[str, str]) -> None:
        # A debug build has other names than the module that runs, which would make every line differ.
        has_debug = all(content.debug_code for content in contents)
        before, after = (decompiled(each.shown_code if has_debug else each.runtime_code) for each in contents)
        self._names = names
        self._is_complete = not before.gaps and not after.gaps
        self._pairs = paired_lines(before.lines, after.lines)
        self._changed = [pair for pair in self._pairs if not pair.is_same]

    @cached_property
    def lines(self) -> pd.DataFrame:
        """One row for each line that was changed, added or removed."""
        rows = (
            (*(text_of(spans).strip() or None for spans in each.spans), each.before, each.after)
            for each in self._changed
        )
        return from_rows(_LINES, rows)

    def _html(self) -> Html:
        count = len(self._changed)
        verdict = badge(counted(count, "changed line"), "warn") if count else badge(_ALIKE)
        title = heading(" \u2192 ".join(shorten(name, 60) for name in self._names), verdict)
        rows = SideBySide[Pair](lambda pair: pair.spans).rows(self._pairs) if count else None
        return escape(
            [title, rows and tag("div", rows, class_="dk-listings"), None if self._is_complete else muted(_INCOMPLETE)]
        )

    def _text(self) -> str:
        lines = [f"--- {self._names[0]}", f"+++ {self._names[1]}", *self._hunks()] if self._changed else [_ALIKE]
        return visible("\n".join(lines + [_INCOMPLETE] * (not self._is_complete)))

    def _hunks(self) -> Iterator[str]:
        changed = [position for position, pair in enumerate(self._pairs) if not pair.is_same]
        shown = {near for position in changed for near in range(position - _CONTEXT, position + _CONTEXT + 1)}
        for is_shown, together in groupby(enumerate(self._pairs), lambda each: each[0] in shown):
            hunk = [pair for _, pair in together] if is_shown else []
            if hunk:
                before = [pair.before for pair in hunk if pair.before] or [0]
                after = [pair.after for pair in hunk if pair.after] or [0]
                yield f"@@ -{before[0]},{len(before)} +{after[0]},{len(after)} @@"
            for is_same, grouped in groupby(hunk, lambda pair: pair.is_same):
                run = list(grouped)
                if not is_same:
                    yield from (f"-{text_of(pair.spans[0])}" for pair in run if pair.before)
                yield from (f"{' ' if is_same else '+'}{text_of(pair.spans[1])}" for pair in run if pair.after)
