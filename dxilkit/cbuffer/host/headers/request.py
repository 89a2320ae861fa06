"""What to read, and what comes back. These cross to the child process, and need no libclang."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from dxilkit.cbuffer.hlsl.options import Arguments, command_words, flag_value
from dxilkit.cbuffer.model import Struct
from dxilkit.errors import DxilError

_VALUED_FLAG = re.compile(r"(?:[-/](D|U|I|FI)|-(include|isystem))(.*)", re.DOTALL)
_PACKING = re.compile(r"[-/]Zp(1|2|4|8|16)?")
_STANDARD = re.compile(r"[-/]std[:=]c\+\+(14|17|20|23|latest)")


class NoSuchStructError(DxilError):
    """The header has no struct of the name asked for, or none to guess at."""


@dataclass
class Request:
    """A header, and how to find the struct in it."""

    text: str
    # None for text that has no file.
    path: Path | None
    # The name that the user gave.
    struct: str | None = None
    # Failing that, the names that the shader suggests, best first; failing those, its members' names.
    likely_names: tuple[str, ...] = ()
    member_names: frozenset[str] = frozenset()
    may_guess: bool = True
    flags: list[str] = field(default_factory=list)
    # As directives, so that they can come after the stand-ins, which `-D N=4` would break.
    macros: list[str] = field(default_factory=list)
    include_folders: list[Path] = field(default_factory=list)
    forced_includes: list[str] = field(default_factory=list)

    def add_arguments(self, args: Arguments) -> None:
        """Take a command line in Microsoft's or GCC's spelling."""
        words = iter(command_words(args))
        for word in words:
            if valued := _VALUED_FLAG.fullmatch(word):
                self._add(valued[1] or valued[2], valued[3] or flag_value(word, words))
            elif packing := _PACKING.fullmatch(word):
                self.flags.append(f"-fpack-struct={packing[1] or 1}")
            elif standard := _STANDARD.fullmatch(word):
                self.flags.append(f"-std=c++{standard[1].replace('latest', '23')}")
            else:
                raise DxilError(
                    f"{word!r} is not an argument for reading a header", hint="Pass -I, -D, -U, /FI, /Zp or /std."
                )

    def _add(self, flag: str, value: str) -> None:
        if flag == "D":
            name, has_value, body = value.partition("=")
            self.macros.append(f"#undef {name.partition('(')[0]}\n#define {name} {body if has_value else 1}")
        elif flag == "U":
            self.macros.append(f"#undef {value}")
        elif flag in ("I", "isystem"):
            self.include_folders.append(Path(value).absolute())
        else:
            self.forced_includes.append(Path(value).absolute().as_posix() if os.path.isfile(value) else value)


@dataclass(frozen=True)
class HostStruct:
    """The struct that was taken, with what its reader should know."""

    struct: Struct
    # Where it is and why it was chosen, such as "fog.h, line 3; named like the buffer".
    provenance: str = ""
    # What was assumed or could not be read, as sentences.
    cautions: tuple[str, ...] = ()
    # Whether nothing but a guess chose it from among several.
    is_guess: bool = False
    # Whether it has an `#if`, which an include that was not found may decide.
    is_conditional: bool = False
