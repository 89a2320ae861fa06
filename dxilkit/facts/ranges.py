"""The numbers that each value can be, in any run whose results Direct3D defines."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import cast

from dxilkit.analysis.solver import Analysis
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
from dxilkit.facts.float_intervals import FloatInterval
from dxilkit.facts.guards import Guards, Limit, Limits, limits_when, with_limits
from dxilkit.facts.intervals import Interval, every, wrapped
from dxilkit.facts.levels import thread_number
from dxilkit.facts.loops import Loops
from dxilkit.facts.scope import Scope
from dxilkit.ir.instructions import BasicBlock, Instruction, MemoryAccess, Phi
from dxilkit.ir.module import GlobalVariable
from dxilkit.ir.types import IntType
from dxilkit.ir.values import Argument, ConstantAggregate, Value

# Along one axis of a dispatch. A work graph's may be longer.
_MOST_GROUPS, _MOST_NODE_GROUPS = 1 << 16, 1 << 24
# How often a range on a cycle may grow before its ends are first guessed, then let go, and then given up.
_GUESS_AFTER, _WIDEN_AFTER, _GIVE_UP_AFTER = 1, 3, 16

# A value, with what is known of it at the place where it is read.
_Reading = tuple[Value, tuple[Limit, ...]]


class Ranges(Analysis[Value, Range | None]):
    """For values whose type `is_number`, in intact functions. None is for a value that is never computed."""

    def __init__(self, code: Code) -> None:
        super().__init__()
        self._code = code
        self._scope = code.shared(Scope)
        self._guards = code.shared(Guards)
        self._loops = code.shared(Loops)
        self._readings: dict[Value, list[_Reading]] = {}
        self._tables: dict[Value, Range | None] = {}

    def at(self, value: Value, block: BasicBlock) -> Range | None:
        """Narrowed by the branches on the way to a block."""
        reading = _reading(value, self._guards.of(block).limits)
        for each in _needed([reading]):
            self.of(each)
        return self._read(reading)

    def bounds(self, instruction: Instruction) -> tuple[float | None, float | None]:
        """For showing: an integer is signed, as in the listing, and an end that says nothing is None."""
        found = self.of(instruction) if is_number(instruction.type) else None
        if found is None:
            return None, None
        if isinstance(found, FloatInterval):
            return found.low if math.isfinite(found.low) else None, found.high if math.isfinite(found.high) else None
        if found.bits == 1:
            return found.unsigned
        (low, high), (least, most) = found.signed, every(found.bits).signed
        if found.is_single:
            return low, high
        return None if low == least else low, None if high == most and low < 0 else high

    def inputs(self, node: Value) -> Sequence[Value]:
        readings = self._readings[node] = self._readings_of(node)
        return _needed(readings)

    def transfer(self, node: Value, inputs: Sequence[Value]) -> Range | None:
        readings = self._readings[node]
        arguments = arguments_of(node) if isinstance(node, Instruction) else None
        if arguments is None and not readings:
            return self._of_source(node)
        ranges = [self._read(reading) for reading in readings]
        if arguments is None or not isinstance(node, Instruction):
            return reduce(joined, ranges)
        if node.opcode == "select":
            return joined(None if ranges[0] == FALSE else ranges[1], None if ranges[0] == TRUE else ranges[2])
        return None if None in ranges else computed(node, dict(zip(arguments, cast(list[Range], ranges), strict=True)))

    def revise(self, node: Value, old: Range | None, new: Range | None, changes: int) -> Range | None:
        grown = joined(old, new)
        if old is None or grown is None or grown == old:
            return grown
        if changes >= _GIVE_UP_AFTER:
            return anything(node.type)
        if changes < _GUESS_AFTER or not isinstance(node, Phi | Argument):
            return grown
        widened = _widened(old, grown)
        return widened if changes >= _WIDEN_AFTER else joined(grown, self._next_round(node, widened))

    def _next_round(self, phi: Value, assumed: Range) -> Range | None:
        """What a loop's tests leave of a counter, if it was `assumed` a round before. Only a guess at a fixed point."""
        steps = [each for each, _ in self._readings[phi] if isinstance(each, Instruction) and phi in each.operands]
        if not steps or any(each not in self.known for each in steps):
            return assumed
        saved = {each: self.known[each] for each in (phi, *steps)}
        self.known[phi] = assumed
        self.known.update({each: self.transfer(each, ()) for each in steps})
        guess = self.transfer(phi, ())
        self.known.update(saved)
        if isinstance(guess, Interval) and isinstance(assumed, Interval):
            return guess.meet(assumed)
        return guess

    def _read(self, reading: _Reading) -> Range | None:
        value, limits = reading
        found = self._so_far(value)
        for predicate, other in limits:
            bound = self._so_far(other)
            found = limited(found, predicate, bound) if found and bound else None
        return found

    def _so_far(self, value: Value) -> Range | None:
        return self.known.get(value) if isinstance(value, Instruction | Argument) else range_of_constant(value)

    def _readings_of(self, node: Value) -> list[_Reading]:
        """The operands of arithmetic, or else the values of which this is one."""
        if isinstance(node, Argument):
            return self._passed(node)
        if not isinstance(node, Instruction) or self._loops.counting(node):
            return []
        if isinstance(node, Phi):
            arms = zip(node.operands, node.sources, strict=True)
            edges = [(value, source) for value, source in arms if isinstance(source, BasicBlock)]
            return [_reading(value, self._guards.on_edge(source, node.block).limits) for value, source in edges]
        if callee := self._scope.callee_of(node):
            returns = self._code.inventories[callee].by_opcode.get("ret", ())
            return self._where_used([(each, each.operands) for each in returns], node)
        if operation_name(node) == "WaveReadLaneFirst":
            return self._where_used([(node, node.operands[1:])], node)
        arguments = arguments_of(node)
        if not arguments:
            return []
        limits = self._guards.of(node.block).limits
        if node.opcode == "select":
            arms_limits = [with_limits(limits, limits_when(arguments[0], truth)) for truth in (True, False)]
            return list(map(_reading, arguments, [limits, *arms_limits]))
        return [_reading(each, limits) for each in arguments]

    def _passed(self, argument: Argument) -> list[_Reading]:
        function = self._scope.function_of(argument)
        if self._scope.has_unknown_callers(function) or self._code.program.entry_of(function):
            return []
        return self._where_used(
            [(each, each.operands[argument.index :]) for each in self._scope.calls_to(function)], argument
        )

    def _where_used(self, uses: list[tuple[Instruction, list[Value]]], like: Value) -> list[_Reading]:
        """The first of each list of operands; nothing unless all have the type of `like`."""
        if not all(operands and operands[0].type is like.type for _, operands in uses):
            return []
        return [_reading(operands[0], self._guards.of(user.block).limits) for user, operands in uses]

    def _of_source(self, node: Value) -> Range | None:
        if not isinstance(node, Instruction):
            return range_of_constant(node)
        if trips := self._loops.counting(node):
            return trips.counters[node]
        if isinstance(node, MemoryAccess) and node.opcode == "load":
            return self._of_table(node) or anything(node.type)
        function, number = node.block.function, thread_number(node)
        if not isinstance(node.type, IntType) or not (number or operation_name(node) == "GroupId"):
            return anything(node.type)
        is_node = any(launch.stage in ("node", "lib") for launch in self._scope.of(function))
        count = 1 if number and not number.is_global else _MOST_NODE_GROUPS if is_node else _MOST_GROUPS
        if number:
            count *= max((number.count_in(group) for group in self._scope.groups(function)), default=1024)
        return wrapped(0, count - 1, node.type.bits)

    def _of_table(self, load: MemoryAccess) -> Range | None:
        """Of all that a constant array holds."""
        root = self._code.pointer_roots.of(load.pointer)
        table = root.initializer if isinstance(root, GlobalVariable) and root.is_constant else None
        if not isinstance(table, ConstantAggregate) or table.type.children != (load.type,):
            return None
        if root not in self._tables:
            self._tables[root] = reduce(joined, map(range_of_constant, table.operands), cast(Range | None, None))
        return self._tables[root]


def _reading(value: Value, limits: Limits) -> _Reading:
    return value, limits.get(value, ())


def _needed(readings: list[_Reading]) -> list[Value]:
    values = (each for value, limits in readings for each in (value, *(limit.other for limit in limits)))
    return [each for each in values if isinstance(each, Instruction | Argument)]


def _widened(old: Range, grown: Range) -> Range:
    """With each end that moved as far out as it goes without changing sign twice."""
    if isinstance(grown, FloatInterval):
        low, high = grown.low if grown.low == old.low else -math.inf, grown.high if grown.high == old.high else math.inf
        return FloatInterval(0.0 if low < 0 <= grown.low else low, high, grown.may_be_nan)
    least, most = every(grown.bits).signed
    if grown.high > most:
        return every(grown.bits)
    start = grown.low if grown.low == old.low else 0 if grown.low >= 0 else least
    return wrapped(start, grown.high if grown.high == old.high else most, grown.bits)
