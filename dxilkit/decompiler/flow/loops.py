"""`while`, `for` and `do` loops from endless ones.

LLVM moves a loop's test to its end and puts a copy before the loop. The test can go back to the top if it is known
to hold on entry, which is so if that copy is the same test on the starting values.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from dxilkit.decompiler.flow.statements import Assign, Body, If, Jump, Loop, Return, Scope, Statement, walk
from dxilkit.decompiler.graph import forms
from dxilkit.decompiler.graph.algebra import MIRRORED, negated
from dxilkit.decompiler.graph.forms import Motion, infix
from dxilkit.decompiler.graph.nodes import Node, Variable, tree, variables_in
from dxilkit.decompiler.graph.numeric import BOOL, bits_of, is_integer, signed_value

# How many statements before a loop are searched for its starting values.
_LOOK_BACK = 24
_HOLDS = {"<": int.__lt__, "<=": int.__le__, "==": int.__eq__, "!=": int.__ne__}


class LoopShaper:
    """`mentions` counts each variable's assignments and uses in the whole function."""

    def __init__(self, mentions: Counter[Variable]) -> None:
        self._mentions = mentions

    def add_loop(self, loop: Loop, body: Body) -> None:
        """Appends an endless loop to the body, in the best form that it has."""
        inner, after = loop.body, _take_only_exit(loop)
        if inner and not loop.is_continued and (test := _exit_test(inner[-1], loop)):
            loop.value, loop.tests_first, loop.sources = negated(test), False, inner.pop().sources
            known = _Values(body)
            if entry_test := next((each for each in _equivalent_tests(loop) if known.of(each) is True), None):
                loop.value, loop.tests_first = entry_test, True
        if loop.value is None and inner and (test := _exit_test(inner[0], loop)):
            loop.value, loop.sources = negated(test), inner.pop(0).sources
        body.append(loop)
        _finish(loop, body)
        body += after

    def add_guarded_loop(self, guard: If, body: Body) -> bool:
        """Appends the loop inside `guard` in its place, if the guard is no more than the loop's first test."""
        loop = use_entry_test(guard.value, guard.then, body)
        if loop is None or loop is not guard.then[-1] or guard.otherwise:
            return False
        if not self._can_always_run([*guard.then[:-1], *loop.start], guard):
            return False
        loop.sources = [*guard.sources, *loop.sources]
        body += guard.then
        if loop.step and not loop.start and isinstance(step := loop.step[0], Assign):
            loop.start += _take_start(step.variable, body)
        return True

    def _can_always_run(self, setup: Sequence[Statement], guard: If) -> bool:
        """Whether the assignments read no memory, and nothing outside the guard sees their variables."""
        for node in (node for each in setup for node in tree(each.value)):
            if node.form.motion is not Motion.PURE or node.form.syntax == "method":
                return False
            if node.form is forms.INDEX and node.args[1].number is None:
                return False
        inside: Counter[Variable] = Counter()
        for statement in walk(guard.then):
            inside.update(variables_in(statement.value))
            if isinstance(statement, Assign):
                inside[statement.variable] += 1
        return all(inside[each.variable] >= self._mentions[each.variable] for each in setup if isinstance(each, Assign))


def use_entry_test(condition: Node, inner: Body, body: Body) -> Loop | None:
    """Tests the first loop of `inner` at its top, if that is the condition on which `inner` follows `body`."""
    position = next((at for at, each in enumerate(inner) if not isinstance(each, Assign)), 0)
    loop = inner[position] if inner else None
    if not isinstance(loop, Loop) or loop.tests_first:
        return None
    known = _Values(body)
    holding = known.of(condition)
    known.run(inner[:position])
    entry_test = next((each for each in _equivalent_tests(loop) if known.of(each) == holding), None)
    if entry_test is None:
        return None
    loop.value, loop.tests_first = entry_test, True
    start = inner[: position + 1]
    _finish(loop, start)
    inner[: position + 1] = start
    return loop


def _take_only_exit(loop: Loop) -> Body:
    """If nothing breaks out of the loop, a `return` at its end can become a `break` and follow the loop."""
    last = loop.body[-1] if loop.body and not loop.is_broken and not loop.is_continued else None
    if not isinstance(last, If) or last.otherwise or not last.then or not isinstance(last.then[-1], Return):
        return []
    after, last.then, loop.is_broken = last.then, [Jump(loop)], True
    return after


def _exit_test(statement: Statement, loop: Loop) -> Node | None:
    """The condition of `if (...) break;`."""
    if not isinstance(statement, If) or statement.otherwise or len(statement.then) != 1:
        return None
    jump = statement.then[0]
    return statement.value if isinstance(jump, Jump) and jump.target is loop and not jump.is_continue else None


