"""The values that the caller binds."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from dxilkit.errors import DxilError
from dxilkit.execution.ranges import HEAP, REGISTER_MASK, SAMPLER_HEAP, Range, Ranges, Slot
from dxilkit.execution.resources import Buffer, as_array
from dxilkit.execution.sampler import Sampler
from dxilkit.execution.values import Array

COUNTER_SUFFIX = ".counter"


class Bindings:
    """The caller's values by slot, copied, so that a later replay starts from the same ones."""

    def __init__(self, ranges: Ranges, given: Mapping[str, object]) -> None:
        if not isinstance(given, Mapping):
            raise DxilError(f"bindings are a dict by name or slot, not {type(given).__name__}")
        self.values: dict[Slot, object] = {}
        self.counters: dict[Slot, int] = {}
        # Whose each value is that the caller did not give.
        self.borrowed: dict[Slot, str] = {}
        # The bytes that the fields of a dict are written over.
        self.backgrounds: dict[Slot, Array] = {}
        # For a read-only array: whose value its unbound elements have, and that value.
        self.elements: dict[Range, tuple[str, object]] = {}
        for key, value in given.items():
            resource, suffix = plain_key(key, value)
            slot = ranges.slot_of(resource)
            if suffix:
                if not any(each.holds(slot) and each.properties.has_counter for each in ranges.all):
                    raise DxilError(f"{resource} has no counter")
                if not isinstance(value, int | np.integer) or not 0 <= value <= REGISTER_MASK:
                    raise DxilError(f"{key} is a whole number of 32 bits, not {value!r}")
                self.counters[slot] = int(value)
            elif slot in self.values:
                raise DxilError(f"{slot} is bound twice, the second time as {key!r}")
            else:
                with about_binding(key):
                    self.values[slot] = _copied(value)

    def borrow(self, other: "Bindings", about: str) -> None:
        """Take the other's values in place of made-up ones."""
        self.counters = other.counters | self.counters
        for slot, value in other.values.items():
            own = self.values.get(slot)
            if own is None:
                self.values[slot], self.borrowed[slot] = value, about
            elif isinstance(own, dict) and isinstance(value, dict) and value.keys() - own.keys():
                self.values[slot], self.borrowed[slot] = value | own, f"{about}, for the fields left out"
            elif isinstance(own, dict) and isinstance(value, np.ndarray):
                self.backgrounds[slot] = Buffer(value).storage.bytes


def plain_key(key: str, value: object) -> tuple[str, str]:
    """The resource's key, and ".counter" if that followed it. A sampler at `heap[5]` is in the samplers' heap."""
    if not isinstance(key, str):
        raise DxilError(f"a resource is named by a string, not by {key!r}")
    if isinstance(value, Sampler) and key.startswith(f"{HEAP}["):
        return SAMPLER_HEAP + key.removeprefix(HEAP), ""
    return (key.removesuffix(COUNTER_SUFFIX), COUNTER_SUFFIX) if key.endswith(COUNTER_SUFFIX) else (key, "")


def _copied(value: object) -> object:
    if isinstance(value, Sampler | Mapping):
        return copy.deepcopy(dict(value) if isinstance(value, Mapping) else value)
    if isinstance(value, list | tuple) and value and all(isinstance(level, np.ndarray) for level in value):
        return [_copied(level) for level in value]
    return Buffer(as_array(value)).contents()


@contextmanager
def about_binding(label: object) -> Iterator[None]:
    try:
        yield
    except DxilError as error:
        raise type(error)(f"{label}: {error.message}", hint=error.hint) from None
