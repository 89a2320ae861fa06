"""The intrinsics that DXC takes apart, put together again from one component's arithmetic."""

import math
from collections.abc import Callable, Iterator, Sequence

from dxilkit.cbuffer.model import Kind, Matrix
from dxilkit.decompiler.graph import algebra, bits, forms
from dxilkit.decompiler.graph.builder import Builder
from dxilkit.decompiler.graph.forms import function, intrinsic
from dxilkit.decompiler.graph.nodes import Node
from dxilkit.decompiler.graph.numeric import INT, float_bits, is_float, matrix, numeric

_Rule = Callable[[Builder, Node], Node | None]
MUL = function("mul")


def recognised(builder: Builder, node: Node) -> Node:
    """The intrinsic that this node is the last step of, or else the node."""
    if node.width != 1:
        return node
    for rule in (_EXACT_RULES if builder.is_precise else _RULES).get(node.op, ()):
        if found := rule(builder, node):
            return found
    return node


def _either_order(node: Node, op: str) -> Iterator[tuple[Node, Node]]:
    if node.op == op and not node.is_precise:
        yield node.args[0], node.args[1]
        yield node.args[1], node.args[0]


def _is(node: Node, number: float) -> bool:
    if node.form is not forms.CONSTANT:
        return False
    return bool(node.data == float_bits(number, node.kind) if is_float(node.kind) else node.number == number)


def _call(builder: Builder, name: str, *args: Node) -> Node:
    return builder.make(intrinsic(name), numeric(args[0].kind), args)


def flattened(node: Node, op: str, limit: int) -> list[Node]:
    """The terms of a sum or the factors of a product, or nothing if they are more than the limit."""
    terms, pending = [], [node]
    while pending:
        top = pending.pop()
        if top.op == op and not top.is_precise:
            pending += top.args
        else:
            terms.append(top)
        if len(terms) + len(pending) > limit:
            return []
    return terms


def _power(builder: Builder, node: Node) -> Node | None:
    for one, other in _either_order(node.args[0], "*"):
        if one.op == "log2":
            return _call(builder, "pow", one.args[0], other)
        if _is(other, math.log2(math.e)):
            return _call(builder, "exp", one)
    return None


def _logarithm(builder: Builder, node: Node) -> Node | None:
    value, factor = node.args
    for name, scale in (("log", math.log(2)), ("log10", math.log10(2))) if value.op == "log2" else ():
        if _is(factor, scale):
            return _call(builder, name, value.args[0])
    return None


def _lerp(builder: Builder, node: Node) -> Node | None:
    for start, product in _either_order(node, "+") if is_float(node.kind) else ():
        for amount, difference in _either_order(product, "*"):
            if difference.op == "-" and difference.args[1] is start and not difference.is_precise:
                return _call(builder, "lerp", start, difference.args[0], amount)
    return None


def _clamp(builder: Builder, node: Node) -> Node | None:
    inner, high = node.args
    if inner.op != "max" or inner.form.is_signed is not node.form.is_signed or inner.is_precise:
        return None
    low = inner.args[1].number
    if high.number is not None and (low is None or low > high.number):
        return None
    return builder.make(intrinsic("clamp", node.form.is_signed), node.type, (*inner.args, high))


def _smoothstep(builder: Builder, node: Node) -> Node | None:
    factors = flattened(node, "*", 3)
    for cubic in factors if len(factors) == 3 else ():
        if cubic.op != "-" or not _is(cubic.args[0], 3) or cubic.args[1].op != "*":
            continue
        amount, two = cubic.args[1].args
        if amount.op != "saturate" or not _is(two, 2) or factors.count(amount) != 2:
            continue
        ratio, zero = amount.args[0], builder.constant(node.kind, 0)
        if ratio.op != "/":
            return _call(builder, "smoothstep", zero, builder.constant(node.kind, 1), ratio)
        above, span = ratio.args
        if above.op == span.op == "-" and above.args[1] is span.args[1]:
            return _call(builder, "smoothstep", span.args[1], span.args[0], above.args[0])
        return _call(builder, "smoothstep", zero, span, above)
    return None


