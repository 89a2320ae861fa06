"""Values and types as spans, in their shortest spelling."""

import contextlib
import math
import struct
from functools import lru_cache

from dxilkit.common.spans import Span, Spans, joined
from dxilkit.common.text import visible
from dxilkit.dxil.code import Code
from dxilkit.ir.instructions import BasicBlock, Instruction
from dxilkit.ir.metadata import MDNode, Metadata
from dxilkit.ir.module import GlobalValue
from dxilkit.ir.types import DOUBLE, FLOAT, HALF, INVALID, Type
from dxilkit.ir.values import Argument, ConstantFloat, ConstantInt, Value
from dxilkit.views.listings.exact import ExactText

_PRECISIONS: dict[Type, str] = {HALF: "<e", FLOAT: "<f", DOUBLE: "<d"}
SPACE = Span(" ")


class Words:
    """Use it through `code.shared(Words)`."""

    def __init__(self, code: Code) -> None:
        self._printer, self._exact = code.printer, code.shared(ExactText)
        self._values: dict[Value, Spans] = {}

    def value(self, value: Value) -> Spans:
        """`%3`, or a constant."""
        spans = self._values.get(value)
        if spans is None:
            spans = self._values[value] = self._spelled(value)
        return spans

    def type(self, type_: Type) -> Span:
        return Span(self._printer.type(type_), "type", type_)

    def typed(self, *values: Value) -> list[Span]:
        """`float %3, i32 1`. What could not be read has no type to give."""
        return joined(
            self.value(each) if each.type is INVALID else [self.type(each.type), SPACE, *self.value(each)]
            for each in values
        )

    def metadata(self, metadata: Metadata | None) -> Spans:
        text = self._printer.metadata(metadata)
        is_numbered = isinstance(metadata, MDNode) and text[1:].isdigit()
        return [Span(text, "value", metadata)] if is_numbered else self._exact.fragment(text)

    def _spelled(self, value: Value) -> Spans:
        if isinstance(value, Instruction | BasicBlock | Argument | GlobalValue):
            return (Span(self._printer.value(value), "value", value),)
        if isinstance(value, ConstantInt | ConstantFloat):
            short = _short_float(value) if isinstance(value, ConstantFloat) else None
            return (Span(short or self._printer.value(value), "number", value),)
        return self._exact.fragment(self._printer.value(value))


@lru_cache(maxsize=4096)
def noted(meaning: str) -> Spans:
    """A decoded meaning, to follow what it explains; nothing for ""."""
    one_line = visible(meaning).replace("\n", "\\0A").replace("\u00bb", ">")
    return (SPACE, Span(f"\u00ab{one_line}\u00bb", "note")) if meaning else ()


def _short_float(constant: ConstantFloat) -> str | None:
    """The fewest digits that give the same bits; None for a NaN, whose bits say more."""
    value, layout = constant.value, _PRECISIONS.get(constant.type)
    if layout is None or math.isnan(value):
        return None
    exact = struct.pack(layout, value)
    for digits in range(1, 18):
        candidate = float(f"{value:.{digits}g}")
        with contextlib.suppress(OverflowError):
            if struct.pack(layout, candidate) == exact:
                return repr(value if value.is_integer() and abs(value) < 1e7 else candidate)
    return None
