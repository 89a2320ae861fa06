"""What a computed index can be: its arithmetic as a sum, and the base and strides that it moves by."""

from collections.abc import Callable, Iterable, Sequence
from math import gcd
from typing import NamedTuple

from dxilkit.analysis.solver import Analysis
from dxilkit.ir.evaluation import evaluate
from dxilkit.ir.instructions import Compare, Instruction, choices_of
from dxilkit.ir.type_rules import CAST_OPCODES
from dxilkit.ir.types import I1
from dxilkit.ir.values import Constant, ConstantInt, Undef, Value, int_value

# Past this many terms, strides or choices an index is just unknown, which keeps the work linear.
_MAX_PARTS = 16
_ARITHMETIC = frozenset(("add", "sub", "mul", "shl", "or", "lshr", "ashr", "udiv"))
_FOLDED = _ARITHMETIC | {"and", "xor", "sdiv", "urem", "srem", "icmp", "select", *CAST_OPCODES}
_CASTS = ("zext", "sext", "trunc")
_WORD = 1 << 32


class Sum(NamedTuple):
    """Exactly `constant` plus each value times its factor."""

    constant: int
    terms: tuple[tuple[Value, int], ...] = ()

    def times(self, factor: int) -> "Sum":
        return _sum(self.constant * factor, [(value, each * factor) for value, each in self.terms])

    def divided(self, divisor: int) -> "Sum | None":
        """None unless every factor divides exactly. An offset in a buffer is too small to have wrapped."""
        if not self.terms or any(factor % divisor for _, factor in self.terms):
            return None
        return Sum(self.constant // divisor, tuple((value, factor // divisor) for value, factor in self.terms))

    def plus(self, other: "Sum") -> "Sum":
        if not other.terms:
            return Sum(_signed(self.constant + other.constant), self.terms)
        return _sum(self.constant + other.constant, [*self.terms, *other.terms])


class Spread(NamedTuple):
    """`base` is the index when every unknown in it is at its start, and `steps` are what the unknowns move it by.

    `highest` is its upper bound and `choices` are all its values, where those are known.
    """

    base: int
    steps: frozenset[int] = frozenset()
    highest: int | None = None
    choices: frozenset[int] = frozenset()

    def times(self, factor: int) -> "Spread":
        return Spread(
            _signed(self.base * factor),
            frozenset(filter(None, (_signed(step * factor) for step in self.steps))),
            self.highest * factor if self.highest is not None and factor > 0 and self.highest < _WORD else None,
            frozenset(_signed(choice * factor) for choice in self.choices),
        )

    def plus(self, other: "Spread") -> "Spread":
        highest = None if self.highest is None or other.highest is None else self.highest + other.highest
        choices = frozenset(mine + theirs for mine in self.choices for theirs in other.choices)
        return _spread(_signed(self.base + other.base), self.steps | other.steps, highest, choices)


_UNKNOWN = Spread(0, frozenset((1,)))


def exactly(number: int) -> Spread:
    return Spread(number, frozenset(), number, frozenset((number,)))


class _Folding(Analysis[Value, Value]):
    """The constant that a value is, or else the value itself. Mesa leaves arithmetic on constants in its code."""

    def inputs(self, node: Value) -> Sequence[Value]:
        return node.operands if isinstance(node, Instruction) and node.opcode in _FOLDED else ()

    def transfer(self, node: Value, inputs: Sequence[Value]) -> Value:
        operands = [self.known.get(each, each) for each in inputs]
        if not isinstance(node, Instruction) or not operands or not isinstance(operands[0], Constant):
            return node
        if node.opcode == "select" and len(operands) == 3 and isinstance(operands[0], ConstantInt):
            return operands[1] if operands[0].value else operands[2]
        return evaluate(node.opcode, node.type, operands, node.predicate if isinstance(node, Compare) else "") or node

    def revise(self, node: Value, old: Value, new: Value, changes: int) -> Value:
        return old


class _Sums(Analysis[Value, Sum]):
    def __init__(self, folded: Callable[[Value], Value]) -> None:
        super().__init__()
        self._folded = folded

    def inputs(self, node: Value) -> Sequence[Value]:
        if isinstance(node, Instruction) and node.opcode in _ARITHMETIC and len(node.operands) == 2:
            return node.operands
        return ()

    def transfer(self, node: Value, inputs: Sequence[Value]) -> Sum:
        if isinstance(constant := self._folded(node), ConstantInt):
            return Sum(_signed(constant.value if constant.type is I1 else constant.signed))
        itself = Sum(0, ((node, 1),))
        if not isinstance(node, Instruction) or not inputs or any(each not in self.known for each in inputs):
            return itself
        left, right = (self.known[each] for each in inputs)
        found = itself
        match node.opcode:
            case "add":
                found = left.plus(right)
            case "sub":
                found = left.plus(right.times(-1))
            case "mul" if not (left.terms and right.terms):
                found = right.times(left.constant) if right.terms else left.times(right.constant)
            case "shl" if not right.terms and 0 <= right.constant < 32:
                found = left.times(1 << right.constant)
            case "lshr" | "ashr" if not right.terms and 0 <= right.constant < 32:
                found = left.divided(1 << right.constant) or itself
            case "udiv" if not right.terms and right.constant > 0:
                found = left.divided(right.constant) or itself
            case "or" if _fits_below(inputs[1], left) or _fits_below(inputs[0], right):
                found = left.plus(right)
        return found if len(found.terms) <= _MAX_PARTS else itself

    def revise(self, node: Value, old: Sum, new: Sum, changes: int) -> Sum:
        # Only unreachable code has arithmetic that feeds itself with no phi between.
        return old


class Indices(Analysis[Value, Spread]):
    """Follows arithmetic, select and phi back from an index."""

    def __init__(self) -> None:
        super().__init__()
        self._folded = _Folding().of
        self.sum_of = _Sums(self._folded).of

    def constant_of(self, value: Value) -> int | None:
        """Unsigned. None unless the value is a constant, or is computed from constants alone."""
        return value.value if isinstance(value, ConstantInt) else int_value(self._folded(value))

    def spreads_of(self, value: Value) -> list[Spread]:
        """One for each arm where the index is itself a choice, since the arms may lead to different members."""
        if not choices_of(value) or self._loop_steps(value):
            return [self.of(value)]
        arms = list(dict.fromkeys(map(self.of, _arms(value))))
        return arms if len(arms) <= _MAX_PARTS and not all(arm.choices for arm in arms) else [_either(arms)]

    def inputs(self, node: Value) -> Sequence[Value]:
        total = self.sum_of(node)
        if total.terms != ((node, 1),):
            return [term for term, _ in total.terms]
        if choices_of(node):
            return [arm for arm in _arms(node) if (node, 1) not in self.sum_of(arm).terms]
        return node.operands if isinstance(node, Instruction) and node.opcode in ("or", *_CASTS) else ()

    def transfer(self, node: Value, inputs: Sequence[Value]) -> Spread:
        total = self.sum_of(node)
        if total.terms != ((node, 1),):
            found = exactly(total.constant)
            for term, factor in total.terms:
                found = found.plus(self.known.get(term, _UNKNOWN).times(factor))
            return found
        if not isinstance(node, Instruction):
            return _UNKNOWN
        spreads = [self.known.get(each, _UNKNOWN) for each in inputs]
        if choices_of(node):
            start, steps = _either(spreads), self._loop_steps(node)
            return _spread(start.base, start.steps | steps, None, frozenset()) if steps else start
        return _spread_of_operation(node, spreads)

    def revise(self, node: Value, old: Spread, new: Spread, changes: int) -> Spread:
        # The first way round took what was missing as unknown, which already covers every later way.
        return old

    def _loop_steps(self, value: Value) -> frozenset[int]:
        """What a loop's counter adds to itself each time round."""
        steps: set[int] = set()
        for arm in _arms(value):
            total = self.sum_of(arm)
            if (value, 1) in total.terms:
                steps.update([total.constant], (factor for term, factor in total.terms if term is not value))
        return frozenset(steps - {0})


def _arms(value: Value) -> list[Value]:
    return [arm for arm in choices_of(value) if not isinstance(arm, Undef)]


def _mask_of(value: Value) -> int | None:
    """The bits that can be set, where that is plain."""
    if not isinstance(value, Instruction) or not value.operands:
        return int_value(value)
    number = int_value(value.operands[-1])
    if value.opcode == "urem" and number:
        return (1 << (number - 1).bit_length()) - 1
    if value.opcode == "zext" and value.operands[0].type is I1:
        return 1
    return number if value.opcode == "and" else None


def _fits_below(low: Value, high: Sum) -> bool:
    """Whether the two share no bit, so that `or` adds them."""
    mask = _mask_of(low)
    if mask is None or mask & high.constant:
        return False
    return all(_lowest_bit(factor * (_mask_of(term) or 1)) > mask for term, factor in high.terms)


def _spread_of_operation(value: Instruction, inputs: list[Spread]) -> Spread:
    number = int_value(value.operands[-1]) if value.operands else None
    match value.opcode, inputs:
        case "or", [left, right]:
            # A compiler writes `or` for an addition that cannot carry, so the base and strides are those of one.
            return left.plus(right)._replace(choices=frozenset())
        case "zext", _ if value.operands and value.operands[0].type is I1:
            return _either([exactly(0), exactly(1)])
        case (("zext" | "sext" | "trunc"), [only]):
            return only
        case "and", _ if number:
            return Spread(0, frozenset((_lowest_bit(number),)), number)
        case "urem", _ if number:
            return _UNKNOWN._replace(highest=number - 1)
    return _UNKNOWN


def _either(arms: list[Spread]) -> Spread:
    if not arms:
        return _UNKNOWN
    # A negative arm is nearly always a marker for "none", which the code tests before it indexes.
    base = min((arm.base for arm in arms if arm.base >= 0), default=arms[0].base)
    steps = {gcd(*(arm.base - base for arm in arms)), *(step for arm in arms for step in arm.steps)} - {0}
    bounds = [arm.highest for arm in arms if arm.highest is not None]
    choices = [choice for arm in arms for choice in arm.choices] if all(arm.choices for arm in arms) else []
    return _spread(base, frozenset(steps), max(bounds) if len(bounds) == len(arms) else None, frozenset(choices))


def _spread(base: int, steps: frozenset[int], highest: int | None, choices: frozenset[int]) -> Spread:
    steps = steps if len(steps) <= _MAX_PARTS else frozenset((gcd(*steps),))
    return Spread(base, steps, highest, choices if len(choices) <= _MAX_PARTS else frozenset())


def _sum(constant: int, terms: Iterable[tuple[Value, int]]) -> Sum:
    factors: dict[Value, int] = {}
    for value, factor in terms:
        factors[value] = _signed(factors.get(value, 0) + factor)
    return Sum(_signed(constant), tuple(term for term in factors.items() if term[1]))


def _signed(number: int) -> int:
    """An index is 32 bits wide, and its arithmetic wraps."""
    return (number + _WORD // 2) % _WORD - _WORD // 2


def _lowest_bit(number: int) -> int:
    return number & -number


def sum_text(total: Sum, name_of: Callable[[Value], str]) -> str:
    """`%3`, `2 * %3 + 1` or `3 - %3`."""
    parts = [
        (factor, name_of(value) if abs(factor) == 1 else f"{abs(factor)} * {name_of(value)}")
        for value, factor in total.terms
    ]
    if total.constant or not parts:
        parts.append((total.constant, str(abs(total.constant))))
    parts.sort(key=lambda part: part[0] < 0)
    (sign, first), *rest = parts
    start = f"-{first}" if sign < 0 else first
    return start + "".join(f" {'-' if each < 0 else '+'} {text}" for each, text in rest)
