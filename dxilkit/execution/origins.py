"""Where each NaN or infinity that leaves the shader was born.

Beside each value goes its origin in each lane, which is 0 while the value is finite. It packs three numbers: the
instruction that first gave NaN, if any has; the one that first gave a number that was not finite; and the lane that
this happened in. They are in that order, so that of two operands' origins the greater is a NaN's.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TypeVar

import numpy as np

from dxilkit.dxil.operations import operation_of
from dxilkit.execution.findings import Kind
from dxilkit.execution.grid import QUAD
from dxilkit.execution.lanes import Batch, Lanes, Written, as_floats
from dxilkit.execution.layout import offsets_of
from dxilkit.execution.machine import Observer, Values
from dxilkit.execution.operations.table import ACROSS_QUAD, ACROSS_WAVE
from dxilkit.execution.operations.variables import accesses
from dxilkit.execution.values import DTYPES, Array, Data, any_row, blend, both, compress, spread, uniform, unwrap
from dxilkit.ir.instructions import BasicBlock, Call, Instruction, Phi, Terminator
from dxilkit.ir.values import Value

_Key = TypeVar("_Key")
_FIELD_BITS = 21
_FIELD = (1 << _FIELD_BITS) - 1
_BORN_SHIFT, _NAN_SHIFT = _FIELD_BITS, 2 * _FIELD_BITS
_FINITE = uniform(0, np.int64)


@dataclass
class Birth:
    """`count` is of threads. The rest is of the lowest: `lane` counts over the run, and `place` is what it reached."""

    count: int
    thread: int
    lane: int
    nan_at: Instruction | None
    place: str


class Origins(Observer):
    def __init__(self) -> None:
        self.births: dict[tuple[Kind, Instruction], Birth] = {}
        # Instructions are numbered from 1, as they first give a number that is not finite.
        self._numbers: dict[Instruction, int] = {}

    def start_batch(self, batch: Batch) -> None:
        self._width = batch.threads.width
        self._came_from = np.zeros(self._width, np.int64)
        self._origins: dict[Value, Array] = {}
        self._in_memory: dict[int, Array] = {}
        # An output has the origins of what it holds now, and a resource those of all that a store wrote to it.
        self._arrived: dict[tuple[str, Instruction | None], Array] = {}
        self._written: list[Written] = []
        batch.shared.on_written = lambda lanes, written: self._written.append(written)

    def enter_block(self, block: BasicBlock, lanes: Lanes, values: Values) -> None:
        phis = [each for each in block.instructions if isinstance(each, Phi)]
        found = [self._completed(phi, lanes, values[phi], self._incoming(phi, lanes)) for phi in phis]
        for phi, origins in zip(phis, found, strict=True):
            self._keep(self._origins, phi, lanes, lanes.mask, origins)

    def enter_call(self, call: Call, parameters: Sequence[Value], lanes: Lanes) -> None:
        for parameter, argument in zip(parameters, call.operands, strict=True):
            self._keep(self._origins, parameter, lanes, lanes.mask, self._of(argument, lanes))

    def after_instruction(self, instruction: Instruction, lanes: Lanes, values: Values) -> None:
        if isinstance(instruction, Terminator):
            self._came_from[lanes.positions[lanes.where(lanes.mask)]] = instruction.block.index
            if instruction.opcode == "ret" and instruction.operands:
                returned = self._of(instruction.operands[0], lanes)
                self._keep(self._origins, instruction.block.function, lanes, lanes.mask, returned)
        elif instruction.opcode == "store":
            stored = instruction.operands[0]
            for shadow, grains, mask in self._in_variables(instruction, stored, lanes, values):
                places, origins = compress(mask, grains, self._of(stored, lanes))
                shadow[places] = origins
        elif not isinstance(instruction, Phi):
            origins = self._completed(
                instruction, lanes, values[instruction], self._inherited(instruction, lanes, values)
            )
            self._keep(self._origins, instruction, lanes, lanes.mask, origins)
        while self._written:
            self._arrive(instruction, lanes, self._written.pop())

    def forget(self, value: Value) -> None:
        self._origins.pop(value, None)

    def finish_batch(self, batch: Batch) -> None:
        places: list[str] = []
        pieces = []
        for (place, store), held in self._arrived.items():
            origins = spread(held, self._width)
            # An output does not count if its pixel was discarded later.
            lanes = np.flatnonzero(origins if store else np.where(batch.is_helper, 0, origins))
            pieces.append(np.stack([origins[lanes], lanes, np.full(len(lanes), len(places))]))
            places.append(place)
        origins, lanes, reached = np.concatenate(pieces, axis=1) if pieces else np.zeros((3, 0), np.int64)
        threads = batch.threads.number[origins & _FIELD]
        # A helper has no number, and the thread that took the value from it stands in.
        threads = np.where(threads < 0, batch.threads.number[lanes], threads)
        born_at, nan_at, instructions = origins >> _BORN_SHIFT & _FIELD, origins >> _NAN_SHIFT, list(self._numbers)
        for number in np.unique(born_at).tolist():
            own = np.flatnonzero(born_at == number)
            nans = own[nan_at[own] > 0]
            kinds: dict[Kind, Array] = {"NaN": nans, "Infinity": own[~np.isin(threads[own], threads[nans])]}
            for kind, chosen in kinds.items():
                if len(chosen):
                    first = chosen[threads[chosen].argmin()]
                    lane = batch.threads.first_lane + int(origins[first] & _FIELD)
                    turned = instructions[nan_at[first] - 1] if nan_at[first] not in (0, number) else None
                    birth = Birth(
                        len(np.unique(threads[chosen])), int(threads[first]), lane, turned, places[reached[first]]
                    )
                    self._add((kind, instructions[number - 1]), birth)

    def _add(self, key: tuple[Kind, Instruction], birth: Birth) -> None:
        if earlier := self.births.get(key):
            count, birth = earlier.count + birth.count, min(earlier, birth, key=lambda each: each.thread)
            birth.count = count
        self.births[key] = birth

    def _of(self, value: Value, lanes: Lanes) -> Array:
        return lanes.of(self._origins.get(value, _FINITE))

    def _keep(self, table: dict[_Key, Array], key: _Key, lanes: Lanes, mask: Array, origins: Array) -> None:
        """Tables have a lane for the whole batch, so that a value that leaves a loop keeps each lane's last origin."""
        if key not in table and origins is _FINITE:
            return
        if lanes.width == self._width:
            table[key] = blend(mask, origins, table.get(key, _FINITE))
        else:
            table[key] = spread(table.get(key, _FINITE), self._width).copy()
            places, origins = compress(mask, lanes.positions, origins)
            table[key][places] = origins

    def _incoming(self, phi: Phi, lanes: Lanes) -> Iterator[Array]:
        for source, operand in zip(phi.sources, phi.operands, strict=True):
            if isinstance(source, BasicBlock) and operand in self._origins:
                yield np.where(lanes.of(self._came_from) == source.index, self._of(operand, lanes), 0)

    def _inherited(self, instruction: Instruction, lanes: Lanes, values: Values) -> Iterator[Array]:
        operands, operation = instruction.operands, operation_of(instruction)
        if instruction.opcode == "select" and values[operands[0]].ndim == 1:
            yield blend(values[operands[0]], self._of(operands[1], lanes), self._of(operands[2], lanes))
        elif isinstance(instruction, Call) and instruction.callee in lanes.shared.plan.bodies:
            yield self._of(instruction.callee, lanes)
        elif instruction.opcode == "load":
            for shadow, grains, mask in self._in_variables(instruction, instruction, lanes, values):
                origins = np.where(mask, shadow.take(grains, mode="clip"), 0)
                yield origins.reshape(-1, origins.shape[-1]).max(axis=0)
        else:
            for origins in (self._of(operand, lanes) for operand in operands if operand in self._origins):
                if operation and (operation.name in ACROSS_WAVE or operation.name in ACROSS_QUAD):
                    origins = _from_neighbours(origins, lanes, is_wave=operation.name in ACROSS_WAVE)
                yield origins

    def _completed(self, instruction: Instruction, lanes: Lanes, data: Data, inherited: Iterator[Array]) -> Array:
        """What has no origin yet is born here."""
        floats = floats_in(instruction, data)
        if all(np.isfinite(each).all() for each in floats):
            return _FINITE
        is_nan = reduce(np.logical_or, (any_row(np.isnan(each)) for each in floats))
        is_infinite = reduce(np.logical_or, (any_row(np.isinf(each)) for each in floats))
        number = min(self._numbers.setdefault(instruction, len(self._numbers) + 1), _FIELD)
        origins = reduce(np.maximum, inherited, _FINITE)
        origins = np.where(origins > 0, origins, lanes.positions | number << _BORN_SHIFT)
        as_nan = np.where(origins >> _NAN_SHIFT, origins, origins | number << _NAN_SHIFT)
        return np.where(is_nan, as_nan, (origins & (1 << _NAN_SHIFT) - 1) * is_infinite)

    def _in_variables(
        self, access: Instruction, moved: Value, lanes: Lanes, values: Values
    ) -> Iterator[tuple[Array, Array, Array]]:
        """For each variable: its origins, the places in it, and which of the numbers moved are not finite."""
        floats = floats_in(moved, values[moved]) if unwrap(moved.type)[0] in DTYPES else []
        if not floats or np.isfinite(floats[0]).all():
            return
        offsets = offsets_of(moved.type, lanes.shared.plan.code.sizes)
        for each in accesses(lanes, access, values[access.operands[-1]], offsets, floats[0].itemsize):
            number = each.copies.variable.number
            if number not in self._in_memory:
                self._in_memory[number] = np.zeros(len(each.copies.is_written), np.int64)
            yield self._in_memory[number], each.copies.grains(each.addresses), both(each.mask, ~np.isfinite(floats[0]))

    def _arrive(self, store: Instruction, lanes: Lanes, written: Written) -> None:
        floats, is_output = as_floats(written.operand, written.numbers), written.addresses is None
        origins = self._completed(store, lanes, floats, iter([self._of(written.operand, lanes)]))
        mask = written.mask if is_output else written.non_finite()
        self._keep(self._arrived, (written.place, None if is_output else store), lanes, mask, origins)


def floats_in(value: Value, data: Data) -> list[Array]:
    if isinstance(data, tuple):
        return [each for member in data for each in floats_in(value, member)]
    numbers = None if data is None else as_floats(value, data)
    return [numbers] if numbers is not None and numbers.dtype.kind == "f" else []


def _from_neighbours(origins: Array, lanes: Lanes, is_wave: bool) -> Array:
    """A lane whose own operand is finite got its NaN from another in its wave or quad."""
    together = lanes.threads.grid.wave_size if is_wave else QUAD
    candidates = spread(origins * lanes.mask if is_wave else origins, lanes.width)
    return np.where(origins > 0, origins, np.repeat(candidates.reshape(-1, together).max(axis=1), together))
