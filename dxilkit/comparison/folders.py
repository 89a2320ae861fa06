"""Two folders of shaders, compared file by file."""

import os
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import PurePath
from typing import NamedTuple

from dxilkit.comparison.shaders import Comparison
from dxilkit.errors import DxilError, NotAShaderError
from dxilkit.loading.content import Content
from dxilkit.loading.discovery import find_files, is_named_as_shader
from dxilkit.loading.forms import find_shaders
from dxilkit.loading.inputs import read_input

SAME, CHANGED, ADDED, REMOVED, UNREADABLE = "same", "changed", "added", "removed", "unreadable"
_RANKS = (UNREADABLE, CHANGED, REMOVED, ADDED, SAME)


class FileChange(NamedTuple):
    """`path` is below both folders. `shader` counts from 0 in a file that holds several."""

    path: str
    shader: int | None
    status: str
    changes: int = 0
    lines: int = 0
    summary: str | None = None


class Folders:
    def __init__(self, before: str | os.PathLike[str], after: str | os.PathLike[str]) -> None:
        self.names = os.fspath(before), os.fspath(after)
        self._files = [_files_below(os.path.expanduser(name)) for name in self.names]
        paths = sorted(self._files[0].keys() | self._files[1].keys())
        self.rows = [row for path in paths for row in self._compare_file(path)]
        if not self.rows:
            raise DxilError(f"there is no shader in {self.names[0]} or {self.names[1]}")
        self.rows.sort(key=lambda row: (_RANKS.index(row.status), -row.lines, -row.changes))

    def shaders_at(self, path: str) -> list[list[Content]]:
        """Those of each side, without PDBs and reflection files."""
        return [_shaders_in(files[path]) if path in files else [] for files in self._files]

    def _compare_file(self, path: str) -> Iterator[FileChange]:
        try:
            old, new = self.shaders_at(path)
            for number, pair in enumerate(zip_longest(old, new)):
                yield _compare(path, number if max(len(old), len(new)) > 1 else None, *pair)
        except DxilError as error:
            yield FileChange(path, None, UNREADABLE, summary=error.message)
        except OSError as error:
            yield FileChange(path, None, UNREADABLE, summary=error.strerror)


def _files_below(folder: str) -> dict[str, str]:
    return {PurePath(os.path.relpath(path, folder)).as_posix(): path for path in find_files(folder)}


def _shaders_in(path: str) -> list[Content]:
    if not os.path.isfile(path):
        raise DxilError(f"{path} is no regular file, or a folder that was not entered")
    try:
        found = find_shaders(read_input(path)[1])
    except NotAShaderError:
        if is_named_as_shader(path):
            raise
        return []
    contents = (Content(path, each, warns=False) for each in found)
    return [content for content in contents if not content.is_side_data]


def _compare(path: str, number: int | None, before: Content | None, after: Content | None) -> FileChange:
    if before is None or after is None:
        return FileChange(path, number, ADDED if before is None else REMOVED)
    if before.container and after.container and before.container.data == after.container.data:
        return FileChange(path, number, SAME)
    comparison = Comparison(before, after)
    if not comparison.changes:
        return FileChange(path, number, SAME)
    changes = comparison.changes
    return FileChange(path, number, CHANGED, len(changes), comparison.changed_lines, changes[0].summary)
