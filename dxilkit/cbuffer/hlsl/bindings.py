"""The words inside `register(...)` and `packoffset(...)`."""

import re
from typing import NamedTuple

from dxilkit.cbuffer.hlsl.tokens import Token
from dxilkit.cbuffer.model import ROW_BYTES, Array, Matrix, Type, Vector

_PACKOFFSET = re.compile(r"\([cC](\d{0,9})(?:\.([xyzwrgba]))?\)")
_REGISTER = re.compile(
    r"""\( (?:[a-z]s(?:_\w+)?,)? (?:(?P<letter>[bcistuBCISTU])(?P<number>\d{0,10}) (?:\[(?P<extra>\d{1,9})\])? ,?)?
    (?:space(?P<space>\d{1,10}))? \)""",
    re.VERBOSE,
)


class Binding(NamedTuple):
    """A register such as `b2, space1`. What the source leaves to the compiler is None."""

    letter: str | None = None
    register: int | None = None
    space: int | None = None
    # The 2 of `b1[2]`, which a buffer adds to its register and a constant ignores.
    extra: int = 0


def read_register(tokens: list[Token] | None) -> Binding:
    """The binding in `(b2, space1)`."""
    if tokens is None:
        return Binding()
    found = _REGISTER.fullmatch("".join(token.text for token in tokens))
    if not found or not (found["letter"] or found["space"]):
        raise tokens[1].error("cannot read this register", "Write it as register(b0) or register(b0, space1).")
    space = int(found["space"] or 0)
    if not found["letter"]:
        return Binding(space=space)
    return Binding(found["letter"].lower(), int(found["number"] or 0), space, int(found["extra"] or 0))


def read_packoffset(tokens: list[Token], type_: Type) -> int:
    """The byte offset in `(c2.y)`, for a member of that type."""
    found = _PACKOFFSET.fullmatch("".join(token.text for token in tokens))
    if not found:
        raise tokens[1].error("cannot read this packoffset", "Write it as packoffset(c2) or packoffset(c2.y).")
    component = "xyzwrgba".index(found[2] or "x") % 4
    if component and isinstance(type_, Array | Matrix):
        raise tokens[1].error("an array or matrix must start at the beginning of a row", "Leave out the component.")
    if component and isinstance(type_, Vector) and component + type_.count > 4:
        raise tokens[1].error(f"{type_.count} components do not fit in the row from .{found[2]} on")
    return int(found[1] or 0) * ROW_BYTES + 4 * component
