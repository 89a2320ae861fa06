"""Ray tracing, ray queries and hit objects. Their operands are HLSL's arguments in order, so one rule spells most."""

from dxilkit.cbuffer.model import Opaque, Type
from dxilkit.decompiler.graph import forms
from dxilkit.decompiler.graph.forms import Form, Motion
from dxilkit.decompiler.graph.nodes import Node
from dxilkit.decompiler.graph.numeric import InexpressibleError, matrix, numeric
from dxilkit.decompiler.lifting.intrinsics import motion_of
from dxilkit.decompiler.lifting.pointers import place_of
from dxilkit.decompiler.lifting.state import Handler, Lifted, Use
from dxilkit.spec.operations import operations_by_name

HIT_OBJECT = Opaque("dx::HitObject")
_RAY = Opaque("RayDesc")
_RAY_FLAGS = tuple(
    f"RAY_FLAG_{name}"
    for name in (
        "FORCE_OPAQUE", "FORCE_NON_OPAQUE", "ACCEPT_FIRST_HIT_AND_END_SEARCH", "SKIP_CLOSEST_HIT_SHADER",
        "CULL_BACK_FACING_TRIANGLES", "CULL_FRONT_FACING_TRIANGLES", "CULL_OPAQUE", "CULL_NON_OPAQUE",
        "SKIP_TRIANGLES", "SKIP_PROCEDURAL_PRIMITIVES", "FORCE_OMM_2_STATE",
    )
)  # fmt: skip
_FUNCTIONS = (
    "InstanceID", "InstanceIndex", "HitKind", "RayFlags", "DispatchRaysIndex", "DispatchRaysDimensions",
    "WorldRayOrigin", "WorldRayDirection", "ObjectRayOrigin", "ObjectRayDirection", "ObjectToWorld", "WorldToObject",
    "RayTMin", "RayTCurrent", "TraceRay", "ReportHit", "CallShader", "PrimitiveIndex", "GeometryIndex",
    "MaybeReorderThread",
)  # fmt: skip
_RENAMED = {
    "ObjectToWorld": "ObjectToWorld3x4",
    "WorldToObject": "WorldToObject3x4",
    "MaybeReorderThread": "dx::MaybeReorderThread",
    "HitObject_FromRayQueryWithAttrs": "dx::HitObject::FromRayQuery",
    **{
        f"HitObject_{name}": f"dx::HitObject::{name}"
        for name in ("TraceRay", "FromRayQuery", "MakeMiss", "MakeNop", "Invoke")
    },
}
_COMPONENTS = ("row", "col", "component")


def _form(use: Use) -> Form:
    owner, _, name = use.name.rpartition("_")
    motion = motion_of(use)
    if use.name in _RENAMED or not owner:
        return forms.function(_RENAMED.get(use.name, name), motion)
    is_getter = owner == "HitObject" and not name.startswith(("Is", "Set", "Load"))
    return forms.method("Get" * is_getter + name, motion)


def _arguments(use: Use) -> list[Node]:
    args: list[Node] = []
    # The eight numbers of a ray.
    ray: list[Node] = []
    for operand, value in zip(use.operation.operands[1:], use.call.operands[1:], strict=True):
        if operand.name.lower() == "origin_x" or 0 < len(ray) < 8:
            ray.append(use[operand.name])
            if len(ray) == 8:
                parts = use.builder.pack(ray[:3]), ray[3], use.builder.pack(ray[4:7]), ray[7]
                args.append(use.builder.fresh(forms.INITIALIZER, _RAY, parts))
                args[-1].hint = "ray"
        elif operand.enum == "RayFlag":
            args.append(use.flags(operand.name, _RAY_FLAGS))
        elif operand.type == "$udt":
            args.append(place_of(use.state, value))
        elif operand.name not in _COMPONENTS:
            args.append(use.state.node(value))
    if use.name.startswith("RayQuery_") and args[0].width:
        raise InexpressibleError("which ray query it works on is not known")
    return args


def _call(use: Use) -> Lifted:
    positions, returns = use.operation.positions, use.operation.returns
    type_: Type | None = None if returns == "v" else HIT_OBJECT if returns == "hit_object" else numeric(use.kind)
    if "row" in positions:
        whole = use.make(_form(use), matrix(use.kind, 3, 4), *_arguments(use))
        if use["row"].number is None or use["col"].number is None:
            return use.builder.index(use.builder.index(whole, use["row"]), use["col"])
        return use.builder.lane(whole, 4 * use.constant("row") + use.constant("col"))
    component = next((name for name in _COMPONENTS if name in positions), None)
    if component:
        type_ = numeric(use.kind, 2 if "Barycentrics" in use.name else 3)
    node = use.make(_form(use), type_, *_arguments(use))
    return use.builder.index(node, use[component]) if component else node


def _allocate(use: Use) -> Lifted:
    flags = use.constant("constRayFlags")
    named = [name for bit, name in enumerate(_RAY_FLAGS) if flags >> bit & 1]
    text = " | ".join(named) if named and not flags >> len(_RAY_FLAGS) else str(flags or "RAY_FLAG_NONE")
    more = f", {use.constant('constRayQueryFlags')}" if use.name.endswith("2") else ""
    return use.builder.local(Opaque(f"RayQuery<{text}{more}>"), "query")


def _set_table_index(use: Use) -> Lifted:
    """The operation gives a changed copy, where HLSL changes the object."""
    copy = use.builder.output_argument(HIT_OBJECT, "hit")
    use.builder.store(copy, use.state.node(use.value("hitObject")))
    return use.builder.result_in(
        copy, use.make(forms.method("SetShaderTableIndex", Motion.EFFECT), None, copy, use["shaderTableIndex"])
    )


def _attributes(use: Use) -> Lifted:
    return use.make(forms.method("GetAttributes", Motion.EFFECT), None, *_arguments(use))


OPERATIONS: dict[str, Handler] = {
    **dict.fromkeys(_FUNCTIONS, _call),
    **{
        name: _call
        for name, operation in operations_by_name().items()
        if name.startswith(("RayQuery_", "HitObject_")) and operation.min_model <= (6, 9)
    },
    "AllocateRayQuery": _allocate,
    "AllocateRayQuery2": _allocate,
    "HitObject_SetShaderTableIndex": _set_table_index,
    "HitObject_Attributes": _attributes,
}
