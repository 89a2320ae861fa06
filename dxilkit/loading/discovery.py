"""Which files some folders, patterns and names stand for."""

import errno
import glob
import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from functools import cache
from itertools import takewhile
from pathlib import PurePath
from typing import TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]
Targets: TypeAlias = PathLike | Iterable[PathLike]
_VERSION_CONTROL = (".git", ".hg", ".svn")
_SHADER_SUFFIXES = (".dxil", ".cso", ".dxbc", ".dxo", ".bc", ".ll")
_SEPARATOR = f"[{re.escape(os.sep)}/]"
_ANY_DEPTH = re.compile(rf"(?:^|(?<={_SEPARATOR}))\*\*(?:{_SEPARATOR}|$)")


def find_files(targets: Targets, exclude: Targets = ()) -> list[str]:
    """Each file once, in a stable order.

    What cannot be entered or found stays in, so that the caller mentions it: a folder that cannot be listed, a link
    to a folder, and a missing name in a list.
    """
    unwanted = [_with_slashes(os.path.expanduser(pattern)) for pattern in _as_list(exclude)]
    real_folder = cache(os.path.realpath)
    found: dict[tuple[str, str], str] = {}
    for target in map(os.path.expanduser, _as_list(targets)):
        # A name that exists is taken as it is, even with brackets in it.
        matches = [target] if os.path.lexists(target) else sorted(_matches(target))
        if not matches and isinstance(targets, str | os.PathLike):
            raise FileNotFoundError(errno.ENOENT, "No such file or folder, and no match as a pattern", target)
        for match in matches or [target]:
            for path in _files_in(match) if os.path.isdir(match) else [match]:
                if not any(_is_excluded(path, target, pattern) for pattern in unwanted):
                    folder, name = os.path.split(path)
                    found.setdefault((real_folder(folder), name), path)
    return list(found.values())


def is_named_as_shader(path: str) -> bool:
    """An empty or foreign file with such a name is a broken build, and must not be skipped."""
    return path.lower().endswith(_SHADER_SUFFIXES)


def _as_list(targets: Targets) -> list[str]:
    return [os.fspath(each) for each in ([targets] if isinstance(targets, str | os.PathLike) else targets)]


def _matches(pattern: str) -> Iterator[str]:
    """As `glob`, whose own `**` goes round a loop of links until the path is too long."""
    any_depth = _ANY_DEPTH.search(pattern)
    if any_depth is None:
        yield from glob.glob(pattern)
        return
    before, after = pattern[: any_depth.start()], pattern[any_depth.end() :]
    for top in glob.glob(before) if before else [""]:
        for folder, entries in _walk(top, follow_links=True):
            if entries is None or not after:
                yield folder or os.curdir
            else:
                yield from _matches(os.path.join(glob.escape(folder), after))


def _files_in(top: str) -> Iterator[str]:
    for folder, entries in _walk(top, follow_links=False):
        yield from [folder] if entries is None else (os.path.join(folder, name) for name in entries)


def _walk(top: str, follow_links: bool) -> Iterator[tuple[str, list[str] | None]]:
    """Each folder once, with the names of its files, or with None if it was not entered."""
    # A link to a folder above the top is a loop too.
    seen = {str(parent) for parent in PurePath(os.path.realpath(top)).parents}
    waiting = deque([top])
    while waiting:
        folder = waiting.popleft()
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        is_entered = folder == top or follow_links or not os.path.islink(folder)
        listed = next(os.walk(folder or os.curdir), None) if is_entered else None
        yield folder, sorted(listed[2]) if listed else None
        for name in sorted(set(listed[1] if listed else ()).difference(_VERSION_CONTROL), reverse=True):
            inner = os.path.join(folder, name)
            # Links wait until last, so that a folder goes by its real name if it has one here.
            if os.path.islink(inner):
                waiting.append(inner)
            else:
                waiting.appendleft(inner)


def _is_excluded(path: str, target: str, pattern: str) -> bool:
    """The pattern may name the file or a folder of it: from the start of its path, or anywhere below the target."""
    parts = PurePath(path).parts
    shared = takewhile(lambda pair: pair[0] == pair[1], zip(parts, PurePath(target).parts, strict=False))
    below = "/".join(parts if path == target else parts[len(list(shared)) :])
    whole = (_with_slashes(path), _with_slashes(os.path.abspath(path)))
    return any(
        fnmatch(f"/{below}/", f"*/{form}/*") or any(fnmatch(f"{each}/", f"{form}/*") for each in whole)
        for form in (pattern, pattern.replace("**/", ""))
    )


def _with_slashes(path: str) -> str:
    return PurePath(path).as_posix()
