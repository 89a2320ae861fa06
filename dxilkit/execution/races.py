"""The checks on accesses to variables."""

from collections.abc import Callable

import numpy as np

from dxilkit.execution.findings import Kind
from dxilkit.execution.lanes import Lanes
from dxilkit.execution.memory import ATOMIC, SEVERAL, THREAD_MASK, Access
from dxilkit.execution.values import ALL, Array, unsigned
from dxilkit.ir.instructions import Instruction


class AccessChecks:
    """Looks for a read of what nothing wrote, and for threads of a group that meet with no barrier between them."""

    def __init__(self, lanes: Lanes, instruction: Instruction, access: Access, size: int) -> None:
        self._lanes, self._instruction, self._copies, self._size = lanes, instruction, access.copies, size
        self._is_shared = access.copies.variable.scope == "group"
        shape = (*access.addresses.shape[:-1], lanes.width)
        self._shape = shape
        self._entries = None if access.mask is ALL else np.flatnonzero(np.broadcast_to(access.mask, shape))
        self._addresses = self._taking_part(access.addresses)
        self._grains = access.copies.grains(self._addresses)
        if self._is_shared:
            self._stamps = self._taking_part(lanes.of(lanes.batch.memory.stamps))

    def read(self) -> None:
        self._check_written()
        if not self._is_shared:
            return
        self._check_race(self._copies.writers.take(self._grains), "reads", "wrote")
        readers = self._copies.readers
        is_joined = _is_concurrent(readers.take(self._grains), self._stamps)
        readers[self._grains] = self._stamps
        is_joined |= readers.take(self._grains) != self._stamps
        if is_joined.any():
            readers[self._grains[is_joined]] = self._stamps[is_joined] | SEVERAL

    def write(self, value: Array) -> None:
        if self._is_shared:
            # A write that changes nothing, or that agrees with the others, cannot make the order matter.
            copies, bits = self._copies, unsigned(self._taking_part(value))

            def changes() -> Array:
                return (copies.storage.read(self._addresses, bits.dtype, ALL) != bits) | ~copies.is_written[
                    self._grains
                ]

            earlier = copies.writers.take(self._grains), copies.readers.take(self._grains)
            if any(_is_concurrent(stamps, self._stamps).any() for stamps in earlier):
                is_changed = changes()
                for stamps, verb in zip(earlier, ("wrote", "read"), strict=True):
                    self._check_race(np.where(is_changed, stamps, self._stamps), "writes", verb)
            copies.writers[self._grains] = self._stamps
            winners = copies.writers.take(self._grains)
            if (winners != self._stamps).any():
                last = np.zeros(len(copies.writers), bits.dtype)
                last[self._grains] = bits
                self._check_race(np.where(last[self._grains] != bits, winners, self._stamps), "writes", "also writes")
        self._mark_written()

    def atomic(self) -> None:
        if getattr(self._instruction, "operation", "") != "xchg":
            self._check_written()
        if self._is_shared:
            writers = self._copies.writers.take(self._grains)
            self._check_race(np.where(writers & THREAD_MASK == ATOMIC, self._stamps, writers), "updates", "wrote")
            self._check_race(self._copies.readers.take(self._grains), "updates", "read")
            self._copies.writers[self._grains] = self._stamps & ~np.uint32(THREAD_MASK) | ATOMIC
        self._mark_written()

    def _taking_part(self, value: Array) -> Array:
        flat = np.broadcast_to(value, self._shape).ravel()
        return flat if self._entries is None else flat.take(self._entries)

    def _mark_written(self) -> None:
        for grain in range(max(self._size // self._copies.variable.grain, 1)):
            self._copies.is_written[self._grains + grain if grain else self._grains] = True

    def _check_written(self) -> None:
        is_written = self._copies.is_written.take(self._grains)
        if not is_written.all():
            self._report("UnwrittenRead", ~is_written, lambda entry: f"reads {self._place(entry)}, which nothing wrote")

    def _check_race(self, others: Array, verb: str, other_verb: str) -> None:
        def describe(entry: int) -> str:
            other = int(others[entry]) & THREAD_MASK
            who = {SEVERAL: "other threads", ATOMIC: "an atomic"}.get(other, f"thread {other} of its group")
            return f"{verb} {self._place(entry)}, which {who} {other_verb}, with no barrier between"

        self._report("GroupSharedRace", _is_concurrent(others, self._stamps), describe)

    def _report(self, kind: Kind, is_wrong: Array, describe: Callable[[int], str]) -> None:
        if not is_wrong.any():
            return
        wrong = np.flatnonzero(is_wrong)
        entry_of_lane = np.full(self._lanes.width, -1)
        entry_of_lane[(wrong if self._entries is None else self._entries[wrong]) % self._lanes.width] = wrong
        self._lanes.report(kind, self._instruction, entry_of_lane >= 0, lambda lane: describe(entry_of_lane[lane]))

    def _place(self, entry: int) -> str:
        variable = self._copies.variable
        offset = self._addresses[entry] % self._copies.stride
        return f"element {offset // max(self._size, variable.grain)} of {variable.name}"


def _is_concurrent(first: Array, second: Array) -> Array:
    """Whether stamps are of different threads, between the same two barriers."""
    return (first ^ second) - np.uint32(1) < THREAD_MASK
