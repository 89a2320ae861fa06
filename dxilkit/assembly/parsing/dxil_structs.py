"""The bodies of DXIL's own struct types, for a function that was pasted without them."""

import re

from dxilkit.ir import types
from dxilkit.ir.types import I1, I8, I16, I32, Type

_PREFIX = "dx.types."
_FIXED: dict[str, list[Type]] = {
    **{name: [types.pointer(I8)] for name in ("Handle", "HitObject", "NodeHandle", "NodeRecordHandle")},
    **{name: [I32] * 2 for name in ("ResourceProperties", "NodeInfo", "NodeRecordInfo", "twoi32", "splitdouble")},
    "ResBind": [I32, I32, I32, I8],
    "Dimensions": [I32] * 4,
    "SamplePos": [types.FLOAT] * 2,
    "i32c": [I32, I1],
    "fouri32": [I32] * 4,
    "fouri16": [I16] * 4,
}
_OVERLOADED = re.compile(r"(ResRet|CBufRet)\.(?:v([1-9][0-9]{0,3}))?([fi])(16|32|64)(\.8)?")
_FLOATS = {16: types.HALF, 32: types.FLOAT, 64: types.DOUBLE}


def known_members(name: str) -> list[Type] | None:
    if not name.startswith(_PREFIX):
        return None
    name = name.removeprefix(_PREFIX)
    match = _OVERLOADED.fullmatch(name)
    if match is None:
        return _FIXED.get(name)
    family, lanes, letter, bits, is_packed_row = match.groups()
    scalar: Type = _FLOATS[int(bits)] if letter == "f" else types.integer(int(bits))
    if family == "CBufRet":
        return [scalar] * (8 if is_packed_row else 2 if bits == "64" else 4)
    return [types.vector(scalar, int(lanes)), I32] if lanes else [*[scalar] * 4, I32]
