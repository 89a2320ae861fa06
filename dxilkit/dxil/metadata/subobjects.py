"""`dx.subobjects`, which a compiler moves into the RDAT part when it builds a container."""

from dxilkit.dxil.metadata.entries import read_root_signature
from dxilkit.dxil.metadata.fields import Fields, MetadataError
from dxilkit.dxil.model_annotations import Subobject
from dxilkit.spec.enums import HitGroupType, RaytracingPipelineFlags, StateObjectFlags, SubobjectKind


def read_subobject(fields: Fields) -> Subobject:
    subobject = Subobject(fields.text(0, "name"), SubobjectKind(fields.integer(1, "kind")))
    fields.what = f"subobject '{subobject.name}'"
    match subobject.kind:
        case SubobjectKind.StateObjectConfig:
            subobject.flags = _flags(fields, 2, sum(StateObjectFlags))
        case SubobjectKind.GlobalRootSignature | SubobjectKind.LocalRootSignature:
            subobject.root_signature = read_root_signature(fields.child(2, "root signature", 1))
            if len(subobject.root_signature) % 4:
                message = f"the root signature of {fields.what} is not a whole number of 32-bit words"
                raise MetadataError(message, fields.node)
            subobject.root_signature_text = fields.text(3, "root signature text")
        case SubobjectKind.SubobjectToExportsAssociation:
            subobject.associated_subobject = fields.text(2, "associated subobject")
            exports = fields.child(3, "export list")
            subobject.exports = tuple(exports.text(each, "export") for each in range(len(exports)))
        case SubobjectKind.RaytracingShaderConfig:
            subobject.max_payload_size = fields.integer(2, "maximum payload size")
            subobject.max_attribute_size = fields.integer(3, "maximum attribute size")
        case SubobjectKind.RaytracingPipelineConfig:
            subobject.max_recursion_depth = fields.integer(2, "maximum recursion depth")
        case SubobjectKind.RaytracingPipelineConfig1:
            subobject.max_recursion_depth = fields.integer(2, "maximum recursion depth")
            subobject.flags = _flags(fields, 3, sum(RaytracingPipelineFlags))
        case SubobjectKind.HitGroup:
            subobject.hit_group_type = HitGroupType(fields.integer(2, "hit group type"))
            subobject.intersection = fields.text(3, "intersection shader")
            subobject.any_hit = fields.text(4, "any hit shader")
            subobject.closest_hit = fields.text(5, "closest hit shader")
        case _:
            raise fields.wrong(1, "kind", "0 to 2 or 8 to 12")
    return subobject


def _flags(fields: Fields, position: int, known: int) -> int:
    flags = fields.integer(position, "flags")
    if flags & ~known:
        raise fields.wrong(position, "flags", f"within {known:#x}")
    return flags
