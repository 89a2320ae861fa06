"""Inputs, outputs and system values, and what the geometry, mesh and amplification stages do with theirs."""

from dxilkit.cbuffer.model import Array, Kind
from dxilkit.decompiler.graph import bits, forms
from dxilkit.decompiler.graph.forms import Motion
from dxilkit.decompiler.graph.nodes import Node
from dxilkit.decompiler.graph.numeric import InexpressibleError, numeric
from dxilkit.decompiler.lifting.addresses import Address
from dxilkit.decompiler.lifting.pointers import place_of
from dxilkit.decompiler.lifting.state import Handler, Lifted, Use
from dxilkit.decompiler.writing.words import modifiers
from dxilkit.ir import types as ir
from dxilkit.spec.enums import TessellatorDomain

# The parameter's name and semantic, and how many components it has.
_SYSTEM_VALUES = {
    "ThreadId": ("id", "SV_DispatchThreadID", 3),
    "GroupId": ("groupId", "SV_GroupID", 3),
    "ThreadIdInGroup": ("localId", "SV_GroupThreadID", 3),
    "FlattenedThreadIdInGroup": ("localIndex", "SV_GroupIndex", 1),
    "SampleIndex": ("sampleIndex", "SV_SampleIndex", 1),
    "Coverage": ("coverage", "SV_Coverage", 1),
    "InnerCoverage": ("innerCoverage", "SV_InnerCoverage", 1),
    "GSInstanceID": ("instanceId", "SV_GSInstanceID", 1),
    "DomainLocation": ("location", "SV_DomainLocation", 2),
    "OutputControlPointID": ("pointId", "SV_OutputControlPointID", 1),
    "PrimitiveID": ("primitiveId", "SV_PrimitiveID", 1),
    "ViewID": ("viewId", "SV_ViewID", 1),
    "StartVertexLocation": ("startVertex", "SV_StartVertexLocation", 1),
    "StartInstanceLocation": ("startInstance", "SV_StartInstanceLocation", 1),
}
# The roles of the ports that an operation may mean, and the operand that picks a vertex or a primitive.
_ACCESSES = {
    "LoadInput": (("input",), "gsVertexAxis"),
    "LoadOutputControlPoint": (("points", "input"), "index"),
    "LoadPatchConstant": (("constants",), ""),
    "StoreOutput": (("output", "stream0", "stream1", "stream2", "stream3"), ""),
    "StorePatchConstant": (("constants",), ""),
    "StoreVertexOutput": (("vertices",), "vertexIndex"),
    "StorePrimitiveOutput": (("primitives",), "primitiveIndex"),
}
_EVALUATIONS = {
    "EvalSnapped": "EvaluateAttributeSnapped",
    "EvalSampleIndex": "EvaluateAttributeAtSample",
    "EvalCentroid": "EvaluateAttributeCentroid",
    "AttributeAtVertex": "GetAttributeAtVertex",
}


def _system_value(use: Use) -> Lifted:
    head = use.state.head
    name, semantic, width = _SYSTEM_VALUES[use.name]
    if head.entry is None:
        raise InexpressibleError("only an entry point can read a system value")
    width += use.name == "DomainLocation" and head.entry.domain.domain == TessellatorDomain.Tri
    kind = Kind.INT if use.name == "StartVertexLocation" else use.kind
    value = use.state.parameter(head.system_value(name, numeric(kind, width), semantic))
    return use.builder.lane(value, use.constant("component")) if width > 1 else value


def _row(use: Use, roles: tuple[str, ...], vertex: str = "") -> Node:
    """The vector that the first two operands pick."""
    builder, state = use.builder, use.state
    element, row = (state.scalar(each) for each in use.call.operands[1:3])
    role = next(
        (each for each in roles if each in state.head.ports and element.data in state.head.ports[each].members), None
    )
    if role is None:
        raise InexpressibleError("its signature has no such element")
    port = state.head.ports[role]
    if port.is_local:
        path = state.locals[role]
    else:
        parameter = state.head.objects[role]
        path = builder.name(port.name, parameter.type, is_place=role in ("vertices", "primitives"))
        if parameter.type is not port.type and vertex:
            path = builder.index(path, use[vertex], port.type)
    if member := port.members[element.data]:
        path = builder.member(path, member)
    return builder.index(path, row) if isinstance(path.type, Array) else path


def _component(use: Use, row: Node) -> Node:
    column = use.state.scalar(use.call.operands[3])
    return use.builder.index(row, column) if row.width > 1 else row


def _access(use: Use) -> Lifted:
    path = _component(use, _row(use, *_ACCESSES[use.name]))
    if use.name.startswith("Load"):
        return bits.resized(use.builder, use.builder.value_of(path), use.kind)
    if use.has("value"):
        use.builder.store(path, bits.resized(use.builder, use["value"], path.kind))
    return None


def _evaluate(use: Use) -> Lifted:
    row = _row(use, ("input",))
    rest = [use.state.scalar(each) for each in use.call.operands[4:]]
    value = use.make(forms.function(_EVALUATIONS[use.name]), row.type, row, *([use.builder.pack(rest)] if rest else []))
    return bits.resized(use.builder, _component(use, value), use.kind)


def _emit(use: Use) -> None:
    role = f"stream{use.constant('streamId')}"
    stream = use.state.object(role)
    if "Emit" in use.name:
        use.make(forms.method("Append", Motion.EFFECT), None, stream, use.state.locals[role])
    if "Cut" in use.name:
        use.make(forms.method("RestartStrip", Motion.EFFECT), None, stream)


def _emit_indices(use: Use) -> None:
    parameter = use.state.head.objects.get("indices")
    if parameter is None:
        raise InexpressibleError("the entry point has no primitives")
    place = use.builder.index(use.state.parameter(parameter._replace(is_place=True)), use["PrimitiveIndex"])
    use.builder.store(place, use.vector("VertexIndex", place.width))


def _mesh_payload(use: Use) -> Lifted:
    type_ = use.state.declarations.type_of(ir.pointee_or_self(use.call.type))
    return Address(use.state.parameter(use.state.head.add("payload", "payload", type_, modifiers("in payload"))))


def _dispatch_mesh(use: Use) -> None:
    counts = [use[name] for name in use.named("threadGroupCount")]
    use.make(forms.function("DispatchMesh", Motion.EFFECT), None, *counts, place_of(use.state, use.value("payload")))


OPERATIONS: dict[str, Handler] = {
    **dict.fromkeys(_SYSTEM_VALUES, _system_value),
    **dict.fromkeys(_ACCESSES, _access),
    **dict.fromkeys(_EVALUATIONS, _evaluate),
    **dict.fromkeys(("EmitStream", "CutStream", "EmitThenCutStream"), _emit),
    "EmitIndices": _emit_indices,
    "GetMeshPayload": _mesh_payload,
    "DispatchMesh": _dispatch_mesh,
}
