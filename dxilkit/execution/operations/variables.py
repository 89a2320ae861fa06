"""Loads, stores and atomics on local, static and groupshared variables, and barriers."""

from collections.abc import Iterator
from math import prod

import numpy as np

from dxilkit.errors import DxilError
from dxilkit.execution import atomics
from dxilkit.execution.lanes import Lanes
from dxilkit.execution.layout import NOWHERE, laid_out, offsets_of
from dxilkit.execution.memory import Access, Copies
from dxilkit.execution.operations.registry import stateful
from dxilkit.execution.races import AccessChecks
from dxilkit.execution.values import ALL, DTYPES, Array, Data, at, blend, both, distinct, spread, unsigned, unwrap
from dxilkit.ir.instructions import Call, Instruction, MemoryAccess
from dxilkit.ir.types import ArrayType, Type
from dxilkit.ir.values import Undef
from dxilkit.spec.enums import BarrierMode, BarrierSemanticFlag, MemoryTypeFlag

Pointer = tuple[Array, Array]


def accesses(lanes: Lanes, instruction: Instruction, pointer: Pointer, offsets: Array, size: int) -> Iterator[Access]:
    """One for each variable that the pointer leads to. `offsets` are those of the numbers, of `size` bytes each."""
    offsets = pointer[1] + offsets
    for number, mask in distinct(pointer[0], lanes.mask):
        if number == NOWHERE:
            raise DxilError("the pointer is null or undefined")
        copies = lanes.batch.memory[number]
        is_inside = unsigned(offsets) < max(copies.variable.size - size + 1, 0)
        if is_inside.all():
            is_inside = ALL
        else:
            _report_outside(lanes, instruction, copies, pointer[1], both(mask, ~is_inside), size)
        yield Access(copies, lanes.of(copies.starts) + offsets, is_inside, mask, both(mask, is_inside))


def _report_outside(lanes: Lanes, access: Instruction, copies: Copies, offsets: Array, mask: Array, size: int) -> None:
    name, count = copies.variable.name, copies.variable.size // max(size, copies.variable.grain)

    def describe(lane: int) -> str:
        return f"element {at(offsets, lane) // max(size, copies.variable.grain)} is outside {name}, which has {count:,}"

    lanes.report("OutOfBounds", access, mask, describe)


@stateful("load")
def load(lanes: Lanes, instruction: Instruction, pointer: Pointer) -> Data:
    return _load(lanes, instruction, pointer, instruction.type, 0)


def _load(lanes: Lanes, instruction: Instruction, pointer: Pointer, type_: Type, start: int) -> Data:
    sizes = lanes.shared.plan.code.sizes
    dtype = DTYPES.get(unwrap(type_)[0])
    if dtype is None:
        members = zip(type_.children, sizes.extent(type_).member_offsets, strict=False)
        if isinstance(type_, ArrayType):
            members = zip([type_.element] * type_.count, range(0, sizes.size(type_), sizes.size(type_.element)))  # noqa: B905
        return tuple(_load(lanes, instruction, pointer, member, start + offset) for member, offset in members)
    result = None
    for access in accesses(lanes, instruction, pointer, offsets_of(type_, sizes) + start, dtype.itemsize):
        value = access.copies.storage.read(access.addresses, dtype, access.is_inside)
        result = value if result is None else blend(access.lanes, value, result)
        if lanes.is_checked and access.copies.variable.initial is None:
            AccessChecks(lanes, instruction, access, dtype.itemsize).read()
    return result


@stateful("store")
def store(lanes: Lanes, instruction: Instruction, value: Data, pointer: Pointer) -> None:
    stored = instruction.operands[0]
    for offsets, numbers in laid_out(stored.type, value, lanes.shared.plan.code.sizes):
        for access in accesses(lanes, instruction, pointer, offsets, numbers.itemsize):
            _refuse_constant(access)
            if isinstance(stored, Undef):
                continue
            if lanes.is_checked and access.copies.variable.initial is None:
                AccessChecks(lanes, instruction, access, numbers.itemsize).write(numbers)
            access.copies.storage.write(access.addresses, numbers, access.mask)


@stateful("atomicrmw")
def read_modify_write(lanes: Lanes, instruction: MemoryAccess, pointer: Pointer, value: Array) -> Array:
    operation = instruction.operation
    if operation == "sub":
        operation, value = "add", -value
    if operation not in atomics.COMBINES:
        raise DxilError(f"DXIL has no atomic `{operation}`")
    found = np.zeros(1, value.dtype)
    for cells in _atomic_cells(lanes, instruction, pointer, value.itemsize):
        found = found | atomics.update(cells, lanes.width, atomics.COMBINES[operation], value)
    return found


@stateful("cmpxchg")
def compare_exchange(lanes: Lanes, instruction: Instruction, pointer: Pointer, expected: Array, value: Array) -> Data:
    found = np.zeros(1, value.dtype)
    for cells in _atomic_cells(lanes, instruction, pointer, value.itemsize):
        found = found | atomics.compare_exchange(cells, lanes.width, expected, value)
    return found, found == expected


def _atomic_cells(lanes: Lanes, instruction: Instruction, pointer: Pointer, size: int) -> Iterator[atomics.Cells]:
    for access in accesses(lanes, instruction, pointer, np.zeros(1, np.int64), size):
        _refuse_constant(access)
        if lanes.is_checked and access.copies.variable.initial is None:
            AccessChecks(lanes, instruction, access, size).atomic()
        yield atomics.Cells(access.addresses, access.mask, access.copies.storage.read, access.copies.storage.write)


def _refuse_constant(access: Access) -> None:
    if access.copies.variable.scope == "run":
        raise DxilError(f"{access.copies.variable.name} is a constant, and cannot be written")


@stateful("Barrier")
def barrier(lanes: Lanes, call: Call, mode: Array) -> None:
    if int(mode[0]) & BarrierMode.SyncThreadGroup:
        _synchronise(lanes, call, bool(int(mode[0]) & BarrierMode.TGSMFence))


@stateful("BarrierByMemoryType")
def barrier_by_memory(lanes: Lanes, call: Call, memory: Array, semantics: Array) -> None:
    if int(semantics[0]) & BarrierSemanticFlag.GroupSync:
        _synchronise(lanes, call, bool(int(memory[0]) & MemoryTypeFlag.GroupSharedMemory))


@stateful("BarrierByMemoryHandle")
def barrier_by_handle(lanes: Lanes, call: Call, handle: Array, semantics: Array) -> None:
    if int(semantics[0]) & BarrierSemanticFlag.GroupSync:
        _synchronise(lanes, call, orders_groupshared=False)


def _synchronise(lanes: Lanes, call: Call, orders_groupshared: bool) -> None:
    """The threads of a group run in step, so only the checks have anything to do."""
    threads = lanes.threads
    if not lanes.is_checked or threads.grid.stage != "cs":
        return
    size, groups = prod(threads.grid.group), lanes.of(threads.unit)
    if lanes.mask is ALL and lanes.width == threads.width:
        arrived = np.full(len(threads.units), size)
    else:
        arrived = np.bincount(groups[spread(lanes.mask, lanes.width)], minlength=len(threads.units))
        lanes.report(
            "DivergentBarrier",
            call,
            both(lanes.mask, (arrived < size)[groups]),
            lambda lane: f"only {arrived[groups[lane]]:,} of the {size:,} threads of its group reach the barrier",
        )
    if orders_groupshared:
        lanes.batch.memory.pass_barrier(arrived > 0)
