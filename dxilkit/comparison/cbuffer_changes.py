"""What changed in the cbuffers: their layouts, and which fields the code reads and how."""

from typing import NamedTuple

from dxilkit.cbuffer.reads import cbuffer_reads
from dxilkit.cbuffer.stored import Buffer, buffers
from dxilkit.cbuffer.usage import FieldUsage, field_usage
from dxilkit.comparison.change import Change, changes_between, pair_up
from dxilkit.dxil.code import Code

_MOST_LISTED = 8


class BufferChanges(NamedTuple):
    before: Buffer
    after: Buffer
    changes: list[Change]
    # The paths of the fields that changed.
    fields: set[str]


def cbuffer_changes(before: Code, after: Code) -> list[BufferChanges]:
    """For the buffers that both shaders have; the bindings tell of the others."""
    pairs = pair_up(
        buffers(before),
        buffers(after),
        lambda buffer: None if buffer.layout.origin == "inferred" else buffer.layout.name,
        lambda buffer: (buffer.layout.kind == "tbuffer", buffer.layout.space, buffer.layout.register),
    )
    compared = [_compare((before, old), (after, new)) for old, new in pairs if old and new]
    return [each for each in compared if each.changes]


def layout_facts(buffer: Buffer) -> dict[str, str]:
    """Each field's type and place, by its path."""
    return {
        field.path: f"{field.type_text} at byte {field.offset}" + (f", bit {field.bits.offset}" if field.bits else "")
        for field in buffer.field_map.fields
    }


def _compare(*sides: tuple[Code, Buffer]) -> BufferChanges:
    (_, old), (_, new) = sides
    name = (old if new.layout.origin == "inferred" else new).layout.name
    origins = {old.layout.origin, new.layout.origin}
    if "inferred" in origins:
        # Without field names on one side, only the bytes can be compared.
        reads = changes_between("cbuffer reads", *({name: _bytes_read(*side)} for side in sides))
        return BufferChanges(old, new, list(reads), set())
    old_reads, new_reads = (
        {usage.field.path: _how_read(usage) for usage in field_usage(code, buffer.layout)} for code, buffer in sides
    )
    shared = old_reads.keys() & new_reads.keys()
    layouts = layout_facts(old), layout_facts(new)
    if len(origins) > 1 and "comments" in origins:
        # A listing's comments lose bitfields, the dimensions of arrays and some types: compare what both can tell.
        dimensions = [{each.path: len(each.arrays) for each in side.field_map.fields} for side in (old, new)]
        shared = {path for path in shared if dimensions[0][path] == dimensions[1][path]}
        layouts = _offsets(old, shared), _offsets(new, shared)
    changes = [change for change in changes_between("cbuffer reads", old_reads, new_reads) if change.subject in shared]
    changes += changes_between("cbuffer layout", *layouts)
    named = [each._replace(subject=f"{name}.{each.subject}", summary=f"{name}.{each.summary}") for each in changes]
    return BufferChanges(old, new, named, {change.subject for change in changes})


def _offsets(buffer: Buffer, paths: set[str]) -> dict[str, str]:
    return {field.path: f"at byte {field.offset}" for field in buffer.field_map.fields if field.path in paths}


def _how_read(usage: FieldUsage) -> str:
    if not usage.is_read:
        return "unread"
    elements = ["".join(f"[{index}]" for index in each) if len(each) > 1 else str(each[0]) for each in usage.elements]
    at = f"at element{'s' if len(elements) > 1 else ''} {_listed(elements)}" if elements else ""
    lanes = sorted({part[-1] for part in (*usage.constant_parts, *usage.dynamic_parts) if part[-1] is not None})
    is_vector = not any(part[-2] != 0 for part in (*usage.constant_parts, *usage.dynamic_parts))
    some = is_vector and lanes and lanes[-1] < 4 and len(lanes) < getattr(usage.field.element, "count", 1)
    swizzle = f" (.{''.join('xyzw'[lane] for lane in lanes)})" if some else ""
    if usage.state == "dynamic":
        return f"read at a dynamic index{f' and {at}' if at else ''}{swizzle}"
    return f"read{f' only {at}' if at else ''}{swizzle}"


def _bytes_read(code: Code, buffer: Buffer) -> str:
    reads = cbuffer_reads(code).by_buffer.get(buffer, [])
    offsets = sorted({read.offset for read in reads if read.offset is not None})
    ways = [
        "at a dynamic index" if any(read.offset is None for read in reads) else "",
        f"at byte{'s' if len(offsets) > 1 else ''} {_listed(list(map(str, offsets)))}" if offsets else "",
    ]
    return f"read {' and '.join(filter(None, ways))}" if reads else "unread"


def _listed(items: list[str]) -> str:
    return (
        ", ".join(items) if len(items) <= _MOST_LISTED else f"{items[0]}, {items[1]}, \u2026 {items[-1]} ({len(items)})"
    )
