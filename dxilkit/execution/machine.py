"""Takes the lanes of one batch through the code.

Blocks run in an order that puts each after all that lead to it, and finishes a loop before its exits. Lanes that part
ways therefore meet again as early as they can, and every thread of a group reaches a barrier before any passes it.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

import numpy as np

from dxilkit.common.limits import MAX_NESTING_DEPTH
from dxilkit.dxil.debug import source_location
from dxilkit.errors import DxilError, LimitError
from dxilkit.execution.admission import error_at
from dxilkit.execution.grid import QUAD
from dxilkit.execution.lanes import Batch, Lanes
from dxilkit.execution.layout import zero_of
from dxilkit.execution.plan import RETURN, Block, Region
from dxilkit.execution.values import ALL, Array, Data, assemble, blend, both, distinct, pick
from dxilkit.ir.instructions import BasicBlock, Call, Instruction
from dxilkit.ir.module import Function
from dxilkit.ir.values import ConstantInt, Value

Values = dict[Value, Data]
# A loop drops its idle lanes when they are this share of all, unless its arrays are too short for that to pay.
_IDLE_SHARE, _SHORTEST_NARROWED = 0.3, 256
# What NumPy raises for operands that a damaged module has given the wrong form.
_MISFITS = (TypeError, ValueError, IndexError, KeyError, AttributeError, OverflowError)


class Observer:
    """Is told of all that runs. `lanes.mask` says which lanes ran it."""

    def start_batch(self, batch: Batch) -> None:
        pass

    def enter_block(self, block: BasicBlock, lanes: Lanes, values: Values) -> None:
        """Its phis have their values, and are then reported as instructions."""

    def enter_call(self, call: Call, parameters: Sequence[Value], lanes: Lanes) -> None:
        pass

    def after_instruction(self, instruction: Instruction, lanes: Lanes, values: Values) -> None:
        """`values` has its operands, except a phi's, and its result unless it is a terminator."""

    def forget(self, value: Value) -> None:
        """Nothing uses it again."""

    def finish_batch(self, batch: Batch) -> None:
        pass


class Arrival(NamedTuple):
    """The lanes that are on their way to a block, and what its phis take from them."""

    mask: Array
    lanes: int
    sent: list[Data]


@dataclass
class _Open:
    """A loop or a call that has not finished."""

    region: Region
    rounds: int = 0


