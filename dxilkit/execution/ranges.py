"""The places where a resource can be bound, and the keys that name them.

A handle is a 64-bit number: that of a range in the high half, and a register or an index into the heap in the low.
"""

import difflib
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from dxilkit.common.phrases import first_few
from dxilkit.dxil.code import Code
from dxilkit.dxil.model_resources import Resource
from dxilkit.dxil.resource_properties import ResourceProperties
from dxilkit.errors import DxilError
from dxilkit.ir.instructions import Call
from dxilkit.spec.enums import ResourceKind

RANGE_SHIFT = 32
REGISTER_MASK = (1 << RANGE_SHIFT) - 1
HEAP, SAMPLER_HEAP = "heap", "sampler_heap"
_SLOT = re.compile(r"([tubs])(\d{1,10})(?:,\s*space(\d{1,10}))?")
_ELEMENT = re.compile(r"(.+)\[(\d{1,10})\]", re.DOTALL)


class Slot(NamedTuple):
    """`kind` is a register's letter, or a heap."""

    kind: str
    register: int
    space: int = 0

    def __str__(self) -> str:
        if self.kind in (HEAP, SAMPLER_HEAP):
            return f"{self.kind}[{self.register}]"
        return f"{self.kind}{self.register}" + (f",space{self.space}" if self.space else "")


@dataclass(eq=False)
class Range:
    """A declared resource or array of them, or a heap as seen through one type. `calls` are those that use it."""

    number: int
    name: str
    properties: ResourceProperties
    resource: Resource | None = None
    calls: list[Call] = field(default_factory=list)

    @property
    def first(self) -> int:
        return self.resource.lower_bound if self.resource else 0

    @property
    def is_single(self) -> bool:
        return self.resource is not None and self.resource.range_size == 1

    def slot(self, register: int) -> Slot:
        if self.resource is None:
            return Slot(self.name, register)
        return Slot(self.resource.resource_class.register_letter, register, self.resource.space)

    def holds(self, slot: Slot) -> bool:
        is_within = self.resource is None or self.resource.lower_bound <= slot.register <= self.resource.upper_bound
        return is_within and slot == self.slot(slot.register)

    def label(self, register: int) -> str:
        """A key for it: `albedo`, `textures[2]` or `heap[5]`."""
        if self.resource is None or not self.name:
            return str(self.slot(register))
        return self.name if self.is_single else f"{self.name}[{register - self.first}]"


class Ranges:
    """The declared ranges come first in `all`."""

    def __init__(self, code: Code) -> None:
        self.declared = {
            resource: Range(number, code.program.name_of(resource), code.handles.properties_of(resource), resource)
            for number, resource in enumerate(code.program.resources)
        }
        self.all = list(self.declared.values())
        self.heap_views: dict[ResourceProperties, Range] = {}
        for call in code.index.calls("AnnotateHandle") if code.index.calls("CreateHandleFromHeap") else ():
            handle, properties = code.handles.resolve(call), code.handles.annotation_of(call)
            if properties and properties not in self.heap_views and not (handle and handle.resource):
                heap = SAMPLER_HEAP if properties.kind == ResourceKind.Sampler else HEAP
                self.heap_views[properties] = Range(len(self.all), heap, properties)
                self.all.append(self.heap_views[properties])
        for calls in code.index.by_operation.values():
            for call in calls:
                for used in self._used_by(code, call):
                    used.calls.append(call)

    def _used_by(self, code: Code, call: Call) -> list[Range]:
        handle = code.handles.used_by(call)
        if handle is None:
            return []
        view = self.heap_views.get(handle.properties) if handle.heap and handle.properties else None
        return [*(self.declared[resource] for resource in handle.resources), *([view] if view else [])]

    def holding(self, slot: Slot) -> Range | None:
        return next((each for each in self.all if each.holds(slot)), None)

    def slot_of(self, key: object) -> Slot:
        """From a name, `name[2]`, `t3`, `t3,space1` or `heap[5]`."""
        if not isinstance(key, str):
            raise DxilError(f"a resource is named by a string, not by {key!r}", hint=self._hint(""))
        if match := _SLOT.fullmatch(key):
            slot = Slot(match[1], int(match[2]), int(match[3] or 0))
            if self.holding(slot):
                return slot
        element = _ELEMENT.fullmatch(key)
        for each in self.all:
            if key and each.name == key and each.is_single:
                return each.slot(each.first)
            if element and each.name == element[1] and each.holds(slot := each.slot(each.first + int(element[2]))):
                return slot
        raise DxilError(f"this shader has no resource {key!r}", hint=self._hint(key))

    def _hint(self, key: str) -> str:
        keys: dict[str, str] = {}
        for each in self.all:
            label, slot = each.label(each.first), str(each.slot(each.first))
            keys[label] = label if label == slot else f"{label} ({slot})"
        close = difflib.get_close_matches(key, keys)
        in_order = [keys[label] for label in dict.fromkeys([*close, *keys])]
        return f"It has {first_few(in_order, 12)}." if keys else "It has none."
