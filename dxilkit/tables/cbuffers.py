"""The tables of constant buffers, their fields and the reads of them."""

from collections.abc import Iterator, Sequence

import pandas as pd

from dxilkit.cbuffer.gaps import Gap, Occupancy, occupancy
from dxilkit.cbuffer.model import ROW_BYTES, Layout
from dxilkit.cbuffer.reads import cbuffer_reads
from dxilkit.cbuffer.stored import buffers
from dxilkit.cbuffer.usage import FieldUsage, field_usage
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
        yield from _field_rows(held, field_usage(code, held.layout) if with_usage else None)


def layouts_table(layouts: Sequence[Layout]) -> pd.DataFrame:
    return from_rows(CBUFFERS, (_buffer_row(occupancy(layout)) for layout in layouts))


def layout_fields_table(layouts: Sequence[Layout], usage: list[FieldUsage] | None = None) -> pd.DataFrame:
    """`usage` is for a single layout."""
    return from_rows(FIELDS, (row for layout in layouts for row in _field_rows(occupancy(layout), usage)))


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


def _buffer_row(held: Occupancy) -> Sequence[object]:
    layout = held.layout
    # The loads do not show whether the bytes between them are padding or unread members.
    used, padding = (None, None) if layout.origin == "inferred" else (held.used, held.padding)
    efficiency = used / layout.size if used is not None and layout.size else None
    binding = (layout.name, layout.kind, layout.space, layout.register, layout.count)
    return (*binding, layout.size, held.rows, used, padding, efficiency, len(held.fields), layout.origin)


def _field_rows(held: Occupancy, usage: list[FieldUsage] | None) -> Iterator[Sequence[object]]:
    layout = held.layout
    gaps: dict[int | None, list[Gap]] = {}
    for gap in held.gaps:
        gaps.setdefault(gap.field, []).append(gap)
    for number, field in enumerate(held.fields):
        row, within = divmod(field.offset, ROW_BYTES)
        bits = (field.bits.offset, field.bits.width) if field.bits else (None, None)
        padding = (None, None, None) if layout.origin == "inferred" else _padding(gaps.get(number, []))
        read = (usage[number].is_read, usage[number].state == "dynamic") if usage else (None, None)
        place = (field.offset, field.size, row, "xyzw"[within // 4])
        yield (layout.name, field.path, field.type_text, *place, *bits, *padding, *read, layout.origin)


def _padding(gaps: list[Gap]) -> tuple[int, int, str | None]:
    inside = sum(gap.size for gap in gaps if gap.is_inside)
    return sum(gap.size for gap in gaps) - inside, inside, "; ".join(dict.fromkeys(gap.reason for gap in gaps)) or None
