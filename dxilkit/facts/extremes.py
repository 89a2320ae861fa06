"""A witness that a value leaves its bounds: it is computed with its inputs at ends that they really reach.

A range alone is no evidence. That of `x - x * x` passes below 0 for x from 0 to 1, and the value never does.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import combinations, product
from typing import NamedTuple, cast

from dxilkit.analysis.cfg import Loop
from dxilkit.dxil.code import Code
from dxilkit.dxil.operations import operation_name
from dxilkit.facts.arithmetic import (
    FALSE,
    TRUE,
    Range,
    anything,
    arguments_of,
    computed,
    is_number,
    joined,
    limited,
    range_of_constant,
)
from dxilkit.facts.dependences import Dependences
from dxilkit.facts.float_ends import reached_ends
from dxilkit.facts.float_intervals import FloatInterval
from dxilkit.facts.group_walk import is_computable
from dxilkit.facts.guards import Guards
from dxilkit.facts.intervals import Interval, wrapped
from dxilkit.facts.levels import thread_number
from dxilkit.facts.loops import Loops
from dxilkit.facts.ranges import Ranges
from dxilkit.facts.relations import IN_DISPATCH, Relations, are_related, is_data
from dxilkit.ir.instructions import BasicBlock, Compare, Instruction, Phi
from dxilkit.ir.types import FloatType, IntType
from dxilkit.ir.values import ConstantFloat, ConstantInt, Value

_MOST_STEPS, _MOST_INPUTS = 48, 6
# Larger bounds come from the width of a number, and not from the code.
_LARGEST_BOUND = 1 << 24
_INTEGER_CAPS = ("and", "urem", "srem", "lshr", "UMin", "IMin")
_LARGEST_FIELD = 255
_Number = ConstantInt | ConstantFloat


class Input(NamedTuple):
    ends: tuple[Range, ...]
    description: str

    @property
    def hull(self) -> Range:
        return joined(self.ends[0], self.ends[-1]) or self.ends[0]


class Witness(NamedTuple):
    result: Range
    inputs: list[tuple[Instruction, Input, Range]]


class _Formula(NamedTuple):
    """`steps` come after their operands."""

    inputs: dict[Instruction, Input]
    steps: list[Instruction]

    def results(self, given: dict[Value, Range]) -> dict[Value, Range]:
        known = dict(given)
        for step in self.steps:
            constants = {each: range_of_constant(each) for each in step.operands if isinstance(each, _Number)}
            known[step] = computed(step, constants | known)
        return known


class Extremes:
    def __init__(self, code: Code) -> None:
        self._code = code
        # Floats that depend on something of which nothing is known.
        self._unknown: set[Value] = set()

    def witness(self, value: Value, block: BasicBlock, low: float, high: float) -> Witness | None:
        """That a value which `block` uses lies below `low` or above `high`."""
        if isinstance(value.type, FloatType):
            formula = _formula(value, lambda each: self._reached_input(each, block), self._unknown)
        else:
            formula = _formula(value, lambda each: self._reached_input(each, block) or self._capped_input(each, block))
        if formula is None or not formula.inputs:
            return None
        hulls: dict[Value, Range] = {each: found.hull for each, found in formula.inputs.items()}
        widest = formula.results(hulls)[value]
        if (low <= widest.low and widest.high <= high) or not self._are_independent(hulls):
            return None
        for ends in product(*(each.ends for each in formula.inputs.values())):
            given: dict[Value, Range] = dict(zip(formula.inputs, ends, strict=True))
            result = formula.results(given)[value]
            if (result.high < low or result.low > high) and self._can_occur(given, block):
                return Witness(result, [(each, found, given[each]) for each, found in formula.inputs.items()])
        return None

    def _reached_input(self, value: Instruction, block: BasicBlock) -> Input | None:
        if isinstance(value, Phi):
            trips = self._code.shared(Loops).counting(value)
            reaches_its_end = trips and (trips.is_exact or self._may_finish(value))
            return self._by_range(value, block, "a loop's counter") if reaches_its_end else None
        if isinstance(value.type, FloatType):
            ends = reached_ends(value)
            return ends and Input(tuple(FloatInterval(end, end) for end in ends[:2]), ends.description)
        number = thread_number(value) if is_number(value.type) else None
        return self._by_range(value, block, "the thread's number") if number and not number.is_global else None

    def _may_finish(self, counter: Phi) -> bool:
        """Whether the loop's other exits are for data, and none compares a counter with some other bound."""
        header = counter.block
        regions = self._code.shared(Dependences).regions(header.function)
        loop = cast(Loop, regions.flow.innermost_loop[header.index])
        branches = [header.function.blocks[source].instructions[-1] for source, _ in regions.exits(loop)]
        tested = [self._code.shared(Relations).origins_of_all(branch.operands[:1]) for branch in branches]
        return [each for each in tested if are_related(each, frozenset((header,)))] == [{header}]

    def _capped_input(self, value: Instruction, block: BasicBlock) -> Input | None:
        """Data that a mask, `min` or test holds below a bound. Only that bound is taken to be reached."""
        if isinstance(value, Compare) and is_number(value.type):
            origins = self._code.shared(Relations).origins(value)
            return Input((TRUE, FALSE), "a test of data") if is_data(origins) else None
        if not isinstance(value.type, IntType) or not is_number(value.type) or value.type.bits == 1:
            return None
        found: Range | None = anything(value.type)
        arguments = arguments_of(value)
        is_cap = arguments and operation_name(value) in _INTEGER_CAPS and isinstance(arguments[1], ConstantInt)
        # Thread numbers and counters, unlike data, need not reach the cap.
        if arguments and is_cap and not self._is_counted(value):
            found = computed(value, {each: range_of_constant(each) for each in arguments})
            # What is left after a shift is a field only if it is small.
            found = anything(value.type) if value.opcode == "lshr" and found.high > _LARGEST_FIELD else found
        for predicate, other in self._code.shared(Guards).of(block).limits.get(value, ()):
            found = found and limited(found, predicate, range_of_constant(other))
        if not isinstance(found, Interval) or abs(found.high) > min(_LARGEST_BOUND, 2 ** (found.bits - 1) - 2):
            return None
        return Input((wrapped(found.high, found.high, found.bits),), "")

    def _is_counted(self, value: Instruction) -> bool:
        return IN_DISPATCH not in self._code.shared(Relations).origins(value) and is_computable(value)

    def _by_range(self, value: Instruction, block: BasicBlock, description: str) -> Input | None:
        found = self._code.shared(Ranges).at(value, block)
        if isinstance(found, FloatInterval):
            return Input(tuple(FloatInterval(end, end) for end in found[:2]), description) if found.is_finite else None
        if found is None or abs(found.high) > _LARGEST_BOUND:
            return None
        return Input(tuple(wrapped(end, end, found.bits) for end in (found.high, found.low)), description)

    def _are_independent(self, inputs: Iterable[Value]) -> bool:
        origins = self._code.shared(Relations).origins
        return not any(are_related(origins(first), origins(second)) for first, second in combinations(inputs, 2))

    def _can_occur(self, given: dict[Value, Range], block: BasicBlock) -> bool:
        """Whether the block runs with the inputs at these values, and they can have them."""
        ranges = self._code.shared(Ranges)
        return self._is_reached(given, block) and all(
            (known := ranges.at(each, block)) and limited(known, _equal(end), end) for each, end in given.items()
        )

    def _is_reached(self, given: dict[Value, Range], block: BasicBlock) -> bool:
        relations = self._code.shared(Relations)
        branches = relations.branches_over(block)
        if branches is None:
            return False
        about = relations.origins_of_all(given)
        guards = self._code.shared(Guards).of(block).guards
        wanted = {guard.branch: TRUE if guard.truth else FALSE for guard in guards if guard.truth is not None}
        related = [each for each in branches if are_related(about, relations.origins(each.operands[0]))]
        return all(each in wanted and _truth(each.operands[0], given) == wanted[each] for each in related)


