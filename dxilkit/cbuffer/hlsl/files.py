"""Source files, found as Windows finds them."""

import os
from collections.abc import Iterable
from pathlib import Path

from dxilkit.common.decoding import decode_file
from dxilkit.errors import LimitError

_MAX_SOURCE_BYTES = 16 << 20


def read_source(path: Path) -> str:
    """The text of an HLSL file or a C++ header."""
    if path.stat().st_size > _MAX_SOURCE_BYTES:
        raise LimitError(f"{path} is larger than {_MAX_SOURCE_BYTES >> 20} MB, too large for a source file")
    return decode_file(path.read_bytes())


def find_include(name: str, folders: Iterable[str | Path]) -> Path | None:
    """The file of that name in the first folder that has one."""
    return next(filter(None, (in_any_case(Path(folder, name.replace("\\", "/"))) for folder in folders)), None)


def in_any_case(path: Path) -> Path | None:
    """The file at this path, whatever its letter case. Devices and pipes are no files: reading them may never end."""
    found = Path()
    for part in path.parts:
        if not os.path.exists(found / part):
            part = next((name for name in _names_in(found) if name.lower() == part.lower()), part)
        found /= part
    return found if os.path.isfile(found) else None


def _names_in(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (OSError, ValueError):
        return []
