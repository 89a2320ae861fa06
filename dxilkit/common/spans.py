"""A line of code as spans. Whoever spells a line says what its pieces are, so that nobody has to lex it."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypeAlias

# "keyword" is a language's own word, such as `fadd` or `return`; "operation" is a DXIL operation or an HLSL function;
# "operand" is the name before an argument; "note" is a meaning that dxilkit adds; "comment" is one in the language.
Kind: TypeAlias = Literal[
    "plain", "value", "number", "string", "type", "keyword", "operation", "operand", "note", "comment"
]


class Span(NamedTuple):
    """`subject` is what the text stands for, such as a value, a block or an operation, if it stands for anything."""

    text: str
    kind: Kind = "plain"
    subject: object = None


Spans: TypeAlias = Sequence[Span]


def text_of(spans: Spans) -> str:
    return "".join([span.text for span in spans])


def joined(parts: Iterable[Spans], separator: str = ", ") -> list[Span]:
    between = Span(separator)
    spans: list[Span] = []
    for position, part in enumerate(parts):
        if position:
            spans.append(between)
        spans += part
    return spans


def sliced(spans: Spans, start: int, stop: int) -> list[Span]:
    """The spans of `text_of(spans)[start:stop]`."""
    kept = []
    offset = 0
    for span in spans:
        if text := span.text[max(start - offset, 0) : max(stop - offset, 0)]:
            kept.append(span if text == span.text else span._replace(text=text))
        offset += len(span.text)
    return kept


def shortened(spans: Spans, length: int) -> Spans:
    """At most `length` characters, of which the last is an ellipsis if some were dropped."""
    if sum(len(span.text) for span in spans) <= length:
        return spans
    return [*sliced(spans, 0, length - 1), Span("\u2026")]
