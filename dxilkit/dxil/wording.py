"""Short spellings that tables and views share."""

from dxilkit.dxil.model import Program
from dxilkit.dxil.model_resources import Resource
from dxilkit.dxil.resource_properties import kind_name
from dxilkit.spec.enums import ComponentType, ResourceClass, ResourceKind, SamplerKind


def mask_letters(mask: int) -> str:
    return "".join(letter for bit, letter in enumerate("xyzw") if mask >> bit & 1)


def scalar_name(component_type: ComponentType, min_precision: bool) -> str | None:
    return None if component_type == ComponentType.Invalid else component_type.hlsl_name(min_precision)


def resource_element(program: Program, resource: Resource) -> str | None:
    # DXC records an element type for these two, although they have none.
    if resource.kind in (ResourceKind.RTAccelerationStructure, ResourceKind.TBuffer):
        return None
    return scalar_name(resource.element_type, program.uses_min_precision)


def resource_kind(resource: Resource) -> str:
    if resource.resource_class == ResourceClass.Sampler:
        return "SamplerComparisonState" if resource.sampler_kind == SamplerKind.Comparison else "SamplerState"
    name = kind_name(resource.kind)
    writes = resource.resource_class == ResourceClass.UAV and "Feedback" not in resource.kind.label
    return ("RasterizerOrdered" if resource.is_rasterizer_ordered else "RW" if writes else "") + name


def resource_details(program: Program, resource: Resource) -> list[str]:
    details = [
        resource_element(program, resource),
        f"stride {resource.stride}" if resource.kind == ResourceKind.StructuredBuffer else None,
        f"{resource.size:,} bytes" if resource.resource_class == ResourceClass.CBV else None,
        "counter" if resource.has_counter else None,
        "globally coherent" if resource.is_globally_coherent else None,
    ]
    return [detail for detail in details if detail]