def _truth(condition: Value, given: dict[Value, Range]) -> Range | None:
    formula = _formula(condition, lambda each: Input((), "") if each in given else None)
    return formula.results(given).get(condition) if formula else None


def _formula(
    value: Value, input_of: Callable[[Instruction], Input | None], unknown: set[Value] | None = None
) -> _Formula | None:
    """None at the first operand of which nothing is known. What depends on that joins `unknown`."""
    formula, unknown = _Formula({}, []), set() if unknown is None else unknown
    done: set[Value] = set()
    path: list[tuple[Instruction | None, Iterator[Value]]] = [(None, iter([value]))]
    while path:
        user, operands = path[-1]
        current = next((each for each in operands if each not in done and not isinstance(each, _Number)), None)
        if current is None:
            path.pop()
            formula.steps.extend([user] if user else [])
            done.update(formula.steps[-1:])
        elif not isinstance(current, Instruction) or current in unknown or len(path) + len(done) > _MOST_STEPS:
            break
        elif found := input_of(current):
            formula.inputs[current] = found
            done.add(current)
        elif arguments := arguments_of(current):
            path.append((current, iter(arguments)))
        else:
            break
    unknown.update(user for user, _ in path if user)
    return None if path or len(formula.inputs) > _MOST_INPUTS else formula


def _equal(end: Range) -> str:
    return "eq" if isinstance(end, Interval) else "oeq"
