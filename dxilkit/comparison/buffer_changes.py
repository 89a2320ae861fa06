"""What changed in the cbuffers, structured buffers and payloads: their layouts, and which fields the code uses."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from dxilkit.cbuffer.accesses import Access
from dxilkit.cbuffer.elements import element_buffers
from dxilkit.cbuffer.fields import Field, Run
from dxilkit.cbuffer.reads import Read, Reads, cbuffer_reads, element_reads
from dxilkit.cbuffer.stored import Buffer, buffers
from dxilkit.cbuffer.usage import FieldUsage, field_usage
from dxilkit.common.phrases import counted, first_few
from dxilkit.comparison.change import Change, changed, changes_between, pair_up
from dxilkit.comparison.layouts import Difference, differences
from dxilkit.comparison.offsets import Offset, offset_changes, offsets_of
from dxilkit.dxil.code import Code
from dxilkit.ir.values import Value

_MOST_LISTED = 8
_WITH_NAMES = {"reflection", "comments"}
_Side = tuple[Code, Buffer]


class BufferChanges(NamedTuple):
    before: Buffer
    after: Buffer
    changes: list[Change]
    # The paths of the fields that were edited, or else of those that moved or are used otherwise.
    fields: set[str]


def buffer_changes(before: Code, after: Code) -> list[BufferChanges]:
    """For the buffers that both shaders have; the bindings tell of the others."""
    compared = []
    for find in (buffers, element_buffers):
        pairs = pair_up(find(before), find(after), _name_key, _slot_key)
        compared += [_compare((before, old), (after, new)) for old, new in pairs if old and new]
    return [each for each in compared if each.changes]


def _name_key(buffer: Buffer) -> str | None:
    return None if buffer.layout.origin == "inferred" else buffer.layout.name


def _slot_key(buffer: Buffer) -> tuple[object, ...]:
    layout = buffer.layout
    if layout.register is None:
        return layout.kind, layout.name
    kind = {"ConstantBuffer": "cbuffer", "TextureBuffer": "tbuffer"}.get(layout.kind, layout.kind)
    return kind, layout.space, layout.register


def _compare(old: _Side, new: _Side) -> BufferChanges:
    layouts = old[1].layout, new[1].layout
    name = layouts[1].name if layouts[1].origin in _WITH_NAMES else layouts[0].name
    layout_area, use_area = (
        ("cbuffer layout", "cbuffer reads") if layouts[0].has_rows else ("buffer layout", "buffer accesses")
    )
    verbs = ("read",) if layouts[0].has_rows else ("read", "written")
    origins = {layout.origin for layout in layouts}
    fields = old[1].field_map.fields, new[1].field_map.fields
    if not origins <= _WITH_NAMES:
        # Without field names on one side, the uses can only be compared by byte.
        changes = list(_layout_changes(layout_area, name, differences(*fields))) if origins == {"types"} else []
        for verb in verbs:
            changes += offset_changes(use_area, name, verb, _offsets(old, verb), _offsets(new, verb))
        return BufferChanges(old[1], new[1], changes, set())
    if len(origins) > 1:
        # A listing's comments lose bitfields, the dimensions of arrays and some types: compare what both can tell.
        dimensions = [{(each.path, len(each.arrays)) for each in side} for side in fields]
        shared = {path for path, _ in dimensions[0] & dimensions[1]}
        moves = changes_between("", *(_places(side, shared) for side in fields))
        found = [Difference(each.subject, each.before, each.after, [each.subject]) for each in moves]
    else:
        shared = {each.path for each in fields[0]} & {each.path for each in fields[1]}
        found = differences(*fields)
    changes = list(_layout_changes(layout_area, name, found))
    marked = {path for each in found if each.cause is None for path in each.paths}
    for path, before, after in (use for verb in verbs for use in _use_changes(old, new, verb)):
        if path in shared:
            changes.append(changed(use_area, f"{name}.{path}", before, after))
            marked.add(path)
    return BufferChanges(old[1], new[1], changes, marked)


def _places(fields: Sequence[Field], paths: set[str]) -> dict[str, str]:
    return {field.path: f"at byte {field.offset}" for field in fields if field.path in paths}


def _layout_changes(area: str, name: str, found: list[Difference]) -> Iterator[Change]:
    for each in found:
        change = changed(area, f"{name}.{each.subject}", each.before, each.after)
        if each.shifts:
            because = f"because of {each.cause}, " if each.cause else ""
            fields = f"{len(each.paths):,} fields, {change.subject}," if len(each.paths) > 1 else change.subject
            summary = f"{because}{fields} moved {_distance(each.shifts)}"
            change = change._replace(summary=summary, cause=f"{name}.{each.cause}" if each.cause else None)
        elif len(each.paths) > 1:
            change = change._replace(
                summary=f"{change.summary}; so too in {counted(len(each.paths) - 1, 'more element')}"
            )
        yield change


def _distance(shifts: tuple[int, ...]) -> str:
    if len(shifts) > 1:
        return f"by {shifts[0]:+,} to {shifts[-1]:+,} bytes"
    return f"{counted(abs(shifts[0]), 'byte')} {'later' if shifts[0] > 0 else 'earlier'}"


def _reads(code: Code, buffer: Buffer) -> Reads:
    return cbuffer_reads(code) if buffer.layout.has_rows else element_reads(code)


def _offsets(side: _Side, verb: str) -> set[Offset]:
    def applies(read: Read) -> bool:
        return not isinstance(read.load, Access) or (read.load.is_read if verb == "read" else read.load.is_written)

    reads = filter(applies, _reads(*side).by_buffer.get(side[1], ()))
    return {offset for read in reads for offset in offsets_of(read.load, [read.component])}


def _use_changes(old: _Side, new: _Side, verb: str) -> Iterator[tuple[str, str, str]]:
    """Each field that is used otherwise, with how it was and is."""
    before, after = (
        {each.field.path: each if verb == "read" else each.stores for each in field_usage(code, buffer.layout)}
        for code, buffer in (old, new)
    )
    for path, was in before.items():
        now = after.get(path)
        if was is None or now is None:
            continue
        words = _how_used(was, verb), _how_used(now, verb)
        if words[0] == words[1] and was.field.type_text == now.field.type_text:
            words = _parts_used(was, now, verb), _parts_used(now, was, verb)
        if words[0] != words[1]:
            yield path, *words


def _how_used(usage: FieldUsage, verb: str) -> str:
    if not usage.is_read:
        return f"un{verb}"
    elements = ["".join(f"[{index}]" for index in each) if len(each) > 1 else str(each[0]) for each in usage.elements]
    at = f"at element{'s' if len(elements) > 1 else ''} {first_few(elements, _MOST_LISTED)}" if elements else ""
    lanes = sorted({part[-1] for part in (*usage.constant_parts, *usage.dynamic_parts) if part[-1] is not None})
    is_vector = not any(part[-2] != 0 for part in (*usage.constant_parts, *usage.dynamic_parts))
    some = is_vector and lanes and lanes[-1] < 4 and len(lanes) < getattr(usage.field.element, "count", 1)
    swizzle = f" (.{''.join('xyzw'[lane] for lane in lanes)})" if some else ""
    if usage.state == "dynamic":
        return f"{verb} at a dynamic index{f' and {at}' if at else ''}{swizzle}"
    return f"{verb}{f' only {at}' if at else ''}{swizzle}"


def _parts_used(usage: FieldUsage, other: FieldUsage, verb: str) -> str:
    """The components that only `usage` has, for a change that is too fine for `_how_used`."""
    own = sorted(usage.constant_parts - other.constant_parts)
    selectors = [usage.field.selector(Run(0, 0, part[:-2], part[-2]), part[-1]) for part in own]
    return f"{verb} at {first_few(selectors, _MOST_LISTED)}" if own else f"not {verb} there"


class MovedReads:
    """Tells the lines of code that differ only because the field that they use has moved."""

    def __init__(self, before: Code, after: Code, changed_buffers: list[BufferChanges]) -> None:
        self._codes = before, after
        self._causes = [(each, cause) for each in changed_buffers if (cause := _first_cause(each))]

    def cause_of(self, before: Value | None, after: Value | None) -> str | None:
        if before is None or after is None:
            return None
        old, new = self._fields[0].get(before), self._fields[1].get(after)
        return min(old)[0] if old and old == new else None

    @cached_property
    def _fields(self) -> list[dict[Value, set[tuple[str, str, tuple[int, ...]]]]]:
        """For each side, the cause and the components that each load, index and extraction has to do with."""
        sides: list[dict[Value, set[tuple[str, str, tuple[int, ...]]]]] = [{}, {}]
        for each, cause in self._causes:
            for found, code, buffer in zip(sides, self._codes, (each.before, each.after), strict=True):
                for read in _reads(code, buffer).by_buffer.get(buffer, ()):
                    parts = {(cause, buffer.field_map.fields[at.field].path, at.indices) for at in read.places}
                    for instruction in (read.instruction, read.load.call, read.load.index):
                        found.setdefault(instruction, set()).update(parts)
        return sides


def _first_cause(buffer: BufferChanges) -> str | None:
    return next((change.cause for change in buffer.changes if change.cause), None)
