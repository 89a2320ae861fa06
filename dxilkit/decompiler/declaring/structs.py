"""Struct declarations that DXC lays out with every member where the shader has it."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from dxilkit.analysis.sizes import round_up
from dxilkit.cbuffer.hlsl import builtins
from dxilkit.cbuffer.model import (
    ROW_BYTES,
    Array,
    Kind,
    Matrix,
    Member,
    Opaque,
    Scalar,
    Struct,
    Type,
    Vector,
    nested_structs,
    strip_arrays,
    type_text,
)
from dxilkit.cbuffer.packing import Position, struct_placer
from dxilkit.common.spans import Span, text_of
from dxilkit.decompiler.graph.numeric import UINT, InexpressibleError, numeric, with_sign
from dxilkit.decompiler.names import Names
from dxilkit.decompiler.writing.words import INDENT, Line, Words, declarator, keyword, line, type_name


@dataclass(eq=False)
class Declaration:
    """`before` and `after` hold what stands around a member, by its name."""

    struct: Struct
    attribute: Words = field(default_factory=list)
    before: dict[str, Words] = field(default_factory=dict)
    after: dict[str, Words] = field(default_factory=dict)

    def lines(self) -> list[Line]:
        head = line(
            keyword("struct"), " ", self.attribute, " " * bool(self.attribute), Span(self.struct.name, "type"), " {"
        )
        members = [
            line(
                INDENT,
                self.before.get(each.name, ""),
                declarator(each.type, each.name),
                self.after.get(each.name, ""),
                ";",
            )
            for each in self.struct.members
        ]
        return [head, *members, line("};")]


class Structs:
    """`declarations` has each struct after those that it holds."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self.declarations: dict[str, Declaration] = {}
        self._by_text: dict[tuple[str, ...], str] = {}
        self._converted: dict[tuple[Struct, bool, int], Struct] = {}

    def add(self, name: str, members: Sequence[Member]) -> Declaration:
        """A struct that lies in no memory, such as a signature's."""
        declaration = Declaration(Struct(self._names.claim(name), tuple(members), 0))
        self.declarations[declaration.struct.name] = declaration
        return declaration

    def used_by(self, names: Iterable[str]) -> list[Declaration]:
        """Those that these types name, directly or not. A layout that was given up leaves others behind."""
        used = {word for name in names for word in re.findall(r"\w+", name)}
        for name, declaration in reversed(self.declarations.items()):
            if name in used:
                used.update(type_name(member.type).text for member in declaration.struct.members)
        return [declaration for name, declaration in self.declarations.items() if name in used]

    def declared(self, type_: Type, has_rows: bool, stride: int = 0) -> Type:
        """The type as it can be written: with safe names, and padded where needed, also out to `stride`.

        It recurses over the nesting of structs, which their reader has limited.
        """
        if isinstance(type_, Array):
            element = self.declared(type_.element, has_rows, type_.stride if type_.count > 1 else 0)
            type_ = (Array.in_rows if has_rows else Array.without_rows)(element, type_.count)
        elif isinstance(type_, Matrix) and type_.vectors == 1 and has_rows:
            # DXC reads such a matrix from the start of its row, wherever in the row it lies.
            type_ = numeric(type_.kind, type_.vector.count)
        elif isinstance(type_, Scalar | Vector):
            type_ = numeric(type_.kind, 1 if isinstance(type_, Scalar) else type_.count)
        elif isinstance(type_, Struct):
            key = type_, has_rows, stride
            if key not in self._converted:
                self._converted[key] = self._struct(type_, has_rows, stride)
            return self._converted[key]
        if stride and _stride_of(type_, has_rows) != stride:
            return self._struct(Struct("Padded", (Member("value", type_, 0),), type_.size), has_rows, stride)
        return type_

    def members(self, members: Sequence[Member], has_rows: bool, names: Names) -> list[Member]:
        """In order of offset. Bitfields become the words that store them, and what takes no space is left out."""
        found = []
        sized = sorted((each for each in members if each.size), key=lambda each: each.offset)
        for _, together in groupby(sized, lambda each: each.offset if each.bits else id(each)):
            first, *others = together
            name = "_".join(each.name for each in (first, *others) if each.name)
            name = "base" if first.is_base else f"{name}_bits" if first.bits else name
            found.append(Member(names.claim(name), self.declared(first.type, has_rows), first.offset))
        return found

    def _struct(self, struct: Struct, has_rows: bool, stride: int) -> Struct:
        if known := _built_in(struct):
            return known
        names = Names(of_members=True)
        members = self.members(struct.members, has_rows, names)
        place = _place_in_rows if has_rows else _place_as_in_c
        members = padded(members, place, names, has_rows)
        laid_out = Struct("", tuple(members), members[-1].end if members else 0)
        if not has_rows:
            stride = stride or struct.size
        if stride and _stride_of(laid_out, has_rows) < stride:
            filler = numeric(Kind.UINT16 if stride % 4 else Kind.UINT)
            last = Member(names.claim("padding"), filler, stride - (ROW_BYTES if has_rows else filler.size))
            members = padded([*members, last], place, names, has_rows)
            laid_out = Struct("", tuple(members), last.end)
        if stride and _stride_of(laid_out, has_rows) != stride:
            raise InexpressibleError(f"no struct with these members is {stride} bytes long")
        text = (struct.name, *(text_of(declarator(each.type, each.name)) for each in members))
        if text not in self._by_text:
            self._by_text[text] = self.add(struct.name or "Unnamed", members).struct.name
        return replace(
            laid_out, name=self._by_text[text], size=laid_out.size if has_rows else _stride_of(laid_out, False)
        )


