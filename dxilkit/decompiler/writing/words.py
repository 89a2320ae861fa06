"""The pieces of a line."""

from itertools import pairwise
from typing import NamedTuple, TypeAlias

from dxilkit.cbuffer.model import Type, strip_arrays, type_text
from dxilkit.common.spans import Span, Spans, text_of
from dxilkit.ir.instructions import Instruction

Words: TypeAlias = list[Span]
INDENT = "    "
# Lines are broken to about this many characters where HLSL has a natural place for it.
LINE_LENGTH = 116
_LEAST_ROOM = 72
_BREAKS = {
    ", ": 0,
    " ? ": 0,
    " : ": 0,
    " || ": 0,
    " && ": 1,
    " | ": 1,
    " + ": 1,
    " - ": 1,
    " * ": 2,
    " / ": 2,
    " & ": 2,
}


class Line(NamedTuple):
    """One line of HLSL. Its spans start with the indentation, and `instructions` are those that it stands for."""

    spans: Spans = ()
    instructions: tuple[Instruction, ...] = ()

    @property
    def text(self) -> str:
        return text_of(self.spans)


def words(*parts: str | Span | Spans) -> Words:
    """A `str` is plain text."""
    spans: Words = []
    for part in parts:
        if isinstance(part, Span):
            spans.append(part)
        elif isinstance(part, str):
            spans += [Span(part)] * bool(part)
        else:
            spans += part
    return spans


def line(*parts: str | Span | Spans) -> Line:
    return Line(words(*parts))


def keyword(text: str) -> Span:
    return Span(text, "keyword")


def modifiers(*texts: str) -> Words:
    """Each that is not empty, with a space after it."""
    return [span for text in texts if text for span in (keyword(text), Span(" "))]


def number(value: object) -> Span:
    return Span(str(value), "number")


def comment(text: str) -> Span:
    return Span(f"// {text}", "comment")


def type_name(type_: Type | None) -> Span:
    """Without the lengths of its arrays."""
    return Span("void" if type_ is None else type_text(strip_arrays(type_)[0]), "type")


def declarator(type_: Type | None, name: str, subject: object = None) -> Words:
    """`float3 name[4]`."""
    arrays = strip_arrays(type_)[1] if type_ else ()
    lengths = [span for array in arrays for span in words("[", [number(array.count)] * bool(array.count), "]")]
    return words(type_name(type_), " ", Span(name, "value", subject), lengths)


def attribute(name: str, *arguments: object) -> Words:
    """`[name(1, "text")]`; an argument that is a `Span` stands as it is."""
    spans = [
        each if isinstance(each, Span) else string(each) if isinstance(each, str) else number(each)
        for each in arguments
    ]
    listed = [span for each in spans for span in (Span(", "), each)][1:]
    return words("[", keyword(name), words("(", listed, ")") if arguments else "", "]")


def string(text: str) -> Span:
    """A literal that nothing in the text can end."""
    escaped = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\?' else f"\\{byte:03o}"
        for byte in text.encode("utf-8", "replace")
    )
    return Span(f'"{"".join(escaped)}"', "string")


def semantic(name: str) -> Words:
    return [Span(" : "), Span(name, "operand")]


def wrapped(spans: Spans, depth: int) -> list[Words]:
    """Indented lines. A long one is broken after a comma or before an operator, inside as few brackets as can be."""
    room = max(LINE_LENGTH - len(INDENT) * depth, _LEAST_ROOM)
    lines: list[Words] = []
    start = length = brackets = 0
    # The places to break at so far in this line, each with how bad it is.
    breaks: list[tuple[int, int]] = []
    for position, span in enumerate(spans if sum(len(each.text) for each in spans) > room else ()):
        if span.kind == "plain":
            brackets += sum(map(span.text.count, "([")) - sum(map(span.text.count, ")]"))
            if span.text in _BREAKS and length > room // 3:
                breaks.append((3 * brackets + _BREAKS[span.text], -position - (span.text == ", ")))
        length += len(span.text) * (span.kind != "comment")
        if length > room - len(INDENT) * bool(lines) and breaks:
            end = -min(breaks)[1]
            lines.append(list(spans[start:end]))
            start, length, breaks = end, sum(len(each.text) for each in spans[end : position + 1]), []
    lines.append(list(spans[start:]))
    for before, after in pairwise(lines):
        before[-1] = before[-1]._replace(text=before[-1].text.rstrip())
        after[0] = after[0]._replace(text=after[0].text.lstrip())
    return [[Span(INDENT * (depth + bool(number))), *each] for number, each in enumerate(lines)]
