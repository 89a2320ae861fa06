"""Which of a scan's files are copies of each other."""

import hashlib
import os
import stat
from collections import defaultdict

from dxilkit.common.limits import MAX_FILE_BYTES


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
