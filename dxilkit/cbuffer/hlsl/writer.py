"""A layout written back as HLSL that gives the same offsets."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dxilkit.cbuffer.fields import Field, check_expansion, flatten
from dxilkit.cbuffer.hlsl import builtins
from dxilkit.cbuffer.identifiers import Identifiers, comment_text
from dxilkit.cbuffer.model import (
    ROW_BYTES,
    WHOLE_ELEMENT,
    Kind,
    Layout,
    Matrix,
    Member,
    Numeric,
    Opaque,
    Scalar,
    Struct,
    strip_arrays,
    type_text,
)
from dxilkit.cbuffer.packing import depends_on_zpr, pack_block
from dxilkit.errors import DxilError

_KEYWORD = re.compile(
    """struct|class|enum|union|interface|cbuffer|tbuffer|namespace|template|using|register|packoffset|operator|sizeof
    |static|const|extern|uniform|typedef|inline|row_major|column_major|groupshared|unsigned|void|true|false|in|out|inout
    |if|else|for|while|do|switch|case|default|break|continue|return|discard|this|bool|int|float|double""",
    re.VERBOSE,
)


def uses_16bit_types(layout: Layout) -> bool:
    """Whether the buffer can only be declared under -enable-16bit-types."""
    return any(field.kind.size == 2 for field in flatten(layout))


def needed_flags(layout: Layout, is_row_major: bool, has_16bit_types: bool) -> list[str]:
    """Those of a command line's flags without which its source would not give this layout."""
    has_matrix = any(isinstance(field.element, Matrix) for field in flatten(layout))
    needs = {"-enable-16bit-types": has_16bit_types and uses_16bit_types(layout), "-Zpr": is_row_major and has_matrix}
    return [flag for flag, is_needed in needs.items() if is_needed]


def to_hlsl(layout: Layout, because: str = "there is no source") -> str:
    """The buffer's declaration, after those of its structs. Comments say what may differ from the original."""
    check_expansion(layout)
    writer = _Writer()
    is_native = uses_16bit_types(layout)
    if layout.is_payload:
        writer.element_name(layout)
        declaration = ""
    elif layout.is_struct:
        struct = writer.element_name(layout)
        count = "" if layout.count == 1 else f"[{layout.count or ''}]"
        declaration = f"{layout.kind}<{struct}> {_identifiers().claim(layout.name)}{count}{_register(layout)};"
    elif layout.name == "$Globals" and not any(member.offset % ROW_BYTES for member in _placed(layout, is_native)):
        declaration = "\n".join(writer.members(layout.members, _placed(layout, is_native), "register"))
    else:
        lines = writer.members(layout.members, _placed(layout, is_native), "packoffset")
        declaration = _braced(f"{layout.kind} {_identifiers().claim(layout.name)}{_register(layout)}", lines)
    remarks = [f"Rebuilt from the layout, since {because}.", *_differences(layout, is_native)]
    if is_native:
        remarks.append("Needs -enable-16bit-types.")
    if layout.has_rows and (is_zpr := depends_on_zpr(layout)) is not None:
        remarks.append(f"The offsets hold only {'with' if is_zpr else 'without'} -Zpr.")
    heading = "".join(f"// {remark}\n" for remark in remarks)
    return heading + "\n\n".join(filter(None, [*writer.definitions, declaration])) + "\n"


def _differences(layout: Layout, is_native: bool) -> Iterator[str]:
    fields = flatten(layout)
    yield "Comments and typedefs are gone" + ", and array sizes are numbers" * _has_arrays(fields) + "."
    if not layout.has_names:
        yield "The names are made up."
    if not is_native and any(field.kind is Kind.FLOAT for field in fields):
        yield "Any half is written as float."
    if any(field.kind.category in ("int", "uint") for field in fields):
        yield "Any enum is written as an integer."
    if any(isinstance(field.element, Matrix) for field in fields):
        yield "Each matrix says whether it is row_major or column_major."


def _has_arrays(fields: list[Field]) -> bool:
    return any(field.arrays or any(step.indices for step in field.parents) for field in fields)


def _placed(layout: Layout, is_native: bool) -> list[Member]:
    """The members that need an explicit offset: none, those that had one, or else all."""
    sized = [member for member in layout.members if member.size]
    for placed in ([], [member for member in sized if member.has_packoffset]):
        chosen = set(map(id, placed))
        packed, _ = pack_block([replace(member, has_packoffset=id(member) in chosen) for member in sized], is_native)
        if all(new.offset == old.offset for new, old in zip(packed, sized, strict=True)):
            return placed
    if odd := next((member for member in sized if member.offset % 4), None):
        raise DxilError(f"no declaration puts {odd.name!r} at byte {odd.offset}: packoffset counts in fours")
    return sized


