"""Finding an HLSL compiler."""

import os
import platform
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from dxilkit.errors import DxilError

_NAMES = ("dxc", "clang-dxc")
_HOW_TO_GET_ONE = (
    "dxc comes with the Windows SDK and the Vulkan SDK, and on its own from "
    "https://github.com/microsoft/DirectXShaderCompiler/releases. Put it on PATH, or set DXILKIT_DXC to its path. "
    "dxilkit.sample() and dxilkit.layout() need no compiler."
)


def find_compiler(given: str | os.PathLike[str] | None = None) -> str:
    """The given one, else `DXILKIT_DXC`'s, else the first on PATH, in the Windows SDK or in the Vulkan SDK."""
    # Explorer's "Copy as path" adds quotes.
    chosen = os.fspath(given) if given else os.environ.get("DXILKIT_DXC", "").strip().strip('"')
    if chosen:
        found = _in_folders([chosen]) if os.path.isdir(chosen) else shutil.which(os.path.expanduser(chosen))
        if found is None:
            origin = "" if given else " (from DXILKIT_DXC)"
            raise DxilError(f"there is no compiler that can be run at {chosen}{origin}", hint=_HOW_TO_GET_ONE)
    else:
        found = _in_folders(list(_folders()))
        if found is None:
            message = "no HLSL compiler was found on PATH, in the Windows SDK or in the Vulkan SDK"
            raise DxilError(message, hint=_HOW_TO_GET_ONE)
    return os.path.abspath(found)


def _in_folders(folders: list[str]) -> str | None:
    """`dxc` in any of them comes before `clang-dxc`, which cannot yet compile most shaders."""
    # A path with a folder in it keeps Windows from looking in the current one first.
    suffix = ".exe" if os.name == "nt" else ""
    candidates = (os.path.join(folder, name + suffix) for name in _NAMES for folder in folders)
    return next(filter(None, map(shutil.which, candidates)), None)


def _folders() -> Iterator[str]:
    yield from filter(None, os.get_exec_path())
    if programs := os.environ.get("PROGRAMFILES(X86)"):
        machine = "arm64" if platform.machine().lower() == "arm64" else "x64"
        kits = Path(programs, "Windows Kits", "10", "bin").glob(f"10.*/{machine}")
        yield from map(str, sorted(kits, key=_version_numbers, reverse=True))
    if vulkan := os.environ.get("VULKAN_SDK"):
        yield os.path.join(vulkan, "bin")


def _version_numbers(kit: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", kit.parent.name)]
