"""Intervals of floats, and what each operation makes of them. Ends round outwards, and denormals may become 0."""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

_INFINITY = math.inf
# By width: the bits of precision, and the exponent of the smallest normal number.
_FORMATS = {16: (11, -14), 32: (24, -126), 64: (53, -1022)}
# Direct3D lets exp, log and their kin be this many units off in the last place.
_INEXACT_UNITS = 8


class FloatInterval(NamedTuple):
    """The ends may be infinite."""

    low: float
    high: float
    may_be_nan: bool = False

    @property
    def is_single(self) -> bool:
        return self.low == self.high and not self.may_be_nan

    @property
    def is_finite(self) -> bool:
        return math.isfinite(self.low) and math.isfinite(self.high)

    def join(self, other: "FloatInterval") -> "FloatInterval":
        return FloatInterval(min(self.low, other.low), max(self.high, other.high), self.may_be_nan or other.may_be_nan)

    def where(self, predicate: str, other: "FloatInterval") -> "FloatInterval | None":
        """The part for which `fcmp predicate self, other` can hold."""
        relation, is_ordered = predicate[1:], predicate.startswith("o")
        if relation not in ("eq", "lt", "le", "gt", "ge") or (other.may_be_nan and not is_ordered):
            return self
        low = self.low if relation.startswith("l") else max(self.low, other.low)
        high = self.high if relation.startswith("g") else min(self.high, other.high)
        may_be_nan = self.may_be_nan and not is_ordered
        is_strictly_out = (relation == "lt" and low == other.high) or (relation == "gt" and high == other.low)
        if low > high or is_strictly_out:
            return self if may_be_nan else None
        return FloatInterval(low, high, may_be_nan)


EVERY_FLOAT = FloatInterval(-_INFINITY, _INFINITY, True)


def is_supported(bits: int) -> bool:
    return bits in _FORMATS


def rounded(interval: FloatInterval, bits: int) -> FloatInterval:
    return FloatInterval(_round_down(interval.low, bits), 0.0 - _round_down(-interval.high, bits), interval.may_be_nan)


def _round_down(number: float, bits: int) -> float:
    precision, least_exponent = _FORMATS[bits]
    if 0 <= number < 2.0**least_exponent:
        return 0.0
    if bits == 64:
        return number
    largest = (2 - 2.0 ** (1 - precision)) * 2.0 ** (1 - least_exponent)
    if abs(number) > largest:
        return largest if number > 0 else -_INFINITY
    unit = 2.0 ** (max(math.frexp(number)[1], least_exponent + 1) - precision)
    return math.floor(number / unit) * unit


def _corners(function: Callable[[float, float], float], left: FloatInterval, right: FloatInterval) -> FloatInterval:
    results = [function(a, b) for a in left[:2] for b in right[:2]]
    numbers = [0.0 if math.isnan(each) else each for each in results]
    may_be_nan = left.may_be_nan or right.may_be_nan or not (left.is_finite and right.is_finite)
    return FloatInterval(min(numbers), max(numbers), may_be_nan)


def _sum(left: FloatInterval, right: FloatInterval) -> FloatInterval:
    return _corners(operator.add, left, right)


def _negative(value: FloatInterval) -> FloatInterval:
    return FloatInterval(-value.high, -value.low, value.may_be_nan)


def _magnitude(value: FloatInterval) -> FloatInterval:
    return FloatInterval(max(value.low, -value.high, 0.0), max(-value.low, value.high), value.may_be_nan)


def _product(left: FloatInterval, right: FloatInterval) -> FloatInterval:
    """The caller passes one object twice for a square."""
    if left is right:
        size = _magnitude(left)
        return FloatInterval(size.low * size.low, size.high * size.high, size.may_be_nan)
    return _corners(operator.mul, left, right)


def _quotient(left: FloatInterval, right: FloatInterval) -> FloatInterval:
    return EVERY_FLOAT if right.low <= 0 <= right.high else _corners(operator.truediv, left, right)


def _choice(function: Callable[[float, float], float], left: FloatInterval, right: FloatInterval) -> FloatInterval:
    """Of a number and NaN, `min` and `max` both give the number."""
    found = FloatInterval(function(left.low, right.low), function(left.high, right.high))
    found = found.join(right) if left.may_be_nan else found
    found = found.join(left) if right.may_be_nan else found
    return found._replace(may_be_nan=left.may_be_nan and right.may_be_nan)


