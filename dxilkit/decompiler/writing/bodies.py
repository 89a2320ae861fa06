"""A function's statements as lines."""

from collections.abc import Sequence

from dxilkit.common.spans import Span
from dxilkit.decompiler.flow.statements import (
    Assign,
    Body,
    Declare,
    Do,
    If,
    Jump,
    Loop,
    Return,
    Scope,
    Statement,
    Switch,
)
from dxilkit.decompiler.graph import forms
from dxilkit.decompiler.graph.nodes import Node, Variable, is_same, tree
from dxilkit.decompiler.graph.numeric import is_float
from dxilkit.decompiler.writing.expressions import expression, is_signed_kind
from dxilkit.decompiler.writing.words import (
    Line,
    Words,
    attribute,
    comment,
    declarator,
    keyword,
    modifiers,
    words,
    wrapped,
)

# Deeper code is not indented further, so that the text stays in proportion to the code.
_MAX_INDENT = 24
_COMPOUND = ("+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>")


def body_lines(body: Body) -> list[Line]:
    lines: list[Line] = []
    pending: list[tuple[int, Statement | Line]] = [(1, statement) for statement in reversed(body)]
    while pending:
        depth, item = pending.pop()
        if isinstance(item, Line):
            lines += [item._replace(spans=spans) for spans in wrapped(item.spans, min(depth, _MAX_INDENT))]
        else:
            pending += [(depth + inner, each) for inner, each in reversed(_parts(item))]
    return lines


_Parts = list[tuple[int, Statement | Line]]


def _line(spans: Words, *statements: Statement) -> Line:
    nodes = [node for statement in statements for node in tree(statement.value)]
    instructions = [source for each in statements for source in each.sources]
    instructions += [source for node in nodes for source in node.sources]
    for reason in dict.fromkeys(node.data[1] for node in nodes if node.form is forms.PSEUDO_CALL):
        spans = words(spans, "  ", comment(f"Not HLSL: {reason}."))
    return Line(spans, tuple(instructions))


def _parts(statement: Statement) -> _Parts:
    """The statement's own lines and the statements inside it, each with how much deeper it is."""
    if isinstance(statement, If):
        return _branch(statement)
    if isinstance(statement, Loop):
        return _loop(statement)
    if isinstance(statement, Switch):
        return _switch(statement)
    if isinstance(statement, Scope):
        end = Line(words("} ", keyword("while"), " (", keyword("false"), ");"))
        return [(0, Line(words(keyword("do"), " {"))), *_inside(statement.body), (0, end)]
    return [(0, _line(words(_simple(statement), ";"), statement))]


def _inside(body: Body) -> _Parts:
    return [(1, statement) for statement in body]


def _head(hint: str, word: str, *inside: str | Words) -> Words:
    return words(words(attribute(hint), " ") if hint else "", keyword(word), " (", *inside, ")")


def _is_lone(body: Body) -> bool:
    """Whether it needs no braces."""
    only = body[0] if len(body) == 1 else None
    return isinstance(only, Do | Jump | Return) or (isinstance(only, Assign) and not only.declares)


def _branch(first: If) -> _Parts:
    chain = [first]
    while len(chain[-1].otherwise) == 1 and isinstance(inner := chain[-1].otherwise[0], If) and not inner.hint:
        chain.append(inner)
    last = chain[-1].otherwise
    heads = [_head(each.hint, "if", expression(each.value).spans) for each in chain]
    only = first.then[0] if _is_lone(first.then) and not first.otherwise else None
    if only and (only.value is None or only.value.form is forms.DISCARD):
        return [(0, _line(words(heads[0], " ", _simple(only), ";"), first, only))]
    is_braced = not all(_is_lone(each.then) for each in chain) or (bool(last) and not _is_lone(last))
    close, open_ = ("} ", " {") if is_braced else ("", "")
    parts: _Parts = []
    for each, head in zip(chain, heads, strict=True):
        parts += [(0, _line(words(words(close, keyword("else"), " ") if parts else "", head, open_), each))]
        parts += _inside(each.then)
    if last:
        parts += [(0, Line(words(close, keyword("else"), open_))), *_inside(last)]
    return parts + [(0, Line(words("}")))] * is_braced


