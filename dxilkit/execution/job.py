"""One run: a shader with its inputs, cut into batches.

A run always gives the same results. So it records nothing as it goes, and a question about it is answered by running
it again with an observer.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NoReturn

import numpy as np
from tqdm.auto import tqdm

from dxilkit.dxil.code import Code
from dxilkit.errors import LimitError
from dxilkit.execution.bindings import Bindings
from dxilkit.execution.births import Witness
from dxilkit.execution.descriptors import Descriptors
from dxilkit.execution.findings import Findings
from dxilkit.execution.grid import Threads
from dxilkit.execution.lanes import Batch, Lanes, Shared, Written
from dxilkit.execution.launch import Options, StandIns, grid_for, groups_covering
from dxilkit.execution.machine import Machine, Observer
from dxilkit.execution.memory import Memory
from dxilkit.execution.origins import Origins
from dxilkit.execution.plan import Plan
from dxilkit.execution.signatures import Inputs, Outputs
from dxilkit.execution.values import NONE

# Wide enough to hide the cost of a call to NumPy, and narrow enough for its arrays to stay in the cache.
BATCH_LANES = 1 << 16
BATCH_BYTES = 128 << 20
MAX_UNIT_BYTES = 1 << 30
# A narrow first batch comes to the step limit soon if a loop never ends.
_FIRST_BATCH_LANES = 1 << 10


class _NonFiniteWatch(Observer):
    def __init__(self) -> None:
        self.has_seen_any = False

    def start_batch(self, batch: Batch) -> None:
        batch.shared.on_written = None if self.has_seen_any else self._look_at

    def _look_at(self, lanes: Lanes, written: Written) -> None:
        self.has_seen_any |= bool(written.non_finite().any())


class Job:
    def __init__(
        self, code: Code, bindings: Mapping[str, object] | None, options: Options, stand_ins: Sequence[StandIns] = ()
    ) -> None:
        self.plan = code.shared(Plan)
        self.options = options
        self._descriptors: Descriptors | None = None
        self.bindings = Bindings(self.plan.ranges, {} if bindings is None else bindings)
        usual_size = next((each.size for each in stand_ins if each.size), None)
        self.grid, chosen_size = grid_for(self.plan, options, usual_size or groups_covering(self.plan, self.bindings))
        with np.errstate(all="ignore"):
            self.inputs = Inputs(self.plan.entry.inputs, self.grid, options.inputs or {})
            for about, _, supply in stand_ins:
                supplied = supply(self.grid)
                self.bindings.borrow(Bindings(self.plan.ranges, supplied.bindings), about)
                self.bindings.elements |= {array: (about, value) for array, value in supplied.elements.items()}
                self.inputs.borrow(supplied.inputs, about)
        self.made_up = chosen_size | self.inputs.made_up

    def run(self) -> Shared:
        """The run itself. Where a NaN was born is sought only once one has come out."""
        if not self.options.check:
            return self.execute()
        findings, watch = Findings(), _NonFiniteWatch()
        shared = self.execute(watch, findings=findings)
        if watch.has_seen_any:
            origins = Origins()
            self.execute(origins)
            if origins.births:
                witness = Witness(self.plan, origins.births)
                self.execute(witness, units={birth.lane // self.grid.unit_width for birth in origins.births.values()})
                findings.extend(witness.findings())
        return shared

    def execute(
        self, observer: Observer | None = None, *, findings: Findings | None = None, units: Collection[int] = ()
    ) -> Shared:
        """With `units`, only as much runs as those groups or waves depend on."""
        batches = self._batches_for(units) if units else self._batches()
        _keep_freed_memory()
        with np.errstate(all="ignore"):
            descriptors = Descriptors(self.plan, self.grid, self.bindings, self._descriptors)
            self._descriptors = self._descriptors or descriptors
            outputs = Outputs(self.plan.entry.outputs, self.grid)
            shared = Shared(self.plan, descriptors, self.inputs, outputs, findings)
            with _progress_bar(self.grid.lane_count, self.options.progress) as bar:
                for batch in batches:
                    self._run_batch(shared, Threads(self.grid, batch), observer, lambda: bar.update(0))
                    bar.update(len(batch) * self.grid.unit_width)
        return shared

    def _run_batch(
        self, shared: Shared, threads: Threads, observer: Observer | None, tick: Callable[[], object]
    ) -> None:
        batch = Batch(shared, threads, Memory(self.plan.constants.variables, threads), threads.is_outside)
        if observer:
            observer.start_batch(batch)
        Machine(batch, self.options.max_steps, observer, tick).run()
        if batch.is_helper is not NONE:
            shared.outputs.discard(threads, batch.is_helper)
        if observer:
            observer.finish_batch(batch)

    def _batches(self) -> Iterator[range]:
        grid = self.grid
        groupshared = sum(each.size for each in self.plan.constants.variables if each.scope == "group")
        # The checks keep two stamps and a flag for each number.
        unit_bytes = self.plan.bytes_per_lane * grid.unit_width + 4 * groupshared + 1
        if unit_bytes > MAX_UNIT_BYTES:
            raise LimitError(f"the threads that must run together would need {unit_bytes >> 20:,} MB for their values")
        most = max(min(BATCH_LANES // grid.unit_width, BATCH_BYTES // unit_bytes), 1)
        first = 0
        if grid.lane_count > 8 * _FIRST_BATCH_LANES and self.plan.has_loops:
            first = min(_FIRST_BATCH_LANES // grid.unit_width, most)
            yield range(first)
        for start in range(first, grid.unit_count, most):
            yield range(start, min(start + most, grid.unit_count))

    def _batches_for(self, wanted: Collection[int]) -> list[range]:
        if self.plan.may_read_its_writes:
            return [units for units in self._batches() if units.start <= max(wanted)]
        if len(wanted) == 1 and not (self.plan.body.uses_quads or self.plan.body.uses_waves):
            return [range(unit, unit + 1) for unit in wanted]
        # What a lane reads from an idle neighbour is undefined, and depends on the rest of its batch.
        return [units for units in self._batches() if any(unit in units for unit in wanted)]


def _progress_bar(total: int, is_shown: bool) -> "tqdm[NoReturn]":
    return tqdm(total=total, desc="run", unit=" threads", disable=not is_shown, leave=False, delay=2, miniters=0)


def _keep_freed_memory() -> None:
    """glibc returns each freed array to the system, which slows a run, until it has freed a larger one."""
    np.empty(16 << 20, np.uint8)