def _finish(loop: Loop, body: Body) -> None:
    """Makes a `for` of the loop that ends the body, if it has a counter."""
    inner = loop.body
    step = inner[-1] if inner else None
    if loop.tests_first and not loop.is_continued and isinstance(step, Assign):
        counter = step.variable
        if counter in variables_in(loop.value) and counter in variables_in(step.value) and _is_short(step.value):
            loop.step.append(inner.pop())
            loop.start += _take_start(counter, body)
    if len(inner) == 1 and isinstance(scope := inner[0], Scope) and not loop.is_continued:
        scope.continues, loop.is_continued = loop, True
        inner[:] = scope.body


def _is_short(value: Node) -> bool:
    return value.form.syntax == "infix" and sum(1 for _ in tree(value)) < 6


def _take_start(counter: Variable, body: Body) -> Body:
    """Removes the counter's assignment from those just before the loop, if it can move past the later ones."""
    passed: set[Variable] = set()
    for position in range(len(body) - 2, max(len(body) - _LOOK_BACK, 0) - 1, -1):
        statement = body[position]
        if not isinstance(statement, Assign) or any(
            node.form.motion is not Motion.PURE for node in tree(statement.value)
        ):
            break
        if statement.variable is counter:
            return [body.pop(position)] if passed.isdisjoint(variables_in(statement.value)) else []
        if counter in variables_in(statement.value):
            break
        passed.add(statement.variable)
    return []


def _equivalent_tests(loop: Loop) -> Iterator[Node]:
    """The loop's test, and before it the `<` that is the same test for a counter that starts below its limit."""
    test = loop.value
    if test is None or any(node.form.motion is not Motion.PURE for node in tree(test)):
        return
    step = loop.body[-1] if loop.body else None
    if test.op == "!=" and isinstance(step, Assign) and step.value.op in ("+", "-") and is_integer(step.value.kind):
        counter, limit = test.args if test.args[0].data is step.variable else test.args[::-1]
        counts_by_one = step.value.args[0].data is counter.data is step.variable and step.value.args[1].number == 1
        assigned = {each.variable for each in walk(loop.body[:-1]) if isinstance(each, Assign)}
        is_limit_fixed = assigned.isdisjoint(variables_in(limit)) and step.variable not in variables_in(limit)
        if counts_by_one and step.variable not in assigned and is_limit_fixed:
            for is_signed in (False, True):
                bounded = Node(infix("<" if step.value.op == "+" else ">", is_signed), BOOL, (counter, limit))
                bounded.sources = test.sources
                yield bounded
    yield test


class _Values:
    """Numbers expressions so that equal values get one number, given the assignments at the end of a body.

    An integer constant is a tuple with its bits, and a test that is decided is a bool.
    """

    def __init__(self, body: Body) -> None:
        self._numbers: dict[Hashable, object] = {}
        self._held: dict[Variable, object] = {}
        first = len(body)
        while first > max(len(body) - _LOOK_BACK, 0) and isinstance(body[first - 1], Assign):
            first -= 1
        self.run(body[first:])

    def run(self, assignments: Sequence[Statement]) -> None:
        for each in assignments:
            if isinstance(each, Assign):
                self._held[each.variable] = self.of(each.value)

    def of(self, root: Node) -> object:
        values: dict[Node, object] = {}
        for node in reversed(list(tree(root))):
            values[node] = self._evaluate(node, [values[arg] for arg in node.args])
        return values[root]

    def _evaluate(self, node: Node, args: list[object]) -> object:
        if node.form is forms.VARIABLE:
            return self._held.get(node.data, node.data)
        if node.form.motion is not Motion.PURE:
            return object()
        if node.form is forms.CONSTANT and is_integer(node.kind):
            return ("bits", node.data)
        if node.op in MIRRORED and is_integer(node.args[0].kind) and node.width == 1:
            return self._compared(node, *args)
        return self._numbers.setdefault((node.form, node.data, node.width, *args), object())

    def _compared(self, node: Node, left: object, right: object) -> object:
        op, is_signed, kind = node.op, node.form.is_signed, node.args[0].kind
        if op in (">", ">="):
            op, left, right = MIRRORED[op], right, left
        low, high = (each[1] if isinstance(each, tuple) else None for each in (left, right))
        if low is not None and high is not None:
            return _HOLDS[op](*((signed_value(low, kind), signed_value(high, kind)) if is_signed else (low, high)))
        if op == "<=" and low is not None and 0 < low < 1 << bits_of(kind) - 1:
            op, left = "<", ("bits", low - 1)
        elif op == "<=" and high is not None and high + 1 < 1 << bits_of(kind) - 1:
            op, right = "<", ("bits", high + 1)
        if op == "<" and not is_signed and left == ("bits", 0):
            op = "!="
        key = (op, frozenset((left, right))) if op in ("==", "!=") else (op, is_signed, left, right)
        return self._numbers.setdefault(key, object())