def _loop(loop: Loop) -> _Parts:
    test = expression(loop.value).spans if loop.value else [keyword("true")]
    if not loop.tests_first:
        start = words(words(attribute(loop.hint), " ") if loop.hint else "", keyword("do"), " {")
        return [(0, Line(start)), *_inside(loop.body), (0, _line(words("} ", _head("", "while", test), ";"), loop))]
    if loop.step:
        head = _head(
            loop.hint, "for", _simple(loop.start[0]) if loop.start else "", "; ", test, "; ", _simple(loop.step[0])
        )
    else:
        head = _head(loop.hint, "while", test)
    if _is_lone(loop.body):
        return [(0, _line(head, loop, *loop.start, *loop.step)), *_inside(loop.body)]
    return [(0, _line(words(head, " {"), loop, *loop.start, *loop.step)), *_inside(loop.body), (0, Line(words("}")))]


def _switch(switch: Switch) -> _Parts:
    tested = expression(switch.value)
    parts: _Parts = [(0, _line(words(_head(switch.hint, "switch", tested.spans), " {"), switch))]
    for case in switch.cases:
        is_braced = any(isinstance(each, Declare) or (isinstance(each, Assign) and each.declares) for each in case.body)
        # The cases that go where the default does need not be listed.
        for label in [None] if None in case.labels else case.labels:
            value = expression(label, is_signed_kind(tested.kind)).spans if label else []
            head = words(keyword("case"), " ", value) if label else [keyword("default")]
            is_last = label is None or label is case.labels[-1]
            parts.append((0, Line(words(head, ": {" if is_braced and is_last else ":"))))
        parts += _inside(case.body)
        if not (case.body and isinstance(case.body[-1], Jump | Return)) and case is not switch.cases[-1]:
            parts.append((1, Line([comment("Falls through.")])))
        parts += [(0, Line(words("}")))] * is_braced
    return [*parts, (0, Line(words("}")))]


def _simple(statement: Statement) -> Words:
    """Without its semicolon."""
    value = statement.value
    if isinstance(statement, Declare):
        return _declaration(statement.variable)
    if isinstance(statement, Assign):
        if statement.declares:
            return words(_declaration(statement.variable), " = ", _assigned(statement.value, statement.variable.node))
        return _assignment(statement.variable.node, statement.value)
    if isinstance(statement, Jump):
        return [keyword("continue" if statement.is_continue else "break")]
    if value is None:
        return [keyword("return")]
    if isinstance(statement, Return):
        return words(keyword("return"), " ", expression(value, may_be_scalar=True).spans)
    if value.form is forms.STORE:
        return _assignment(*value.args)
    return [keyword("discard")] if value.form is forms.DISCARD else expression(value).spans


def _declaration(variable: Variable) -> Words:
    return words(modifiers("precise" * variable.is_precise), declarator(variable.type, variable.name, variable.source))


def _assigned(value: Node, target: Node) -> Words:
    return expression(value, is_signed_kind(expression(target).kind), may_be_scalar=True).spans


def _assignment(target: Node, value: Node) -> Words:
    target, value = _changed_part(target, value)
    place = expression(target)
    operands: Sequence[Node] = value.args if value.op in _COMPOUND else ()
    needed = False if value.may_wrap else value.form.is_signed
    for current, other in (operands, operands[::-1])[: 1 + value.form.is_commutative] if operands else ():
        is_target = is_same(current.args[0] if current.form is forms.READ else current, target)
        if not is_target or needed not in (None, is_signed_kind(place.kind)):
            continue
        if value.op in ("+", "-") and other.number == 1 and not is_float(other.kind):
            return words(value.op * 2, place.spans)
        text = expression(other, None if value.op in ("<<", ">>") else is_signed_kind(place.kind), may_be_scalar=True)
        if value.form.is_signed is None or value.op == ">>" or is_signed_kind(text.kind) in (None, needed):
            return words(place.spans, Span(f" {value.op}= ", "plain", next(iter(value.sources), None)), text.spans)
    return words(place.spans, " = ", _assigned(value, target))


def _changed_part(target: Node, value: Node) -> tuple[Node, Node]:
    """`v = float3(a, v.z)` is `v.xy = a`."""
    if value.form is not forms.PACK or target.form is not forms.VARIABLE or target.width > 4:
        return target, value
    changed, start = [], 0
    for part in value.args:
        numbers = tuple(range(start, start + part.width))
        is_kept = part.form in (forms.LANE, forms.SWIZZLE) and part.args[0].data is target.data
        if not is_kept or part.data not in (numbers, start):
            changed.append((numbers, part))
        start += part.width
    if len(changed) != 1:
        return target, value
    numbers, part = changed[0]
    if len(numbers) == 1:
        return Node(forms.LANE, part.type, (target,), numbers[0]), part
    return Node(forms.SWIZZLE, part.type, (target,), numbers), part
