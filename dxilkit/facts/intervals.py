"""Intervals of integers, and what each operation makes of them."""

from collections.abc import Callable
from typing import NamedTuple

from dxilkit.ir.evaluation import integer_function

_Ends = tuple[int, int]
_WIDEST_WAVE = 128


class Interval(NamedTuple):
    """The numbers from `low` to `high`, modulo 2**bits: an LLVM integer has no sign. Make one with `wrapped`."""

    low: int
    high: int
    bits: int

    @property
    def is_single(self) -> bool:
        return self.low == self.high

    @property
    def signed(self) -> _Ends:
        half = 1 << (self.bits - 1)
        return (self.low, self.high) if self.high < half else (-half, half - 1)

    @property
    def unsigned(self) -> _Ends:
        size = 1 << self.bits
        if self.low >= 0 and self.high < size:
            return self.low, self.high
        return (self.low + size, self.high + size) if self.high < 0 else (0, size - 1)

    def join(self, other: "Interval") -> "Interval":
        size = 1 << self.bits
        hulls = [(min(self.low, other.low + by), max(self.high, other.high + by)) for by in (0, size, -size)]
        return wrapped(*min(hulls, key=lambda hull: hull[1] - hull[0]), self.bits)

    def meet(self, other: "Interval") -> "Interval | None":
        size = 1 << self.bits
        overlaps = [(max(self.low, other.low + by), min(self.high, other.high + by)) for by in (0, size, -size)]
        pieces = [wrapped(low, high, self.bits) for low, high in overlaps if low <= high]
        return pieces[0].join(pieces[-1]) if pieces else None

    def where(self, predicate: str, other: "Interval") -> "Interval | None":
        """The part for which `icmp predicate self, other` can hold."""
        if predicate == "eq":
            return self.meet(other)
        if predicate == "ne":
            if not other.is_single:
                return self
            return self.meet(wrapped(other.low + 1, other.low + (1 << self.bits) - 1, self.bits))
        everything = every(self.bits)
        is_signed = predicate.startswith("s")
        least, most = everything.signed if is_signed else everything.unsigned
        low, high = other.signed if is_signed else other.unsigned
        ends = {"lt": (least, high - 1), "le": (least, high), "gt": (low + 1, most), "ge": (low, most)}
        low, high = ends.get(predicate[1:], (least, most))
        return self.meet(wrapped(low, high, self.bits)) if low <= high else None


def every(bits: int) -> Interval:
    return Interval(-(1 << (bits - 1)), (1 << (bits - 1)) - 1, bits)


