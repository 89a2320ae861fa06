"""The last step for a CONSTANTS block: constants may name later ones, so their operands are filled in at its end."""

from dataclasses import dataclass
from typing import cast

from dxilkit.bitcode.context import (
    Context,
    ForwardReference,
)
from dxilkit.common.limits import MAX_EXPANDED_NODES, MAX_NESTING_DEPTH
from dxilkit.errors import LimitError
from dxilkit.ir import type_rules, types
from dxilkit.ir.types import Type
from dxilkit.ir.values import (
    Constant,
    ConstantAggregate,
    ConstantExpr,
    ConstantInt,
    InvalidValue,
    Undef,
    Value,
    Zero,
    is_zero,
)
from dxilkit.ir.wording import brief, describe

Compound = ConstantAggregate | ConstantExpr


@dataclass(slots=True)
class _Unlinked:
    """A constant whose operands are still ForwardReferences."""

    constant: Compound
    record: tuple[int, int, int] | None


class ConstantLinker:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._values = context.values
        self._unlinked: dict[int, _Unlinked] = {}
        # The depth, and the number of nodes when written out, of each constant that has operands.
        self._extents: dict[Value, tuple[int, int]] = {}
        # As in LLVM, equal constants are one object. Each function of a library repeats the same few.
        self._known: dict[tuple[object, ...], Value] = {}

    def link_all(self) -> None:
        while self._unlinked:
            self._link(*self._unlinked.popitem())

    def known_aggregate(self, type_: Type, numbers: list[int]) -> Value | None:
        try:
            return self._known.get((type_, *map(self._values.__getitem__, numbers)))
        except IndexError:
            return None

    def known_expression(self, expression: ConstantExpr) -> Value | None:
        """An earlier one that is the same as this will be, once its operands are filled in."""
        operands = []
        for reference in cast(list[ForwardReference], expression.operands):
            if reference.number >= len(self._values) or self._values[reference.number].type is not reference.type:
                return None
            operands.append(self._values[reference.number])
        return self._known.get(_key_of(expression, operands))

    def await_operands(self, constant: Compound) -> Value:
        """For the constant that is about to be numbered."""
        self._unlinked[len(self._values)] = _Unlinked(constant, self._context.record)
        return constant

    def _link(self, number: int, unlinked: _Unlinked, open_numbers: tuple[int, ...] = ()) -> None:
        """Fill in a constant's operands, theirs first. The limit on nesting bounds the recursion."""
        constant, open_numbers = unlinked.constant, (*open_numbers, number)
        depth = nodes = 1
        for position, reference in enumerate(constant.operands):
            assert isinstance(reference, ForwardReference)
            if reference.number in self._unlinked and len(open_numbers) <= MAX_NESTING_DEPTH:
                self._link(reference.number, self._unlinked.pop(reference.number), open_numbers)
            self._context.record = unlinked.record
            operand = constant.operands[position] = self._operand(reference, open_numbers)
            operand_depth, operand_nodes = self._extents.get(operand, (0, 1))
            depth, nodes = max(depth, operand_depth + 1), nodes + operand_nodes
        if max(depth, len(open_numbers)) > MAX_NESTING_DEPTH:
            raise LimitError(f"a constant is nested more than {MAX_NESTING_DEPTH} levels deep")
        if nodes > MAX_EXPANDED_NODES:
            raise LimitError(f"a constant has more than {MAX_EXPANDED_NODES:,} parts when written out")
        self._extents[constant] = depth, nodes
        self._values[number] = self._finished(constant)

    def _operand(self, reference: ForwardReference, open_numbers: tuple[int, ...]) -> Value:
        number = reference.number
        value = self._values[number] if number < len(self._values) else None
        if type(value) is ConstantInt and value.type is reference.type:
            return value
        user = f"constant {open_numbers[-1]}"
        if value is None:
            self._context.note_missing("value", number, len(self._values), user)
            return reference
        if number in open_numbers:
            self._context.note(f"{user} is made of value {number}, and so of itself")
            return reference
        if not isinstance(value, (Constant, InvalidValue)):
            self._context.note(f"{user} is made of {describe(value)}, which is not a constant")
            return reference
        if value.type is not reference.type and types.INVALID not in (value.type, reference.type):
            self._context.note(f"{user} needs {brief(reference.type)}, but value {number} is {describe(value)}")
        return value

    def _finished(self, constant: Compound) -> Value:
        if isinstance(constant, ConstantAggregate):
            key = (constant.type, *constant.operands)
            return self._known.get(key) or self._known.setdefault(key, collapsed(constant))
        key = _key_of(constant, constant.operands)
        if constant.source_type is not None and not any(isinstance(part, InvalidValue) for part in constant.operands):
            result = type_rules.element_pointer(constant.source_type, constant.operands)
            if result is None and constant.source_type is not types.INVALID:
                self._context.note(f"a constant getelementptr's indices lead nowhere in {brief(constant.source_type)}")
                return constant
            constant.type = result or constant.type
        return self._known.setdefault(key, constant)


def _key_of(expression: ConstantExpr, operands: list[Value]) -> tuple[object, ...]:
    return expression.opcode, expression.flags, expression.predicate, expression.type, expression.source_type, *operands


def collapsed(aggregate: ConstantAggregate) -> Value:
    """LLVM has one form for an aggregate of zeros, and one for an aggregate of undefs."""
    if all(map(is_zero, aggregate.operands)):
        return Zero(aggregate.type)
    if all(type(operand) is Undef for operand in aggregate.operands):
        return Undef(aggregate.type)
    return aggregate
