"""Small changes to nested statements that make them read as a person would have written them."""

from collections import Counter

from dxilkit.decompiler.flow.loops import LoopShaper, use_entry_test
from dxilkit.decompiler.flow.statements import (
    Assign,
    Body,
    Do,
    If,
    Jump,
    Loop,
    Return,
    Statement,
    bodies_in,
    walk,
)
from dxilkit.decompiler.graph import forms
from dxilkit.decompiler.graph.algebra import negated, negates_plainly
from dxilkit.decompiler.graph.forms import Motion, infix
from dxilkit.decompiler.graph.nodes import Node, Variable, tree, variables_in
from dxilkit.decompiler.graph.numeric import BOOL

# Of the expressions that are put together here, which bounds their length and depth.
_MAX_NODES = 40
_MAX_CHOICE_NODES = 20
# Code of this many statements is better after an early return than inside an `if`.
_LONG = 4
_LOOK_BACK = 8


def tidy(root: Body) -> None:
    _Tidier(root).run()


class _Tidier:
    def __init__(self, root: Body) -> None:
        self._root = root
        self._sizes: dict[Statement, int] = {}
        self._mentions: Counter[Variable] = Counter()
        for statement in walk(root):
            self._mentions.update(variables_in(statement.value))
            if isinstance(statement, Assign):
                self._mentions[statement.variable] += 1
        self._loops = LoopShaper(self._mentions)

    def run(self) -> None:
        for body in reversed(bodies_in(self._root)):
            statements, body[:] = self._without_detours(body), []
            for statement in statements:
                self._add(statement, body)
        self._drop_last_returns()

    def _without_detours(self, body: Body) -> Body:
        """`t = i + 1; if (...) break; i = t;` needs no `t`, if nothing between changes what it is made of."""
        kept: Body = []
        for statement in body:
            source = statement.value if isinstance(statement, Assign) else None
            if source and source.form is forms.VARIABLE and self._mentions[source.data] == 2:
                position = _movable_assignment(kept, source.data)
                if position is not None:
                    statement.value = kept.pop(position).value
            kept.append(statement)
        return kept

    def _size(self, body: Body) -> int:
        return sum(self._sizes.get(statement, 1) for statement in body)

    def _add(self, statement: Statement, body: Body) -> None:
        """Appends the statement, which may take in those before it."""
        if statement.bodies:
            self._sizes[statement] = 1 + sum(map(self._size, statement.bodies))
        if isinstance(statement, If):
            self._add_branch(statement, body)
        elif isinstance(statement, Loop):
            self._loops.add_loop(statement, body)
        elif isinstance(statement, Do) and statement.value.form is forms.DISCARD and statement.value.args:
            discard = Do(value=Node(forms.DISCARD, None), sources=statement.value.sources)
            self._add(If([discard], value=statement.value.args[0]), body)
        elif isinstance(statement, Return) and statement.value and _assigns(body, statement.value):
            assignment = body.pop()
            body.append(Return(value=assignment.value, sources=[*assignment.sources, *statement.sources]))
        else:
            body.append(statement)

    def _add_branch(self, branch: If, body: Body) -> None:
        self._take_condition(branch, body)
        then, otherwise = branch.then, branch.otherwise
        if _leaves(then) and _leaves(otherwise):
            swaps = self._size(otherwise) < self._size(then)
        elif then and otherwise and not _leaves(then) and not _leaves(otherwise):
            is_chain = [
                len(each) == 1 and isinstance(each[0], If) and bool(each[0].otherwise) for each in branch.bodies
            ]
            swaps = is_chain[0] > is_chain[1] or (is_chain[0] == is_chain[1] and branch.value.form is forms.NOT)
        else:
            swaps = not then or _leaves(otherwise)
        if swaps:
            branch.value, branch.then, branch.otherwise = negated(branch.value), otherwise, then
        if not branch.then and all(node.form.motion is not Motion.EFFECT for node in tree(branch.value)):
            return
        rest: Body = []
        if _leaves(branch.then):
            rest, branch.otherwise = branch.otherwise, []
            use_entry_test(negated(branch.value), rest, body)
        _join_nested(branch)
        if choice := self._as_choice(branch, body):
            body.append(choice)
        elif not self._loops.add_guarded_loop(branch, body):
            body.append(branch)
        body += rest

    def _take_condition(self, branch: If, body: Body) -> None:
        """`t = a && b; if (t)` needs no `t`."""
        is_negated = branch.value.form is forms.NOT
        tested = branch.value.args[0] if is_negated else branch.value
        if _assigns(body, tested) and self._mentions[tested.data] == 2:
            assignment = body.pop()
            assert assignment.value is not None
            branch.value = negated(assignment.value) if is_negated else assignment.value
            branch.sources = [*branch.sources, *assignment.sources]

    def _as_choice(self, branch: If, body: Body) -> Assign | None:
        """A branch that only picks one variable's value, as `&&`, `||` or `?:`."""
        arms = [each[0] for each in branch.bodies if len(each) == 1 and isinstance(each[0], Assign)]
        if branch.hint or not arms or len(arms) != len(branch.then) + len(branch.otherwise):
            return None
        variable = arms[0].variable
        nodes = [node for each in (branch, *arms) for node in tree(each.value)]
        if arms[-1].variable is not variable or len(nodes) > _MAX_NODES or not variable.node.width:
            return None
        if len(arms) == 2:
            if len(nodes) > _MAX_CHOICE_NODES:
                return None
            value = Node(forms.SELECT, variable.type, (branch.value, arms[0].value, arms[1].value))
        else:
            default = body[-1].value if _assigns(body, variable.node) else None
            if variable.type is not BOOL or default is None or default.number is None:
                return None
            if any(node.data is variable for node in nodes):
                return None
            body.pop()
            condition = negated(branch.value) if default.number else branch.value
            value = Node(infix("||" if default.number else "&&"), BOOL, (condition, arms[0].value))
        self._mentions[variable] -= 1
        return Assign(variable, value=value, sources=[*branch.sources, *arms[0].sources])

    def _drop_last_returns(self) -> None:
        """A function that returns nothing needs no `return` at its end."""
        tails = [self._root]
        for body in tails:
            if body and _is_bare_return(body[-1]):
                body.pop()
            for position in range(len(body) - 2, max(len(body) - _LONG, 0) - 1, -1):
                guard, rest = body[position], body[position + 1 :]
                if not isinstance(guard, If) or guard.otherwise or not guard.then or self._size(rest) >= _LONG:
                    continue
                if len(guard.then) == 1 and _is_bare_return(guard.then[0]) and negates_plainly(guard.value):
                    guard.value, guard.then = negated(guard.value), rest
                elif _is_bare_return(guard.then[-1]) and len(guard.then) > 1:
                    guard.otherwise = rest
                else:
                    continue
                del body[position + 1 :]
                _join_nested(guard)
            if body and isinstance(last := body[-1], If):
                tails += last.bodies