def wrapped(low: int, high: int, bits: int) -> Interval:
    """With `low` among the signed numbers."""
    size = 1 << bits
    if high - low >= size - 1:
        return every(bits)
    start = (low + size // 2) % size - size // 2
    return Interval(start, start + high - low, bits)


def _hull(*numbers: int) -> _Ends:
    return min(numbers), max(numbers)


def _corners(function: Callable[[int, int], int], left: _Ends, right: _Ends) -> _Ends:
    """For a function that is monotonic in each argument."""
    return _hull(*(function(a, b) for a in left for b in right))


def _product(left: Interval, right: Interval) -> _Ends:
    return _corners(int.__mul__, left[:2], right[:2])


def _multiply_add(left: Interval, right: Interval, addend: Interval) -> _Ends:
    low, high = _product(left, right)
    return low + addend.low, high + addend.high


def _shifts(amount: Interval) -> _Ends:
    """A GPU takes the amount modulo the width."""
    return amount.unsigned if amount.unsigned[1] < amount.bits else (0, amount.bits - 1)


def _most_of_or(left: Interval, right: Interval) -> int:
    highs = left.unsigned[1], right.unsigned[1]
    return min((1 << max(highs).bit_length()) - 1, sum(highs))


def _unsigned_quotient(left: Interval, right: Interval) -> _Ends | None:
    return _corners(int.__floordiv__, left.unsigned, right.unsigned) if right.unsigned[0] else None


def _unsigned_remainder(left: Interval, right: Interval) -> _Ends | None:
    (low, high), (least, most) = left.unsigned, right.unsigned
    if not least:
        return None
    return (low, high) if high < least else (0, min(high, most - 1))


def _signed_quotient(left: Interval, right: Interval) -> _Ends | None:
    if right.signed[0] <= 0:
        return None
    return _corners(lambda a, b: a // b if a >= 0 else -(-a // b), left.signed, right.signed)


def _signed_remainder(left: Interval, right: Interval) -> _Ends | None:
    (low, high), (least, most) = left.signed, right.signed
    return (max(min(low, 0), 1 - most), min(max(high, 0), most - 1)) if least > 0 else None


def _bit_field(width: Interval, _offset: Interval, value: Interval) -> _Ends:
    return 0, min((1 << _shifts(width)[1]) - 1, value.unsigned[1])


# By opcode or operation, with the number of operands that each looks at.
OPERATIONS: dict[str, tuple[int, Callable[..., _Ends | None]]] = {
    "add": (2, lambda a, b: (a.low + b.low, a.high + b.high)),
    "sub": (2, lambda a, b: (a.low - b.high, a.high - b.low)),
    "mul": (2, _product),
    "udiv": (2, _unsigned_quotient),
    "urem": (2, _unsigned_remainder),
    "sdiv": (2, _signed_quotient),
    "srem": (2, _signed_remainder),
    "shl": (2, lambda a, b: _corners(int.__lshift__, a[:2], _shifts(b))),
    "lshr": (2, lambda a, b: _corners(int.__rshift__, a.unsigned, _shifts(b))),
    "ashr": (2, lambda a, b: _corners(int.__rshift__, a.signed, _shifts(b))),
    "and": (2, lambda a, b: (0, min(a.unsigned[1], b.unsigned[1]))),
    "or": (2, lambda a, b: (max(a.unsigned[0], b.unsigned[0]), _most_of_or(a, b))),
    "xor": (2, lambda a, b: (0, _most_of_or(a, b))),
    "zext": (1, lambda a: a.unsigned),
    "sext": (1, lambda a: a.signed),
    "trunc": (1, lambda a: a[:2]),
    "UMin": (2, lambda a, b: _corners(min, a.unsigned, b.unsigned)),
    "UMax": (2, lambda a, b: _corners(max, a.unsigned, b.unsigned)),
    "IMin": (2, lambda a, b: _corners(min, a.signed, b.signed)),
    "IMax": (2, lambda a, b: _corners(max, a.signed, b.signed)),
    "IMad": (3, _multiply_add),
    "UMad": (3, _multiply_add),
    "Ubfe": (3, _bit_field),
    "Countbits": (1, lambda a: (0, a.unsigned[1].bit_length())),
    **dict.fromkeys(("FirstbitLo", "FirstbitHi", "FirstbitSHi"), (1, lambda a: (-1, a.bits - 1))),
    "LegacyF32ToF16": (0, lambda: (0, 0xFFFF)),
    "WaveGetLaneCount": (0, lambda: (4, _WIDEST_WAVE)),
    "WaveAllBitCount": (0, lambda: (0, _WIDEST_WAVE)),
    **dict.fromkeys(("WaveGetLaneIndex", "WavePrefixBitCount"), (0, lambda: (0, _WIDEST_WAVE - 1))),
}


def result_of(name: str, operands: list[Interval], bits: int) -> Interval:
    """Of one of `OPERATIONS`."""
    exact = integer_function(name, bits) if all(each.is_single for each in operands) else None
    number = exact(*(each.unsigned[0] for each in operands)) if exact else None
    ends = OPERATIONS[name][1](*operands) if number is None else (number, number)
    return every(bits) if ends is None else wrapped(*ends, bits)