def _identifiers() -> Identifiers:
    return Identifiers(lambda name: bool(_KEYWORD.fullmatch(name)))


def _register(layout: Layout) -> str:
    if layout.register is None:
        return f" : register(space{layout.space})" if layout.space else ""
    is_read_only = layout.kind in ("tbuffer", "TextureBuffer", "StructuredBuffer")
    letter = "t" if is_read_only else "b" if layout.has_rows else "u"
    return f" : register({letter}{layout.register}{f', space{layout.space}' if layout.space else ''})"


def _braced(head: str, lines: list[str]) -> str:
    return "\n".join([f"{head} {{", *(f"    {line}" for line in lines), "};"])


class _Writer:
    def __init__(self) -> None:
        self.definitions: list[str] = []
        self._type_names = Identifiers(lambda name: bool(_KEYWORD.fullmatch(name) or builtins.NUMERIC.fullmatch(name)))
        self._structs: dict[Struct, str] = {}

    def element_name(self, layout: Layout) -> str:
        """The T of a `ConstantBuffer<T>` or a `StructuredBuffer<T>`, or a payload's struct."""
        if [member.name for member in layout.members] == [WHOLE_ELEMENT]:
            return self._line(layout.members[0], "", "").partition(";")[0].replace(" [", "[").strip()
        return self.struct_name(Struct(layout.type_name or f"{layout.name}_t", layout.members, layout.size))

    def struct_name(self, struct: Struct) -> str:
        """The struct's name, once it has been defined."""
        if struct not in self._structs:
            bases = [self.struct_name(m.type) for m in struct.members if m.is_base and isinstance(m.type, Struct)]
            lines = self.members([member for member in struct.members if not member.is_base])
            name = self._structs[struct] = self._type_names.claim(struct.name)
            if name not in builtins.STRUCTS:
                self.definitions.append(_braced(f"struct {name}{' : ' if bases else ''}{', '.join(bases)}", lines))
        return self._structs[struct]

    def members(self, members: Sequence[Member], placed: Sequence[Member] = (), keyword: str = "") -> list[str]:
        """One line for each member. Those in `placed` state their offset with `keyword`."""
        names, explicit = _identifiers(), set(map(id, placed))
        lines: list[str] = []
        for previous, member in zip((None, *members), members, strict=False):
            lines += _bit_gap(previous, member)
            suffix = f" : {member.bits.width}" if member.bits else ""
            if id(member) in explicit:
                row, byte = divmod(member.offset, ROW_BYTES)
                suffix = f" : {keyword}(c{row}{('', '.y', '.z', '.w')[byte // 4]})"
            lines.append(self._line(member, names.claim(member.name) if member.name else "", suffix))
        return lines

    def _line(self, member: Member, name: str, suffix: str) -> str:
        element, arrays = strip_arrays(member.type)
        declarator = name + "".join(f"[{array.count}]" for array in arrays) + suffix
        match element:
            case Struct():
                return f"{self.struct_name(element)} {declarator};"
            case Matrix(is_row_major=False):
                return f"column_major {_spelled(element)} {declarator};"
            case Scalar(kind, str(enum)):
                return f"{kind.text} {declarator};  // enum {comment_text(enum)}"
            case Opaque() if not re.fullmatch(r"\w+(<[\w, <>]*>)?", element.name, re.ASCII):
                return f"// {comment_text(element.name)} {declarator}"
            case _:
                return f"{_spelled(element)} {declarator};"


def _spelled(element: Numeric | Opaque) -> str:
    """A promoted type keeps its min-precision name, which DXC aligns differently."""
    text = type_text(element)
    if isinstance(element, Opaque) or not element.is_promoted:
        return text
    return text.replace(element.kind.text, f"min16{element.kind.category}")


def _bit_gap(previous: Member | None, member: Member) -> list[str]:
    """Unnamed bitfields that keep a member from sliding into the free bits before it."""
    if not member.bits:
        return []
    filler, used, lines = f"uint{8 * member.size}_t", 0, []
    if previous and previous.bits and previous.size == member.size:
        used = previous.bits.offset + previous.bits.width
        if previous.offset != member.offset:
            lines = [f"{filler} : 0;"] * (used + (member.bits.offset or member.bits.width) <= 8 * member.size)
            used = 0
    return lines + [f"{filler} : {member.bits.offset - used};"] * (member.bits.offset > used)