def _movable_assignment(body: Body, variable: Variable) -> int | None:
    """Where the variable is assigned, if its value would be the same at the end of the body."""
    changed: set[Variable] = set()
    for position in range(len(body) - 1, max(len(body) - _LOOK_BACK, 0) - 1, -1):
        statement = body[position]
        if isinstance(statement, Assign) and statement.variable is variable:
            is_pure = all(node.form.motion is Motion.PURE for node in tree(statement.value))
            is_same = is_pure and changed.isdisjoint(variables_in(statement.value)) and not variable.is_precise
            return position if is_same else None
        if isinstance(statement, Assign):
            changed.add(statement.variable)
        elif not isinstance(statement, If) or any(
            not isinstance(each, Jump) for inner in statement.bodies for each in inner
        ):
            return None
    return None


def _assigns(body: Body, value: Node) -> bool:
    """Whether the last statement assigns the variable that `value` is."""
    last = body[-1] if body else None
    return isinstance(last, Assign) and last.variable is value.data and not last.variable.is_precise


def _leaves(body: Body) -> bool:
    """Whether it never runs on into what follows."""
    return bool(body) and isinstance(body[-1], Jump | Return)


def _is_bare_return(statement: Statement) -> bool:
    return isinstance(statement, Return) and statement.value is None


def _join_nested(branch: If) -> None:
    inner = branch.then[0] if len(branch.then) == 1 else None
    if not isinstance(inner, If) or branch.otherwise or inner.otherwise or branch.hint or inner.hint:
        return
    if sum(1 for each in (branch, inner) for _ in tree(each.value)) <= _MAX_NODES:
        branch.value, branch.then = Node(infix("&&"), BOOL, (branch.value, inner.value)), inner.then
        branch.sources = [*branch.sources, *inner.sources]
