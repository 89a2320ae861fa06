"""Operators on scalars, in the plainest form that gives the same bits."""

from dxilkit.cbuffer.model import Kind
from dxilkit.decompiler.graph import forms
from dxilkit.decompiler.graph.builder import Builder
from dxilkit.decompiler.graph.forms import infix
from dxilkit.decompiler.graph.nodes import Node
from dxilkit.decompiler.graph.numeric import BOOL, InexpressibleError, bits_of, is_float, is_integer, numeric, with_sign

MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_LOGICAL = {"&": "&&", "*": "&&", "|": "||", "^": "!=", "+": "!=", "-": "!="}
_FOLDED = {"+": int.__add__, "-": int.__sub__, "*": int.__mul__, "&": int.__and__, "|": int.__or__, "^": int.__xor__}
_KNOWN_BITS_DEPTH = 4


def binary(builder: Builder, op: str, left: Node, right: Node, is_signed: bool | None = None) -> Node:
    """Arithmetic or bitwise. `is_signed` is for the operators whose result depends on it."""
    kind = with_sign(left.kind, False)
    if kind is not with_sign(right.kind, False):
        raise InexpressibleError(f"the operands of {op} have different types")
    if left.form is forms.CONSTANT and infix(op).is_commutative:
        left, right = right, left
    if kind is Kind.BOOL:
        return _logical(builder, op, left, right)
    if op in ("<<", ">>") and right.op == "&" and right.args[1].number == bits_of(kind) - 1:
        # HLSL masks the count itself.
        right = right.args[0]
    simpler = _float_rule(builder, op, left, right) if is_float(kind) else _integer_rule(builder, op, left, right)
    return simpler or builder.make(infix(op, is_signed), numeric(with_sign(kind, is_signed)), (left, right))


def _logical(builder: Builder, op: str, left: Node, right: Node) -> Node:
    if op not in _LOGICAL:
        raise InexpressibleError(f"bool has no operator {op}")
    op = _LOGICAL[op]
    if op == "!=":
        return compare(builder, op, left, right)
    if right.form is forms.CONSTANT:
        return left if bool(right.data) == (op == "&&") else right
    return builder.make(infix(op), BOOL, (left, right))


def _float_rule(builder: Builder, op: str, left: Node, right: Node) -> Node | None:
    sign_bit = 1 << (bits_of(left.kind) - 1)
    if op == "-" and left.form is forms.CONSTANT and left.data == sign_bit:
        return builder.make(forms.NEGATE, right.type, (right,))
    number = right.number
    if op == "+" and number is not None and number < 0:
        return binary(builder, "-", left, builder.bits(left.kind, right.data ^ sign_bit))
    return left if op in ("*", "/") and number == 1 else None


def _integer_rule(builder: Builder, op: str, left: Node, right: Node) -> Node | None:
    kind, width = with_sign(left.kind, False), bits_of(left.kind)
    if op == "-" and left.number == 0 and right.form is not forms.CONSTANT:
        return builder.make(forms.NEGATE, numeric(kind), (right,))
    if right.form is not forms.CONSTANT:
        return None
    number = int(right.number or 0)
    if left.form is forms.CONSTANT and op in _FOLDED:
        return builder.bits(kind, _FOLDED[op](left.data, right.data))
    if left.form is forms.CONSTANT and op == "<<":
        return builder.bits(kind, left.data << number % width)
    if (number == 0 and op in ("+", "-", "|", "^", "<<", ">>")) or (number == 1 and op in ("*", "/")):
        return left
    if op == "^" and number == -1:
        return builder.make(forms.COMPLEMENT, numeric(kind), (left,))
    if op == "+" and -(1 << 24) < number < 0 and number != -(1 << (width - 1)):
        return binary(builder, "-", left, builder.bits(kind, -number))
    if op == "|" and number > 0 and left.op in ("+", "*") and not number & possible_ones(left):
        return binary(builder, "+", left, right)
    return None


def possible_ones(node: Node, depth: int = _KNOWN_BITS_DEPTH) -> int:
    """A mask of the bits of an integer that are not known to be zero."""
    if node.form is forms.CONSTANT:
        return int(node.data)
    width = bits_of(node.kind)
    everything = (1 << width) - 1
    if not depth or node.op not in ("+", "-", "*", "<<", "&", "|"):
        return everything
    left, right = (possible_ones(arg, depth - 1) for arg in node.args)
    if node.op in ("&", "|"):
        return left & right if node.op == "&" else left | right
    if node.op == "<<":
        return left << right % width & everything if node.args[1].form is forms.CONSTANT else everything
    # The lowest bit that can be set, and all above it.
    lowest = (left & -left) * (right & -right) if node.op == "*" else (left | right) & -(left | right)
    return -lowest & everything


