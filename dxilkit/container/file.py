"""The DXBC container: a header, a table of offsets, and parts named by four characters."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from dxilkit.container.digest import DigestState, digest_state
from dxilkit.errors import DxilError, LimitError

MAGIC = b"DXBC"
PART_HEADER_SIZE = 8
MAX_PARTS = 4096
_HEADER = struct.Struct("<4s16sHHII")
_CUT_HINT = "The file was cut short. Copy or build it again, and write it in binary mode."
_DAMAGE_HINT = "The container is damaged. A transfer in text mode does this; copy or build it again."


@dataclass(frozen=True)
class Part:
    """One part. `offset` is that of its 8-byte header in the container; `data` and `size` exclude the header."""

    fourcc: str
    offset: int
    data: bytes = field(repr=False)

    @property
    def size(self) -> int:
        return len(self.data)

    @property
    def data_offset(self) -> int:
        return self.offset + PART_HEADER_SIZE


class Unread(NamedTuple):
    """A container that is cut off or damaged, or else compressed data, which may or may not hold shaders."""

    offset: int
    message: str
    is_compressed: bool = False

    @property
    def hint(self) -> str:
        if self.is_compressed:
            return "Unpack it, so that any shaders in it can be checked."
        return _CUT_HINT


@dataclass(frozen=True)
class Container:
    """A container whose parts all lie within it. `data` ends where the header says that the container ends."""

    data: bytes = field(repr=False)
    digest: bytes
    version: tuple[int, int]
    parts: tuple[Part, ...]
    trailing_bytes: int = 0
    # What lies unread anywhere in its file. Of several containers in a file, only the last has this.
    unread: tuple[Unread, ...] = ()

    def part(self, fourcc: str) -> Part | None:
        """The first part of that name."""
        return self._first_parts.get(fourcc)

    @cached_property
    def _first_parts(self) -> dict[str, Part]:
        return {part.fourcc: part for part in reversed(self.parts)}

    @property
    def table_end(self) -> int:
        """Where the header and its table of offsets end."""
        return _HEADER.size + 4 * len(self.parts)

    @cached_property
    def digest_state(self) -> DigestState:
        return digest_state(self.data)

    @property
    def is_fxc(self) -> bool:
        """Whether it holds shader model 4 or 5 bytecode in place of DXIL."""
        names = {part.fourcc for part in self.parts}
        return "DXIL" not in names and not names.isdisjoint(("SHDR", "SHEX"))

    @property
    def is_root_signature(self) -> bool:
        return {part.fourcc for part in self.parts} - {"PRIV"} == {"RTS0"}

    @property
    def is_side_data(self) -> bool:
        """Whether it is a shader's debug or reflection data, as opposed to a shader that lost its DXIL part."""
        names = {part.fourcc for part in self.parts}
        is_shader = self.is_fxc or not names.isdisjoint(("DXIL", "SFI0", "PSV0", "ISG1", "OSG1"))
        return not is_shader and not names.isdisjoint(("ILDB", "STAT", "SRCI", "PDBI"))


def read_container(data: bytes) -> Container:
    """Split a container into its parts. Bytes after its end are ignored."""
    if not MAGIC.startswith(data[:4]):
        raise DxilError(f"a container starts with {MAGIC!r}, but this starts with {data[:4]!r}", offset=0)
    if len(data) < _HEADER.size:
        raise _cut(data, f"inside the container's {_HEADER.size}-byte header")
    _, digest, major, minor, size, count = _HEADER.unpack_from(data)
    table_end = _HEADER.size + 4 * count
    if table_end > size:
        message = f"the header lists {count} parts, but gives the whole container only {size} bytes"
        raise DxilError(message, hint=_DAMAGE_HINT, offset=24)
    if count > MAX_PARTS:
        raise LimitError(f"the header lists {count} parts; the limit is {MAX_PARTS}", offset=28)
    if table_end > len(data):
        raise _cut(data, f"inside the table of parts; the header promises {size} bytes")
    offsets = struct.unpack_from(f"<{count}I", data, _HEADER.size)
    if size > len(data):
        raise _cut(data, f"{_describe_end(data, offsets)}; the header promises {size} bytes")
    body = data[:size]
    return Container(body, digest, (major, minor), _read_parts(body, offsets, table_end), len(data) - size)


def write_container(parts: Iterable[tuple[str, bytes]]) -> bytes:
    """An unsigned container of (fourcc, data) pairs."""
    chunks = [fourcc.encode("ascii") + struct.pack("<I", len(data)) + data for fourcc, data in parts]
    *offsets, size = accumulate(map(len, chunks), initial=_HEADER.size + 4 * len(chunks))
    header = _HEADER.pack(MAGIC, bytes(16), 1, 0, size, len(chunks))
    return b"".join([header, struct.pack(f"<{len(offsets)}I", *offsets), *chunks])


def _read_parts(data: bytes, offsets: tuple[int, ...], table_end: int) -> tuple[Part, ...]:
    parts = []
    # Parts may come in any order, but overlapping ones could multiply the file's size in memory.
    room = len(data) - table_end
    for index, offset in enumerate(offsets):
        if not table_end <= offset <= len(data) - PART_HEADER_SIZE:
            message = f"part {index} is said to start at byte {offset}, but parts lie from {table_end} to {len(data)}"
            raise DxilError(message, hint=_DAMAGE_HINT, offset=_HEADER.size + 4 * index)
        fourcc, size = _part_header(data, offset)
        start = offset + PART_HEADER_SIZE
        if size > len(data) - start:
            message = f"part {fourcc} claims {size} bytes, but the container ends {len(data) - start} bytes later"
            raise DxilError(message, hint=_DAMAGE_HINT, offset=offset + 4)
        room -= PART_HEADER_SIZE + size
        if room < 0:
            message = f"the parts overlap: with {fourcc} they add up to more than the container's {len(data)} bytes"
            raise DxilError(message, hint=_DAMAGE_HINT, offset=offset)
        parts.append(Part(fourcc, offset, data[start : start + size]))
    return tuple(parts)


def _part_header(data: bytes, offset: int) -> tuple[str, int]:
    name, size = struct.unpack_from("<4sI", data, offset)
    return "".join([chr(byte) if 32 <= byte < 127 else f"\\x{byte:02x}" for byte in name]), size


def _describe_end(data: bytes, offsets: tuple[int, ...]) -> str:
    for index, offset in enumerate(offsets):
        if offset + PART_HEADER_SIZE > len(data):
            return f"before part {index + 1} of {len(offsets)}"
        fourcc, size = _part_header(data, offset)
        present = len(data) - offset - PART_HEADER_SIZE
        if size > present:
            return f"inside part {fourcc}, after {present} of its {size} bytes"
    return "after the last part"


def _cut(data: bytes, where: str) -> DxilError:
    return DxilError(f"the file ends at byte {len(data)}, {where}", hint=_CUT_HINT, offset=len(data))
