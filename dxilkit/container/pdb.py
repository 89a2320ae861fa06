"""Shader PDBs: an MSF 7.0 file whose sixth stream is a container."""

import struct

from dxilkit.errors import DxilError, NotAShaderError

_MAGIC = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0"
_SUPERBLOCK = struct.Struct("<32s6I")
_INFO_STREAM = 1
_CONTAINER_STREAM = 5
_ABSENT_STREAM = 0xFFFFFFFF
_DAMAGE_HINT = "The PDB is damaged or cut short. Copy or build it again."


def is_pdb(data: bytes) -> bool:
    return data.startswith(_MAGIC)


def read_pdb(data: bytes) -> bytes:
    """The container inside a shader PDB."""
    stream = _Streams(data).read(_CONTAINER_STREAM)
    if not stream.startswith(b"DXBC"):
        raise NotAShaderError(
            "this PDB holds no shader container; it is probably that of a CPU program",
            hint="`dxc -Zi -Fd name.pdb` writes a shader PDB.",
        )
    return stream


def pdb_shader_hash(data: bytes) -> bytes | None:
    """The hash of the shader that the PDB belongs to, as in that shader's HASH part."""
    info = _Streams(data).read(_INFO_STREAM)
    return info[12:28] if len(info) >= 28 else None


class _Streams:
    def __init__(self, data: bytes) -> None:
        if not is_pdb(data) or len(data) < _SUPERBLOCK.size:
            raise DxilError("the file does not start with a whole PDB header", hint=_DAMAGE_HINT, offset=0)
        self._data = data
        _, block_size, _, _, directory_size, _, map_block = _SUPERBLOCK.unpack_from(data)
        self._block_size: int = block_size
        if self._block_size < 512 or self._block_size.bit_count() != 1:
            raise DxilError(f"a PDB cannot have blocks of {self._block_size} bytes", hint=_DAMAGE_HINT, offset=32)
        blocks = _words(data, map_block * self._block_size, self._block_count(directory_size), "block map")
        self._directory = self._join(blocks, directory_size, "directory")
        (count,) = _words(self._directory, 0, 1, "directory")
        self._sizes = [0 if size == _ABSENT_STREAM else size for size in _words(self._directory, 4, count, "directory")]

    def read(self, index: int) -> bytes:
        if index >= len(self._sizes):
            return b""
        start = 4 * (1 + len(self._sizes) + sum(map(self._block_count, self._sizes[:index])))
        size = self._sizes[index]
        return self._join(_words(self._directory, start, self._block_count(size), "directory"), size, f"stream {index}")

    def _block_count(self, size: int) -> int:
        return -(-size // self._block_size)

    def _join(self, blocks: tuple[int, ...], size: int, what: str) -> bytes:
        if size <= len(self._data):
            pieces = []
            for position, block in zip(range(0, size, self._block_size), blocks, strict=True):
                start = block * self._block_size
                pieces.append(self._data[start : start + min(self._block_size, size - position)])
            if len(joined := b"".join(pieces)) == size:
                return joined
        message = f"the PDB ends at byte {len(self._data)}, before the end of its {what} ({size} bytes)"
        raise DxilError(message, hint=_DAMAGE_HINT, offset=len(self._data))


def _words(data: bytes, start: int, count: int, what: str) -> tuple[int, ...]:
    if start + 4 * count > len(data):
        raise DxilError(f"the PDB ends inside its {what}", hint=_DAMAGE_HINT)
    return struct.unpack_from(f"<{count}I", data, start)