def _saturated(value: FloatInterval) -> FloatInterval:
    return _choice(min, _choice(max, value, FloatInterval(0.0, 0.0)), FloatInterval(1.0, 1.0))


def _rising(function: Callable[[float], float], least: float = -_INFINITY) -> Callable[[FloatInterval], FloatInterval]:
    """For a function that is NaN below `least`, and infinite for an infinity."""

    def apply(value: FloatInterval) -> FloatInterval:
        low, high = (max(end, least) for end in value[:2])
        ends = [float(function(end)) if math.isfinite(end) else end for end in (low, high)]
        return FloatInterval(ends[0], ends[1], value.may_be_nan or value.low < least)

    return apply


def _exponential(value: FloatInterval) -> FloatInterval:
    low, high = (2.0**end if end < 1024 else _INFINITY for end in value[:2])
    return FloatInterval(low, high, value.may_be_nan)


def _inverse_root(value: FloatInterval) -> FloatInterval:
    """That of -0 is minus infinity."""
    return FloatInterval(value.high**-0.5, value.low**-0.5, value.may_be_nan) if value.low > 0 else EVERY_FLOAT


def _within(low: float, high: float, limit: float = 1e308) -> Callable[[FloatInterval], FloatInterval]:
    """For a function that is NaN for arguments larger than `limit`."""
    return lambda value: FloatInterval(low, high, value.may_be_nan or _magnitude(value).high > limit)


_INEXACT: dict[str, Callable[..., FloatInterval]] = {
    "Exp": _exponential,
    "Log": _rising(lambda number: math.log2(number) if number else -_INFINITY, least=0.0),
    "Sqrt": _rising(math.sqrt, least=0.0),
    "Rsqrt": _inverse_root,
    "Asin": _within(-math.pi / 2, math.pi / 2, limit=1),
    "Acos": _within(0.0, math.pi, limit=1),
    "Atan": _within(-math.pi / 2, math.pi / 2),
}
_EXACT: dict[str, Callable[..., FloatInterval]] = {
    "fadd": _sum,
    "fsub": lambda left, right: _sum(left, _negative(right)),
    "fmul": _product,
    "fdiv": _quotient,
    "FMin": lambda left, right: _choice(min, left, right),
    "FMax": lambda left, right: _choice(max, left, right),
    "FAbs": _magnitude,
    "Saturate": _saturated,
    "Frc": _within(0.0, 1.0),
    "Round_ne": _rising(round),
    "Round_ni": _rising(math.floor),
    "Round_pi": _rising(math.ceil),
    "Round_z": _rising(math.trunc),
    **dict.fromkeys(("Sin", "Cos", "Htan"), _within(-1.0, 1.0)),
    **dict.fromkeys(("fpext", "fptrunc"), lambda value: value),
}
DOTS = ("Dot2", "Dot3", "Dot4")
FLOAT_OPERATIONS = frozenset((*_EXACT, *_INEXACT, *DOTS, "FMad"))


def float_result_of(name: str, operands: list[FloatInterval], bits: int) -> FloatInterval:
    """Of one of `FLOAT_OPERATIONS`. Equal operands are one object, and no others are."""
    if name in _EXACT:
        return rounded(_EXACT[name](*operands), bits)
    if name in _INEXACT:
        low, high, may_be_nan = _INEXACT[name](*operands)
        return rounded(FloatInterval(_nudged(low, -1, bits), _nudged(high, 1, bits), may_be_nan), bits)
    # Rounding each step outwards covers a device that fuses them, too.
    half = len(operands) // 2
    pairs = zip(operands[:half], operands[half : 2 * half], strict=True)
    terms = [rounded(_product(left, right), bits) for left, right in pairs] + operands[2 * half :]
    return reduce(lambda total, term: rounded(_sum(total, term), bits), terms)


def _nudged(number: float, direction: int, bits: int) -> float:
    if number in (0, 1) or not math.isfinite(number):
        return number
    return number + direction * abs(number) * _INEXACT_UNITS * 2.0 ** (1 - _FORMATS[bits][0])
