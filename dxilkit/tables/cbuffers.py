"""The tables of constant and structured buffers, their fields and the reads of them."""

from collections.abc import Iterator, Sequence

import pandas as pd

from dxilkit.cbuffer.elements import element_buffers
from dxilkit.cbuffer.fields import Field
from dxilkit.cbuffer.gaps import Gap, Occupancy, occupancy
from dxilkit.cbuffer.model import ROW_BYTES, Layout
from dxilkit.cbuffer.reads import cbuffer_reads
from dxilkit.cbuffer.stored import buffers
from dxilkit.cbuffer.usage import FieldUsage, known_usage
from dxilkit.dxil.code import Code
from dxilkit.tables.frame import FLAG, INTEGER, NUMBER, OPTIONAL_INTEGER, TEXT, from_rows

CBUFFERS = {
    "name": TEXT,
    "kind": TEXT,
    "space": OPTIONAL_INTEGER,
    "register": OPTIONAL_INTEGER,
    "count": OPTIONAL_INTEGER,
    "size": INTEGER,
    "rows": INTEGER,
    "used": OPTIONAL_INTEGER,
    "padding": OPTIONAL_INTEGER,
    "efficiency": NUMBER,
    "fields": INTEGER,
    "origin": TEXT,
}
FIELDS = {
    "cbuffer": TEXT,
    "path": TEXT,
    "type": TEXT,
    "offset": INTEGER,
    "size": INTEGER,
    "row": INTEGER,
    "component": TEXT,
    "bit_offset": OPTIONAL_INTEGER,
    "bit_width": OPTIONAL_INTEGER,
    "padding_before": OPTIONAL_INTEGER,
    "padding_inside": OPTIONAL_INTEGER,
    "reason": TEXT,
    "is_read": "boolean",
    "is_dynamic": "boolean",
    "origin": TEXT,
}
ELEMENTS = {
    "name": TEXT,
    "kind": TEXT,
    "type": TEXT,
    "space": OPTIONAL_INTEGER,
    "register": OPTIONAL_INTEGER,
    "count": OPTIONAL_INTEGER,
    "size": INTEGER,
    "used": OPTIONAL_INTEGER,
    "padding": OPTIONAL_INTEGER,
    "fields": INTEGER,
    "origin": TEXT,
}
ELEMENT_FIELDS = {
    "buffer": TEXT,
    "path": TEXT,
    "type": TEXT,
    "offset": INTEGER,
    "size": INTEGER,
    "bit_offset": OPTIONAL_INTEGER,
    "bit_width": OPTIONAL_INTEGER,
    "padding_before": OPTIONAL_INTEGER,
    "reason": TEXT,
    "is_read": "boolean",
    "is_written": "boolean",
    "origin": TEXT,
}
READS = {
    "function": TEXT,
    "instruction": INTEGER,
    "load": INTEGER,
    "cbuffer": TEXT,
    "offset": OPTIONAL_INTEGER,
    "is_dynamic": FLAG,
    "field": TEXT,
    "type": TEXT,
    "base": OPTIONAL_INTEGER,
    "stride": OPTIONAL_INTEGER,
}


def cbuffers_table(code: Code) -> pd.DataFrame:
    return from_rows(CBUFFERS, buffer_rows(code))


def fields_table(code: Code, with_usage: bool = True) -> pd.DataFrame:
    """Without usage no function body is read, and `is_read` and `is_dynamic` are missing."""
    return from_rows(FIELDS, field_rows(code, with_usage))


def buffer_rows(code: Code) -> Iterator[Sequence[object]]:
    return map(_buffer_row, code.shared(_occupancies))


def field_rows(code: Code, with_usage: bool = True) -> Iterator[Sequence[object]]:
    for held in code.shared(_occupancies):
        yield from _field_rows(held, known_usage(code, held.layout) if with_usage else None)


def layouts_table(layouts: Sequence[Layout]) -> pd.DataFrame:
    return from_rows(CBUFFERS, (_buffer_row(occupancy(layout)) for layout in layouts))


def layout_fields_table(layouts: Sequence[Layout], usage: list[FieldUsage] | None = None) -> pd.DataFrame:
    """`usage` is for a single layout."""
    return from_rows(FIELDS, (row for layout in layouts for row in _field_rows(occupancy(layout), usage)))


def elements_table(code: Code) -> pd.DataFrame:
    return from_rows(ELEMENTS, element_rows(code))


def element_fields_table(code: Code) -> pd.DataFrame:
    return from_rows(ELEMENT_FIELDS, element_field_rows(code))


def element_rows(code: Code) -> Iterator[Sequence[object]]:
    return map(_element_row, code.shared(_element_occupancies))


