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
        message = "The file exists; pass overwrite=True to replace it"
        raise FileExistsError(errno.EEXIST, message, os.fspath(path)) from None
