"""How often a loop runs, where constants decide that, and the values that its counters take."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import cast

from dxilkit.analysis.cfg import Loop
from dxilkit.dxil.code import Code
from dxilkit.facts.arithmetic import Range, is_number, joined, range_of_constant
from dxilkit.facts.dependences import Dependences, identity
from dxilkit.facts.guards import parts_of
from dxilkit.facts.intervals import wrapped
from dxilkit.ir.evaluation import evaluate
from dxilkit.ir.instructions import BasicBlock, Compare, Instruction, Phi, Terminator
from dxilkit.ir.module import Function
from dxilkit.ir.values import ConstantFloat, ConstantInt, Value, int_value

# A counter that does not just add a whole number is followed one round at a time.
_MOST_ROUNDS_FOLLOWED = 256
_LONGEST_STEP = 4
_Number = ConstantInt | ConstantFloat


@dataclass(frozen=True)
class Trips:
    """`most` counts rounds of the body; `is_exact` if the loop has no other way out."""

    most: int
    is_exact: bool
    counters: dict[Instruction, Range]


@dataclass(frozen=True)
class _Counter:
    """A phi that starts as a constant, and that the instructions of `step` change with nothing but constants."""

    phi: Phi
    start: _Number
    step: list[Instruction]

    @property
    def stride(self) -> int | None:
        """What a round adds, if that is all it does."""
        if len(self.step) != 1 or self.step[0].opcode not in ("add", "sub"):
            return None
        number = self.step[0].operands[1]
        if not isinstance(number, ConstantInt):
            return None
        return number.signed if self.step[0].opcode == "add" else -number.signed

    def values(self, most: int) -> list[_Number]:
        """The first `most`, or fewer if one cannot be computed."""
        found = [self.start]
        while len(found) < most and (following := _apply(self.step, found[-1])):
            found.append(following)
        return found

    def range_over(self, rounds: int) -> Range | None:
        if self.stride is not None and isinstance(self.start, ConstantInt):
            ends = self.start.signed, self.start.signed + self.stride * (rounds - 1)
            return wrapped(min(ends), max(ends), self.start.type.bits)
        values = self.values(rounds) if rounds <= _MOST_ROUNDS_FOLLOWED else []
        return (
            reduce(joined, map(range_of_constant, values), cast(Range | None, None)) if len(values) == rounds else None
        )


class Loops:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._trips: dict[Loop, Trips | None] = {}

    def trips(self, function: Function, loop: Loop) -> Trips | None:
        """For an intact function."""
        if loop not in self._trips:
            self._trips[loop] = self._count(function, loop)
        return self._trips[loop]

    def counting(self, value: Value) -> Trips | None:
        """Those of the loop whose counter this is."""
        if not isinstance(value, Phi) or not any(isinstance(each, _Number) for each in value.operands):
            return None
        function = value.block.function
        loop = self._code.control_flow(function).innermost_loop[value.block.index]
        trips = self.trips(function, loop) if loop and loop.header == value.block.index else None
        return trips if trips and value in trips.counters else None

    def _count(self, function: Function, loop: Loop) -> Trips | None:
        flow = self._code.control_flow(function)
        latches = [source for source in flow.predecessors[loop.header] if flow.is_back_edge(source, loop.header)]
        if len(latches) != 1:
            return None
        phis = [each for each in function.blocks[loop.header].instructions if isinstance(each, Phi)]
        counters = {phi: counter for phi in phis if (counter := _counter(phi, function.blocks[latches[0]]))}
        if not counters or (regions := self._code.shared(Dependences).regions(function)).is_tangled:
            return None
        limits = []
        for block in loop.own_blocks:
            branch = cast(Terminator, function.blocks[block].instructions[-1])
            stays = [regions.contains(loop, target) for target in flow.successors[block]]
            if branch.opcode == "br" and not all(stays) and flow.dominators.dominates(block, latches[0]):
                parts = parts_of(branch.operands[0], stays[0])
                is_whole = not any(isinstance(each, Instruction) and each.opcode in ("and", "or") for each, _ in parts)
                counts = (_repeats(part, truth, counters) for part, truth in parts)
                limits += [(repeats, block, is_whole) for repeats in counts if repeats is not None]
        if not limits:
            return None
        repeats, block, is_whole = min(limits)
        ranges = {phi: counter.range_over(repeats + 1) for phi, counter in counters.items()}
        # A test before the body runs once more than the body does.
        most = repeats + 1 if block == latches[0] else repeats
        return Trips(most, is_whole and regions.has_one_exit(loop), {phi: each for phi, each in ranges.items() if each})


def _counter(phi: Phi, latch: BasicBlock) -> _Counter | None:
    arms = list(zip(phi.operands, phi.sources, strict=True))
    starts = [value for value, source in arms if source is not latch]
    steps = [value for value, source in arms if source is latch]
    if len(set(map(identity, starts))) != 1 or not isinstance(starts[0], _Number) or not is_number(phi.type):
        return None
    origin, step = _chain(steps[0]) if steps else (None, [])
    return _Counter(phi, starts[0], step) if origin is phi else None


def _chain(value: Value) -> tuple[Value, list[Instruction]]:
    """What a value is computed from with nothing but constants, and by which instructions."""
    chain: list[Instruction] = []
    while isinstance(value, Instruction) and not isinstance(value, Phi) and len(chain) < _LONGEST_STEP:
        unknown = [each for each in value.operands if not isinstance(each, _Number)]
        if len(unknown) != 1:
            break
        chain.append(value)
        value = unknown[0]
    return value, chain[::-1]


def _apply(chain: list[Instruction], number: _Number) -> _Number | None:
    for instruction in chain:
        operands = [each if isinstance(each, _Number) else number for each in instruction.operands]
        predicate = instruction.predicate if isinstance(instruction, Compare) else ""
        result = evaluate(instruction.opcode, instruction.type, operands, predicate)
        if not isinstance(result, _Number):
            return None
        number = result
    return number


def _repeats(condition: Value, stays_if: bool, counters: dict[Phi, _Counter]) -> int | None:
    """How often a condition keeps a thread in the loop."""
    origin, chain = _chain(condition)
    if not isinstance(origin, Phi) or origin not in counters or not isinstance(condition, Compare):
        return None
    counter = counters[origin]

    def leaves(number: _Number) -> bool | None:
        result = _apply(chain, number)
        return None if result is None else bool(int_value(result)) != stays_if

    if counter.stride and isinstance(counter.start, ConstantInt) and chain[:-1] in ([], counter.step):
        lead = counter.stride if chain[:-1] else 0
        return _repeats_of_sum(condition, counter.start, counter.stride, lead, leaves)
    for repeats, number in enumerate(counter.values(_MOST_ROUNDS_FOLLOWED)):
        if (verdict := leaves(number)) is not False:
            return repeats if verdict else None
    return None


def _repeats_of_sum(
    test: Compare, start: ConstantInt, stride: int, lead: int, leaves: Callable[[_Number], bool | None]
) -> int | None:
    """For a counter that adds `stride` and is tested after `lead` is added, as long as that does not wrap."""
    size = 1 << start.type.bits
    first = ConstantInt(start.type, start.value + lead)

    def leaves_after(repeats: int) -> bool:
        return bool(leaves(ConstantInt(start.type, start.value + stride * repeats)))

    if test.predicate in ("eq", "ne"):
        bound = next(each.value for each in test.operands if isinstance(each, ConstantInt))
        distance = (bound - first.value if stride > 0 else first.value - bound) % size
        return next((repeats for repeats in (0, 1, distance // abs(stride)) if leaves_after(repeats)), None)
    above_least = first.signed + size // 2 if test.predicate.startswith("s") else first.value
    rounds = range(min((size - 1 - above_least if stride > 0 else above_least) // abs(stride) + 1, 1 << 32))
    repeats = 0 if leaves_after(0) else bisect_left(rounds, True, key=leaves_after)
    return repeats if repeats < len(rounds) else None
