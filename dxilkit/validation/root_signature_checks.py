"""What can be wrong with a root signature, in itself and for a given shader."""

import math
import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dxilkit.container.psv_model import BindingType
from dxilkit.container.root_signature import (
    LAST_REGISTER,
    VISIBILITY_OF_STAGE,
    DescriptorFlag,
    DescriptorRange,
    DescriptorTable,
    RangeType,
    RootDescriptor,
    RootFlag,
    RootSignature,
    StaticSampler,
    Supplier,
    Visibility,
)
from dxilkit.dxil.derive.psv import binding_type
from dxilkit.dxil.model import Program
from dxilkit.dxil.model_resources import Resource
from dxilkit.spec.enums import ResourceClass, ShaderKind
from dxilkit.spec.shader_models import stage_name, stage_title

_FIRST_RESERVED_SPACE = 0xFFFFFFF0
_DATA_FLAGS = (
    DescriptorFlag.DATA_VOLATILE | DescriptorFlag.DATA_STATIC_WHILE_SET_AT_EXECUTE | DescriptorFlag.DATA_STATIC
)
_LEAST_BIAS, _GREATEST_BIAS = struct.unpack("<2f", struct.pack("<2f", -16, 15.99))
_GREATEST_ANISOTROPY = 16
_NEEDS_A_TABLE = {
    BindingType.SRVTyped: "is a texture or typed buffer",
    BindingType.UAVTyped: "is a texture or typed buffer",
    BindingType.UAVStructuredWithCounter: "has a counter",
}
_GLOBALS_HINT = (
    "$Globals is the cbuffer that the compiler makes of global variables declared outside any cbuffer. "
    "If they were meant as constants, declare them `static const`. Otherwise: "
)


class Problem(NamedTuple):
    message: str
    hint: str


def binding_of(resource: Resource) -> tuple[RangeType, int | None]:
    """The type of range that a resource needs, and how many registers; None if unbounded."""
    kind = binding_type(resource)
    range_type = RangeType.Sampler if kind == BindingType.Sampler else RangeType[kind.label[:3]]
    return range_type, None if resource.upper_bound == LAST_REGISTER else resource.range_size


def own_problems(root: RootSignature) -> Iterator[Problem]:
    if unknown := int(root.flags) & ~sum(RootFlag):
        yield Problem(f"the root signature has the unknown flags {unknown:#x}", "Clear them.")
    for index, parameter in enumerate(root.parameters):
        if not parameter.visibility.is_known:
            yield _unknown(f"root parameter {index}", "visibility", parameter.visibility)
        if isinstance(parameter, DescriptorTable):
            yield from _table_problems(index, parameter)
    for supplier in root.suppliers:
        if supplier.space >= _FIRST_RESERVED_SPACE:
            message = f"{supplier.label} is in space {supplier.space:#x}, which is reserved for the system"
            yield Problem(message, f"Use a space below {_FIRST_RESERVED_SPACE:#x}.")
        if isinstance(supplier.source, StaticSampler):
            yield from _sampler_problems(supplier.label, supplier.source, root.version)
        elif isinstance(supplier.source, DescriptorRange | RootDescriptor) and supplier.source.flags:
            yield from _flag_problems(supplier, supplier.source.flags)
    yield from _overlaps(root)


def _unknown(label: str, setting: str, value: int) -> Problem:
    return Problem(f"{label} has the unknown {setting} {int(value)}", f"Give it a {setting} that Direct3D 12 defines.")


def _table_problems(index: int, table: DescriptorTable) -> Iterator[Problem]:
    if len({entry.type == RangeType.Sampler for entry in table.ranges}) > 1:
        message = f"root parameter {index} mixes samplers with other resources in one table"
        yield Problem(message, "Samplers live in a heap of their own: give them a separate table.")
    for position, (entry, offset) in enumerate(zip(table.ranges, table.offsets, strict=True)):
        label = f"range {position} of root parameter {index}"
        if not entry.type.is_known:
            yield _unknown(label, "type", entry.type)
        if entry.count == 0:
            yield Problem(f"{label} has no descriptors", "Remove it, or give it at least one.")
        if offset is None:
            yield Problem(f"{label} is appended to an unbounded range", "Give it an offset, or put that range last.")
        elif max(entry.register, offset) + (entry.count or 1) - 1 > LAST_REGISTER:
            start = f"register {entry.register} and table offset {offset}"
            yield Problem(f"{label} runs past 32 bits: {entry.count or 'unbounded'} from {start}", "Make it shorter.")


