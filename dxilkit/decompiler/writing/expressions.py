"""Expressions as text, with only the casts and brackets that HLSL needs.

These functions recurse over one statement's expression, whose depth the scheduler has bounded.
"""

from collections.abc import Sequence
from typing import NamedTuple

from dxilkit.cbuffer.model import Kind, Matrix, Scalar, Vector, type_text
from dxilkit.common.spans import Span, joined
from dxilkit.decompiler.graph import forms
from dxilkit.decompiler.graph.nodes import Node
from dxilkit.decompiler.graph.numeric import is_float, is_integer, numeric, with_sign
from dxilkit.decompiler.writing.literals import literal
from dxilkit.decompiler.writing.words import Words, keyword, words

_LEVELS = ("?", "||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %", "prefix", "postfix")
_PRECEDENCE = {op: level for level, ops in enumerate(_LEVELS) for op in ops.split()}
_PREFIX, _POSTFIX = _PRECEDENCE["prefix"], _PRECEDENCE["postfix"]
_BITWISE = ("&", "|", "^", "<<", ">>")
_ON_VECTORS = {"&&": "and", "||": "or", "select": "select"}


class Text(NamedTuple):
    """`kind` is the type that HLSL gives it, or None for what is no number and for a literal that has no type."""

    spans: Words
    precedence: int = _POSTFIX
    kind: Kind | None = None

    def within(self, precedence: int) -> Words:
        return self.spans if self.precedence >= precedence else words("(", self.spans, ")")


def expression(node: Node, is_signed: bool | None = None, *, may_be_scalar: bool = False) -> Text:
    """`is_signed` is how a literal should read. With `may_be_scalar`, HLSL itself repeats a scalar to fill a vector."""
    form = node.form
    if form is forms.VARIABLE:
        variable = node.data
        kind = variable.type.kind if node.width else None
        return Text([Span(variable.name, "value", variable.source)], _POSTFIX, kind)
    if form is forms.CONSTANT:
        return _constant(node, is_signed)
    if form is forms.SPLAT:
        return (
            (expression if _is_literal(node) else typed)(node.args[0], is_signed)
            if may_be_scalar
            else _splat(node, is_signed)
        )
    if form.syntax == "infix":
        return (
            _call(node, _ON_VECTORS[node.op]) if node.width > 1 and node.op in _ON_VECTORS else _infix(node, is_signed)
        )
    if form.syntax == "prefix":
        operand = typed(node.args[0], is_signed)
        sign = Span("-" if form is forms.NEGATE else node.op, "plain", _subject(node))
        return Text([sign, *operand.within(_POSTFIX)], _PREFIX, operand.kind)
    if form.syntax in ("call", "method"):
        return _call(node, node.data if form is forms.CALL else node.op, is_signed)
    return _special(node, is_signed)


def typed(node: Node, is_signed: bool | None = None) -> Text:
    """As `expression`, but never a literal without a type."""
    if node.form is forms.SELECT and node.width == 1:
        return _select(node, is_signed, is_typed=True)
    return _constant(node, is_signed, is_typed=True) if node.form is forms.CONSTANT else expression(node, is_signed)


def is_signed_kind(kind: Kind | None) -> bool | None:
    return kind.category == "int" if kind and is_integer(kind) else None


def _subject(node: Node) -> object:
    return node.sources[0] if node.sources else None


def _constant(node: Node, is_signed: bool | None, *, is_typed: bool = False, is_mask: bool = False) -> Text:
    if is_signed is None:
        is_signed = not is_mask and -(1 << 15) <= (node.number or 0) < 0
    kind = with_sign(node.kind, is_signed)
    text = literal(node.data, kind, is_typed=is_typed, is_mask=is_mask)
    span = keyword(text) if kind is Kind.BOOL else Span(text, "number")
    has_type = is_typed or kind is Kind.BOOL or text.endswith(("u", "l", "L", ")"))
    return Text([span], _PREFIX if text[0] == "-" else _POSTFIX, kind if has_type else None)


def _cast(text: Text, kind: Kind, width: int) -> Text:
    if text.spans[0].text == "asuint" and text.precedence == _POSTFIX and kind is Kind.INT and _is_one_call(text):
        return Text([text.spans[0]._replace(text="asint"), *text.spans[1:]], _POSTFIX, kind)
    return Text(words(Span(type_text(numeric(kind, width)), "type"), "(", text.spans, ")"), _POSTFIX, kind)


def _is_one_call(text: Text) -> bool:
    return text.spans[-1].text == ")"


def _with_sign(text: Text, node: Node, is_signed: bool | None, may_be_scalar: bool = False) -> Text:
    if text.kind is None or with_sign(text.kind, is_signed) is text.kind:
        return text
    return _cast(text, with_sign(text.kind, is_signed), 1 if may_be_scalar and node.form is forms.SPLAT else node.width)


