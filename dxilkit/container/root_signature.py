"""Serialized root signatures (RTS0), versions 1.0 to 1.2, and which of their entries supplies a binding."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal

from dxilkit.container.cursor import Cursor
from dxilkit.container.samplers import AddressMode, BorderColor, Comparison, Filter, SamplerFlag
from dxilkit.spec.enums import OpenEnum, OpenFlag

LAST_REGISTER = 0xFFFFFFFF
_VERSIONS = {1: (1, 0), 2: (1, 1), 3: (1, 2)}


class RootFlag(OpenFlag):
    ALLOW_INPUT_ASSEMBLER_INPUT_LAYOUT = 0x1
    DENY_VERTEX_SHADER_ROOT_ACCESS = 0x2
    DENY_HULL_SHADER_ROOT_ACCESS = 0x4
    DENY_DOMAIN_SHADER_ROOT_ACCESS = 0x8
    DENY_GEOMETRY_SHADER_ROOT_ACCESS = 0x10
    DENY_PIXEL_SHADER_ROOT_ACCESS = 0x20
    ALLOW_STREAM_OUTPUT = 0x40
    LOCAL_ROOT_SIGNATURE = 0x80
    DENY_AMPLIFICATION_SHADER_ROOT_ACCESS = 0x100
    DENY_MESH_SHADER_ROOT_ACCESS = 0x200
    CBV_SRV_UAV_HEAP_DIRECTLY_INDEXED = 0x400
    SAMPLER_HEAP_DIRECTLY_INDEXED = 0x800
    ALLOW_LOW_TIER_RESERVED_HW_CB_LIMIT = 0x80000000


class DescriptorFlag(OpenFlag):
    DESCRIPTORS_VOLATILE = 0x1
    DATA_VOLATILE = 0x2
    DATA_STATIC_WHILE_SET_AT_EXECUTE = 0x4
    DATA_STATIC = 0x8
    DESCRIPTORS_STATIC_KEEPING_BUFFER_BOUNDS_CHECKS = 0x10000


class Visibility(OpenEnum):
    ALL = 0
    VERTEX = 1
    HULL = 2
    DOMAIN = 3
    GEOMETRY = 4
    PIXEL = 5
    AMPLIFICATION = 6
    MESH = 7


class RangeType(OpenEnum):
    SRV = 0
    UAV = 1
    CBV = 2
    Sampler = 3


# Every other stage sees only what is visible to all.
VISIBILITY_OF_STAGE = dict(zip(("vs", "hs", "ds", "gs", "ps", "as", "ms"), list(Visibility)[1:], strict=True))
_ROOT_DESCRIPTOR_TYPES = {2: RangeType.CBV, 3: RangeType.SRV, 4: RangeType.UAV}


@dataclass(frozen=True)
class DescriptorRange:
    """`count` is None when unbounded, `offset` when appended to the range before, and `flags` in version 1.0."""

    type: RangeType
    register: int
    space: int
    count: int | None
    offset: int | None
    flags: DescriptorFlag | None


@dataclass(frozen=True)
class DescriptorTable:
    visibility: Visibility
    ranges: tuple[DescriptorRange, ...]

    @property
    def offsets(self) -> list[int | None]:
        """Where each range starts in the table; None if it is appended to an unbounded range."""
        offsets: list[int | None] = []
        end: int | None = 0
        for entry in self.ranges:
            start = end if entry.offset is None else entry.offset
            end = None if start is None or entry.count is None else start + entry.count
            offsets.append(start)
        return offsets


@dataclass(frozen=True)
class RootConstants:
    """`constants` counts 32-bit values."""

    visibility: Visibility
    register: int
    space: int
    constants: int


@dataclass(frozen=True)
class RootDescriptor:
    visibility: Visibility
    type: RangeType
    register: int
    space: int
    flags: DescriptorFlag | None


@dataclass(frozen=True)
class StaticSampler:
    """`flags` is None before version 1.2."""

    visibility: Visibility
    register: int
    space: int
    filter: Filter
    address_u: AddressMode
    address_v: AddressMode
    address_w: AddressMode
    mip_lod_bias: float
    max_anisotropy: int
    comparison: Comparison
    border_color: BorderColor
    min_lod: float
    max_lod: float
    flags: SamplerFlag | None


RootParameter = DescriptorTable | RootConstants | RootDescriptor


@dataclass(frozen=True, eq=False)
class Supplier:
    """The registers that one parameter, range or static sampler supplies.

    `index` numbers the parameters, or the static samplers; `range_index` numbers the ranges of a table.
    """

    kind: Literal["table", "constants", "descriptor", "static sampler"]
    index: int
    range_index: int | None
    visibility: Visibility
    type: RangeType
    count: int | None
    source: DescriptorRange | RootConstants | RootDescriptor | StaticSampler

    @property
    def space(self) -> int:
        return self.source.space

    @property
    def register(self) -> int:
        return self.source.register

    @property
    def last_register(self) -> int:
        return LAST_REGISTER if self.count is None else self.register + self.count - 1

    @property
    def label(self) -> str:
        if self.kind == "static sampler":
            return f"static sampler {self.index}"
        within = "" if self.range_index is None else f"range {self.range_index} of "
        return f"{within}root parameter {self.index}"


@dataclass(frozen=True)
class RootSignature:
    version: tuple[int, int]
    flags: RootFlag
    parameters: tuple[RootParameter, ...]
    static_samplers: tuple[StaticSampler, ...]

    @cached_property
    def suppliers(self) -> tuple[Supplier, ...]:
        """Every range, root constant, root descriptor and static sampler, in order."""
        return tuple(self._suppliers())

    def supplier_of(
        self, resource_class: str, space: int, register: int, count: int | None, stage: str | None
    ) -> Supplier | None:
        """What supplies all of a binding to a stage, if any one entry does.

        `resource_class` is "SRV", "UAV", "CBV" or "Sampler". An unbounded binding (`count` None) needs
        only its first register.
        """
        for visibility in (Visibility.ALL, VISIBILITY_OF_STAGE.get(stage or "", Visibility.ALL)):
            found = self.reaching_furthest(visibility, RangeType[resource_class], space, register)
            if found and found.last_register >= register + (count or 1) - 1:
                return found
        return None

    def reaching_furthest(self, visibility: int, range_type: int, space: int, register: int) -> Supplier | None:
        """Of the entries with exactly this visibility that start at or before a register, the one that ends last."""
        starts, furthest = self._by_start.get((visibility, range_type, space), ([], []))
        position = bisect_right(starts, register)
        return furthest[position - 1] if position else None

    @cached_property
    def _by_start(self) -> dict[tuple[int, int, int], tuple[list[int], list[Supplier]]]:
        groups: dict[tuple[int, int, int], list[Supplier]] = defaultdict(list)
        for supplier in sorted(self.suppliers, key=lambda supplier: supplier.register):
            groups[supplier.visibility, supplier.type, supplier.space].append(supplier)
        return {
            key: ([supplier.register for supplier in group], list(accumulate(group, _ending_last)))
            for key, group in groups.items()
        }

    def _suppliers(self) -> Iterator[Supplier]:
        for index, parameter in enumerate(self.parameters):
            visibility = parameter.visibility
            if isinstance(parameter, DescriptorTable):
                for range_index, entry in enumerate(parameter.ranges):
                    yield Supplier("table", index, range_index, visibility, entry.type, entry.count, entry)
            elif isinstance(parameter, RootConstants):
                yield Supplier("constants", index, None, visibility, RangeType.CBV, 1, parameter)
            else:
                yield Supplier("descriptor", index, None, visibility, parameter.type, 1, parameter)
        for index, sampler in enumerate(self.static_samplers):
            yield Supplier("static sampler", index, None, sampler.visibility, RangeType.Sampler, 1, sampler)


def _ending_last(first: Supplier, second: Supplier) -> Supplier:
    return first if first.last_register >= second.last_register else second


def read_root_signature(data: bytes, offset: int | None = 0) -> RootSignature:
    """Read the data of an RTS0 part, which lies at `offset` in its file."""
    cursor = Cursor(data, "RTS0", offset)
    number, count, start, sampler_count, sampler_start, flags = cursor.words(6, "the header")
    if number not in _VERSIONS:
        raise cursor.seek(0).error(f"the version number is {number}, but 1, 2 and 3 stand for 1.0, 1.1 and 1.2")
    version = _VERSIONS[number]
    parameters = []
    range_count = 0
    for index, header in enumerate(cursor.seek(start).records("<3I", count, "the list of parameters")):
        parameter = _read_parameter(cursor, f"root parameter {index}", version >= (1, 1), *header)
        range_count += len(parameter.ranges) if isinstance(parameter, DescriptorTable) else 0
        if range_count > len(data):
            raise cursor.error(f"its tables share their ranges many times over: {range_count} in {len(data)} bytes")
        parameters.append(parameter)
    layout = "<4If3I2f4I" if version >= (1, 2) else "<4If3I2f3I"
    samplers = cursor.seek(sampler_start).records(layout, sampler_count, "the list of static samplers")
    return RootSignature(version, RootFlag(flags), tuple(parameters), tuple(map(_static_sampler, samplers)))


def _read_parameter(cursor: Cursor, what: str, has_flags: bool, kind: int, seen_by: int, start: int) -> RootParameter:
    visibility = Visibility(seen_by)
    cursor.seek(start)
    if kind == 0:
        count, start = cursor.words(2, what)
        ranges = cursor.seek(start).records("<6I" if has_flags else "<5I", count, f"the table of {what}")
        return DescriptorTable(visibility, tuple(map(_descriptor_range, ranges)))
    if kind == 1:
        return RootConstants(visibility, *cursor.words(3, what))
    if kind not in _ROOT_DESCRIPTOR_TYPES:
        raise cursor.error(f"{what} has type {kind}, but the types run from 0 (table) to 4 (UAV)")
    register, space = cursor.words(2, what)
    flags = DescriptorFlag(cursor.word(what)) if has_flags else None
    return RootDescriptor(visibility, _ROOT_DESCRIPTOR_TYPES[kind], register, space, flags)


def _descriptor_range(record: tuple[int, ...]) -> DescriptorRange:
    kind, count, register, space, *flags, offset = record
    return DescriptorRange(
        type=RangeType(kind),
        register=register,
        space=space,
        count=None if count == LAST_REGISTER else count,
        offset=None if offset == LAST_REGISTER else offset,
        flags=DescriptorFlag(flags[0]) if flags else None,
    )


def _static_sampler(record: tuple[Any, ...]) -> StaticSampler:
    filtering, u, v, w, bias, anisotropy, comparison, border, min_lod, max_lod, register, space, seen_by = record[:13]
    return StaticSampler(
        visibility=Visibility(seen_by),
        register=register,
        space=space,
        filter=Filter(filtering),
        address_u=AddressMode(u),
        address_v=AddressMode(v),
        address_w=AddressMode(w),
        mip_lod_bias=bias,
        max_anisotropy=anisotropy,
        comparison=Comparison(comparison),
        border_color=BorderColor(border),
        min_lod=min_lod,
        max_lod=max_lod,
        flags=SamplerFlag(record[13]) if len(record) > 13 else None,
    )