def _flag_problems(supplier: Supplier, flags: DescriptorFlag) -> Iterator[Problem]:
    allowed = sum(DescriptorFlag) if supplier.kind == "table" else int(_DATA_FLAGS)
    data_flags = flags & _DATA_FLAGS
    if extra := int(flags) & ~allowed:
        yield Problem(f"{supplier.label} cannot have the flags {DescriptorFlag(extra).label}", "Clear them.")
    elif data_flags and supplier.type == RangeType.Sampler:
        yield Problem(
            f"{supplier.label} holds samplers, but has {data_flags.label}", "Samplers have no data: clear it."
        )
    elif data_flags.bit_count() > 1:
        yield Problem(f"{supplier.label} has more than one data flag: {data_flags.label}", "Keep one of them.")
    elif DescriptorFlag.DATA_STATIC in flags and DescriptorFlag.DESCRIPTORS_VOLATILE in flags:
        message = f"{supplier.label} has both DESCRIPTORS_VOLATILE and DATA_STATIC"
        yield Problem(message, "Volatile descriptors allow DATA_STATIC_WHILE_SET_AT_EXECUTE at most.")


def _sampler_problems(label: str, sampler: StaticSampler, version: tuple[int, int]) -> Iterator[Problem]:
    settings = {
        "visibility": sampler.visibility,
        "filter": sampler.filter,
        "U address mode": sampler.address_u,
        "V address mode": sampler.address_v,
        "W address mode": sampler.address_w,
    }
    yield from (_unknown(label, name, value) for name, value in settings.items() if not value.is_known)
    if version < (1, 2) and sampler.filter.label.endswith("ANISOTROPIC_MIP_POINT"):
        yield Problem(f"{label} has the filter {sampler.filter.label}, which DXC does not know", "Use ANISOTROPIC.")
    if sampler.filter.label.startswith("COMPARISON") and not (sampler.comparison and sampler.comparison.is_known):
        message = f"{label} has a comparison filter, but its comparison function is {sampler.comparison.label}"
        yield Problem(message, "Set a comparison function, such as LESS_EQUAL.")
    if not _LEAST_BIAS <= sampler.mip_lod_bias <= _GREATEST_BIAS:
        yield Problem(f"{label} has a mip LOD bias of {sampler.mip_lod_bias:g}", "Keep it from -16 to 15.99.")
    if sampler.max_anisotropy > _GREATEST_ANISOTROPY:
        yield Problem(f"{label} has a maximum anisotropy of {sampler.max_anisotropy}", "Keep it from 0 to 16.")
    if math.isnan(sampler.min_lod) or math.isnan(sampler.max_lod):
        yield Problem(f"{label} has a LOD range from {sampler.min_lod:g} to {sampler.max_lod:g}", "Replace the NaN.")


def _overlaps(root: RootSignature) -> Iterator[Problem]:
    """One sweep up the registers, keeping for each visibility the entry that ends last."""
    open_entries: dict[tuple[RangeType, int], dict[Visibility, Supplier]] = defaultdict(dict)
    sound = (each for each in root.suppliers if each.type.is_known and each.visibility.is_known and each.count != 0)
    for supplier in sorted(sound, key=lambda each: each.register):
        earlier = open_entries[supplier.type, supplier.space]
        for other in earlier.values():
            pair = (supplier.visibility, other.visibility)
            if other.last_register >= supplier.register and (Visibility.ALL in pair or pair[0] == pair[1]):
                message = f"{describe_supplier(other)} and {describe_supplier(supplier)} overlap"
                yield Problem(
                    message, "Move one to other registers or another space, or show them to different stages."
                )
                break
        if supplier.last_register >= earlier.get(supplier.visibility, supplier).last_register:
            earlier[supplier.visibility] = supplier


