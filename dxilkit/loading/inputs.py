"""Getting the bytes of a path, a buffer or an open file."""

import os
from pathlib import Path
from typing import IO, Any, TypeAlias

from dxilkit.common.limits import MAX_FILE_BYTES
from dxilkit.errors import DxilError, LimitError

ShaderInput: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]
_CHUNK_BYTES = 1 << 20


def read_input(source: ShaderInput) -> tuple[str, bytes]:
    """A name to show, which may be "", and the bytes. No file stays open."""
    if isinstance(source, bytes | bytearray | memoryview):
        _check_size(len(source))
        return "", bytes(source)
    if isinstance(source, str | os.PathLike):
        return _read_path(source)
    if not hasattr(source, "read"):
        raise TypeError(f"expected a path, bytes or a binary file, not {type(source).__name__}")
    name = getattr(source, "name", "")
    return Path(name).name if isinstance(name, str) else "", _read_stream(source)


def _read_path(source: str | os.PathLike[str]) -> tuple[str, bytes]:
    if isinstance(source, str) and any(character in source for character in "\n\0") and not os.path.exists(source):
        raise DxilError(
            "a str is taken as a path, but this one has a line break or a NUL in it",
            hint="For IR text use dxilkit.parse(text). For a Windows path use a raw string: r'C:\\new\\a.dxil'.",
        )
    path = Path(os.path.expanduser(source))
    if path.is_dir():
        raise DxilError(f"{path} is a folder", hint="dxilkit.scan(folder) reads every shader in it.")
    with path.open("rb") as file:
        _check_size(os.fstat(file.fileno()).st_size)
        return path.name, _read_stream(file)


def _read_stream(file: IO[Any]) -> bytes:
    chunks, size = [], 0
    try:
        while chunk := file.read(_CHUNK_BYTES):
            chunks.append(chunk.encode("utf-8", "backslashreplace") if isinstance(chunk, str) else chunk)
            size += len(chunks[-1])
            _check_size(size)
    except UnicodeDecodeError as error:
        raise DxilError("the file was opened as text, and is not", hint="Open it with mode 'rb'.") from error
    return b"".join(chunks)


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise LimitError(f"the input has {size:,} bytes or more; the limit is {MAX_FILE_BYTES:,}")
