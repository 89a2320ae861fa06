"""The decompiled HLSL, with the lines of the listing that each of its lines stands for."""

import json
from collections.abc import Sequence
from typing import Any

from dxilkit.common.phrases import counted
from dxilkit.common.spans import Span
from dxilkit.common.text import visible
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.types import VOID
from dxilkit.views.html import coloured, shorten
from dxilkit.widgets.cross_references import CrossReferences
from dxilkit.widgets.links import name_of, selection_of


def hlsl_document(references: CrossReferences) -> dict[str, Any]:
    """A line's `results` are the line and name of each value whose number a run shows beside it."""

    def attributes(span: Span) -> dict[str, object]:
        if span.kind != "value" or not isinstance(span.subject, Instruction):
            return {}
        return {"data_select": json.dumps(selection_of(references, span.subject))}

    result = references.hlsl
    lines = [
        {
            "text": visible(line.text),
            "html": coloured(line.spans, describe=attributes),
            "listed": [references.line_of(each) for each in line.instructions],
            "results": [
                (references.line_of(each), visible(shorten(name_of(references, each), 30)))
                for each in _results(line.instructions)
            ],
        }
        for line in result.lines
    ]
    gaps = f"Incomplete, with {counted(len(result.gaps), 'gap')}: {result.gaps[0].reason}" if result.gaps else ""
    return {"lines": lines, "gaps": visible(gaps)}


def _results(instructions: Sequence[Instruction]) -> list[Instruction]:
    """The values that no other value of the line is computed from."""
    values = [each for each in instructions if each.type is not VOID]
    inner = {operand for each in values for operand in each.operands}
    return [each for each in values if each not in inner]
