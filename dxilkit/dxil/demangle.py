"""Display names for mangled symbols: the qualified name, without the signature."""

import functools
import re

_MSVC_SPECIAL_NAMES = {
    "A": "operator[]", "B": "operator cast", "D": "operator*", "E": "operator++", "F": "operator--",
    "G": "operator-", "H": "operator+", "I": "operator&", "K": "operator/", "L": "operator%", "M": "operator<",
    "N": "operator<=", "O": "operator>", "P": "operator>=", "R": "operator()", "S": "operator~", "T": "operator^",
    "U": "operator|", "V": "operator&&", "W": "operator||", "X": "operator*=", "Y": "operator+=", "Z": "operator-=",
    "4": "operator=", "5": "operator>>", "6": "operator<<", "7": "operator!", "8": "operator==", "9": "operator!=",
}  # fmt: skip
_MSVC_SCALARS = {
    "C": "int8_t", "D": "char", "E": "uint8_t", "F": "int16_t", "G": "uint16_t", "H": "int", "I": "uint", "J": "int",
    "K": "uint", "M": "float", "N": "double", "X": "void", "_J": "int64_t", "_K": "uint64_t", "_N": "bool",
    "$f16@": "half", "$halff@": "half", "$min16f@": "min16float", "$min10f@": "min10float", "$min16i@": "min16int",
    "$min12i@": "min12int", "$min16ui@": "min16uint",
}  # fmt: skip
_MSVC_SCALAR = re.compile("|".join(map(re.escape, _MSVC_SCALARS)))
_MSVC_IDENTIFIER = re.compile(r"([^@?\d][^@?]*)@")
_MSVC_NUMBER = re.compile(r"\$0(\??)(?:(\d)|([A-P]{1,16})@)")
# A function's static variable: `?name@?1??function@@...`.
_MSVC_LOCAL_SCOPE = re.compile(r"\?(?:\d|[A-P]+@)\?\?")
_MSVC_ANONYMOUS = re.compile(r"\?A[^@]*@")
_ITANIUM_LENGTH = re.compile(r"L?(\d{1,6})")
# Longer names are shown as they are, which also bounds nesting and what back references can expand to.
_MAX_LENGTH = 1024
_MAX_TEMPLATE_DEPTH = 16


class _UnreadableError(ValueError):
    pass


@functools.lru_cache(maxsize=4096)
def demangle(symbol: str) -> str:
    """`\\01?shade@Light@@QAA...` is `Light::shade`. Any name that is not understood comes back as it is."""
    name = symbol.removeprefix("\x01")
    if len(name) > _MAX_LENGTH:
        return name
    if name.startswith("_Z"):
        return _itanium_name(name) or name
    if name.startswith("?"):
        try:
            return _MsvcName(name, 1).qualified_name([], 0)
        except _UnreadableError:
            plain = _MSVC_IDENTIFIER.match(name, 3 if name.startswith("??$") else 1)
            return plain[1] if plain else name
    return name


class _MsvcName:
    def __init__(self, text: str, position: int) -> None:
        self._text = text
        self._position = position

    def qualified_name(self, seen: list[str], depth: int) -> str:
        """`seen` holds the names that a digit refers back to."""
        parts = [self._part(seen, depth)]
        while not self._take("@"):
            if self._match(_MSVC_LOCAL_SCOPE):
                parts.append(self._part(seen, depth))
            else:
                parts.append("(anonymous)" if self._match(_MSVC_ANONYMOUS) else self._part(seen, depth))
        name = "::".join(reversed(parts))
        if len(name) > _MAX_LENGTH:
            raise _UnreadableError
        return name

    def _part(self, seen: list[str], depth: int) -> str:
        first = self._text[self._position : self._position + 1]
        if first.isdecimal() and int(first) < len(seen):
            self._position += 1
            return seen[int(first)]
        if self._take("?$"):
            seen.append(self._template(depth + 1))
        elif found := self._match(_MSVC_IDENTIFIER):
            seen.append(found[1])
        elif self._take("?") and (special := _MSVC_SPECIAL_NAMES.get(self._text[self._position : self._position + 1])):
            self._position += 1
            return special
        else:
            raise _UnreadableError
        return seen[-1]

    def _template(self, depth: int) -> str:
        if depth > _MAX_TEMPLATE_DEPTH:
            raise _UnreadableError
        seen: list[str] = []
        name = self._part(seen, depth)
        arguments = []
        while not self._take("@"):
            arguments.append(self._argument(seen, depth))
        if name in ("vector", "matrix") and len(arguments) > 1:
            return arguments[0] + "x".join(arguments[1:])
        return f"{name}<{', '.join(arguments)}>"

    def _argument(self, seen: list[str], depth: int) -> str:
        if found := self._match(_MSVC_NUMBER):
            sign, digit, letters = found.groups()
            number = int(digit) + 1 if digit else int("".join(f"{ord(each) - ord('A'):x}" for each in letters), 16)
            return str(-number if sign else number)
        if found := self._match(_MSVC_SCALAR):
            return _MSVC_SCALARS[found[0]]
        if self._take("U") or self._take("V") or self._take("W4"):
            return self.qualified_name(seen, depth)
        raise _UnreadableError

    def _take(self, prefix: str) -> bool:
        is_next = self._text.startswith(prefix, self._position)
        self._position += len(prefix) if is_next else 0
        return is_next

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self._text, self._position)
        self._position = found.end() if found else self._position
        return found


def _itanium_name(symbol: str) -> str:
    """The scopes and name up to the first template argument or special member."""
    is_nested = symbol.startswith("_ZN")
    position = len(symbol) - len(symbol[3:].lstrip("rVK")) if is_nested else 2
    parts: list[str] = []
    while (found := _ITANIUM_LENGTH.match(symbol, position)) and (is_nested or not parts):
        position = found.end() + int(found[1])
        if position > len(symbol):
            return ""
        parts.append(symbol[found.end() : position])
    if not is_nested or symbol.startswith("E", position):
        return "::".join(parts)
    # Template arguments can stand between a class and its member. Show that the name is incomplete.
    return "::".join(parts) + "<...>" if parts and symbol.startswith("I", position) else ""