def _normalize(builder: Builder, node: Node) -> Node | None:
    for scale, component in _either_order(node, "*"):
        if scale.op == "rsqrt" and scale.args[0].op == "dot":
            vector, same = scale.args[0].args
            if vector is same and vector.form is forms.PACK and component in vector.args:
                unit = builder.make(function("normalize"), vector.type, (vector,))
                return builder.lane(unit, vector.args.index(component))
    return None


def _length(builder: Builder, node: Node) -> Node | None:
    squares = flattened(node.args[0], "+", 4)
    if len(squares) < 2 or any(each.op != "*" or each.args[0] is not each.args[1] for each in squares):
        return None
    squares.sort(key=lambda square: square.position)
    return builder.make(function("length"), node.type, (builder.pack([square.args[0] for square in squares]),))


def _element(node: Node) -> tuple[Node, int, int] | None:
    """The matrix, row and column."""
    base = node.args[0] if node.form is forms.LANE else None
    if base is None or not isinstance(base.type, Matrix):
        return None
    return base, node.data // base.type.columns, node.data % base.type.columns


def _product_so_far(node: Node, of: Node) -> Iterator[tuple[bool, int, Sequence[Node]]]:
    """Each way to see the node as the start of a product with the matrix.

    That is whether the vector is on the left, which component of the result this is, and the vector so far.
    """
    if node.form is forms.LANE and node.args[0].form is MUL:
        left, right = node.args[0].args
        is_on_left = left.form is forms.PACK
        vector, factor = (left, right) if is_on_left else (right, left)
        if of is (factor.args[0] if factor.form is forms.TRUNCATE else factor):
            yield is_on_left, node.data, vector.args
    for one, other in (node.args, node.args[::-1]) if node.op == "*" else ():
        if (found := _element(one)) and found[0] is of:
            if found[1] == 0:
                yield True, found[2], [other]
            if found[2] == 0:
                yield False, found[1], [other]


def _matrix_product(builder: Builder, node: Node) -> Node | None:
    """`mul` is a chain of `mad`s, in which a component that is 1 leaves an addition and one that is 0 nothing."""
    first, second, *addend = node.args
    steps = [
        (one, other, addend[0]) if addend else (one, None, other) for one, other in ((first, second), (second, first))
    ]
    for factor, scale, rest in steps:
        found = _element(factor)
        if found is None or not is_float(node.kind) or not isinstance(shape := found[0].type, Matrix):
            continue
        whole, row, column = found
        for is_on_left, component, so_far in _product_so_far(rest, whole):
            along, across = (row, column) if is_on_left else (column, row)
            has_gap = along > len(so_far)
            if across != component or along < len(so_far) or (has_gap and builder.is_precise):
                continue
            zeros = [builder.constant(node.kind, 0)] * (along - len(so_far))
            vector = builder.pack([*so_far, *zeros, scale or builder.constant(node.kind, 1)])
            size = (vector.width, shape.columns) if is_on_left else (shape.rows, vector.width)
            if min(size) == 1:
                return None
            if size != (shape.rows, shape.columns):
                whole = builder.make(forms.TRUNCATE, matrix(node.kind, *size), (whole,))
            result = numeric(node.kind, size[1] if is_on_left else size[0])
            return builder.lane(builder.make(MUL, result, (vector, whole) if is_on_left else (whole, vector)), across)
    return None


def _first_bit_high(builder: Builder, node: Node) -> Node | None:
    """DXIL counts from the other end, so DXC turns the position round, and lifting has turned it round before that."""
    once = _turned_round(node)
    twice = _turned_round(once) if once else None
    is_same_top = once and twice and node.args[2].args[0] is once.args[2].args[0]
    return twice if is_same_top and twice and twice.op == "firstbithigh" else None


def _turned_round(node: Node) -> Node | None:
    """The `x` of `x == -1 ? -1 : top - x`."""
    if node.form is not forms.SELECT:
        return None
    condition, missing, position = node.args
    if condition.op != "==" or not _is(missing, -1) or not _is(condition.args[1], -1) or position.op != "-":
        return None
    return position.args[1] if position.args[1] is condition.args[0] else None


def _step(builder: Builder, node: Node) -> Node | None:
    condition, below, above = node.args
    is_step = condition.op == "<" and condition.args[0].type is node.type and _is(below, 0) and _is(above, 1)
    return _call(builder, "step", *condition.args[::-1]) if is_step and is_float(node.kind) else None


