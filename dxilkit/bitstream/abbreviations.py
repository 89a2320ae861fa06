"""Abbreviations: record layouts that a bitstream defines for itself."""

import string
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from dxilkit.bitstream.bits import MORE, PAIRS, Bits, StreamError, next_word

CHAR6 = (string.ascii_lowercase + string.ascii_uppercase + string.digits + "._").encode()
_FROM_CHAR6 = CHAR6 * 4
# Literals take no bits, so without this a small file could expand to any size. LLVM needs 20.
MAX_FIELDS = 64
_USUAL_DEFINITION_BITS = 64


class Encoding(IntEnum):
    LITERAL = 0
    FIXED = 1
    VBR = 2
    ARRAY = 3
    CHAR6 = 4
    BLOB = 5


class Field(NamedTuple):
    """`value` is a literal's value, or the width of a fixed field, a character or a VBR chunk."""

    encoding: Encoding
    value: int = 0

    def __str__(self) -> str:
        name = self.encoding.name.lower()
        return f"{name}({self.value})" if self.encoding <= Encoding.VBR else name


_LITERAL, _FIXED, _VBR, _ARRAY, _CHAR6, _BLOB = Encoding
_WITHOUT_WIDTH: dict[int, Field] = {_ARRAY: Field(_ARRAY), _CHAR6: Field(_CHAR6, 6), _BLOB: Field(_BLOB)}
_OPERATOR = (Field(_VBR, 6), Field(_VBR, 6), Field(_FIXED, 4))
_OPERATOR_WITH_FLAGS = (*_OPERATOR, Field(_FIXED, 7))


class Abbreviation:
    """`scalars` are the record's code and first operands; `tail` is an array's element, a blob or None."""

    __slots__ = ("_code", "_steps", "fields", "scalars", "tail")

    def __init__(self, fields: tuple[Field, ...]) -> None:
        self.fields = fields
        self.scalars = fields
        self.tail: Field | None = None
        if len(fields) > 2 and fields[-2].encoding is _ARRAY and fields[-1].encoding in (_FIXED, _VBR, _CHAR6):
            self.scalars, self.tail = fields[:-2], fields[-1]
        elif len(fields) > 1 and fields[-1].encoding is _BLOB:
            self.scalars, self.tail = fields[:-1], fields[-1]
        # Most of the abbreviations that a module defines are never used.
        self._steps: list[tuple[int, int, int, Field]] | None = None
        # It is nearly always a literal, which then needs no step.
        self._code = fields[0].value if fields[0].encoding is _LITERAL else None

    def __str__(self) -> str:
        return ", ".join(map(str, self.fields))

    def read(self, bits: Bits, position: int) -> tuple[int, list[int], int]:
        """The record's code and operands, and the position after them."""
        if self._steps is None:
            if any(field.encoding is _ARRAY or field.encoding is _BLOB for field in self.scalars):
                raise StreamError(f"a record uses the abbreviation [{self}], which has an array or a blob out of place")
            self._steps = [_step(field) for field in self.scalars[self._code is not None :]]
        windows, numbers = bits.windows, []
        for width, mask, ceiling, field in self._steps:
            if not width:
                numbers.append(mask)
            elif (number := windows[position] & mask) < ceiling:
                numbers.append(number)
                position += width
            elif ceiling and (high := windows[position + width] & mask) < ceiling:
                # Two VBR chunks, as most operands in a large function have.
                numbers.append(number - ceiling + high * ceiling)
                position += 2 * width
            else:
                number, position = read_scalar(bits, position, field)
                numbers.append(number)
        if self.tail is not None:
            position = _read_tail(bits, position, self.tail, numbers)
        return numbers.pop(0) if self._code is None else self._code, numbers, position


class _OperatorAbbreviation(Abbreviation):
    """LLVM's layouts for binary operators, which are half of a shader's instructions."""

    __slots__ = ("_has_flags",)
    _code: int

    def __init__(self, fields: tuple[Field, ...]) -> None:
        super().__init__(fields)
        self._has_flags = fields[1:] == _OPERATOR_WITH_FLAGS

    def read(self, bits: Bits, position: int) -> tuple[int, list[int], int]:
        # The start of `vbr6` is written out for each value, to save two calls.
        chunks = bits.chunks
        if (left := chunks[position]) < MORE:
            position += 6
        elif (high := chunks[position + 6]) < MORE:
            left, position = PAIRS[high][left], position + 12
        else:
            left, position = bits.vbr6(position)
        if (right := chunks[position]) < MORE:
            position += 6
        elif (high := chunks[position + 6]) < MORE:
            right, position = PAIRS[high][right], position + 12
        else:
            right, position = bits.vbr6(position)
        if self._has_flags:
            return self._code, [left, right, chunks[position] % 16, bits.windows[position + 4] % 128], position + 11
        return self._code, [left, right, chunks[position] % 16], position + 4


