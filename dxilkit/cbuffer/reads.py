"""Each component that the code takes from a buffer or stores in one, with the field that it belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain

from dxilkit.cbuffer.accesses import structured_accesses
from dxilkit.cbuffer.elements import element_buffers
from dxilkit.cbuffer.indices import Sum, sum_text
from dxilkit.cbuffer.loads import Component, Load, buffer_loads, indices_of
from dxilkit.cbuffer.payloads import payload_accesses
from dxilkit.cbuffer.places import Reach
from dxilkit.cbuffer.shape import Place, Shape
from dxilkit.cbuffer.stored import Buffer, buffers
from dxilkit.common.collector import collector_paused
from dxilkit.dxil.code import Code
from dxilkit.ir.instructions import Instruction
from dxilkit.ir.values import Value

_MAX_NAMES = 4


@dataclass(slots=True, eq=False)
class Read:
    """`buffer` is None where the handle cannot be traced. `places` is empty for padding, or an index into no array."""

    buffer: Buffer | None
    load: Load
    component: Component
    places: tuple[Place, ...]
    # None when the row is not a constant.
    offset: int | None

    @property
    def instruction(self) -> Instruction:
        return self.component.instruction


class Reads:
    def __init__(self, code: Code, loads: Sequence[Load], found: list[Buffer]) -> None:
        self._code = code
        self._texts: dict[tuple[Buffer, int, int], str] = {}
        self._subscripts: dict[tuple[object, ...], list[str]] = {}
        self._movement = cache(_movement)
        self.all: list[Read] = []
        by_source = {buffer.source: buffer for buffer in found}
        for load in loads:
            for buffer in [by_source.get(source) for source in load.sources] or [None]:
                self._add(buffer, load)

    def _add(self, buffer: Buffer | None, load: Load) -> None:
        if load.offset is None:
            found = zip(load.components, _reach(buffer, load), strict=True)
            self.all += [Read(buffer, load, component, places, None) for component, places in found]
            return
        for component in load.components:
            offset = load.offset + component.offset
            places = buffer.field_map.at(offset, component.size) if buffer else ()
            self.all.append(Read(buffer, load, component, places, offset))

    @cached_property
    def by_buffer(self) -> dict[Buffer | None, list[Read]]:
        found: dict[Buffer | None, list[Read]] = {}
        for read in self.all:
            found.setdefault(read.buffer, []).append(read)
        return found

    def field_text(self, read: Read) -> str | None:
        """`ramp[%7].z`, `world._m10`, or `edge or fill.w` where it can be either."""
        buffer, offset = read.buffer, read.offset
        if buffer is None or not read.places:
            return None
        if offset is None:
            return self._names(buffer, read)
        key = (buffer, offset, read.component.size)
        return self._texts.get(key) or self._texts.setdefault(key, self._names(buffer, read))

    def buffer_text(self, buffer: Buffer, load: Load) -> str:
        """The buffer's name, with the element for an array of buffers."""
        layout, handle = buffer.layout, load.handle
        if layout.count == 1 or handle is None:
            return layout.name
        if handle.element is not None or handle.index is None:
            return f"{layout.name}[{'?' if handle.element is None else handle.element}]"
        # Only a library counts from the start of the range; a shader names the register.
        first = 0 if self._code.program.is_library else layout.register or 0
        return f"{layout.name}[{self._text(indices_of(self._code).sum_of(handle.index).plus(Sum(-first)))}]"

    def _names(self, buffer: Buffer, read: Read) -> str:
        if len(read.places) == 1:
            return self._place_text(buffer, read.load, read.places[0])
        names = list(dict.fromkeys(self._place_text(buffer, read.load, each) for each in read.places[: _MAX_NAMES + 1]))
        return " or ".join(names if len(names) <= _MAX_NAMES else [*names[:_MAX_NAMES], "..."])

    def _place_text(self, buffer: Buffer, load: Load, place: Place) -> str:
        shape = buffer.field_map.shape(place.field)
        if not place.moving:
            return shape.text(place.indices)
        moving, first, strides = self._movement(shape, place, load.scale)
        key = (load.index, first, strides)
        if key not in self._subscripts:
            distance = load.index_sum(indices_of(self._code))
            self._subscripts[key] = self._split(distance.plus(Sum(-first)), strides)
        subscripts: list[int | str] = list(place.indices)
        for at, text in enumerate(self._subscripts[key]):
            subscripts[moving[at]] = text
        return shape.text(subscripts)

    def _split(self, distance: Sum, strides: tuple[int, ...]) -> list[str]:
        """The subscript of each axis, from the outermost in."""
        if strides == (1,):
            return [self._text(distance)]
        texts, rest = [], distance
        for stride in strides:
            terms = tuple((value, factor // stride) for value, factor in rest.terms if factor % stride == 0)
            share = Sum(int(rest.constant / stride), terms)
            texts.append(self._text(share))
            rest = rest.plus(share.times(-stride))
        if not rest.terms and not rest.constant and not any(text.lstrip("-").isdigit() for text in texts):
            return texts
        if len(strides) > 1:
            return ["?"] * len(strides)
        whole = self._text(distance)
        return [f"({whole}) / {strides[0]}" if " " in whole else f"{whole} / {strides[0]}"]

    def _text(self, total: Sum) -> str:
        return sum_text(total, self._name)

    def _name(self, value: Value) -> str:
        return self._code.printer.value(value)


def _movement(shape: Shape, place: Place, scale: int) -> tuple[list[int], int, tuple[int, ...]]:
    """The moving axes, where the place is at element 0 of each, and their strides, in a load's unit: rows or bytes."""
    moving = sorted(place.moving)
    first = place.offset - sum(place.indices[number] * shape.axes[number].stride for number in moving)
    strides = tuple(max(shape.axes[number].stride // scale, 1) for number in moving)
    return moving, first // scale, strides


def _reach(buffer: Buffer | None, load: Load) -> Reach:
    """Of a load whose row is not a constant."""
    if buffer is None or not load.components:
        return [()] * len(load.components)
    field_map = buffer.field_map
    lanes = tuple(sorted({(each.offset, each.size) for each in load.components}))
    arms = [field_map.reach(spread, lanes) for spread in load.spreads]
    merged = arms[0] if len(arms) == 1 else [tuple(dict.fromkeys(chain(*each))) for each in zip(*arms, strict=True)]
    by_lane = dict(zip(lanes, merged, strict=True))
    return [by_lane[each.offset, each.size] for each in load.components]


def cbuffer_reads(code: Code) -> Reads:
    return code.shared(_of_cbuffers)


def element_reads(code: Code) -> Reads:
    """Of structured buffers and payloads. Each `load` is an `Access`, which says whether it reads or writes."""
    return code.shared(_of_elements)


@collector_paused()
def _of_cbuffers(code: Code) -> Reads:
    loads = buffer_loads(code)
    return Reads(code, loads, buffers(code) if loads else [])


@collector_paused()
def _of_elements(code: Code) -> Reads:
    accesses = [*structured_accesses(code), *payload_accesses(code)]
    return Reads(code, accesses, element_buffers(code) if accesses else [])
