"""What each operand of DXIL's metadata tuples means."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from dxilkit.spec import enums
from dxilkit.spec.flags import ShaderFlag, bit_names
from dxilkit.spec.tags import (
    AnnotationsTag,
    CBufferTag,
    ElementTag,
    EntryTag,
    FieldTag,
    NodePortTag,
    NodeRecordTag,
    PayloadFieldTag,
    ResourceTag,
    StructTag,
    TemplateArgumentTag,
)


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
        ResourceTag.ELEMENT_TYPE: _enum("element type", enums.ComponentType),
        ResourceTag.STRIDE: Slot("stride in bytes"),
        ResourceTag.FEEDBACK_TYPE: _enum("feedback type", enums.SamplerFeedbackType),
        ResourceTag.ATOMIC64: Slot("has 64-bit atomics"),
        ResourceTag.REORDER_COHERENT: Slot("reordercoherent"),
    },
)
_UAV_FLAGS = _plain("globallycoherent", "has counter", "rasterizer ordered")
_CBUFFER_PROPERTIES = _tagged("cbuffer properties", {CBufferTag.IS_TBUFFER: Slot("is tbuffer")})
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
        {
            ElementTag.STREAM: Slot("stream"),
            ElementTag.SYMBOL: Slot("symbol"),
            ElementTag.DYNAMIC_MASK: _mask("dynamically indexed components"),
            ElementTag.USED_MASK: _mask("used components"),
        },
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
        NodePortTag.OUTPUT_ID: _NODE_ID,
        NodePortTag.FLAGS: _enum("kind and flags", enums.NodeIOFlags),
        NodePortTag.RECORD_TYPE: _tagged(
            "record type",
            {
                NodeRecordTag.SIZE: Slot("size in bytes"),
                NodeRecordTag.DISPATCH_GRID: _GRID_FIELD,
                NodeRecordTag.ALIGNMENT: Slot("alignment"),
            },
        ),
        NodePortTag.MAX_RECORDS: Slot("most records"),
        NodePortTag.MAX_RECORDS_SHARED_WITH: Slot("shares its budget with output"),
        NodePortTag.ARRAY_SIZE: _all_ones("array size", "unbounded"),
        NodePortTag.ALLOWS_SPARSE_NODES: Slot("allows sparse nodes"),
    },
)
_ENTRY_PROPERTIES: dict[int, Slot] = {
    EntryTag.FLAGS: Slot("shader flags", lambda bits: " | ".join(bit_names(ShaderFlag, bits))),
    EntryTag.GEOMETRY: _tuple(
        "geometry shader state",
        *(_enum("input primitive", enums.InputPrimitive), "most vertices", "stream mask"),
        *(_enum("output topology", enums.PrimitiveTopology), "instances"),
    ),
    EntryTag.DOMAIN: _tuple("domain shader state", _DOMAIN, "input control points"),
    EntryTag.HULL: _tuple(
        "hull shader state",
        *("patch constant function", "input control points", "output control points", _DOMAIN),
        _enum("partitioning", enums.TessellatorPartitioning),
        *(_enum("output primitive", enums.TessellatorOutputPrimitive), "largest tessellation factor"),
    ),
    EntryTag.THREAD_GROUP: _THREAD_GROUP,
    EntryTag.AUTO_BINDING_SPACE: _tuple("automatic binding space", "space"),
    EntryTag.RAY_PAYLOAD_SIZE: Slot("payload size in bytes"),
    EntryTag.RAY_ATTRIBUTE_SIZE: Slot("attribute size in bytes"),
    EntryTag.SHADER_KIND: _enum("stage", enums.ShaderKind),
    EntryTag.MESH: _tuple(
        "mesh shader state",
        *(_THREAD_GROUP, "most vertices", "most primitives"),
        *(_enum("topology", enums.MeshOutputTopology), "payload size in bytes"),
    ),
    EntryTag.AMPLIFICATION: _tuple("amplification shader state", _THREAD_GROUP, "payload size in bytes"),
    EntryTag.WAVE_SIZE: _tuple("wave size", "lanes"),
    EntryTag.ROOT_SIGNATURE: _ROOT_SIGNATURE,
    EntryTag.NODE_LAUNCH: _enum("launch", enums.NodeLaunchType),
    EntryTag.NODE_IS_PROGRAM_ENTRY: Slot("is program entry"),
    EntryTag.NODE_ID: _NODE_ID,
    EntryTag.NODE_LOCAL_ROOT_TABLE_INDEX: _all_ones("local root table index", "none"),
    EntryTag.NODE_SHARES_INPUT_OF: _NODE_ID._replace(name="shares the input of"),
    EntryTag.NODE_DISPATCH_GRID: _tuple("dispatch grid", "x", "y", "z"),
    EntryTag.NODE_MAX_RECURSION_DEPTH: Slot("deepest recursion"),
    EntryTag.NODE_INPUTS: _list("node inputs", _NODE_PORT),
    EntryTag.NODE_OUTPUTS: _list("node outputs", _NODE_PORT),
    EntryTag.NODE_MAX_DISPATCH_GRID: _tuple("largest dispatch grid", "x", "y", "z"),
    EntryTag.WAVE_SIZE_RANGE: _tuple("wave size range", "minimum", "maximum", "preferred"),
    EntryTag.GROUP_SHARED_LIMIT: Slot("groupshared limit in bytes"),
}
_ENTRY = _tuple("entry point", "function", "name", _SIGNATURES, _RESOURCES, _tagged("properties", _ENTRY_PROPERTIES))

_FIELD_TAGS: dict[int, Slot] = {
    FieldTag.SNORM: Slot("snorm"),
    FieldTag.UNORM: Slot("unorm"),
    FieldTag.MATRIX: _tuple("matrix shape", "rows", "columns", _enum("orientation", enums.MatrixOrientation)),
    FieldTag.OFFSET: Slot("offset in bytes"),
    FieldTag.SEMANTIC: Slot("semantic"),
    FieldTag.INTERPOLATION: _INTERPOLATION,
    FieldTag.NAME: Slot("name"),
    FieldTag.COMPONENT_TYPE: _COMPONENT_TYPE,
    FieldTag.PRECISE: Slot("precise"),
    FieldTag.USED: Slot("marked as used"),
    FieldTag.RESOURCE_PROPERTIES: Slot("resource properties"),
    FieldTag.BIT_WIDTH: Slot("width in bits"),
    FieldTag.VECTOR_SIZE: Slot("vector size"),
}
_FIELD = _tagged("field", {**_FIELD_TAGS, FieldTag.BITFIELDS: _list("bitfields", _tagged("bitfield", _FIELD_TAGS))})
_TEMPLATE_ARGUMENT = _tagged(
    "template argument", {TemplateArgumentTag.TYPE: Slot("type"), TemplateArgumentTag.NUMBER: Slot("number")}
)
STRUCT_EXTRAS = _tagged(
    "struct properties", {StructTag.TEMPLATE_ARGUMENTS: _list("template arguments", _TEMPLATE_ARGUMENT)}
)
STRUCT = Shape("struct layout", (Slot("size in bytes"),), (_FIELD,))
_PARAMETER = _tuple("parameter", _enum("qualifier", enums.ParameterQualifier), _FIELD, _SEMANTIC_INDICES)
_FUNCTION = Slot("parameters", shape=Shape("parameters", (_PARAMETER._replace(name="result"),), (_PARAMETER,)))
_ANNOTATED = (Slot("describes", lambda number: "functions" if number else "structs"),)
_TYPE_ANNOTATIONS = Shape(
    "type annotations",
    _ANNOTATED,
    variants={
        AnnotationsTag.STRUCTS: Shape("struct annotations", _ANNOTATED, (Slot("struct"), Slot("layout", shape=STRUCT))),
        AnnotationsTag.FUNCTIONS: Shape("function annotations", _ANNOTATED, (Slot("function"), _FUNCTION)),
    },
)


def _payload_access(bits: int) -> str:
    stages = enumerate(("caller", "closesthit", "miss", "anyhit"))
    accesses = ((stage, ("", "read", "write", "read and write")[bits >> 4 * at & 3]) for at, stage in stages)
    return ", ".join(f"{stage} may {access}" for stage, access in accesses if access)


_PAYLOAD_FIELDS = _list(
    "payload fields", _tagged("payload field", {PayloadFieldTag.ACCESS: Slot("access", _payload_access)})
)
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
