"""Bounds-checked reading of a part's bytes, and the small conversions that every part needs."""

import struct
import zlib
from typing import Any

from dxilkit.common.limits import MAX_DECOMPRESSED_BYTES
from dxilkit.errors import DxilError, LimitError

DAMAGE_HINT = "The part is damaged, or was written by a faulty tool. Build the shader again."


class Cursor:
    """A position in some bytes of the part `name`. `base` is where they lie in the file; None if decompressed."""

    def __init__(self, data: bytes, name: str, base: int | None = 0) -> None:
        self.data = data
        self.name = name
        self.base = base
        self.position = 0

    @property
    def remaining(self) -> int:
        return len(self.data) - self.position

    def error(self, message: str) -> DxilError:
        offset = None if self.base is None else self.base + min(self.position, len(self.data))
        return DxilError(f"{self.name}: {message}", hint=DAMAGE_HINT, offset=offset)

    def seek(self, position: int) -> "Cursor":
        self.position = position
        return self

    def take(self, size: int, what: str) -> bytes:
        if size and not 0 < size <= self.remaining:
            raise self.error(f"{what} needs {size} bytes at {self.position}, but the data ends at {len(self.data)}")
        self.position += size
        return self.data[self.position - size : self.position]

    def section(self, size: int, what: str) -> "Cursor":
        """A cursor over the next bytes alone."""
        base = None if self.base is None else self.base + self.position
        return Cursor(self.take(size, what), self.name, base)

    def unpack(self, layout: str, what: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.take(struct.calcsize(layout), what))

    def word(self, what: str) -> int:
        return int.from_bytes(self.take(4, what), "little")

    def words(self, count: int, what: str) -> tuple[int, ...]:
        return struct.unpack(f"<{count}I", self.take(4 * count, what))

    def records(self, layout: str, count: int, what: str, stride: int | None = None) -> list[tuple[Any, ...]]:
        """Records of `stride` bytes, whose known fields come first."""
        size = struct.calcsize(layout)
        stride = size if stride is None else stride
        if count and stride < size:
            raise self.error(f"{what} has records of {stride} bytes, but one needs at least {size}")
        data = self.take(count * stride, f"{what} ({count} of {stride} bytes)")
        return [struct.unpack_from(layout, data, index * stride) for index in range(count)]

    def text(self, what: str) -> str:
        """A string that ends with a zero byte."""
        end = self.data.find(b"\0", self.position)
        if end < 0:
            raise self.error(f"{what} at {self.position} does not end within the {len(self.data)} bytes of its table")
        start, self.position = self.position, end + 1
        return decode_text(self.data[start:end])

    def inflate(self, size: int, inflated_size: int, what: str) -> "Cursor":
        if inflated_size > MAX_DECOMPRESSED_BYTES:
            message = f"{what} would decompress to {inflated_size} bytes; the limit is {MAX_DECOMPRESSED_BYTES}"
            raise LimitError(f"{self.name}: {message}", offset=self.base)
        inflater = zlib.decompressobj()
        try:
            data = inflater.decompress(self.take(size, what), inflated_size + 1)
        except zlib.error as error:
            raise self.error(f"{what} cannot be decompressed ({error})") from None
        if len(data) != inflated_size or not inflater.eof:
            raise self.error(f"{what} does not decompress to the {inflated_size} bytes that its header gives")
        return Cursor(data, self.name, None)


class Strings:
    """A table of strings, read by offset."""

    def __init__(self, table: Cursor) -> None:
        self._table = table
        self._read: dict[int, str] = {}
        # Writers may share a string's tail, but each suffix of one long string would take quadratic memory.
        self._budget = 16 * len(table.data) + 4096

    def at(self, offset: int, what: str) -> str:
        if offset not in self._read:
            self._read[offset] = self._table.seek(offset).text(what)
            self._budget -= self._table.position - offset
            if self._budget < 0:
                raise self._table.error("its strings overlap each other many times over")
        return self._read[offset]


def decode_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def encode_text(text: str) -> bytes:
    """The bytes of a string and its terminator."""
    return text.encode("utf-8", "surrogateescape") + b"\0"


def pack_words(*words: int) -> bytes:
    return pack_wrapped("<" + "I" * len(words), *words)


def pack_wrapped(layout: str, *values: int) -> bytes:
    """As `struct.pack` for B, H and I fields, each written out, but a value too wide is cut as C would cut it."""
    try:
        return struct.pack(layout, *values)
    except struct.error:
        masks = [(1 << 8 * struct.calcsize(code)) - 1 for code in layout if code in "BHI"]
        return struct.pack(layout, *(value & mask for value, mask in zip(values, masks, strict=True)))


def align(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)
