"""What each handle leads to: the caller's value as a resource, or else a made-up one."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from dxilkit.common.phrases import first_few
from dxilkit.errors import DxilError, LimitError
from dxilkit.execution.bindings import COUNTER_SUFFIX, Bindings, about_binding
from dxilkit.execution.declarations import Declaration
from dxilkit.execution.fields import write_fields
from dxilkit.execution.grid import Grid
from dxilkit.execution.inventing import made_up_constants, made_up_resource
from dxilkit.execution.plan import Plan
from dxilkit.execution.ranges import RANGE_SHIFT, REGISTER_MASK, Range, Slot
from dxilkit.execution.resources import Buffer, Resource, Texture, as_array
from dxilkit.execution.sampler import Sampler
from dxilkit.spec.enums import ResourceKind

Bound: TypeAlias = Resource | Sampler
MAX_MADE_UP_BYTES = 512 << 20


class Descriptor(NamedTuple):
    """What a handle leads to. `bound` is None for an index beyond the end of its array."""

    range: Range
    label: str
    bound: Bound | None


class Descriptors:
    """The resources of one pass over the threads. `made_up` says what each invented one holds, by its key."""

    def __init__(self, plan: Plan, grid: Grid, bindings: Bindings, earlier: "Descriptors | None" = None) -> None:
        """A replay takes from the `earlier` pass the resources that cannot have changed."""
        self.made_up: dict[str, str] = {}
        self.doubts: list[str] = []
        self.by_slot: dict[Slot, Descriptor] = {}
        self._plan, self._grid, self._bindings = plan, grid, bindings
        self.by_handle: dict[int, Descriptor] = {}
        if earlier:
            self.by_handle = {key: each for key, each in earlier.by_handle.items() if not each.range.properties.is_uav}
        self._stand_ins: dict[Range, Bound] = {}
        self._made_up_bytes = 0
        ranges = plan.ranges
        for each in ranges.declared.values():
            slots = [each.slot(each.first)] if each.is_single else filter(each.holds, bindings.values)
            for slot in slots:
                self[each.number << RANGE_SHIFT | slot.register]

    def __getitem__(self, handle: int) -> Descriptor:
        if handle not in self.by_handle:
            number, ranges = handle >> RANGE_SHIFT, self._plan.ranges.all
            if not 0 <= number < len(ranges):
                raise DxilError("the handle is undefined, or comes from a heap without `annotateHandle`")
            self.by_handle[handle] = self._describe(ranges[number], handle & REGISTER_MASK)
        return self.by_handle[handle]

    def _describe(self, range_: Range, register: int) -> Descriptor:
        slot, label, properties = range_.slot(register), range_.label(register), range_.properties
        if not range_.holds(slot):
            return Descriptor(range_, label, None)
        other_view = self.by_slot.get(slot)
        if other_view and slot in self._bindings.values and _can_share(other_view.range, range_):
            return Descriptor(range_, label, other_view.bound)
        with about_binding(f"{label} is a {properties.description}"):
            if slot in self._bindings.values:
                bound = self._bind(range_, slot, label, self._bindings.values[slot])
                if slot in self._bindings.borrowed:
                    self.made_up[label] = self._bindings.borrowed[slot]
            elif properties.is_uav or range_.is_single:
                bound = self._invent(range_, label)
            else:
                # A shader may reach any number of elements, so those that it only reads are all one.
                if range_ not in self._stand_ins:
                    self._stand_ins[range_] = self._any_element(
                        range_, slot, f"{label.rpartition('[')[0] or label}[...]"
                    )
                bound = self._stand_ins[range_]
        if isinstance(bound, Buffer) and properties.has_counter:
            bound.counter = self._counter(range_, slot, label, bound)
        self.by_slot[slot] = Descriptor(range_, label, bound)
        return self.by_slot[slot]

    def _counter(self, range_: Range, slot: Slot, label: str, buffer: Buffer) -> int:
        if slot in self._bindings.counters:
            return self._bindings.counters[slot]
        count = buffer.storage.size // max(range_.properties.stride, 1) if self._declaration(range_).is_consumed else 0
        self.made_up[label + COUNTER_SUFFIX] = f"{count:,}"
        return count

    def _declaration(self, range_: Range) -> Declaration:
        return Declaration(self._plan.code, range_)

    def _any_element(self, range_: Range, slot: Slot, label: str) -> Bound:
        if range_ not in self._bindings.elements:
            return self._invent(range_, label)
        self.made_up[label], value = self._bindings.elements[range_]
        return self._bind(range_, slot, label, value)

    def _bind(self, range_: Range, slot: Slot, label: str, value: object) -> Bound:
        properties, declaration = range_.properties, self._declaration(range_)
        kind = properties.kind
        if kind == ResourceKind.Sampler:
            if not isinstance(value, Sampler):
                raise DxilError("expected a dxilkit.Sampler")
            if properties.is_comparison_sampler and value.compare is None:
                raise DxilError("its Sampler needs `compare`", hint='Try compare="less_equal".')
            return value
        if isinstance(value, Mapping) and declaration.is_cbuffer and declaration.layout:
            data = made_up_constants(declaration, self._grid)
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
        if declaration.is_cbuffer and array.nbytes < declaration.size:
            raise DxilError(f"expected at least {declaration.size:,} bytes, not {array.nbytes:,}")
        multiple = {ResourceKind.StructuredBuffer: properties.stride, ResourceKind.RawBuffer: 4}.get(kind, 1)
        if array.nbytes % max(multiple, 1):
            raise DxilError(f"expected a multiple of {multiple} bytes, not {array.nbytes:,}")
        if array.dtype.kind in "fiu" and array.itemsize == 8 and declaration.lacks_64_bit_fields:
            self.doubts.append(f"{label} has no 64-bit field, and was given the bytes of {array.dtype} numbers")
        return Buffer(array)

    def _invent(self, range_: Range, label: str) -> Bound:
        bound, about = made_up_resource(self._declaration(range_), label, self._grid)
        self._made_up_bytes += 0 if isinstance(bound, Sampler) else bound.size
        if self._made_up_bytes > MAX_MADE_UP_BYTES:
            raise LimitError(f"made-up resources would take over {MAX_MADE_UP_BYTES >> 20} MB", hint="Bind some.")
        self.made_up[label] = "; ".join(filter(None, (self.made_up.get(label), about)))
        return bound


def _can_share(first: Range, second: Range) -> bool:
    """Whether two views of one place in the heap can have the same memory behind them."""
    own, other = first.properties, second.properties
    return own.is_uav == other.is_uav and (own.kind == other.kind or not (own.kind.is_typed or other.kind.is_typed))
