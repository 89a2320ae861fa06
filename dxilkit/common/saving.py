"""Writing a user's file."""

import errno
import os
import shutil
from pathlib import Path


def write_new(path: str | os.PathLike[str], data: bytes | str, *, overwrite: bool = False) -> None:
    """Write all of the file or none of it. Text is written as UTF-8. A file that exists is replaced only on request."""
    payload = data.encode("utf-8", "backslashreplace") if isinstance(data, str) else data
    target = Path(os.path.expanduser(path))
    if not overwrite:
        refuse_existing(target)
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        # A device or a pipe must not be replaced, and a folder or a read-only file gives its own error.
        target.write_bytes(payload)
        return
    try:
        _replace(Path(os.path.realpath(target)), payload, overwrite)
    except OSError as error:
        # The error would name the draft, which the caller never heard of.
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error


def refuse_existing(path: str | os.PathLike[str]) -> None:
    """To fail before long work, and not after it."""
    if os.path.lexists(path):
        raise FileExistsError(errno.EEXIST, "The file exists; pass overwrite=True to replace it", os.fspath(path))


def _replace(target: Path, payload: bytes, overwrite: bool) -> None:
    draft = target.with_name(f".dxilkit-{os.urandom(4).hex()}.tmp")
    try:
        draft.write_bytes(payload)
        if overwrite and target.exists():
            shutil.copymode(target, draft)
        else:
            # Claims the name, in case another program took it meanwhile.
            target.touch(exist_ok=overwrite)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
