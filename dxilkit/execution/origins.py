"""Where each NaN or infinity that leaves the shader was born.

Beside each value that is not finite goes its origin: the instruction that first gave such a number, the lane that it
did so in, and the instruction where an infinity turned into NaN. An origin is read only where its value is not finite
now, so one that is out of date does no harm.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from dxilkit.dxil.operations import operation_of
from dxilkit.execution.constants import offsets_of
from dxilkit.execution.findings import Findings
from dxilkit.execution.grid import QUAD
from dxilkit.execution.lanes import Batch, Lanes, Written, as_floats
from dxilkit.execution.machine import Observer, Values
from dxilkit.execution.operations.variables import accesses
from dxilkit.execution.spelling import spell
from dxilkit.execution.values import DTYPES, NONE, Array, Data, at, both, pick, spread, unwrap
from dxilkit.ir.instructions import BasicBlock, Call, Instruction, Phi, Terminator
from dxilkit.ir.values import Undef, Value

# The rows of an array of origins. Instructions are numbered from 1, and 0 is none.
_BORN_AT, _LANE, _NAN_AT = range(3)
_FINITE, _INFINITE, _NAN = range(3)


class Origins(Observer):
    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._instructions: list[Instruction] = []
        self._numbers: dict[Instruction, int] = {}

    def start_batch(self, batch: Batch) -> None:
        self._width = batch.threads.width
        self._came_from = np.zeros(self._width, np.int64)
        self._origins: dict[Value, Array] = {}
        self._in_memory: dict[int, Array] = {}
        self._births: dict[Instruction, _Births] = {}
        # By the place written, the origins that reached it from each lane.
        self._arrived: dict[tuple[str, Instruction | None], Array] = {}
        self._written: list[Written] = []
        batch.shared.on_written = lambda lanes, written: self._written.append(written)

    def enter_block(self, block: BasicBlock, lanes: Lanes, values: Values) -> None:
        found = []
        for phi in block.instructions:
            if isinstance(phi, Phi) and len(bad := lanes.where(both(lanes.mask, _state(phi, values[phi]) > 0))):
                places = lanes.positions[bad]
                origins = np.zeros((3, len(bad)), np.int32)
                for source, operand in zip(phi.sources, phi.operands, strict=True):
                    if isinstance(source, BasicBlock):
                        origins = np.where(self._came_from[places] == source.index, self._of(operand, places), origins)
                found.append((phi, bad, origins))
        for phi, bad, origins in found:
            self._keep(phi, lanes.positions[bad], self._completed(phi, lanes, values, bad, origins, values[phi]))

    def enter_call(self, call: Call, parameters: Sequence[Value], lanes: Lanes) -> None:
        for parameter, argument in zip(parameters, call.operands, strict=True):
            self._keep(parameter, lanes.positions, self._of(argument, lanes.positions))

    def after_instruction(self, instruction: Instruction, lanes: Lanes, values: Values) -> None:
        if isinstance(instruction, Terminator):
            places = lanes.positions[lanes.where(lanes.mask)]
            self._came_from[places] = instruction.block.index
            if instruction.opcode == "ret" and instruction.operands:
                self._keep(instruction.block.function, places, self._of(instruction.operands[0], places))
        elif instruction.opcode == "store":
            self._store(instruction, lanes, values)
        elif not isinstance(instruction, Phi):
            bad = lanes.where(both(lanes.mask, _state(instruction, values[instruction]) > 0))
            if len(bad):
                origins = self._inherited(instruction, lanes, values, bad)
                origins = self._completed(instruction, lanes, values, bad, origins, values[instruction])
                self._keep(instruction, lanes.positions[bad], origins)
        while self._written:
            self._arrive(instruction, lanes, values, self._written.pop())

    def finish_batch(self, batch: Batch) -> None:
        reached: dict[int, list[tuple[str, Array, Array]]] = {}
        for (place, store), origins in self._arrived.items():
            # An output does not count if its pixel was discarded later.
            born_at = origins[_BORN_AT] if store else np.where(batch.is_helper, 0, origins[_BORN_AT])
            for number in np.unique(born_at[born_at > 0]).tolist():
                lanes = np.flatnonzero(born_at == number)
                reached.setdefault(number, []).append((place, lanes, origins[:, lanes]))
        for number, arrivals in reached.items():
            places = np.repeat([place for place, _, _ in arrivals], [len(lanes) for _, lanes, _ in arrivals])
            lanes, origins = (np.concatenate([each[part] for each in arrivals], axis=-1) for part in (1, 2))
            # A helper has no number, and the thread that took the value from it stands in.
            threads = batch.threads.number[origins[_LANE]]
            threads = np.where(threads < 0, batch.threads.number[lanes], threads)
            is_nan = origins[_NAN_AT] > 0
            for kind, chosen in (("NaN", is_nan), ("Infinity", ~is_nan & ~np.isin(threads, threads[is_nan]))):
                if chosen.any():
                    distinct, first = np.unique(threads[chosen], return_index=True)
                    describe = partial(self._describe, batch, origins[:, chosen][:, first], places[chosen][first])
                    self._findings.add(kind, self._instructions[number - 1], distinct, describe)  # type: ignore[arg-type]

    def _describe(self, batch: Batch, origins: Array, places: Array, position: int) -> str:
        born_at, lane, nan_at = origins[:, position].tolist()
        instruction, plan = self._instructions[born_at - 1], batch.shared.plan
        result, *operands = self._births[instruction].values_in(lane)
        operation = operation_of(instruction)
        pairs = list(zip(instruction.operands, operands, strict=False))[bool(operation) :]
        texts = [spell(plan, value, data) for value, data in pairs if not isinstance(value, Undef)]
        what = f"{operation.name if operation else instruction.opcode}({', '.join(texts)})"
        if operation and operation.name == "LoadInput":
            what = f"the input {plan.entry.inputs.elements[operands[1]].label}"
        gives = (
            "is given a constant that is not finite" if result is None else f"gives {spell(plan, instruction, result)}"
        )
        turned = ""
        if nan_at not in (0, born_at):
            turned = f"becomes NaN at {plan.code.printer.value(self._instructions[nan_at - 1])} and "
        return f"{what} {gives}, which {turned}reaches {places[position]}"

    def _of(self, value: Value, places: Array) -> Array:
        return self._origins[value][:, places] if value in self._origins else np.zeros((3, len(places)), np.int32)

    def _keep(self, value: Value, places: Array, origins: Array) -> None:
        if value in self._origins or origins.any():
            self._origins.setdefault(value, np.zeros((3, self._width), np.int32))[:, places] = origins

    def _inherited(self, instruction: Instruction, lanes: Lanes, values: Values, bad: Array) -> Array:
        places = lanes.positions[bad]
        if instruction.opcode == "select" and values[instruction.operands[0]].ndim == 1:
            condition, first, second = instruction.operands
            return np.where(pick(values[condition], bad), self._of(first, places), self._of(second, places))
        if isinstance(instruction, Call) and instruction.callee in lanes.shared.plan.bodies:
            return self._of(instruction.callee, places)
        origins, worst = np.zeros((3, len(bad)), np.int32), np.zeros(len(bad), np.int8)
        if instruction.opcode == "load":
            for shadow, grains, mask in self._in_variables(instruction, instruction, lanes, values, bad):
                origins = np.where(mask, shadow[:, grains], origins)
            return origins
        for operand in instruction.operands:
            if operand in self._origins:
                state = spread(_state(operand, values[operand]), lanes.width)
                sources = _sources(instruction, lanes, state, bad)
                origins = np.where(state[sources] > worst, self._of(operand, lanes.positions[sources]), origins)
                worst = np.maximum(worst, state[sources])
        return origins

    def _completed(
        self, instruction: Instruction, lanes: Lanes, values: Values, bad: Array, origins: Array, data: Data
    ) -> Array:
        """What has no origin yet is born here."""
        if instruction not in self._numbers:
            self._instructions.append(instruction)
            self._numbers[instruction] = len(self._instructions)
        number, is_new = self._numbers[instruction], origins[_BORN_AT] == 0
        if is_new.any():
            born, operands = bad[is_new], [] if isinstance(instruction, Phi) else instruction.operands
            births = self._births.setdefault(instruction, _Births(self._width))
            births.add(lanes, born, [values.get(value) for value in (instruction, *operands)])
            origins[_BORN_AT, is_new], origins[_LANE, is_new] = number, lanes.positions[born]
        is_nan = pick(_state(instruction, data), bad) == _NAN
        origins[_NAN_AT] = np.where(is_nan, np.where(origins[_NAN_AT] > 0, origins[_NAN_AT], number), 0)
        return origins

    def _store(self, store: Instruction, lanes: Lanes, values: Values) -> None:
        stored = store.operands[0]
        bad = lanes.where(both(lanes.mask, _state(stored, values[stored]) > 0))
        if len(bad):
            origins = self._of(stored, lanes.positions[bad])
            for shadow, grains, mask in self._in_variables(store, stored, lanes, values, bad):
                shadow[:, grains[mask]] = origins[:, mask]

    def _in_variables(
        self, access: Instruction, moved: Value, lanes: Lanes, values: Values, bad: Array
    ) -> Iterator[tuple[Array, Array, Array]]:
        """For each number that these lanes move: its variable's origins, its place there, and if it is not finite."""
        if unwrap(moved.type)[0] not in DTYPES:
            return
        offsets, data = offsets_of(moved.type, lanes.shared.plan.code.sizes), as_floats(moved, values[moved])
        for each in accesses(lanes, access, values[access.operands[-1]], offsets, data.itemsize):
            copies = each.copies
            if copies.variable.number not in self._in_memory:
                self._in_memory[copies.variable.number] = np.zeros((3, len(copies.is_written)), np.int32)
            is_bad = spread(both(each.mask, ~np.isfinite(data)) & (offsets >= 0), lanes.width)[..., bad]
            grains = np.where(is_bad, spread(copies.grains(each.addresses), lanes.width)[..., bad], 0)
            for row, mask in zip(grains.reshape(-1, len(bad)), is_bad.reshape(-1, len(bad)), strict=True):
                yield self._in_memory[copies.variable.number], row, mask

    def _arrive(self, store: Instruction, lanes: Lanes, values: Values, written: Written) -> None:
        is_output, bad = written.addresses is None, lanes.where(written.non_finite())
        key = written.place, None if is_output else store
        if key in self._arrived and is_output:
            self._arrived[key][:, lanes.positions[lanes.where(written.mask)]] = 0
        if len(bad):
            places = lanes.positions[bad]
            origins = self._completed(
                store,
                lanes,
                values,
                bad,
                self._of(written.operand, places),
                as_floats(written.operand, written.numbers),
            )
            self._arrived.setdefault(key, np.zeros((3, self._width), np.int32))[:, places] = origins


