"""Comparing two shaders, and fitting several into one pipeline."""

import os
from collections.abc import Iterable
from itertools import takewhile
from pathlib import PurePath
from typing import TYPE_CHECKING, overload

from dxilkit.api.opening import as_shader
from dxilkit.errors import DxilError
from dxilkit.loading.inputs import ShaderInput
from dxilkit.shader import Shader, content_of

if TYPE_CHECKING:
    from dxilkit.views.comparison.diff import Diff
    from dxilkit.views.comparison.folders import FolderDiff
    from dxilkit.views.comparison.link import Link


@overload
def diff(a: Shader | bytes, b: Shader | ShaderInput) -> "Diff": ...
@overload
def diff(a: ShaderInput, b: Shader | ShaderInput) -> "Diff | FolderDiff": ...
def diff(a: Shader | ShaderInput, b: Shader | ShaderInput) -> "Diff | FolderDiff":
    """Compare two shaders, or two folders of them file by file.

    Value numbers and names, debug information, and the order of metadata and declarations do not count.
    """
    from dxilkit.comparison.folders import Folders
    from dxilkit.comparison.shaders import Comparison
    from dxilkit.views.comparison.diff import Diff
    from dxilkit.views.comparison.folders import FolderDiff

    paths = [os.fspath(each) for each in (a, b) if isinstance(each, str | os.PathLike)]
    folders = [path for path in paths if os.path.isdir(os.path.expanduser(path))]
    if len(folders) == 2:
        return FolderDiff(Folders(*folders))
    if folders:
        raise DxilError(f"{folders[0]} is a folder, and can only be compared with another folder")
    before, after = content_of(as_shader(a)), content_of(as_shader(b))
    return Diff(Comparison(before, after), _told_apart(before.name, after.name, paths))


def _told_apart(before: str, after: str, paths: list[str]) -> tuple[str, str]:
    """Two files of one name go by their paths, from the first folder in which those differ."""
    if before != after or not before:
        return before or "before", after or "after"
    parts = [PurePath(os.path.abspath(path)).parts for path in paths]
    if len(parts) < 2 or parts[0] == parts[1]:
        return f"{before} (before)", f"{after} (after)"
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(*parts, strict=False))))
    return str(PurePath(*parts[0][shared:])), str(PurePath(*parts[1][shared:]))


def link(
    *shaders: Shader | ShaderInput,
    root_signature: Shader | ShaderInput | None = None,
    fail_on: str | Iterable[str] = (),
    ignore: str | Iterable[str] = (),
) -> "Link":
    """Check that stages, in any order, or libraries fit one pipeline by the rules of Direct3D 12.

    `root_signature` is a container that has one; without it, those that the shaders embed are used. With it, a
    single shader of any kind is enough, and a library is enough alone. `fail_on` and `ignore` have rule ids, or
    patterns such as "Link.Root*".
    """
    from dxilkit.comparison.link.pipeline import link_pipeline
    from dxilkit.comparison.link.problem import AREA_OF_RULE
    from dxilkit.validation.policy import read_policy
    from dxilkit.views.comparison.link import Link

    policy = read_policy(fail_on, ignore, AREA_OF_RULE)
    carrier = None if root_signature is None else content_of(as_shader(root_signature))
    return Link(link_pipeline([content_of(as_shader(shader)) for shader in shaders], carrier, policy))
