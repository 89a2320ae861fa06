"""The two words that describe a resource to the code, and the binding that `createHandleFromBinding` names."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from dxilkit.dxil.model_resources import Resource
from dxilkit.ir.types import ArrayType, StructType, Type, VectorType
from dxilkit.ir.values import ConstantAggregate, ConstantInt, Value, Zero
from dxilkit.spec.enums import ComponentType, ResourceClass, ResourceKind, SamplerKind

_UAV, _RASTERIZER_ORDERED, _GLOBALLY_COHERENT, _COMPARISON_OR_COUNTER, _REORDER_COHERENT = (
    1 << bit for bit in range(12, 17)
)
# A typed element has at most four components, so counting stops soon after that.
_MAX_ELEMENT_PARTS = 64


@dataclass(frozen=True)
class ResourceProperties:
    """`basic` holds the kind and flags. What `detail` holds depends on the kind."""

    basic: int
    detail: int

    @cached_property
    def kind(self) -> ResourceKind:
        return ResourceKind(self.basic & 0xFF)

    @cached_property
    def resource_class(self) -> ResourceClass:
        by_kind = {
            ResourceKind.Invalid: ResourceClass.Invalid,
            ResourceKind.CBuffer: ResourceClass.CBV,
            ResourceKind.Sampler: ResourceClass.Sampler,
        }
        return by_kind.get(self.kind, ResourceClass.UAV if self.is_uav else ResourceClass.SRV)

    @cached_property
    def element_type(self) -> ComponentType:
        """`Invalid` unless the resource is typed."""
        return ComponentType(self.detail & 0xFF) if self.kind.is_typed else ComponentType.Invalid

    @property
    def component_count(self) -> int:
        return self.detail >> 8 & 0xFF if self.kind.is_typed else 0

    @property
    def stride(self) -> int:
        return self.detail if self.kind == ResourceKind.StructuredBuffer else 0

    @cached_property
    def cbuffer_size(self) -> int:
        return self.detail if self.kind in (ResourceKind.CBuffer, ResourceKind.TBuffer) else 0

    @property
    def is_uav(self) -> bool:
        return bool(self.basic & _UAV)

    @property
    def is_rasterizer_ordered(self) -> bool:
        return bool(self.basic & _RASTERIZER_ORDERED)

    @property
    def is_globally_coherent(self) -> bool:
        return bool(self.basic & _GLOBALLY_COHERENT)

    @property
    def is_reorder_coherent(self) -> bool:
        return bool(self.basic & _REORDER_COHERENT)

    @property
    def is_comparison_sampler(self) -> bool:
        return self.kind == ResourceKind.Sampler and bool(self.basic & _COMPARISON_OR_COUNTER)

    @property
    def has_counter(self) -> bool:
        return self.kind != ResourceKind.Sampler and bool(self.basic & _COMPARISON_OR_COUNTER)

    @cached_property
    def description(self) -> str:
        """Close to HLSL: `RWTexture2D<float4>`, `StructuredBuffer<stride=16>`, `SamplerComparisonState`."""
        if self.kind == ResourceKind.Sampler:
            return "SamplerComparisonState" if self.is_comparison_sampler else "SamplerState"
        text = "resource of no kind" if self.kind == ResourceKind.Invalid else kind_name(self.kind)
        if self.is_uav and not self.kind.is_feedback:
            text = ("RasterizerOrdered" if self.is_rasterizer_ordered else "RW") + text
        if self.kind.is_typed:
            text += f"<{self.element_type.hlsl_name()}{self.component_count if self.component_count > 1 else ''}>"
        elif self.kind == ResourceKind.StructuredBuffer:
            text += f"<stride={self.stride}{', counter' if self.has_counter else ''}>"
        coherence = "globallycoherent " * self.is_globally_coherent + "reordercoherent " * self.is_reorder_coherent
        return coherence + text


_HLSL_KINDS = {
    ResourceKind.TypedBuffer: "Buffer",
    ResourceKind.RawBuffer: "ByteAddressBuffer",
    ResourceKind.CBuffer: "cbuffer",
    ResourceKind.TBuffer: "tbuffer",
    ResourceKind.RTAccelerationStructure: "RaytracingAccelerationStructure",
}


def kind_name(kind: ResourceKind) -> str:
    """As HLSL calls its read-only form."""
    return _HLSL_KINDS.get(kind, kind.label)


# Shared, so that what is derived from the words is worked out once.
_properties = lru_cache(maxsize=1024)(ResourceProperties)


class Binding(NamedTuple):
    lower_bound: int
    upper_bound: int
    space: int
    resource_class: int


def _constant_words(value: Value, count: int) -> list[int] | None:
    if isinstance(value, Zero):
        return [0] * count
    if not isinstance(value, ConstantAggregate):
        return None
    words = [operand.value for operand in value.operands if isinstance(operand, ConstantInt)]
    return words if len(words) == len(value.operands) == count else None


def binding_of_constant(value: Value) -> Binding | None:
    words = _constant_words(value, 4)
    return Binding(*words) if words else None


def binding_of_resource(resource: Resource) -> Binding:
    return Binding(resource.lower_bound, resource.upper_bound, resource.space, resource.resource_class)


def properties_of_constant(value: Value) -> ResourceProperties | None:
    """From `annotateHandle`'s second operand."""
    words = _constant_words(value, 2)
    return _properties(*words) if words else None


def properties_of_resource(resource: Resource) -> ResourceProperties:
    """What `annotateHandle` would say of this resource."""
    basic = resource.kind & 0xFF
    if resource.resource_class == ResourceClass.CBV:
        return _properties(basic or int(ResourceKind.CBuffer), resource.size)
    if resource.resource_class == ResourceClass.Sampler:
        basic = int(ResourceKind.Invalid if resource.sampler_kind == SamplerKind.Invalid else ResourceKind.Sampler)
        return _properties(basic | _COMPARISON_OR_COUNTER * (resource.sampler_kind == SamplerKind.Comparison), 0)
    if resource.resource_class == ResourceClass.UAV:
        basic |= (
            _UAV
            | _RASTERIZER_ORDERED * resource.is_rasterizer_ordered
            | _GLOBALLY_COHERENT * resource.is_globally_coherent
            | _COMPARISON_OR_COUNTER * resource.has_counter
            | _REORDER_COHERENT * resource.is_reorder_coherent
        )
    return _properties(basic, _detail(resource))


def _detail(resource: Resource) -> int:
    if resource.kind.is_typed:
        declared = resource.declared_type
        count = _component_count(declared.members[0]) if isinstance(declared, StructType) and declared.members else 0
        return resource.element_type & 0xFF | (count & 0xFF) << 8 | (resource.sample_count & 0xFF) << 16
    if resource.kind.is_feedback:
        return int(resource.feedback_type)
    return resource.stride if resource.kind == ResourceKind.StructuredBuffer else 0


def _component_count(element: Type) -> int:
    total, pending = 0, [(element, 1)]
    for _ in range(_MAX_ELEMENT_PARTS):
        if not pending:
            break
        type_, times = pending.pop()
        if isinstance(type_, ArrayType | VectorType):
            pending.append((type_.element, times * type_.count))
        elif isinstance(type_, StructType):
            pending += [(member, times) for member in type_.members[:_MAX_ELEMENT_PARTS]]
        else:
            total += times
    return total