def with_member_sign(member: Member, is_signed: bool) -> Member:
    """For a member whose sign was a guess."""
    element, arrays = strip_arrays(member.type)
    if not isinstance(element, Scalar | Vector):
        return member
    type_: Type = replace(element, kind=with_sign(element.kind, is_signed))
    for array in reversed(arrays):
        type_ = replace(array, element=type_)
    return replace(member, type=type_)


def _built_in(struct: Struct) -> Struct | None:
    """HLSL's own structs are not declared."""
    listed = builtins.STRUCTS.get(struct.name, ())
    if not listed or [type_text(each.type) for each in struct.members] != [text for text, _ in listed]:
        return None
    renamed = (replace(each, name=name) for each, (_, name) in zip(struct.members, listed, strict=True))
    return replace(struct, members=tuple(renamed))


def _alignment(type_: Type) -> int:
    element = strip_arrays(type_)[0]
    structs = [element, *nested_structs(element.members)] if isinstance(element, Struct) else []
    leaves = [strip_arrays(member.type)[0] for struct in structs for member in struct.members] or [element]
    return max((leaf.kind.size for leaf in leaves if not isinstance(leaf, Struct | Opaque)), default=1)


def _stride_of(type_: Type, has_rows: bool) -> int:
    return round_up(type_.size, ROW_BYTES if has_rows else _alignment(type_))


def _place_in_rows(end: int, type_: Type) -> int:
    return struct_placer(is_zpr=False)(Position(end), type_)[0]


def _place_as_in_c(end: int, type_: Type) -> int:
    return round_up(end, _alignment(type_))


def padded(members: Sequence[Member], place: Callable[[int, Type], int], names: Names, has_rows: bool) -> list[Member]:
    """With members that fill each gap that `place` would not leave by itself."""
    found: list[Member] = []
    end = 0
    for member in members:
        while place(end, member.type) < member.offset:
            filler = _filler(end, member.offset - end, has_rows)
            found.append(Member(names.claim("padding"), filler, end))
            end += filler.size
        if place(end, member.type) != member.offset:
            raise InexpressibleError(f"no declaration puts {member.name} at byte {member.offset}")
        found.append(member)
        end = member.end
    return found


def _filler(start: int, gap: int, has_rows: bool) -> Type:
    if start % 4 or gap < 4:
        return numeric(Kind.UINT16)
    if not has_rows:
        return numeric(Kind.UINT, gap // 4) if gap <= ROW_BYTES else Array.without_rows(UINT, gap // 4)
    if start % ROW_BYTES or gap < 2 * ROW_BYTES:
        return numeric(Kind.UINT, min(gap, ROW_BYTES - start % ROW_BYTES) // 4)
    return Array.in_rows(numeric(Kind.UINT, 4), gap // ROW_BYTES)
