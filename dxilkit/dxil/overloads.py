"""The name and type that a `dx.op.*` function must have to carry an operation."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from dxilkit.ir import types
from dxilkit.ir.names import quote_name
from dxilkit.ir.types import FunctionType, PointerType, StructType, Type, VectorType
from dxilkit.spec.operations import OVERLOAD_NAMES, Operation, Overloads

HANDLE_TYPE = "dx.types.Handle"
MATRIX_TYPE_PREFIX = "dx.types.LinAlgMatrix"

_LETTERS: dict[Type, str] = {
    types.HALF: "h", types.FLOAT: "f", types.DOUBLE: "d",
    types.I1: "1", types.I8: "8", types.I16: "w", types.I32: "i", types.I64: "l",
}  # fmt: skip
_SCALARS = {letter: type_ for type_, letter in _LETTERS.items()}
_FIXED_TYPES = {
    "v": "void", "h": "half", "f": "float", "d": "double", "pf32": "float*", "int2": "<2 x i32>",
    "i1": "i1", "i8": "i8", "u8": "i8", "i16": "i16", "i32": "i32", "u32": "i32", "i64": "i64",
    "res": f"%{HANDLE_TYPE}", "resproperty": "%dx.types.ResourceProperties", "resbind": "%dx.types.ResBind",
    "dims": "%dx.types.Dimensions", "SamplePos": "%dx.types.SamplePos", "i32c": "%dx.types.i32c",
    "twoi32": "%dx.types.twoi32", "fouri32": "%dx.types.fouri32", "splitdouble": "%dx.types.splitdouble",
    "nodehandle": "%dx.types.NodeHandle", "noderecordhandle": "%dx.types.NodeRecordHandle",
    "nodeproperty": "%dx.types.NodeInfo", "noderecordproperty": "%dx.types.NodeRecordInfo",
    "hit_object": "%dx.types.HitObject",
}  # fmt: skip
_PLAIN_RESULT_STRUCTS = frozenset(
    f"dx.types.{name}"
    for name in ("i32c", "twoi32", "fouri32", "fouri16", "Dimensions", "Handle", "SamplePos", "splitdouble")
)


class Declaration(NamedTuple):
    """`type` is spelled as in a listing."""

    name: str
    type: str


def overload_types(operation: Operation, function_type: FunctionType) -> tuple[Type, ...] | None:
    """The overloaded types that a function of this type would stand for, or None if it has no such types."""
    children = function_type.children
    found: dict[int, Type] = {}
    for position, code, number in _overloaded_places(operation):
        is_open = number not in found and position < len(children)
        if is_open and (inner := _overload_within(code, children[position])):
            found[number] = inner
    if not found and len(operation.overloads) == 1:
        only = _SCALARS.get(operation.overloads[0].scalars)
        return None if only is None else (only,)
    return tuple(map(found.__getitem__, sorted(found))) if len(found) == len(operation.overloads) else None


@cache
def _overloaded_places(operation: Operation) -> list[tuple[int, str, int]]:
    """Each with its type's code, and which of the overloaded types that is. The result is place 0."""
    codes = [operation.returns, *(operand.type for operand in operation.operands)]
    return [(position, code, _overload_number(code)) for position, code in enumerate(codes) if code.startswith("$")]


def _overload_number(code: str) -> int:
    return int(code[-1]) if code.startswith("$x") else 0


def _overload_within(code: str, type_: Type) -> Type | None:
    if code in ("$r", "$cb", "$vec4", "$vec9", "$x_gs1"):
        return type_.children[0] if type_.children else None
    return type_ if code in ("$o", "$udt", "$obj", "$x0", "$x1", "$x2", "$x3") else None


def is_legal_overload(operation: Operation, overloads: Sequence[Type]) -> bool:
    return all(map(_is_allowed, operation.overloads, overloads))


def _is_allowed(allowed: Overloads, type_: Type) -> bool:
    if isinstance(type_, VectorType):
        return _letter(type_.element) in allowed.vector_elements
    return _letter(type_) in allowed.scalars


def _letter(type_: Type) -> str:
    """A question mark for a type that no operation is overloaded on."""
    if isinstance(type_, PointerType) and type_.pointee is not None:
        return "u" if isinstance(type_.pointee, StructType) else _LETTERS.get(type_.pointee, "?")
    if isinstance(type_, StructType):
        return "o" if type_.name else "?"
    return _LETTERS.get(type_, "?")


