"""The local, static and groupshared variables of one batch, and what the checks remember about them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from dxilkit.analysis.sizes import round_up
from dxilkit.execution.grid import Threads
from dxilkit.execution.layout import Variable
from dxilkit.execution.storage import Storage
from dxilkit.execution.values import Array, uniform

# A stamp says who touched a place and when: the count of its group's barriers, then a thread in the low bits.
THREAD_BITS = 11
THREAD_MASK = (1 << THREAD_BITS) - 1
SEVERAL, ATOMIC = THREAD_MASK, THREAD_MASK - 1


class Copies:
    """Every thread's or group's copy of one variable, one after another."""

    def __init__(self, variable: Variable, threads: Threads) -> None:
        self.variable = variable
        self.stride = stride = round_up(max(variable.size, 1), 8)
        if variable.scope == "run":
            count, self.starts = 1, uniform(0, np.int64)
        elif variable.scope == "group":
            count, self.starts = len(threads.units), threads.unit * stride
        else:
            count, self.starts = threads.width, np.arange(threads.width) * stride
        self.storage = Storage(count * stride)
        if variable.initial is not None:
            self.storage.bytes.reshape(count, stride)[:, : variable.size] = variable.initial

    def grains(self, addresses: Array) -> Array:
        return addresses >> (self.variable.grain.bit_length() - 1)

    @cached_property
    def is_written(self) -> Array:
        """For each grain."""
        return np.zeros(self.storage.size // self.variable.grain, bool)

    @cached_property
    def writers(self) -> Array:
        """The stamp of the last write to each grain."""
        return np.zeros(len(self.is_written), np.uint32)

    @cached_property
    def readers(self) -> Array:
        """The stamp of the reads of each grain since the last barrier."""
        return np.zeros(len(self.is_written), np.uint32)


class Access(NamedTuple):
    """`lanes` point into this variable, and `mask` has those of them that are in bounds."""

    copies: Copies
    addresses: Array
    is_inside: Array
    lanes: Array
    mask: Array


class Memory:
    def __init__(self, variables: list[Variable], threads: Threads) -> None:
        self._variables = variables
        self._threads = threads
        self._copies: dict[int, Copies] = {}

    def __getitem__(self, number: int) -> Copies:
        if number not in self._copies:
            self._copies[number] = Copies(self._variables[number], self._threads)
        return self._copies[number]

    @cached_property
    def stamps(self) -> Array:
        """What each lane would stamp a place with now."""
        return self._threads.index_in_group + np.uint32(1 << THREAD_BITS)

    def pass_barrier(self, groups: Array) -> None:
        """`groups` is a mask over the groups of the batch."""
        self.stamps.reshape(len(groups), -1)[...] += groups.astype(np.uint32)[:, None] << THREAD_BITS
