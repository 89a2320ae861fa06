"""What an operation sees of the run: the batch, and the lanes of it that are running."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from dxilkit.execution.findings import Findings, Kind
from dxilkit.execution.grid import Threads
from dxilkit.execution.values import ALL, NONE, Array, any_row, both, pick, spread
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.types import FloatType, IntType
from dxilkit.ir.values import Value

if TYPE_CHECKING:
    from dxilkit.execution.descriptors import Descriptors
    from dxilkit.execution.memory import Memory
    from dxilkit.execution.plan import Plan
    from dxilkit.execution.signatures import Inputs, Outputs


class Written(NamedTuple):
    """Numbers on their way out of the shader. In a resource each covers `extent` from its address."""

    operand: Value
    numbers: Array
    mask: Array
    place: str
    addresses: Array | None = None
    extent: int = 1

    def non_finite(self) -> Array:
        """A mask of lanes."""
        floats = as_floats(self.operand, self.numbers)
        return any_row(both(self.mask, ~np.isfinite(floats))) if floats.dtype.kind == "f" else NONE


@dataclass
class Shared:
    """What lasts from one batch to the next. `findings` is None when checks are off."""

    plan: "Plan"
    descriptors: "Descriptors"
    inputs: "Inputs"
    outputs: "Outputs"
    findings: Findings | None
    on_written: Callable[["Lanes", Written], None] | None = None


@dataclass
class Batch:
    """A discarded pixel goes on as a helper for as long as its quad may need it; then it is no longer `is_alive`."""

    shared: Shared
    threads: Threads
    memory: "Memory"
    is_helper: Array
    is_alive: Array = field(default_factory=lambda: ALL)
    inputs: dict[str, Array] = field(default_factory=dict)


class Lanes:
    """The lanes that the arrays of values have entries for: the whole batch, or those at `positions` in it.

    `mask` says which of them run the current block.
    """

    def __init__(self, batch: Batch, positions: Array | None = None) -> None:
        self.batch = batch
        self.shared = batch.shared
        self.threads = batch.threads
        self.is_checked = batch.shared.findings is not None
        self.width = batch.threads.width if positions is None else len(positions)
        self.mask = ALL
        self._positions = positions

    @cached_property
    def positions(self) -> Array:
        return np.arange(self.width) if self._positions is None else self._positions

    def of(self, whole: Array) -> Array:
        """These lanes' part of an array over the batch."""
        return whole if self._positions is None else pick(whole, self._positions)

    def narrowed(self, kept: Array) -> "Lanes":
        return Lanes(self.batch, kept if self._positions is None else self._positions[kept])

    def without_helpers(self, mask: Array) -> Array:
        return mask if self.batch.is_helper is NONE else both(mask, ~self.of(self.batch.is_helper))

    def where(self, mask: Array) -> Array:
        """The lanes in a mask, as indices."""
        return np.flatnonzero(spread(mask, self.width))

    def report(self, kind: Kind, instruction: Instruction, mask: Array, describe: Callable[[int], str]) -> None:
        """Note a finding for the lanes in the mask, unless they are helpers. `describe` is given one of them."""
        if self.shared.findings is None or not mask.any():
            return
        lanes = self.where(self.without_helpers(any_row(mask)))
        if len(lanes):
            threads = self.of(self.threads.number)[lanes]
            self.shared.findings.add(kind, instruction, threads, lambda position: describe(int(lanes[position])))

    def note_written(self, written: Written) -> None:
        if self.shared.on_written:
            self.shared.on_written(self, written)


def as_floats(value: Value, numbers: Array) -> Array:
    """`asuint` makes a float no less of one: that is how it gets into a byte-address buffer."""
    match value:
        case Instruction(opcode="bitcast", type=IntType(), operands=[Value(type=FloatType())]):
            return numbers.view(f"f{numbers.itemsize}")
    return numbers
