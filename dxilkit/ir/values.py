"""Values that are not instructions, functions or globals: mostly constants."""

from struct import Struct

from dxilkit.ir.types import DOUBLE, FLOAT, HALF, IntType, Type


class Value:
    __slots__ = ("type",)

    def __init__(self, type_: Type) -> None:
        self.type = type_


class InvalidValue(Value):
    """What a damaged file has in place of a value; `text` is how the listing shows it."""

    __slots__ = ("text",)

    def __init__(self, type_: Type, text: str) -> None:
        self.type = type_
        self.text = text


class Argument(Value):
    __slots__ = ("index", "name")

    def __init__(self, type_: Type, index: int, name: str = "") -> None:
        self.type = type_
        self.index = index
        self.name = name


class InlineAsm(Value):
    __slots__ = ("constraints", "flags", "text")

    def __init__(self, type_: Type, text: str, constraints: str, flags: tuple[str, ...] = ()) -> None:
        self.type = type_
        self.text = text
        self.constraints = constraints
        self.flags = flags


class Constant(Value):
    __slots__ = ()


class ConstantInt(Constant):
    """`value` is zero-extended, as DXIL's ids, masks and enums want it; a listing shows `signed`."""

    __slots__ = ("value",)
    type: IntType

    def __init__(self, type_: IntType, value: int) -> None:
        self.type = type_
        self.value = value & ((1 << type_.bits) - 1)

    @property
    def signed(self) -> int:
        bits = self.type.bits
        return self.value - (1 << bits) if self.value >> (bits - 1) else self.value


FLOAT_FORMATS: dict[Type, Struct] = {HALF: Struct("<e"), FLOAT: Struct("<f"), DOUBLE: Struct("<d")}


class ConstantFloat(Constant):
    """Holds the bit pattern in its own type's format, so that NaN payloads survive."""

    __slots__ = ("bits",)

    def __init__(self, type_: Type, bits: int) -> None:
        self.type = type_
        self.bits = bits

    @property
    def value(self) -> float:
        """NaN for the formats that DXIL does not have."""
        layout = FLOAT_FORMATS.get(self.type)
        if layout is None:
            return float("nan")
        number: float = layout.unpack((self.bits % (1 << 8 * layout.size)).to_bytes(layout.size, "little"))[0]
        return number


class Undef(Constant):
    __slots__ = ()


class Poison(Undef):
    """Newer LLVM only."""

    __slots__ = ()


class Zero(Constant):
    """`null` or `zeroinitializer`. A scalar zero is always a ConstantInt or a ConstantFloat."""

    __slots__ = ()


class ConstantAggregate(Constant):
    """A struct, an array (`c"..."` strings too) or a vector."""

    __slots__ = ("operands",)

    def __init__(self, type_: Type, operands: list[Value]) -> None:
        self.type = type_
        self.operands = operands


class ConstantExpr(Constant):
    """An instruction on constants. The fields mean what they do in `instructions`."""

    __slots__ = ("flags", "indices", "opcode", "operands", "predicate", "source_type")

    def __init__(
        self,
        type_: Type,
        opcode: str,
        operands: list[Value],
        flags: tuple[str, ...] = (),
        *,
        source_type: Type | None = None,
        predicate: str = "",
        indices: tuple[int, ...] = (),
    ) -> None:
        self.type = type_
        self.opcode = opcode
        self.operands = operands
        self.flags = flags
        self.source_type = source_type
        self.predicate = predicate
        self.indices = indices


def int_value(value: Value) -> int | None:
    """The zero-extended number, or None if this is not an integer constant."""
    return value.value if isinstance(value, ConstantInt) else None


def is_zero(value: Value) -> bool:
    if isinstance(value, ConstantInt):
        return not value.value
    return not value.bits if isinstance(value, ConstantFloat) else isinstance(value, Zero)
