"""Buffers' members, from the `Buffer Definitions` comments at the top of DXC's listing."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import dropwhile, takewhile

from dxilkit.cbuffer.annotated import is_base_class, member_name, struct_name
from dxilkit.cbuffer.model import Array, Kind, Matrix, Member, Numeric, Scalar, Struct, Type, Vector

_OPENING = re.compile(r"(cbuffer|tbuffer|Resource bind info for)(?: (.*))?")
_PLACE = re.compile(r" Offset: {0,9}(\d{1,10})(?: Size: {0,9}(\d{1,10}))?")
_NAME = re.compile(r"([^\[]*)(?:\[(\d{1,10})\])?")
_KINDS = {
    **{kind.text: kind for kind in Kind},
    "min16i": Kind.MIN16INT,
    "min16ui": Kind.MIN16UINT,
    "min16f": Kind.MIN16FLOAT,
    "int8_t_packed": Kind.UINT,
    "uint8_t_packed": Kind.UINT,
    # An enumeration.
    "unknown": Kind.INT,
}
_TYPE = re.compile(rf"(?:(row|column)_major )?(?:[su]norm_)?({'|'.join(_KINDS)})([1-4])?(?:x([1-4]))?(?: (.*))?")


@dataclass(frozen=True)
class CommentedBuffer:
    is_texture: bool
    name: str
    size: int
    members: tuple[Member, ...]


@dataclass
class _OpenStruct:
    """Its members' offsets count from the buffer's start until the closing line gives its own."""

    name: str
    members: list[Member] = field(default_factory=list)


def commented_buffers(comments: Iterable[str]) -> list[CommentedBuffer]:
    """Leaves out a buffer whose comment has no members, or is not as DXC writes it."""
    found = (_buffer(keyword, name, lines) for keyword, name, lines in _blocks(comments))
    return [buffer for buffer in found if buffer]


def _blocks(comments: Iterable[str]) -> Iterator[tuple[str, str, list[str]]]:
    lines = dropwhile(lambda line: line != "Buffer Definitions:", map(str.strip, comments))
    blocks: list[tuple[str, str, list[str]]] = []
    for line in takewhile(lambda line: line != "Resource Bindings:", lines):
        if opening := _OPENING.fullmatch(line):
            blocks.append((opening[1], opening[2] or "", []))
        elif blocks and line not in ("", "{", "}", "/* empty struct */"):
            blocks[-1][2].append(line)
    return (block for block in blocks if block[0].endswith("buffer"))


def _buffer(keyword: str, name: str, lines: list[str]) -> CommentedBuffer | None:
    stack: list[_OpenStruct] = []
    for line in lines:
        if line.startswith("struct "):
            stack.append(_OpenStruct(struct_name(line.removeprefix("struct "))))
            continue
        declaration, _, comment = line.rpartition(";")
        place = _PLACE.fullmatch(comment)
        if not place or not stack:
            return None
        declaration, offset = declaration.rstrip("; "), int(place[1])
        if declaration.startswith("}"):
            struct = _close(stack.pop(), offset)
            if not stack:
                return CommentedBuffer(keyword == "tbuffer", name, int(place[2] or struct.size), struct.members)
            member = _member(declaration[1:].strip(), struct, offset)
            if member and len(stack) > 1 and is_base_class(member.name, member.type, stack[-1].members):
                member = replace(member, is_base=True)
        else:
            typed = _TYPE.fullmatch(declaration)
            member = _member(typed[5] or "", _numeric(typed), offset) if typed else None
        if member is None:
            return None
        stack[-1].members.append(member)
    return None


def _close(struct: _OpenStruct, offset: int) -> Struct:
    members = tuple(
        replace(each, name=member_name(each.name, each.offset - offset), offset=each.offset - offset)
        for each in struct.members
    )
    return Struct(struct.name, members, max((member.end for member in members if member.size), default=0))


def _member(declarator: str, type_: Type, offset: int) -> Member | None:
    named = _NAME.fullmatch(declarator)
    if named is None:
        return None
    return Member(named[1], Array.in_rows(type_, int(named[2])) if named[2] else type_, offset)


def _numeric(typed: re.Match[str]) -> Numeric:
    orientation, word, rows, columns = typed.groups()[:4]
    if rows and columns:
        return Matrix.in_rows(_KINDS[word], int(rows), int(columns), orientation == "row")
    return Vector(_KINDS[word], int(rows)) if rows else Scalar(_KINDS[word])