class Machine:
    """`tick` is called in each round of a loop, to keep a progress bar alive."""

    def __init__(self, batch: Batch, max_steps: int, observer: Observer | None, tick: Callable[[], object]) -> None:
        self._batch, self._plan = batch, batch.shared.plan
        self._max_steps, self._observer, self._tick = max_steps, observer, tick
        self._steps = 0
        self._open: list[_Open] = []

    def run(self) -> None:
        lanes = Lanes(self._batch)
        lanes.mask = self._batch.threads.exists
        self._run_function(self._plan.function, lanes, [])

    def _call(self, call: Call, lanes: Lanes, arguments: list[Data]) -> Data:
        callee = cast(Function, call.callee)
        if self._observer:
            self._observer.enter_call(call, callee.arguments, lanes)
        return self._run_function(callee, lanes, arguments)

    def _run_function(self, function: Function, lanes: Lanes, arguments: list[Data]) -> Data:
        body, mask = self._plan.bodies[function], lanes.mask
        values = self._plan.constants.data | dict(zip(function.arguments, arguments, strict=True))
        self._enter(body)
        self._check_steps()
        returned = self._pass(body, lanes, values, _arrival(lanes, mask, [])).get(RETURN)
        self._open.pop()
        lanes.mask = mask
        return returned.sent[0] if returned and returned.sent else zero_of(function.value_type.returns)

    def _pass(self, region: Region, lanes: Lanes, values: Values, arrival: Arrival) -> dict[int, Arrival]:
        """Run each member once. What is left is on its way out of the region, or back to its header."""
        waiting = {region.index: arrival}
        for member in region.members:
            if member.index not in waiting:
                continue
            arrival = waiting.pop(member.index)
            if isinstance(member, Block):
                onward = self._run_block(member, lanes, values, arrival)
            else:
                onward = self._run_loop(member, lanes, values, arrival)
            for target, arrival in onward:
                waiting[target] = _joined(lanes, waiting[target], arrival) if target in waiting else arrival
        return waiting

    def _run_loop(
        self, loop: Region, outer: Lanes, outer_values: Values, arrival: Arrival | None
    ) -> list[tuple[int, Arrival]]:
        lanes, values, exits = outer, outer_values, _Exits(loop)
        # Where each of `lanes` is among the outer ones, once they differ.
        places: Array | None = None
        opened = self._enter(loop)
        while arrival:
            opened.rounds += 1
            self._check_steps()
            if (kept := self._worth_keeping(loop, lanes, arrival)) is not None:
                lanes, places = lanes.narrowed(kept), kept if places is None else places.take(kept)
                values = {value: pick(values[value], kept) for value in loop.inputs}
                arrival = _arrival(lanes, pick(arrival.mask, kept), [pick(each, kept) for each in arrival.sent])
            leaving = self._pass(loop, lanes, values, arrival)
            arrival = leaving.pop(loop.index, None)
            if not arrival and lanes is outer and not exits.has_any:
                # All left in one round, so the values are already right for all.
                self._open.pop()
                return list(leaving.items())
            for target, each in leaving.items():
                exits.add(target, each, lanes, places, values)
        self._open.pop()
        return exits.assembled(outer, outer_values)

    def _worth_keeping(self, loop: Region, lanes: Lanes, arrival: Arrival) -> Array | None:
        most = lanes.width * (1 - _IDLE_SHARE)
        if arrival.lanes > most or lanes.width < _SHORTEST_NARROWED:
            return None
        together = lanes.threads.grid.wave_size if loop.uses_waves else QUAD if loop.uses_quads else 1
        needed = arrival.mask if together == 1 else np.repeat(arrival.mask.reshape(-1, together).any(axis=1), together)
        kept = np.flatnonzero(needed)
        return kept if len(kept) <= most else None

    def _run_block(self, block: Block, lanes: Lanes, values: Values, arrival: Arrival) -> list[tuple[int, Arrival]]:
        if self._batch.is_alive is not ALL:
            arrival = _arrival(lanes, both(arrival.mask, lanes.of(self._batch.is_alive)), arrival.sent)
            if not arrival.lanes:
                return []
        lanes.mask, observer = arrival.mask, self._observer
        self._steps += len(block.source.instructions)
        values.update(zip(block.phis, arrival.sent, strict=True))
        if observer:
            observer.enter_block(block.source, lanes, values)
            for phi in block.phis:
                observer.after_instruction(phi, lanes, values)
        instruction: Instruction = block.terminator
        try:
            for instruction, compute, is_pure, operands, last_uses in block.steps:
                arguments = [values[operand] for operand in operands]
                if compute is None:
                    values[instruction] = self._call(cast(Call, instruction), lanes, arguments)
                else:
                    values[instruction] = compute(*arguments) if is_pure else compute(lanes, instruction, *arguments)
                if observer:
                    observer.after_instruction(instruction, lanes, values)
                for value in last_uses:
                    del values[value]
                    if observer:
                        observer.forget(value)
            instruction = block.terminator
            if observer:
                observer.after_instruction(instruction, lanes, values)
            return _branch(block, lanes, values, arrival)
        except DxilError as error:
            if error.source_line is not None or isinstance(error, StepLimitError):
                raise
            raise error_at(self._plan.code, instruction, error) from None
        except _MISFITS as error:
            raise error_at(self._plan.code, instruction, DxilError(f"its operands do not fit it ({error})")) from error

    def _enter(self, region: Region) -> _Open:
        if len(self._open) > MAX_NESTING_DEPTH:
            raise LimitError(f"loops and calls are nested more than {MAX_NESTING_DEPTH} deep")
        self._open.append(_Open(region))
        return self._open[-1]

    def _check_steps(self) -> None:
        self._tick()
        if self._steps <= self._max_steps:
            return
        longest, printer = max(self._open, key=lambda each: each.rounds), self._plan.code.printer
        header = longest.region.header
        where = f"{printer.value(header.function)} had not returned"
        if longest.rounds:
            lines = (place.line for place in map(source_location, header.instructions) if place)
            line = next((f" (HLSL line {line})" for line in lines), "")
            name = f"{printer.block_label(header)} of {printer.value(header.function)}{line}"
            where = f"the loop at block {name} had gone round {longest.rounds:,} times"
        hint = "If it does end, raise `max_steps`."
        raise StepLimitError(f"stopped at the limit of {self._max_steps:,} steps: {where}", hint=hint)


