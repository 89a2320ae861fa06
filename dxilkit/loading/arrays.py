"""The bytes of the integer arrays in C or C++ source."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

from dxilkit.errors import DxilError

_NUMBER = r"(-?(?:0[xX][0-9a-fA-F]{1,16}+|\d{1,20}+))[uUlL]{0,3}+(?![\w.])"
_COMMENT = r"//[^\n]*+|/\*[\s\S]{0,400}?\*/"
_GAP = rf"(?:[\s\\]++|{_COMMENT})*+"
_RUN = re.compile(rf"(?<![\w.]){_NUMBER}(?:{_GAP},{_GAP}{_NUMBER}){{7,}}+")
_ITEM = re.compile(rf"{_COMMENT}|{_NUMBER}")
# Every form of a shader holds one of these somewhere.
_MAGICS = (b"DXBC", b"BC\xc0\xde")
_DECLARATION = re.compile(r"(\w+)\s*(?:\[[^\]]*\]\s*)?(?:=\s*)?\{+\s*(?:(?://[^\n]*|/\*.*?\*/)\s*)?$")


class ByteArray(NamedTuple):
    """`name` is "" for a bare list of numbers, as in a file made to be `#include`d between braces."""

    name: str
    line: int
    data: bytes

    @property
    def where(self) -> str:
        return f"in the array {self.name}" if self.name else "in this array"


def byte_arrays(text: str) -> Iterator[ByteArray]:
    """An element is as wide as the largest number needs: a byte, or a little-endian WORD, DWORD or QWORD.

    Text that spells no shader's magic gives none, since reading its numbers would take a second for each megabyte.
    """
    if "," not in text or not _spells_a_magic(text.lower()):
        return
    line, counted = 1, 0
    for run in _RUN.finditer(text):
        line += text.count("\n", counted, run.start())
        counted = run.start()
        declaration = _DECLARATION.search(text[max(0, counted - 300) : counted])
        numbers = [_integer(literal) for literal in _ITEM.findall(run[0]) if literal]
        yield ByteArray(declaration[1] if declaration else "", line, _pack(numbers))


def inside(array: ByteArray, error: DxilError) -> DxilError:
    """An error about an array's bytes, placed in its source file."""
    return type(error)(f"{array.where}, {error.message}", hint=error.hint, line=array.line)


def _spells_a_magic(text: str) -> bool:
    # A QWORD in decimal does not show its bytes.
    return re.search(r"\{\s*+-?\d{16}", text) is not None or any(each.search(text) for each in _magic_patterns())


@cache
def _magic_patterns() -> list[re.Pattern[str]]:
    """Each starts with literal digits, which `re` finds many times faster than one of several spellings."""
    patterns = []
    for magic, width in product(_MAGICS, (1, 2, 4)):
        first, *others = (_spellings(magic[at : at + width]) for at in range(0, len(magic), width))
        rest = "".join(rf"[ul]*+{_GAP},{_GAP}-?(?:0x)?0*+(?:{'|'.join(each)})" for each in others)
        patterns += [re.compile(digits + rest) for digits in first]
    return patterns


def _spellings(element: bytes) -> set[str]:
    """Its digits, without a sign or a prefix."""
    numbers = {abs(int.from_bytes(element, "little", signed=signed)) for signed in (False, True)}
    return {format(number, base) for number in numbers for base in "dxo"}


def _integer(literal: str) -> int:
    digits = literal.lstrip("-")
    is_octal = digits.startswith("0") and set(digits) <= set("01234567")
    return int(literal, 16 if digits[:2] in ("0x", "0X") else 8 if is_octal else 10)


def _pack(numbers: list[int]) -> bytes:
    bits = max(max(numbers), -2 * min(numbers) - 1).bit_length()
    width = next((size for size in (1, 2, 4) if bits <= 8 * size), 8)
    mask = (1 << 8 * width) - 1
    return b"".join([(number & mask).to_bytes(width, "little") for number in numbers])
