"""The types that a reflection module has in common with its shader's, which are read only once.

DXC makes the STAT part from a copy of the module, so its type table is mostly the same bits, less the last few types.
"""

from dataclasses import dataclass

from dxilkit.bitcode.codes import TypeCode
from dxilkit.bitstream.abbreviations import Abbreviation
from dxilkit.bitstream.bits import Bits, StreamError, next_word
from dxilkit.bitstream.reader import END_BLOCK, Bitstream, Block
from dxilkit.ir.types import Type


@dataclass(eq=False)
class StoredTypes:
    """A faultless type table. `starts` has the bit at which each type's records start, and then that of its end."""

    bits: Bits
    width: int
    abbreviations: list[Abbreviation]
    types: list[Type]
    starts: list[int]

    def lend(self, stream: Bitstream, block: Block) -> list[Type] | None:
        """The types of another module's block, if it is the start of this one and nothing else."""
        entries = stream.entries(block)
        try:
            (code, operands, _), (_, _, start) = next(entries), next(entries)
        except (StreamError, StopIteration):
            return None
        if code != TypeCode.NUMENTRY or len(operands) != 1 or not 0 < operands[0] <= len(self.types):
            return None
        if (block.width, block.abbreviations) != (self.width, self.abbreviations):
            return None
        own_start, own_end = self.starts[0], self.starts[operands[0]]
        end = start + own_end - own_start
        if not next_word(end + block.width) == block.stated_end <= stream.size:
            return None
        is_same = stream.bits.fixed(start, end - start) == self.bits.fixed(own_start, end - start)
        return self.types[: operands[0]] if is_same and stream.bits.fixed(end, block.width) == END_BLOCK else None
