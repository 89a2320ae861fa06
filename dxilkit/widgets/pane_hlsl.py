"""The decompiled HLSL, with the lines of the listing that each of its lines stands for."""

import json
from collections.abc import Sequence
from typing import Any

from dxilkit.common.phrases import counted
from dxilkit.common.spans import Span
from dxilkit.common.text import visible
from dxilkit.ir.instructions import Instruction, Phi
from dxilkit.ir.types import VOID
from dxilkit.views.html import Html, coloured, shorten
from dxilkit.widgets.cross_references import CrossReferences
from dxilkit.widgets.links import name_of, selection_of
from dxilkit.widgets.listing_lines import LINES_PER_PAGE


class HlslPane:
    def __init__(self, references: CrossReferences) -> None:
        self._references = references

    def document(self) -> dict[str, Any]:
        """A line's `results` are the line and name of each value whose number a run shows beside it."""
        references, gaps = self._references, self._references.hlsl.gaps
        lines = [
            {
                "text": visible(line.text),
                "listed": [references.line_of(each) for each in line.instructions],
                "results": [
                    (references.line_of(each), visible(shorten(name_of(references, each), 30)))
                    for each in _results(line.instructions)
                ],
            }
            for line in references.hlsl.lines
        ]
        remark = f"Incomplete, with {counted(len(gaps), 'gap')}: {gaps[0].reason}" if gaps else ""
        return {"lines": lines, "gaps": visible(remark)}

    def page(self, number: int) -> list[Html]:
        lines = self._references.hlsl.lines[number * LINES_PER_PAGE : (number + 1) * LINES_PER_PAGE]
        return [coloured(line.spans, describe=self._attributes) for line in lines]

    def _attributes(self, span: Span) -> dict[str, object]:
        """A variable leads to the instruction that defines it."""
        if span.kind != "value" or not isinstance(span.subject, Instruction):
            return {}
        return {"data_select": json.dumps(selection_of(self._references, span.subject))}


def _results(instructions: Sequence[Instruction]) -> list[Instruction]:
    """The values that no other value of the line is computed from. A phi's value may come from another line."""
    values = [each for each in instructions if each.type is not VOID and not isinstance(each, Phi)]
    inner = {operand for each in values for operand in each.operands}
    return [each for each in values if each not in inner]
