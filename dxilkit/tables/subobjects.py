"""A library's subobjects, one row for each."""

import pandas as pd

from dxilkit.dxil.model_annotations import Subobject
from dxilkit.dxil.subobjects import subobjects_of
from dxilkit.loading.content import Content
from dxilkit.spec.enums import RaytracingPipelineFlags, StateObjectFlags, SubobjectKind
from dxilkit.tables.frame import OPTIONAL_INTEGER, TEXT, from_rows

_FIELDS = {
    "flags": TEXT,
    **dict.fromkeys(("max_payload_size", "max_attribute_size", "max_recursion_depth"), OPTIONAL_INTEGER),
    **dict.fromkeys(("hit_group_type", "any_hit", "closest_hit", "intersection", "subobject", "exports"), TEXT),
}


def subobjects_table(content: Content) -> pd.DataFrame:
    subobjects = subobjects_of(content.container, content.runtime_code.program) if content.has_code else []
    rows = [(each.name, each.kind.label, *map(subobject_fields(each).get, _FIELDS)) for each in subobjects]
    return from_rows({"name": TEXT, "kind": TEXT, **_FIELDS}, rows)


def subobject_fields(each: Subobject) -> dict[str, str | int]:
    """Those that its kind has and that are set. A root signature has a table of its own."""
    fields: dict[str, str | int] = {}
    match each.kind:
        case SubobjectKind.StateObjectConfig:
            fields = {"flags": StateObjectFlags(each.flags).label if each.flags else ""}
        case SubobjectKind.SubobjectToExportsAssociation:
            fields = {"subobject": each.associated_subobject, "exports": ", ".join(each.exports)}
        case SubobjectKind.RaytracingShaderConfig:
            fields = {"max_payload_size": each.max_payload_size, "max_attribute_size": each.max_attribute_size}
        case SubobjectKind.RaytracingPipelineConfig | SubobjectKind.RaytracingPipelineConfig1:
            flags = RaytracingPipelineFlags(each.flags).label if each.flags else ""
            fields = {"max_recursion_depth": each.max_recursion_depth, "flags": flags}
        case SubobjectKind.HitGroup:
            fields = {
                "hit_group_type": each.hit_group_type.label,
                "any_hit": each.any_hit,
                "closest_hit": each.closest_hit,
                "intersection": each.intersection,
            }
    return {name: value for name, value in fields.items() if value != ""}
