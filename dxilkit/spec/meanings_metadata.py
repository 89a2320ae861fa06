"""What each operand of DXIL's metadata tuples means."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from dxilkit.spec import enums
from dxilkit.spec.flags import ShaderFlag, bit_names


class Slot(NamedTuple):
    """An operand is a number that `decode` may put in words, or a tuple of some `shape`."""

    name: str
    decode: Callable[[int], str] | None = None
    shape: "Shape | None" = None


@dataclass(frozen=True, eq=False)
class Shape:
    """A tuple has its `fixed` operands, then `repeated` ones in turn, or else pairs of one of `tags` and a value.

    With `variants`, the number in the last fixed operand picks the shape of the whole.
    """

    title: str
    fixed: tuple[Slot, ...] = ()
    repeated: tuple[Slot, ...] = ()
    tags: Mapping[int, Slot] = field(default_factory=dict)
    variants: Mapping[int, "Shape"] = field(default_factory=dict)


def _plain(*names: str) -> tuple[Slot, ...]:
    return tuple(map(Slot, names))


def _enum(name: str, kind: type[enums.OpenEnum] | type[enums.OpenFlag]) -> Slot:
    return Slot(name, lambda number: kind(number).label)


def _tuple(title: str, *slots: Slot | str) -> Slot:
    return Slot(title, shape=Shape(title, tuple(Slot(slot) if isinstance(slot, str) else slot for slot in slots)))


def _list(title: str, item: Slot) -> Slot:
    return Slot(title, shape=Shape(title, repeated=(item,)))


def _tagged(title: str, tags: Mapping[int, Slot]) -> Slot:
    return Slot(title, shape=Shape(title, tags=tags))


def _all_ones(name: str, meaning: str) -> Slot:
    return Slot(name, lambda number: meaning if number in (0xFF, 0xFFFFFFFF) else "")


def _mask(name: str) -> Slot:
    return Slot(name, lambda bits: "".join(letter for bit, letter in enumerate("xyzw") if bits >> bit & 1))


_COMPONENT_TYPE = _enum("component type", enums.ComponentType)
_INTERPOLATION = _enum("interpolation", enums.InterpolationMode)
_SEMANTIC_INDICES = _list("semantic indices", Slot("index"))
_THREAD_GROUP = _tuple("thread group size", "x", "y", "z")
_DOMAIN = _enum("domain", enums.TessellatorDomain)
_ROOT_SIGNATURE = _tuple("root signature", "serialized bytes")

_BINDING = (*_plain("id", "symbol", "name", "space"), _all_ones("register", "unbound"), _all_ones("count", "unbounded"))
_KIND = _enum("kind", enums.ResourceKind)
_VIEW_PROPERTIES = _tagged(
    "resource properties",
    {
        0: _enum("element type", enums.ComponentType),
        1: Slot("stride in bytes"),
        2: _enum("feedback type", enums.SamplerFeedbackType),
        3: Slot("has 64-bit atomics"),
        4: Slot("reordercoherent"),
    },
)
_UAV_FLAGS = _plain("globallycoherent", "has counter", "rasterizer ordered")
_CBUFFER_PROPERTIES = _tagged("cbuffer properties", {0: Slot("is tbuffer")})
_RESOURCES = _tuple(
    "resources",
    _list("SRVs", _tuple("SRV", *_BINDING, _KIND, "sample count", _VIEW_PROPERTIES)),
    _list("UAVs", _tuple("UAV", *_BINDING, _KIND, *_UAV_FLAGS, _VIEW_PROPERTIES)),
    _list("cbuffers", _tuple("cbuffer", *_BINDING, "size in bytes", _CBUFFER_PROPERTIES)),
    _list("samplers", _tuple("sampler", *_BINDING, _enum("mode", enums.SamplerKind), "properties")),
)

_ELEMENT = _tuple(
    "signature element",
    *("id", "semantic", _COMPONENT_TYPE, _enum("system value", enums.SemanticKind), _SEMANTIC_INDICES, _INTERPOLATION),
    *("rows", "columns", _all_ones("start row", "not packed"), _all_ones("start column", "not packed")),
    _tagged(
        "element properties",
        {0: Slot("stream"), 1: Slot("symbol"), 2: _mask("dynamically indexed components"), 3: _mask("used components")},
    ),
)
_SIGNATURES = _tuple(
    "signatures", *(_list(name, _ELEMENT) for name in ("inputs", "outputs", "patch constants or primitive outputs"))
)

_NODE_ID = _tuple("node id", "name", "array index")
_GRID_FIELD = _tuple("SV_DispatchGrid field", "offset", _COMPONENT_TYPE, "components")
_NODE_PORT = _tagged(
    "node input or output",
    {
        0: _NODE_ID,
        1: _enum("kind and flags", enums.NodeIOFlags),
        2: _tagged("record type", {0: Slot("size in bytes"), 1: _GRID_FIELD, 2: Slot("alignment")}),
        3: Slot("most records"),
        4: Slot("shares its budget with output"),
        5: _all_ones("array size", "unbounded"),
        6: Slot("allows sparse nodes"),
    },
)
_ENTRY_PROPERTIES = {
    0: Slot("shader flags", lambda bits: " | ".join(bit_names(ShaderFlag, bits))),
    1: _tuple(
        "geometry shader state",
        *(_enum("input primitive", enums.InputPrimitive), "most vertices", "stream mask"),
        *(_enum("output topology", enums.PrimitiveTopology), "instances"),
    ),
    2: _tuple("domain shader state", _DOMAIN, "input control points"),
    3: _tuple(
        "hull shader state",
        *("patch constant function", "input control points", "output control points", _DOMAIN),
        _enum("partitioning", enums.TessellatorPartitioning),
        *(_enum("output primitive", enums.TessellatorOutputPrimitive), "largest tessellation factor"),
    ),
    4: _THREAD_GROUP,
    5: _tuple("automatic binding space", "space"),
    6: Slot("payload size in bytes"),
    7: Slot("attribute size in bytes"),
    8: _enum("stage", enums.ShaderKind),
    9: _tuple(
        "mesh shader state",
        *(_THREAD_GROUP, "most vertices", "most primitives"),
        *(_enum("topology", enums.MeshOutputTopology), "payload size in bytes"),
    ),
    10: _tuple("amplification shader state", _THREAD_GROUP, "payload size in bytes"),
    11: _tuple("wave size", "lanes"),
    12: _ROOT_SIGNATURE,
    13: _enum("launch", enums.NodeLaunchType),
    14: Slot("is program entry"),
    15: _NODE_ID,
    16: _all_ones("local root table index", "none"),
    17: _NODE_ID._replace(name="shares the input of"),
    18: _tuple("dispatch grid", "x", "y", "z"),
    19: Slot("deepest recursion"),
    20: _list("node inputs", _NODE_PORT),
    21: _list("node outputs", _NODE_PORT),
    22: _tuple("largest dispatch grid", "x", "y", "z"),
    23: _tuple("wave size range", "minimum", "maximum", "preferred"),
    24: Slot("groupshared limit in bytes"),
}
_ENTRY = _tuple("entry point", "function", "name", _SIGNATURES, _RESOURCES, _tagged("properties", _ENTRY_PROPERTIES))

_FIELD_TAGS = {
    0: Slot("snorm"),
    1: Slot("unorm"),
    2: _tuple("matrix shape", "rows", "columns", _enum("orientation", enums.MatrixOrientation)),
    3: Slot("offset in bytes"),
    4: Slot("semantic"),
    5: _INTERPOLATION,
    6: Slot("name"),
    7: _COMPONENT_TYPE,
    8: Slot("precise"),
    9: Slot("marked as used"),
    10: Slot("resource properties"),
    12: Slot("width in bits"),
    13: Slot("vector size"),
}
_FIELD = _tagged("field", {**_FIELD_TAGS, 11: _list("bitfields", _tagged("bitfield", _FIELD_TAGS))})
_TEMPLATE_ARGUMENT = _tagged("template argument", {0: Slot("type"), 1: Slot("number")})
STRUCT_EXTRAS = _tagged("struct properties", {0: _list("template arguments", _TEMPLATE_ARGUMENT)})
STRUCT = Shape("struct layout", (Slot("size in bytes"),), (_FIELD,))
_PARAMETER = _tuple("parameter", _enum("qualifier", enums.ParameterQualifier), _FIELD, _SEMANTIC_INDICES)
_FUNCTION = Slot("parameters", shape=Shape("parameters", (_PARAMETER._replace(name="result"),), (_PARAMETER,)))
_ANNOTATED = (Slot("describes", lambda number: "functions" if number else "structs"),)
_TYPE_ANNOTATIONS = Shape(
    "type annotations",
    _ANNOTATED,
    variants={
        0: Shape("struct annotations", _ANNOTATED, (Slot("struct"), Slot("layout", shape=STRUCT))),
        1: Shape("function annotations", _ANNOTATED, (Slot("function"), _FUNCTION)),
    },
)


def _payload_access(bits: int) -> str:
    stages = enumerate(("caller", "closesthit", "miss", "anyhit"))
    accesses = ((stage, ("", "read", "write", "read and write")[bits >> 4 * at & 3]) for at, stage in stages)
    return ", ".join(f"{stage} may {access}" for stage, access in accesses if access)


_PAYLOAD_FIELDS = _list("payload fields", _tagged("payload field", {0: Slot("access", _payload_access)}))
_SUBOBJECT = (Slot("name"), _enum("kind", enums.SubobjectKind))
_SUBOBJECT_FIELDS = {
    0: (_enum("flags", enums.StateObjectFlags),),
    1: (_ROOT_SIGNATURE, Slot("text")),
    2: (_ROOT_SIGNATURE, Slot("text")),
    8: (Slot("subobject"), _list("exports", Slot("export"))),
    9: _plain("largest payload", "largest attributes"),
    10: _plain("deepest recursion"),
    11: (_enum("type", enums.HitGroupType), *_plain("intersection", "any hit", "closest hit")),
    12: (Slot("deepest recursion"), _enum("flags", enums.RaytracingPipelineFlags)),
}

# The shape of each tuple that named metadata lists.
NAMED = {
    "llvm.ident": Shape("compiler", _plain("name and version")),
    "llvm.module.flags": Shape("module flag", _plain("behaviour when linking", "key", "value")),
    "dx.version": Shape("DXIL version", _plain("major", "minor")),
    "dx.valver": Shape("validator version", _plain("major", "minor")),
    "dx.shaderModel": Shape("shader model", _plain("stage", "major", "minor")),
    "dx.entryPoints": _ENTRY.shape,
    "dx.resources": _RESOURCES.shape,
    "dx.typeAnnotations": _TYPE_ANNOTATIONS,
    "dx.dxrPayloadAnnotations": Shape("payload annotations", _plain("tag"), (Slot("struct"), _PAYLOAD_FIELDS)),
    "dx.viewIdState": Shape("which outputs depend on which inputs, and on the view", _plain("counts and masks")),
    "dx.rootSignature": _ROOT_SIGNATURE.shape,
    "dx.subobjects": Shape(
        "subobject",
        _SUBOBJECT,
        variants={kind: Shape("subobject", _SUBOBJECT + rest) for kind, rest in _SUBOBJECT_FIELDS.items()},
    ),
    "dx.counters": Shape("instruction statistics", repeated=_plain("counter", "count")),
    "dx.intermediateOptions": Shape("options for the compiler's own passes", _plain("tag", "flags")),
    "dx.source.contents": Shape("source file", _plain("name", "text")),
    "dx.source.defines": Shape("macro definitions", repeated=_plain("definition")),
    "dx.source.mainFileName": Shape("main source file", _plain("name")),
    "dx.source.args": Shape("compiler arguments", repeated=_plain("argument")),
}
# The shape of an instruction's attachment of each kind.
ATTACHED = {
    "dx.controlflow.hints": Shape(
        "control flow hints", _plain("itself", "label"), (_enum("hint", enums.ControlFlowHint),)
    ),
    "dx.precise": Shape("precise marker", _plain("is precise")),
    "dx.nonuniform": Shape("non-uniform index marker", _plain("is non-uniform")),
    "llvm.loop": Shape("loop hints", _plain("itself"), (_tuple("loop hint", "name", "value"),)),
    "range": Shape("possible values", repeated=_plain("from", "up to but not")),
    "tbaa": Shape("type-based alias tag", _plain("base type", "accessed type", "offset")),
}
