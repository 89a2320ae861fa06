"""Two listings side by side, with the unchanged runs folded."""

from collections.abc import Callable
from difflib import SequenceMatcher
from functools import partial
from itertools import groupby
from typing import Generic, Protocol, TypeVar

from dxilkit.common.phrases import counted
from dxilkit.common.spans import Spans
from dxilkit.comparison.alignment import Row
from dxilkit.comparison.shaders import Comparison
from dxilkit.views.comparison.lines import fitted, row_spans, without_numbers
from dxilkit.views.html import Html, code, coloured, escape, fold, muted, shorten, tag

_CONTEXT = 2
_MOST_ROWS = 400
_MOST_UNFOLDABLE = 40
_MOST_FUNCTIONS = 20


def listings_html(comparison: Comparison) -> Html:
    differing = [alignment for alignment in comparison.alignments if not alignment.is_same]
    drawing = SideBySide[Row](partial(row_spans, comparison))
    shown: list[Html] = []
    for alignment in differing[:_MOST_FUNCTIONS]:
        body = tag("div", drawing.rows(alignment.rows), class_="dk-listings")
        shown.append(fold(["Listings of ", code(shorten(alignment.name, 80))], body, is_open=not shown))
        if drawing.room <= 0:
            break
    rest = len(differing) - len(shown)
    return escape([shown, muted(f"\u2026 and {counted(rest, 'more function')} in the changes table") if rest else None])


class _Paired(Protocol):
    @property
    def is_same(self) -> bool: ...


_Row = TypeVar("_Row", bound=_Paired)


class SideBySide(Generic[_Row]):
    """Draws pairs of lines. `spans_of` gives both sides of one."""

    def __init__(self, spans_of: Callable[[_Row], tuple[Spans, Spans]]) -> None:
        self._spans_of = spans_of
        self.room = _MOST_ROWS

    def rows(self, rows: list[_Row]) -> list[Html]:
        drawn: list[Html] = []
        done = 0
        for is_same, grouped in groupby(rows, key=lambda row: row.is_same):
            run = list(grouped)
            if is_same:
                drawn += self._unchanged(run, _CONTEXT if done else 0, _CONTEXT if done + len(run) < len(rows) else 0)
            else:
                run = run[: max(1, self.room)]
                drawn += map(self._row, run)
            done += len(run)
            if self.room <= 0:
                break
        if left := sum(not row.is_same for row in rows[done:]):
            drawn.append(tag("div", muted(f"\u2026 {counted(left, 'more line')} that differ"), class_="dk-skip"))
        return drawn

    def _unchanged(self, run: list[_Row], head: int, tail: int) -> list[Html]:
        hidden = run[head : len(run) - tail]
        if len(hidden) < 2:
            return list(map(self._row, run))
        label = muted(counted(len(hidden), "unchanged line"))
        can_unfold = len(hidden) <= _MOST_UNFOLDABLE and self.room > _MOST_ROWS // 2
        middle = tag("details", tag("summary", label), map(self._row, hidden)) if can_unfold else label
        return [
            *map(self._row, run[:head]),
            tag("div", middle, class_="dk-skip"),
            *map(self._row, run[len(run) - tail :]),
        ]

    def _row(self, row: _Row) -> Html:
        self.room -= 1
        old, new = map(fitted, self._spans_of(row))
        if row.is_same:
            return tag(
                "div", (tag("code", coloured(spans), class_="dk-kept") for spans in (old, new)), class_="dk-pair"
            )
        left, right = _marked(old, new) if old and new else (coloured(old), coloured(new))
        cells = (
            tag("code", left, class_="dk-old" if old else "dk-kept"),
            tag("code", right, class_="dk-new" if new else "dk-kept"),
        )
        return tag("div", cells, class_="dk-pair")


def _marked(old: Spans, new: Spans) -> tuple[Html, Html]:
    """Mark the spans that differ. Value numbers count only when nothing else does."""
    compared = without_numbers(old), without_numbers(new)
    if compared[0] == compared[1]:
        compared = [span.text for span in old], [span.text for span in new]
    left: list[Html] = []
    right: list[Html] = []
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, *compared, autojunk=False).get_opcodes():
        for pieces, spans in ((left, old[old_start:old_end]), (right, new[new_start:new_end])):
            pieces.append(coloured(spans) if kind == "equal" or not spans else tag("mark", coloured(spans)))
    return escape(left), escape(right)
