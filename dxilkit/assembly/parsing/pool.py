"""Makes each constant once, as LLVM does, so that metadata holding equal constants is equal."""

from collections.abc import Hashable
from typing import TypeVar, cast

from dxilkit.ir.types import FloatType, IntType, Type
from dxilkit.ir.values import (
    ConstantAggregate,
    ConstantExpr,
    ConstantFloat,
    ConstantInt,
    Poison,
    Undef,
    Value,
    Zero,
    is_zero,
)

_V = TypeVar("_V", bound=Value)


class ConstantPool:
    def __init__(self) -> None:
        self._made: dict[tuple[object, ...], Value] = {}

    def integer(self, type_: IntType, number: int) -> ConstantInt:
        constant = ConstantInt(type_, number)
        return self._once(constant, constant.value)

    def real(self, type_: Type, bits: int) -> Value:
        return self._once(ConstantFloat(type_, bits), bits)

    def undef(self, type_: Type) -> Value:
        return self._once(Undef(type_))

    def scalar(self, made: Value | None) -> Value | None:
        """The pool's own copy of a number or an `undef`."""
        if isinstance(made, ConstantInt):
            return self._once(made, made.value)
        if isinstance(made, ConstantFloat):
            return self._once(made, made.bits)
        return made and self.undef(made.type)

    def poison(self, type_: Type) -> Value:
        return self._once(Poison(type_))

    def zero(self, type_: Type) -> Value:
        if isinstance(type_, IntType):
            return self.integer(type_, 0)
        return self.real(type_, 0) if isinstance(type_, FloatType) else self._once(Zero(type_))

    def aggregate(self, type_: Type, operands: list[Value]) -> Value:
        if all(map(is_zero, operands)):
            return self.zero(type_)
        if all(type(operand) is Undef for operand in operands):
            return self.undef(type_)
        return self._once(ConstantAggregate(type_, operands), *operands)

    def expression(self, made: ConstantExpr) -> Value:
        return self._once(made, made.opcode, made.flags, made.predicate, made.indices, made.source_type, *made.operands)

    def _once(self, made: _V, *parts: Hashable) -> _V:
        return cast(_V, self._made.setdefault((type(made).__name__, made.type, *parts), made))
