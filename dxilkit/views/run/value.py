"""One value of the code, for every thread."""

import difflib
from collections.abc import Sequence
from math import isqrt
from typing import Any

import numpy as np

from dxilkit.common.phrases import first_few
from dxilkit.dxil.lookup import find_function
from dxilkit.dxil.overloads import is_resource_result
from dxilkit.dxil.variables import variable_names
from dxilkit.errors import DxilError
from dxilkit.execution.grid import Grid
from dxilkit.execution.job import Job
from dxilkit.execution.layout import zero_of
from dxilkit.execution.recording import ValueRecorder, observe
from dxilkit.execution.spelling import as_listed
from dxilkit.execution.values import DTYPES, Array, unwrap
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.types import VOID, StructType
from dxilkit.views.html import styled
from dxilkit.views.run.exhibits import Exhibit, Records, picture_of_slices


class ThreadValues(np.ndarray[Any, Any]):
    """A NumPy array with an entry for each thread, which shows itself as a picture.

    `counts` says how often each thread computed the value; one that did not has 0 in both arrays.
    """

    counts: Array
    _exhibits: Sequence[Exhibit] = ()

    def __array_wrap__(self, array: Array, *_: object, **__: object) -> Any:
        # What is computed from it is a plain array or number.
        return np.asarray(array)[()]

    def __getitem__(self, key: Any) -> Any:
        return np.asarray(self)[key]

    def _repr_html_(self) -> str | None:
        return str(styled([each.html() for each in self._exhibits], "run")) if self._exhibits else None

    @classmethod
    def _of(cls, job: Job, name: str | int, function: str | None, occurrence: int | None) -> "ThreadValues":
        instruction, shape = _find(job, name, function), job.grid.shape
        if occurrence is not None and occurrence < 0:
            raise DxilError("`occurrence` counts from 0", hint="Leave it out for each thread's last value.")
        empty, members = _form(job, instruction)
        recorder = ValueRecorder(job.grid, empty, members, occurrence)
        observe(job, recorder, only=instruction)
        numbers, is_missing = as_listed(recorder.values), recorder.counts <= (occurrence or 0)
        found = numbers.reshape(*shape, *numbers.shape[1:]).view(cls)
        found.counts = recorder.counts.reshape(shape)
        remark = "each thread's last value" if occurrence is None and recorder.counts.max() > 1 else ""
        title = job.plan.code.printer.value(instruction) + (f" {members}" if members else "")
        found._exhibits = _exhibits(title, remark, job.grid, numbers, is_missing)
        return found


def _exhibits(title: str, remark: str, grid: Grid, numbers: Array, is_missing: Array) -> list[Exhibit]:
    """Threads that lie along one axis are wrapped into rows, and the first of them are listed too."""
    exhibits: list[Exhibit] = []
    shape, channels, layout = grid.shape, numbers.reshape(grid.thread_count, -1), ""
    if len(shape) == 1:
        threads = np.flatnonzero(~is_missing)
        exhibits.append(Records(title, "thread", {"value": numbers[threads]}, remark, threads))
        width = min(max(grid.wave_size, 1 << isqrt(shape[0]).bit_length()), shape[0])
        spare = -shape[0] % width
        channels, is_missing = (
            np.pad(channels, ((0, spare), (0, 0))),
            np.pad(is_missing, (0, spare), constant_values=True),
        )
        shape, layout = (len(channels) // width, width), f"{width} threads to a row"
    slices = channels.reshape(-1, *shape[-2:], channels.shape[-1])
    picture = picture_of_slices(title, slices, is_missing.reshape(slices.shape[:3]), "without a value")
    picture.remark = ", ".join(filter(None, (picture.remark, layout, remark)))
    return [picture, *exhibits]


def _find(job: Job, name: str | int, function_name: str | None) -> Instruction:
    code = job.plan.code
    function = find_function(code, function_name)
    if not isinstance(name, str):
        if not 0 <= name < len(function.instructions):
            raise DxilError(f"there is no instruction {name}: the last is {len(function.instructions) - 1}")
        return function.instructions[name]
    variables = code.shared(variable_names)
    known = {variable: each for each in function.instructions for variable in variables.get(each, ())}
    known |= {code.printer.value(each): each for each in function.instructions if each.type is not VOID}
    if found := known.get(name) or known.get(f"%{name}"):
        return found
    offered = [each for each in known if each.startswith(f"{name}.")] or difflib.get_close_matches(name, known)
    hint = f"Try {first_few(offered, 6)}." if offered else "Name a result as the listing does, such as %12."
    raise DxilError(f"{code.printer.value(function)} has no value {name!r}", hint=hint)


def _form(job: Job, instruction: Instruction) -> tuple[Array, list[int]]:
    """One thread's value as zeros and, if it is a struct, the members that count as its components."""
    type_ = instruction.type
    if unwrap(type_)[0] in DTYPES:
        return zero_of(type_)[..., 0], []
    types = type_.members if isinstance(type_, StructType) else ()
    members = [member for member, each in enumerate(types) if each is types[0]]
    if job.plan.code.handles.used_by(instruction):
        # A load fetches only what the code uses, and its status is no component.
        status = len(types) - 1 if is_resource_result(type_) else None
        members = [member for member in job.plan.used_members(instruction) if member in members and member != status]
    if members and unwrap(types[0])[0] in DTYPES:
        return np.stack([zero_of(types[0])[..., 0]] * len(members)), members
    what = "gives no value" if type_ is VOID else f"gives a {type_}, which is not made of numbers"
    raise DxilError(f"instruction {instruction.index} {what}", hint="run.trace(thread) shows it for one thread.")
