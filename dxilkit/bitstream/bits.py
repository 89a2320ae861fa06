"""Numbers at any bit position."""

from dxilkit.errors import DxilError, LimitError

# Reading takes sixteen times this much memory, and the IR far more.
MAX_BITCODE_BYTES = 128 << 20
UINT64 = (1 << 64) - 1
# LLVM drops the bits past 64; a number much longer than that is damage.
_MAX_VBR_BITS = 320
# By width and then by window.
_LOW_BITS = [bytes(range(1 << width)) * (256 >> width) for width in range(9)]
# The bit of a 6-bit chunk that says that another follows.
MORE = 32
# The ten bits of two chunks, by the second and then the first. Looking them up is quicker than shifting and adding.
PAIRS = [[*range(32 * high, 32 * high + 32)] * 2 for high in range(32)] * 2


class StreamError(DxilError):
    """The bits cannot be split into records from here on."""


class Bits:
    """A bit string, least significant bit first.

    `windows[n]` holds the eight bits from bit n on. A short field is then one subscript, and a run of
    equal fields is one slice with a stride. Reading a field that starts past the end is an IndexError.

    `chunks[n]` holds the chunk of a 6-bit VBR at bit n, since most numbers are written so.
    """

    __slots__ = ("chunks", "size", "windows")

    def __init__(self, data: bytes) -> None:
        if len(data) > MAX_BITCODE_BYTES:
            raise LimitError(f"the bitcode has {len(data):,} bytes; the limit is {MAX_BITCODE_BYTES:,}")
        self.size = 8 * len(data)
        self.windows = bytearray(self.size)
        self.windows[::8] = data
        whole = int.from_bytes(data, "little")
        for shift in range(1, 8):
            self.windows[shift::8] = (whole >> shift).to_bytes(len(data), "little")
        self.chunks = self.windows.translate(_LOW_BITS[6])

    def fixed(self, position: int, width: int) -> int:
        if width <= 8:
            return self.windows[position] & ((1 << width) - 1)
        if position >= self.size:
            raise IndexError(position)
        return int.from_bytes(self.windows[position : position + width : 8], "little") & ((1 << width) - 1)

    def vbr(self, position: int, width: int) -> tuple[int, int]:
        """A number in chunks whose top bit says that another follows, and the position after it."""
        windows, more = self.windows, 1 << (width - 1)
        payload, step = more - 1, width - 1 or 1
        value = shift = 0
        while shift <= _MAX_VBR_BITS:
            chunk = windows[position] if width <= 8 else self.fixed(position, width)
            position += width
            value += (chunk & payload) << shift
            if not chunk & more:
                return value & UINT64, position
            shift += step
        raise StreamError("a variable-width number goes on far beyond 64 bits", bit=position)

    def vbr6(self, position: int) -> tuple[int, int]:
        """`vbr(position, 6)`, but quicker for a number of up to 15 bits."""
        chunks = self.chunks
        if (low := chunks[position]) < MORE:
            return low, position + 6
        if (middle := chunks[position + 6]) < MORE:
            return PAIRS[middle][low], position + 12
        if (high := chunks[position + 12]) < MORE:
            return PAIRS[middle][low] + 1024 * high, position + 18
        return self.vbr(position, 6)

    def fixed_run(self, position: int, width: int, count: int) -> bytearray | list[int]:
        end = self.require(position, width, count)
        if width > 8:
            return [self.fixed(at, width) for at in range(position, end, width)]
        return self.windows[position:end:width].translate(_LOW_BITS[width])

    def vbr_run(self, position: int, width: int, count: int) -> tuple[list[int], int]:
        self.require(position, width, count)
        numbers = []
        for _ in range(count):
            number, position = self.vbr6(position) if width == 6 else self.vbr(position, width)
            numbers.append(number)
        return numbers, position

    def require(self, position: int, width: int, count: int) -> int:
        """The end of `count` fields, checked before anything is allocated for them."""
        end = position + width * count
        if end > self.size:
            raise IndexError(end)
        return end


def next_word(position: int) -> int:
    return (position + 31) & ~31
