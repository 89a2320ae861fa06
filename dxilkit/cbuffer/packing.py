"""Where DXC puts each member of a constant buffer.

DXC has one routine for the members of a `cbuffer` block and another for those of a struct, and they
disagree in small ways. Both are reproduced here, quirks included.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from dxilkit.analysis.sizes import round_up
from dxilkit.cbuffer.model import (
    ROW_BYTES,
    Array,
    Bits,
    Kind,
    Layout,
    Matrix,
    Member,
    Opaque,
    Scalar,
    Struct,
    Type,
    nested_structs,
)


class Position(NamedTuple):
    """The first free byte, and whether DXC takes the row it is in to hold min-precision values."""

    offset: int = 0
    is_min_precision: bool = False


# Gives the offset of a member of that type, and the position after it.
Placer: TypeAlias = Callable[[Position, Type], tuple[int, Position]]


def starts_row(type_: Type) -> bool:
    """Whether the type always begins a row: arrays, structs and matrices of several vectors do."""
    return isinstance(type_, Array | Struct) or (isinstance(type_, Matrix) and type_.vectors > 1)


def _align(offset: int, size: int, alignment: int, needs_row: bool) -> int:
    if needs_row or offset % ROW_BYTES + size > ROW_BYTES:
        return round_up(offset, ROW_BYTES)
    return round_up(offset, alignment)


def struct_placer(is_zpr: bool) -> Placer:
    """The routine that places the next member of a struct, with or without -Zpr."""

    def place(position: Position, type_: Type) -> tuple[int, Position]:
        if isinstance(type_, Opaque):
            return position.offset, position
        if isinstance(type_, Array | Struct):
            offset = round_up(position.offset, ROW_BYTES)
        else:
            size, needs_row = type_.size, False
            if isinstance(type_, Matrix):
                # DXC forgets the matrix's own orientation here, and goes by the command line's.
                size, needs_row = type_.vectors * type_.vector.size, (type_.rows if is_zpr else type_.columns) > 1
            is_unrecognised = type_.is_promoted or (isinstance(type_, Scalar) and type_.enum is not None)
            offset = _align(position.offset, size, 4 if is_unrecognised else type_.kind.size, needs_row)
        return offset, Position(offset + type_.size)

    return place


def block_placer(has_16bit_types: bool) -> Placer:
    """The routine that places the next member of a cbuffer or tbuffer block, or of `$Globals`."""

    def place(position: Position, type_: Type) -> tuple[int, Position]:
        if isinstance(type_, Opaque) or not type_.size:
            return position.offset, position
        is_min = position.is_min_precision
        if not isinstance(type_, Array):
            is_min = not has_16bit_types and _counts_as_min_precision(type_)
        needs_row = starts_row(type_) or is_min != position.is_min_precision
        # A matrix stored as one vector is not aligned to its components.
        alignment = 1 if isinstance(type_, Array | Struct | Matrix) else type_.kind.size
        offset = _align(position.offset, type_.size, alignment, needs_row)
        return offset, Position(offset + type_.size, is_min)

    return place


def _counts_as_min_precision(type_: Type) -> bool:
    if isinstance(type_, Array | Struct | Opaque):
        return False
    # DXC asks whether a component is under 32 bits, and a matrix's bool has one.
    return type_.kind.is_min_precision or (isinstance(type_, Matrix) and type_.kind is Kind.BOOL)


def pack_block(members: Sequence[Member], has_16bit_types: bool) -> tuple[tuple[Member, ...], int]:
    """Give a block's members their offsets, and return them with its size.

    Members with `has_packoffset` stay where they are, and the others follow the highest of them.
    """
    place = block_placer(has_16bit_types)
    position = Position(max((member.end for member in members if member.has_packoffset), default=0))
    placed = []
    for member in members:
        if not member.has_packoffset:
            offset, position = place(position, member.type)
            member = replace(member, offset=offset)
        placed.append(member)
    return tuple(placed), position.offset


def pack_struct(name: str, members: Iterable[Member], is_zpr: bool = False) -> Struct:
    """The struct with these members, as a cbuffer stores it."""
    place, position = struct_placer(is_zpr), Position()
    placed: list[Member] = []
    for unit in storage_units(members):
        offset = position.offset
        if unit[0].size or not unit[0].is_base:
            offset, position = place(position, unit[0].type)
        placed += (replace(member, offset=offset) for member in unit)
    return Struct(name, tuple(placed), position.offset)


def depends_on_zpr(layout: Layout) -> bool | None:
    """True if only -Zpr gives the layout's structs their offsets, False if only its absence does, else None."""
    structs = list(nested_structs(layout.members))
    if layout.is_struct:
        structs.append(Struct("", layout.members, 0))

    def misplaced(is_zpr: bool) -> int:
        place, total = struct_placer(is_zpr), 0
        for struct in structs:
            for previous, member in pairwise(struct.members):
                if isinstance(member.type, Matrix):
                    total += place(Position(previous.end), member.type)[0] != member.offset
        return total

    with_zpr, without = misplaced(True), misplaced(False)
    return None if with_zpr == without else with_zpr < without


def storage_units(members: Iterable[Member]) -> list[list[Member]]:
    """Group members by the storage they take: alone, or bitfields together, each given its bit offset.

    As in Microsoft's C, a bitfield joins the one before it if their types have one size and it fits.
    """
    units: list[list[Member]] = []
    used_bits = None
    for member in members:
        if member.bits is None:
            units.append([member])
            used_bits = None
        elif member.bits.width == 0:
            used_bits = None
        else:
            width = member.bits.width
            if used_bits is None or units[-1][0].size != member.size or used_bits + width > 8 * member.size:
                units.append([])
                used_bits = 0
            units[-1].append(replace(member, bits=Bits(used_bits, width)))
            used_bits += width
    return units
