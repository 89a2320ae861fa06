"""Some instructions, such as a slice, that stay bright while every view dims the rest."""

from collections.abc import Sequence
from typing import Any

from dxilkit.common.phrases import counted
from dxilkit.common.text import visible
from dxilkit.facts.slices import Slices
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.types import VOID
from dxilkit.views.html import shorten
from dxilkit.widgets.cross_references import CrossReferences
from dxilkit.widgets.linking import Linked
from dxilkit.widgets.links import name_of


def spotlight_on(references: CrossReferences, instructions: Sequence[Instruction], title: str = "") -> dict[str, Any]:
    """As the browser gets it. Lines count from 0, and the keys of `functions` are their numbers."""
    functions: dict[str, dict[str, list[int]]] = {}
    for instruction in instructions:
        number = references.function_numbers[instruction.block.function]
        marked = functions.setdefault(str(number), {"blocks": [], "instructions": []})
        marked["blocks"].append(instruction.block.index)
        marked["instructions"].append(instruction.index)
    places = dict.fromkeys(filter(None, map(references.source_line, instructions)))
    return {
        "title": visible(": ".join(filter(None, (title, counted(len(instructions), "instruction"))))),
        "lines": [references.line_of(instruction) for instruction in instructions],
        "functions": functions,
        "source": [[place.file, place.line - 1] for place in places],
    }


def slice_of(references: CrossReferences, linked: Linked, is_forward: bool) -> dict[str, Any]:
    """What feeds the selected instruction, field or resource, or what it affects."""
    selection, slices = linked.selection, references.content.shown_code.shared(Slices)
    subject = selection.field or selection.cbuffer or selection.buffer or selection.resource
    if subject is not None or linked.instruction is None:
        starts, name = linked.instructions, str(subject or "the selection")
    else:
        starts = [linked.instruction]
        name = f"line {selection.line}" if linked.instruction.type is VOID else name_of(references, linked.instruction)
    if is_forward:
        return spotlight_on(references, slices.forward(starts), f"What {shorten(name, 40)} affects")
    return spotlight_on(references, slices.backward(starts), f"What feeds {shorten(name, 40)}")
