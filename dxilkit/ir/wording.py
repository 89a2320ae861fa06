"""How a fault's message refers to types and values."""

from dxilkit.ir.instructions import Instruction
from dxilkit.ir.module import GlobalValue
from dxilkit.ir.names import quote_name
from dxilkit.ir.types import Type
from dxilkit.ir.values import Argument, ConstantFloat, ConstantInt, InvalidValue, Poison, Undef, Value

_LONGEST = 200


def brief(item: Type | str) -> str:
    text = str(item)
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}..."


def symbol(value: GlobalValue) -> str:
    return f"@{brief(quote_name(value.name))}" if value.name else "an unnamed global"


def describe(value: Value) -> str:
    """The value's type, and enough to find the value in a listing."""
    type_ = brief(value.type)
    match value:
        case ConstantInt():
            return f"{type_} {value.signed if value.type.bits > 1 else value.value}"
        case ConstantFloat():
            return f"{type_} {value.value:g}"
        case Undef():
            return f"{type_} {'poison' if isinstance(value, Poison) else 'undef'}"
        case GlobalValue():
            return f"{type_} {symbol(value)}"
        case Instruction() | Argument() if value.name:
            return f"{type_} %{brief(quote_name(value.name))}"
        case Instruction():
            return f"{type_} (the {value.opcode} at instruction {value.index})"
        case Argument():
            return f"{type_} (parameter {value.index})"
        case InvalidValue():
            return f"{type_} {value.text}"
    return type_
