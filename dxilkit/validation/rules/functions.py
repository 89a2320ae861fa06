"""The parameters, results and attributes of functions."""

import re

from dxilkit.dxil.demangle import demangle
from dxilkit.dxil.model_entries import Entry
from dxilkit.ir.module import Function
from dxilkit.ir.types import VOID, ArrayType, PointerType, StructType, Type, pointee_or_self
from dxilkit.spec.enums import ShaderKind
from dxilkit.validation.context import Context
from dxilkit.validation.declared import entries
from dxilkit.validation.rule import Needs, Rule, check, rule
from dxilkit.validation.rules.metadata import USED
from dxilkit.validation.subjects import shader_functions

RETURN_VOID = rule(
    "Decl.ShaderReturnVoid",
    summary="An entry point or patch constant function returns void.",
    why="Results leave a shader through its signature or its payload. No caller is there to take a returned value.",
    fix="Return void, and write the results with storeOutput or through the payload.",
)
EXTRA_ARGUMENTS = rule(
    "Decl.ExtraArgs",
    summary="A ray tracing shader has no parameters beyond those of its stage.",
    why="The runtime passes a fixed list: a payload, and for hit shaders the attributes too.",
    fix="Remove the parameter, and pass the value in the payload or in a resource.",
)
MISSING_ARGUMENT = rule(
    "Decl.ShaderMissingArg",
    summary="A ray tracing shader has every parameter that its stage is given.",
    why="The runtime always passes them, and takes their sizes from the declaration.",
    fix="Declare the parameter, even if the shader does not use it.",
)
PAYLOAD_STRUCT = rule(
    "Decl.PayloadStruct",
    summary="A ray payload is a struct.",
    why="Caller and shader must agree on the payload's layout, and DXIL describes layouts only for structs.",
    fix="Wrap the payload in a struct.",
)
ATTRIBUTES_STRUCT = rule(
    "Decl.AttrStruct",
    summary="A hit shader's attributes are a struct.",
    why="They are copied as one block from the intersection shader or the built-in triangle test.",
    fix="Use BuiltInTriangleIntersectionAttributes, or the struct that the intersection shader reports.",
)
PARAMETER_STRUCT = rule(
    "Decl.ParamStruct",
    summary="A callable shader's parameter is a struct.",
    why="CallShader copies it in and out as one block.",
    fix="Wrap the parameter in a struct.",
)
FLATTEN_PARAMETERS = rule(
    "Decl.FnFlattenParam",
    summary="Outside a library, no function takes a struct.",
    why="A finished shader holds values in scalar registers, so the compiler must have split every struct.",
    fix="Pass the members one by one, or let the function be inlined.",
)
RESOURCE_IN_SIGNATURE = rule(
    "Decl.ResourceInFnSig",
    summary="No function takes or returns a resource, a handle or another built-in object.",
    why="A driver must see which binding each access uses, and cannot follow one across a call.",
    fix="Let the function be inlined: remove export and [noinline]. Or have it use the global resource itself.",
)
FUNCTION_ATTRIBUTE = rule(
    "Decl.FnAttribute",
    summary="Outside a library, the only string attributes are fp32-denorm-mode and waveops-include-helper-lanes.",
    why="A driver would ignore any other, so the behaviour that it asks for would not happen.",
    fix="Remove the attribute. fp32-denorm-mode may be any, preserve or ftz.",
)

_PAYLOAD, _ATTRIBUTES = ("payload", PAYLOAD_STRUCT), ("attributes", ATTRIBUTES_STRUCT)
RAY_PARAMETERS: dict[ShaderKind, tuple[tuple[str, Rule], ...]] = {
    ShaderKind.AnyHit: (_PAYLOAD, _ATTRIBUTES),
    ShaderKind.ClosestHit: (_PAYLOAD, _ATTRIBUTES),
    ShaderKind.Miss: (_PAYLOAD,),
    ShaderKind.Callable: (("parameter", PARAMETER_STRUCT),),
}
_OBJECT_NAME = re.compile(
    r"""dx\.types\. | (?:class\.)?(?:struct\.)? (?:
        (?: Sampler(?:Comparison)?State | RaytracingAccelerationStructure | EmptyNode(?:Input|Output|OutputArray)
          | (?:RasterizerOrdered)?(?:RW)?ByteAddressBuffer ) \Z
      | (?: (?:Append|Consume)StructuredBuffer | (?:Constant|Texture)Buffer | FeedbackTexture2D(?:Array)?
          | (?:RasterizerOrdered)?(?:RW)? (?: (?:Structured)?Buffer | Texture(?:3D|(?:1D|2D|2DMS|Cube)(?:Array)?) )
          | (?:Point|Line|Triangle)Stream | NodeOutput(?:Array)? | (?:Group|Thread)NodeOutputRecords
          | (?:RW)? (?: (?:Dispatch|Thread)NodeInputRecord | GroupNodeInputRecords ) ) < (?!.*_slice_type\Z) )""",
    re.VERBOSE,
)