class _Births:
    """An instruction's result and operands, the first time that it gave each lane a number that is not finite."""

    def __init__(self, width: int) -> None:
        self._is_known = np.zeros(width, bool)
        self._pieces: list[tuple[Array, list[Data]]] = []

    def add(self, lanes: Lanes, born: Array, values: list[Data]) -> None:
        born = born[~self._is_known[lanes.positions[born]]]
        if len(born):
            self._is_known[lanes.positions[born]] = True
            self._pieces.append(
                (lanes.positions[born], [None if each is None else pick(each, born) for each in values])
            )

    def values_in(self, lane: int) -> list[Data]:
        places, values = next(piece for piece in self._pieces if lane in piece[0])
        return [None if each is None else at(each, int(np.searchsorted(places, lane))) for each in values]


def _state(value: Value, data: Data) -> Array:
    """For each lane, the worst of a value's numbers."""
    if isinstance(data, tuple):
        return np.max(np.broadcast_arrays(NONE, *(_state(value, member) for member in data)), axis=0)
    data = None if data is None else as_floats(value, data)
    if data is None or data.dtype.kind != "f" or np.isfinite(data).all():
        return np.full(1, _FINITE, np.int8)
    states = np.isinf(data) * np.int8(_INFINITE) + np.isnan(data) * np.int8(_NAN)
    return states.reshape(-1, data.shape[-1]).max(axis=0)


def _sources(instruction: Instruction, lanes: Lanes, states: Array, bad: Array) -> Array:
    """The lane that each bad one has an operand from: itself, or else the worst in its wave or quad."""
    operation = operation_of(instruction)
    if operation is None or not {"wave", "gradient"} & operation.flags:
        return bad
    is_wave = operation.name.startswith("Wave")
    together = lanes.threads.grid.wave_size if is_wave else QUAD
    worst = (states * lanes.mask if is_wave else states).reshape(-1, together).argmax(axis=1)
    return np.where(states[bad] > 0, bad, bad // together * together + worst[bad // together])
