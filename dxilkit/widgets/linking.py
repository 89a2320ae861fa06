"""From a selection to the things in the shader that it stands for."""

import numbers
from dataclasses import dataclass, field, replace
from typing import TypeVar

from dxilkit.cbuffer.elements import element_buffers
from dxilkit.cbuffer.model import Layout
from dxilkit.cbuffer.stored import cbuffer_layouts
from dxilkit.cbuffer.usage import FieldUsage, field_usage
from dxilkit.common.text import visible
from dxilkit.dxil.code import Code
from dxilkit.dxil.lookup import find_function
from dxilkit.errors import DxilError
from dxilkit.ir.instructions import BasicBlock, Instruction
from dxilkit.ir.metadata import MDNode
from dxilkit.ir.module import Function
from dxilkit.ir.types import VOID
from dxilkit.widgets.cross_references import CrossReferences, Named, SourceLine
from dxilkit.widgets.selection import Selection, given_parts

_Item = TypeVar("_Item")


@dataclass(eq=False)
class Linked:
    """`selection` is complete: an instruction has its block, function and line. `related` are its subject's."""

    selection: Selection
    function: Function | None = None
    block: BasicBlock | None = None
    instruction: Instruction | None = None
    value: Named | None = None
    resource: int | None = None
    layout: Layout | None = None
    usage: FieldUsage | None = None
    source: SourceLine | None = None
    related: list[Instruction] = field(default_factory=list)

    @property
    def instructions(self) -> list[Instruction]:
        """What is selected: the subject's instructions, with a value's definition, or else those of the place."""
        if self.value is not None and self.selection.value is not None:
            return [*([self.value] if isinstance(self.value, Instruction) else []), *self.related]
        if self.resource is not None or self.layout or self.source or self.selection.hlsl_line:
            return self.related
        if self.instruction:
            return [self.instruction]
        place = self.block or self.function
        return place.instructions if place else []


def link(references: CrossReferences, selection: Selection) -> Linked:
    """Raises `DxilError` for what the shader does not have."""
    linked = Linked(selection)
    if selection.finding is not None:
        _go_to_finding(references, linked)
    if selection.source_file is not None and selection.source_line is None:
        raise DxilError("a source_file needs a source_line")
    if selection.source_line is not None:
        _link_source(references, linked)
    if not references.has_code and not given_parts(linked.selection).keys() - {"finding", "source_file", "source_line"}:
        return linked
    _find_place(references, linked)
    if (selection.field, selection.cbuffer, selection.buffer) != (None, None, None):
        _link_field(references, linked)
    elif selection.resource is not None:
        _link_resource(references, linked)
    elif selection.hlsl_line is not None:
        line = _item(references.hlsl.lines, selection.hlsl_line, "HLSL line", 1)
        linked.related = list(line.instructions)
    elif selection.source_line is None:
        _link_value(references, linked)
    return linked


def _item(items: list[_Item], number: object, noun: str, first: int = 0) -> _Item:
    """Numbers often come from a table, so any integer type will do."""
    if not isinstance(number, numbers.Integral):
        raise TypeError(f"{noun} is a number, not {number!r}")
    if not first <= int(number) < len(items) + first:
        known = f"they go from {first} to {len(items) + first - 1}" if items else "there is none"
        raise DxilError(f"there is no {noun} {number}: {known}")
    return items[int(number) - first]


def _is_called(name: str, wanted: str) -> bool:
    """The browser knows a name only as it is shown."""
    return name == wanted or visible(name) == visible(wanted)


def _go_to_finding(references: CrossReferences, linked: Linked) -> None:
    selection, content = linked.selection, references.content
    finding = _item(content.outcome.findings, selection.finding, "finding")
    function = content.shown_code.functions.get(finding.place.function or "") if references.has_code else None
    if function is None or selection.function is not None or selection.line is not None:
        return
    instruction = content.instruction(finding.place.function, finding.place.instruction)
    has_block = instruction is None and finding.place.block is not None and finding.place.block < len(function.blocks)
    linked.selection = replace(
        selection,
        function=function.name,
        block=finding.place.block if has_block else None,
        instruction=instruction.index if instruction else None,
    )


def _find_place(references: CrossReferences, linked: Linked) -> None:
    selection, code = linked.selection, references.content.shown_code
    line, listed = selection.line, None
    if line is not None:
        _item(references.content.listing.lines, line, "line", 1)
        listed = references.at_line(line - 1)
    is_local = selection.instruction is not None or selection.block is not None
    if selection.function is not None or is_local or (line is None and (selection.value or "").startswith("%")):
        function = _function(code, selection.function)
        place: Function | BasicBlock | Instruction = function
        if selection.instruction is not None:
            place = _item(function.instructions, selection.instruction, "instruction")
        elif selection.block is not None:
            place = _item(function.blocks, selection.block, "block")
        _settle(references, linked, place, line if place is listed else None)
    elif listed is not None and not isinstance(listed, MDNode):
        _settle(references, linked, listed, line)
    else:
        linked.value = listed


def _function(code: Code, wanted: str | int | None) -> Function:
    """A number is a row of the `functions` table, which is how the browser names one."""
    if wanted is None or isinstance(wanted, str):
        return (wanted and code.functions.get(wanted)) or find_function(code, wanted)
    return _item(code.module.functions, wanted, "function")


