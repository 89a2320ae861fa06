"""Writing a user's file."""

import errno
import os
from pathlib import Path


def write_new(path: str | os.PathLike[str], data: bytes | str, *, overwrite: bool = False) -> None:
    """Text is written as UTF-8. A file that exists is replaced only on request."""
    payload = data.encode("utf-8", "backslashreplace") if isinstance(data, str) else data
    try:
        with Path(os.path.expanduser(path)).open("wb" if overwrite else "xb") as file:
            file.write(payload)
    except FileExistsError:
        raise _exists(path) from None


def refuse_existing(path: str | os.PathLike[str]) -> None:
    """To fail before long work, and not after it."""
    if os.path.lexists(path):
        raise _exists(path)


def _exists(path: str | os.PathLike[str]) -> FileExistsError:
    return FileExistsError(errno.EEXIST, "The file exists; pass overwrite=True to replace it", os.fspath(path))
