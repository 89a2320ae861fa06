"""Buffers' members, from the `Buffer Definitions` comments at the top of DXC's listing."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import dropwhile, takewhile

from dxilkit.analysis.sizes import DataLayout
from dxilkit.cbuffer.annotated import as_stored, innermost, is_base_class, member_name, struct_name
from dxilkit.cbuffer.model import Array, Kind, Matrix, Member, Numeric, Scalar, Struct, Vector, end_of
from dxilkit.ir import types as ir

STRUCTURED_KEYWORD = "Resource bind info for"
_OPENING = re.compile(rf"(cbuffer|tbuffer|{STRUCTURED_KEYWORD})(?: (.*))?")
_PLACE = re.compile(r" Offset: {0,9}(\d{1,10})(?: Size: {0,9}\d{1,10})?")
_NAME = re.compile(r"([^\[]*)(?:\[(\d{1,10})\])?")
_KINDS = {
    **{kind.text: kind for kind in Kind if kind.size > 1},
    "min16i": Kind.MIN16INT,
    "min16ui": Kind.MIN16UINT,
    "min16f": Kind.MIN16FLOAT,
    "int8_t_packed": Kind.UINT,
    "uint8_t_packed": Kind.UINT,
    # An enumeration.
    "unknown": Kind.INT,
}
_TYPE = re.compile(
    rf"(?:(row|column)_major )?(?:[su]norm_)?({'|'.join(_KINDS)})([1-9]\d{{0,3}})?(?:x([1-4]))?(?: (.*))?"
)


@dataclass
class _OpenStruct:
    """Its members' offsets count from the buffer's start until the closing line gives its own."""

    name: str
    stored: ir.Type | None
    members: list[Member] = field(default_factory=list)

    @property
    def next_stored(self) -> ir.Type | None:
        """The IR type of the member that comes next."""
        types = self.stored.members if isinstance(self.stored, ir.StructType) else ()
        return types[len(self.members)] if len(self.members) < len(types) else None


def buffer_comments(comments: Iterable[str]) -> dict[tuple[str, str], list[str]]:
    """The lines about each named buffer, by its keyword and name."""
    lines = dropwhile(lambda line: line != "Buffer Definitions:", map(str.strip, comments))
    blocks: dict[tuple[str, str], list[str]] = {}
    block: list[str] = []
    for line in takewhile(lambda line: line != "Resource Bindings:", lines):
        if opening := _OPENING.fullmatch(line):
            block = []
            if opening[2]:
                blocks[opening[1], opening[2]] = block
        elif line not in ("", "{", "}", "/* empty struct */"):
            block.append(line)
    return blocks


def commented_element(lines: list[str], declared: ir.StructType, sizes: DataLayout) -> tuple[Member, ...] | None:
    """For a structured buffer, whose IR type is a struct around the element. DXC's lines leave that struct out."""
    return commented_members(["struct buffer", *lines, "} ; Offset: 0"], declared, sizes)


def commented_members(
    lines: list[str], declared: ir.Type | None, sizes: DataLayout | None = None
) -> tuple[Member, ...] | None:
    """None unless the lines are as DXC writes them. `declared` is the buffer's IR type. With `sizes` it has no rows."""
    has_rows = sizes is None
    stack: list[_OpenStruct] = []
    for line in lines:
        if line.startswith("struct "):
            stored = stack[-1].next_stored if stack else declared
            stack.append(_OpenStruct(struct_name(line.removeprefix("struct ")), stored and innermost(stored)[0]))
            continue
        declaration, _, comment = line.rpartition(";")
        place = _PLACE.fullmatch(comment)
        if not place or not stack:
            return None
        declaration, offset = declaration.rstrip("; "), int(place[1])
        if declaration.startswith("}"):
            if any(each.offset < offset for each in stack[-1].members):
                return None
            struct = _close(stack.pop(), offset, sizes)
            if not stack:
                return struct.members
            member = _member(declaration[1:].strip(), struct, offset, stack[-1].next_stored, has_rows)
            if member and len(stack) > 1 and is_base_class(member.name, member.type, stack[-1].members):
                member = replace(member, is_base=True)
        else:
            typed = _TYPE.fullmatch(declaration)
            if typed is None:
                return None
            member = _member(typed[5] or "", _numeric(typed), offset, stack[-1].next_stored, has_rows)
        if member is None:
            return None
        stack[-1].members.append(member)
    return None


def _close(struct: _OpenStruct, offset: int, sizes: DataLayout | None) -> Struct:
    members = tuple(
        replace(each, name=member_name(each.name, each.offset - offset), offset=each.offset - offset)
        for each in struct.members
    )
    return Struct(struct.name, members, sizes.size(struct.stored) if sizes and struct.stored else end_of(members))


def _member(
    declarator: str, element: Numeric | Struct, offset: int, stored: ir.Type | None, has_rows: bool
) -> Member | None:
    named = _NAME.fullmatch(declarator)
    if named is None:
        return None
    # The comment multiplies an array's dimensions together, and drops those of some arrays of matrices.
    if stored is not None:
        return Member(named[1], as_stored(element, stored, has_rows), offset)
    if not has_rows:
        return None
    return Member(named[1], Array.in_rows(element, int(named[2])) if named[2] else element, offset)


def _numeric(typed: re.Match[str]) -> Numeric:
    orientation, word, rows, columns = typed.groups()[:4]
    if rows and columns:
        return Matrix.in_rows(_KINDS[word], int(rows), int(columns), orientation == "row")
    return Vector(_KINDS[word], int(rows)) if rows else Scalar(_KINDS[word])
