"""The declarations of groupshared and static variables, with their initial values."""

from dxilkit.cbuffer.model import Scalar, Type, Vector, strip_arrays
from dxilkit.common.spans import Span, joined
from dxilkit.decompiler.declaring.module import Declarations
from dxilkit.decompiler.graph.numeric import InexpressibleError, with_sign
from dxilkit.decompiler.writing.literals import literal
from dxilkit.decompiler.writing.words import INDENT, LINE_LENGTH, Line, declarator, line, modifiers
from dxilkit.ir import types as ir
from dxilkit.ir.module import GlobalVariable
from dxilkit.ir.values import ConstantAggregate, ConstantFloat, ConstantInt, Undef, Value, Zero
from dxilkit.spec.enums import AddressSpace

_MAX_NUMBERS = 1 << 20


def global_lines(declarations: Declarations, variable: GlobalVariable) -> list[Line]:
    name, type_ = declarations.globals[variable]
    is_shared = variable.type.address_space == AddressSpace.GroupShared
    storage = "groupshared" if is_shared else "static const" if variable.is_constant else "static"
    head = [*modifiers(storage), *declarator(type_, name, variable)]
    initial = variable.initializer
    # A static variable starts as zero.
    if is_shared or initial is None or (isinstance(initial, Undef | Zero) and not variable.is_constant):
        return [line(head, ";")]
    numbers = _numbers(declarations, initial, type_)
    if not isinstance(initial.type, ir.SequenceType | ir.StructType):
        return [line(head, " = ", numbers, ";")]
    longest = max((len(each.text) + 2 for each in numbers), default=1)
    if sum(len(each.text) + 2 for each in (*head, *numbers)) <= LINE_LENGTH:
        return [line(head, " = { ", joined([each] for each in numbers), " };")]
    element = strip_arrays(type_)[0]
    group = element.count if isinstance(element, Vector) else 4
    count = max(LINE_LENGTH // longest // group, 1) * group
    rows = [
        line(INDENT, joined([each] for each in numbers[at : at + count]), ",") for at in range(0, len(numbers), count)
    ]
    return [line(head, " = {"), *rows, line("};")]


def _numbers(declarations: Declarations, initial: Value, type_: Type) -> list[Span]:
    """HLSL takes an initializer as one flat list, whatever its shape."""
    element = strip_arrays(type_)[0]
    is_signed = isinstance(element, Scalar | Vector) and element.kind.category == "int"
    numbers: list[Span] = []
    pending: list[tuple[Value | None, ir.Type]] = [(initial, initial.type)]
    while pending:
        value, stored = pending.pop()
        if len(pending) + len(numbers) + (stored.count if isinstance(stored, ir.SequenceType) else 0) > _MAX_NUMBERS:
            raise InexpressibleError(f"it starts with more than {_MAX_NUMBERS:,} numbers")
        if isinstance(value, ConstantAggregate):
            pending += [(each, each.type) for each in reversed(value.operands)]
        elif not isinstance(value, ConstantInt | ConstantFloat | Zero | Undef | None):
            raise InexpressibleError("it starts with something other than numbers")
        elif isinstance(stored, ir.SequenceType):
            pending += [(None, stored.element)] * stored.count
        elif isinstance(stored, ir.StructType):
            pending += [(None, member) for member in reversed(stored.members)]
        else:
            bits = (
                value.value if isinstance(value, ConstantInt) else value.bits if isinstance(value, ConstantFloat) else 0
            )
            numbers.append(Span(literal(bits, with_sign(declarations.kind_of(stored), is_signed)), "number"))
    return numbers
