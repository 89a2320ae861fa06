"""Blocks and records as bits.

Bits are gathered as text, lowest first, because joining short strings is far faster than shifting a long integer.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from dxilkit.bitstream.abbreviations import Encoding

_END_BLOCK, _ENTER_BLOCK, _DEFINE_ABBREVIATION, _UNABBREVIATED, _FIRST_ABBREVIATION = range(5)
_TOP_LEVEL_WIDTH = 2
# Leaves room for four abbreviations in a block.
_ID_WIDTH = 3
_WORD = 32


def _fixed(number: int, width: int) -> str:
    return f"{number:0{width}b}"[::-1]


def _vbr(number: int, width: int) -> str:
    if number < 0:
        raise ValueError(f"a record cannot hold {number}")
    chunks, more = [], 1 << width - 1
    while number >= more:
        chunks.append(_fixed(number % more | more, width))
        number //= more
    return "".join([*chunks, _fixed(number, width)])


@lru_cache(maxsize=1 << 12)
def _vbr6(number: int) -> str:
    return _vbr(number, 6)


_BYTES = [_fixed(byte, 8) for byte in range(256)]
_RECORD_START = _fixed(_UNABBREVIATED, _ID_WIDTH)


class BlockWriter:
    """One block. Blocks can be filled in any order, and a block that is added must be complete."""

    def __init__(self, block_id: int) -> None:
        self._block_id = block_id
        self._parts: list[str] = []
        self._length = 0
        self._byte_abbreviations: dict[int, int] = {}

    def record(self, code: int, operands: Sequence[int] = ()) -> None:
        self._append(f"{_RECORD_START}{_vbr6(code)}{_vbr6(len(operands))}{''.join(map(_vbr6, operands))}")

    def bytes_record(self, code: int, data: bytes) -> None:
        """The same record in 8 bits a byte, where `record` takes 12."""
        if code not in self._byte_abbreviations:
            self._byte_abbreviations[code] = _FIRST_ABBREVIATION + len(self._byte_abbreviations)
            fields = f"1{_vbr(code, 8)}0{_fixed(Encoding.ARRAY, 3)}0{_fixed(Encoding.FIXED, 3)}{_vbr(8, 5)}"
            self._append(_fixed(_DEFINE_ABBREVIATION, _ID_WIDTH) + _vbr(3, 5) + fields)
        start = _fixed(self._byte_abbreviations[code], _ID_WIDTH) + _vbr6(len(data))
        self._append(start + "".join(map(_BYTES.__getitem__, data)))

    def add(self, blocks: Iterable["BlockWriter"]) -> None:
        """Blocks without a record are left out."""
        for block in blocks:
            if block._length:
                self._append(block._framed(_ID_WIDTH, self._length))

    def to_bytes(self) -> bytes:
        """As a block at the top level of a stream."""
        bits = self._framed(_TOP_LEVEL_WIDTH, 0)
        return int(bits[::-1], 2).to_bytes(len(bits) // 8, "little")

    def _append(self, bits: str) -> None:
        self._parts.append(bits)
        self._length += len(bits)

    def _framed(self, outer_width: int, position: int) -> str:
        head = _fixed(_ENTER_BLOCK, outer_width) + _vbr(self._block_id, 8) + _vbr(_ID_WIDTH, 4)
        head += "0" * (-(position + len(head)) % _WORD)
        tail = _fixed(_END_BLOCK, _ID_WIDTH) + "0" * (-(self._length + _ID_WIDTH) % _WORD)
        return "".join([head, _fixed((self._length + len(tail)) // _WORD, _WORD), *self._parts, tail])
