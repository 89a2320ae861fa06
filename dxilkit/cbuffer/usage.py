"""For each field: whether the code reads or writes it, which parts of it, and with which instructions."""

import dataclasses
from collections.abc import Hashable
from typing import Literal, TypeAlias

from dxilkit.cbuffer.accesses import Access
from dxilkit.cbuffer.elements import element_buffers
from dxilkit.cbuffer.fields import Field, Run
from dxilkit.cbuffer.model import Layout
from dxilkit.cbuffer.places import matches
from dxilkit.cbuffer.reads import Read, cbuffer_reads, element_reads
from dxilkit.cbuffer.shape import Place
from dxilkit.cbuffer.stored import Buffer, buffers
from dxilkit.dxil.code import Code
from dxilkit.ir.instructions import Instruction

State: TypeAlias = Literal["read", "dynamic", "unread"]


@dataclasses.dataclass(eq=False)
class FieldUsage:
    """A part is the indices of the field's own arrays, then the stored vector of a matrix, then the component."""

    field: Field
    constant_parts: set[tuple[int, ...]] = dataclasses.field(default_factory=set)
    # None stands for an index that is only known at run time.
    dynamic_parts: set[tuple[int | None, ...]] = dataclasses.field(default_factory=set)
    # Shared between the fields that one dynamic index reaches.
    groups: list[list[Read]] = dataclasses.field(default_factory=list)
    # The same about the stores to it. None in a constant buffer.
    stores: "FieldUsage | None" = None

    @property
    def is_read(self) -> bool:
        return bool(self.groups)

    @property
    def is_written(self) -> bool:
        return self.stores is not None and bool(self.stores.groups)

    @property
    def state(self) -> State:
        return "dynamic" if self.dynamic_parts else "read" if self.groups else "unread"

    @property
    def reads(self) -> list[Read]:
        return list(dict.fromkeys(read for group in self.groups for read in group))

    @property
    def instructions(self) -> list[Instruction]:
        """The loads that reach it, and the instructions that take its components from them."""
        return list(dict.fromkeys(each for read in self.reads for each in (read.load.call, read.instruction)))

    @property
    def elements(self) -> list[tuple[int, ...]]:
        """The elements of its own arrays that are read with constant indices."""
        return sorted({part[:-2] for part in self.constant_parts}) if self.field.arrays else []

    def state_of(self, run: Run, component: int) -> State:
        part = (*run.indices, run.vector, component)
        if part in self.constant_parts:
            return "read"
        return "dynamic" if any(matches(pattern, part) for pattern in self.dynamic_parts) else "unread"


def field_usage(code: Code, layout: Layout) -> list[FieldUsage]:
    """One for each field of `flatten(layout)`, in that order. The layout is one of this code's buffers."""
    return code.shared(_all_usage if layout.has_rows else _element_usage)[layout]


def known_usage(code: Code, layout: Layout) -> list[FieldUsage] | None:
    """None where code is missing, as in a reflection file or after damage: a field is then not known to be unread."""
    if not code.module.definitions:
        return None
    usage = field_usage(code, layout)
    return None if code.module.is_partial else usage


def _element_usage(code: Code) -> dict[Layout, list[FieldUsage]]:
    by_buffer, found = element_reads(code).by_buffer, {}
    for buffer in element_buffers(code):
        touched = [(read, read.load) for read in by_buffer.get(buffer, ()) if isinstance(read.load, Access)]
        found[buffer.layout] = _usage(buffer, [read for read, access in touched if access.is_read])
        stores = _usage(buffer, [read for read, access in touched if access.is_written])
        for usage, stored in zip(found[buffer.layout], stores, strict=True):
            usage.stores = stored
    return found


def _all_usage(code: Code) -> dict[Layout, list[FieldUsage]]:
    by_buffer = cbuffer_reads(code).by_buffer
    return {buffer.layout: _usage(buffer, by_buffer.get(buffer, [])) for buffer in buffers(code)}


def _usage(buffer: Buffer, reads: list[Read]) -> list[FieldUsage]:
    field_map = buffer.field_map
    usage = [FieldUsage(each) for each in field_map.fields]
    groups: dict[Hashable, tuple[Place, bool, list[Read]]] = {}
    for read in reads:
        is_dynamic = read.offset is None
        for place in read.places:
            key = (field_map.sweep_of(place) if place.moving else place, is_dynamic)
            groups.setdefault(key, (place, is_dynamic, []))[2].append(read)
    for place, is_dynamic, group in groups.values():
        outer = len(field_map.shape(place.field).outer_indices)
        if is_dynamic:
            part = place.pattern[outer:]
            for number in field_map.fields_reached(place):
                usage[number].groups.append(group)
                usage[number].dynamic_parts.add(part)
        else:
            usage[place.field].groups.append(group)
            usage[place.field].constant_parts.add(place.indices[outer:])
    # An index that fits no array could land anywhere, and calling a field unread must be safe.
    placed = {read.load for read in reads if read.places}
    unplaced = (read for read in reads if read.load not in placed)
    if lost := [read for read in unplaced if not all(spread.choices for spread in read.load.spreads)]:
        for each in usage:
            each.groups.append(lost)
            each.dynamic_parts.add((None,) * (len(each.field.arrays) + 2))
    return usage
