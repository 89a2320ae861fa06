"""What a run leaves behind, under the keys that its inputs had."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from dxilkit.common.phrases import first_few
from dxilkit.common.text import visible
from dxilkit.errors import DxilError, DxilWarning
from dxilkit.execution.declarations import Declaration
from dxilkit.execution.descriptors import Descriptor
from dxilkit.execution.findings import Finding
from dxilkit.execution.job import Job
from dxilkit.execution.resources import Buffer, Resource
from dxilkit.execution.signatures import find_semantic
from dxilkit.execution.values import Array

_Item = TypeVar("_Item")


class UnknownKeyError(DxilError, KeyError):
    """Both, so that `in` and `get` work on a mapping that raises it."""


class Named(Mapping[str, _Item]):
    """Lists each item under one key, answers to any that `find` turns into that one, and makes it on demand."""

    def __init__(self, noun: str, makers: Mapping[str, Callable[[], _Item]], find: Callable[[str], str | None]) -> None:
        self._noun, self._makers, self._find = noun, makers, find
        self._made: dict[str, _Item] = {}

    def __getitem__(self, key: str) -> _Item:
        name = key if key in self._makers else self._find(key)
        if name is None or name not in self._makers:
            hint = f"It has {first_few(list(self), 12) or 'none'}."
            raise UnknownKeyError(f"this run has no {self._noun} {key!r}", hint=hint)
        if name not in self._made:
            self._made[name] = self._makers[name]()
        return self._made[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._makers)

    def __len__(self) -> int:
        return len(self._makers)

    def __repr__(self) -> str:
        return f"{{{', '.join(f'{key!r}: {_brief(item)}' for key, item in self.items())}}}"


def _brief(item: object) -> str:
    if isinstance(item, list):
        return f"<{len(item)} mips from {_brief(item[0])[1:]}"
    return (
        f"<{'records' if item.dtype.names else item.dtype} {item.shape}>"
        if isinstance(item, np.ndarray)
        else repr(item)
    )


class Results:
    """Runs the job. `findings` is None if checks are off."""

    def __init__(self, job: Job) -> None:
        self.job = job
        shared = job.run()
        self.descriptors = shared.descriptors
        for doubt in shared.descriptors.doubts:
            warnings.warn(visible(doubt), DxilWarning, stacklevel=4)
        self.findings: list[Finding] | None = None if shared.findings is None else shared.findings.in_order()
        self.made_up = job.made_up | shared.descriptors.made_up
        shape = job.grid.shape
        self.discarded = shared.outputs.is_discarded.reshape(shape) if job.grid.stage == "ps" else np.zeros(shape, bool)
        self._outputs = {name: array.reshape(*shape, -1) for name, array in shared.outputs.arrays.items()}

    @cached_property
    def outputs(self) -> Named[Array]:
        makers = {name: array.view for name, array in self._outputs.items()}
        return Named("output", makers, lambda key: find_semantic(key, list(makers)))

    @cached_property
    def resources(self) -> Named[Any]:
        found = self.descriptors.by_slot.values()
        makers = {each.label: each.bound.contents for each in found if isinstance(each.bound, Resource)}
        # What is bound in the heap gets a type, and so a descriptor, only when a thread uses it.
        for slot, value in self.job.bindings.values.items():
            if slot not in self.descriptors.by_slot and isinstance(value, np.ndarray | list):
                makers[str(slot)] = value.copy
        return Named("resource", makers, self._label)

    @cached_property
    def counters(self) -> Named[int]:
        found = (each for each in self.descriptors.by_slot.values() if each.range.properties.has_counter)
        makers = {each.label: each.bound.counter.__int__ for each in found if isinstance(each.bound, Buffer)}
        return Named("counter", makers, self._label)

    def is_written(self, descriptor: Descriptor) -> bool:
        """Whether the code can write it."""
        return isinstance(descriptor.bound, Resource) and Declaration(self.job.plan.code, descriptor.range).is_written

    def descriptor(self, key: str) -> Descriptor:
        """Of a buffer or a texture."""
        found = self.descriptors.by_slot.get(self.job.plan.ranges.slot_of(key))
        if found is None or not isinstance(found.bound, Resource):
            raise DxilError(f"{key} is not a buffer or a texture that this run used")
        return found

    def _label(self, key: str) -> str | None:
        try:
            slot = self.job.plan.ranges.slot_of(key)
        except DxilError:
            return None
        return self.descriptors.by_slot[slot].label if slot in self.descriptors.by_slot else str(slot)