def element_field_rows(code: Code, with_usage: bool = True) -> Iterator[Sequence[object]]:
    """Without usage, `is_read` and `is_written` are missing, and only a heap buffer has function bodies read."""
    for held in code.shared(_element_occupancies):
        yield from _element_field_rows(held, known_usage(code, held.layout) if with_usage else None)


def layout_elements_table(layouts: Sequence[Layout]) -> pd.DataFrame:
    return from_rows(ELEMENTS, (_element_row(occupancy(layout)) for layout in layouts))


def layout_element_fields_table(layouts: Sequence[Layout], usage: list[FieldUsage] | None = None) -> pd.DataFrame:
    """`usage` is for a single layout."""
    rows = (row for layout in layouts for row in _element_field_rows(occupancy(layout), usage))
    return from_rows(ELEMENT_FIELDS, rows)


def reads_table(code: Code) -> pd.DataFrame:
    reads = cbuffer_reads(code)
    order = {function: number for number, function in enumerate(code.module.functions)}
    rows = []
    for read in sorted(reads.all, key=lambda read: (order[read.instruction.block.function], read.instruction.index)):
        load, taken = read.load, read.instruction
        spread = load.spreads[0] if load.offset is None and len(load.spreads) == 1 else None
        rows.append(
            (
                taken.block.function.name,
                taken.index,
                load.call.index,
                read.buffer.layout.name if read.buffer else None,
                read.offset,
                load.offset is None,
                reads.field_text(read),
                str(read.component.type),
                spread.base + read.component.offset if spread else None,
                min(spread.steps, key=lambda step: (abs(step), -step), default=None) if spread else None,
            )
        )
    return from_rows(READS, rows)


def _occupancies(code: Code) -> list[Occupancy]:
    return [occupancy(buffer.layout, buffer.field_map.fields) for buffer in buffers(code)]


def _element_occupancies(code: Code) -> list[Occupancy]:
    return [occupancy(buffer.layout, buffer.field_map.fields) for buffer in element_buffers(code)]


def _totals(held: Occupancy) -> tuple[int | None, int | None]:
    # The loads do not show whether the bytes between them are padding or unread members.
    return (None, None) if held.layout.origin == "inferred" else (held.used, held.padding)


def _element_row(held: Occupancy) -> Sequence[object]:
    layout = held.layout
    binding = (layout.name, layout.kind, layout.type_name, layout.space, layout.register, layout.count)
    return (*binding, layout.size, *_totals(held), len(held.fields), layout.origin)


def _element_field_rows(held: Occupancy, usage: list[FieldUsage] | None) -> Iterator[Sequence[object]]:
    layout = held.layout
    for number, (field, (before, _, reason)) in enumerate(zip(held.fields, _paddings(held), strict=True)):
        use = (usage[number].is_read, usage[number].is_written) if usage else (None, None)
        place = (field.offset, field.size, *_bits(field))
        yield (layout.name, field.path, field.type_text, *place, before, reason, *use, layout.origin)


def _buffer_row(held: Occupancy) -> Sequence[object]:
    layout, (used, padding) = held.layout, _totals(held)
    efficiency = used / layout.size if used is not None and layout.size else None
    binding = (layout.name, layout.kind, layout.space, layout.register, layout.count)
    return (*binding, layout.size, held.rows, used, padding, efficiency, len(held.fields), layout.origin)


def _field_rows(held: Occupancy, usage: list[FieldUsage] | None) -> Iterator[Sequence[object]]:
    layout = held.layout
    for number, (field, padding) in enumerate(zip(held.fields, _paddings(held), strict=True)):
        row, within = divmod(field.offset, ROW_BYTES)
        read = (usage[number].is_read, usage[number].state == "dynamic") if usage else (None, None)
        place = (field.offset, field.size, row, "xyzw"[within // 4])
        yield (layout.name, field.path, field.type_text, *place, *_bits(field), *padding, *read, layout.origin)


def _bits(field: Field) -> tuple[int | None, int | None]:
    return (field.bits.offset, field.bits.width) if field.bits else (None, None)


def _paddings(held: Occupancy) -> list[tuple[int | None, int | None, str | None]]:
    """For each field: the padding before it, that inside it, and why."""
    if held.layout.origin == "inferred":
        return [(None, None, None)] * len(held.fields)
    gaps: dict[int | None, list[Gap]] = {}
    for gap in held.gaps:
        gaps.setdefault(gap.field, []).append(gap)
    return [_padding(gaps.get(number, [])) for number in range(len(held.fields))]


def _padding(gaps: list[Gap]) -> tuple[int, int, str | None]:
    inside = sum(gap.size for gap in gaps if gap.is_inside)
    return sum(gap.size for gap in gaps) - inside, inside, "; ".join(dict.fromkeys(gap.reason for gap in gaps)) or None
