"""Which shaders some bytes hold."""

from dataclasses import dataclass, replace

from dxilkit.container.file import MAGIC, Container, read_container
from dxilkit.container.pdb import is_pdb, pdb_shader_hash, read_pdb
from dxilkit.container.program import is_program_part, read_program_part
from dxilkit.errors import DxilError
from dxilkit.loading import arrays
from dxilkit.loading.embedded import embedded_containers
from dxilkit.loading.foreign import describe_foreign
from dxilkit.loading.text import decode_text, ir_blocks

_BITCODE_MAGIC = b"BC\xc0\xde"
_WRAPPED_BITCODE_MAGIC = b"\xde\xc0\x17\x0b"


@dataclass(frozen=True)
class Found:
    """One shader, not yet read: a container, bitcode or IR text.

    `place` tells it from others in the same file. `is_embedded` means that the file is something else.
    """

    form: str
    payload: Container | bytes | str
    place: str = ""
    is_embedded: bool = False
    lines_before: int = 0
    pdb_hash: bytes | None = None


def find_shaders(data: bytes) -> list[Found]:
    """Never empty: with no shader there is a `DxilError` that says what the data is."""
    found = _in_binary(data)
    text = None if found else decode_text(data)
    if text is not None:
        found = in_text(text)
    found = found or _embedded(data)
    if not found:
        raise describe_foreign(data, text)
    return found


def in_text(text: str) -> list[Found]:
    # A header from `dxc -Fh` has the listing too, but only the array has every part.
    found = [shader for array in arrays.byte_arrays(text) for shader in _in_array(array)]
    blocks = [] if found else ir_blocks(text)
    return found or [
        Found("IR text", block, f"line {start + 1}" if len(blocks) > 1 else "", lines_before=start)
        for start, block in blocks
    ]


def _in_binary(data: bytes) -> list[Found]:
    if data and MAGIC.startswith(data[:4]) and (len(data) < 32 or decode_text(data) is None):
        container = read_container(data)
        several = _embedded(data) if container.trailing_bytes else []
        return several if len(several) > 1 else [Found("container", container)]
    if is_pdb(data):
        return [Found("PDB", read_container(read_pdb(data)), pdb_hash=pdb_shader_hash(data))]
    if data.startswith(_BITCODE_MAGIC):
        return [Found("bitcode", data)]
    if data.startswith(_WRAPPED_BITCODE_MAGIC):
        return [Found("bitcode", _unwrap(data))]
    # The part may have been cut out together with its name and size.
    start = 8 if data[:4] in (b"DXIL", b"ILDB", b"STAT") else 0
    if is_program_part(data[start : start + 12]) and b"\0" in data[start : start + 8]:
        return [Found("DXIL part", read_program_part(data[start:], start).bitcode)]
    return []


def _unwrap(data: bytes) -> bytes:
    start, size = (int.from_bytes(data[at : at + 4], "little") for at in (8, 12))
    if len(data) < max(16, start + size):
        raise DxilError(f"the file ends at byte {len(data)}, before the bitcode that its wrapper promises")
    return data[start : start + size]


def _embedded(data: bytes) -> list[Found]:
    return [Found("container", container, f"byte {start}", True) for start, container in embedded_containers(data)]


def _in_array(array: arrays.ByteArray) -> list[Found]:
    try:
        found = _in_binary(array.data) or _embedded(array.data)
    except DxilError as error:
        raise arrays.inside(array, error) from error
    name = array.name or f"line {array.line}"
    return [replace(shader, place=f"{name}, {shader.place}" if shader.place else name) for shader in found]
