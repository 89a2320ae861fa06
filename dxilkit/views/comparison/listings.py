"""Two listings side by side, with the unchanged runs folded."""

import re
from difflib import SequenceMatcher
from itertools import groupby

from dxilkit.common.phrases import counted
from dxilkit.comparison.alignment import Alignment, Line, Row
from dxilkit.dxil.code import Code
from dxilkit.dxil.demangle import demangle
from dxilkit.ir.instructions import BasicBlock
from dxilkit.views.html import Html, code, escape, fold, muted, shorten, tag

_CONTEXT = 2
_MOST_ROWS = 400
_MOST_UNFOLDABLE = 40
_MOST_FUNCTIONS = 20
_WORD = re.compile(r"[%@!]?[\w.+-]+|.", re.DOTALL)
_NUMBERED = re.compile(r"[%!]\d+")


def listings_html(codes: tuple[Code, Code], alignments: list[Alignment]) -> Html:
    differing = [alignment for alignment in alignments if not alignment.is_same]
    drawing = _Drawing(codes)
    shown: list[Html] = []
    for alignment in differing[:_MOST_FUNCTIONS]:
        name = next(demangle(function.name) for function in (alignment.after, alignment.before) if function)
        body = tag("div", drawing.rows(alignment.rows), class_="dk-listings")
        shown.append(fold(["Listings of ", code(shorten(name, 80))], body, is_open=not shown))
        if drawing.room <= 0:
            break
    rest = len(differing) - len(shown)
    return escape([shown, muted(f"\u2026 and {counted(rest, 'more function')} in the changes table") if rest else None])


class _Drawing:
    def __init__(self, codes: tuple[Code, Code]) -> None:
        self._codes = codes
        self.room = _MOST_ROWS

    def rows(self, rows: list[Row]) -> list[Html]:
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

    def _unchanged(self, run: list[Row], head: int, tail: int) -> list[Html]:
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

    def _row(self, row: Row) -> Html:
        self.room -= 1
        old, new = (_text(own, line) for own, line in zip(self._codes, (row.before, row.after), strict=True))
        if row.is_same:
            return tag("div", (tag("code", text, class_="dk-kept") for text in (old, new)), class_="dk-pair")
        left, right = _marked(old, new) if old and new else (escape(old), escape(new))
        cells = (
            tag("code", left, class_="dk-old" if old else "dk-kept"),
            tag("code", right, class_="dk-new" if new else "dk-kept"),
        )
        return tag("div", cells, class_="dk-pair")


def _text(own: Code, line: Line | None) -> str:
    if line is None:
        return ""
    if isinstance(line, BasicBlock):
        return f"{own.printer.block_label(line)[1:]}:"
    text = own.printer.instruction_texts(line.block.function)[line.index]
    # An attachment's number says nothing, and can stay while its content changes.
    for node in (line.metadata or {}).values():
        reference = f" {own.printer.metadata(node)},"
        text = f"{text},".replace(reference, f" {own.printer.metadata_body(node)},")[:-1]
    return "  " + shorten(" ".join(text.split()), 400)


def _marked(old: str, new: str) -> tuple[Html, Html]:
    """Mark the words that differ. Value numbers count only when nothing else does."""
    words = _WORD.findall(old), _WORD.findall(new)
    masked = [[_NUMBERED.sub("%", word) for word in side] for side in words]
    compared = words if masked[0] == masked[1] else masked
    left: list[object] = []
    right: list[object] = []
    for kind, *bounds in SequenceMatcher(None, compared[0], compared[1], autojunk=False).get_opcodes():
        for pieces, text in (
            (left, "".join(words[0][bounds[0] : bounds[1]])),
            (right, "".join(words[1][bounds[2] : bounds[3]])),
        ):
            pieces.append(text if kind == "equal" or not text else tag("mark", text))
    return escape(left), escape(right)