def _is_literal(node: Node) -> bool:
    """Whether it has no type of its own: a constant, or a vector or a choice of them."""
    if node.form is forms.SELECT and node.width == 1:
        return all(arm.form is forms.CONSTANT for arm in node.args[1:])
    parts = node.args if node.form in (forms.SPLAT, forms.PACK) else (node,)
    return all(part.form is forms.CONSTANT for part in parts)


def _operands(node: Node, args: Sequence[Node], is_signed: bool | None) -> tuple[list[Text], Kind | None]:
    """Operands that HLSL brings to one type, and that type. Literals follow the others."""
    needed = node.form.is_signed
    has_vector = any(arg.width > 1 and arg.form is not forms.SPLAT for arg in node.args[: node.form.elementwise])
    has_vector |= node.width == 1
    hint = is_signed if needed is None else needed
    texts = {arg: expression(arg, hint, may_be_scalar=has_vector) for arg in args if not _is_literal(arg)}
    signs = {is_signed_kind(text.kind) for text in texts.values()}
    if needed is True or (needed is False and (node.form.syntax != "infix" or False not in signs)):
        texts = {arg: _with_sign(text, arg, needed, has_vector) for arg, text in texts.items()}
    elif texts and None not in signs:
        hint = all(signs)
    found: list[Text] = []
    for arg in args:
        scalar = arg.args[0] if arg.form is forms.SPLAT and has_vector else arg
        if arg in texts:
            found.append(texts[arg])
        elif scalar.form is forms.CONSTANT:
            found.append(_constant(scalar, hint, is_typed=not texts, is_mask=node.op in ("&", "|", "^")))
        else:
            found.append(expression(arg, hint) if texts else typed(arg, hint))
    kinds = [text.kind for text in found if text.kind]
    return found, next((kind for kind in kinds if kind.category != "int"), kinds[0] if kinds else None)


def _infix(node: Node, is_signed: bool | None) -> Text:
    op, precedence = node.op, _PRECEDENCE[node.op]
    if op in ("<<", ">>"):
        left, right, kind = _shift_operands(node, is_signed)
    else:
        (left, right), kind = _operands(node, node.args, is_signed if node.form.follows else None)
    if node.may_wrap and kind and is_signed_kind(kind):
        kind = with_sign(kind, False)
        if node.args[1].form is forms.CONSTANT:
            right = _constant(node.args[1], False, is_typed=True)
        elif left.kind is None or node.args[0].form is forms.SPLAT:
            right = _with_sign(right, node.args[1], False)
        else:
            left = _with_sign(left, node.args[0], False)
    is_reorderable = node.form.is_commutative and op not in ("&&", "||") and node.args[1].op == op
    if is_reorderable and left.precedence > precedence:
        left, right = right, left
    # Brackets that C does not need but a reader does.
    least = _PREFIX if op in _BITWISE else _PRECEDENCE["&&"] + 1 if op == "||" else precedence
    least = max(least, _PRECEDENCE["<<"]) if op in forms.COMPARISONS else least
    is_chain = left.precedence == precedence and op not in (*forms.COMPARISONS, "<<", ">>")
    is_logical_chain = right.precedence == precedence and op in ("&&", "||")
    spans = [
        *left.within(precedence if is_chain else least),
        Span(f" {op} ", "plain", _subject(node)),
        *right.within(precedence if is_logical_chain else max(least, precedence + 1)),
    ]
    return Text(spans, precedence, Kind.BOOL if op in forms.COMPARISONS else kind)


def _shift_operands(node: Node, is_signed: bool | None) -> tuple[Text, Text, Kind | None]:
    """A shift has the type of its left operand alone."""
    value, count = node.args
    needed = node.form.is_signed
    left = _with_sign(typed(value, is_signed if needed is None else needed), value, needed)
    return left, expression(count, may_be_scalar=True), left.kind


def _call(node: Node, name: str, is_signed: bool | None = None) -> Text:
    form, args = node.form, list(node.args)
    head: Words = []
    if form.syntax == "method":
        head = words(expression(args.pop(0)).within(_POSTFIX), ".")
    first = 1 if form is forms.SELECT else 0
    alike = args[first : form.elementwise]
    texts, kind = _operands(node, alike, is_signed if form.follows else None) if alike else ([], None)
    texts += [expression(arg) for arg in args[first + len(alike) :]]
    if first:
        texts.insert(0, expression(args[0]))
    if not form.follows or kind is None:
        kind = node.kind if node.width else None
    operation = Span(name, "operation", _subject(node))
    return Text(words(head, operation, "(", joined(text.spans for text in texts), ")"), _POSTFIX, kind)


def _splat(node: Node, is_signed: bool | None) -> Text:
    scalar = node.args[0]
    if node.width > 4:
        text = typed(scalar, is_signed)
        cast = Span(type_text(numeric(text.kind or node.kind, node.width)), "type")
        return Text(words("(", cast, ")", text.within(_PREFIX)), _PREFIX, text.kind)
    if scalar.form is forms.CONSTANT:
        return _constructor(node, [scalar] * node.width, is_signed)
    if scalar.form is forms.LANE and scalar.args[0].width <= 4 and not isinstance(scalar.args[0].type, Matrix):
        return _components(scalar.args[0], (scalar.data,) * node.width, is_signed)
    text = typed(scalar, is_signed)
    return Text(words(text.within(_POSTFIX), "." + "x" * node.width), _POSTFIX, text.kind)


