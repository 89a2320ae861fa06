"""One function as a static listing, with the HLSL that each run of instructions came from."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from dxilkit.common.spans import Span, Spans, shortened, text_of
from dxilkit.common.text import visible
from dxilkit.dxil.demangle import demangle
from dxilkit.dxil.lookup import find_function
from dxilkit.ir.instructions import BasicBlock, Instruction
from dxilkit.ir.module import Function
from dxilkit.loading.content import Content
from dxilkit.views.function_facts import function_facts
from dxilkit.views.html import Html, coloured, escape, heading, muted, tag
from dxilkit.views.listings.exact import ExactText
from dxilkit.views.listings.text import PlainText
from dxilkit.views.view import View

_MOST_LINES = 600
_LONGEST_LINE = 600
_REST = "\u2026 The rest is in explore() and disassemble()."


class _Line(NamedTuple):
    """`kind` is "label", "hlsl" or "code"; `number` is an instruction's."""

    kind: str
    spans: Spans
    number: int | None = None


class ListingView(View):
    """A function's instructions with named operands or as DXC lists them, each beside its number in the tables."""

    _styles = ("listing",)

    def __init__(self, content: Content, function: Function, raw: bool) -> None:
        self._content, self._function, self._is_raw = content, function, raw
        self._title, self._facts = demangle(function.name), function_facts(content.shown_code, function)

    def _html(self) -> Html:
        lines, is_cut = self._bounded()
        rest = muted(_REST) if is_cut else None
        return escape(
            [heading(self._title, muted(self._facts)), tag("div", map(_row, lines), class_="dk-listing"), rest]
        )

    def _text(self) -> str:
        lines, is_cut = self._bounded()
        margins = {"label": "", "hlsl": "      // "}
        rows = [margins.get(line.kind, f"{line.number!s:>5} ") + text_of(line.spans) for line in lines]
        return visible("\n".join([f"{self._title}: {self._facts}", *rows, *([_REST] if is_cut else [])]))

    def _bounded(self) -> tuple[list[_Line], bool]:
        lines = list(islice((line for block in self._function.blocks for line in self._lines(block)), _MOST_LINES + 1))
        return lines[:_MOST_LINES], len(lines) > _MOST_LINES

    def _lines(self, block: BasicBlock) -> Iterator[_Line]:
        content, code = self._content, self._content.shown_code
        depth = code.control_flow(self._function).loop_depth(block.index)
        remark = [Span(f"  ; loop depth {depth}", "comment")] if depth else []
        yield _Line("label", [Span(code.printer.block_label(block), "value", block), Span(":"), *remark])
        previous = None
        for instruction in block.instructions:
            location = content.source_location(instruction)
            if location and (location.file, location.line) != previous:
                previous = location.file, location.line
                file = location.file.replace("\\", "/").rpartition("/")[2]
                hlsl = (content.source_line(location) or "").strip()
                yield _Line("hlsl", shortened([Span(f"{file}:{location.line}  {hlsl}")], _LONGEST_LINE))
            yield _Line("code", shortened(self._spelled(instruction), _LONGEST_LINE), instruction.index)

    def _spelled(self, instruction: Instruction) -> Spans:
        code = self._content.shown_code
        if not self._is_raw:
            return code.shared(PlainText).spans(instruction)
        listing = self._content.listing
        first = listing.instruction_lines[instruction]
        last = first + code.printer.instruction_texts(self._function)[instruction.index].count("\n")
        return code.shared(ExactText).spans(" ".join(line.strip() for line in listing.lines[first : last + 1]))


def listing_view(content: Content, function: str | None = None, raw: bool = False) -> ListingView:
    return ListingView(content, find_function(content.shown_code, function), raw)


def _row(line: _Line) -> Html:
    margin = None if line.kind == "label" else tag("i", line.number)
    return tag("div", margin, coloured(line.spans), class_=f"dk-{line.kind}")