def compare(builder: Builder, op: str, left: Node, right: Node, is_signed: bool | None = None) -> Node:
    """On floats, `!=` is the only one that is true of a NaN."""
    kind = with_sign(left.kind, False)
    if kind is not with_sign(right.kind, False):
        raise InexpressibleError(f"the operands of {op} have different types")
    if left.form is right.form is forms.CONSTANT and op in ("==", "!=") and not is_float(kind):
        return builder.bits(Kind.BOOL, (left is right) == (op == "=="))
    if left.form is forms.CONSTANT:
        left, right, op = right, left, MIRRORED[op]
    if op in ("==", "!=") and right.form is forms.CONSTANT:
        is_widened = left.op == "convert" and left.args[0].kind is Kind.BOOL and right.data == 0
        if kind is Kind.BOOL or is_widened:
            truth = left.args[0] if is_widened else left
            return truth if bool(right.data) == (op == "==") else logical_not(builder, truth)
    if is_signed and op == ">" and right.number == -1:
        op, right = ">=", builder.bits(kind, 0)
    return builder.make(infix(op, is_signed), BOOL, (left, right))


def logical_not(builder: Builder, condition: Node) -> Node:
    if condition.form is forms.CONSTANT:
        return builder.bits(Kind.BOOL, not condition.data)
    if condition.form is forms.NOT:
        return condition.args[0]
    if _has_opposite(condition):
        return builder.make(infix(_OPPOSITE[condition.op], condition.form.is_signed), BOOL, condition.args)
    return builder.make(forms.NOT, BOOL, (condition,))


def _has_opposite(condition: Node) -> bool:
    """With a NaN, neither `a < b` nor `a >= b` holds."""
    if condition.op not in _OPPOSITE:
        return False
    return condition.op in ("==", "!=") or not is_float(condition.args[0].kind)


def negated(condition: Node) -> Node:
    """As `logical_not`, for the expression of a statement."""
    if condition.form is forms.NOT:
        return condition.args[0]
    if _has_opposite(condition):
        opposite = Node(infix(_OPPOSITE[condition.op], condition.form.is_signed), BOOL, condition.args)
    elif condition.op in ("&&", "||") and negates_plainly(condition):
        opposite = Node(infix("||" if condition.op == "&&" else "&&"), BOOL, [negated(arg) for arg in condition.args])
    else:
        return Node(forms.NOT, BOOL, (condition,))
    opposite.sources = condition.sources
    return opposite


def negates_plainly(condition: Node) -> bool:
    """Whether its opposite reads as well, with no `!(...)` around the whole."""
    if condition.op in ("&&", "||"):
        return any(arg.form is forms.NOT for arg in condition.args) or all(map(negates_plainly, condition.args))
    return condition.form.syntax != "infix" or _has_opposite(condition)


def select(builder: Builder, condition: Node, chosen: Node, otherwise: Node) -> Node:
    if condition.width != 1 or condition.kind is not Kind.BOOL or chosen.width != otherwise.width:
        raise InexpressibleError("the operands of a select do not fit together")
    if condition.form is forms.CONSTANT or chosen is otherwise:
        return otherwise if condition.data == 0 else chosen
    if condition.form is forms.NOT:
        condition, chosen, otherwise = condition.args[0], otherwise, chosen
    type_ = numeric(with_sign(chosen.kind, False)) if chosen.width else chosen.type
    return builder.make(forms.SELECT, type_, (condition, chosen, otherwise))


def convert(builder: Builder, value: Node, kind: Kind, is_signed: bool | None = None) -> Node:
    """`is_signed` is how an integer operand is read, where that matters."""
    if with_sign(value.kind, False) is with_sign(kind, False):
        return value
    if value.form is forms.CONSTANT and is_integer(value.kind) and is_integer(kind):
        return builder.bits(kind, int(value.number or 0) if is_signed else value.data)
    if value.op == "convert" and value.args[0].kind is Kind.BOOL and kind is not Kind.BOOL:
        value = value.args[0]
    if kind is Kind.BOOL:
        return compare(builder, "!=", value, builder.bits(value.kind, 0))
    return builder.make(forms.conversion(None if value.kind is Kind.BOOL else is_signed), numeric(kind), (value,))
