"""The lines of two decompiled shaders, paired up. Variables that are only numbered differently are the same."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from dxilkit.common.spans import Span, Spans
from dxilkit.decompiler.writing.words import Line
from dxilkit.ir.instructions import Instruction


class Pair(NamedTuple):
    """The numbers count from 1, and are None where that side has no such line."""

    before: int | None
    after: int | None
    spans: tuple[Spans, Spans]
    is_same: bool


def paired_lines(before: Sequence[Line], after: Sequence[Line]) -> list[Pair]:
    shapes: dict[tuple[str, ...], int] = {}
    old, new = ([shapes.setdefault(_shape(line), len(shapes)) for line in lines] for lines in (before, after))
    renaming = _Renaming()
    pairs = []
    for step in Levenshtein.opcodes(old, new):
        for one, other in zip_longest(range(step.src_start, step.src_end), range(step.dest_start, step.dest_end)):
            spans = () if one is None else before[one].spans, () if other is None else after[other].spans
            is_same = renaming.holds(*spans, is_alike=step.tag == "equal")
            pairs.append(Pair(None if one is None else one + 1, None if other is None else other + 1, spans, is_same))
    return pairs


def _is_local(span: Span) -> bool:
    return span.kind == "value" and isinstance(span.subject, Instruction)


def _shape(line: Line) -> tuple[str, ...]:
    return tuple(span.text.rstrip("0123456789") if _is_local(span) else span.text for span in line.spans)


class _Renaming:
    """Which local of one side is which of the other. Two become partners when paired lines declare them."""

    def __init__(self) -> None:
        self._partners: dict[object, object] = {}

    def holds(self, old: Spans, new: Spans, *, is_alike: bool) -> bool:
        """Whether the lines are alike, and each local in one is the partner of the one in its place in the other."""
        self._partners.update(zip(_declared(old), _declared(new), strict=False))
        return is_alike and all(
            self._partners.get(one.subject) is other.subject if _is_local(one) else one.text == other.text
            for one, other in zip(old, new, strict=True)
        )


def _declared(spans: Spans) -> list[object]:
    triples = zip(spans, spans[1:], spans[2:], strict=False)
    return [
        name.subject for type_, gap, name in triples if type_.kind == "type" and gap.text == " " and _is_local(name)
    ]
