"""Observers that answer a question about a run: one thread's steps, one value for all, and how blocks were used."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from dxilkit.execution.grid import Grid
from dxilkit.execution.job import Job
from dxilkit.execution.lanes import Batch, Lanes, Written
from dxilkit.execution.machine import Observer, Values
from dxilkit.execution.spelling import spell
from dxilkit.execution.values import Array, Data, any_row, at, both, spread
from dxilkit.ir.instructions import BasicBlock, Instruction, Phi


class TraceStep(NamedTuple):
    """One instruction that a thread ran. `operands` has a text for each of the instruction's, but none for a phi."""

    instruction: Instruction
    operands: tuple[str, ...]
    result: str
    is_helper: bool


def trace(job: Job, thread: int) -> list[TraceStep]:
    tracer = _Tracer(thread)
    job.execute(tracer, units=[job.grid.unit_of(thread)])
    return tracer.steps


class _Tracer(Observer):
    def __init__(self, thread: int) -> None:
        self.steps: list[TraceStep] = []
        self._thread = thread
        self._position = -1
        self._lanes: Lanes | None = None
        self._lane = -1

    def start_batch(self, batch: Batch) -> None:
        found = np.flatnonzero(batch.threads.number == self._thread)
        self._position = int(found[0]) if len(found) else -1

    def after_instruction(self, instruction: Instruction, lanes: Lanes, values: Values) -> None:
        if lanes is not self._lanes:
            found = np.flatnonzero(lanes.positions == self._position)
            self._lanes, self._lane = lanes, int(found[0]) if len(found) else -1
        lane, plan = self._lane, lanes.shared.plan
        if lane < 0 or not at(lanes.mask, lane):
            return
        operands = [] if isinstance(instruction, Phi) else instruction.operands
        held = [(value, values.get(value, plan.constants.data.get(value))) for value in (instruction, *operands)]
        result, *texts = (spell(plan, value, None if data is None else at(data, lane)) for value, data in held)
        self.steps.append(TraceStep(instruction, tuple(texts), result, bool(at(lanes.batch.is_helper, self._position))))


class Observation(NamedTuple):
    """One execution of an instruction. Each array has an entry, on its last axis, for each thread that took part.

    Helpers are left out. `waves` and `groups` are numbered over the whole run; outside a dispatch a group is a wave.
    """

    instruction: Instruction
    value: Data
    threads: Array
    waves: Array
    groups: Array


def observe(job: Job, notify: Callable[[Observation], None], only: Instruction | None = None) -> None:
    """Tell of every value that is computed. Batches hold whole groups, and run one after another."""
    job.execute(_Relay(notify, only))


class _Relay(Observer):
    def __init__(self, notify: Callable[[Observation], None], only: Instruction | None) -> None:
        self._notify, self._only = notify, only

    def after_instruction(self, instruction: Instruction, lanes: Lanes, values: Values) -> None:
        if values.get(instruction) is None or (self._only and instruction is not self._only):
            return
        running, threads = lanes.where(lanes.without_helpers(lanes.mask)), lanes.threads
        if len(running):
            places = lanes.positions[running]
            value = _taken(values[instruction], lanes.width, running)
            groups = threads.unit[places] + threads.units.start
            self._notify(Observation(instruction, value, threads.number[places], threads.wave[places], groups))


def _taken(value: Data, width: int, lanes: Array) -> Data:
    if isinstance(value, tuple):
        return tuple(_taken(member, width, lanes) for member in value)
    return spread(value, width)[..., lanes]


class ValueRecorder:
    """Keeps each thread's last value, or that of the execution numbered `occurrence`, and counts the executions."""

    def __init__(self, grid: Grid, empty: Array, members: Sequence[int], occurrence: int | None) -> None:
        """Of a struct, the `members` make a vector."""
        self._members = members
        self.values = np.zeros((grid.thread_count, *empty.shape), empty.dtype)
        self.counts = np.zeros(grid.thread_count, np.int64)
        self._occurrence = occurrence

    def __call__(self, seen: Observation) -> None:
        value = np.stack([seen.value[member] for member in self._members]) if self._members else seen.value
        is_wanted = slice(None) if self._occurrence is None else self.counts[seen.threads] == self._occurrence
        self.values[seen.threads[is_wanted]] = np.moveaxis(value, -1, 0)[is_wanted]
        self.counts[seen.threads] += 1


class BlockCounter(Observer):
    """How often a thread ran each block, and how often a wave did. Helpers keep a wave busy, but are not threads."""

    def __init__(self) -> None:
        self.threads: Counter[BasicBlock] = Counter()
        self.waves: Counter[BasicBlock] = Counter()

    def enter_block(self, block: BasicBlock, lanes: Lanes, values: Values) -> None:
        waves = lanes.of(lanes.threads.wave)[spread(lanes.mask, lanes.width)]
        self.waves[block] += int(np.count_nonzero(np.diff(waves))) + 1
        self.threads[block] += int(np.count_nonzero(spread(lanes.without_helpers(lanes.mask), lanes.width)))


def last_writer(job: Job, label: str, address: int) -> int | None:
    """The thread that last wrote a byte of a buffer, or a texel by its index."""
    finder = _WriterFinder(label, address)
    job.execute(finder)
    return finder.thread


class _WriterFinder(Observer):
    def __init__(self, label: str, address: int) -> None:
        self.thread: int | None = None
        self._label, self._address = label, address

    def start_batch(self, batch: Batch) -> None:
        batch.shared.on_written = self._look_at

    def _look_at(self, lanes: Lanes, written: Written) -> None:
        if written.place == self._label and written.addresses is not None:
            distance = self._address - written.addresses
            is_hit = any_row(both(written.mask, (distance >= 0) & (distance < written.extent)))
            if len(hits := lanes.where(is_hit)):
                self.thread = int(lanes.of(lanes.threads.number)[hits[-1]])