@check(RETURN_VOID, over=shader_functions, needs=Needs.METADATA)
def shader_result(ctx: Context, function: Function) -> None:
    if function.value_type.returns is not VOID:
        ctx.report(RETURN_VOID, f"'{demangle(function.name)}' returns {function.value_type.returns}", at=function)


@check(
    EXTRA_ARGUMENTS,
    MISSING_ARGUMENT,
    PAYLOAD_STRUCT,
    ATTRIBUTES_STRUCT,
    PARAMETER_STRUCT,
    over=entries(*RAY_PARAMETERS),
    needs=Needs.METADATA,
)
def ray_parameters(ctx: Context, entry: Entry) -> None:
    function, wanted = entry.function, RAY_PARAMETERS[entry.kind]
    if function is None or function.is_declaration:
        return
    found = function.value_type.parameters
    for type_, (role, broken) in zip(found, wanted, strict=False):
        if not isinstance(pointee_or_self(type_), StructType):
            ctx.report(broken, f"{entry.title} takes its {role} as {type_}, which is not a struct", at=function)
    if len(found) > len(wanted):
        message = f"{entry.title} has {len(found)} parameters, but is given only its {' and '.join(dict(wanted))}"
        ctx.report(EXTRA_ARGUMENTS, message, at=function)
    elif len(found) < len(wanted):
        missing = " and ".join(dict(wanted[len(found) :]))
        ctx.report(MISSING_ARGUMENT, f"{entry.title} does not take its {missing}", at=function)


@check(
    FLATTEN_PARAMETERS, over=lambda ctx: [] if ctx.program.is_library else ctx.module.definitions, needs=Needs.METADATA
)
def no_struct_parameters(ctx: Context, function: Function) -> None:
    for position, type_ in enumerate(function.value_type.parameters):
        inner = pointee_or_self(type_)
        while isinstance(inner, ArrayType):
            inner = inner.element
        if isinstance(inner, StructType):
            message = f"parameter {position} of '{demangle(function.name)}' has the type {type_}"
            ctx.report(FLATTEN_PARAMETERS, message, at=function)


def _own_functions(ctx: Context) -> list[Function]:
    """All but DXIL's operations and LLVM's intrinsics."""
    return ctx.shared(_find_own_functions)


def _find_own_functions(ctx: Context) -> list[Function]:
    return [function for function in ctx.module.functions if not (function.is_declaration and _is_built_in(function))]


def _is_built_in(function: Function) -> bool:
    name = function.name
    return name.startswith("llvm.") or (name.startswith("dx.op.") and bool(function.value_type.parameters))


def _objects_held(ctx: Context) -> dict[Type, StructType]:
    """For each type in a function's signature that holds a built-in object, one such object."""
    types = list(dict.fromkeys(type_ for function in _own_functions(ctx) for type_ in function.value_type.children))
    holders: dict[Type, list[Type]] = {type_: [] for type_ in types}
    for type_ in types:
        for child in type_.children if isinstance(type_, PointerType | ArrayType | StructType) else ():
            if child not in holders:
                types.append(child)
            holders.setdefault(child, []).append(type_)
    held: dict[Type, StructType] = {
        type_: type_ for type_ in types if isinstance(type_, StructType) and _OBJECT_NAME.match(type_.name)
    }
    pending = list(held)
    for type_ in pending:
        for holder in holders[type_]:
            if holder not in held:
                held[holder] = held[type_]
                pending.append(holder)
    return held


@check(RESOURCE_IN_SIGNATURE, over=_own_functions, needs=Needs.METADATA)
def no_objects_in_signature(ctx: Context, function: Function) -> None:
    held = ctx.shared(_objects_held)
    for position, type_ in enumerate(function.value_type.children):
        if type_ in held:
            place = f"parameter {position - 1}" if position else "the result"
            message = f"{place} of '{demangle(function.name)}' holds a {held[type_]}"
            ctx.report(RESOURCE_IN_SIGNATURE, message, at=function)


@check(FUNCTION_ATTRIBUTE, over=lambda ctx: [] if ctx.program.is_library else _own_functions(ctx), needs=Needs.METADATA)
def string_attributes(ctx: Context, function: Function) -> None:
    for name, value, is_string in function.attributes.function:
        is_denorm_mode = name == "fp32-denorm-mode" and value in ("any", "preserve", "ftz")
        if is_string and not is_denorm_mode and name != "waveops-include-helper-lanes":
            message = f"""'{demangle(function.name)}' has the attribute "{name}"="{value or ""}\""""
            ctx.report(FUNCTION_ATTRIBUTE, message, at=function)


@check(USED, over=_own_functions, needs=Needs.METADATA)
def no_attachments(ctx: Context, function: Function) -> None:
    for kind in function.metadata:
        ctx.report(USED, f"function '{demangle(function.name)}' has a !{kind} attachment", at=function)