def _constructor(node: Node, parts: Sequence[Node], is_signed: bool | None) -> Text:
    texts = {part: expression(part, is_signed) for part in parts if part.form is not forms.CONSTANT}
    if is_signed is None and is_integer(node.kind):
        is_negative = any(-(1 << 15) <= (part.number or 0) < 0 for part in parts)
        is_signed = is_negative or any(is_signed_kind(text.kind) for text in texts.values())
    for part in texts:
        # The constructor converts its operands itself.
        if part.op == "convert" and is_float(part.kind) and part.args[0].form is not forms.CONSTANT:
            texts[part] = _converted_operand(part)
    kind = with_sign(node.kind, is_signed)
    type_ = node.type if isinstance(node.type, Matrix) else numeric(kind, node.width)
    listed = joined((texts.get(part) or _constant(part, is_signed)).spans for part in parts)
    return Text(words(Span(type_text(type_), "type"), "(", listed, ")"), _POSTFIX, kind)


def _converted_operand(node: Node) -> Text:
    operand, needed = node.args[0], node.form.is_signed
    return _with_sign(typed(operand, needed), operand, needed)


def _components(base: Node, numbers: Sequence[int], is_signed: bool | None) -> Text:
    text = expression(base, is_signed)
    if isinstance(base.type, Matrix):
        cells = [divmod(number, base.type.columns) for number in numbers]
        row = cells[0][0]
        is_row = len(cells) > 1 and cells == [(row, column) for column in range(base.type.columns)]
        suffix = f"[{row}]" if is_row else "." + "".join(f"_m{row}{column}" for row, column in cells)
    elif base.width > 4:
        suffix = f"[{numbers[0]}]"
    else:
        suffix = "." + "".join(("rgba" if _is_colour(base) else "xyzw")[number] for number in numbers)
    return Text([*text.within(_POSTFIX), Span(suffix)], _POSTFIX, text.kind)


def _is_colour(node: Node) -> bool:
    name = node.data.name if node.form is forms.VARIABLE else node.data if isinstance(node.data, str) else ""
    return node.width > 2 and any(word in name.lower() for word in ("color", "colour", "albedo", "tint", "diffuse"))


def _special(node: Node, is_signed: bool | None) -> Text:
    form, args = node.form, node.args
    kind = node.type.kind if isinstance(node.type, Scalar | Vector | Matrix) else None
    if form is forms.NAME:
        return Text([Span(node.data, "value")], _POSTFIX, kind)
    if form is forms.LANE or form is forms.SWIZZLE:
        return _components(args[0], node.data if form is forms.SWIZZLE else (node.data,), is_signed)
    if form is forms.MEMBER:
        return Text([*expression(args[0]).within(_POSTFIX), Span("."), Span(node.data, "value")], _POSTFIX, kind)
    if form is forms.EXACTLY:
        return _with_sign(typed(args[0], is_signed_kind(kind)), node, is_signed_kind(kind))
    if form is forms.INDEX or form is forms.FROM_HEAP:
        base = expression(args[0], is_signed)
        spans = words(base.within(_POSTFIX), Span("[", "plain", _subject(node)), expression(args[1]).spans, "]")
        return Text(spans, _POSTFIX, base.kind or kind)
    if form is forms.READ:
        return expression(args[0])
    if form is forms.PACK:
        return _constructor(node, args, is_signed)
    if form is forms.SELECT:
        return _select(node, is_signed)
    if form is forms.TRUNCATE and node.type:
        return Text(
            words("(", Span(type_text(node.type), "type"), ")", expression(args[0]).within(_PREFIX)), _PREFIX, kind
        )
    if node.op == "convert":
        is_free = is_integer(kind) and not is_float(args[0].kind)
        return _cast(_converted_operand(node), with_sign(node.kind, is_signed if is_free else None), node.width)
    listed = joined(expression(arg).spans for arg in args)
    if form is forms.INITIALIZER:
        return Text(words("{ ", listed, " }"))
    return Text(words(Span(node.data[0], "note", _subject(node)), "(", listed, ")"), _POSTFIX, kind)


def _select(node: Node, is_signed: bool | None, *, is_typed: bool = False) -> Text:
    condition, *arms = node.args
    if condition.width > 1 and condition.form is not forms.SPLAT:
        return _call(node, "select", is_signed)
    (chosen, otherwise), kind = _operands(node, arms, is_signed)
    if not is_typed and _is_literal(node) and node.kind in (Kind.FLOAT, Kind.UINT):
        chosen, otherwise = (_constant(arm, is_signed) for arm in arms)
        kind = chosen.kind or otherwise.kind
    test = expression(condition, may_be_scalar=True).within(1)
    spans = words(test, Span(" ? ", "plain", _subject(node)), chosen.within(1), " : ", otherwise.spans)
    return Text(spans, 0, kind)
