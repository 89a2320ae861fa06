"""LLVM's arithmetic, comparisons, casts and vector instructions."""

from collections.abc import Callable
from functools import partial

from dxilkit.cbuffer.model import Kind
from dxilkit.decompiler.graph import algebra, bits, forms
from dxilkit.decompiler.graph.builder import Builder
from dxilkit.decompiler.graph.idioms import recognised
from dxilkit.decompiler.graph.nodes import Node
from dxilkit.decompiler.graph.numeric import BOOL, InexpressibleError, with_sign
from dxilkit.decompiler.lifting.addresses import Address
from dxilkit.decompiler.lifting.state import Lifted, Lifting
from dxilkit.ir import types as ir
from dxilkit.ir.instructions import AggregateAccess, Compare, Instruction

# Each with whether it reads its operands as signed, where that matters.
_OPERATORS: dict[str, tuple[str, bool | None]] = {
    "fadd": ("+", None), "fsub": ("-", None), "fmul": ("*", None), "fdiv": ("/", None), "frem": ("%", None),
    "add": ("+", None), "sub": ("-", None), "mul": ("*", None), "shl": ("<<", None),
    "and": ("&", None), "or": ("|", None), "xor": ("^", None),
    "udiv": ("/", False), "urem": ("%", False), "lshr": (">>", False),
    "sdiv": ("/", True), "srem": ("%", True), "ashr": (">>", True),
}  # fmt: skip
_RELATIONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
# An unordered comparison is the opposite of an ordered one.
_OPPOSITES = {"ult": "oge", "ule": "ogt", "ugt": "ole", "uge": "olt", "ueq": "one", "ord": "uno", "true": "false"}
# How each reads its operand, and whether its result is signed.
_CASTS: dict[str, tuple[bool | None, bool]] = {
    "zext": (False, False), "sext": (True, True), "trunc": (None, False), "fpext": (None, False),
    "fptrunc": (None, False), "uitofp": (False, False), "sitofp": (True, False), "fptoui": (None, False),
    "fptosi": (None, True),
}  # fmt: skip
_WIDTHS = (1, 16, 32, 64)
_SIGNED = ("sdiv", "srem", "ashr", "sext", "sitofp", "fptosi")
_OVERFLOWING = ("add", "sub", "mul", "shl", "trunc", "fptoui")
_MAX_MULTIPLIER_BITS = 6


def _binary(state: Lifting, instruction: Instruction) -> Lifted:
    op, is_signed = _OPERATORS[instruction.opcode]
    builder = state.builder
    may_wrap = instruction.opcode in ("add", "sub", "mul", "shl") and "nsw" not in instruction.flags

    def work(left: Node, right: Node) -> Node:
        is_small_shift = op == "<<" and right.form is forms.CONSTANT and right.data <= _MAX_MULTIPLIER_BITS
        if is_small_shift and _counts(state, instruction):
            node = algebra.binary(builder, "*", left, builder.bits(left.kind, 1 << right.data))
        else:
            node = recognised(builder, algebra.binary(builder, op, left, right, is_signed))
        node.may_wrap |= may_wrap and node.op in ("+", "-", "*")
        return node

    return state.each(work, *instruction.operands)


def _counts(state: Lifting, shift: Instruction) -> bool:
    """Whether a shift was more likely a multiplication: nothing takes its result as bits."""
    users = state.declarations.code.uses.of(shift)
    return not any(
        user.opcode in ("and", "xor", "lshr", "ashr")
        or (user.opcode == "or" and isinstance(user.operands[1], Instruction))
        for user in users
    )


def _compare(state: Lifting, instruction: Instruction) -> Lifted:
    predicate = instruction.predicate if isinstance(instruction, Compare) else ""
    if instruction.opcode == "fcmp":
        return state.each(partial(_compare_floats, state.builder, predicate), *instruction.operands)
    if predicate[-2:] not in _RELATIONS:
        raise InexpressibleError("its predicate is unknown")
    is_signed = {"s": True, "u": False}.get(predicate[0])

    def work(left: Node, right: Node) -> Node:
        if left.kind is Kind.BOOL and is_signed is not None:
            left, right = (
                _cast(state.builder, "sext" if is_signed else "zext", Kind.UINT, each) for each in (left, right)
            )
        return algebra.compare(state.builder, _RELATIONS[predicate[-2:]], left, right, is_signed)

    return state.each(work, *instruction.operands)


def _compare_floats(builder: Builder, predicate: str, left: Node, right: Node) -> Node:
    if predicate in _OPPOSITES:
        return algebra.logical_not(builder, _compare_floats(builder, _OPPOSITES[predicate], left, right))
    if left is right and predicate in ("une", "oeq"):
        # DXC would fold `x != x`.
        return _compare_floats(builder, "uno" if predicate == "une" else "ord", left, right)
    if predicate == "one":
        below, above = (algebra.compare(builder, op, left, right) for op in "<>")
        return algebra.binary(builder, "|", below, above)
    if predicate == "uno":
        tested = [each for each in dict.fromkeys((left, right)) if each.number is None or each.number != each.number]
        found = builder.bits(Kind.BOOL, 0)
        for each in tested:
            found = algebra.binary(builder, "|", found, builder.make(forms.intrinsic("isnan"), BOOL, (each,)))
        return found
    if predicate == "false":
        return builder.bits(Kind.BOOL, 0)
    if predicate[1:] not in _RELATIONS:
        raise InexpressibleError("its predicate is unknown")
    return algebra.compare(builder, _RELATIONS[predicate[1:]], left, right)


