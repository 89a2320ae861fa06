"""The size and alignment of types in memory, under a module's `target datalayout`."""

import re
from functools import lru_cache
from typing import NamedTuple

from dxilkit.ir.types import ArrayType, FloatType, IntType, PointerType, StructType, Type, VectorType

_ALIGNMENT = re.compile(r"([ifv])(\d{1,7}):(\d{1,7})(?::\d+)?")
_POINTER = re.compile(r"p(\d{0,8}):(\d{1,7}):(\d{1,7})(?::\d+)*")


class Extent(NamedTuple):
    """In bytes. `size` is LLVM's allocation size: the stride of an array of the type."""

    size: int
    alignment: int
    member_offsets: tuple[int, ...] = ()


_NOTHING = Extent(0, 1)


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


# DXC has two layouts.
@lru_cache(4)
def _parsed(description: str) -> tuple[dict[str, dict[int, int]], dict[int, Extent]]:
    """The alignments by kind and width, and the pointers by address space. They must not be changed."""
    alignments = {"i": {1: 1, 8: 1, 16: 2, 32: 4, 64: 4}, "f": {16: 2, 32: 4, 64: 8, 128: 16}, "v": {64: 8, 128: 16}}
    pointers = {0: Extent(8, 8)}
    for item in description.split("-"):
        if match := _ALIGNMENT.fullmatch(item):
            alignments[match[1]][int(match[2])] = max(1, int(match[3]) // 8)
        elif match := _POINTER.fullmatch(item):
            pointers[int(match[1] or 0)] = Extent(int(match[2]) // 8, max(1, int(match[3]) // 8))
    return alignments, pointers


class DataLayout:
    def __init__(self, description: str) -> None:
        self._alignments, self._pointers = _parsed(description)
        self._extents: dict[Type, Extent] = {}

    def size(self, type_: Type) -> int:
        return self.extent(type_).size

    def extent(self, type_: Type) -> Extent:
        """A struct that contains itself counts that member as empty."""
        if known := self._extents.get(type_):
            return known
        entered = set()
        pending = [type_]
        while pending:
            top = pending[-1]
            if top in self._extents:
                pending.pop()
            elif top not in entered and not isinstance(top, PointerType):
                entered.add(top)
                pending += [child for child in top.children if child not in entered]
            else:
                self._extents[top] = self._measure(top)
        return self._extents[type_]

    def _measure(self, type_: Type) -> Extent:
        if isinstance(type_, PointerType):
            return self._pointers.get(type_.address_space, self._pointers[0])
        if isinstance(type_, IntType | FloatType):
            size = round_up(type_.bits, 8) // 8
            alignment = self._scalar_alignment(type_, size)
            return Extent(round_up(size, alignment), alignment)
        if isinstance(type_, StructType):
            return self._measure_struct(type_)
        if isinstance(type_, ArrayType | VectorType):
            element = self._extents.get(type_.element, _NOTHING)
            # DXC gives a vector its element's alignment, so that it lies like an array.
            return Extent(element.size * type_.count, element.alignment)
        return _NOTHING

    def _scalar_alignment(self, type_: IntType | FloatType, size: int) -> int:
        if isinstance(type_, FloatType):
            return self._alignments["f"].get(type_.bits, 1 << (size - 1).bit_length())
        known = self._alignments["i"]
        return known[min((bits for bits in known if bits >= type_.bits), default=max(known))]

    def _measure_struct(self, struct: StructType) -> Extent:
        offsets, end, alignment = [], 0, 1
        for member in struct.members:
            extent = self._extents.get(member, _NOTHING)
            if not struct.is_packed:
                end = round_up(end, extent.alignment)
                alignment = max(alignment, extent.alignment)
            offsets.append(end)
            end += extent.size
        return Extent(round_up(end, alignment), alignment, tuple(offsets))
