"""For the listing: the member that each instruction takes from a buffer, or stores in one."""

import contextlib
import re
from itertools import groupby
from operator import attrgetter

from dxilkit.cbuffer.accesses import Access
from dxilkit.cbuffer.model import WHOLE_ELEMENT
from dxilkit.cbuffer.reads import Read, Reads, cbuffer_reads, element_reads
from dxilkit.cbuffer.stored import Buffer
from dxilkit.dxil.code import Code
from dxilkit.dxil.comments import operation_comments
from dxilkit.errors import DxilError
from dxilkit.ir.instructions import Instruction

_MAX_MEMBERS = 4
_COMPONENT = re.compile(r"(.*\.)([xyzw]|_m\d\d)")


def listing_comments(code: Code) -> dict[Instruction, str]:
    """Every comment of the listing. In an operation's, the member takes the place of its buffer's name."""
    comments = operation_comments(code)
    # A buffer that is past a limit must not take the listing with it.
    with contextlib.suppress(DxilError):
        members = code.shared(member_comments)
        merged = comments | members
        for call in comments.keys() & members.keys():
            if handle := code.handles.used_by(call):
                merged[call] = comments[call].replace(f"  {handle.label}", f"  {members[call]}", 1)
        return merged
    return comments


def member_comments(code: Code) -> dict[Instruction, str]:
    """`Mixer.gain[%3]` where a component is taken from a load, and `motes[%7].place.xyz` on a store."""
    comments: dict[Instruction, str] = {}
    reads = cbuffer_reads(code)
    load, buffer, name = None, None, ""
    for read in reads.all:
        if read.buffer is None:
            continue
        if read.load is not load or read.buffer is not buffer:
            load, buffer, name = read.load, read.buffer, reads.buffer_text(read.buffer, read.load)
        field, instruction = reads.field_text(read), read.component.instruction
        text = f"{name}.{field}" if field else f"{name}, {_missed(read, read.buffer)}"
        comments[instruction] = f"{comments[instruction]} or {text}" if instruction in comments else text
    _add_element_comments(code, comments)
    return comments


def _add_element_comments(code: Code, comments: dict[Instruction, str]) -> None:
    reads = element_reads(code)
    for (access, buffer), of_access in groupby(reads.all, key=attrgetter("load", "buffer")):
        if buffer is None or not isinstance(access, Access) or not access.is_certain:
            continue
        name = reads.buffer_text(buffer, access)
        if access.element is not None:
            name += f"[{code.printer.value(access.element)}]"
        for instruction, group in groupby(of_access, key=attrgetter("component.instruction")):
            text = _members_text(reads, list(group), buffer, name)
            comments[instruction] = f"{comments[instruction]} or {text}" if instruction in comments else text


def _members_text(reads: Reads, group: list[Read], buffer: Buffer, name: str) -> str:
    fields = _swizzled(reads, group) if len(group) > 1 else list(filter(None, [reads.field_text(group[0])]))
    if not fields:
        return f"{name}, {_missed(group[0], buffer)}"
    if len(fields) > _MAX_MEMBERS:
        fields[_MAX_MEMBERS:] = ["..."]
    return f"{name}.{', '.join(fields)}".replace(f".{WHOLE_ELEMENT}", "")


def _swizzled(reads: Reads, group: list[Read]) -> list[str]:
    """The texts of several components, with those of one vector or matrix joined: `place.xyz`, `world._m00_m10`."""
    texts: list[str] = []
    last_stem = None
    for text, read in {reads.field_text(read): read for read in group}.items():
        if text is None:
            continue
        # A scalar member may be called `x` too.
        has_lanes = len(read.places) == 1 and read.buffer and read.buffer.field_map.has_lanes(read.places[0])
        parts = _COMPONENT.fullmatch(text) if has_lanes else None
        if parts and parts[1] == last_stem:
            texts[-1] += parts[2]
        else:
            texts.append(text)
        last_stem = parts[1] if parts else None
    return texts


def _missed(read: Read, buffer: Buffer) -> str:
    if read.offset is None:
        return "at an index that fits no array"
    return f"{'padding' if read.offset < buffer.layout.size else 'past its end'} at byte {read.offset}"