def _cast(builder: Builder, opcode: str, kind: Kind, value: Node) -> Node:
    reads_signed, is_signed = _CASTS[opcode]
    if kind is Kind.BOOL and opcode == "trunc":
        value = algebra.binary(builder, "&", value, builder.bits(value.kind, 1))
    converted = algebra.convert(builder, value, with_sign(kind, is_signed), reads_signed)
    if value.kind is Kind.BOOL and reads_signed:
        return algebra.select(builder, value, builder.constant(kind, -1), builder.constant(kind, 0))
    return converted


def _convert(state: Lifting, instruction: Instruction) -> Lifted:
    kind = state.declarations.kind_of(instruction.type)
    return state.each(partial(_cast, state.builder, instruction.opcode, kind), *instruction.operands)


def reinterpret(state: Lifting, instruction: Instruction) -> Lifted:
    builder, kind = state.builder, state.declarations.kind_of(instruction.type)
    lanes = state.lanes(instruction.operands[0])
    while lanes[0].kind.size > kind.size:
        lanes = [bits.half_of(builder, lane, which) for lane in lanes for which in (0, 1)]
    while lanes[0].kind.size < kind.size and len(lanes) % 2 == 0:
        wider = bits.UNSIGNED_OF_SIZE[2 * lanes[0].kind.size]
        lanes = [bits.joined(builder, low, high, wider) for low, high in zip(lanes[::2], lanes[1::2], strict=True)]
    if lanes[0].kind.is_min_precision:
        raise InexpressibleError("the bits of a minimum-precision number cannot be named")
    lanes = [bits.reinterpret(builder, lane, kind) for lane in lanes]
    return lanes if isinstance(instruction.type, ir.VectorType) else lanes[0]


def _select(state: Lifting, instruction: Instruction) -> Lifted:
    builder = state.builder
    condition, *arms = instruction.operands
    if isinstance(instruction.type, ir.StructType) and not isinstance(state.lifted(arms[0]), Node):
        pairs = zip(*map(state.lanes, arms), strict=False)
        return [algebra.select(builder, state.scalar(condition), *pair) for pair in pairs]
    return state.each(lambda *args: recognised(builder, algebra.select(builder, *args)), *instruction.operands)


def _extract_value(state: Lifting, instruction: Instruction) -> Lifted:
    found = state.lifted(instruction.operands[0])
    for index in instruction.indices if isinstance(instruction, AggregateAccess) else ():
        if isinstance(found, Node | Address) or found is None or index >= len(found) or found[index] is None:
            raise InexpressibleError("HLSL does not give that part of the result")
        found = found[index]
    return found


def _insert_value(state: Lifting, instruction: Instruction) -> Lifted:
    whole, part = instruction.operands
    indices = instruction.indices if isinstance(instruction, AggregateAccess) else ()
    if len(indices) != 1:
        raise InexpressibleError("it builds a nested struct")
    return [state.lifted(part) if at == indices[0] else lane for at, lane in enumerate(state.lanes(whole))]


def _extract_element(state: Lifting, instruction: Instruction) -> Lifted:
    vector, index = instruction.operands
    lanes, place = state.lanes(vector), state.scalar(index)
    if len(lanes) == 1:
        return lanes[0]
    if place.form is forms.CONSTANT:
        return lanes[min(place.data, len(lanes) - 1)]
    return state.builder.index(state.builder.pack(lanes), place)


def _insert_element(state: Lifting, instruction: Instruction) -> Lifted:
    builder = state.builder
    vector, value, index = instruction.operands
    lanes, new, place = list(state.lanes(vector)), state.scalar(value), state.scalar(index)
    if place.form is forms.CONSTANT:
        return [new if at == place.data else lane for at, lane in enumerate(lanes)]
    tests = (algebra.compare(builder, "==", place, builder.bits(place.kind, at)) for at in range(len(lanes)))
    return [algebra.select(builder, test, new, lane) for test, lane in zip(tests, lanes, strict=True)]


def _shuffle(state: Lifting, instruction: Instruction) -> Lifted:
    left, right, mask = map(state.lanes, instruction.operands)
    if any(each.form is not forms.CONSTANT or each.data >= len(left) + len(right) for each in mask):
        raise InexpressibleError("its mask is not a list of components")
    both = left + right
    return [both[each.data] for each in mask]


def _negate(state: Lifting, instruction: Instruction) -> Lifted:
    return state.each(lambda value: state.builder.make(forms.NEGATE, value.type, (value,)), *instruction.operands)


def within_width(state: Lifting, instruction: Instruction, result: Lifted) -> Lifted:
    """An integer of a width that HLSL lacks is held in a wider one, whose other bits stay zero."""
    for type_ in (instruction.type, *(operand.type for operand in instruction.operands[:1])):
        if isinstance(type_, ir.IntType) and type_.bits not in _WIDTHS:
            is_signed = instruction.opcode in _SIGNED or getattr(instruction, "predicate", "").startswith("s")
            if is_signed or instruction.opcode in ("load", "store", "bitcast"):
                raise InexpressibleError(f"HLSL has no number like {type_}")
            if type_ is instruction.type and isinstance(result, Node) and instruction.opcode in _OVERFLOWING:
                result = algebra.binary(
                    state.builder, "&", result, state.builder.bits(result.kind, (1 << type_.bits) - 1)
                )
                break
    return result


INSTRUCTIONS: dict[str, Callable[[Lifting, Instruction], Lifted]] = {
    **dict.fromkeys(_OPERATORS, _binary),
    **dict.fromkeys(_CASTS, _convert),
    "icmp": _compare,
    "fcmp": _compare,
    "select": _select,
    "fneg": _negate,
    "freeze": lambda state, instruction: state.lifted(instruction.operands[0]),
    "extractvalue": _extract_value,
    "insertvalue": _insert_value,
    "extractelement": _extract_element,
    "insertelement": _insert_element,
    "shufflevector": _shuffle,
}