class StepLimitError(LimitError):
    """Is about a loop, and so names no instruction."""


class _Exits:
    """Gathers the lanes that leave a loop in different rounds, with the values that they had then."""

    def __init__(self, loop: Region) -> None:
        self._loop = loop
        self._sent: dict[int, list[tuple[Array, Data]]] = defaultdict(list)
        self._results: dict[Value, list[tuple[Array, Data]]] = defaultdict(list)

    @property
    def has_any(self) -> bool:
        return bool(self._sent)

    def add(self, target: int, arrival: Arrival, lanes: Lanes, places: Array | None, values: Values) -> None:
        leaving = lanes.where(arrival.mask)
        outside = leaving if places is None else places.take(leaving)
        self._sent[target].append((outside, pick(tuple(arrival.sent), leaving)))
        for result in self._loop.results:
            if result in values:
                self._results[result].append((outside, pick(values[result], leaving)))

    def assembled(self, lanes: Lanes, values: Values) -> list[tuple[int, Arrival]]:
        for result, pieces in self._results.items():
            values[result] = assemble(pieces, lanes.width)
        arrivals = []
        for target, pieces in self._sent.items():
            mask = np.zeros(lanes.width, bool)
            for places, _ in pieces:
                mask[places] = True
            arrivals.append((target, _arrival(lanes, mask, list(assemble(pieces, lanes.width)))))
        return arrivals


def _arrival(lanes: Lanes, mask: Array, sent: list[Data]) -> Arrival:
    count = int(np.count_nonzero(mask)) * (lanes.width if mask.size == 1 else 1)
    return Arrival(ALL if count == lanes.width else mask, count, sent)


def _joined(lanes: Lanes, first: Arrival, second: Arrival) -> Arrival:
    count = first.lanes + second.lanes
    sent = [blend(second.mask, *pair) for pair in zip(second.sent, first.sent, strict=True)]
    return Arrival(ALL if count == lanes.width else first.mask | second.mask, count, sent)


def _branch(block: Block, lanes: Lanes, values: Values, arrival: Arrival) -> list[tuple[int, Arrival]]:
    terminator, (mask, count, _) = block.terminator, arrival
    ways: list[tuple[int, Array, int]]
    if len(block.sent) == 1:
        ways = [(next(iter(block.sent)), mask, count)]
    elif terminator.opcode == "br":
        when_true, when_false = block.sent
        taken, number, _ = _arrival(lanes, both(mask, values[terminator.operands[0]]), [])
        if number in (0, count):
            ways = [(when_true if number else when_false, mask, count)]
        else:
            ways = [(when_true, taken, number), (when_false, ~taken if mask is ALL else mask ^ taken, count - number)]
    elif terminator.opcode == "switch":
        ways = _cases(block, lanes, values[terminator.operands[0]])
    else:
        raise DxilError("a thread came to a place that the compiler took to be unreachable")
    return [(to, Arrival(way, number, [values[each] for each in block.sent[to]])) for to, way, number in ways]


def _cases(block: Block, lanes: Lanes, selector: Array) -> list[tuple[int, Array, int]]:
    default, *targets = (target.index for target in block.source.successors)
    cases = {cast(ConstantInt, case).value: to for case, to in zip(block.terminator.operands[1:], targets, strict=True)}
    numbers = np.array(sorted(cases), selector.dtype)
    nearest = np.minimum(np.searchsorted(numbers, selector), len(numbers) - 1)
    blocks = np.array([cases[number] for number in sorted(cases)])
    chosen = np.where(numbers[nearest] == selector, blocks[nearest], default)
    return [(to, *_arrival(lanes, mask, [])[:2]) for to, mask in distinct(chosen, lanes.mask)]
