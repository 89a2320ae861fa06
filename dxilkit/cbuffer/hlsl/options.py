"""What a `dxc` command line says about packing and preprocessing."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from dxilkit.errors import DxilError

Arguments: TypeAlias = str | Sequence[str | os.PathLike[str]]

_STAGES = {
    "ps": ("PIXEL", 0),
    "vs": ("VERTEX", 1),
    "gs": ("GEOMETRY", 2),
    "hs": ("HULL", 3),
    "ds": ("DOMAIN", 4),
    "cs": ("COMPUTE", 5),
    "lib": ("LIBRARY", 6),
    "ms": ("MESH", 13),
    "as": ("AMPLIFICATION", 14),
}
_PREDEFINED = {
    "__hlsl_dx_compiler": "1",
    "__DXC_VERSION_MAJOR": "1",
    "__DXC_VERSION_MINOR": "9",
    "__DXC_VERSION_RELEASE": "2607",
    "__HLSL_VERSION": "2021",
    **{f"__SHADER_STAGE_{name}": str(number) for name, number in _STAGES.values()},
}
_VALUED_FLAG = re.compile(r"[-/](HV|D|U|I|T)(.*)", re.DOTALL)
# Their value is the next argument, and may itself look like a flag: -Fo /Tmp/out.dxil.
_IGNORED_WITH_VALUE = re.compile(r"[-/](E|Vn|MF|F(?:[ocdehilx]|re|rs|sh)|(?:set|get|verify)(?:private|rootsignature))")
_PROFILE = re.compile(r"([a-z]+)_(\d)_(\d\d?|x)")
SOURCE_SUFFIXES = (".hlsl", ".hlsli", ".fx", ".fxh")
# An apostrophe quotes only a whole word or value, so that a path may have one. A backslash never escapes.
_WORD = re.compile(r"""(|[-/][DI]|[^\s"'=]+=)'([^']*)'(?!\S)|((?:"[^"]*"|[^\s"])+)|\"""")


@dataclass(frozen=True)
class Source:
    """HLSL text or the path of a file, with its command line."""

    hlsl: str | os.PathLike[str]
    args: Arguments = ()


@dataclass
class Options:
    """The settings under which declarations are read."""

    macros: dict[str, str] = field(default_factory=dict)
    include_folders: list[Path] = field(default_factory=list)
    # Where `#include "x"` looks first.
    source_folder: Path = field(default_factory=Path)
    is_row_major: bool = False
    has_16bit_types: bool = False


def read_options(args: Arguments) -> Options:
    """Read a command line, given as a list or as one string. Flags that cannot affect packing are ignored."""
    options = Options(macros=dict(_PREDEFINED))
    words = iter(command_words(args))
    orientations = set()
    for word in words:
        flag = word.lstrip("-/") if word.startswith(("-", "/")) else ""
        if flag in ("Zpr", "Zpc"):
            orientations.add(flag)
        elif flag == "enable-16bit-types":
            options.has_16bit_types = True
            options.macros["__HLSL_ENABLE_16_BIT"] = "1"
        elif flag == "spirv":
            raise DxilError("-spirv packs buffers by Vulkan's rules", hint="Leave it out to get the DXIL layout.")
        elif _IGNORED_WITH_VALUE.fullmatch(word):
            next(words, None)
        elif word.lower().endswith(SOURCE_SUFFIXES) and not word.startswith("-") and "=" not in word:
            options.source_folder = Path(word).parent
        elif valued := _VALUED_FLAG.fullmatch(word):
            _apply(options, valued[1], valued[2] or flag_value(word, words))
    if len(orientations) > 1:
        raise DxilError("-Zpr and -Zpc contradict each other", hint="Pass only one of them.")
    options.is_row_major = "Zpr" in orientations
    return options


def command_words(args: Arguments) -> list[str]:
    """The words of a command line that is given as a list or as one string."""
    return split_command(args) if isinstance(args, str) else [os.fspath(arg) for arg in args]


def split_command(command: str) -> list[str]:
    words = []
    for found in _WORD.finditer(command):
        if found[0] == '"':
            raise DxilError(f"the command line {command!r} has a quote that is never closed")
        words.append(found[3].replace('"', "") if found[3] else found[1] + found[2])
    return words


def join_command(words: Sequence[str | os.PathLike[str]]) -> str:
    """The string that `split_command` splits into these words."""
    return " ".join(_quoted(os.fspath(word)) for word in words)


def _quoted(word: str) -> str:
    if '"' in word:
        return f"'{word}'"
    return word if re.fullmatch(r"[^\s']+", word) else f'"{word}"'


def flag_value(flag: str, words: Iterator[str]) -> str:
    value = next(words, None)
    if value is None:
        raise DxilError(f"{flag} needs a value after it")
    return value


def _apply(options: Options, flag: str, value: str) -> None:
    value = value.strip()
    if flag == "D":
        name, has_value, body = value.partition("=")
        if not re.fullmatch(r"[A-Za-z_]\w*(\([\w\s,.]*\))?", name):
            raise DxilError(f"-D {value!r} does not start with a macro name", hint="Write -D NAME or -D NAME=VALUE.")
        options.macros[name] = body if has_value else "1"
    elif flag == "U":
        options.macros.pop(value, None)
    elif flag == "I":
        options.include_folders.append(Path(value))
    elif flag == "HV":
        options.macros["__HLSL_VERSION"] = value.lstrip("=").replace("202x", "2029")
    elif (profile := _PROFILE.fullmatch(value)) and profile[1] in _STAGES:
        # DXC compiles older profiles as 6.0.
        major, minor = profile.groups()[1:] if int(profile[2]) >= 6 else ("6", "0")
        options.macros["__SHADER_TARGET_STAGE"] = str(_STAGES[profile[1]][1])
        options.macros["__SHADER_TARGET_MAJOR"] = major
        options.macros["__SHADER_TARGET_MINOR"] = minor.replace("x", "15")
