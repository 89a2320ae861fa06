"""What each view highlights for a selection. Lines count from 0, and functions are numbered as in the module."""

from collections import Counter
from typing import Any

from dxilkit.cbuffer.model import Layout
from dxilkit.common.text import printable, visible
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.metadata import MDNode
from dxilkit.ir.module import Function
from dxilkit.ir.values import Argument
from dxilkit.widgets.cross_references import CrossReferences
from dxilkit.widgets.inspector import inspector_html
from dxilkit.widgets.linking import Linked
from dxilkit.widgets.links import selection_of
from dxilkit.widgets.selection import given_parts


def marks_for(references: CrossReferences, linked: Linked) -> dict[str, Any]:
    # A value's uses are no reason to show other source lines or resources than the instruction's own.
    own = [linked.instruction] if linked.instruction else linked.instructions if linked.block else linked.related
    marks = {
        "selection": {name: _plain(part) for name, part in given_parts(linked.selection).items()},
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
        defined = linked.function if isinstance(value, Argument) and linked.function else value
        marks["definition"] = references.line_of(defined)
        marks["definitionSelection"] = selection_of(references, defined)
    return marks


def _graph_marks(references: CrossReferences, linked: Linked) -> dict[str, Any]:
    first = linked.related[0] if linked.related and linked.function is None else None
    function: Function | None = first.block.function if first else linked.function
    if function is None:
        return {}
    related = [instruction for instruction in linked.related if instruction.block.function is function]
    block = linked.block or (first.block if first else None)
    loop = references.content.shown_code.control_flow(function).innermost_loop[block.index] if block else None
    return {
        "loop": loop.header if loop else None,
        "function": references.function_numbers[function],
        "focus": block.index if block else 0,
        "relatedBlocks": sorted({instruction.block.index for instruction in related}),
        "relatedInstructions": [instruction.index for instruction in related],
    }


def _data(references: CrossReferences, linked: Linked) -> dict[str, Any]:
    """The resources, fields and record of the subject, or else of the instruction."""
    resources = references.resources_at(linked.instruction) if linked.instruction else []
    return {
        "resources": resources if linked.resource is None else [linked.resource],
        "fields": [
            {"view": "cbuffers" if layout.has_rows else "buffers", "name": visible(layout.name), "path": visible(path)}
            for layout, path in dict.fromkeys(_fields(references, linked))
        ],
        "bit": _bit(references, linked),
    }


def _fields(references: CrossReferences, linked: Linked) -> list[tuple[Layout, str]]:
    """A path of "" stands for the buffer as a whole."""
    if linked.layout:
        return [(linked.layout, linked.selection.field or "")]
    touched = references.fields_by_instruction.get(linked.instruction, []) if linked.instruction else []
    whole = None if linked.resource is None else references.buffer_in(linked.resource)
    return [(buffer.layout, path) for buffer, path in ([(whole, "")] if whole else []) + touched]


def _bit(references: CrossReferences, linked: Linked) -> int | None:
    content = references.content
    if linked.instruction:
        return linked.instruction.bit
    # A finding that has no instruction counts bits in the runtime module, and the view may show the debug one.
    if linked.selection.finding is None or content.shown_code is not content.runtime_code:
        return None
    return content.outcome.findings[linked.selection.finding].place.bit


def _source_marks(references: CrossReferences, linked: Linked, own: list[Instruction]) -> list[tuple[int, int]]:
    """Files and lines. Those of the file that has the most of them come first."""
    places = {linked.source} if linked.source else set(filter(None, map(references.source_line, own)))
    sizes = Counter(place.file for place in places)
    return [(file, line - 1) for file, line in sorted(places, key=lambda place: (-sizes[place.file], place))]
