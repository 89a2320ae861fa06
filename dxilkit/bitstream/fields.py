"""Splits one entry's bits into its fields, to show how they are read."""

from collections.abc import Iterator
from typing import NamedTuple

from dxilkit.bitstream.abbreviations import Abbreviation, Encoding, Field, read_field_definition, read_scalar
from dxilkit.bitstream.bits import Bits, next_word
from dxilkit.bitstream.reader import DEFINE_ABBREVIATION, END_BLOCK, ENTER_BLOCK

_VBR6 = Field(Encoding.VBR, 6)


class Span(NamedTuple):
    """`operand` is the position among the record's operands, for a field that is one."""

    name: str
    bit: int
    end: int
    encoding: str
    value: int | str
    operand: int | None = None
    chunk_width: int = 0


class _Splitter:
    def __init__(self, bits: Bits, position: int) -> None:
        self.bits = bits
        self.position = position

    def scalar(self, name: str, field: Field, operand: int | None = None) -> Span:
        bit = self.position
        value, self.position = read_scalar(self.bits, bit, field)
        encoding = "literal" if field.encoding is Encoding.LITERAL else str(field)
        return Span(name, bit, self.position, encoding, value, operand, field.value * (field.encoding is Encoding.VBR))

    def padding(self) -> Iterator[Span]:
        bit, self.position = self.position, next_word(self.position)
        if bit < self.position:
            yield Span("padding", bit, self.position, "to 32 bits", "")

    def run(self, name: str, element: Field, first: int) -> Iterator[Span]:
        yield (length := self.scalar(name, _VBR6))
        is_blob = element.encoding is Encoding.BLOB
        if is_blob:
            yield from self.padding()
        for operand in range(first, first + int(length.value)):
            yield self.scalar("operand", Field(Encoding.FIXED, 8) if is_blob else element, operand)
        if is_blob:
            yield from self.padding()

    def definition(self) -> Iterator[Span]:
        yield (length := self.scalar("number of fields", Field(Encoding.VBR, 5)))
        for number in range(int(length.value)):
            bit = self.position
            field, self.position = read_field_definition(self.bits, bit)
            yield Span(f"field {number}", bit, self.position, "definition", str(field))


def split_entry(bits: Bits, bit: int, id_width: int, abbreviation: Abbreviation | None) -> Iterator[Span]:
    """The fields of an entry that has already been read without error. Of a block, those of its header."""
    splitter = _Splitter(bits, bit)
    yield (kind := splitter.scalar("abbreviation id", Field(Encoding.FIXED, id_width)))
    if kind.value == END_BLOCK:
        yield from splitter.padding()
    elif kind.value == ENTER_BLOCK:
        yield splitter.scalar("block id", Field(Encoding.VBR, 8))
        yield splitter.scalar("width of its abbreviation ids", Field(Encoding.VBR, 4))
        yield from splitter.padding()
        yield splitter.scalar("length in words", Field(Encoding.FIXED, 32))
    elif kind.value == DEFINE_ABBREVIATION:
        yield from splitter.definition()
    elif abbreviation is None:
        yield splitter.scalar("record code", _VBR6)
        yield from splitter.run("number of operands", _VBR6, 0)
    else:
        yield splitter.scalar("record code", abbreviation.scalars[0])
        for operand, field in enumerate(abbreviation.scalars[1:]):
            yield splitter.scalar("operand", field, operand)
        if abbreviation.tail is not None:
            yield from splitter.run("length", abbreviation.tail, len(abbreviation.scalars) - 1)


def digits(bits: Bits, span: Span) -> list[str]:
    """The field's chunks in the order of the stream, each written with its most significant bit first."""
    width = span.chunk_width or span.end - span.bit
    return [f"{bits.fixed(at, width):0{width}b}" for at in range(span.bit, span.end, width or 1)]