def describe_overloads(operation: Operation) -> str:
    """Such as `f16, f32, vectors of f16, f32`, with a semicolon between overloaded types."""

    def names(letters: str) -> str:
        return ", ".join(OVERLOAD_NAMES[letter] for letter in letters)

    return "; ".join(
        ", ".join(filter(None, (names(scalars), vectors and f"vectors of {names(vectors)}")))
        for scalars, vectors in operation.overloads
    )


def type_suffix(type_: Type) -> str:
    """How an overload is written in a name: `f32`, `v4f32`, `struct.Payload`."""
    if isinstance(type_, VectorType):
        return f"v{type_.count}{type_suffix(type_.element)}"
    if isinstance(type_, PointerType) and type_.pointee is not None:
        type_ = type_.pointee
    if isinstance(type_, StructType):
        return "m" + type_.name.removeprefix(MATRIX_TYPE_PREFIX) if is_matrix_type(type_) else type_.name
    return OVERLOAD_NAMES[_LETTERS[type_]] if type_ in _LETTERS else str(type_)


def expected_declaration(operation: Operation, overloads: Sequence[Type], has_native_16bit: bool) -> Declaration:
    # A struct belongs to one module, which a cache would keep alive.
    is_scalar = all(map(_LETTERS.__contains__, overloads))
    return (_scalar_declaration if is_scalar else _declaration)(operation, tuple(overloads), has_native_16bit)


def _declaration(operation: Operation, overloads: Sequence[Type], has_native_16bit: bool) -> Declaration:
    returns = _spell(operation.returns, overloads, has_native_16bit)
    parameters = ", ".join(_spell(operand.type, overloads, has_native_16bit) for operand in operation.operands)
    return Declaration(".".join([operation.function_name, *map(type_suffix, overloads)]), f"{returns} ({parameters})")


_scalar_declaration = lru_cache(1024)(_declaration)


def _spell(code: str, overloads: Sequence[Type], has_native_16bit: bool) -> str:
    if code in _FIXED_TYPES:
        return _FIXED_TYPES[code]
    type_ = overloads[_overload_number(code)]
    match code:
        case "$o_i1" | "$o_i32":
            return f"<{type_.count} x {code[3:]}>" if isinstance(type_, VectorType) else code[3:]
        case "$r":
            return f"%{quote_name(_resource_result_name(type_))}"
        case "$cb":
            return f"%{quote_name(_cbuffer_row_name(type_, has_native_16bit))}"
        case "$vec4":
            return f"%dx.types.four{type_}"
        case "$vec9":
            return f"<9 x {type_}>"
        case "$elt":
            return str(types.scalar_of(type_))
        case "$x_gs1":
            return f"{type_} addrspace(3)*"
    return str(type_)


def _resource_result_name(element: Type) -> str:
    return f"dx.types.ResRet.{type_suffix(element)}"


def _cbuffer_row_name(element: Type, has_native_16bit: bool) -> str:
    holds_eight = has_native_16bit and element in (types.HALF, types.I16)
    return f"dx.types.CBufRet.{type_suffix(element)}{'.8' if holds_eight else ''}"


def is_handle_type(type_: Type) -> bool:
    return isinstance(type_, StructType) and type_.name == HANDLE_TYPE


def is_matrix_type(type_: Type) -> bool:
    """Whether this is one of the opaque matrices that the linear algebra operations take."""
    return isinstance(type_, StructType) and type_.name.startswith(MATRIX_TYPE_PREFIX)


def is_resource_result(type_: Type) -> bool:
    """Whether this is what a load or a sample returns: its values, then a status."""
    if not isinstance(type_, StructType) or not type_.members:
        return False
    first = type_.members[0]
    return type_.name == _resource_result_name(first) and len(type_.members) == (5 if first in _LETTERS else 2)


def is_result_struct(type_: Type, has_native_16bit: bool) -> bool:
    """Whether this is one of the structs that operations return."""
    if not isinstance(type_, StructType):
        return False
    if type_.name in _PLAIN_RESULT_STRUCTS or is_resource_result(type_):
        return True
    return len(type_.members) in (2, 4, 8) and type_.name == _cbuffer_row_name(type_.members[0], has_native_16bit)
