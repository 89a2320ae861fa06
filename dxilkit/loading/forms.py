"""Which shaders some bytes hold."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from dxilkit.container.file import MAGIC, Container, Unread, read_container
from dxilkit.container.pdb import is_pdb, pdb_shader_hash, read_pdb
from dxilkit.container.program import is_program_part, read_program_part
from dxilkit.errors import DxilError
from dxilkit.loading import arrays
from dxilkit.loading.embedded import embedded_containers
from dxilkit.loading.foreign import describe_foreign
from dxilkit.loading.text import decode_text, ir_blocks

_BITCODE_MAGIC = b"BC\xc0\xde"
_WRAPPED_BITCODE_MAGIC = b"\xde\xc0\x17\x0b"
_PART_FORMS = {b"STAT": "reflection", b"ILDB": "debug part"}


@dataclass(frozen=True)
class Found:
    """One shader, not yet read: a container, bitcode or IR text.

    `place` tells it from others in the same file.
    """

    form: str
    payload: Container | bytes | str
    place: str = ""
    lines_before: int = 0
    pdb_hash: bytes | None = None

    @property
    def unread(self) -> tuple[Unread, ...]:
        return self.payload.unread if isinstance(self.payload, Container) else ()

    def with_unread(self, unread: Iterable[Unread]) -> "Found":
        if not isinstance(self.payload, Container):
            return self
        return replace(self, payload=replace(self.payload, unread=tuple(unread)))


def find_shaders(data: bytes) -> list[Found]:
    """Never empty: with no shader there is a `DxilError` that says what the data is."""
    if found := _in_binary(data):
        return found
    text = decode_text(data)
    if text is not None and (found := in_text(text)):
        return found
    found, unread = _embedded(data)
    if not found:
        raise describe_foreign(data, text, unread)
    return _with_unread(found, unread)


def in_text(text: str) -> list[Found]:
    # A header from `dxc -Fh` has the listing too, but only the array has every part.
    if found := _in_arrays(text):
        return found
    blocks = ir_blocks(text)
    return [
        Found("IR text", block, f"line {start + 1}" if len(blocks) > 1 else "", lines_before=start)
        for start, block in blocks
    ]


def part_start(data: bytes) -> int | None:
    """Where the program starts, if the data is one part of a container. Its name and size may stand before it."""
    start = 8 if data[:4] in (b"DXIL", b"ILDB", b"STAT") else 0
    return start if is_program_part(data[start : start + 12]) and b"\0" in data[start : start + 8] else None


def _in_binary(data: bytes) -> list[Found]:
    if data and MAGIC.startswith(data[:4]) and (len(data) < 32 or decode_text(data) is None):
        container = read_container(data)
        others, unread = _embedded(data) if container.trailing_bytes else ([], [])
        first = Found("container", container)
        others = [each for each in others if each.place != "byte 0"]
        return _with_unread([replace(first, place="byte 0"), *others] if others else [first], unread)
    if is_pdb(data):
        return [Found("PDB", read_container(read_pdb(data)), pdb_hash=pdb_shader_hash(data))]
    if data.startswith(_BITCODE_MAGIC):
        return [Found("bitcode", data)]
    if data.startswith(_WRAPPED_BITCODE_MAGIC):
        return [Found("bitcode", _unwrap(data))]
    if (start := part_start(data)) is not None:
        return [Found(_PART_FORMS.get(data[:4], "DXIL part"), read_program_part(data[start:], start).bitcode)]
    return []


def _unwrap(data: bytes) -> bytes:
    start, size = (int.from_bytes(data[at : at + 4], "little") for at in (8, 12))
    if len(data) < max(16, start + size):
        raise DxilError(f"the file ends at byte {len(data)}, before the bitcode that its wrapper promises")
    return data[start : start + size]


def _embedded(data: bytes) -> tuple[list[Found], list[Unread]]:
    containers, unread = embedded_containers(data)
    if not containers and unread and not unread[0].is_compressed:
        raise DxilError(unread[0].message, hint=unread[0].hint)
    return [Found("container", container, f"byte {start}") for start, container in containers.items()], unread


def _with_unread(found: list[Found], unread: list[Unread]) -> list[Found]:
    return [*found[:-1], found[-1].with_unread(unread)] if found else []


def _in_arrays(text: str) -> list[Found]:
    found: list[Found] = []
    unread: list[Unread] = []
    for array in arrays.byte_arrays(text):
        try:
            own = _in_binary(array.data)
            own, passed_over = (own, list(own[-1].unread)) if own else _embedded(array.data)
        except DxilError as error:
            raise arrays.inside(array, error) from error
        name = array.name or f"line {array.line}"
        found += [replace(each.with_unread(()), place=f"{name}, {each.place}" if each.place else name) for each in own]
        unread += [each._replace(message=f"{array.where}, {each.message}") for each in passed_over]
    return _with_unread(found, unread)
