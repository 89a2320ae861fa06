"""Which thread each lane of a batch is.

A run is cut into units that must stay together: the groups of a compute shader, or else waves. A thread's number is its
place in an array of the grid's `shape`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import prod
from operator import index as as_index

import numpy as np

from dxilkit.analysis.sizes import round_up
from dxilkit.errors import DxilError
from dxilkit.execution.values import ALL, NONE, Array

QUAD = 4
Triple = tuple[int, int, int]
Thread = int | tuple[int, ...]


def by(sizes: Iterable[object]) -> str:
    """Sizes along x, y and z, with multiplication signs between them."""
    return " \u00d7 ".join(map(str, sizes))


@dataclass(frozen=True)
class Grid:
    """`extent` counts threads along x, y and z. `lanes_in_step` is how many adjacent lanes an operation may join."""

    stage: str
    extent: Triple
    wave_size: int
    group: Triple = (1, 1, 1)
    lanes_in_step: int = 1
    has_square_quads: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        """As NumPy orders axes, without those that a dispatch does not use."""
        x, y, z = self.extent
        return (z, y, x) if z > 1 else (y, x) if y > 1 or self.stage == "ps" else (x,)

    @property
    def thread_count(self) -> int:
        return prod(self.extent)

    @property
    def groups(self) -> Triple:
        x, y, z = (threads // size for threads, size in zip(self.extent, self.group, strict=True))
        return x, y, z

    @property
    def unit_width(self) -> int:
        return round_up(prod(self.group), self.lanes_in_step) if self.stage == "cs" else self.wave_size

    @property
    def quads_across(self) -> int:
        return (self.extent[0] + 1) // 2

    @property
    def lane_count(self) -> int:
        """With the helpers that complete the quads of an image."""
        if self.stage == "ps":
            return self.quads_across * ((self.extent[1] + 1) // 2) * QUAD
        return prod(self.groups) * self.unit_width if self.stage == "cs" else self.thread_count

    @property
    def unit_count(self) -> int:
        return -(-self.lane_count // self.unit_width)

    def number_of(self, thread: Thread) -> int:
        """From a number, or from `(x, y)` or `(x, y, z)`."""
        if not isinstance(thread, tuple | list):
            if not 0 <= as_index(thread) < self.thread_count:
                raise DxilError(f"there is no thread {thread}: they are numbered 0 to {self.thread_count - 1:,}")
            return as_index(thread)
        place = (*map(as_index, thread), 0, 0)[:3]
        if not 1 <= len(thread) <= 3 or not all(0 <= at < size for at, size in zip(place, self.extent, strict=True)):
            last = self.thread_of(self.thread_count - 1)
            raise DxilError(f"there is no thread {tuple(thread)}: the last is {last}")
        return int(np.ravel_multi_index(place[::-1], self.extent[::-1]))

    def thread_of(self, number: int) -> Thread:
        """`(x, y)` or `(x, y, z)`, or the number itself where threads lie along one axis."""
        place = tuple(int(at) for at in np.unravel_index(number, self.shape))[::-1]
        return place if len(place) > 1 else place[0]

    def unit_of(self, number: int) -> int:
        z, y, x = (int(at) for at in np.unravel_index(number, self.extent[::-1]))
        if self.stage == "cs":
            group = z // self.group[2], y // self.group[1], x // self.group[0]
            return int(np.ravel_multi_index(group, self.groups[::-1]))
        lane = (y // 2 * self.quads_across + x // 2) * QUAD if self.stage == "ps" else x
        return lane // self.wave_size

    @cached_property
    def index_in_group(self) -> Array:
        """`SV_GroupIndex` for each lane of a group; those that only fill a wave count on."""
        indices = np.arange(self.unit_width, dtype=np.uint32)
        if self.has_square_quads:
            x, y, z = self.group
            indices[: x * y * z] = indices[: x * y * z].reshape(-1, 2, x // 2, 2).swapaxes(1, 2).flatten()
        return indices


class Threads:
    """The lanes of some consecutive units. Each array is worked out when it is first needed."""

    def __init__(self, grid: Grid, units: range) -> None:
        self.grid = grid
        self.units = units
        self.width = len(units) * grid.unit_width
        self.first_lane = units.start * grid.unit_width

    @cached_property
    def exists(self) -> Array:
        """False for a lane that only fills a wave."""
        grid = self.grid
        if grid.stage == "cs":
            return ALL if grid.unit_width == prod(grid.group) else self.index_in_group < prod(grid.group)
        return ALL if self.units.stop * grid.unit_width <= grid.lane_count else self._lane_in_run < grid.lane_count

    @cached_property
    def is_outside(self) -> Array:
        """True for a helper beyond the edge of an image of odd size."""
        width, height, _ = self.grid.extent
        if self.grid.stage != "ps" or width % 2 == height % 2 == 0:
            return NONE
        return (self.position[0] >= width) | (self.position[1] >= height)

    @cached_property
    def position(self) -> tuple[Array, ...]:
        """x, y and z: `SV_DispatchThreadID`, a pixel, or a vertex."""
        grid, zero = self.grid, np.zeros(1, np.uint32)
        if grid.stage == "cs":
            axes = zip(self._group_ids, grid.group, self._ids_in_group, strict=True)
            return tuple(np.add.outer(group * np.uint32(size), within).ravel() for group, size, within in axes)
        lane = self._lane_in_run
        if grid.stage == "vs":
            return lane, zero, zero
        row = (lane >> 2) // grid.quads_across
        column = (lane >> 2) - row * grid.quads_across
        return column * 2 + (lane & 1), row * 2 + (lane >> 1 & 1), zero

    @cached_property
    def number(self) -> Array:
        """-1 for a lane that is no thread of the grid."""
        x, y, z = (axis.astype(np.int64) for axis in self.position)
        number = (z * self.grid.extent[1] + y) * self.grid.extent[0] + x
        return np.where(self.exists & ~self.is_outside, number, -1)

    @cached_property
    def unit(self) -> Array:
        """Counted within the batch."""
        return np.repeat(np.arange(len(self.units)), self.grid.unit_width)

    @cached_property
    def wave(self) -> Array:
        """Counted over the whole run."""
        within = np.arange(self.grid.unit_width) // self.grid.wave_size
        return np.add.outer(np.arange(self.units.start, self.units.stop) * (within[-1] + 1), within).ravel()

    @cached_property
    def index_in_wave(self) -> Array:
        return np.tile(np.arange(self.grid.unit_width, dtype=np.uint32) % self.grid.wave_size, len(self.units))

    @cached_property
    def index_in_group(self) -> Array:
        return np.tile(self.grid.index_in_group, len(self.units))

    def group_id(self, axis: int) -> Array:
        ids = self._group_ids[axis]
        return ids[:1] if (ids == ids[0]).all() else np.repeat(ids, self.grid.unit_width)

    def id_in_group(self, axis: int) -> Array:
        return np.tile(self._ids_in_group[axis], len(self.units))

    @cached_property
    def _lane_in_run(self) -> Array:
        return np.arange(self.first_lane, self.first_lane + self.width, dtype=np.uint32)

    @cached_property
    def _group_ids(self) -> list[Array]:
        ids = np.unravel_index(np.arange(self.units.start, self.units.stop), self.grid.groups[::-1])
        return [axis.astype(np.uint32) for axis in reversed(ids)]

    @cached_property
    def _ids_in_group(self) -> list[Array]:
        indices, (x, y, _) = self.grid.index_in_group, self.grid.group
        return [indices % x, indices // x % y, indices // (x * y)]