def shader_problems(root: RootSignature, program: Program) -> Iterator[Problem]:
    # The linker binds a library's unbound resources later.
    resources = [each for each in program.resources if each.register is not None or not program.is_library]
    return supply_problems(root, program, resources, program.kind)


def supply_problems(
    root: RootSignature, program: Program, resources: Sequence[Resource], stage: ShaderKind
) -> Iterator[Problem]:
    """Why `root` does not give these resources of a program to one of its stages."""
    for resource in resources:
        yield from _resource_problems(root, program, resource, stage)
    visibility = VISIBILITY_OF_STAGE.get(stage_name(stage))
    if resources and visibility and (denial := denial_of(visibility)) in root.flags:
        message = f"the root signature has {denial.label}, but the shader uses {program.label_of(resources[0])}"
        yield Problem(message, "Remove the flag.")


def denial_of(visibility: Visibility) -> RootFlag:
    return RootFlag[f"DENY_{visibility.label}_SHADER_ROOT_ACCESS"]


def supplier_for(root: RootSignature, resource: Resource, stage: str | None) -> Supplier | None:
    range_type, count = binding_of(resource)
    return root.supplier_of(range_type.label, resource.space, resource.lower_bound, count, stage)


def _resource_problems(
    root: RootSignature, program: Program, resource: Resource, stage: ShaderKind
) -> Iterator[Problem]:
    kind = binding_type(resource)
    range_type, count = binding_of(resource)
    supplier = supplier_for(root, resource, stage_name(stage))
    name = program.name_of(resource)
    registers = _registers(range_type, resource.space, resource.lower_bound, count)
    what = f"the {range_type.label} {name} ({registers})" if name else f"the {range_type.label} at {registers}"
    if supplier is None:
        hint = _near_miss(root, stage, range_type, resource) or f"Add {_clause(range_type, resource, count)}."
        message = f"the root signature does not supply {what} to the {stage_title(stage)}"
        yield Problem(message, _GLOBALS_HINT + hint if name == "$Globals" else hint)
    elif supplier.kind == "descriptor" and kind in _NEEDS_A_TABLE:
        message = f"{what} {_NEEDS_A_TABLE[kind]}, but {supplier.label} supplies it as a root descriptor"
        reason = "A root descriptor is only an address, which is enough for a raw or structured buffer alone."
        yield Problem(message, f"{reason} Use {_clause(range_type, resource, count)}.")


def _near_miss(root: RootSignature, stage: ShaderKind, range_type: RangeType, resource: Resource) -> str:
    own = (Visibility.ALL, VISIBILITY_OF_STAGE.get(stage_name(stage), Visibility.ALL))
    for visibility in (*own, *Visibility):
        found = root.reaching_furthest(visibility, range_type, resource.space, resource.lower_bound)
        if found and found.last_register >= resource.lower_bound:
            if visibility in own:
                return f"Lengthen {describe_supplier(found)}: one entry must cover the whole array."
            return f"Change the visibility of {describe_supplier(found)}, which this stage cannot see."
    return ""


def _clause(range_type: RangeType, resource: Resource, count: int | None) -> str:
    """The entry that would supply a resource, in HLSL's root signature language."""
    arguments = f"{ResourceClass(range_type).register_letter}{resource.lower_bound}"
    arguments += f", numDescriptors = {count or 'unbounded'}" if count != 1 else ""
    arguments += f", space = {resource.space}" if resource.space else ""
    clause = f"{range_type.label}({arguments})"
    return f"`{clause}`" if range_type == RangeType.CBV and count == 1 else f"`DescriptorTable({clause})`"


def _registers(range_type: RangeType, space: int, first: int, count: int | None) -> str:
    letter = ResourceClass(range_type).register_letter
    last = " onwards" if count is None else f" to {letter}{first + count - 1}" if count > 1 else ""
    return f"{letter}{first}{last}, space {space}"


def describe_supplier(supplier: Supplier) -> str:
    registers = _registers(supplier.type, supplier.space, supplier.register, supplier.count)
    return f"{supplier.label} ({registers}, visibility {supplier.visibility.label})"
