"""Which files a scan covers, and which of them are copies of each other."""

import errno
import glob
import hashlib
import os
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from dxilkit.common.limits import MAX_FILE_BYTES

PathLike: TypeAlias = str | os.PathLike[str]
Targets: TypeAlias = PathLike | Iterable[PathLike]
_VERSION_CONTROL = (".git", ".hg", ".svn")


def find_files(targets: Targets) -> list[str]:
    """Each file once, in a stable order. A missing one in a list stays in, to become an error row."""
    if isinstance(targets, str | os.PathLike):
        target = os.fspath(targets)
        found = list(_expand(target))
        if found == [target] and not os.path.lexists(target):
            raise FileNotFoundError(errno.ENOENT, "No such file or folder, and no match as a pattern", target)
        return found
    return list(dict.fromkeys(path for target in targets for path in _expand(os.fspath(target))))


def _expand(target: str) -> Iterator[str]:
    expanded = os.path.expanduser(target)
    # A name that exists is taken as it is, even with brackets in it.
    matches = [expanded] if os.path.lexists(expanded) else sorted(glob.glob(expanded, recursive=True))
    paths = (path for match in matches for path in (_walk(match) if os.path.isdir(match) else [match]))
    yield from dict.fromkeys(paths) if matches else [target]


def _walk(top: str) -> list[str]:
    """A folder that cannot be listed is given as a file, so that it becomes an error row."""
    found: list[str] = []
    errors: list[OSError] = []
    for folder, folders, names in os.walk(top, onerror=errors.append):
        folders[:] = sorted(name for name in folders if name not in _VERSION_CONTROL)
        found += [os.path.join(folder, name) for name in sorted(names)]
    return found + [error.filename for error in errors]


def first_copies(paths: list[str]) -> list[int]:
    """For each file, the index of the first with the same bytes. Only files of equal size are read."""
    by_size: dict[int, list[int]] = defaultdict(list)
    for index, path in enumerate(paths):
        if (size := _size(path)) is not None:
            by_size[size].append(index)
    firsts = list(range(len(paths)))
    for group in by_size.values():
        seen: dict[bytes, int] = {}
        for index in group if len(group) > 1 else ():
            if digest := _digest(paths[index]):
                firsts[index] = seen.setdefault(digest, index)
    return firsts


def _size(path: str) -> int | None:
    """None for what a worker will refuse, and explain."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE_BYTES else None


def _digest(path: str) -> bytes | None:
    try:
        with open(path, "rb", buffering=0) as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError:
        return None
