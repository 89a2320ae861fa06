"""The folder that the compiler runs in.

A debug build records its command line and the name of every source, so those must be relative. The source may be a
str, with no file to name. So the files that it could include are copied beside it, laid out as they are on disk, and
the compiler then picks among them in its own order.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from dxilkit.common.saving import write_new

_PATH_OPTION = re.compile(r"[-/](I|F(?:re|rs|sh|[cdeh])|setrootsignature|setprivate)(.*)")
# The group is empty where a macro gives the name.
_INCLUDE = re.compile(rb"""(?:\#[ \t]*+include|__has_include[ \t]*+\()[ \t]*+(?:["<]([^">\r\n]++))?""")


class Workspace:
    """`folder` stands in for `home`, the folder of the source."""

    def __init__(self, scratch: Path, home: Path) -> None:
        self._scratch, self._home = scratch, home
        # As deep as the real folders, so that `..` stays inside.
        self.folder = scratch.joinpath(*"_" * max(len(home.parts), len(Path.cwd().parts)))
        self.folder.mkdir(parents=True)
        self._outputs: list[str] = []

    def prepare(self, name: str, source: bytes, args: Sequence[str]) -> list[str]:
        """Put the source and what it needs in place. Gives `args` as they must be from `folder`."""
        (self.folder / name).write_bytes(source)
        arguments: list[str] = []
        include_folders = []
        remaining = iter(args)
        for argument in remaining:
            option = _PATH_OPTION.fullmatch(argument)
            path = (option[2] or next(remaining, "")) if option else ""
            if not option or not path:
                arguments.append(argument)
            elif option[1].startswith("F"):
                arguments += [f"-{option[1]}", self._output(path)]
            else:
                path = self._from_home(path)
                arguments += [f"-{option[1]}", path]
                if option[1] == "I":
                    include_folders.append(path)
                else:
                    self._copy(path)
        if not self._copy_includes(source, include_folders):
            real = [os.path.normpath(self._home / folder) for folder in (os.curdir, *include_folders)]
            return [*(word for folder in real for word in ("-I", folder)), *arguments]
        return [*arguments, "-I", os.curdir]

    def deliver(self) -> None:
        """Move what `-Fd` and its like wrote to where the caller asked for it."""
        for output in self._outputs:
            written = self.folder / output
            for file in written.iterdir() if written.is_dir() else [written]:
                # A folder for PDBs may also be one that includes were copied to.
                if file.is_file() and (file == written or file.suffix == ".pdb"):
                    write_new(output if file == written else Path(output, file.name), file.read_bytes(), overwrite=True)

    def _output(self, path: str) -> str:
        if self._stand_in(path) is None:
            return os.path.join(os.getcwd(), path)
        # With a closing separator, which tells -Fd that the path is a folder, this is the path itself.
        os.makedirs(self.folder / os.path.dirname(path), exist_ok=True)
        self._outputs.append(path)
        return path

    def _from_home(self, path: str) -> str:
        whole = Path(os.path.abspath(path))
        is_near = whole.is_relative_to(self._home) or (not os.path.isabs(path) and whole.anchor == self._home.anchor)
        return os.path.relpath(whole, self._home) if is_near else str(whole)

    def _stand_in(self, path: str) -> Path | None:
        """None for an absolute path, which the compiler finds by itself."""
        place = Path(os.path.normpath(self.folder / path))
        return place if place.is_relative_to(self._scratch) else None

    def _copy(self, path: str) -> bytes:
        real, place = self._home / path, self._stand_in(path)
        if not os.path.isfile(real) or (place is None and not os.path.isabs(path)):
            return b""
        data = real.read_bytes()
        if place is not None and not place.exists():
            place.parent.mkdir(parents=True, exist_ok=True)
            place.write_bytes(data)
        return data

    def _copy_includes(self, source: bytes, include_folders: list[str]) -> bool:
        """Try every included name in every folder that has a source. False if a macro hides some name."""
        folders, names = {"", *include_folders}, _included_names(source)
        tried: set[str] = set()
        while untried := {os.path.normpath(os.path.join(folder, name)) for folder in folders for name in names} - tried:
            tried |= untried
            for path in untried:
                if data := self._copy(path):
                    folders.add(os.path.dirname(path))
                    names |= _included_names(data)
        return "" not in names


def _included_names(source: bytes) -> set[str]:
    # Without its zero bytes, the ASCII of a UTF-16 file can be searched too.
    return {name.decode("utf-8", "replace").replace("\\", "/") for name in _INCLUDE.findall(source.replace(b"\0", b""))}
