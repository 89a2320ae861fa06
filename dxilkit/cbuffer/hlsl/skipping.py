"""Recognising a function, and stepping over it without understanding its types or its body."""

import re

from dxilkit.cbuffer.hlsl.tokens import Cursor

_NOT_FUNCTIONS = ("__attribute__", "decltype", "typeof")
_TYPE_WORDS = frozenset(("struct", "class", "enum", "unsigned", "signed", "long", "short"))
_TRAILING_WORDS = ("const", "noexcept", "override", "final")
_HINT = "If it is a macro, define it with #define or -D, or pass the folder of its header with -I."


def skip_function(cursor: Cursor, struct_name: str | None, modifiers: frozenset[str]) -> bool:
    """Move past a function's declaration or definition, if one is next."""
    start = cursor.position
    if not _reach_parameters(cursor, modifiers | _TYPE_WORDS):
        cursor.position = start
        return False
    name = cursor.peek(-1)
    is_constructor = struct_name is not None and name.text in re.findall(r"\w+", struct_name)
    # Without a return type it is an undefined macro, which may hide declarations.
    if cursor.position == start + 1 and not is_constructor:
        raise name.error(f"{name} is not declared", _HINT)
    cursor.skip()
    while cursor.accept(*_TRAILING_WORDS):
        pass
    if cursor.at(":", "=", "-", ",", "["):
        cursor.skip_to(";", "{")
    if cursor.at("{"):
        cursor.skip()
    elif not cursor.accept(";"):
        raise name.error(f"expected a body or ';' after the parameters of {name}", _HINT)
    return True


def _reach_parameters(cursor: Cursor, modifiers: frozenset[str]) -> bool:
    """Move over a return type and a name, and say whether a parameter list follows."""
    start, names = cursor.position, 0
    while True:
        if cursor.accept("operator"):
            if cursor.at("("):
                cursor.skip()
            while not cursor.at("("):
                cursor.take()
            return True
        if cursor.accept(*_NOT_FUNCTIONS):
            cursor.skip()
        elif cursor.at("<") and cursor.position > start:
            cursor.skip_angles()
        elif cursor.at("[") and cursor.peek(1).text == "[":
            cursor.skip()
        elif cursor.peek().is_name or cursor.at("::", "*", "&", "&&", "~"):
            is_qualified = names > 0 and cursor.peek(-1).text in ("::", "~")
            token = cursor.take()
            names += token.is_name and token.text not in modifiers and not is_qualified
        else:
            # A third name means that a declaration before the function has lost its semicolon.
            return cursor.at("(") and cursor.position > start and names <= 2
