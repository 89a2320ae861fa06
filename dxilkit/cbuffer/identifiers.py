"""Turning a shader's names, which may hold anything, into distinct identifiers."""

import re
from collections.abc import Callable, Iterable

_CPP_RESERVED = re.compile(
    r"""alignas|alignof|and|and_eq|asm|auto|bitand|bitor|bool|break|case|catch|char|class|compl|concept|const
    |consteval|constexpr|constinit|const_cast|continue|co_await|co_return|co_yield|decltype|default|delete|do|double
    |dynamic_cast|else|enum|explicit|export|extern|false|float|for|friend|goto|if|inline|int|long|mutable|namespace
    |new|noexcept|not|not_eq|nullptr|operator|or|or_eq|private|protected|public|register|reinterpret_cast|requires
    |return|short|signed|sizeof|static|static_assert|static_cast|struct|switch|template|this|thread_local|throw|true
    |try|typedef|typeid|typename|typeof|union|unsigned|using|virtual|void|volatile|while|xor|xor_eq
    # What the header itself and the usual system headers define.
    |std|dxilkit|DXILKIT_\w*[^_]|offsetof|NULL|errno|linux|unix|i386
    |(?:u?int|char|wchar|size|ptrdiff|max_align|nullptr)\w*_t|(?:U?INT|SIZE|PTRDIFF|WCHAR|WINT|SIG)\w*_(?:MIN|MAX|WIDTH)""",
    re.VERBOSE,
)
# Compilers keep these for themselves. Names such as `_MainTex` are theirs too, but common and harmless.
_COMPILER_NAME = re.compile(r"__.*|_[A-Z0-9_]+|_(?:Pragma|Bool|Complex|Atomic|Align(?:as|of)|(?:Float|Decimal)\d+x?)")


def is_reserved_in_cpp(name: str) -> bool:
    """Whether C++ has its own use for the name."""
    return bool(_CPP_RESERVED.fullmatch(name))


class Identifiers:
    """Hands out identifiers for one scope, each only once."""

    def __init__(self, is_reserved: Callable[[str], bool], taken: Iterable[str] = ()) -> None:
        self._is_reserved = is_reserved
        self.taken = set(taken)
        self._last_number: dict[str, int] = {}

    def claim(self, wanted: str) -> str:
        """The name itself if it can be had, else the nearest that can."""
        stem = wanted
        if not (wanted.isascii() and wanted.isidentifier()) or _COMPILER_NAME.fullmatch(wanted):
            stem = "_".join(re.findall(r"[A-Za-z0-9]+", wanted)) or "unnamed"
        stem = f"_{stem.lower()}_" if stem[0].isdigit() else stem
        stem = f"n{stem}" if _COMPILER_NAME.fullmatch(stem) else stem
        name = f"{stem}_" if self._is_reserved(stem) else stem
        while name in self.taken or self._is_reserved(name):
            self._last_number[stem] = self._last_number.get(stem, 1) + 1
            ending = "_" if self._is_reserved(f"{stem}_2") else ""
            name = f"{stem}_{self._last_number[stem]}{ending}"
        self.taken.add(name)
        return name


def comment_text(text: str) -> str:
    """Text that cannot end, continue or hide anything in a `//` comment."""
    return re.sub(r"[^\w <>\[\],:.$()+-]", "_", text[:200], flags=re.ASCII)
