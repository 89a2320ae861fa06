"""Where two runs on the same inputs gave different results."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dxilkit.execution.declarations import Declaration
from dxilkit.execution.descriptors import Descriptor
from dxilkit.execution.recording import last_writer
from dxilkit.execution.resources import Buffer, Texture
from dxilkit.execution.results import Results
from dxilkit.execution.spelling import spell_number
from dxilkit.execution.twins import twin_slot
from dxilkit.execution.values import Array

_ABSENT = "absent"


class Difference(NamedTuple):
    """Of one output or resource: how many of its elements differ, and the first that does. `mask` has them all."""

    output: str
    elements: int
    element: str | None
    thread: int | None
    a: str
    b: str
    mask: Array | None = None


@dataclass
class Comparer:
    """NaN equals NaN, and the two zeros are equal."""

    a: Results
    b: Results
    rtol: float
    atol: float

    def differences(self) -> Iterator[Difference]:
        yield from self._in_outputs()
        seen = set()
        for slot, descriptor in self.a.descriptors.by_slot.items():
            twin = self.b.descriptors.by_slot.get(twin_slot(descriptor, slot, self.b.job.plan.ranges) or slot)
            seen.add(twin)
            if self.a.is_written(descriptor) or (twin and self.b.is_written(twin)):
                yield from self._in_resource(descriptor, twin)
        for descriptor in self.b.descriptors.by_slot.values():
            if descriptor not in seen and self.b.is_written(descriptor):
                yield Difference(descriptor.label, 1, None, None, _ABSENT, "written")

    def _in_outputs(self) -> Iterator[Difference]:
        a, b, grid = self.a, self.b, self.a.job.grid
        if grid.stage == "ps" and (mask := a.discarded != b.discarded).any():
            thread = int(mask.argmax())
            own, other = ("discarded" if each.discarded.flat[thread] else "kept" for each in (a, b))
            yield Difference("discarded", int(mask.sum()), None, thread, own, other, mask)
        for name in [*a.outputs, *(name for name in b.outputs if name not in a.outputs)]:
            first, second = a.outputs.get(name), b.outputs.get(name)
            if first is None or second is None or first.shape != second.shape:
                yield Difference(name, 1, None, None, _form(first), _form(second))
                continue
            unlike = self._unlike(first, second) & ~(a.discarded | b.discarded)[..., None]
            if unlike.any():
                thread, component = divmod(int(unlike.argmax()), first.shape[-1])
                own, other = (spell_number(each.flat[unlike.argmax()]) for each in (first, second))
                mask = np.logical_or.reduce(unlike, axis=-1)
                yield Difference(name, int(mask.sum()), f"{name}.{'xyzw'[component]}", thread, own, other, mask)

    def _in_resource(self, own: Descriptor, twin: Descriptor | None) -> Iterator[Difference]:
        first, second = own.bound, twin and twin.bound
        if twin and isinstance(first, Buffer) and isinstance(second, Buffer) and first.size == second.size:
            yield from self._in_buffers(own, twin, first, second)
        elif (
            twin
            and isinstance(first, Texture)
            and isinstance(second, Texture)
            and first.texels.shape == second.texels.shape
        ):
            yield from self._in_textures(own, twin, first, second)
        else:
            yield Difference(own.label, 1, None, None, "written", "of another type or size" if twin else _ABSENT)

    def _in_buffers(self, own: Descriptor, twin: Descriptor, first: Buffer, second: Buffer) -> Iterator[Difference]:
        declaration = Declaration(self.a.job.plan.code, own.range)
        columns, others = declaration.columns(first.storage.bytes), declaration.columns(second.storage.bytes)
        unlike = {name: self._unlike(column, others[name]) for name, column in columns.items()}
        mask = np.any([each.any(axis=tuple(range(1, each.ndim))) for each in unlike.values()], axis=0)
        if mask.any():
            element = int(mask.argmax())
            name = next(name for name, each in unlike.items() if each[element].any())
            place = (element, *np.argwhere(np.atleast_1d(unlike[name][element]))[0][: unlike[name].ndim - 1])
            number = columns[name][(*place, ...)]
            address = number.ctypes.data - first.storage.bytes.ctypes.data
            path = f"[{element}]" if own.range.properties.stride else f" at byte {address:,}"
            path += (f".{name}" if name else "") + "".join(f"[{index}]" for index in place[1:])
            thread = self._writer(own, twin, address)
            texts = spell_number(number[()]), spell_number(others[name][place])
            yield Difference(own.label, int(mask.sum()), own.label + path, thread, *texts)
        if first.counter != second.counter:
            yield Difference(f"{own.label}.counter", 1, None, None, str(first.counter), str(second.counter))

    def _in_textures(self, own: Descriptor, twin: Descriptor, first: Texture, second: Texture) -> Iterator[Difference]:
        texels, others = first.top_mip(), second.top_mip()
        unlike = self._unlike(texels, others)
        if unlike.any():
            index, channel = divmod(int(unlike.argmax()), texels.shape[-1])
            depth, y, x = map(int, np.unravel_index(index, texels.shape[:3]))
            place = [*[x, y][: first.dimensions.spatial], depth][: len(first.dimensions.axes)]
            element = f"{own.label}[{', '.join(map(str, place))}].{'xyzw'[channel]}"
            a, b = (spell_number(each[depth, y, x, channel]) for each in (texels, others))
            mask = np.logical_or.reduce(unlike, axis=-1)
            shown = mask[0] if len(mask) == 1 and first.dimensions.spatial > 1 else None
            yield Difference(own.label, int(mask.sum()), element, self._writer(own, twin, index), a, b, shown)

    def _writer(self, own: Descriptor, twin: Descriptor, address: int) -> int | None:
        thread = last_writer(self.a.job, own.label, address)
        return last_writer(self.b.job, twin.label, address) if thread is None else thread

    def _unlike(self, first: Array, second: Array) -> Array:
        if first.dtype.kind != "f" and second.dtype.kind != "f":
            return first != second
        with np.errstate(all="ignore"):
            return ~np.isclose(first, second, self.rtol, self.atol, equal_nan=True)


def _form(array: Array | None) -> str:
    return _ABSENT if array is None else f"{array.shape[-1]} of {array.dtype}"
