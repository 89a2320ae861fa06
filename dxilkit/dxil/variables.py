"""The HLSL variables that a debug build says its values are."""

from math import prod

from dxilkit.common.limits import MAX_NESTING_DEPTH
from dxilkit.dxil.code import Code
from dxilkit.ir.intrinsics import is_debug_call
from dxilkit.ir.metadata import DINode, MDTuple, MDValue, MetadataOperand
from dxilkit.ir.values import Constant, Value

_BIT_PIECE = 0x9D


def variable_names(code: Code) -> dict[Value, list[str]]:
    """Such as `light.colour.x`, in the order of the listing. An `alloca` has the name of what it holds."""
    names: dict[Value, dict[str, None]] = {}
    for call in filter(is_debug_call, code.index.by_opcode.get("call", ())):
        match [operand.metadata for operand in call.operands if isinstance(operand, MetadataOperand)]:
            case [MDValue(value=value), DINode() as variable, DINode() as expression] if not isinstance(
                value, Constant
            ):
                names.setdefault(value, {})[_name(variable, expression)] = None
    return {value: list(filter(None, found)) for value, found in names.items()}


def _name(variable: DINode, expression: DINode) -> str:
    name = variable.fields.get("name")
    if not isinstance(name, str):
        return ""
    match expression.fields.get("elements"):
        case (int(operator), int(offset), int(size)) if operator == _BIT_PIECE:
            return name + _path(variable.fields.get("type"), offset, size)
    return name


def _path(type_: object, offset: int, size: int) -> str:
    """To the member that is those bits of a type."""
    path = ""
    for _ in range(MAX_NESTING_DEPTH):
        if not isinstance(type_, DINode) or 0 < _number(type_, "size") <= size:
            break
        listed = type_.fields.get("elements")
        parts = [each for each in listed.operands if isinstance(each, DINode)] if isinstance(listed, MDTuple) else []
        counts = [max(_number(part, "count"), 1) for part in parts if part.kind == "DISubrange"]
        if counts:
            stride = max(_number(type_, "size") // prod(counts), 1)
            if size > stride:
                break
            element, offset = divmod(offset, stride)
            path += "".join(f"[{element // prod(counts[axis + 1 :]) % count}]" for axis, count in enumerate(counts))
        elif parts:
            type_ = next(
                (part for part in parts if 0 <= offset - _number(part, "offset") < _number(part, "size")), None
            )
            if type_ is None:
                break
            offset -= _number(type_, "offset")
            path += f".{type_.fields['name']}" if type_.fields.get("name") else ""
        type_ = type_.fields.get("baseType")
    return path


def _number(node: DINode, field: str) -> int:
    number = node.fields.get(field)
    return number if isinstance(number, int) else 0
