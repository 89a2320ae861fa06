"""A buffer with its members reordered to waste the least."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from dxilkit.cbuffer.fields import check_expansion
from dxilkit.cbuffer.hlsl.writer import uses_16bit_types
from dxilkit.cbuffer.model import Array, Layout, Member, Opaque, Scalar, Struct, Type, strip_arrays
from dxilkit.cbuffer.ordering import end_of, tightest_order
from dxilkit.cbuffer.packing import (
    Placer,
    Position,
    block_placer,
    depends_on_zpr,
    pack_block,
    pack_struct,
    storage_units,
    struct_placer,
)
from dxilkit.cbuffer.rules import Rules


def repack(layout: Layout, *, structs: bool = True) -> Layout:
    """The smallest layout that reordering gives; the same layout if none is smaller.

    Nested structs are reordered only where that makes the buffer smaller still, and never with
    `structs=False`. Base classes stay first, and bitfields stay in their units.
    """
    check_expansion(layout)
    if not layout.has_rows:
        candidates = [layout, *(_ByAlignment(deep).layout(layout) for deep in (False, structs))]
        return replace(min(candidates, key=lambda candidate: candidate.size), origin="repacked")
    is_zpr = bool(depends_on_zpr(layout)) if layout.is_zpr is None else layout.is_zpr
    candidates = [layout, _Repacker(is_zpr, reorder_structs=False).layout(layout)]
    if structs:
        candidates.append(_Repacker(is_zpr, reorder_structs=True).layout(layout))
    best = min(candidates, key=lambda candidate: max((member.end for member in candidate.members), default=0))
    return replace(best, origin="repacked")


class _Repacker:
    def __init__(self, is_zpr: bool, reorder_structs: bool) -> None:
        self._is_zpr = is_zpr
        self._reorder_structs = reorder_structs
        self._structs: dict[Struct, Struct] = {}

    def layout(self, layout: Layout) -> Layout:
        members = self._retyped(layout.members)
        if layout.is_struct:
            struct = pack_struct(layout.name, _reordered(members, struct_placer(self._is_zpr)), self._is_zpr)
            return replace(layout, members=struct.members, size=struct.size)
        is_native = uses_16bit_types(layout)
        packed, size = pack_block(_reordered(members, block_placer(is_native)), is_native)
        return replace(layout, members=packed, size=size)

    def _retyped(self, members: Sequence[Member]) -> list[Member]:
        return [replace(member, type=self._type(member.type), has_packoffset=False) for member in members]

    def _type(self, type_: Type) -> Type:
        element, arrays = strip_arrays(type_)
        result: Type = element
        if isinstance(element, Struct):
            result = self._structs.get(element) or self._struct(element)
        elif not isinstance(element, Opaque) and element.kind.size != 4:
            # Enums and promoted types are written back as plain ones, which DXC aligns differently.
            result = Scalar(element.kind) if isinstance(element, Scalar) else replace(element, is_promoted=False)
        for array in reversed(arrays):
            result = Array.in_rows(result, array.count)
        return result

    def _struct(self, struct: Struct) -> Struct:
        members = self._retyped(struct.members)
        ordered = _reordered(members, struct_placer(self._is_zpr)) if self._reorder_structs else members
        self._structs[struct] = pack_struct(struct.name, ordered, self._is_zpr)
        return self._structs[struct]


class _ByAlignment(Rules):
    """Without rows, the most aligned members first leaves no gap."""

    def __init__(self, reorder_structs: bool) -> None:
        super().__init__()
        self._reorder_structs = reorder_structs

    def layout(self, layout: Layout) -> Layout:
        whole = self._tightest(layout.name, [replace(each, type=self.convert(each.type)) for each in layout.members])
        return replace(layout, members=whole.members, size=whole.size)

    def struct(self, name: str, members: Iterable[Member]) -> Struct:
        return self._tightest(name, list(members)) if self._reorder_structs else super().struct(name, members)

    def _tightest(self, name: str, members: list[Member]) -> Struct:
        units = sorted(storage_units(members), key=lambda unit: (not unit[0].is_base, self._rank(unit[0])))
        orders = (members, [member for unit in units for member in unit])
        return min([Rules.struct(self, name, order) for order in orders], key=lambda struct: struct.size)

    def _rank(self, member: Member) -> int:
        return 0 if member.is_base else -self.alignment(member.type)


def _reordered(members: list[Member], place: Placer) -> list[Member]:
    bases = [member for member in members if member.is_base]
    units = storage_units(member for member in members if not member.is_base)
    start = Position(pack_struct("", bases).size)
    types = [unit[0].type for unit in units]
    order = tightest_order(types, place, start)
    if end_of([types[index] for index in order], place, start) >= end_of(types, place, start):
        return members
    return bases + [member for index in order for member in units[index]]