def _step(field: Field) -> tuple[int, int, int, Field]:
    """A width, a mask (or a literal's value), and the ceiling under which the masked window is the whole number."""
    encoding, width = field
    if encoding is _LITERAL:
        return 0, field.value, 0, field
    if width > 8 or encoding is _CHAR6:
        return width, 0, 0, field
    return width, (1 << width) - 1, 1 << (width - (encoding is _VBR)), field


def read_scalar(bits: Bits, position: int, field: Field) -> tuple[int, int]:
    encoding, width = field
    if encoding is _VBR:
        return bits.vbr(position, width)
    if encoding is _LITERAL:
        return field.value, position
    number = bits.fixed(position, width)
    return CHAR6[number] if encoding is _CHAR6 else number, position + width


def _read_tail(bits: Bits, position: int, element: Field, numbers: list[int]) -> int:
    encoding, width = element
    count, position = bits.vbr6(position)
    if encoding is _VBR:
        run, position = bits.vbr_run(position, width, count)
        numbers += run
        return position
    if encoding is _BLOB:
        position = next_word(position)
        numbers += bits.fixed_run(position, 8, count)
        return next_word(position + 8 * count)
    if encoding is _CHAR6:
        end = bits.require(position, width, count)
        numbers += bits.windows[position:end:width].translate(_FROM_CHAR6)
        return end
    numbers += bits.fixed_run(position, width, count)
    return position + width * count


def read_definition(bits: Bits, position: int) -> tuple[Abbreviation, int]:
    if known := _definition_at_start_of(bytes(bits.windows[position : position + _USUAL_DEFINITION_BITS : 8])):
        return known[0], position + known[1]
    return _read_definition(bits, position)


# LLVM defines the same few dozen in every module.
@lru_cache(1024)
def _definition_at_start_of(data: bytes) -> tuple[Abbreviation, int] | None:
    try:
        abbreviation, end = _read_definition(Bits(data), 0)
    except (IndexError, StreamError):
        return None
    # The last window of a stream may be cut short.
    return (abbreviation, end) if end <= 8 * len(data) - 8 else None


def _read_definition(bits: Bits, position: int) -> tuple[Abbreviation, int]:
    count, position = bits.vbr(position, 5)
    if not 0 < count <= MAX_FIELDS:
        raise StreamError(f"an abbreviation is defined with {count} fields; from 1 to {MAX_FIELDS} can be read")
    fields = []
    for _ in range(count):
        field, position = read_field_definition(bits, position)
        fields.append(field)
    return _abbreviation(tuple(fields)), position


# Equal definitions are one object, so that two blocks can be compared by theirs.
@lru_cache(256)
def _abbreviation(fields: tuple[Field, ...]) -> Abbreviation:
    is_operator = fields[0].encoding is _LITERAL and fields[1:] in (_OPERATOR, _OPERATOR_WITH_FLAGS)
    return (_OperatorAbbreviation if is_operator else Abbreviation)(fields)


def read_field_definition(bits: Bits, position: int) -> tuple[Field, int]:
    window = bits.windows[position]
    if window & 1:
        value, position = bits.vbr(position + 1, 8)
        return Field(_LITERAL, value), position
    number, position = window >> 1 & 7, position + 4
    if number in _WITHOUT_WIDTH:
        return _WITHOUT_WIDTH[number], position
    if number not in (_FIXED, _VBR):
        raise StreamError(f"an abbreviation's field has encoding {number}; only 1 to 5 exist")
    width, position = bits.vbr(position, 5)
    if width > 64:
        raise StreamError(f"an abbreviation's field is {width} bits wide; at most 64 are allowed")
    return Field(_LITERAL if not width else _FIXED if number == _FIXED else _VBR, width), position
