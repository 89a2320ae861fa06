"""The four lists of resources."""

from collections.abc import Iterator

from dxilkit.dxil.metadata.fields import Fields
from dxilkit.dxil.model_resources import Resource
from dxilkit.ir.values import ConstantExpr
from dxilkit.spec.enums import ComponentType, ResourceClass, ResourceKind, SamplerFeedbackType, SamplerKind
from dxilkit.spec.tags import CBufferTag, ResourceTag

_RECORD_LENGTHS = {ResourceClass.SRV: 9, ResourceClass.UAV: 11, ResourceClass.CBV: 8, ResourceClass.Sampler: 8}


def read_resources(lists: Fields, unwrap_casts: bool) -> Iterator[Resource]:
    """A malformed record keeps its place, with what could be read, since code refers to resources by position."""
    for resource_class, length in _RECORD_LENGTHS.items():
        records = []
        with lists.reading.surviving():
            found = lists.optional(resource_class, f"{resource_class.label} list")
            records = found.operands if found else []
        for index, record in enumerate(records):
            resource = Resource(resource_class, index)
            with lists.reading.surviving():
                fields = Fields(lists.reading, record, f"{resource_class.label} record {index}", length)
                _read_binding(fields, resource, unwrap_casts)
                _read_details(fields, resource)
            yield resource


def _read_binding(fields: Fields, resource: Resource, unwrap_casts: bool) -> None:
    resource.node = fields.node
    resource.id = fields.integer(0, "id")
    resource.space = fields.integer(3, "space")
    resource.lower_bound = fields.integer(4, "first register")
    resource.range_size = fields.integer(5, "range size")
    resource.name = fields.text(2, "name")
    symbol = fields.value(1, "symbol")
    resource.hlsl_type = symbol.type
    if unwrap_casts and isinstance(symbol, ConstantExpr) and symbol.opcode == "bitcast":
        symbol = symbol.operands[0]
    resource.symbol = symbol


def _read_details(fields: Fields, resource: Resource) -> None:
    match resource.resource_class:
        case ResourceClass.SRV:
            resource.kind = ResourceKind(fields.integer(6, "kind"))
            resource.sample_count = fields.integer(7, "sample count")
            _read_view_properties(fields.optional(8, "properties"), resource)
        case ResourceClass.UAV:
            resource.kind = ResourceKind(fields.integer(6, "kind"))
            resource.is_globally_coherent = fields.flag(7, "globallycoherent flag")
            resource.has_counter = fields.flag(8, "counter flag")
            resource.is_rasterizer_ordered = fields.flag(9, "rasterizer ordered flag")
            _read_view_properties(fields.optional(10, "properties"), resource)
        case ResourceClass.CBV:
            resource.kind = ResourceKind.CBuffer
            resource.size = fields.integer(6, "size")
            _read_cbuffer_properties(fields.optional(7, "properties"), resource)
        case _:
            resource.kind = ResourceKind.Sampler
            resource.sampler_kind = SamplerKind(fields.integer(6, "sampler mode"))


def _read_view_properties(properties: Fields | None, resource: Resource) -> None:
    resource.stride = 1 if resource.kind == ResourceKind.RawBuffer else 4
    if properties is None:
        return
    is_uav = resource.resource_class == ResourceClass.UAV
    for tag, at in properties.tagged():
        match tag:
            case ResourceTag.ELEMENT_TYPE:
                resource.element_type = ComponentType(properties.integer(at, "element type"))
            case ResourceTag.STRIDE:
                resource.stride = properties.integer(at, "stride")
            case ResourceTag.FEEDBACK_TYPE if is_uav:
                resource.feedback_type = SamplerFeedbackType(properties.integer(at, "feedback type", 8))
            case ResourceTag.ATOMIC64 if is_uav:
                resource.has_atomic64 = properties.flag(at, "64-bit atomics flag")
            case ResourceTag.REORDER_COHERENT if is_uav:
                resource.is_reorder_coherent = properties.flag(at, "reordercoherent flag")
            case _:
                properties.note_unknown(tag)


def _read_cbuffer_properties(properties: Fields | None, resource: Resource) -> None:
    if properties is None:
        return
    for tag, at in properties.tagged():
        if tag != CBufferTag.IS_TBUFFER:
            properties.note_unknown(tag)
        elif properties.flag(at, "tbuffer flag"):
            resource.kind = ResourceKind.TBuffer
