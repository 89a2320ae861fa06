"""The header that wraps bitcode in the DXIL, STAT and ILDB parts."""

import struct
from dataclasses import dataclass, field

from dxilkit.errors import DxilError

_HEADER = struct.Struct("<II4sIII")
# The bitcode's offset counts from the "DXIL" magic.
_MAGIC_OFFSET = 8
# The profile prefix of each shader kind, by its number. Ray tracing and node shaders exist only in libraries.
_STAGES = (
    *("ps", "vs", "gs", "hs", "ds", "cs", "lib"),
    *("raygeneration", "intersection", "anyhit", "closesthit", "miss", "callable"),
    *("ms", "as", "node"),
)


@dataclass(frozen=True)
class ProgramPart:
    """A module and its header. `stage` is None for an unknown `kind`; `bitcode_offset` counts from the part's data."""

    stage: str | None
    kind: int
    shader_model: tuple[int, int]
    dxil_version: tuple[int, int]
    size_in_words: int
    bitcode_offset: int
    bitcode: bytes = field(repr=False)


def is_program_part(data: bytes) -> bool:
    """Whether the data starts with a program header. FXC's STAT part does not."""
    return data[_MAGIC_OFFSET : _MAGIC_OFFSET + 4] == b"DXIL"


def read_program_part(data: bytes, offset: int = 0) -> ProgramPart:
    """Read a part's data; `offset` is where that lies in the file, for errors."""
    hint = "The part is damaged or cut short. Copy or build the shader again."
    if len(data) < _HEADER.size:
        message = f"the program ends after {len(data)} bytes, inside its {_HEADER.size}-byte header"
        raise DxilError(message, hint=hint, offset=offset + len(data))
    version, words, magic, dxil_version, start, size = _HEADER.unpack_from(data)
    if magic != b"DXIL":
        message = f"the program header has {magic!r} where it needs b'DXIL'"
        raise DxilError(message, hint=hint, offset=offset + _MAGIC_OFFSET)
    start += _MAGIC_OFFSET
    if start + size > len(data):
        message = f"the program ends after {len(data)} bytes, but its header puts bitcode at {start} to {start + size}"
        raise DxilError(message, hint=hint, offset=offset + len(data))
    kind = version >> 16
    return ProgramPart(
        stage=_STAGES[kind] if kind < len(_STAGES) else None,
        kind=kind,
        shader_model=(version >> 4 & 0xF, version & 0xF),
        dxil_version=(dxil_version >> 8, dxil_version & 0xFF),
        size_in_words=words,
        bitcode_offset=start,
        bitcode=data[start : start + size],
    )


def write_program_part(
    stage: str, shader_model: tuple[int, int], dxil_version: tuple[int, int], bitcode: bytes
) -> bytes:
    padded = bitcode + bytes(-len(bitcode) % 4)
    version = _STAGES.index(stage) << 16 | (shader_model[0] & 0xF) << 4 | shader_model[1] & 0xF
    words = (_HEADER.size + len(padded)) // 4
    dxil = (dxil_version[0] & 0xFF) << 8 | dxil_version[1] & 0xFF
    return _HEADER.pack(version, words, b"DXIL", dxil, _HEADER.size - _MAGIC_OFFSET, len(bitcode)) + padded
