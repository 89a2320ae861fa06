"""How keywords and small facts become a record's numbers."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from dxilkit.bitcode import codes
from dxilkit.errors import DxilError
from dxilkit.ir import vocabulary
from dxilkit.ir.type_rules import CAST_OPCODES

_Word = TypeVar("_Word")


def numbers_of(words: Mapping[int, _Word]) -> dict[_Word, int]:
    return {word: number for number, word in words.items()}


def positions_of(words: Iterable[str]) -> dict[str, int]:
    return {word: number for number, word in enumerate(words)}


OPERATORS = positions_of(vocabulary.INTEGER_OPERATORS) | numbers_of(codes.FLOAT_OPERATORS)
CASTS = positions_of(CAST_OPCODES)
PREDICATES = {"icmp": numbers_of(codes.INTEGER_PREDICATES), "fcmp": numbers_of(codes.FLOAT_PREDICATES)}


def unwritable(what: str) -> DxilError:
    return DxilError(f"the module cannot be assembled: it has {what}")


def number_of(word: str, numbers: Mapping[str, int], what: str) -> int:
    if word not in numbers:
        raise unwritable(f"the {what} {word[:80]}")
    return numbers[word]


def flag_field(opcode: str, flags: tuple[str, ...]) -> list[int]:
    """A record has this field only if some flag is set."""
    if not flags:
        return []
    known = vocabulary.OPERATOR_FLAGS.get(opcode, ())
    return [sum(1 << bit for bit, flag in enumerate(known) if flag in flags or "fast" in flags)]


def stored_alignment(alignment: int) -> int:
    return alignment.bit_length()


def sign_rotated(number: int) -> int:
    """The magnitude, then the sign in bit 0. The least 64-bit number comes out as minus zero."""
    return number << 1 if number >= 0 else (-number << 1 | 1) % (1 << 64)
