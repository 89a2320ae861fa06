"""The lines of two aligned functions as spans, and as the text of a terminal."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from dxilkit.common.spans import Span, Spans, shortened, text_of
from dxilkit.comparison.alignment import Line, Row
from dxilkit.comparison.shaders import Comparison
from dxilkit.dxil.code import Code
from dxilkit.ir.instructions import BasicBlock, Instruction
from dxilkit.ir.metadata import MDNode
from dxilkit.views.listings.exact import ExactText
from dxilkit.views.listings.text import PlainText

_LONGEST_LINE = 400
_MOST_TEXT_LINES = 200


class ChangedLine(NamedTuple):
    """A side is None where the line is new or gone. A block's label has no instruction number."""

    function: str
    before: str | None
    after: str | None
    before_instruction: int | None
    after_instruction: int | None


def row_spans(comparison: Comparison, row: Row) -> tuple[Spans, Spans]:
    """Readable IR, or DXC's own text where the readable form would hide what differs."""
    sides = [(content.runtime_code, line) for content, line in zip(comparison.contents, row[:2], strict=True)]
    old, new = (_readable(code, line) for code, line in sides)
    if not row.is_alike and without_numbers(old) == without_numbers(new):
        old, new = (_exact(code, line) for code, line in sides)
    return old, new


def without_numbers(spans: Spans) -> list[str]:
    """The text of each span, but the same for all local values, whose numbers shift with any edit."""
    return ["%" if isinstance(span.subject, Instruction | BasicBlock) else span.text for span in spans]


def _readable(code: Code, line: Line | None) -> Spans:
    if line is None:
        return []
    if isinstance(line, BasicBlock):
        return [Span(code.printer.block_label(line)[1:], "value", line), Span(":")]
    # An attachment's number says nothing, and can stay while its content changes.
    spans = [
        Span(code.printer.metadata_body(span.subject), "value") if isinstance(span.subject, MDNode) else span
        for span in code.shared(PlainText).spans(line)
    ]
    return [Span("  "), *spans]


def _exact(code: Code, line: Line | None) -> Spans:
    if not isinstance(line, Instruction):
        return _readable(code, line)
    text = code.printer.instruction_texts(line.block.function)[line.index]
    return [Span("  "), *code.shared(ExactText).spans(" ".join(text.split()))]


def changed_lines(comparison: Comparison) -> Iterator[ChangedLine]:
    for alignment in comparison.alignments:
        for row in alignment.rows:
            if not row.is_same:
                old, new = (text_of(spans).strip() or None for spans in row_spans(comparison, row))
                numbers = [line.index if isinstance(line, Instruction) else None for line in (row.before, row.after)]
                yield ChangedLine(alignment.name, old, new, *numbers)


def lines_text(comparison: Comparison) -> list[str]:
    """As a unified diff without context. A run's heading has the number of its first instruction on each side."""
    lines: list[str] = []
    room = _MOST_TEXT_LINES
    for alignment in comparison.alignments:
        for is_same, grouped in groupby(alignment.rows, key=lambda row: row.is_same):
            if is_same or not room:
                continue
            run = list(grouped)[:room]
            room -= len(run)
            starts, removed, added = [], [], []
            for sign, side in (("-", [row.before for row in run]), ("+", [row.after for row in run])):
                starts += [f"{sign}{line.index}" for line in side if isinstance(line, Instruction)][:1]
            for old, new in (row_spans(comparison, row) for row in run):
                removed += [f"-{text_of(fitted(old))}"] if old else []
                added += [f"+{text_of(fitted(new))}"] if new else []
            lines += [" ".join(["@@", *starts, "@@", alignment.name]), *removed, *added]
    if (rest := comparison.changed_lines - _MOST_TEXT_LINES) > 0:
        lines.append(f"and {rest:,} more in the lines table, or with --json")
    return lines


def fitted(spans: Spans) -> Spans:
    return shortened(spans, _LONGEST_LINE)
