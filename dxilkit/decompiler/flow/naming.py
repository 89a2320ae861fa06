"""Names for variables: from debug information, else from what they are read from or stored to, else from numbers."""

import re

from dxilkit.decompiler.flow.statements import Assign, Body, Declare, Do, Loop, Return, Statement, walk
from dxilkit.decompiler.graph import forms
from dxilkit.decompiler.graph.nodes import Node, Variable, tree, variables_in
from dxilkit.decompiler.graph.numeric import BOOL
from dxilkit.decompiler.names import Names, camel_case

_COUNTERS = "ijkmn"
# Operations whose result is still what their first operand was called.
_KEEPS_MEANING = ("read", "lane", "swizzle", "convert", "normalize", "saturate", "abs", "asfloat", "asuint", "clamp")
_NOUNS = {
    "dot": "d", "length": "len", "distance": "dist", "normalize": "dir", "cross": "axis", "reflect": "reflected",
    "lerp": "blend", "smoothstep": "fade", "sin": "sine", "cos": "cosine", "frac": "fraction", "floor": "whole",
    "sqrt": "root", "pow": "power", "ddx": "gradX", "ddy": "gradY", "mul": "transformed", "heap": "resource",
    "IncrementCounter": "slot", "DecrementCounter": "slot", "WaveGetLaneIndex": "lane", "WaveGetLaneCount": "laneCount",
    "WaveActiveBallot": "ballot", "DispatchRaysIndex": "rayIndex", "DispatchRaysDimensions": "rayCount",
}  # fmt: skip
_DECORATION = re.compile(r"^(?:[gsmu]_+|_+|[gs](?=[A-Z]))|(?<=[a-z])_?(?:Map|Tex|Texture|Buffer|Sampler|SRV|UAV)$")
_MADE_UP = re.compile(r"(?:[tubs]|c|r|at|CB|T|U)\d+(?:_\w+)?|words|value|t\d*|\w+_rows")


def name_variables(root: Body, names: Names) -> None:
    statements = list(walk(root))
    _name_counters(root, names)
    destinations = _destinations(statements)
    for statement in statements:
        variable = statement.variable if isinstance(statement, Assign | Declare) else None
        if variable and not variable.name and (variable.hint or isinstance(statement, Assign)):
            source = _source_name(statement.value) if statement.value else ""
            wanted = variable.hint or source or destinations.get(variable) or _noun(statement.value)
            fallback = "test" if variable.type is BOOL else "v" if variable.node.width > 1 else "t"
            variable.name = names.claim(wanted) if wanted else names.claim(fallback, is_numbered=True)
    for statement in statements:
        if isinstance(statement, Declare) and not statement.variable.name:
            statement.variable.name = names.claim("t", is_numbered=True)


def _name_counters(root: Body, names: Names) -> None:
    """A counter that its loop declares can share its name with those of the loops beside it."""
    letters: list[str] = []
    pending = [(root, 0)]
    while pending:
        body, depth = pending.pop()
        for statement in body:
            start = statement.start[0] if isinstance(statement, Loop) and statement.start else None
            is_counter = isinstance(start, Assign) and start.declares and not start.variable.hint
            if is_counter and isinstance(start, Assign):
                if depth == len(letters):
                    letters.append(names.claim(_COUNTERS[depth % len(_COUNTERS)]))
                start.variable.name = letters[depth]
            pending += [(inner, depth + is_counter) for inner in statement.bodies]


def _plain(name: str) -> str:
    return "" if _MADE_UP.fullmatch(name) else camel_case(_DECORATION.sub("", name))


def _path_name(node: Node) -> str:
    """The last member that a path names, or else one element of the array or resource."""
    is_element = False
    if node.form is forms.LANE and node.args[0].form is forms.NAME:
        return ""
    while node.form in (forms.INDEX, forms.LANE, forms.SWIZZLE) or node.form.syntax == "method":
        is_element |= node.form not in (forms.LANE, forms.SWIZZLE)
        node = node.args[0]
    name = _plain(node.data) if node.form in (forms.MEMBER, forms.NAME) else ""
    return re.sub(r"(?<=[a-z]{3})(?<![isu])s$", "", re.sub(r"ies$", "y", name)) if is_element else name


def _source_name(value: Node) -> str:
    whole = value
    while value.op in _KEEPS_MEANING:
        value = value.args[0]
    is_same_shape = value is not whole and value.width == whole.width
    if value.form is forms.CALL:
        return ""
    if value.form is forms.VARIABLE:
        stem = value.data.name.rstrip("0123456789_")
        return stem if len(stem) > 1 and stem not in ("test", *_NOUNS.values()) and is_same_shape else ""
    is_load = value.form.syntax == "method" and value.op.startswith(("Sample", "Gather", "Load"))
    if value.form.syntax == "method" and not is_load:
        return _NOUNS.get(value.op) or camel_case(value.op.removeprefix("Get"))
    return _path_name(value) or ("texel" if is_load else "")


def _noun(value: Node | None) -> str:
    while value and value.op in ("saturate", "swizzle", "lane"):
        value = value.args[0]
    return _NOUNS.get(value.op, "") if value else ""


def _destinations(statements: list[Statement]) -> dict[Variable, str]:
    """The names that variables get from where they go."""
    found: dict[Variable, str] = {}
    for statement in statements:
        value = statement.value
        if isinstance(statement, Do) and value and value.form is forms.STORE and value.args[1].form is forms.VARIABLE:
            found.setdefault(value.args[1].data, _path_name(value.args[0]))
        elif isinstance(statement, Return) and value and value.form is forms.VARIABLE:
            found.setdefault(value.data, "result")
        elif isinstance(statement, Assign) and value and value.op == "+" and statement.variable in variables_in(value):
            found.setdefault(statement.variable, "index" if value.args[1].number == 1 else "sum")
        for node in tree(value):
            if node.form is forms.INDEX and node.args[1].form is forms.VARIABLE:
                found.setdefault(node.args[1].data, "index" if node.args[1].width == 1 else "coord")
            elif node.op.startswith(("Sample", "Gather")) and node.args[2].form is forms.VARIABLE:
                found.setdefault(node.args[2].data, "uv")
    return found
