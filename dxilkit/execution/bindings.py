"""What is bound where: the caller's values, and made-up ones for the rest."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

import numpy as np

from dxilkit.analysis.sizes import round_up
from dxilkit.cbuffer.model import MAX_BUFFER_BYTES, ROW_BYTES
from dxilkit.common.phrases import counted, first_few
from dxilkit.errors import DxilError, LimitError
from dxilkit.execution import made_up
from dxilkit.execution.declarations import Declaration
from dxilkit.execution.fields import write_fields
from dxilkit.execution.grid import Grid, by
from dxilkit.execution.plan import Plan
from dxilkit.execution.ranges import HEAP, RANGE_SHIFT, REGISTER_MASK, SAMPLER_HEAP, Range, Ranges, Slot
from dxilkit.execution.resources import DIMENSIONS, Buffer, Resource, Texture, as_array
from dxilkit.execution.sampler import Sampler
from dxilkit.execution.values import Array
from dxilkit.spec.enums import ResourceKind

Bound: TypeAlias = Resource | Sampler
MAX_MADE_UP_BYTES = 512 << 20
_COUNTER = ".counter"
_CONSTANTS = (ResourceKind.CBuffer, ResourceKind.TBuffer)


class Descriptor(NamedTuple):
    """What a handle leads to. `bound` is None for an index beyond the end of its array."""

    range: Range
    label: str
    bound: Bound | None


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
                with _binding(key):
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
    return (key.removesuffix(_COUNTER), _COUNTER) if key.endswith(_COUNTER) else (key, "")


def _copied(value: object) -> object:
    if isinstance(value, Sampler | Mapping):
        return copy.deepcopy(dict(value) if isinstance(value, Mapping) else value)
    if isinstance(value, list | tuple) and value and all(isinstance(level, np.ndarray) for level in value):
        return [_copied(level) for level in value]
    return Buffer(as_array(value)).contents()


@contextmanager
def _binding(label: object) -> Iterator[None]:
    try:
        yield
    except DxilError as error:
        raise type(error)(f"{label}: {error.message}", hint=error.hint) from None


class Descriptors:
    """The resources of one pass over the threads. `made_up` says what each invented one holds, by its key."""

    def __init__(self, plan: Plan, grid: Grid, bindings: Bindings) -> None:
        self.made_up: dict[str, str] = {}
        self.doubts: list[str] = []
        self.by_slot: dict[Slot, Descriptor] = {}
        self._plan, self._grid, self._bindings = plan, grid, bindings
        self._by_handle: dict[int, Descriptor] = {}
        self._stand_ins: dict[Range, Bound] = {}
        self._made_up_bytes = 0
        ranges = plan.ranges
        for each in ranges.declared.values():
            slots = [each.slot(each.first)] if each.is_single else filter(each.holds, bindings.values)
            for slot in slots:
                self[each.number << RANGE_SHIFT | slot.register]

    def __getitem__(self, handle: int) -> Descriptor:
        if handle not in self._by_handle:
            number, ranges = handle >> RANGE_SHIFT, self._plan.ranges.all
            if not 0 <= number < len(ranges):
                raise DxilError("the handle is undefined, or comes from a heap without `annotateHandle`")
            self._by_handle[handle] = self._describe(ranges[number], handle & REGISTER_MASK)
        return self._by_handle[handle]

    def _describe(self, range_: Range, register: int) -> Descriptor:
        slot, label, properties = range_.slot(register), range_.label(register), range_.properties
        if not range_.holds(slot):
            return Descriptor(range_, label, None)
        earlier = self.by_slot.get(slot)
        if earlier and slot in self._bindings.values and _can_share(earlier.range, range_):
            return Descriptor(range_, label, earlier.bound)
        with _binding(f"{label} is a {properties.description}"):
            if slot in self._bindings.values:
                bound = self._bind(range_, slot, label)
                if slot in self._bindings.borrowed:
                    self.made_up[label] = self._bindings.borrowed[slot]
            elif properties.is_uav or range_.is_single:
                bound = self._invent(range_, label)
            else:
                # A shader may reach any number of elements, so those that it only reads are all one.
                if range_ not in self._stand_ins:
                    self._stand_ins[range_] = self._invent(range_, f"{label.rpartition('[')[0] or label}[...]")
                bound = self._stand_ins[range_]
        if isinstance(bound, Buffer) and properties.has_counter:
            bound.counter = self._counter(range_, slot, label, bound)
        self.by_slot[slot] = Descriptor(range_, label, bound)
        return self.by_slot[slot]

    def _counter(self, range_: Range, slot: Slot, label: str, buffer: Buffer) -> int:
        if slot in self._bindings.counters:
            return self._bindings.counters[slot]
        count = buffer.storage.size // max(range_.properties.stride, 1) if self._declaration(range_).is_consumed else 0
        self.made_up[label + _COUNTER] = f"{count:,}"
        return count

    def _declaration(self, range_: Range) -> Declaration:
        return Declaration(self._plan.code, range_)

    def _bind(self, range_: Range, slot: Slot, label: str) -> Bound:
        value = self._bindings.values[slot]
        properties, declaration = range_.properties, self._declaration(range_)
        kind = properties.kind
        if kind == ResourceKind.Sampler:
            if not isinstance(value, Sampler):
                raise DxilError("expected a dxilkit.Sampler")
            if properties.is_comparison_sampler and value.compare is None:
                raise DxilError("its Sampler needs `compare`", hint='Try compare="less_equal".')
            return value
        if isinstance(value, Mapping) and kind in _CONSTANTS and declaration.layout:
            data = self._constants(range_)
            background = self._bindings.backgrounds.get(slot, data)[: len(data)]
            data[: len(background)] = background
            if left_out := write_fields(declaration.layout, data, value):
                self.made_up[label] = f"the fields {first_few(left_out, 6)}"
            return Buffer(data)
        if isinstance(value, list) and kind.is_texture and not kind.is_multisampled:
            return Texture(kind, value, declaration.element_for(value[0].dtype), is_list=True)
        if isinstance(value, Sampler | Mapping):
            raise DxilError(
                f"expected {'an array' if kind.is_typed else 'bytes or an array'}, not {type(value).__name__}"
            )
        array = as_array(value)
        if kind.is_typed:
            return Texture(kind, [array], declaration.element_for(array.dtype), is_list=False)
        if kind in _CONSTANTS and array.nbytes < declaration.size:
            raise DxilError(f"expected at least {declaration.size:,} bytes, not {array.nbytes:,}")
        multiple = {ResourceKind.StructuredBuffer: properties.stride, ResourceKind.RawBuffer: 4}.get(kind, 1)
        if array.nbytes % max(multiple, 1):
            raise DxilError(f"expected a multiple of {multiple} bytes, not {array.nbytes:,}")
        if array.dtype.kind in "fiu" and array.itemsize == 8 and declaration.lacks_64_bit_fields:
            self.doubts.append(f"{label} has no 64-bit field, and was given the bytes of {array.dtype} numbers")
        return Buffer(array)

    def _invent(self, range_: Range, label: str) -> Bound:
        properties = range_.properties
        bound: Bound
        if properties.kind == ResourceKind.Sampler:
            is_comparison = properties.is_comparison_sampler
            bound = Sampler("linear", "clamp", "less_equal") if is_comparison else Sampler()
            about = "linear, clamp, less_equal" if is_comparison else "linear, wrap"
        elif properties.kind in _CONSTANTS:
            bound, about = Buffer(self._constants(range_)), "identity matrices, the image's size and seeded numbers"
        elif properties.kind.is_typed:
            bound, about = self._invent_texture(range_, label)
        else:
            bound, about = self._invent_buffer(range_, label)
        self._made_up_bytes += 0 if isinstance(bound, Sampler) else bound.size
        if self._made_up_bytes > MAX_MADE_UP_BYTES:
            raise LimitError(f"made-up resources would take over {MAX_MADE_UP_BYTES >> 20} MB", hint="Bind some.")
        self.made_up[label] = "; ".join(filter(None, (self.made_up.get(label), about)))
        return bound

    def _constants(self, range_: Range) -> Array:
        declaration = self._declaration(range_)
        size = max(declaration.size, declaration.layout.size if declaration.layout else 0)
        if size > 256 * MAX_BUFFER_BYTES:
            raise LimitError(f"it is declared with {size:,} bytes")
        data = np.zeros(round_up(size, ROW_BYTES), np.uint8)
        if declaration.layout:
            made_up.fill_fields(declaration.layout, data, self._grid)
        return data

    def _invent_texture(self, range_: Range, label: str) -> tuple[Texture, str]:
        kind, declaration = range_.properties.kind, self._declaration(range_)
        element, spatial = declaration.element_for(None), DIMENSIONS[kind].spatial
        shape = made_up.texture_shape(kind, self._grid, declaration.is_addressed)
        channels, dtype = declaration.channels, made_up.texel_dtype(element)
        if not declaration.is_read:
            levels, about = [np.zeros((*shape, channels), dtype)], "zeros"
        elif element.is_float and kind.is_texture:
            levels, about = [made_up.test_card(label, shape, spatial, channels)], "a test card"
            if not range_.properties.is_uav and not kind.is_multisampled:
                levels, about = made_up.mip_chain(levels[0], spatial), "a test card with mips"
        else:
            seeded = made_up.numbers(made_up.chance_for(label), (*shape, channels), element.is_float)
            levels, about = [seeded.astype(dtype)], "seeded numbers"
        return Texture(kind, levels, element, len(levels) > 1), f"{about}, {by(shape[::-1])}"

    def _invent_buffer(self, range_: Range, label: str) -> tuple[Buffer, str]:
        declaration, stride = self._declaration(range_), range_.properties.stride
        if stride > MAX_BUFFER_BYTES:
            raise LimitError(f"its stride is {stride:,} bytes")
        data = np.zeros((made_up.element_count(self._grid, stride or 64), stride or 64), np.uint8)
        if declaration.is_read and declaration.layout:
            made_up.fill_fields(declaration.layout, data, self._grid)
        elif declaration.is_read:
            numbers = data.reshape(-1)[: data.size // 8 * 8].view(declaration.number_dtype)
            numbers[:] = made_up.numbers(made_up.chance_for(label), numbers.shape, numbers.dtype.kind == "f")
        size = counted(len(data), "element") if stride else counted(data.size, "byte")
        return Buffer(declaration.typed(data)), f"{'seeded numbers' if declaration.is_read else 'zeros'}, {size}"


def _can_share(first: Range, second: Range) -> bool:
    """Whether two views of one place in the heap can have the same memory behind them."""
    kinds = first.properties.kind, second.properties.kind
    return kinds[0] == kinds[1] or not (kinds[0].is_typed or kinds[1].is_typed)
