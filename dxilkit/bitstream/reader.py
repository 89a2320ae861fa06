"""Blocks and records from LLVM's bitstream container. Knows nothing of what they mean."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from dxilkit.bitstream.abbreviations import Abbreviation, read_definition
from dxilkit.bitstream.bits import Bits, StreamError, next_word
from dxilkit.bitstream.unabbreviated import read_unabbreviated
from dxilkit.common.limits import MAX_NESTING_DEPTH
from dxilkit.errors import LimitError

# The abbreviation ids that every block has.
END_BLOCK, ENTER_BLOCK, DEFINE_ABBREVIATION, UNABBREVIATED, FIRST_ABBREVIATION = range(5)
TOP_LEVEL_WIDTH = 2
BLOCKINFO = 0
_SET_BLOCK_ID = 1
# Each block starts with a copy of the list, so its length multiplies the cost of every block.
_MAX_SHARED_ABBREVIATIONS = 1024

# What `entries` gives in place of a record's code.
SUB_BLOCK = -1
DEFINITION = -2

RecordReader = Callable[[Bits, int], tuple[int, list[int], int]]
Entry = tuple[int, list[int], int]


class TruncatedError(StreamError):
    """The bits ran out."""


@dataclass(slots=True, eq=False)
class Block:
    """`bit` is where its header starts and `start` where its entries do; `stated_end` comes from its length field.

    `end` is where its parent goes on: reading it to its end marker sets that, and 0 means `stated_end`.
    `child` is its latest sub-block.
    """

    id: int
    bit: int
    width: int
    start: int
    stated_end: int
    depth: int = 0
    end: int = 0
    end_marker: int = 0
    child: "Block | None" = None
    abbreviations: list[Abbreviation] = field(default_factory=list)


class Bitstream:
    def __init__(self, data: bytes) -> None:
        self.bits = Bits(data)
        self.size = self.bits.size
        # What BLOCKINFO has defined, by the id of the blocks that it is for.
        self.shared: dict[int, list[Abbreviation]] = {}

    def block_at(self, bit: int, width: int = TOP_LEVEL_WIDTH, depth: int = 0) -> Block | None:
        """The block whose header starts there, in a parent whose ids have that width."""
        bits = self.bits
        try:
            if bits.fixed(bit, width) != ENTER_BLOCK:
                return None
            block_id, position = bits.vbr(bit + width, 8)
            inner_width, position = bits.vbr(position, 4)
            start = bits.require(next_word(position), 32, 1)
        except IndexError:
            raise TruncatedError("the bitcode ends in a block's header", bit=bit) from None
        if depth > MAX_NESTING_DEPTH:
            raise LimitError(f"bitstream blocks are nested more than {MAX_NESTING_DEPTH} deep", bit=bit)
        return Block(block_id, bit, inner_width, start, start + 32 * bits.fixed(start - 32, 32), depth)

    def entries(self, block: Block, limit: int | None = None, with_definitions: bool = False) -> Iterator[Entry]:
        """Each record's code, operands and first bit; raises StreamError where they stop making sense.

        For SUB_BLOCK, read `block.child` before going on, or it is skipped by its stated length.
        Entries may not reach past `limit`.
        """
        bits, windows, width, position = self.bits, self.bits.windows, block.width, block.start
        limit = self.size if limit is None else min(limit, self.size)
        if not 0 < width <= 64:
            raise StreamError(f"a block's abbreviation ids are {width} bits wide; 1 to 64 are allowed", bit=block.bit)
        mask = (1 << width) - 1
        abbreviations = block.abbreviations = list(self.shared.get(block.id, ()))
        readers: dict[int, RecordReader] = {UNABBREVIATED: read_unabbreviated}
        bit = position
        try:
            while True:
                bit = position
                kind = windows[position] & mask if width <= 8 else bits.fixed(position, width)
                if kind in readers:
                    code, operands, position = readers[kind](bits, position + width)
                elif kind >= FIRST_ABBREVIATION:
                    if kind - FIRST_ABBREVIATION >= len(abbreviations):
                        last = len(abbreviations) + UNABBREVIATED
                        raise StreamError(f"a record uses abbreviation {kind}, but its block defines none above {last}")
                    readers[kind] = abbreviations[kind - FIRST_ABBREVIATION].read
                    continue
                elif kind == END_BLOCK:
                    block.end, block.end_marker = bits.require(next_word(position + width), 0, 0), bit
                    return
                elif kind == DEFINE_ABBREVIATION:
                    abbreviation, position = read_definition(bits, position + width)
                    abbreviations.append(abbreviation)
                    if not with_definitions:
                        continue
                    code, operands = DEFINITION, []
                else:
                    child = block.child = self.block_at(bit, width, block.depth + 1)
                    assert child is not None
                    yield SUB_BLOCK, [], bit
                    position = child.end or child.stated_end
                    continue
                if position > limit:
                    raise IndexError(position)
                yield code, operands, bit
        except IndexError:
            if limit < self.size:
                raise StreamError("a record runs past the length stated for its block", bit=bit) from None
            raise TruncatedError("the bitcode ends in the middle of a block", bit=min(bit, self.size)) from None
        except StreamError as error:
            error.bit = bit
            raise

    def block_info_entries(self, block: Block) -> Iterator[Entry]:
        """`entries` for a BLOCKINFO block, whose definitions are for the blocks that it names."""
        shared = None
        for code, operands, bit in self.entries(block, with_definitions=True):
            if code == _SET_BLOCK_ID:
                if not operands:
                    raise StreamError("a SETBID record names no block", bit=bit)
                shared = self.shared.setdefault(operands[0], [])
            elif code == DEFINITION:
                if shared is None:
                    raise StreamError("an abbreviation is defined before any SETBID record names its block", bit=bit)
                if len(shared) == _MAX_SHARED_ABBREVIATIONS:
                    raise LimitError(f"a block is given more than {len(shared)} abbreviations", bit=bit)
                shared.append(block.abbreviations[-1])
            yield code, operands, bit
            if code == DEFINITION:
                block.abbreviations.pop()

    def find_end(self, block: Block) -> None:
        """Set `block.end` by going through its records, for when its stated length is in doubt."""
        for code, _, _ in self.entries(block):
            if code == SUB_BLOCK and block.child is not None:
                self.find_end(block.child)
