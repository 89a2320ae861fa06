"""What each view highlights for a selection. Lines count from 0, and functions are numbered as in the module."""

from typing import Any

from dxilkit.common.text import printable, visible
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.metadata import MDNode
from dxilkit.ir.module import Function
from dxilkit.ir.values import Argument
from dxilkit.widgets.cross_references import CrossReferences
from dxilkit.widgets.inspector import inspector_html
from dxilkit.widgets.linking import Linked


def marks_for(references: CrossReferences, linked: Linked) -> dict[str, Any]:
    # A value's uses are no reason to show other source lines or resources than the instruction's own.
    own = [linked.instruction] if linked.instruction else linked.instructions if linked.block else linked.related
    marks = {
        "selection": {name: _plain(part) for name, part in linked.selection._given().items()},
        "inspector": inspector_html(references, linked),
        "source": _source_marks(references, linked, own),
    }
    if not references.has_code:
        return marks
    return {
        **marks,
        **_listing_marks(references, linked),
        **_graph_marks(references, linked),
        **_data(references, linked),
    }


def _plain(part: str | int) -> str | int:
    """JSON takes neither NumPy's integers nor a name's stray bytes."""
    return printable(part) if isinstance(part, str) else int(part)


def _listing_marks(references: CrossReferences, linked: Linked) -> dict[str, Any]:
    printer, value, block = references.content.shown_code.printer, linked.value, linked.block
    marks: dict[str, Any] = {
        "line": None if linked.selection.line is None else int(linked.selection.line) - 1,
        "related": [references.line_of(instruction) for instruction in linked.related],
    }
    if block and block.instructions:
        marks["blockLines"] = [references.line_of(block), references.last_line_of(block.instructions[-1])]
    if value is not None:
        marks["token"] = printer.metadata(value) if isinstance(value, MDNode) else printer.value(value)
        marks["definition"] = references.line_of(
            linked.function if isinstance(value, Argument) and linked.function else value
        )
    return marks


def _graph_marks(references: CrossReferences, linked: Linked) -> dict[str, Any]:
    first = linked.related[0] if linked.related and linked.function is None else None
    function: Function | None = first.block.function if first else linked.function
    if function is None:
        return {}
    related = [instruction for instruction in linked.related if instruction.block.function is function]
    block = linked.block or (first.block if first else None)
    return {
        "function": references.function_numbers[function],
        "focus": block.index if block else 0,
        "relatedBlocks": sorted({instruction.block.index for instruction in related}),
        "relatedInstructions": [instruction.index for instruction in related],
    }


def _data(references: CrossReferences, linked: Linked) -> dict[str, Any]:
    """The resources, fields and record of the subject, or else of the instruction."""
    selection, instruction = linked.selection, linked.instruction
    resources = references.resources_at(instruction) if instruction else []
    fields = references.fields_by_instruction.get(instruction, []) if instruction else []
    if selection.cbuffer is not None:
        fields = [(selection.cbuffer, selection.field or "")]
    return {
        "resources": resources if linked.resource is None else [linked.resource],
        "fields": [[visible(cbuffer), visible(path)] for cbuffer, path in dict.fromkeys(fields)],
        "bit": instruction.bit if instruction else None,
    }


def _source_marks(references: CrossReferences, linked: Linked, own: list[Instruction]) -> dict[str, Any] | None:
    places = [linked.source] if linked.source else list(dict.fromkeys(filter(None, map(references.source_line, own))))
    if not places:
        return None
    return {"file": places[0].file, "lines": [place.line - 1 for place in places if place.file == places[0].file]}