def _fmod(builder: Builder, node: Node) -> Node | None:
    for choice, divisor in _either_order(node, "*"):
        if choice.form is not forms.SELECT:
            continue
        condition, fraction, negative = choice.args
        if condition.op != ">=" or fraction.op != "frac" or negative.op != "neg" or negative.args[0] is not fraction:
            continue
        ratio, opposite = condition.args
        is_of_ratio = fraction.args[0].op == "abs" and fraction.args[0].args[0] is ratio
        is_sign_test = opposite.op == "neg" and opposite.args[0] is ratio
        if is_of_ratio and is_sign_test and ratio.op == "/" and ratio.args[1] is divisor:
            return _call(builder, "fmod", *ratio.args)
    return None


def _atan2(builder: Builder, node: Node) -> Node | None:
    """`atan(y / x)`, and then four selects that mend the quadrant."""
    steps: list[Node] = []
    while node.form is forms.SELECT and node.args[0].op == "&&" and len(steps) < 4:
        steps.append(node)
        node = node.args[2]
    if len(steps) < 4 or node.op != "atan" or node.args[0].op != "/":
        return None
    y, x = node.args[0].args
    wanted = (("==", ">=", math.pi / 2), ("==", "<", -math.pi / 2), ("<", "<", "-"), ("<", ">=", "+"))
    for step, (x_test, y_test, result) in zip(steps, wanted, strict=True):
        tests, value = {_sign_test(test) for test in step.args[0].args}, step.args[1]
        if isinstance(result, float):
            is_right = _is(value, result)
        else:
            is_right = value.op == result and value.args[0] is node and _is(value.args[1], math.pi)
        if not is_right or tests != {_without_negation(x, x_test), _without_negation(y, y_test)}:
            return None
    return _call(builder, "atan2", y, x)


def _sign_test(test: Node) -> tuple[Node, str] | None:
    is_with_zero = test.op in algebra.MIRRORED and test.args[1].number == 0
    return _without_negation(test.args[0], test.op) if is_with_zero else None


def _without_negation(value: Node, op: str) -> tuple[Node, str]:
    return (value.args[0], algebra.MIRRORED[op]) if value.op == "neg" else (value, op)


def _sign(builder: Builder, node: Node) -> Node | None:
    if node.kind is not Kind.UINT or any(arg.op != "convert" for arg in node.args):
        return None
    above, below = (arg.args[0] for arg in node.args)
    if above.op != ">" or _sign_test(above) is None or below.op != "<" or list(below.args) != list(above.args):
        return None
    if above.form.is_signed is False or below.form.is_signed is False:
        return None
    return builder.make(intrinsic("sign", above.form.is_signed), INT, above.args[:1])


def _absolute(builder: Builder, node: Node) -> Node | None:
    for value, opposite in _either_order(node, "max") if node.form.is_signed else ():
        if opposite.op == "neg" and opposite.args[0] is value:
            return builder.make(intrinsic("abs", is_signed=True), node.type, (value,))
    return None


def _whole_word(builder: Builder, node: Node) -> Node | None:
    """Before shader model 6.2, a 64-bit integer is loaded in halves."""
    for high, low in _either_order(node, "|"):
        halves = (low, high.args[0]) if high.op == "<<" and _is(high.args[1], 32) else ()
        if halves and all(half.form is forms.conversion(False) for half in halves):
            whole = bits.whole_of(*(half.args[0] for half in halves))
            return whole if whole and whole.kind.size == 8 and whole.kind is not Kind.DOUBLE else None
    return None


_EXACT_RULES: dict[str, tuple[_Rule, ...]] = {"mad": (_matrix_product,), "+": (_matrix_product,)}
_RULES: dict[str, tuple[_Rule, ...]] = {
    "mad": (_matrix_product,),
    "+": (_matrix_product, _lerp),
    "-": (_sign,),
    "*": (_normalize, _smoothstep, _logarithm, _fmod),
    "|": (_whole_word,),
    "exp2": (_power,),
    "sqrt": (_length,),
    "min": (_clamp,),
    "max": (_absolute,),
    "select": (_first_bit_high, _step, _atan2),
}