def _settle(
    references: CrossReferences, linked: Linked, place: Function | BasicBlock | Instruction, line: int | None
) -> None:
    linked.instruction = instruction = place if isinstance(place, Instruction) else None
    linked.block = block = instruction.block if instruction else place if isinstance(place, BasicBlock) else None
    linked.function = function = place if isinstance(place, Function) else block.function if block else None
    linked.selection = replace(
        linked.selection,
        function=function.name if function else None,
        block=block.index if block else None,
        instruction=instruction.index if instruction else None,
        line=line or (references.line_of(place) or 0) + 1,
    )


def _link_value(references: CrossReferences, linked: Linked) -> None:
    spelling = linked.selection.value
    if spelling is not None:
        linked.value = references.named(spelling, linked.function)
        if linked.value is None:
            raise DxilError(f"there is no value {spelling}", hint="Spell it as the listing does: %12, @main or !7.")
        if linked.selection.line is None or linked.selection.line - 1 == _header_line(references, linked):
            _go_to_definition(references, linked, linked.value)
    elif linked.instruction and linked.instruction.type is not VOID:
        linked.value = linked.instruction
    elif linked.function and not linked.block:
        linked.value = linked.function
    if linked.value is not None:
        linked.related = references.users(linked.value, linked.function)


def _header_line(references: CrossReferences, linked: Linked) -> int | None:
    return references.line_of(linked.function) if linked.function and not linked.block else None


def _go_to_definition(references: CrossReferences, linked: Linked, value: Named) -> None:
    if isinstance(value, Function | BasicBlock | Instruction):
        _settle(references, linked, value, None)
    elif linked.function is None and (line := references.line_of(value)) is not None:
        linked.selection = replace(linked.selection, line=line + 1)


def _link_resource(references: CrossReferences, linked: Linked) -> None:
    labels, wanted = references.resource_labels, linked.selection.resource
    if isinstance(wanted, str) and wanted not in labels:
        raise DxilError(f"there is no resource {wanted!r}", hint=f"It has: {', '.join(labels[:20]) or 'none'}.")
    row = labels.index(wanted) if isinstance(wanted, str) else _item(list(range(len(labels))), wanted, "resource")
    linked.selection = replace(linked.selection, resource=labels[row] if labels.count(labels[row]) == 1 else row)
    linked.resource, linked.related = row, references.by_resource.get(row, [])


def _link_field(references: CrossReferences, linked: Linked) -> None:
    code, selection = references.content.shown_code, linked.selection
    if selection.cbuffer is not None and selection.buffer is not None:
        raise DxilError("select a cbuffer or a buffer, not both")
    found = [] if selection.buffer is not None else _fields(code, cbuffer_layouts(code), selection)
    if not found and selection.cbuffer is None:
        found = _fields(code, [buffer.layout for buffer in element_buffers(code)], selection)
    if not found and selection.field is not None:
        hint = "Give its path, as in the cbuffer_fields or buffer_fields table."
        raise DxilError(f"there is no field {selection.field!r}", hint=hint)
    if not found:
        noun = "cbuffer" if selection.buffer is None else "buffer"
        raise DxilError(f"there is no {noun} {selection.cbuffer or selection.buffer!r}")
    if len(found) > 1:
        owners = " and ".join(layout.name for layout, _ in found)
        raise DxilError(f"{owners} each have a field {selection.field!r}", hint="Give the cbuffer or buffer too.")
    linked.layout, usages = found[0]
    linked.usage = None if selection.field is None else usages[0]
    linked.selection = replace(
        selection,
        cbuffer=linked.layout.name if linked.layout.has_rows else None,
        buffer=None if linked.layout.has_rows else linked.layout.name,
        field=linked.usage.field.path if linked.usage else None,
    )
    accesses = [each for usage in usages for each in (usage, usage.stores) if each]
    linked.related = references.in_listing_order(instruction for each in accesses for instruction in each.instructions)


def _fields(code: Code, layouts: list[Layout], selection: Selection) -> list[tuple[Layout, list[FieldUsage]]]:
    """Those of the layouts that the selection could mean, each with the fields that it means."""
    name, path, found = selection.cbuffer or selection.buffer, selection.field, []
    for layout in layouts:
        if name is None or _is_called(layout.name, name):
            usages = [each for each in field_usage(code, layout) if path is None or _is_called(each.field.path, path)]
            found += [(layout, usages)] if usages or path is None else []
    return found


def _link_source(references: CrossReferences, linked: Linked) -> None:
    selection, sources = linked.selection, references.sources
    if not sources:
        raise DxilError("this shader has no HLSL source", hint="Compile it with -Zi -Qembed_debug.")
    file = 0 if selection.source_file is None else references.source_number(selection.source_file)
    if file is None:
        names = ", ".join(source.name for source in sources[:20])
        raise DxilError(f"there is no source file {selection.source_file!r}", hint=f"It has: {names}.")
    lines = list(range(1, references.source_lengths[file] + 1))
    linked.source = SourceLine(file, _item(lines, selection.source_line, "source line", 1))
    linked.selection = replace(selection, source_file=sources[file].name)
    linked.related = references.by_source_line.get(linked.source, [])
