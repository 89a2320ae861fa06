"""A walk through a function with the threads of the first group, as far as their numbers and constants decide it.

It knows no bindings. At a branch that it cannot decide, threads go every way. It gives advice a witness: this thread
reaches that instruction with that index. Waves are consecutive threads, 32 unless the shader asks for a size.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise, repeat
from typing import NamedTuple, cast

from dxilkit.analysis.cfg import Loop
from dxilkit.dxil.code import Code
from dxilkit.dxil.model_entries import Triple
from dxilkit.dxil.operations import operation_name
from dxilkit.facts.arithmetic import arguments_of, computed, is_number
from dxilkit.facts.dependences import Dependences
from dxilkit.facts.intervals import Interval, wrapped
from dxilkit.facts.levels import thread_number
from dxilkit.facts.scope import USUAL_WAVE, Scope
from dxilkit.ir.evaluation import integer_function
from dxilkit.ir.instructions import BasicBlock, Compare, Instruction, Phi, Terminator
from dxilkit.ir.module import Function
from dxilkit.ir.types import I1, IntType
from dxilkit.ir.values import ConstantInt, Value, int_value

DEEPEST_NEST, _LARGEST_GROUP = 16, 1024
_MOST_ROUNDS, _FEWEST_ROUNDS = 16, 2
# A step is one thread's share of an instruction. Past these, first loops are cut short and then the walk.
_AMPLE_STEPS, _MOST_STEPS = 60_000, 1_500_000
_STEPS_PER_INSTRUCTION = 16
_LONGEST_FORMULA = 256
_KNOWN_SOURCES = ("GroupId", "WaveGetLaneCount", "WaveGetLaneIndex", "WaveIsFirstLane")

# For each of some threads; None where it is not known.
Numbers = list[int | None]


class Visit(NamedTuple):
    """`threads` are values of SV_GroupIndex, in order."""

    instruction: Instruction
    threads: list[int]


class GroupWalk:
    """`watched` maps each instruction to visit to the values that `numbers` will be asked for there.

    Iterating gives the visits in order, and None where rounds of a loop with visits in it were left out.
    """

    def __init__(
        self, code: Code, function: Function, group: Triple, watched: Mapping[Instruction, Sequence[Value]]
    ) -> None:
        self.undecided: set[Instruction] = set()
        self.size = group[0] * group[1] * group[2]
        self._function, self._group, self._watched = function, group, watched
        self._regions = code.shared(Dependences).regions(function)
        self._lanes = max(launch.wave_size for launch in code.shared(Scope).of(function)) or USUAL_WAVE
        self._flow = self._regions.flow
        is_deep = any(loop.depth > DEEPEST_NEST for loop in self._flow.loops)
        self.is_complete = not (self._regions.is_tangled or is_deep or self.size > _LARGEST_GROUP)
        self._steps = 0
        self._values: dict[Value, Numbers] = {}
        self._queue: list[tuple[tuple[int, ...], int]] = []
        # For each queued block: its threads, and what they bring for each phi, in their places in the whole group.
        self._arrivals: dict[int, tuple[set[int], dict[Instruction, Numbers]]] = {}
        self._function_of = cache(_on_numbers)
        self._rounds: Counter[Loop] = Counter()
        self._uncounted: set[Loop] = set()
        conditions = [each for block in function.blocks for each in block.instructions[-1].operands[:1]]
        self._needed = _followed([*conditions, *(value for values in watched.values() for value in values)])
        self._work: dict[int, list[Instruction]] = {}
        for instruction in sorted({*self._needed, *watched}, key=lambda each: each.index):
            self._work.setdefault(instruction.block.index, []).append(instruction)

    def numbers(self, value: Value, threads: list[int]) -> Numbers:
        """Zero-extended."""
        known = self._values.get(value)
        return [int_value(value)] * len(threads) if known is None else _share_of(threads, known)

    def __iter__(self) -> Iterator[Visit | None]:
        if self.is_complete:
            self._arrive(0, 0, list(range(self.size)))
        while self._queue:
            if self._steps > _MOST_STEPS:
                self.is_complete = False
                return
            _, block = heapq.heappop(self._queue)
            arrived, brought = self._arrivals.pop(block)
            threads = sorted(arrived)
            loop = self._flow.innermost_loop[block]
            if loop and loop.header == block and self._is_enough(loop):
                if self._has_visits(loop):
                    yield None
                self._skip(loop, threads)
                continue
            for instruction in self._work.get(block, ()):
                self._steps += len(threads) + _STEPS_PER_INSTRUCTION
                if instruction in self._watched:
                    yield Visit(instruction, threads)
                if instruction in brought:
                    self._keep(instruction, threads, _share_of(threads, brought[instruction]))
                elif instruction in self._needed and not isinstance(instruction, Phi):
                    self._keep(instruction, threads, self._evaluate(instruction, threads))
            self._leave(self._function.blocks[block], threads)

    def _has_visits(self, loop: Loop) -> bool:
        self._steps += len(self._watched)
        return any(self._regions.contains(loop, each.block.index) for each in self._watched)

    def _is_enough(self, loop: Loop) -> bool:
        self._rounds[loop] += 1
        if self._rounds[loop] <= _FEWEST_ROUNDS:
            return not self._has_visits(loop)
        return loop in self._uncounted or self._steps > _AMPLE_STEPS or self._rounds[loop] > _MOST_ROUNDS

    def _skip(self, loop: Loop, threads: list[int]) -> None:
        """Send the threads to every exit, knowing nothing that the loop computes."""
        for block in loop.blocks():
            self._steps += _STEPS_PER_INSTRUCTION
            for instruction in self._work.get(block, ()):
                self._keep(instruction, threads, [None] * len(threads))
        exits = self._regions.exits(loop)
        for source, target in exits:
            self.undecided.update(self._function.blocks[source].instructions[-1:] if len(exits) > 1 else ())
            self._arrive(source, target, threads)

    def _keep(self, value: Value, threads: list[int], numbers: Numbers) -> None:
        if len(threads) == self.size:
            self._values[value] = numbers
            return
        kept = self._values[value] = list(self._values.get(value) or repeat(None, self.size))
        for thread, number in zip(threads, numbers, strict=True):
            kept[thread] = number

    def _leave(self, block: BasicBlock, threads: list[int]) -> None:
        branch, targets = cast(Terminator, block.instructions[-1]), self._flow.successors[block.index]
        self._steps += len(threads) + len(targets)
        is_choice = len(targets) > 1 and branch.opcode in ("br", "switch")
        ways: dict[int | None, list[int]] = self._ways(branch, threads) if is_choice else {None: threads}
        if None in ways and len(targets) > 1:
            self.undecided.add(branch)
            loop = self._flow.innermost_loop[block.index]
            if loop and not all(self._regions.contains(loop, target) for target in targets):
                self._uncounted.add(loop)
        for target in targets:
            if going := sorted(ways.get(target, []) + ways.get(None, [])):
                self._arrive(block.index, target, going)

    def _ways(self, branch: Terminator, threads: list[int]) -> dict[int | None, list[int]]:
        """The threads that go to each block; under None, those of which that is not known."""
        first, *others = (cast(BasicBlock, each).index for each in branch.targets)
        tested = [0] if branch.opcode == "br" else map(int_value, branch.operands[1:])
        cases = {**dict(zip(tested, others, strict=True)), None: None}
        numbers = self.numbers(branch.operands[0], threads)
        if _is_one_number(numbers):
            return {cases.get(numbers[0], first): threads}
        ways: dict[int | None, list[int]] = defaultdict(list)
        for thread, number in zip(threads, numbers, strict=True):
            ways[cases.get(number, first)].append(thread)
        return ways

    def _arrive(self, source: int, target: int, threads: list[int]) -> None:
        if target not in self._arrivals:
            self._arrivals[target] = set(), {}
            loop = self._flow.innermost_loop[target]
            position = self._regions.position(target)
            if loop and loop.header == target and self._regions.contains(loop, source):
                position = self._regions.position_after(loop)
            elif loop and loop.header == target:
                self._rounds[loop] = 0
            heapq.heappush(self._queue, (position, target))
        (arrived, brought), origin = self._arrivals[target], self._function.blocks[source]
        for phi in self._work.get(target, ()):
            if not isinstance(phi, Phi):
                break
            self._steps += len(threads) + len(arrived) + len(phi.operands)
            value = phi.operands[phi.sources.index(origin)] if origin in phi.sources else phi
            numbers = self._values.get(value) or [int_value(value)] * self.size
            brought[phi] = _joined(arrived, brought[phi], threads, numbers) if arrived else numbers
        arrived.update(threads)

    def _evaluate(self, instruction: Instruction, threads: list[int]) -> Numbers:
        if number := thread_number(instruction):
            width, height, _ = self._group
            below = 1 if number.axis is None else (1, width, width * height)[number.axis]
            count = number.count_in(self._group)
            return [thread // below % count for thread in threads]
        match operation_name(instruction):
            case "GroupId":
                return [0] * len(threads)
            case "WaveGetLaneCount":
                return [self._lanes] * len(threads)
            case "WaveGetLaneIndex":
                return [thread % self._lanes for thread in threads]
            case "WaveIsFirstLane":
                waves = [thread // self._lanes for thread in threads]
                return [int(wave != before) for before, wave in pairwise([-1, *waves])]
        arguments = self._needed[instruction]
        columns = [self.numbers(each, threads) for each in arguments]
        function = self._function_of(instruction)
        if all(map(_is_one_number, columns)):
            return [function(*(column[0] for column in columns))] * len(threads)
        # One call for each thread, where `function` would make two.
        exact = _exact_function(instruction, arguments)
        return list(map(exact if exact and not any(None in column for column in columns) else function, *columns))


def _share_of(threads: list[int], of_the_group: Numbers) -> Numbers:
    return of_the_group if len(threads) == len(of_the_group) else [of_the_group[thread] for thread in threads]


def _joined(arrived: set[int], earlier: Numbers, arriving: list[int], later: Numbers) -> Numbers:
    if earlier == later:
        return earlier
    joined = earlier.copy()
    for thread in arriving:
        # Past a branch that is not decided, one thread can come by two ways.
        joined[thread] = None if thread in arrived and earlier[thread] != later[thread] else later[thread]
    return joined


def _is_one_number(numbers: Numbers) -> bool:
    return numbers[0] == numbers[-1] and numbers.count(numbers[0]) == len(numbers)


def is_computable(value: Value) -> bool:
    """Whether it is made of nothing but thread numbers and constants."""
    found, seen = [value], {value}
    for each in found:
        operands = _operands(each)
        if operands is None or len(found) > _LONGEST_FORMULA:
            return False
        found += [operand for operand in operands if operand not in seen]
        seen.update(operands)
    return True


def _followed(values: Iterable[Value]) -> dict[Instruction, list[Value]]:
    """The instructions behind some values that the walk computes, where it knows their operands, with those."""
    found: dict[Instruction, list[Value]] = {}
    pending = list(values)
    for value in pending:
        if isinstance(value, Instruction) and value not in found and (operands := _operands(value)) is not None:
            found[value] = operands
            pending += operands
    return found


def _operands(value: Value) -> list[Value] | None:
    """None for what the walk cannot compute. It works on integers alone."""
    if not isinstance(value.type, IntType) or not is_number(value.type):
        return None
    if isinstance(value, ConstantInt) or thread_number(value) or operation_name(value) in _KNOWN_SOURCES:
        return []
    if not isinstance(value, Instruction):
        return None
    operands = value.operands if isinstance(value, Phi) else arguments_of(value)
    return operands if operands and all(isinstance(each.type, IntType) for each in operands) else None


def _exact_function(instruction: Instruction, arguments: list[Value]) -> Callable[..., int | None] | None:
    name = instruction.predicate if isinstance(instruction, Compare) else instruction.opcode
    return integer_function(name, cast(IntType, arguments[0].type).bits)


def _on_numbers(instruction: Instruction) -> Callable[..., int | None]:
    arguments = arguments_of(instruction) or []
    widths = [cast(IntType, each.type).bits for each in arguments]
    if instruction.opcode == "select":
        return lambda test, first, second: None if test is None else first if test else second
    if instruction.type is I1 and instruction.opcode in ("and", "or"):
        deciding = int(instruction.opcode == "or")
        return lambda left, right: deciding if deciding in (left, right) else left if left == right else None
    if exact := _exact_function(instruction, arguments):
        return lambda left, right: None if left is None or right is None else exact(left, right)

    @cache
    def by_intervals(*numbers: int | None) -> int | None:
        if None in numbers:
            return None
        points = [wrapped(number, number, bits) for number, bits in zip(cast(tuple[int], numbers), widths, strict=True)]
        result = cast(Interval, computed(instruction, dict(zip(arguments, points, strict=True))))
        return result.unsigned[0] if result.is_single else None

    return by_intervals
